//! Finds the secrets in a stream of text.
//!
//! The text must already be free of controls. This crate says where the
//! secrets are and leaves the masking to its caller. It does no I/O.
//!
//! ```
//! use ttyward_redact::Redactor;
//!
//! let redactor = Redactor::default().known_value("open sesame");
//! let mut scanner = redactor.scanner();
//!
//! // A read may end anywhere, so nothing on this line is safe to print yet.
//! assert!(scanner.feed("say open se").is_empty());
//! assert_eq!(scanner.settled(), 0);
//!
//! let secrets = scanner.feed("same\n");
//! assert_eq!(secrets[0].range, 4..15);
//! assert_eq!(&*secrets[0].kind, "known_value");
//! assert_eq!(scanner.settled(), 16);
//! assert!(scanner.finish().is_empty());
//! ```
//!
//! With a view's source map and [`Masks`](ttyward_view::Masks), a secret is masked however sequences
//! split it:
//!
//! ```
//! use ttyward_view::{Cleaner, Inert, Masks, Options};
//!
//! let mut cleaner = Cleaner::new(&Options::default().trace(true));
//! let mut scanner = ttyward_redact::Redactor::default().known_value("open sesame").scanner();
//! let (mut masks, mut text, mut read) = (Masks::default(), Inert::default(), 0);
//! for chunk in [&b"hello\nsay open \x1b[1m"[..], b"sesame\n"] {
//!     // The view gives whole lines of up to 64 KiB, so the scanner settles all of each output.
//!     let output = cleaner.feed(chunk);
//!     for secret in scanner.feed(&output.text) {
//!         let range = secret.range.start as usize - read..secret.range.end as usize - read;
//!         for span in output.map.sources(range) {
//!             masks.add(span, secret.kind.clone());
//!         }
//!     }
//!     masks.apply(output, &mut text);
//!     read += output.text.len();
//! }
//! assert_eq!(text, "hello\nsay ⟦redacted: known_value⟧\n");
//! ```

#![forbid(unsafe_code)]

mod engine;
mod formats;
mod matchers;
mod redactor;
mod rules;
mod text;

pub use engine::scanner::{Scanner, Secret};
pub use redactor::{Redactor, RuleError};
pub use rules::{NAMED_SECRET, PRIVATE_KEY};
