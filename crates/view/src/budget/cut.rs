//! Where cleaned text may be cut: between lines if possible, and never inside a grapheme, a
//! marker, a strict escape or an SGR.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

/// A longer grapheme is cut like any other text.
const MAX_GRAPHEME: usize = 1024;
const MAX_WORDED_MARKER: usize = 96;
/// Three characters for each byte of a held line.
const MAX_BYTE_MARKER: usize = 200_000;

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
    let mut cursor = GraphemeCursor::new(at, text.len(), true);
    let boundary = match cursor.is_boundary(text, 0) {
        Ok(false) => {
            cursor.prev_boundary(text, 0).ok().flatten().filter(|start| at - start <= MAX_GRAPHEME)
        }
        _ => None,
    };
    let at = boundary.unwrap_or(at);
    enclosing(text, at).map_or(at, |unit| unit.start)
}

/// The nearest place to cut at or after `at`.
pub(super) fn ceil(text: &str, at: usize) -> usize {
    let at = text.ceil_char_boundary(at);
    let at = enclosing(text, at).map_or(at, |unit| unit.end);
    let mut cursor = GraphemeCursor::new(at, text.len(), true);
    match cursor.is_boundary(text, 0) {
        Ok(false) => cursor
            .next_boundary(text, 0)
            .ok()
            .flatten()
            .filter(|end| end - at <= MAX_GRAPHEME)
            .unwrap_or(at),
        _ => at,
    }
}

/// The marker, SGR or strict escape that `at` is inside.
fn enclosing(text: &str, at: usize) -> Option<Range<usize>> {
    let (before, after) = text.split_at(at);
    let delimited = |open: &str, inner: fn(char) -> bool, close: char, reach: usize| {
        let from = before.floor_char_boundary(at.saturating_sub(reach));
        let start = from + before[from..].trim_end_matches(inner).strip_suffix(open)?.len();
        let rest = after.trim_start_matches(inner).strip_prefix(close)?;
        Some(start..text.len() - rest.len())
    };
    let escape = || {
        let start = (at.saturating_sub(3)..at)
            .find(|&start| text.as_bytes()[start..].starts_with(b"\\x"))?;
        text.as_bytes()
            .get(start + 2..start + 4)?
            .iter()
            .all(u8::is_ascii_hexdigit)
            .then_some(start..start + 4)
    };
    delimited("⟦", |c| c.is_ascii_alphanumeric() || " :+-_".contains(c), '⟧', MAX_WORDED_MARKER)
        .or_else(|| {
            delimited("⟦x", |c| matches!(c, '0'..='9' | 'A'..='F' | ' '), '⟧', MAX_BYTE_MARKER)
        })
        .or_else(|| {
            delimited(
                "\x1b",
                |c| c.is_ascii_digit() || c == ';' || c == '[',
                'm',
                MAX_WORDED_MARKER,
            )
        })
        .or_else(escape)
}
