//! A client's settings file, and our hooks in it.

mod edit;
mod json_edit;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ttyward::{Inert, JsonError, one_line};

use self::edit::Ours;
use self::json_edit::Container;
use crate::Client;

const MAX_SIZE: u64 = 4 << 20;
const EMPTY: &str = "{}\n";

/// The text of a client's settings. Edits change only our hooks, and nothing until it is saved.
#[derive(Clone)]
pub struct HookSettings {
    ours: Ours,
    path: PathBuf,
    original: String,
    text: String,
}

/// Settings may hold secrets, so their text is left out.
impl std::fmt::Debug for HookSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HookSettings").field("path", &self.path).finish_non_exhaustive()
    }
}

/// Why settings could not be read, edited or saved. The file is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// The file or its folder could not be used.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is not JSON.
    #[error("it is not plain JSON, and was left alone: {0}")]
    Syntax(Inert),
    /// The file or its hooks are not what the client documents.
    #[error("it does not have the documented shape, and was left alone")]
    Shape,
    /// Someone else wrote to the file after it was read.
    #[error("it changed while it was being edited; try again")]
    Changed,
}

impl HookSettings {
    /// Where a project's settings are, or else the user's, if they have a home folder.
    pub fn path(client: Client, project: Option<&Path>) -> Option<PathBuf> {
        let dialect = client.dialect();
        let folder = match project {
            Some(project) => project.join(dialect.folder),
            None => dialect.user_folder()?,
        };
        Some(folder.join(dialect.settings_file))
    }

    /// Reads the settings at `path`, which need not exist.
    pub fn load(client: Client, path: &Path) -> Result<Self, SettingsError> {
        let original = read(path)?;
        if original.starts_with('\u{feff}') {
            return Err(SettingsError::Syntax(one_line("it starts with a BOM")));
        }
        match Container::root(&original) {
            Ok(Some(_)) => {}
            Err(JsonError::Syntax(fault)) => return Err(SettingsError::Syntax(fault)),
            _ => return Err(SettingsError::Shape),
        }
        let program =
            std::env::current_exe().ok().and_then(|path| path.to_str().map(str::to_owned));
        let ours = Ours { client, program };
        Ok(Self { ours, path: path.to_owned(), text: original.clone(), original })
    }

    /// Each event that we handle, and whether it has our hook.
    pub fn events(&self) -> Vec<(&'static str, bool)> {
        let events = self.ours.client.dialect().events.iter();
        events.map(|&(event, _)| (event, edit::has(&self.text, &self.ours, event))).collect()
    }

    /// Makes each of those events run the ttyward binary at `program`.
    pub fn install(&mut self, program: &str) -> Result<(), SettingsError> {
        self.ours.program = Some(program.to_owned());
        let program = shlex::try_quote(program).map_err(io::Error::other)?;
        let command = format!("{program} hook run {}", self.ours.client.name());
        let mut text = self.text.clone();
        for (event, _) in self.ours.client.dialect().events {
            edit::add(&mut text, &self.ours, event, &command).ok_or(SettingsError::Shape)?;
        }
        self.text = text;
        Ok(())
    }

    /// Removes our hooks.
    pub fn uninstall(&mut self) {
        for (event, _) in self.ours.client.dialect().events {
            edit::remove(&mut self.text, &self.ours, event);
        }
    }

    /// Whether saving would change the file.
    pub fn is_changed(&self) -> bool {
        self.text != self.original
    }

    /// Replaces the file in one step, keeping its mode. Of a link, the target is replaced.
    pub fn save(&self) -> Result<(), SettingsError> {
        if !self.is_changed() {
            return Ok(());
        }
        let is_link = self.path.is_symlink();
        let target = if is_link { self.path.canonicalize()? } else { self.path.clone() };
        if read(&target)? != self.original {
            return Err(SettingsError::Changed);
        }
        if self.text == EMPTY && !is_link {
            return Ok(fs::remove_file(target)?);
        }
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(self.text.as_bytes())?;
        if let Ok(found) = target.metadata() {
            // Only root may give a file away, and only root needs to.
            _ = std::os::unix::fs::fchown(file.as_file(), Some(found.uid()), Some(found.gid()));
            file.as_file().set_permissions(found.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target).map_err(|failed| failed.error)?;
        Ok(())
    }
}

fn read(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(error),
        Ok(found) if !found.is_file() || found.len() > MAX_SIZE => {
            return Err(io::Error::other("it is not a regular file of up to 4 MiB"));
        }
        Ok(_) => _ = File::open(path)?.take(MAX_SIZE).read_to_string(&mut text)?,
    }
    Ok(if text.trim().is_empty() { EMPTY.to_owned() } else { text })
}
