//! How much of a stream may be shown under a budget before its size is known.

use super::Budget;
use super::assemble::LONGEST_MARKER;

/// Gives out the first lines of a stream as they come. Every excerpt under [`Budget::share`] begins
/// with them, and so does that of a [`Selection::after_live_head`](super::Selection::after_live_head).
#[derive(Clone, Copy, Debug)]
pub struct LiveHead {
    room: usize,
    given: usize,
}

impl LiveHead {
    /// For a stream of which `retain` bytes are kept.
    pub fn new(budget: Budget, retain: u64) -> Self {
        // A stream is sure of two fifths of the budget, and its head of a quarter of that.
        let assured =
            |total: usize| Budget::stderr_share(total, total).saturating_sub(LONGEST_MARKER) / 4;
        let retained_head = usize::try_from(retain / 4).unwrap_or(usize::MAX);
        let room = budget.bytes().map_or(usize::MAX, |total| assured(total).min(retained_head));
        Self { room, given: 0 }
    }

    /// The start of the next `text` that may be shown now.
    pub fn take<'a>(&mut self, text: &'a str) -> &'a str {
        let mut head = text;
        if self.room != usize::MAX {
            let fits = &text[..text.floor_char_boundary(self.room)];
            head = &fits[..fits.rfind('\n').map_or(0, |at| at + 1)];
            self.room = if head.len() == text.len() { self.room - head.len() } else { 0 };
        }
        self.given += head.len();
        head
    }

    /// The part of the stream's `excerpt` that has not been shown.
    pub fn rest<'a>(&self, excerpt: &'a str) -> &'a str {
        excerpt.get(self.given..).unwrap_or_default()
    }
}
