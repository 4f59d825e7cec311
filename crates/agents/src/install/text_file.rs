//! A file of the user's, which is changed in memory and then replaced in one step.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::SettingsError;

const MAX_SIZE: u64 = 4 << 20;

/// A text of `None` means that there is no such file.
#[derive(Clone)]
pub(crate) struct TextFile {
    pub(crate) path: PathBuf,
    pub(crate) original: Option<String>,
    pub(crate) text: Option<String>,
    pub(crate) is_script: bool,
    /// It is a note of our own, which the user need not be told of.
    pub(crate) is_note: bool,
}

impl TextFile {
    pub(crate) fn load(path: &Path) -> io::Result<Self> {
        let original = read(path)?;
        Ok(Self {
            path: path.to_owned(),
            text: original.clone(),
            original,
            is_script: false,
            is_note: false,
        })
    }

    pub(crate) fn is_changed(&self) -> bool {
        self.text != self.original
    }

    /// Keeps the file's owner and mode. Of a link, the target is replaced.
    pub(crate) fn save(&self) -> Result<(), SettingsError> {
        if !self.is_changed() {
            return Ok(());
        }
        let target =
            if self.path.is_symlink() { self.path.canonicalize()? } else { self.path.clone() };
        if read(&target)? != self.original {
            return Err(SettingsError::Changed);
        }
        let Some(text) = &self.text else { return Ok(fs::remove_file(target)?) };
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        if self.is_script {
            file.as_file().set_permissions(Permissions::from_mode(0o755))?;
        } else if let Ok(found) = target.metadata() {
            // Only root may give a file away, and only root needs to.
            _ = std::os::unix::fs::fchown(file.as_file(), Some(found.uid()), Some(found.gid()));
            file.as_file().set_permissions(found.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target).map_err(|failed| failed.error)?;
        Ok(())
    }
}

/// Settings may hold secrets, so their text is left out.
impl std::fmt::Debug for TextFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TextFile").field("path", &self.path).finish_non_exhaustive()
    }
}

fn read(path: &Path) -> io::Result<Option<String>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(found) if !found.is_file() || found.len() > MAX_SIZE => {
            Err(io::Error::other("it is not a regular file of up to 4 MiB"))
        }
        Ok(_) => io::read_to_string(File::open(path)?.take(MAX_SIZE)).map(Some),
    }
}
