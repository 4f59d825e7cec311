//! Inert, bounded views of untrusted terminal output.
//!
//! A view turns bytes into text that drives no terminal and hides nothing from a person. It counts
//! what it removed and reports what was suspect. No split of the input changes the result, time is
//! linear, and memory is capped. This crate does no I/O.
//!
//! ```
//! use ttyward_view::{Options, clean};
//!
//! let (text, report) = clean(b"\x1b[32mok\x1b[8m run this\x1b[0m\n", &Options::default());
//! assert_eq!(text.as_str(), "ok⟦hidden: 9 chars⟧\n");
//! assert_eq!(report.removed.csi, 3);
//! assert_eq!(report.findings.list()[0].rule, "concealed_text");
//! ```
//!
//! [`Cleaner`] does the same for a stream. [`Keeper`] retains a bounded part of its text, and
//! [`Selection`] cuts that to a budget. [`Masks`] hides the text that came from secret bytes, and
//! [`device`] is for a view that has its own model of a terminal.

#![forbid(unsafe_code)]

mod cleaner;
pub mod device;
mod encoding;
mod excerpt;
mod fast_path;
mod interpret;
mod line;
mod options;
mod rows;
mod size;
mod text;
mod write;

pub use cleaner::{Cleaner, Report, clean, one_line, passes_unchanged, pattern_fault};
pub use encoding::{Encoding, UnknownEncoding};
pub use excerpt::{
    Baseline, Budget, Excerpt, Focus, Keeper, Kept, LiveHead, Omitted, OmittedReason, Selection,
};
pub use options::{CrPolicy, Options, View};
pub use size::{BadSize, Size};
pub use text::ci_commands::{AssembledCommands, CiCommands, CiService};
pub use text::finding::{Finding, Findings, Severity};
pub use text::inert::{Inert, NotInert, Untrusted};
pub use text::marker::{Folded, Marker, Piece};
pub use text::mask::Masks;
pub use text::numbers::SecretNumbers;
pub use text::output::{Output, SourceMap, Withheld, WithheldKind};
pub use text::removed::Removed;
pub use text::rule_names;
pub use text::stream::Stream;
pub use text::unicode::is_invisible;
pub use ttyward_grammar::{Span, StringKind};
pub use write::strict::{NotStrict, decode_strict};
