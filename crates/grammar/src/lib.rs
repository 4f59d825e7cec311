//! A streaming parser for terminal output, with exact spans and bounded state.
//!
//! It recognises text, controls, escape sequences and control strings, and gives them no meaning.
//! Events tile the input, parsing cannot fail, and no split of the input changes the result,
//! except that [`Event::Text`] may arrive in more pieces.
//!
//! ```
//! use ttyward_grammar::{Event, Parser};
//!
//! let mut text = String::new();
//! let mut parser = Parser::default();
//! parser.feed(b"\x1b[31mred\x1b[0m\n", &mut |event, _span| {
//!     if let Event::Text(run) = event {
//!         text.push_str(run);
//!     }
//! });
//! assert_eq!(text, "red\n");
//! ```
//!
//! It departs from the DEC state machine so that broken input eats no text:
//!
//! - UTF-8 is decoded first, so a byte inside a character is never a control.
//! - LF and non-ASCII bytes end an open ESC or CSI sequence, and are read afresh.
//! - A string ends at the first LF past [`MAX_PAYLOAD`] bytes.
//! - `ESC k` opens a string, as in screen and tmux, which ends at any LF.
//! - BEL ends an APC that is exactly a Buildkite time stamp.
//! - C1 codes open a sequence only where one is likely: see [`Syntax`].

#![forbid(unsafe_code)]

mod event;
mod machine;
mod params;
mod parser;
mod text;
mod whole;

pub use event::{ControlString, Csi, Esc, Event, Span, StringKind};
pub use params::{Param, Params};
pub use parser::{Parser, Syntax};
pub use whole::whole_sequence;

/// The most bytes of parameters and intermediates that a sequence keeps.
pub const MAX_PARAMS: usize = 256;

/// The most bytes of payload that a control string keeps.
pub const MAX_PAYLOAD: usize = 4096;
