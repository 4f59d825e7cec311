//! How many columns text takes on a terminal.

use unicode_width::UnicodeWidthStr;

use super::Kind;

/// The columns between tab stops.
pub(crate) const TAB: usize = 8;
/// A terminal whose width is not known is taken to have at least this many columns.
pub(crate) const NARROWEST: usize = 40;

/// The column after `text`, if it starts at `column`.
pub(crate) fn advance(mut column: usize, text: &str, kind: Kind) -> usize {
    match kind {
        Kind::Marker => column + 1,
        Kind::Bytes | Kind::Controls => column + text.chars().count(),
        Kind::Text => {
            for (index, part) in text.split('\t').enumerate() {
                if index > 0 {
                    column = next_tab(column);
                }
                column += if part.is_ascii() { part.len() } else { part.width() };
            }
            column
        }
    }
}

pub(crate) fn next_tab(column: usize) -> usize {
    (column / TAB + 1) * TAB
}

/// The part of `text` that starts at `column` or later.
pub(crate) fn text_past(text: &str, column: usize) -> &str {
    let mut reached = 0;
    let start = text.char_indices().find(|&(at, c)| {
        let next = advance(reached, &text[at..at + c.len_utf8()], Kind::Text);
        std::mem::replace(&mut reached, next) >= column
    });
    start.map_or("", |(at, _)| &text[at..])
}

/// The part of `text` from the first whole word that starts at `column` or later.
pub(crate) fn words_past(text: &str, column: usize) -> &str {
    let (mut at, mut reached) = (0, 0);
    for word in text.split_inclusive([' ', '\t']) {
        if reached >= column {
            break;
        }
        at += word.len();
        reached = advance(reached, word, Kind::Text);
    }
    text[at..].trim()
}
