//! The user's folders, as the environment alone names them.
//!
//! A relative path would lie in the working folder, which is untrusted, so it does not count. Nor is
//! the password database asked: a process that was given no `HOME` is not meant to reach one.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The folder in the variable `name`.
pub fn named_by(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// A folder or file under the home folder.
pub fn in_home(path: &str) -> Option<PathBuf> {
    Some(named_by("HOME")?.join(path))
}

/// ttyward's folder for settings.
pub fn config() -> Option<PathBuf> {
    Some(named_by("XDG_CONFIG_HOME").or_else(|| in_home(".config"))?.join("ttyward"))
}

/// ttyward's folder for the scripts that `setup` writes.
pub fn data() -> Option<PathBuf> {
    Some(named_by("XDG_DATA_HOME").or_else(|| in_home(".local/share"))?.join("ttyward"))
}

/// The first executable file of this name on `PATH`, unless a relative folder comes before it.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let mut files = std::env::split_paths(&path).map(|folder| folder.join(name));
    files.find(|file| is_executable(file)).filter(|file| file.is_absolute())
}

/// Whether `file` is one that somebody may execute.
pub fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

/// ttyward's folder for what it keeps.
pub fn state() -> Option<PathBuf> {
    Some(named_by("XDG_STATE_HOME").or_else(|| in_home(".local/state"))?.join("ttyward"))
}
