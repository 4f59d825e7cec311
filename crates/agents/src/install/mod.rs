//! A client's settings file, and our hooks in it.

mod edit;
mod json_edit;
pub(crate) mod plugin;
mod text_file;

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;
use ttyward::Inert;

use self::edit::Ours;
pub(crate) use self::json_edit::JsonText;
pub(crate) use self::text_file::TextFile;
use crate::Client;
use crate::clients::HookFile;

pub(crate) const TIMEOUT_SECONDS: u32 = 30;

/// The text of a client's settings. Edits change only our hooks, and nothing until it is saved.
///
/// For a client that takes hooks as a plugin or in a file each, it is our own file.
#[derive(Clone, Debug)]
pub struct HookSettings {
    ours: Ours,
    pub(crate) file: TextFile,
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
    /// The file is not TOML.
    #[error("it is not TOML, and was left alone: {0}")]
    Toml(Inert),
}

impl HookSettings {
    /// Where a project's settings are, or else the user's, if they have a home folder.
    pub fn path(client: Client, project: Option<&Path>) -> Option<PathBuf> {
        let dialect = client.dialect();
        let folder = match project {
            Some(project) => project.join(dialect.project_folder),
            None => (dialect.user_folder)()?,
        };
        Some(folder.join(dialect.hook_path))
    }

    /// Reads the settings at `path`, which need not exist.
    pub fn load(client: Client, path: &Path) -> Result<Self, SettingsError> {
        Self::of(client, TextFile::load(path)?)
    }

    pub(crate) fn of(client: Client, file: TextFile) -> Result<Self, SettingsError> {
        let program =
            std::env::current_exe().ok().and_then(|path| path.to_str().map(str::to_owned));
        let settings = Self { ours: Ours { client, program }, file };
        match client.dialect().hook_file {
            HookFile::Shared(_) => _ = settings.json()?,
            HookFile::Own { .. } if settings.file.text.is_none() => {}
            HookFile::Own { .. } => _ = settings.command("").ok_or(SettingsError::Shape)?,
        }
        Ok(settings)
    }

    /// Each event that we clean or record, and whether it has our hook. The guard's is not listed.
    pub fn events(&self) -> Vec<(&'static str, bool)> {
        let events = self.ours.client.dialect().events.iter();
        events.map(|&(event, _)| (event, self.command(event).is_some())).collect()
    }

    /// The command line of our hook for `event`.
    pub(crate) fn command(&self, event: &str) -> Option<String> {
        match self.ours.client.dialect().hook_file {
            HookFile::Shared(_) => edit::command(&self.json().ok()?, &self.ours, event),
            HookFile::Own { command, .. } => command(self.file.text.as_ref()?),
        }
    }

    /// Makes each of those events run the ttyward binary at `program`.
    pub fn install(&mut self, program: &str) -> Result<(), SettingsError> {
        self.ours.program = Some(program.to_owned());
        let dialect = self.ours.client.dialect();
        let program = shlex::try_quote(program).map_err(io::Error::other)?;
        let command = format!("{program} hook run {}", dialect.name);
        match dialect.hook_file {
            HookFile::Shared(handler) => {
                let handler = handler(&command.as_str().into(), TIMEOUT_SECONDS);
                let mut json = self.json()?;
                for (event, _) in dialect.all_events() {
                    edit::add(&mut json, &self.ours, event, &command, &handler)
                        .ok_or(SettingsError::Shape)?;
                }
                json.write_to(&mut self.file);
            }
            HookFile::Own { text, .. } => {
                // Flags that the user added stay.
                let present = self.command("").filter(|present| present.starts_with(&command));
                self.file.text = Some(text(&present.unwrap_or(command)));
            }
        }
        Ok(())
    }

    /// Removes our hooks.
    pub fn uninstall(&mut self) {
        let dialect = self.ours.client.dialect();
        match dialect.hook_file {
            HookFile::Shared(_) => {
                let Ok(mut json) = self.json() else { return };
                for (event, _) in dialect.all_events() {
                    edit::remove(&mut json, &self.ours, event);
                }
                json.write_to(&mut self.file);
            }
            HookFile::Own { .. } => self.file.text = None,
        }
    }

    /// Whether saving would change the file.
    pub fn is_changed(&self) -> bool {
        self.file.is_changed()
    }

    /// Replaces the file in one step, keeping its mode. Of a link, the target is replaced.
    pub fn save(&self) -> Result<(), SettingsError> {
        self.file.save()
    }

    fn json(&self) -> Result<JsonText, SettingsError> {
        JsonText::of(&self.file, self.ours.client.dialect().allows_comments)
    }
}

/// What a file of JSON settings holds. One that cannot be read holds nothing.
pub(crate) fn settings_in(path: &Path) -> Value {
    let json = TextFile::load(path).ok().and_then(|file| JsonText::of(&file, true).ok());
    json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

/// The same for any text.
pub(crate) fn text_in(path: &Path) -> String {
    TextFile::load(path).ok().and_then(|file| file.text).unwrap_or_default()
}
