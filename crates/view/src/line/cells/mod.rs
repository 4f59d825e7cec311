//! A row as graphemes in columns, for edits in its middle.
//!
//! The columns are sparse, so that no erase costs more than the text that it removes. Graphemes of
//! one column each are kept in stretches, so that a redraw costs little more than a copy.

mod lost;
mod stretch;

use std::collections::BTreeMap;
use std::ops::Range;

use ttyward_grammar::Span;
use unicode_segmentation::GraphemeCursor;

use self::lost::Lost;
use self::stretch::Stretch;
use super::columns::{advance, narrow_len, next_tab};
use super::redraw::has_words;
use super::row::split_source;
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
/// How much text that is no longer in use may always be left in the store.
const SLACK: usize = 1024;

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
    cells: BTreeMap<usize, Stretch>,
    lost: Lost,
    /// The text of both, and some that neither uses any more.
    store: String,
    /// The length of the store when that was last dropped.
    stored: usize,
    pub(super) losses: Vec<Loss>,
    pub(super) cursor: usize,
    width: usize,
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
        let mut cells =
            Self { store: String::with_capacity(2 * row.text.len()), ..Self::default() };
        for run in &row.runs {
            let (mut text, mut source) = (&row.text[run.range()], run.source);
            while !text.is_empty() {
                let len = cells.write(text, run.kind, run.style, source);
                source = split_source(source, text.len(), len).1;
                text = &text[len..];
            }
        }
        cells
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    fn measure(&mut self) {
        self.width = self.cells.last_key_value().map_or(0, |(_, last)| last.end());
    }

    /// The first raw byte that a cell or an open edit came from.
    pub(super) fn earliest_source(&self) -> Option<u64> {
        let sources = self.cells.values().chain(&self.lost.0).map(|cell| cell.source);
        sources.filter(|source| !source.is_empty()).map(|source| source.start).min()
    }

    /// What the row counts for against the limit on held text.
    pub(super) fn size(&self) -> usize {
        self.bytes.max(self.cursor).max(self.width)
    }

    /// The last grapheme that starts before `column`.
    fn last_before(&self, column: usize) -> Option<Stretch> {
        self.cells.range(..column).next_back()?.1.last_before(column)
    }

    /// The graphemes that start in `columns`.
    fn within(&self, columns: Range<usize>) -> impl Iterator<Item = Stretch> {
        let first = self.cells.range(..columns.start).next_back();
        let all = first.into_iter().chain(self.cells.range(columns.clone()));
        all.filter_map(move |(_, cell)| cell.within(columns.clone()))
    }

    /// The character to the left of the cursor.
    pub(super) fn last_char(&self) -> Option<char> {
        let last = self.last_before(self.cursor).filter(|last| last.kind == Kind::Text)?;
        last.text(&self.store).chars().next_back()
    }

    pub(super) fn move_to(&mut self, column: usize) {
        self.cursor = column.min(self.width.max(LAST_EMPTY_COLUMN));
        self.printing = false;
        self.striking = false;
    }

    pub(super) fn backspace(&mut self) {
        let striking = self.printing;
        self.move_to(self.cursor.saturating_sub(1));
        self.striking = striking;
    }

    /// Prints a marker, or one or more characters from the start of `text`, and says how many bytes
    /// that was.
    pub(super) fn write(&mut self, text: &str, kind: Kind, style: Style, source: Span) -> usize {
        let first = if kind == Kind::Marker { text.len() } else { text.ceil_char_boundary(1) };
        let head = |len| split_source(source, text.len(), len).0;
        let narrow = if kind == Kind::Text { narrow_len(text) } else { 0 };
        let width =
            if narrow > 0 { 1 } else { advance(self.cursor, &text[..first], kind) - self.cursor };
        let may_extend = self.printing && kind == Kind::Text;
        if may_extend && self.extend_last(&text[..first], width, style, head(first)) {
            return first;
        }
        let striking = std::mem::take(&mut self.striking) && kind == Kind::Text;
        self.printing = true;
        if striking && self.overstrike(&text[..first], width.max(1), style, head(first)) {
            return first;
        }
        let column = self.cursor;
        // A tab moves over what is there.
        if &text[..first] == "\t" && column < self.width {
            self.cursor = next_tab(column);
            self.printing = false;
            return first;
        }
        let (mut len, mut width) =
            if narrow > 0 { (narrow, narrow / first) } else { (first, width.max(1)) };
        if column < self.width {
            let start = self.start_of(column);
            match self.next_edit_in(start..column + width) {
                // The edit is complete only once the characters before that column are written.
                Some(next) if narrow > 0 && next > column => {
                    (len, width) = ((next - column) * first, next - column);
                }
                Some(_) => self.close_edit(),
                None => {}
            }
            self.lose_now(start..column + width);
        }
        let (start, unit) = (self.keep(&text[..len]), if narrow > 0 { first as u8 } else { 0 });
        let (source, bytes) = (head(len), len as u32);
        self.put(Stretch { column, width, start, len: bytes, unit, kind, style, source });
        self.cursor = column + width;
        len
    }

    /// Adds `text` to the store, and says where.
    fn keep(&mut self, text: &str) -> u32 {
        if self.store.len() > 2 * self.stored + SLACK {
            let old = std::mem::replace(&mut self.store, String::with_capacity(2 * SLACK));
            for cell in self.cells.values_mut().chain(&mut self.lost.0) {
                let start = self.store.len() as u32;
                self.store.push_str(cell.text(&old));
                cell.start = start;
            }
            self.stored = self.store.len();
        }
        self.store.push_str(text);
        (self.store.len() - text.len()) as u32
    }

    fn put(&mut self, cell: Stretch) {
        self.bytes += cell.len as usize;
        self.cells.insert(cell.column, cell);
        if cell.end() > self.width {
            self.width = cell.end();
        } else if cell.unit == 0 {
            self.measure();
        }
    }

    /// Puts one grapheme in the place of `old`, which is no loss.
    fn replace(&mut self, old: Stretch, text: &str, width: usize, style: Style, source: Span) {
        self.take(old.starts(), |_, _| {});
        let (start, len) = (self.keep(text), text.len() as u32);
        self.put(Stretch { width, start, len, unit: 0, style, source, ..old });
        self.cursor = old.column + width;
        self.lose(old.end().min(self.cursor)..self.cursor);
    }

    /// Manual pages strike a letter over itself for bold, and over an underscore for underline.
    fn overstrike(&mut self, new: &str, width: usize, style: Style, source: Span) -> bool {
        let Some(old) = self.last_before(self.cursor + 1) else { return false };
        let text = old.text(&self.store);
        if old.kind != Kind::Text || old.style.hides() || text.contains(is_invisible) {
            return false;
        }
        if text == "_" || text.starts_with(new) {
            self.replace(old, new, width, style, source.join(old.source));
            true
        } else if new == "_" && text.starts_with(char::is_alphanumeric) {
            self.cursor = old.end();
            self.kept_under_strike = true;
            true
        } else {
            false
        }
    }

    /// Adds a character to the last cell, if it belongs to its grapheme or takes no column.
    fn extend_last(&mut self, text: &str, width: usize, style: Style, source: Span) -> bool {
        let Some(last) = self.last_before(self.cursor) else { return false };
        let old = last.text(&self.store);
        if last.kind != Kind::Text
            || (last.unit > 0 && narrow_len(text) > 0)
            || (text.is_ascii() && old.is_ascii())
            || last.style.hides() != style.hides()
            || old.len() >= MAX_CELL
        {
            return false;
        }
        let mut joined = compact_str::CompactString::from(old);
        joined.push_str(text);
        let mut graphemes = GraphemeCursor::new(old.len(), joined.len(), true);
        if width > 0 && graphemes.is_boundary(&joined, 0) != Ok(false) {
            return false;
        }
        let width = (advance(last.column, &joined, Kind::Text) - last.column).max(1);
        self.replace(last, &joined, width, last.style, last.source.join(source));
        true
    }

    /// Where the grapheme starts that has a part in `column`, or else that column.
    fn start_of(&self, column: usize) -> usize {
        self.last_before(column).filter(|last| last.end() > column).map_or(column, |it| it.column)
    }

    /// Removes each cell that has a part in `columns`.
    pub(super) fn erase(&mut self, columns: Range<usize>) {
        self.lose(self.start_of(columns.start)..columns.end);
    }

    /// Removes each cell that starts in `columns`.
    fn lose(&mut self, columns: Range<usize>) {
        if !columns.is_empty() && columns.start < self.width {
            if self.next_edit_in(columns.clone()).is_some() {
                self.close_edit();
            }
            self.lose_now(columns);
        }
    }

    fn next_edit_in(&self, columns: Range<usize>) -> Option<usize> {
        self.lost.0.back().filter(|last| last.starts().end > columns.start)?;
        self.within(columns).find_map(|doomed| self.lost.next_edit_in(&doomed, &self.store))
    }

    fn lose_now(&mut self, columns: Range<usize>) {
        self.take(columns, Lost::add);
    }

    /// Removes the graphemes that start in `columns`, and gives them to `each`.
    fn take(&mut self, columns: Range<usize>, mut each: impl FnMut(&mut Lost, Stretch)) {
        self.split_at(columns.start);
        let mut rest = None;
        for (_, cell) in self.cells.extract_if(columns.clone(), |_, _| true) {
            rest = cell.within(columns.end..usize::MAX);
            let Some(taken) = cell.within(columns.clone()) else { continue };
            self.bytes -= taken.len as usize;
            each(&mut self.lost, taken);
        }
        match rest {
            Some(rest) => _ = self.cells.insert(rest.column, rest),
            None => self.measure(),
        }
    }

    /// Ends any stretch that goes on past `column`.
    fn split_at(&mut self, column: usize) {
        if let Some((_, cell)) = self.cells.range_mut(..column).next_back()
            && let (Some(left), Some(right)) =
                (cell.within(0..column), cell.within(column..usize::MAX))
        {
            *cell = left;
            self.cells.insert(column, right);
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
        self.split_at(self.cursor);
        for (column, cell) in self.cells.split_off(&self.cursor) {
            // A tab's width is that of its old place, so it becomes a gap.
            if cell.text(&self.store) == "\t" {
                self.bytes -= 1;
            } else {
                self.cells.insert(moved(column), Stretch { column: moved(column), ..cell });
            }
        }
        self.measure();
    }

    /// Takes out the mark of a CI service that ends at the cursor, and moves back to where it began.
    pub(super) fn take_mark(&mut self) -> Option<Row> {
        let (mut tail, mut first) = ([0; MAX_MARK], MAX_MARK);
        'cells: for (_, cell) in self.cells.range(..self.cursor).rev() {
            let column = self.cursor - (MAX_MARK - first);
            let is_next = |part: &Stretch| {
                part.starts().end == column && part.starts().len() == part.len as usize
            };
            let Some(part) = cell.within(0..column).filter(is_next) else { break };
            for byte in part.text(&self.store).bytes().rev() {
                if first == 0 || !is_mark_byte(byte) {
                    break 'cells;
                }
                first -= 1;
                tail[first] = byte;
            }
        }
        let start = self.cursor - (MAX_MARK - first - mark_at_end(&tail[first..])?);
        let mark = self.row_of(self.within(start..self.cursor), false);
        self.take(start..self.cursor, |_, _| {});
        self.move_to(start);
        Some(mark)
    }

    /// Moves what was lost so far to `losses`.
    pub(super) fn close_edit(&mut self) {
        let Some(first) = self.lost.0.front().map(|lost| lost.column) else { return };
        let row = self.row_of(self.lost.0.iter().copied(), false);
        if !has_words(&row.text) {
            let (before, now) = Default::default();
            self.losses.extend((!row.is_blank()).then_some(Loss { row, before, now }));
        } else {
            let from = first.saturating_sub(NEARBY);
            let mut left = self.lost.0.iter().map(|lost| lost.starts().len()).sum::<usize>();
            left += 2 * NEARBY;
            let nearby = self.within(from..usize::MAX).map_while(|cell| {
                cell.within(0..cell.column + left).inspect(|part| left -= part.starts().len())
            });
            let (before, now) = (self.text_of(self.within(from..first)), self.text_of(nearby));
            self.losses.push(Loss { row, before, now });
        }
        self.lost.0.clear();
    }

    /// The row, with empty columns as spaces or, unless `aligned`, each gap as one space.
    pub(super) fn to_row(&self, aligned: bool) -> Row {
        self.row_of(self.cells.values().copied(), aligned)
    }

    fn row_of(&self, cells: impl Iterator<Item = Stretch>, aligned: bool) -> Row {
        let mut row = Row::with_capacity(self.bytes.min(4 * NEARBY));
        let mut next = 0;
        for cell in cells {
            if cell.column > next && (aligned || next > 0) {
                let gap = " ".repeat(if aligned { cell.column - next } else { 1 });
                row.push(&gap, Kind::Text, Style::default(), Span::at(cell.source.start, 0));
            }
            row.push(cell.text(&self.store), cell.kind, cell.style, cell.source);
            next = cell.end();
        }
        row
    }

    /// The text of `cells`, with each gap between them as one space.
    fn text_of(&self, cells: impl Iterator<Item = Stretch>) -> String {
        let (mut text, mut next) = (String::with_capacity(4 * NEARBY), usize::MAX);
        for cell in cells {
            text.extend([if cell.column > next { " " } else { "" }, cell.text(&self.store)]);
            next = cell.end();
        }
        text
    }
}
