//! Where cleaned text may be cut: between lines if possible, and never inside a grapheme, a
//! marker, a strict escape or an SGR.

use std::ops::Range;

use unicode_segmentation::{GraphemeCursor, GraphemeIncomplete};

use crate::Marker;

/// A longer grapheme is cut like any other text.
const MAX_GRAPHEME: usize = 1024;
/// A longer run of flags may be cut inside one.
const MAX_FLAGS: usize = 4096;
/// No SGR of the color view is longer.
const MAX_SGR: usize = 96;

/// The end of a head of at most `len` bytes.
pub(super) fn head_end(text: &str, len: usize) -> usize {
    if len >= text.len() {
        return text.len();
    }
    match memchr::memrchr(b'\n', &text.as_bytes()[..len]) {
        Some(at) if at + 1 >= len / 2 => at + 1,
        _ => floor(text, len),
    }
}

/// The start of a tail of at most `len` bytes.
pub(super) fn tail_start(text: &str, len: usize) -> usize {
    if len >= text.len() {
        return 0;
    }
    let start = text.len() - len;
    match memchr::memchr(b'\n', &text.as_bytes()[start - 1..]) {
        Some(at) if at <= len / 2 => start + at,
        _ => ceil(text, start),
    }
}

/// The nearest place to cut at or before `at`.
pub(super) fn floor(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    let at = boundary_near(text, at, GraphemeCursor::prev_boundary);
    enclosing(text, at).map_or(at, |unit| unit.start)
}

/// The nearest place to cut at or after `at`.
pub(super) fn ceil(text: &str, at: usize) -> usize {
    let at = text.ceil_char_boundary(at);
    let at = enclosing(text, at).map_or(at, |unit| unit.end);
    boundary_near(text, at, GraphemeCursor::next_boundary)
}

type Step = fn(&mut GraphemeCursor, &str, usize) -> Result<Option<usize>, GraphemeIncomplete>;

/// `at` if it lies between graphemes, or else the boundary that `step` finds within reach. It reads
/// only the text nearby, since an endless grapheme would be read again for each cut.
fn boundary_near(text: &str, at: usize, step: Step) -> usize {
    let start = text.floor_char_boundary(at.saturating_sub(2 * MAX_GRAPHEME));
    let start = start - open_flag_len(&text[..start]);
    let near = &text[start..text.ceil_char_boundary(at + 2 * MAX_GRAPHEME)];
    let mut cursor = GraphemeCursor::new(at - start, near.len(), true);
    if cursor.is_boundary(near, 0) != Ok(false) {
        return at;
    }
    let found = step(&mut cursor, near, 0).ok().flatten().map(|found| start + found);
    found.filter(|found| found.abs_diff(at) <= MAX_GRAPHEME).unwrap_or(at)
}

/// The length of the first half of a flag that `text` ends with, or 0. Only the number of regional
/// indicators before it tells one half from the other.
fn open_flag_len(text: &str) -> usize {
    let is_indicator = |c: &char| ('\u{1f1e6}'..='\u{1f1ff}').contains(c);
    let indicators = text.chars().rev().take(2 * MAX_FLAGS).take_while(is_indicator).count();
    indicators % 2 * '\u{1f1e6}'.len_utf8()
}

/// The marker, SGR or strict escape that `at` is inside.
fn enclosing(text: &str, at: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    Marker::around(bytes, at).or_else(|| sgr_around(text, at)).or_else(|| escape_around(bytes, at))
}

fn sgr_around(text: &str, at: usize) -> Option<Range<usize>> {
    let is_inner = |c: char| c.is_ascii_digit() || c == ';' || c == '[';
    let from = text.floor_char_boundary(at.saturating_sub(MAX_SGR));
    let before = text[from..at].trim_end_matches(is_inner).strip_suffix('\x1b')?;
    let after = text[at..].trim_start_matches(is_inner).strip_prefix('m')?;
    Some(from + before.len()..text.len() - after.len())
}

fn escape_around(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = (at.saturating_sub(3)..at).find(|&start| text[start..].starts_with(b"\\x"))?;
    let digits = text.get(start + 2..start + 4)?;
    digits.iter().all(u8::is_ascii_hexdigit).then_some(start..start + 4)
}
