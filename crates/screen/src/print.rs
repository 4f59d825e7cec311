//! Putting characters on the screen.

use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{CharsetIndex, Handler, StandardCharset};
use ttyward_grammar::Span;
use ttyward_view::device::{Page, Passage};
use unicode_width::UnicodeWidthChar;

use crate::cells::{self, END_OF_LEAD, LED, NOTED};
use crate::terminal::Terminal;

/// How many zero-width characters any cell can hold.
const FEW_ZERO_WIDTH: usize = 8;
/// How many it can hold while the stream's spare ones last.
const MAX_ZERO_WIDTH: usize = 4096;

/// The two that can be shifted in.
const CHARSETS: [CharsetIndex; 2] = [CharsetIndex::G0, CharsetIndex::G1];

/// Whether printing over a cell loses nothing that has not been noted, and touches no other.
#[inline]
fn is_replaceable(cell: &Cell) -> bool {
    let unflagged = cell.flags.is_empty() && cell.c == ' ';
    cell.extra.is_none() && (unflagged || cell.flags == NOTED)
}

fn is_padding(cell: &Cell) -> bool {
    cells::is_blank(cell) && !cell.flags.contains(Flags::WIDE_CHAR_SPACER)
}

#[inline]
fn put(cell: &mut Cell, c: char, flags: Flags, offset: u64) {
    cell.c = c;
    cell.flags = flags;
    cells::stamp(cell, offset);
}

impl Terminal {
    pub(crate) fn text(&mut self, text: &str, span: Span, page: &mut Page) {
        let mut at = 0;
        while at < text.len() {
            at += self.print_simple(&text[at..], |len| span.start + (at + len) as u64, page);
            let Some(c) = text[at..].chars().next() else { return };
            match c {
                '\n' => self.new_line(self.onlcr, page),
                '\t' => self.tab(1),
                '\u{feff}' if span.start == 0 && at == 0 => {}
                _ => self.print(c, span.start + at as u64, page),
            }
            at += c.len_utf8();
        }
    }

    /// Writes straight into the row for as long as each character fits and replaces nothing of
    /// note, and says how many bytes that was. `source` gives the raw offset for a place in `text`.
    #[inline]
    fn print_simple(&mut self, text: &str, source: impl Fn(usize) -> u64, page: &Page) -> usize {
        let (row, start) = self.cursor();
        let cursor = &self.term.grid().cursor;
        let mapped = CHARSETS.iter().any(|&set| cursor.charsets[set] != StandardCharset::Ascii);
        if cursor.input_needs_wrap || mapped || self.has(TermMode::INSERT) {
            return 0;
        }
        let flags = if page.conceals() { Flags::HIDDEN } else { Flags::empty() };
        // The last column is left out, as printing there starts a wrap.
        // alacritty clears all cells that it has lent out, so it is asked for no more than may be used.
        let near = &text.as_bytes()[..text.len().min(self.cols())];
        let most = near.iter().position(|&byte| byte == b'\n').unwrap_or(near.len());
        let last = Column((start + most).min(self.cols() - 1));
        let cells = &mut self.term.grid_mut()[Line(row as i32)][..last];
        let (mut column, mut len, mut latest) = (start, 0, None);
        let mut width = 0;
        for c in text.chars() {
            if latest != Some(c) {
                width = if matches!(c, ' '..='~') { 1 } else { c.width().unwrap_or(0) };
            }
            match cells.get_mut(column..column + width) {
                Some([cell]) if is_replaceable(cell) => put(cell, c, flags, source(len)),
                Some([cell, spacer]) if is_replaceable(cell) && is_replaceable(spacer) => {
                    put(cell, c, flags | Flags::WIDE_CHAR, source(len));
                    put(spacer, ' ', flags | Flags::WIDE_CHAR_SPACER, source(len));
                }
                _ => break,
            }
            column += width;
            len += c.len_utf8();
            latest = Some(c);
        }
        if latest.is_some() {
            self.term.grid_mut().cursor.point.column = Column(column);
            self.used[row] = self.used[row].max(column);
            self.last_char = latest;
            self.losses.joining = false;
        }
        len
    }

    /// REP. Nothing but a character that takes a cell is repeated.
    pub(crate) fn repeat(&mut self, count: usize, span: Span, page: &mut Page) {
        // In insert mode each character moves the rest of its row, which is cheaper than printing it.
        let each = if self.has(TermMode::INSERT) { self.cols().div_ceil(8) } else { 1 };
        match self.last_char {
            Some(c) if self.allowance.take(count * each, span.end) => {
                let (text, mut at) = (c.to_string().repeat(count), 0);
                while at < text.len() {
                    self.print(c, span.start, page);
                    at += c.len_utf8();
                    at += self.print_simple(&text[at..], |_| span.start, page);
                }
            }
            Some(_) => page.skip_edit(),
            None => {}
        }
    }

    #[inline]
    pub(crate) fn print(&mut self, c: char, offset: u64, page: &mut Page) {
        let width = if c.is_ascii() { 1 } else { c.width().unwrap_or(0).min(2) };
        if width == 0 {
            return self.attach(c, offset, page);
        }
        self.make_room(c, width, page);
        let (row, column) = self.cursor();
        let end = (column + width).min(self.cols());
        let lead = if column < self.used[row] {
            self.displace(row, column..end, page)
        } else {
            Vec::new()
        };
        let template = &mut self.term.grid_mut().cursor.template;
        cells::stamp(template, offset);
        template.flags = if page.conceals() { Flags::HIDDEN } else { Flags::empty() };
        self.term.input(c);
        self.term.grid_mut().cursor.template = Cell::default();
        if !lead.is_empty() {
            let cell = self.cell_mut(row, column);
            lead.into_iter().chain([END_OF_LEAD]).for_each(|c| cell.push_zerowidth(c));
            cell.flags.insert(LED);
        }
        self.used[row] = self.used[row].max(end);
        self.last_char = Some(c);
        self.losses.joining = false;
    }

    /// Wraps before a character that does not fit, so that every scroll is one of ours.
    #[inline]
    fn make_room(&mut self, c: char, width: usize, page: &mut Page) {
        let (row, column) = self.cursor();
        let full = self.term.grid().cursor.input_needs_wrap;
        let last = self.cols() - 1;
        if !full && column + width <= last + 1 {
            return;
        }
        if !self.has(TermMode::LINE_WRAP) {
            if c.is_alphabetic() && !std::mem::replace(&mut self.clipped, true) {
                let mut text = Passage::default();
                self.read_rows(row..row + 1, &mut text);
                page.note_clipped(&text, page.line_no() + self.lines_above(row));
            }
            return self.place(row, last + 1 - width);
        }
        if !full {
            self.note_erase(row, last..last + 1, page);
            *self.cell_mut(row, last) =
                Cell { flags: Flags::LEADING_WIDE_CHAR_SPACER, ..Cell::default() };
        }
        self.used[row] = last + 1;
        // A program that redraws pads each row, and counts on the wrap as its line end.
        let padded = self.redrawing && full && self.row(row)[last - 1..].iter().all(is_padding);
        self.cell_mut(row, last).flags.set(Flags::WRAPLINE, !padded);
        self.index(page);
        self.place(self.cursor().0, 0);
    }

    /// Notes what printing over `columns` loses, and takes any characters that lead the row.
    fn displace(
        &mut self,
        row: usize,
        columns: std::ops::Range<usize>,
        page: &mut Page,
    ) -> Vec<char> {
        if self.has(TermMode::INSERT) {
            // alacritty would bring what falls off the end back to the cursor.
            self.erase(row, self.cols() - columns.len()..self.cols(), page);
            self.used[row] = (self.used[row] + columns.len()).min(self.cols());
            return Vec::new();
        }
        let old = &self.row(row)[columns.start];
        if old.flags.contains(LED) && old.c == ' ' && !cells::zero_width(old).contains(&END_OF_LEAD)
        {
            return cells::zero_width(old).to_vec();
        }
        // Even if the character is the same, as the cell would forget which byte printed it first.
        if !old.flags.contains(NOTED) {
            let wide = usize::from(old.flags.contains(Flags::WIDE_CHAR_SPACER));
            self.note_erase(row, columns.start.saturating_sub(wide)..columns.end, page);
        }
        Vec::new()
    }

    /// Adds a zero-width character to the cell before the cursor. At the start of a row it waits
    /// in the first cell, as a terminal would drop it unseen.
    fn attach(&mut self, c: char, offset: u64, page: &mut Page) {
        let (row, column) = self.cursor();
        let full = self.term.grid().cursor.input_needs_wrap;
        let mut base = if full { column } else { column.saturating_sub(1) };
        if self.cell_mut(row, base).flags.contains(Flags::WIDE_CHAR_SPACER) {
            base = base.saturating_sub(1);
        }
        let held = cells::zero_width(self.cell_mut(row, base)).len();
        if held >= FEW_ZERO_WIDTH {
            if held >= MAX_ZERO_WIDTH || self.spare_zero_width == 0 {
                return page.drop_invisible();
            }
            self.spare_zero_width -= 1;
        }
        let cell = self.cell_mut(row, base);
        if column == 0 && (cells::is_blank(cell) || (cell.c == ' ' && cell.flags.contains(LED))) {
            cell.flags.insert(LED);
            cells::stamp(cell, offset + c.len_utf8() as u64);
        } else if cells::source(cell).is_none() {
            cells::stamp(cell, offset.saturating_sub(1));
        }
        cell.flags.remove(NOTED);
        cell.push_zerowidth(c);
        self.used[row] = self.used[row].max(base + 1);
        self.last_char = None;
        self.losses.joining = false;
    }

    pub(crate) fn tab(&mut self, count: u16) {
        self.term.move_forward_tabs(count);
    }

    /// DECALN, which fills the screen with `E`.
    pub(crate) fn fill(&mut self, span: Span, page: &mut Page) {
        if !self.allowance.take(self.rows() * self.cols(), span.end) {
            return page.skip_edit();
        }
        (0..self.rows()).for_each(|row| self.note_row(row, page));
        self.term.decaln();
        let cols = self.cols();
        self.used.fill(cols);
        self.set_region(0..self.rows());
    }
}
