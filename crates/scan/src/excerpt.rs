//! Cuts text, never inside a character or a marker.

use std::ops::Range;

/// No marker is longer.
const MARKER: usize = 128;

/// The nearest place to cut at or before `at`. It reads nothing past `at`.
pub(crate) fn floor(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    let from = text.floor_char_boundary(at.saturating_sub(MARKER));
    match text[from..at].rmatch_indices(['⟦', '⟧']).next() {
        Some((open, "⟦")) => from + open,
        _ => at,
    }
}

/// The nearest place to cut at or after `at`.
fn ceil(text: &str, at: usize) -> usize {
    let at = text.ceil_char_boundary(at);
    if floor(text, at) == at {
        return at;
    }
    let ahead = &text[at..text.floor_char_boundary(at + MARKER)];
    ahead.find('⟧').map_or(at, |close| at + close + '⟧'.len_utf8())
}

/// About 200 bytes of the match, and about 400 of the line around it.
pub(crate) fn quote(line: &str, found: Range<usize>) -> (String, String) {
    let found = found.start..found.end.min(found.start + 200);
    let slice = |part: Range<usize>| line[floor(line, part.start)..ceil(line, part.end)].to_owned();
    let start = found.start.saturating_sub(100).min(line.len().saturating_sub(400));
    (slice(found), slice(start..start + 400))
}
