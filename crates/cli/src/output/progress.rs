//! A counter for a long task.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// A counter on stderr, for a task that turns out to be long, if a person is watching.
pub(crate) struct Progress {
    next: Option<Instant>,
    shown: bool,
}

impl Progress {
    const INTERVAL: Duration = Duration::from_millis(300);

    pub(crate) fn new() -> Self {
        Self {
            next: io::stderr().is_terminal().then(|| Instant::now() + Self::INTERVAL),
            shown: false,
        }
    }

    pub(crate) fn update(&mut self, status: std::fmt::Arguments<'_>) {
        if self.next.is_some_and(|next| next <= Instant::now()) {
            self.next = Some(Instant::now() + Self::INTERVAL);
            self.shown = true;
            _ = write!(io::stderr(), "\r{status}\x1b[K");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}
