//! Reading from a store, and adding to it what no run of ours observed.

mod bundle;
mod ingest;
mod reported;
mod show;
mod spool_folder;
mod summary;
mod trace;

pub use bundle::{Bundle, BundleError, Bundled, Merge, Merged};
pub use ingest::{IngestError, Ingested, Rejected, ingest};
pub use reported::store_reported;
pub use show::{Show, ShowError};
pub use summary::check_summary;
pub use trace::Trace;
