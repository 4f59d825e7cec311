//! Runs as OpenTelemetry spans.
//!
//! A run's span goes into an [`Outbox`] on disk, which takes no network. A [`Collector`] is sent what
//! waits there, then or later, so one that is slow or down delays no command and loses no span.
//!
//! ```
//! use ttyward_envelope::{CommandRecord, Envelope, Origin};
//! use ttyward_spans::{Detail, Outbox, SpanContext};
//!
//! let folder = tempfile::tempdir()?;
//! let outbox = Outbox::at(folder.path());
//! let run = Envelope::new("7f3a9c21d4e8".parse()?, Origin::Supervisor, CommandRecord::default(), ttyward_envelope::now());
//! if let Some(context) = SpanContext::from_environment() {
//!     outbox.add(&context, &run, Detail::default())?;
//!     assert_eq!(outbox.waiting()?, 1);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod collector;
mod context;
mod outbox;
mod span;
mod variables;

use std::io;

pub use collector::Collector;
pub use context::SpanContext;
pub use outbox::{Exported, Outbox};
pub use span::Detail;
use ttyward_view::Inert;

/// Why spans could not be queued or sent. No message quotes a header, which may be a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SpanError {
    /// The outbox could not be used.
    #[error("cannot use the outbox of spans: {0}")]
    Outbox(#[from] io::Error),
    /// An `OTEL_` variable is wrong.
    #[error("{name} {fault}")]
    #[non_exhaustive]
    Variable {
        /// Its name.
        name: String,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// The collector could not be reached, or did not answer in time.
    #[error("cannot reach the collector: {0}")]
    Unreachable(Inert),
    /// It answered with this HTTP status.
    #[error("the collector answered with status {0}")]
    Status(u16),
}
