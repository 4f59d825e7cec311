//! Append-only logs in git refs, synced with the user's own `git`.
//!
//! A log is a JSON Lines file in a commit under `refs/ttyward/`. No branch and no work tree is
//! touched. Writers merge as a union, and nothing that a remote does removes a record here.
//!
//! ```
//! use ttyward_share::Repository;
//!
//! let folder = tempfile::tempdir()?;
//! assert!(Repository::open(folder.path()).is_err());
//! std::process::Command::new("git").arg("init").arg(folder.path()).output()?;
//! assert!(Repository::open(folder.path())?.messages()?.records.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod git;
mod log;
mod sync;

pub use git::{Repository, ShareError};
pub use log::{Records, SetAside, read_log};
pub use sync::Pulled;
