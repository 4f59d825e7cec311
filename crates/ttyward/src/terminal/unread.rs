//! Keeps track of what a reader has not been given of one stream.
//!
//! A stream is final text and then pending text, such as the rows of a screen. Pending text is given
//! too, and remembered. Later, whatever stands in its place is compared with it line by line.

use std::ops::Range;

/// How much of the latest final text a wait can match.
const MOST_FRESH: usize = 1 << 20;
const MOST_SKIPPED: usize = 16;

#[derive(Default)]
pub(super) struct Unread {
    /// The offset up to which final text is accounted for.
    start: u64,
    /// How much final text there is.
    end: u64,
    /// The final text from `start` on. Only once nothing is `shown` does it lose its beginning.
    fresh: String,
    /// The pending text that was given. It stood at `start`.
    shown: String,
    /// Lines of it that have been found changed.
    changed: String,
    /// Lines that scrolled off before a reply that had only the screen.
    skipped: Vec<Range<u64>>,
}

/// What is new in a stream.
pub(super) struct Parts {
    /// Lines that were given before, as they stand now.
    pub(super) changed: String,
    /// Ranges of its bytes, pending ones too.
    pub(super) ranges: Vec<Range<u64>>,
}

struct Comparison {
    changed: String,
    /// Where the text to give starts.
    give_from: usize,
    /// Where the text starts that has not been seen. It is later if a line went on within a word.
    unseen_from: usize,
}

impl Unread {
    pub(super) fn push(&mut self, text: &str) {
        self.fresh.push_str(text);
        self.end += text.len() as u64;
        if self.fresh.len() > 2 * MOST_FRESH {
            let Comparison { changed, give_from, .. } =
                compare(&std::mem::take(&mut self.shown), &self.fresh);
            self.changed += &changed;
            self.start += give_from as u64;
            self.fresh.drain(..self.fresh.ceil_char_boundary(self.fresh.len() - MOST_FRESH));
        }
    }

    /// The offset of the first byte that may still be given.
    pub(super) fn earliest(&self) -> u64 {
        self.skipped.first().map_or(self.start, |range| range.start)
    }

    /// The ranges that hold all that is new. Where a line has changed, they hold old ones too.
    #[cfg(feature = "jobs")]
    pub(super) fn ranges(&self, pending: &str) -> Vec<Range<u64>> {
        let found = compare(&self.shown, &format!("{}{pending}", self.fresh));
        let from = if found.changed.is_empty() { found.give_from as u64 } else { 0 };
        let last = self.start + from..self.end + pending.len() as u64;
        self.skipped.iter().cloned().chain([last]).filter(|range| !range.is_empty()).collect()
    }

    /// The text that has come since the last reply, for a wait to match.
    pub(super) fn unseen(&self, pending: &str) -> String {
        let now = format!("{}{pending}", self.fresh);
        let Comparison { changed, unseen_from, .. } = compare(&self.shown, &now);
        format!("{}{changed}{}", self.changed, &now[unseen_from..])
    }

    /// Takes all that is new, which from now on counts as given.
    pub(super) fn take(&mut self, pending: &str) -> Parts {
        let found = compare(&self.shown, &format!("{}{pending}", self.fresh));
        let mut ranges = std::mem::take(&mut self.skipped);
        ranges.push(self.start + found.give_from as u64..self.end + pending.len() as u64);
        ranges.retain(|range| !range.is_empty());
        let changed = std::mem::take(&mut self.changed) + &found.changed;
        *self =
            Self { start: self.end, end: self.end, shown: pending.to_owned(), ..Self::default() };
        Parts { changed, ranges }
    }

    /// Notes that only the pending text was given. What came before it stays for the next `take`.
    pub(super) fn take_pending(&mut self, pending: &str) {
        let Parts { changed, ranges } = self.take(pending);
        self.skipped = Vec::from_iter(ranges.into_iter().map(|it| it.start..it.end.min(self.end)));
        self.skipped.retain(|range| !range.is_empty());
        // Giving some lines twice is better than a list with no bound.
        if let Some(end) = self.skipped.get(MOST_SKIPPED).map(|range| range.end) {
            self.skipped.truncate(MOST_SKIPPED);
            self.skipped[MOST_SKIPPED - 1].end = end;
        }
        let has_left = |line: &&str| !pending.contains(line.trim_end());
        self.changed = changed.split_inclusive('\n').filter(has_left).take(500).collect();
    }
}

fn compare(shown: &str, now: &str) -> Comparison {
    let (mut changed, mut at) = (String::new(), 0);
    for (old, new) in shown.split_inclusive('\n').zip(now.split_inclusive('\n')) {
        let words = new.trim_end_matches('\n');
        if let Some(more) = words.strip_prefix(old).filter(|more| !more.is_empty()) {
            // A count that went from 1 to 10 must not read as 0.
            let is_in_word =
                old.ends_with(char::is_alphanumeric) && more.starts_with(char::is_alphanumeric);
            let unseen_from = at + old.len();
            return Comparison {
                changed,
                give_from: if is_in_word { at } else { unseen_from },
                unseen_from,
            };
        }
        if words != old.trim_end_matches('\n') && !words.trim().is_empty() {
            changed.extend([words, "\n"]);
        }
        at += new.len();
    }
    Comparison { changed, give_from: at, unseen_from: at }
}
