//! Says which formats may stand at a place, at a cost that does not grow with their number.
//!
//! Each prefix has an anchor of three bytes: its first three, or for a prefix that counts inside a
//! word, the three that end with its first separator, such as `hp_`. A hash of the text picks a bit
//! that is set for every anchor. Only then are the prefixes with that first byte compared.

use super::Format;
use super::table::FORMATS;

const BITS: u32 = 16;

#[derive(Clone, Copy)]
pub(crate) struct Prefix {
    pub(crate) text: &'static str,
    pub(crate) format: &'static Format,
    /// Where in `text` its anchor begins.
    pub(crate) anchor: usize,
}

const COUNT: usize = {
    let (mut count, mut row) = (0, 0);
    while row < FORMATS.len() {
        count += FORMATS[row].prefixes.len();
        row += 1;
    }
    count
};

/// The group of the prefixes that have no anchor, since they stand inside a run of letters.
const INNER: usize = 128;

struct Index {
    filter: [u8; 1 << (BITS - 3)],
    /// Grouped by the first byte of their anchor, and within a group in the table's order.
    prefixes: [Prefix; COUNT],
    group_starts: [u16; INNER + 2],
}

static INDEX: Index = {
    let unset = Prefix { text: "", format: &FORMATS[0], anchor: 0 };
    let mut index = Index { filter: [0; _], prefixes: [unset; _], group_starts: [0; _] };
    let (mut count, mut row) = (0, 0);
    while row < FORMATS.len() {
        let mut at = 0;
        while at < FORMATS[row].prefixes.len() {
            index.insert(count, &FORMATS[row], FORMATS[row].prefixes[at]);
            count += 1;
            at += 1;
        }
        row += 1;
    }
    index
};

impl Index {
    const fn insert(&mut self, count: usize, format: &'static Format, text: &'static str) {
        let bytes = text.as_bytes();
        let anchor = if format.anywhere { first_separator(bytes) } else { Some(0) };
        let (anchor, mut group) = match anchor {
            Some(anchor) => (anchor, bytes[anchor] as usize),
            None => (0, INNER),
        };
        // A prefix of two bytes may be followed by any third.
        let mut third = 0;
        while group != INNER && third < 128 {
            if bytes.len() == 2 || bytes[anchor + 2] == third {
                let slot = slot([bytes[anchor], bytes[anchor + 1], third]);
                self.filter[slot / 8] |= 1 << (slot % 8);
            }
            third += 1;
        }
        let mut place = count;
        while place > self.group_starts[group + 1] as usize {
            self.prefixes[place] = self.prefixes[place - 1];
            place -= 1;
        }
        self.prefixes[place] = Prefix { text, format, anchor };
        while group <= INNER {
            group += 1;
            self.group_starts[group] += 1;
        }
    }

    fn group(&self, group: usize) -> &[Prefix] {
        &self.prefixes[self.group_starts[group].into()..self.group_starts[group + 1].into()]
    }
}

/// Where the three bytes begin that end with the first separator.
const fn first_separator(prefix: &[u8]) -> Option<usize> {
    let mut at = 2;
    while at < prefix.len() {
        if !prefix[at].is_ascii_alphanumeric() {
            return Some(at - 2);
        }
        at += 1;
    }
    None
}

#[inline(always)]
const fn slot([first, second, third]: [u8; 3]) -> usize {
    (u32::from_le_bytes([first, second, third, 0]).wrapping_mul(0x9E37_79B1) >> (32 - BITS))
        as usize
}

/// Whether these bytes may be an anchor.
#[inline(always)]
pub(crate) fn may_anchor(bytes: [u8; 3]) -> bool {
    let slot = slot(bytes);
    INDEX.filter[slot / 8] & 1 << (slot % 8) != 0
}

/// The prefixes whose anchor is at `at`, each with the place where it begins.
pub(crate) fn anchored(text: &[u8], at: usize) -> impl Iterator<Item = (usize, &'static Prefix)> {
    let second = text.get(at + 1).copied();
    INDEX.group(usize::from(text[at] & 0x7f)).iter().filter_map(move |prefix| {
        let (start, bytes) = (at.checked_sub(prefix.anchor)?, prefix.text.as_bytes());
        (second == Some(bytes[prefix.anchor + 1]) && text[start..].starts_with(bytes))
            .then_some((start, prefix))
    })
}

/// The prefixes that stand inside the word at `word`, each with the place where it begins.
pub(crate) fn inside(text: &[u8], word: usize) -> impl Iterator<Item = (usize, &'static Prefix)> {
    INDEX.group(INNER).iter().filter_map(move |prefix| {
        let (start, bytes) = (word + prefix.format.lead, prefix.text.as_bytes());
        (text.get(start) == bytes.first() && text[start..].starts_with(bytes))
            .then_some((start, prefix))
    })
}
