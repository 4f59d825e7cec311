//! Runs a command under limits, and reports what it printed and how it ended.
//!
//! A [`Command`] starts a [`Running`] child, which yields raw [`Chunk`]s and then an [`Outcome`].
//!
//! ```
//! use ttyward_capture::Command;
//!
//! let mut running = Command::new("sh").args(["-c", "echo hello; exit 3"]).spawn()?;
//! let mut bytes = 0;
//! while let Some(chunk) = running.blocking_next() {
//!     bytes += chunk.untrusted_bytes().len();
//! }
//! let outcome = running.blocking_finish();
//! assert_eq!((bytes, outcome.status.exit_code), (6, Some(3)));
//! # Ok::<(), ttyward_capture::SpawnError>(())
//! ```
//!
//! A [`Tap`] is for a program that must not be noticed: it reads a child's output, and leaves its
//! life to whoever started that program.
//!
//! # Invariants
//! - Bytes are counted, digested and kept, but never interpreted: they are not safe to print.
//! - A run always ends, in bounded memory, whatever the child or the consumer does.
//! - The child's exit, the end of each stream and the reason for a stop are separate facts, and
//!   one that was not observed is not reported.
//! - The host's other children are left alone, and so are its signals unless it asks for
//!   [`Command::forward_signals`].

mod command;
mod error;
mod outcome;
mod running;
mod stdin;
mod supervisor;
mod sys;

pub use command::Command;
pub use error::SpawnError;
pub use outcome::{Captured, Chunk, Outcome};
pub use running::{Running, ServerPipes, Stopper};
pub use stdin::Stdin;
pub use supervisor::Retained;
pub use sys::{
    HeldSignals, Input, InputError, Tap, TapOutcome, Tapped, stdin_has_data, withhold_descriptors,
};

/// Prepares a program that owns its process to supervise. Call it first in `main`.
///
/// It undoes an ignored or blocked SIGCHLD inherited from the caller. While that signal is ignored
/// the kernel discards exit statuses, and a run without [`Command::guard`] reports none.
///
/// It also makes a write past the limit on file size an error, so that evidence cannot kill the run.
pub fn init_guard() {
    sys::keep_statuses();
    sys::survive_file_size_limit();
}
