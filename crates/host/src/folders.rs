//! The user's folders, as the environment alone names them.
//!
//! A relative path would lie in the working folder, which is untrusted, so it does not count. Nor is
//! the password database asked: a process that was given no `HOME` is not meant to reach one.

use std::path::PathBuf;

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

/// ttyward's folder for what it keeps.
pub fn state() -> Option<PathBuf> {
    Some(named_by("XDG_STATE_HOME").or_else(|| in_home(".local/state"))?.join("ttyward"))
}
