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
//! [`Kept::excerpt`] cuts that to a budget.

#![forbid(unsafe_code)]

mod allowance;
mod audit;
mod budget;
mod ci_commands;
mod ci_marks;
mod cleaner;
mod color;
#[doc(hidden)]
pub mod device;
mod encoding;
mod express;
mod finding;
mod inert;
mod interpret;
mod line;
mod link;
mod mask;
mod options;
mod output;
mod pen;
mod recent;
mod removed;
mod render;
mod rows;
mod rule;
mod sequences;
mod size;
mod strict;
mod style;
mod unicode;
mod writer;

pub use budget::{Budget, Excerpt, Focus, Keeper, Kept, Omitted};
pub use ci_commands::{AssembledCommands, CiCommands, CiService};
pub use cleaner::{Cleaner, Report, clean, one_line};
pub use encoding::{Encoding, UnknownEncoding};
pub use finding::{Finding, Findings, Severity, Stream};
pub use inert::{Inert, NotInert, Untrusted};
#[doc(hidden)]
pub use mask::Masks;
pub use options::{CrPolicy, Options, View};
pub use output::{Output, SourceMap, Withheld, WithheldKind};
pub use removed::Removed;
pub use size::{BadSize, Size};
pub use strict::{NotStrict, decode_strict};
pub use ttyward_grammar::{Span, StringKind};
