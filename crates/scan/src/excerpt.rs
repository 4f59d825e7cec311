//! Cuts text, never inside a character or a marker.

use std::ops::Range;

use ttyward_view::Marker;

/// The nearest place to cut at or before `at`. It reads nothing past `at`, and so does not depend on
/// what has arrived. A long marker of bytes is cut like any text.
pub(crate) fn floor(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    let from = at.saturating_sub(Marker::LONGEST);
    Marker::cut_by_end_of(&text.as_bytes()[from..at]).map_or(at, |start| from + start)
}

/// The nearest place to cut at or after `at`.
fn ceil(text: &str, at: usize) -> usize {
    let at = text.ceil_char_boundary(at);
    let start = floor(text, at);
    let marker = &text[start..text.floor_char_boundary(at + Marker::LONGEST)];
    Marker::parse(marker).filter(|_| start < at).map_or(at, |(_, len)| start + len)
}

/// About 200 bytes of the match, and about 400 of the line around it.
pub(crate) fn quote(line: &str, found: Range<usize>) -> (String, String) {
    let found = found.start..found.end.min(found.start + 200);
    let slice = |part: Range<usize>| line[floor(line, part.start)..ceil(line, part.end)].to_owned();
    let start = found.start.saturating_sub(100).min(line.len().saturating_sub(400));
    (slice(found), slice(start..start + 400))
}
