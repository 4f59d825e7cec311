//! A client's settings file, and our hooks in it.

mod edit;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ttyward::{Inert, one_line};

use crate::Client;
use crate::spans::Container;

const MAX_SIZE: u64 = 4 << 20;
const EMPTY: &str = "{}\n";

/// The text of a client's settings. Edits change only our hooks, and nothing until it is saved.
#[derive(Clone)]
pub struct HookSettings {
    client: Client,
    path: PathBuf,
    original: String,
    text: String,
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
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let (moved, folder, file) = match client {
            Client::Claude => (variable("CLAUDE_CONFIG_DIR"), ".claude", "settings.json"),
            Client::Codex => (variable("CODEX_HOME"), ".codex", "hooks.json"),
            Client::Gemini => (None, ".gemini", "settings.json"),
        };
        let folder = match project {
            Some(project) => project.join(folder),
            None => moved.or_else(|| Some(variable("HOME")?.join(folder)))?,
        };
        Some(folder.join(file))
    }

    /// Reads the settings at `path`, which need not exist.
    pub fn load(client: Client, path: &Path) -> Result<Self, SettingsError> {
        let original = read(path)?;
        if original.starts_with('\u{feff}') {
            return Err(SettingsError::Syntax(one_line("it starts with a BOM")));
        }
        Container::root(&original)
            .map_err(|error| SettingsError::Syntax(one_line(error.to_string())))?
            .ok_or(SettingsError::Shape)?;
        Ok(Self { client, path: path.to_owned(), text: original.clone(), original })
    }

    /// Each event that we handle, and whether it has our hook.
    pub fn events(&self) -> Vec<(&'static str, bool)> {
        let events = self.client.events().iter();
        events.map(|&(event, _)| (event, edit::has(&self.text, self.client, event))).collect()
    }

    /// Makes each of those events run the ttyward binary at `program`.
    pub fn install(&mut self, program: &str) -> Result<(), SettingsError> {
        let is_plain = program.bytes().all(|c| c.is_ascii_alphanumeric() || b"/._-".contains(&c));
        let program =
            if is_plain { program.into() } else { format!("'{}'", program.replace('\'', r"'\''")) };
        let command = format!("{program} hook run {}", self.client.name());
        let mut text = self.text.clone();
        for (event, _) in self.client.events() {
            edit::add(&mut text, self.client, event, &command).ok_or(SettingsError::Shape)?;
        }
        self.text = text;
        Ok(())
    }

    /// Removes our hooks.
    pub fn uninstall(&mut self) {
        for (event, _) in self.client.events() {
            edit::remove(&mut self.text, self.client, event);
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
