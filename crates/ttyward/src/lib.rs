//! Run a command and get an inert, bounded, honest transcript.
//!
//! A command's output is untrusted input. [`Run`] starts the command under limits and returns an
//! [`Envelope`], whose text drives no terminal and whose status the output cannot forge.
//!
//! ```
//! let run = ttyward::Run::new("sh").args(["-c", r"printf '\033[31mfailed\033[0m\n'; exit 2"]);
//! let envelope = run.blocking_output();
//! assert_eq!(envelope.stdout.text, "failed\n");
//! assert_eq!(envelope.status.exit_code, Some(2));
//! print!("{}", envelope.frame());
//! ```
//!
//! [`Clean`] does the same for bytes that you already have, or for a stream.
//!
//! ```
//! let record = ttyward::Clean::default().bytes(b"check failed\rcheck passed\n");
//! assert_eq!(record.stream.text, "check passed⟦overwritten: 12 chars⟧\n");
//! assert_eq!(record.risk.findings[0].rule, "overwritten_text");
//! ```

#![forbid(unsafe_code)]

mod archive;
mod clean;
mod command_record;
mod engine;
mod fresh;
#[cfg(feature = "store")]
mod ingest;
mod inspect;
mod json;
mod message;
mod pipeline;
mod record;
mod run;
mod scan;
mod secrets;
mod session;
#[cfg(feature = "store")]
mod show;
mod spool;
#[cfg(feature = "store")]
mod summary;
#[cfg(feature = "screen")]
mod terminal;
#[cfg(feature = "store")]
mod trace;
mod transcript;
mod unseen;
mod watch;

pub use clean::{Clean, CleanWriter};
pub use command_record::RecordCommand;
#[cfg(feature = "store")]
pub use ingest::{IngestError, Ingested, Rejected, ingest, store_reported};
pub use inspect::Inspection;
pub use json::{CleanedJson, JsonCleaner, JsonError};
pub use message::{MESSAGE_WARNING, compose, deliver, secrets_in};
pub use run::Run;
pub use scan::{Position, Scan, Source};
pub use session::{Session, Text};
#[cfg(feature = "store")]
pub use show::{Show, ShowError};
#[cfg(feature = "store")]
pub use summary::check_summary;
#[cfg(feature = "screen")]
pub use terminal::{Key, Snapshot, Terminal, TerminalError, Until, Waited};
#[cfg(feature = "store")]
pub use trace::Trace;
pub use ttyward_capture::{Stdin, Stopper, stdin_has_data};
pub use ttyward_envelope as envelope;
pub use ttyward_envelope::{Envelope, Limits, OnLimit, TextRecord};
pub use ttyward_redact::{
    Redactor, RuleError as RedactRuleError, Scanner as SecretScanner, Secret,
};
pub use ttyward_scan::{Fault, Match, Pass, Problem, Rule, RuleError as ScanRuleError, Scanner};
#[cfg(feature = "screen")]
pub use ttyward_screen::Query;
#[cfg(feature = "share")]
pub use ttyward_share as share;
#[cfg(feature = "store")]
pub use ttyward_store as store;
pub use ttyward_view as view;
pub use ttyward_view::{
    Budget, CrPolicy, Encoding, Finding, Inert, Options, Severity, Size, Stream, View, one_line,
};
pub use unseen::{Revealed, Unseen, UnseenKind};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

/// The last line of the regex crate's message, which is the one that names the fault.
#[cfg(any(feature = "screen", feature = "store"))]
fn pattern_fault(error: &regex::Error) -> Inert {
    one_line(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
}
