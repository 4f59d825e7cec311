//! Small helpers for prose.

pub(crate) use ttyward::envelope::counted;

/// The first `chars` characters of `text`, with a marker for the rest. No marker is cut.
pub(crate) fn clipped(text: &str, chars: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(chars) else { return text.to_owned() };
    let end =
        text[..end].rfind(['⟦', '⟧']).filter(|&at| text[at..].starts_with('⟦')).unwrap_or(end);
    format!("{}⟦omitted: {} bytes⟧", &text[..end], text.len() - end)
}
