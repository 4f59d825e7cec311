//! What can go wrong with a store.

use std::io;
use std::path::Path;

use rusqlite::ffi::{SQLITE_FULL, SQLITE_IOERR_SHMSIZE};
use ttyward_envelope::RunId;
use ttyward_view::{Inert, one_line};

/// Why a store could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// A file or folder could not be used.
    #[error("cannot use {path}: {cause}")]
    #[non_exhaustive]
    Io {
        /// The file or folder, in the line view.
        path: Inert,
        /// What the system said.
        cause: io::Error,
    },
    /// There is no room for the database to grow, or for the file that lets processes share it.
    #[error("the store's disk is full")]
    DiskFull,
    /// SQLite refused: the database is read-only, locked or damaged.
    #[error("the store's database failed: {0}")]
    Database(Inert),
    /// A later release wrote the store.
    #[error(
        "the store has format {found}, and this ttyward knows up to {known}; upgrade ttyward, or use another --store"
    )]
    #[non_exhaustive]
    Newer {
        /// The store's format.
        found: u32,
        /// The newest format that this release reads.
        known: u32,
    },
    /// Something stored does not match its digest, or cannot be decoded.
    #[error("{0} is damaged")]
    Damaged(Inert),
    /// No run has this id or prefix.
    #[error("there is no run `{0}` in the store")]
    UnknownRun(Inert),
    /// Several runs have this prefix.
    #[error("more than one run starts with `{0}`; give more of the id")]
    AmbiguousRun(Inert),
    /// `last` was asked for in a project without runs.
    #[error("no run has been stored for this project")]
    NoRuns,
    /// Retention has removed it.
    #[error("the {what} of run {run} expired")]
    #[non_exhaustive]
    Expired {
        /// `text` or `raw bytes`.
        what: &'static str,
        /// The run.
        run: RunId,
    },
    /// The run has not finished, or never did.
    #[error("run {0} has no stored output, as it is still running or its supervisor died")]
    Unfinished(RunId),
    /// A bundle has a run with the id of another that the store has.
    #[error("the store has another run with the id {0}")]
    IdTaken(RunId),
    /// A merge would make retention remove what the store has.
    #[error("the store has reached its `max_size`; raise that, or merge into another --store")]
    NoRoom,
    /// A bundle has a claim about a run that was not merged, or whose text it did not bring.
    #[error("a bundle cannot add a claim to run {0}")]
    NotItsRun(RunId),
    /// The run was merged from a bundle that had no raw bytes.
    #[error("the bundle did not carry the raw bytes of run {0}")]
    NotCarried(RunId),
    /// Lines were cited past the end of a stream.
    #[error("{stream} has only {lines} lines")]
    #[non_exhaustive]
    NoSuchLines {
        /// The stream.
        stream: ttyward_envelope::Stream,
        /// How many lines it has.
        lines: u64,
    },
    /// Cited lines lie in a part of the output that was dropped.
    #[error("those lines were not retained")]
    NotRetained,
    /// The lines are too long for a claim.
    #[error("a claim may quote 8 KiB at most; choose fewer lines")]
    QuoteTooLong,
    /// No claim has this id, or several have this prefix.
    #[error("there is no one claim `{0}` in the store")]
    UnknownClaim(Inert),
    /// A run cannot check its own claim, and one that no supervisor saw can check none.
    #[error("a check must be another run, under the supervisor")]
    NotIndependent,
    /// No decision with this id approves anything.
    #[error("there is no decision `{0}` that approves")]
    NoApproval(Inert),
    /// The bytes are encrypted, and no identity was given.
    #[error("the raw bytes are sealed; give --identity")]
    Sealed,
    /// The identity does not open the bytes.
    #[error("the identity does not open these raw bytes")]
    WrongIdentity,
    /// A key could not be read. The key itself is never quoted.
    #[error("this is not an age {0}")]
    BadKey(&'static str),
}

impl StoreError {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: one_line(path.as_os_str().as_encoded_bytes()), cause }
    }

    pub(crate) fn damaged(what: impl AsRef<str>) -> Self {
        Self::Damaged(one_line(what.as_ref()))
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error().map(|error| error.extended_code.get()) {
            Some(SQLITE_FULL | SQLITE_IOERR_SHMSIZE) => Self::DiskFull,
            _ => Self::Database(one_line(error.to_string())),
        }
    }
}
