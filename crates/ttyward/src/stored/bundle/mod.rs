//! Bundles: chosen runs in one file, for another store to merge.

mod file;
mod foreign;
mod merge;
mod write;

use std::io;

use ttyward_envelope::RunId;
use ttyward_store::StoreError;
use ttyward_view::Inert;

pub use self::merge::{Merge, Merged};
pub use self::write::{Bundle, Bundled};

/// Why a bundle could not be written or merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    /// The file could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It does not start as a bundle does.
    #[error("it is no bundle of ttyward's")]
    NotABundle,
    /// A later release wrote it.
    #[error("it has format {0}, and this ttyward knows only 1; upgrade ttyward")]
    Newer(u32),
    /// It was cut short or changed, or passes a limit. Nothing of it was merged.
    #[error("it is damaged: {0}")]
    Damaged(Inert),
    /// The name of its source is not well formed.
    #[error("a source is named by 1 to 64 of a-z, A-Z, 0-9, `.`, `_` and `-`")]
    BadSource,
    /// A part of this run is larger than any store would merge.
    #[error("run {0} is too large for a bundle")]
    TooLarge(RunId),
    /// The runs together are.
    #[error("a bundle holds 4 GiB and 2,000,000 records at most; choose fewer runs")]
    Full,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn check_source(source: &str) -> Result<(), BundleError> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    let is_name = (1..=64).contains(&source.len()) && source.bytes().all(is_allowed);
    is_name.then_some(()).ok_or(BundleError::BadSource)
}
