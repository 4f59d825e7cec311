//! The project that a run belongs to.

use std::path::Path;

/// A git work tree, or else a folder. It is held as a digest, so it reveals no path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project(pub(crate) String);

impl Project {
    /// The project that `folder` is in.
    pub fn of(folder: &Path) -> Self {
        let root = ttyward_host::git::work_tree(folder)
            .or_else(|| folder.canonicalize().ok())
            .unwrap_or_else(|| folder.to_owned());
        Self(crate::codec::sha256([root.as_os_str().as_encoded_bytes()]))
    }

    /// The project of the working folder.
    pub fn current() -> Self {
        Self::of(Path::new("."))
    }
}
