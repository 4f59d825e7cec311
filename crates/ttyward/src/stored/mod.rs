//! Reading from a store, and adding to it what no run of ours observed.

mod ingest;
mod reported;
mod show;
mod spool_folder;
mod summary;
mod trace;

pub use ingest::{IngestError, Ingested, Rejected, ingest};
pub use reported::store_reported;
pub use show::{Show, ShowError};
pub use summary::check_summary;
pub use trace::Trace;
