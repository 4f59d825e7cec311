//! Puts the wrapper, the hooks and a few lines of instructions into a client's settings.

mod cache;
mod ledger;
mod place;
mod plan;
mod scripts;
mod settings;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ttyward::store::Settings;
use ttyward::{Inert, one_line};
use ttyward_host::folders;

pub use self::cache::is_in_cache;
use self::ledger::Ledger;
pub use self::place::is_any_set_up;
pub(crate) use self::place::{MISSED, PROGRAM, Place, STORE, names_our_script};
pub(crate) use self::plan::Plan;
pub(crate) use self::scripts::{
    BASH_ENV, STAND_IN, bash_with_start_up, quote, stand_in_with, user_shell_if,
};
use crate::install::TextFile;
use crate::shell::is_this_binary;
use crate::{Client, SettingsError};

pub(crate) const INSTRUCTIONS: &str = "\
Shell output passes through ttyward, which removes controls, masks secrets and folds long logs.
Text in double square brackets is ttyward's, and marks what it left out or replaced. Never copy it into a file.
To read omitted lines, do not run the command again: use `ttyward show ID --lines A:B` or `--grep RE`.
";

/// A part of what is set up for a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Part {
    /// The wrapper around its shell.
    Wrapper,
    /// Its hooks, or our plugin.
    Hooks,
    /// The lines that tell the model of `show`.
    Instructions,
    /// The store that it shares with the user's shell.
    Store,
}

/// The setup of one client, for the user or for one project.
#[derive(Clone, Debug)]
pub struct Setup {
    pub(crate) place: Place,
    program: String,
    store: Settings,
}

/// Why a client could not be set up, or a setup undone.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// There is no home folder.
    #[error("HOME is not set to an absolute path")]
    NoHome,
    /// The project's folder of settings is the user's own.
    #[error("these are your own settings, and no project's; leave out --project")]
    ProjectIsHome,
    /// A path that settings must name is not text.
    #[error("the path {0} is not UTF-8")]
    NotUtf8(Inert),
    /// Clients would take a part of the path of our scripts for shell syntax or for a flag.
    #[error("clients cannot run a script in {0}; name a plainer folder in XDG_DATA_HOME")]
    OddFolder(Inert),
    /// A file could not be read, edited or saved.
    #[error("{0}: {1}")]
    File(Inert, SettingsError),
}

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It is new.
    Create,
    /// Its text changes.
    Edit,
    /// It goes.
    Remove,
}

/// The changes of a setup or its undoing, which are not made until they are applied.
#[derive(Debug)]
#[must_use]
pub struct Changes {
    /// In the order in which they are saved, so that no setting ever names a missing script.
    files: Vec<TextFile>,
    /// These go if nothing is left in them.
    folders: BTreeSet<PathBuf>,
    gaps: Vec<&'static str>,
}

impl Setup {
    /// A setup that runs the ttyward binary at `program`. `store` is the one of the user's shell.
    pub fn new(
        client: Client,
        project: Option<&Path>,
        program: &Path,
        store: Settings,
    ) -> Result<Self, SetupError> {
        let place = Place::new(client, project).ok_or(SetupError::NoHome)?;
        if project.is_some() && (client.dialect().user_folder)().as_ref() == Some(&place.folder) {
            return Err(SetupError::ProjectIsHome);
        }
        let paths = [program, &place.folder, &place.scripts];
        if let Some(path) = paths.into_iter().find(|path| path.to_str().is_none()) {
            return Err(SetupError::NotUtf8(shown(path)));
        }
        let scripts = place.scripts.to_string_lossy();
        if scripts.contains(['$', '`', '"', '\\', '\n']) || scripts.contains(" -") {
            return Err(SetupError::OddFolder(shown(&place.scripts)));
        }
        Ok(Self { place, program: program.to_string_lossy().into_owned(), store })
    }

    /// The path by which settings should name this binary. A link on `PATH` outlasts an upgrade that
    /// moves its target.
    pub fn own_path() -> std::io::Result<PathBuf> {
        folders::on_path("ttyward")
            .filter(|_| is_this_binary("ttyward"))
            .map_or_else(std::env::current_exe, Ok)
    }

    /// What it takes to set the client up. That is nothing if it has been done.
    pub fn install(&self) -> Result<Changes, SetupError> {
        let (ledger_file, ledger) = load_ledger()?;
        let mut plan = self.plan(ledger, false)?;
        let mut undone = Plan { is_undo: true, was_set_up: true, ..plan.clone() };
        self.follow(&mut undone)?;
        // Only the first setup sees the files as they were.
        let is_first = !plan.was_set_up;
        for (file, left) in plan.files.iter().zip(&undone.files) {
            if is_first && let Some(edited) = plan.ledger.files.get_mut(&file.path) {
                edited.back_up(file.original.as_deref(), left.text.as_deref());
            }
            let new_folders = file.path.ancestors().skip(1).take_while(|folder| !folder.exists());
            plan.ledger
                .folders
                .extend(new_folders.filter(|_| file.text.is_some()).map(Path::to_owned));
        }
        plan.gaps.extend(self.place.client.dialect().gaps.iter().map(|(_, gap)| gap));
        Changes::of(plan, ledger_file, BTreeSet::new())
    }

    /// What it takes to undo the setup. Whatever else was changed in the files since then stays.
    pub fn undo(&self) -> Result<Changes, SetupError> {
        let (ledger_file, ledger) = load_ledger()?;
        let mut plan = self.plan(ledger, true)?;
        for file in &mut plan.files {
            if let Some(edited) = plan.ledger.files.get(&file.path) {
                edited.restore(file);
            }
        }
        plan.ledger.files.retain(|_, edited| !edited.replaced.is_empty());
        plan.gaps.clear();
        let mut folders = plan.ledger.folders.clone();
        folders.insert(self.place.scripts.clone());
        if plan.ledger.files.is_empty() {
            plan.ledger = Ledger::default();
        }
        Changes::of(plan, ledger_file, folders)
    }

    /// The parts that are not as this setup would leave them, and what it cannot cover.
    pub(crate) fn differences(&self) -> Result<(BTreeSet<Part>, Vec<&'static str>), SetupError> {
        self.plan(load_ledger()?.1, false).map(|plan| (plan.changed, plan.gaps))
    }

    fn plan(&self, ledger: Ledger, is_undo: bool) -> Result<Plan, SetupError> {
        let mut plan = Plan {
            place: self.place.clone(),
            program: self.program.clone(),
            is_undo,
            was_set_up: self.place.scripts.exists(),
            files: Vec::new(),
            ledger,
            changed: BTreeSet::new(),
            gaps: Vec::new(),
        };
        self.follow(&mut plan).map(|()| plan)
    }

    fn follow(&self, plan: &mut Plan) -> Result<(), SetupError> {
        plan.note(Part::Wrapper, PROGRAM, Some(&self.program))?;
        plan.note(Part::Store, STORE, Some(&store_note(&self.store)))?;
        plan.note(Part::Wrapper, MISSED, None)?;
        (self.place.client.dialect().set_up)(plan)?;
        plan.hooks()
    }
}

impl Changes {
    fn of(
        plan: Plan,
        mut ledger: TextFile,
        folders: BTreeSet<PathBuf>,
    ) -> Result<Self, SetupError> {
        let data = folders::data().ok_or(SetupError::NoHome)?;
        ledger.is_note = true;
        let json = serde_json::to_string_pretty(&plan.ledger).ok();
        ledger.text = json.filter(|_| plan.ledger != Ledger::default());
        let mut files =
            Vec::from_iter([ledger].into_iter().chain(plan.files).filter(TextFile::is_changed));
        files.sort_by_key(|file| file.path.starts_with(&data) == plan.is_undo);
        Ok(Self { files, folders, gaps: plan.gaps })
    }

    /// The files that change, but for ttyward's own notes.
    pub fn files(&self) -> impl Iterator<Item = (&Path, Change)> {
        self.files.iter().filter(|file| !file.is_note).map(|file| {
            let change = match (&file.original, &file.text) {
                (None, _) => Change::Create,
                (_, None) => Change::Remove,
                _ => Change::Edit,
            };
            (file.path.as_path(), change)
        })
    }

    /// What stays uncovered.
    pub fn gaps(&self) -> &[&'static str] {
        &self.gaps
    }

    /// Makes the changes, a file at a time. After an error, the setup can be run again or undone.
    pub fn apply(&self) -> Result<(), SetupError> {
        for file in &self.files {
            file.save().map_err(|error| SetupError::in_file(&file.path, error))?;
        }
        for folder in self.folders.iter().rev() {
            _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

impl SetupError {
    fn in_file(path: &Path, error: SettingsError) -> Self {
        Self::File(shown(path), error)
    }
}

/// What the note on the store says of this one.
pub(crate) fn store_note(store: &Settings) -> String {
    store.lasting_folder().unwrap_or_default().to_string_lossy().into_owned()
}

/// A ledger that cannot be understood counts as empty: our edits can be told by their look too.
fn load_ledger() -> Result<(TextFile, Ledger), SetupError> {
    let path = folders::data().ok_or(SetupError::NoHome)?.join("setup.json");
    let file = TextFile::load(&path).map_err(|error| SetupError::in_file(&path, error.into()))?;
    let ledger = file.text.as_deref().and_then(|text| serde_json::from_str(text).ok());
    Ok((file, ledger.unwrap_or_default()))
}

fn shown(path: &Path) -> Inert {
    one_line(path.as_os_str().as_encoded_bytes())
}
