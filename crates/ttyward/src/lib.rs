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

#[cfg(feature = "shell")]
pub mod guard;
mod host;
#[cfg(feature = "jobs")]
pub mod jobs;
mod run;
#[cfg(feature = "store")]
mod stored;
#[cfg(feature = "screen")]
mod terminal;
#[cfg(feature = "shell")]
mod wrapper;

#[cfg(feature = "config")]
pub use host::config::{Config, ConfigError, FlagValue, SpansConfig};
#[cfg(feature = "config")]
pub use host::detector::DetectorProgram;
pub use host::ids::compose;
pub use run::{RecordCommand, Run, Session, Text};
#[cfg(feature = "store")]
pub use stored::{
    Bundle, BundleError, Bundled, IngestError, Ingested, Merge, Merged, Rejected, Show, ShowError,
    Trace, check_summary, ingest, store_reported,
};
#[cfg(feature = "screen")]
pub use terminal::{Key, Look, Snapshot, Terminal, TerminalError, Until, Waited};
pub use ttyward_capture::{Stdin, Stopper, stdin_has_data, withhold_descriptors};
#[cfg(feature = "shell")]
pub use ttyward_core::shell;
pub use ttyward_core::{
    Clean, CleanWriter, CleanedJson, Detector, DetectorError, Inspection, JsonCleaner, JsonError,
    MESSAGE_WARNING, Position, Revealed, Rules, Scan, Source, Unseen, UnseenKind, deliver, input,
    json, secrets_in, units,
};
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
    Baseline, Budget, CrPolicy, Encoding, Finding, Inert, Marker, Options, Selection, Severity,
    Size, Stream, View, one_line,
};
#[cfg(feature = "shell")]
pub use wrapper::{ShellWrapper, WrapError, Wrapped};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
