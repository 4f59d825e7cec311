//! The lane's text before it is final.

use std::borrow::Cow;

use super::WINDOW;
use crate::unicode;

/// How many bytes a copy moves at once, wanted or not.
pub(super) const STRIDE: usize = 64;
/// Room for an open frame and the text of a window, and for a stride or a kernel's read past them.
const CAPACITY: usize = 2 * WINDOW + 2 * STRIDE + 2;

pub(super) type Bytes = [u8; CAPACITY];

/// Whole lines, and then the open frame.
pub(super) struct Draft {
    pub(super) bytes: Bytes,
    pub(super) len: usize,
    /// Where the open frame starts.
    pub(super) start: usize,
    /// Where, from the frame's start, characters stand that may need a marker.
    pub(super) suspects: Vec<usize>,
}

impl Draft {
    pub(super) fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0, start: 0, suspects: Vec::new() }
    }

    pub(super) fn frame(&self) -> &[u8] {
        &self.bytes[self.start..self.len]
    }

    pub(super) fn drop_frame(&mut self) {
        self.len = self.start;
        self.suspects.clear();
    }

    /// Whether the frame can be a line as it stands.
    pub(super) fn needs_no_marker(&self) -> bool {
        !has_long_mark_run(self.frame())
            && (self.suspects.is_empty() || unicode::all_stay(&text(self.frame()), &self.suspects))
    }

    /// Moves the whole lines to `out`.
    pub(super) fn flush(&mut self, out: &mut String) {
        out.push_str(&text(&self.bytes[..self.start]));
        self.bytes.copy_within(self.start..self.len, 0);
        (self.len, self.start) = (self.len - self.start, 0);
    }
}

/// Bytes that were cut from valid input at its controls, and so are valid too.
pub(super) fn text(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Whether a line has so many combining marks in a row that some count as invisible.
#[inline(always)]
pub(super) fn has_long_mark_run(line: &[u8]) -> bool {
    // A mark takes two bytes or more, so such a run covers one of these places.
    let step = 2 * unicode::MAX_MARKS;
    (step..line.len()).step_by(step).any(|at| line[at] >= 0x80 && is_in_long_mark_run(line, at))
}

fn is_in_long_mark_run(line: &[u8], at: usize) -> bool {
    let start_of = |at: usize| line[..=at].iter().rposition(|&byte| byte & 0xc0 != 0x80);
    let mark_len = |at: usize| {
        let c = decode(&line[at..]).filter(|&c| unicode::is_mark(c));
        c.map(char::len_utf8)
    };
    let Some(start) = start_of(at).filter(|&start| mark_len(start).is_some()) else { return false };
    let onward = std::iter::successors(Some(start), |&at| Some(at + mark_len(at)?));
    let back = std::iter::successors(Some(start), |&at| {
        start_of(at.checked_sub(1)?).filter(|&earlier| mark_len(earlier).is_some())
    });
    // Both start at this mark, and going onward ends one place past the run.
    onward.skip(1).chain(back.skip(1)).nth(unicode::MAX_MARKS).is_some()
}

/// The character that valid UTF-8 starts with, unless it is ASCII.
#[inline]
fn decode(bytes: &[u8]) -> Option<char> {
    let len = bytes.first()?.leading_ones() as usize;
    let lead = u32::from(bytes[0] & (0x7f >> len));
    let code = bytes.get(1..len)?.iter().fold(lead, |code, byte| code << 6 | u32::from(byte & 63));
    char::from_u32(code)
}
