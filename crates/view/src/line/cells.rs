//! A line as graphemes in columns, for edits in its middle.
//!
//! The columns are sparse, so that no edit costs more than the text that it removes.

use std::collections::BTreeMap;
use std::ops::RangeBounds;

use compact_str::CompactString;
use ttyward_grammar::Span;
use unicode_segmentation::GraphemeCursor;

use super::redraw::has_words;
use super::{Kind, Row};
use crate::style::Style;
use crate::unicode::is_invisible;

/// A move right stops at the line's end or at column 1,000, whichever is greater.
pub(super) const LAST_EMPTY_COLUMN: usize = 999;
/// A longer grapheme takes more than one cell.
const MAX_CELL: usize = 256;
/// How many cells on each side of an edit are searched for its words.
const NEARBY: usize = 32;

struct Cell {
    text: CompactString,
    kind: Kind,
    style: Style,
    source: Span,
}

/// Text that an edit removed, with what is needed to tell whether it was a redraw.
pub(super) struct Loss {
    pub(super) row: Row,
    /// The text to its left, which it may have continued.
    pub(super) before: String,
    /// The text that stands around its place now.
    pub(super) now: String,
}

#[derive(Default)]
pub(super) struct Cells {
    cells: BTreeMap<usize, Cell>,
    /// Cells that were removed, at most one from each column.
    lost: BTreeMap<usize, Cell>,
    pub(super) losses: Vec<Loss>,
    pub(super) cursor: usize,
    bytes: usize,
    /// The cursor has not moved since the last print.
    printing: bool,
    /// The cursor has gone back over just the last thing printed.
    striking: bool,
    /// An underscore was struck over a letter, and the letter kept.
    pub(super) kept_under_strike: bool,
}

impl Cells {
    pub(super) fn from_row(row: &Row) -> Self {
        let mut cells = Self::default();
        for run in &row.runs {
            if run.kind == Kind::Marker {
                cells.write(&row.text[run.range()], run.kind, run.style, run.source);
                continue;
            }
            for (at, c) in row.text[run.range()].char_indices() {
                let part = run.range().start + at..run.range().start + at + c.len_utf8();
                cells.write(&row.text[part.clone()], run.kind, run.style, run.source_of(&part));
            }
        }
        cells
    }

    pub(super) fn width(&self) -> usize {
        self.cells.last_key_value().map_or(0, |(column, _)| column + 1)
    }

    /// The first raw byte that a cell or an open edit came from.
    pub(super) fn earliest_source(&self) -> Option<u64> {
        self.cells.values().chain(self.lost.values()).map(|cell| cell.source.start).min()
    }

    /// What the line counts for against the limit on held text.
    pub(super) fn size(&self) -> usize {
        self.bytes.max(self.cursor)
    }

    pub(super) fn move_to(&mut self, column: usize) {
        self.cursor = column.min(self.width().max(LAST_EMPTY_COLUMN));
        (self.printing, self.striking) = (false, false);
    }

    pub(super) fn backspace(&mut self) {
        let striking = self.printing;
        self.move_to(self.cursor.saturating_sub(1));
        self.striking = striking;
    }

    /// Prints one character, or one marker.
    pub(super) fn write(&mut self, text: &str, kind: Kind, style: Style, source: Span) {
        if self.printing && kind == Kind::Text && self.extend_last(text, style, source) {
            return;
        }
        let column = self.cursor;
        let striking = std::mem::take(&mut self.striking);
        (self.cursor, self.printing) = (column + 1, true);
        let mut cell = Cell { text: text.into(), kind, style, source };
        // Manual pages strike a letter over itself for bold, and over an underscore for underline.
        if let Some(old) =
            (striking && kind == Kind::Text).then(|| self.cells.get_mut(&column)).flatten()
            && old.kind == Kind::Text
            && !old.style.hides()
            && !old.text.contains(is_invisible)
        {
            if old.text == "_" || old.text.starts_with(text) {
                cell.source = source.join(old.source);
                self.bytes = self.bytes - old.text.len() + text.len();
                *old = cell;
                return;
            }
            if text == "_" && old.text.starts_with(char::is_alphanumeric) {
                self.kept_under_strike = true;
                return;
            }
        }
        if self.lost.contains_key(&column)
            && self.cells.get(&column).is_some_and(|old| old.text != " ")
        {
            self.close_edit();
        }
        self.bytes += text.len();
        if let Some(old) = self.cells.insert(column, cell) {
            self.bytes -= old.text.len();
            self.lost.entry(column).or_insert(old);
        }
    }

    fn extend_last(&mut self, text: &str, style: Style, source: Span) -> bool {
        let Some(last) = self.cells.get_mut(&(self.cursor - 1)) else { return false };
        let len = last.text.len();
        if last.kind != Kind::Text
            || last.style.hides() != style.hides()
            || len >= MAX_CELL
            || (text.is_ascii() && last.text.is_ascii())
        {
            return false;
        }
        last.text.push_str(text);
        let joins =
            GraphemeCursor::new(len, last.text.len(), true).is_boundary(&last.text, 0) == Ok(false);
        if joins {
            last.source = last.source.join(source);
            self.bytes += text.len();
        } else {
            last.text.truncate(len);
        }
        joins
    }

    pub(super) fn erase(&mut self, columns: impl RangeBounds<usize> + Clone) {
        // A second loss from one column starts a new edit, so the last one is complete.
        if self
            .cells
            .range(columns.clone())
            .any(|(column, cell)| cell.text != " " && self.lost.contains_key(column))
        {
            self.close_edit();
        }
        for (column, cell) in self.cells.extract_if(columns, |_, _| true) {
            self.bytes -= cell.text.len();
            self.lost.entry(column).or_insert(cell);
        }
    }

    /// Moves what was lost so far to `losses`.
    pub(super) fn close_edit(&mut self) {
        let lost = std::mem::take(&mut self.lost);
        let Some(&first) = lost.keys().next() else { return };
        let row = to_row(lost.iter(), false);
        if !has_words(&row.text) {
            let (before, now) = Default::default();
            self.losses.extend((!row.is_blank()).then_some(Loss { row, before, now }));
        } else {
            let from = first.saturating_sub(NEARBY);
            let before =
                self.cells.range(from..first).map(|(_, cell)| cell.text.as_str()).collect();
            let now = to_row(self.cells.range(from..).take(lost.len() + 2 * NEARBY), false).text;
            self.losses.push(Loss { row, before, now });
        }
    }

    /// The line, with empty columns as spaces or, unless `aligned`, each gap as one space.
    pub(super) fn to_row(&self, aligned: bool) -> Row {
        to_row(self.cells.iter(), aligned)
    }
}

fn to_row<'a>(cells: impl Iterator<Item = (&'a usize, &'a Cell)>, aligned: bool) -> Row {
    let mut row = Row::default();
    let mut next = 0;
    for (&column, cell) in cells {
        if column > next && (aligned || next > 0) {
            let gap = " ".repeat(if aligned { column - next } else { 1 });
            row.push(&gap, Kind::Text, Style::default(), Span::at(cell.source.start, 0));
        }
        row.push(&cell.text, cell.kind, cell.style, cell.source);
        next = column + 1;
    }
    row
}
