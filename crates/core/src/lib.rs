//! Every rule about text that spans ttyward's crates.
//!
//! It does no I/O of its own, and needs no tokio and no libc. Most programs use it through the
//! `ttyward` crate.
//!
//! A [`Pipeline`] puts one stream through a view, redaction and the scan, by one [`Rules`] value.
//! [`Clean`], [`JsonCleaner`], [`Scan`], [`Inspection`] and [`Streams`] are all built on it.
//!
//! ```
//! use ttyward_core::{Pipeline, PipelineConfig, Rules};
//!
//! let rules = Rules::new(Default::default(), Default::default());
//! let mut pipeline = Pipeline::new(PipelineConfig::new(Default::default(), rules));
//! let (text, summary) = pipeline.whole(b"\x1b[1mDB_PASSWORD=Xq7rT9zLw2\n");
//! assert_eq!(text, "DB_PASSWORD=⟦redacted: named_secret⟧\n");
//! assert_eq!(summary.record.removed.csi, 1);
//! // It is ready for the next stream.
//! assert_eq!(pipeline.whole(b"next").1.record.removed.csi, 0);
//! ```

#![forbid(unsafe_code)]

mod clean;
pub mod fields;
#[cfg(feature = "shell")]
pub mod guard;
pub mod input;
mod inspect;
pub mod json;
mod message;
mod pipeline;
mod reclean;
mod rules;
mod scan;
#[cfg(feature = "shell")]
pub mod shell;
mod streams;
mod summary;
pub mod units;

pub use clean::{Clean, CleanWriter};
pub use inspect::Inspection;
pub use json::clean::{CleanedJson, JsonCleaner, JsonError};
pub use message::{MESSAGE_WARNING, deliver, secrets_in};
pub use pipeline::reveal::{Revealed, Unseen, UnseenKind};
pub use pipeline::{Pipeline, PipelineConfig, StreamReport};
pub use reclean::{Recleaned, Recleaner};
pub use rules::{CommandLine, RedactConfig, Redactions, Rules, RulesError, ScanConfig};
pub use scan::{Detector, DetectorError, Position, Scan, Source};
pub use streams::Streams;
pub use summary::{SummarySources, check_summary};
