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

#![forbid(unsafe_code)]

mod assignment;
mod encodings;
mod environment;
mod http;
mod known;
mod names;
mod prefilter;
mod private_key;
mod redactor;
mod rules;
mod scanner;
mod search;
mod text;
mod token;
mod values;

pub use redactor::{Redactor, RuleError};
pub use scanner::{Scanner, Secret};
