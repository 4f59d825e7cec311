//! A row as graphemes in columns, for edits in its middle.
//!
//! The columns are sparse, so that no erase costs more than the text that it removes.

use std::collections::BTreeMap;
use std::ops::Range;

use compact_str::CompactString;
use ttyward_grammar::Span;
use unicode_segmentation::GraphemeCursor;

use super::columns::{advance, next_tab};
use super::redraw::has_words;
use super::{Kind, Row};
use crate::interpret::ci_marks::{MAX_MARK, is_mark_byte, mark_at_end};
use crate::interpret::style::Style;
use crate::text::unicode::is_invisible;

/// A move right stops at the line's end or at column 1,000, whichever is greater.
pub(super) const LAST_EMPTY_COLUMN: usize = 999;
/// A longer grapheme takes more than one cell.
const MAX_CELL: usize = 256;
/// How many cells on each side of an edit are searched for its words.
const NEARBY: usize = 32;

#[derive(Clone)]
struct Cell {
    text: CompactString,
    width: usize,
    kind: Kind,
    style: Style,
    source: Span,
}

/// Text that an edit removed, with what is needed to tell whether it was a redraw.
#[derive(Clone)]
pub(super) struct Loss {
    pub(super) row: Row,
    /// The text to its left, which it may have continued.
    pub(super) before: String,
    /// The text that stands around its place now.
    pub(super) now: String,
}

#[derive(Clone, Default)]
pub(super) struct Cells {
    /// By their first column.
    cells: BTreeMap<usize, Cell>,
    /// Cells that were removed, at most one from each column.
    lost: BTreeMap<usize, Cell>,
    pub(super) losses: Vec<Loss>,
    pub(super) cursor: usize,
    bytes: usize,
    /// The cursor has not moved since the last print.
    printing: bool,
    /// The cursor has gone back by one from the last thing printed.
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
        self.cells.last_key_value().map_or(0, |(column, cell)| column + cell.width)
    }

    /// The first raw byte that a cell or an open edit came from.
    pub(super) fn earliest_source(&self) -> Option<u64> {
        let sources = self.cells.values().chain(self.lost.values()).map(|cell| cell.source);
        sources.filter(|source| !source.is_empty()).map(|source| source.start).min()
    }

    /// What the row counts for against the limit on held text.
    pub(super) fn size(&self) -> usize {
        self.bytes.max(self.cursor).max(self.width())
    }

    /// The character to the left of the cursor.
    pub(super) fn last_char(&self) -> Option<char> {
        let (_, cell) = self.cells.range(..self.cursor).next_back()?;
        cell.text.chars().next_back().filter(|_| cell.kind == Kind::Text)
    }

    pub(super) fn move_to(&mut self, column: usize) {
        self.cursor = column.min(self.width().max(LAST_EMPTY_COLUMN));
        self.printing = false;
        self.striking = false;
    }

    pub(super) fn backspace(&mut self) {
        let striking = self.printing;
        self.move_to(self.cursor.saturating_sub(1));
        self.striking = striking;
    }

    /// Prints one character, or one marker.
    pub(super) fn write(&mut self, text: &str, kind: Kind, style: Style, source: Span) {
        let width = advance(self.cursor, text, kind) - self.cursor;
        if self.printing && kind == Kind::Text && self.extend_last(text, width, style, source) {
            return;
        }
        let cell = Cell { text: text.into(), width: width.max(1), kind, style, source };
        let striking = std::mem::take(&mut self.striking);
        self.printing = true;
        if striking && kind == Kind::Text && self.overstrike(&cell) {
            return;
        }
        let column = self.cursor;
        self.cursor += cell.width;
        // A tab moves over what is there.
        if text == "\t" && column < self.width() {
            self.cursor = next_tab(column);
            self.printing = false;
            return;
        }
        self.erase(column..self.cursor);
        self.bytes += text.len();
        self.cells.insert(column, cell);
    }

    /// Manual pages strike a letter over itself for bold, and over an underscore for underline.
    fn overstrike(&mut self, new: &Cell) -> bool {
        let Some((&column, old)) = self.cells.range_mut(..=self.cursor).next_back() else {
            return false;
        };
        if old.kind != Kind::Text || old.style.hides() || old.text.contains(is_invisible) {
            return false;
        }
        if old.text == "_" || old.text.starts_with(new.text.as_str()) {
            let (old_end, end) = (column + old.width, column + new.width);
            self.bytes = self.bytes - old.text.len() + new.text.len();
            *old = Cell { source: new.source.join(old.source), ..new.clone() };
            self.cursor = end;
            self.lose(old_end.min(end)..end);
            true
        } else if new.text == "_" && old.text.starts_with(char::is_alphanumeric) {
            self.cursor = column + old.width;
            self.kept_under_strike = true;
            true
        } else {
            false
        }
    }

    /// Adds a character to the last cell, if it belongs to its grapheme or takes no column.
    fn extend_last(&mut self, text: &str, width: usize, style: Style, source: Span) -> bool {
        let Some((&column, last)) = self.cells.range_mut(..self.cursor).next_back() else {
            return false;
        };
        let len = last.text.len();
        if last.kind != Kind::Text
            || last.style.hides() != style.hides()
            || len >= MAX_CELL
            || (text.is_ascii() && last.text.is_ascii())
        {
            return false;
        }
        last.text.push_str(text);
        let mut graphemes = GraphemeCursor::new(len, last.text.len(), true);
        if width > 0 && graphemes.is_boundary(&last.text, 0) != Ok(false) {
            last.text.truncate(len);
            return false;
        }
        last.source = last.source.join(source);
        last.width = (advance(column, &last.text, Kind::Text) - column).max(1);
        self.bytes += text.len();
        let old_end = std::mem::replace(&mut self.cursor, column + last.width);
        self.lose(old_end.min(self.cursor)..self.cursor);
        true
    }

    /// Removes each cell that has a part in `columns`.
    pub(super) fn erase(&mut self, columns: Range<usize>) {
        let straddling = self.cells.range(..columns.start).next_back();
        let first = straddling
            .filter(|(column, cell)| **column + cell.width > columns.start)
            .map_or(columns.start, |(&column, _)| column);
        self.lose(first..columns.end);
    }

    /// Removes each cell that starts in `columns`.
    fn lose(&mut self, columns: Range<usize>) {
        // A second loss from one column starts a new edit, so the last one is complete.
        let mut doomed = self.cells.range(columns.clone());
        if doomed.any(|(column, cell)| cell.text != " " && self.lost.contains_key(column)) {
            self.close_edit();
        }
        for (column, cell) in self.cells.extract_if(columns, |_, _| true) {
            self.bytes -= cell.text.len();
            self.lost.entry(column).or_insert(cell);
        }
    }

    /// Opens a gap of `count` columns at the cursor.
    pub(super) fn insert(&mut self, count: usize) {
        self.erase(self.cursor..self.cursor);
        self.shift_rest(|column| column + count);
    }

    /// Removes `count` columns at the cursor, and closes the gap.
    pub(super) fn delete(&mut self, count: usize) {
        self.erase(self.cursor..self.cursor + count);
        self.shift_rest(|column| column - count);
    }

    fn shift_rest(&mut self, moved: impl Fn(usize) -> usize) {
        self.printing = false;
        self.striking = false;
        for (column, cell) in self.cells.split_off(&self.cursor) {
            // A tab's width is that of its old place, so it becomes a gap.
            if cell.text == "\t" {
                self.bytes -= 1;
            } else {
                self.cells.insert(moved(column), cell);
            }
        }
    }

    /// Takes out the mark of a CI service that ends at the cursor, and moves back to where it began.
    pub(super) fn take_mark(&mut self) -> Option<Row> {
        let mut tail = Vec::new();
        for (&column, cell) in self.cells.range(..self.cursor).rev().take(MAX_MARK) {
            match *cell.text.as_bytes() {
                [byte] if is_mark_byte(byte) && column + tail.len() + 1 == self.cursor => {
                    tail.push(byte);
                }
                _ => break,
            }
        }
        tail.reverse();
        let start = self.cursor - (tail.len() - mark_at_end(&tail)?);
        let mark: BTreeMap<_, _> = self.cells.extract_if(start..self.cursor, |_, _| true).collect();
        self.bytes -= mark.len();
        self.move_to(start);
        Some(to_row(mark.iter(), false))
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
            let before = to_row(self.cells.range(from..first), false).text;
            let now = to_row(self.cells.range(from..).take(lost.len() + 2 * NEARBY), false).text;
            self.losses.push(Loss { row, before, now });
        }
    }

    /// The row, with empty columns as spaces or, unless `aligned`, each gap as one space.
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
        next = column + cell.width;
    }
    row
}
