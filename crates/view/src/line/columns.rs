//! How many columns text takes on a terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Kind;

/// The columns between tab stops.
pub(crate) const TAB: usize = 8;
/// A terminal whose width is not known is taken to have at least this many columns.
pub(crate) const NARROWEST: usize = 40;

/// The column after `text`, if it starts at `column`.
#[inline]
pub(crate) fn advance(mut column: usize, text: &str, kind: Kind) -> usize {
    match kind {
        Kind::Marker => column + 1,
        Kind::Bytes | Kind::Controls => column + text.chars().count(),
        Kind::Text if is_printable_ascii(text) => column + text.len(),
        Kind::Text => {
            for (index, part) in text.split('\t').enumerate() {
                if index > 0 {
                    column = next_tab(column);
                }
                column += width(part);
            }
            column
        }
    }
}

/// The library takes long to find how characters join, and those of most displays never do.
fn width(text: &str) -> usize {
    let mut chars = text.chars();
    let narrow = chars.try_fold(0, |count, c| (c.is_ascii() || is_narrow(c)).then_some(count + 1));
    narrow.unwrap_or_else(|| text.width())
}

#[inline]
pub(super) fn is_printable_ascii(text: &str) -> bool {
    // With no early exit, this loop is vectorised.
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

/// How many bytes at the start of `text` are characters of one length in bytes that each take one
/// column, and that never join in a grapheme. It looks only so far.
#[inline]
pub(crate) fn narrow_len(text: &str) -> usize {
    const FURTHEST: usize = 256;
    let text = &text[..text.floor_char_boundary(FURTHEST)];
    let Some(first) = text.chars().next() else { return 0 };
    if first.is_ascii() {
        let is_printable = |byte: &u8| matches!(byte, b' '..=b'~');
        let blocks = text.as_bytes().as_chunks::<16>().0.iter();
        let is_whole =
            |block: &&[u8; 16]| block.iter().fold(true, |all, it| all & is_printable(it));
        let whole = 16 * blocks.take_while(is_whole).count();
        return whole + text.as_bytes()[whole..].iter().take_while(|it| is_printable(it)).count();
    }
    let is_alike = |c: &char| c.len_utf8() == first.len_utf8() && is_narrow(*c);
    first.len_utf8() * text.chars().take_while(is_alike).count()
}

/// Latin, Greek and Cyrillic letters, punctuation, and the symbols that displays are drawn with.
#[inline]
fn is_narrow(c: char) -> bool {
    match c as u32 {
        0xae..0x2b0 | 0x391..0x483 | 0x2010..0x2028 | 0x2500..0x25fd | 0x2800..0x2900 => true,
        0x2190..0x2c00 => c.width() == Some(1),
        _ => false,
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

#[test]
fn a_narrow_character_is_a_grapheme_of_one_column() {
    use unicode_segmentation::UnicodeSegmentation;
    for c in ('\0'..='\u{ffff}').filter(|c| narrow_len(&c.to_string()) > 0) {
        let text = format!("a{c}{c}━{c}");
        assert_eq!((text.width(), text.graphemes(true).count()), (5, 5), "{c:?}");
    }
}
