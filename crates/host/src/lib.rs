//! The user's folders and git repositories, and this process's standard streams.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! std::fs::create_dir(folder.path().join(".git"))?;
//! assert_ne!(ttyward_host::git::work_tree(folder.path()), Some(folder.path().canonicalize()?));
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod folders;
pub mod git;
pub mod streams;
