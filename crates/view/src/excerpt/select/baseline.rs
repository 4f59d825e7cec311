//! What a passing run printed.

use std::collections::HashSet;
use std::fmt;

use super::line::{Line, MAX_PART, parts};
use crate::excerpt::Kept;
use crate::excerpt::kept::Place;

/// How many different lines are remembered. Later ones count as new.
const MAX_LINES: usize = 400_000;

/// The lines of a passing run, numbers and time stamps aside. It holds only their hashes.
#[derive(Clone, Default)]
pub struct Baseline(HashSet<u64>);

impl Baseline {
    /// Adds cleaned text. A line must not be split between two calls.
    pub fn add_text(&mut self, text: &str) {
        let mut start = Place::default();
        for part in parts(text, MAX_PART) {
            if self.0.len() == MAX_LINES {
                return;
            }
            self.0.insert(Line::new(part, start).likeness.numberless);
            start = start.after(part);
        }
    }

    /// Adds what was kept of a stream.
    pub fn add_kept(&mut self, kept: &Kept) {
        for piece in &kept.pieces {
            self.add_text(&piece.text);
        }
    }

    pub(super) fn has(&self, line: &Line<'_>) -> bool {
        self.0.contains(&line.likeness.numberless)
    }
}

impl fmt::Debug for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Baseline").field("lines", &self.0.len()).finish()
    }
}
