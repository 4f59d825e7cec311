//! What we keep in alacritty's cells.
//!
//! The view has no use for colours or bold. So a cell's two colours hold the offset of the raw byte
//! that printed it, which then moves with the cell through every scroll, shift and reflow.

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{Color, Rgb};
use ttyward_grammar::Span;
use ttyward_view::device::Passage;

/// The cell's row has been noted as a frame that is being lost.
pub(crate) const NOTED: Flags = Flags::BOLD;
/// The cell's first zero-width characters came before it, at the start of its row.
pub(crate) const LED: Flags = Flags::ITALIC;
/// What ends those characters.
pub(crate) const END_OF_LEAD: char = '\0';

const SPACERS: Flags = Flags::WIDE_CHAR_SPACER.union(Flags::LEADING_WIDE_CHAR_SPACER);

#[inline]
pub(crate) fn stamp(cell: &mut Cell, offset: u64) {
    let [a, b, c, d, e, f, ..] = offset.to_le_bytes();
    cell.fg = Color::Spec(Rgb { r: a, g: b, b: c });
    cell.bg = Color::Spec(Rgb { r: d, g: e, b: f });
}

#[inline]
pub(crate) fn source(cell: &Cell) -> Option<u64> {
    match (cell.fg, cell.bg) {
        (Color::Spec(low), Color::Spec(high)) => {
            Some(u64::from_le_bytes([low.r, low.g, low.b, high.r, high.g, high.b, 0, 0]))
        }
        _ => None,
    }
}

#[inline]
pub(crate) fn zero_width(cell: &Cell) -> &[char] {
    cell.zerowidth().unwrap_or_default()
}

#[inline]
pub(crate) fn is_blank(cell: &Cell) -> bool {
    matches!(cell.c, ' ' | '\t') && zero_width(cell).is_empty()
}

/// `cells` without the blanks at their end.
pub(crate) fn trimmed(cells: &[Cell]) -> &[Cell] {
    &cells[..cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1)]
}

/// How many columns of `cells` are more than the other half of a wide character.
pub(crate) fn width_without_spacers(cells: &[Cell]) -> usize {
    cells.iter().filter(|cell| !cell.flags.intersects(SPACERS)).count()
}

/// Cells that are alike in style, and whose sources follow on or are one.
struct Run {
    hidden: bool,
    source: Span,
}

/// Appends the text of `cells`, with at most `marks` zero-width characters on each side of each.
/// `scratch` saves an allocation.
pub(crate) fn append(cells: &[Cell], marks: usize, passage: &mut Passage, scratch: &mut String) {
    let mut run = Run { hidden: false, source: Span::default() };
    scratch.clear();
    for cell in cells {
        if cell.flags.intersects(SPACERS) && cell.extra.is_none() {
            continue;
        }
        let hidden = cell.flags.contains(Flags::HIDDEN);
        let literal = run.source.len() == scratch.len() as u64 && !scratch.is_empty();
        if literal
            && cell.extra.is_none()
            && !cell.flags.contains(LED)
            && (hidden, source(cell)) == (run.hidden, Some(run.source.end))
        {
            scratch.push(cell.c);
            run.source.end += cell.c.len_utf8() as u64;
            continue;
        }
        if cell.extra.is_none()
            && !cell.flags.contains(LED)
            && (hidden, source(cell)) == (run.hidden, Some(run.source.start))
            && run.source.len() == cell.c.len_utf8() as u64
        {
            scratch.push(cell.c);
            continue;
        }
        let (lead, trail) = split_lead(cell);
        let start = source(cell).map(|offset| {
            if lead.is_empty() { offset } else { offset.saturating_sub(utf8_len(lead)) }
        });
        let follows = start == Some(run.source.end) && literal;
        let repeats = start.map_or(run.source.is_empty(), |start| {
            start == run.source.start && !run.source.is_empty()
        });
        if hidden != run.hidden || !(follows || repeats) {
            passage.push(scratch, run.hidden, run.source);
            scratch.clear();
            run = Run { hidden, source: Span::at(start.unwrap_or(0), 0) };
        }
        let before = scratch.len();
        lead.iter().take(marks).for_each(|&c| scratch.push(c));
        // Zero-width characters at the start of a row that nothing followed have no base.
        if !(cell.flags.contains(LED) && cell.c == ' ' && lead.len() == zero_width(cell).len()) {
            scratch.push(cell.c);
        }
        trail.iter().take(marks).for_each(|&c| scratch.push(c));
        if let Some(start) = start {
            run.source.end = start + (scratch.len() - before) as u64;
        }
    }
    passage.push(scratch, run.hidden, run.source);
}

/// The same for text whose sources nobody will ask for.
pub(crate) fn append_untraced(
    cells: &[Cell],
    marks: usize,
    passage: &mut Passage,
    scratch: &mut String,
) {
    let unusual = SPACERS | LED | Flags::HIDDEN;
    scratch.clear();
    for cell in cells {
        if cell.flags.intersects(unusual) || cell.extra.is_some() {
            return append(cells, marks, passage, scratch);
        }
        scratch.push(cell.c);
    }
    passage.push(scratch, false, Span::default());
}

#[inline]
fn split_lead(cell: &Cell) -> (&[char], &[char]) {
    let all = zero_width(cell);
    if !cell.flags.contains(LED) {
        return (&[], all);
    }
    all.iter()
        .rposition(|&c| c == END_OF_LEAD)
        .map_or((all, &[]), |end| (&all[..end], &all[end + 1..]))
}

/// The size of characters that are all of one kind, as those that lead a row nearly always are.
fn utf8_len(chars: &[char]) -> u64 {
    chars.first().map_or(0, |first| (first.len_utf8() * chars.len()) as u64)
}
