//! Small helpers for prose.

pub(crate) use ttyward::envelope::counted;

/// The first `chars` characters of `text`, with a marker for the rest. No marker is cut.
pub(crate) fn clipped(text: &str, chars: usize) -> String {
    let len = text.char_indices().nth(chars).map_or(text.len(), |(end, _)| end);
    ttyward::Marker::clip(text, len)
}
