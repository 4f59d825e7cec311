//! Keeps the records, cleaned text and raw evidence of runs.
//!
//! A store is a private folder with a SQLite database and one file for each raw artifact. Any
//! number of processes may use it at once, and retention needs no daemon.
//!
//! ```
//! use ttyward_store::{Project, Settings, StoreError};
//!
//! let folder = tempfile::tempdir()?;
//! let store = Settings::at(folder.path().join("store")).open()?;
//! assert!(matches!(store.resolve("last", &Project::current()), Err(StoreError::NoRuns)));
//! assert!(store.verify(|_, _| {})?.problems.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod artifact;
mod claims;
mod codec;
mod decisions;
mod error;
mod merged;
mod passes;
mod pins;
mod project;
mod read;
mod receipts;
mod record;
mod retention;
mod schema;
mod seal;
mod settings;
mod shows;
mod trace;
mod verify;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::ErrorCode;

pub use error::StoreError;
pub use merged::CarriedRaw;
pub use pins::{Pin, PinState, ToolDefinition};
pub use project::Project;
pub use record::{Coverage, Raw, Recording};
pub use retention::{Collected, Retention};
pub use seal::{Identity, Recipient};
pub use settings::{Settings, private_folder_in};
pub use shows::Shows;
pub use trace::TraceFilter;
pub use verify::Verified;

/// An open store.
pub struct Store {
    db: rusqlite::Connection,
    /// No other process can use the database while this is open.
    is_alone: bool,
    folder: PathBuf,
    retention: Retention,
    /// Each write also removes some of what is due.
    tidies: bool,
    after_each_run: Option<settings::Listener>,
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").field("folder", &self.folder).finish_non_exhaustive()
    }
}

impl Store {
    /// The folder that holds it.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Waits until no other process is writing, as every write does, but gives up within half a
    /// second of `is_urgent` becoming true.
    pub fn await_turn(&self, is_urgent: impl Fn() -> bool) -> Result<(), StoreError> {
        let began = Instant::now();
        self.db.busy_timeout(Duration::from_millis(500))?;
        let turn = loop {
            match self.db.execute_batch("BEGIN IMMEDIATE; ROLLBACK") {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                    if is_urgent() || began.elapsed() > schema::PATIENCE {
                        break Err(error.into());
                    }
                }
                // Any other fault is the next write's to report.
                _ => break Ok(()),
            }
        };
        self.db.busy_timeout(schema::PATIENCE)?;
        turn
    }

    /// Runs `work` as the only writer, and commits if it succeeds.
    fn write<T>(&self, work: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
        let transaction = rusqlite::Transaction::new_unchecked(
            &self.db,
            rusqlite::TransactionBehavior::Immediate,
        )?;
        let value = work()?;
        transaction.commit()?;
        Ok(value)
    }
}
