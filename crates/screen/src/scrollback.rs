//! Turns rows into lines of the page as they leave the screen, so that none is ever lost.

use alacritty_terminal::term::cell::Cell;
use ttyward_grammar::Span;
use ttyward_view::device::{Page, Passage};

use crate::cells;

/// The most blank lines or columns that wait to see whether text follows them.
const MAX_WAITING: u64 = 4096;

pub(crate) struct Scrollback {
    pub(crate) visible_only: bool,
    pub(crate) blank_lines: u64,
    blank_columns: u64,
    /// The line has text, and has not ended.
    open: bool,
    passage: Passage,
    scratch: String,
}

impl Scrollback {
    pub(crate) fn new(visible_only: bool) -> Self {
        Self {
            visible_only,
            blank_lines: 0,
            blank_columns: 0,
            open: false,
            passage: Passage::default(),
            scratch: String::new(),
        }
    }

    /// Takes a row that leaves the screen. One that `wraps` is joined with the next.
    pub(crate) fn take(&mut self, row: &[Cell], wraps: bool, page: &mut Page) {
        if self.visible_only {
            page.drop_row();
        } else {
            self.write(row, wraps, page);
        }
    }

    /// Writes rows as they stand.
    pub(crate) fn show<'a>(
        mut self,
        rows: impl Iterator<Item = (&'a [Cell], bool)>,
        page: &mut Page,
    ) {
        let mut line = Passage::default();
        for (row, wraps) in rows {
            self.write(row, false, page);
            if wraps || !line.is_empty() {
                cells::append(row, usize::MAX, &mut line, &mut self.scratch);
            }
            if !wraps && !line.is_empty() {
                page.rejoin(&std::mem::take(&mut line));
            }
        }
        if !line.is_empty() {
            page.rejoin(&line);
        }
    }

    /// Writes rows as they would leave, and changes nothing. With `is_open`, the last ends no line.
    pub(crate) fn preview(&self, rows: &[(&[Cell], bool)], is_open: bool, page: &mut Page) {
        let Self { blank_lines, blank_columns, open, .. } = *self;
        let mut copy = Self { blank_lines, blank_columns, open, ..Self::new(false) };
        for (index, &(row, wraps)) in rows.iter().enumerate() {
            copy.write(row, wraps || is_open && index + 1 == rows.len(), page);
        }
    }

    pub(crate) fn close_line(&mut self, page: &mut Page) {
        self.blank_columns = 0;
        if std::mem::take(&mut self.open) {
            page.end_line();
        }
    }

    fn write(&mut self, row: &[Cell], wraps: bool, page: &mut Page) {
        let text = cells::trimmed(row);
        if !text.is_empty() || self.blank_columns > MAX_WAITING {
            self.flush_blank_lines(page);
            self.passage.clear();
            if self.blank_columns > 0 {
                self.passage.push(
                    &" ".repeat(std::mem::take(&mut self.blank_columns) as usize),
                    false,
                    Span::default(),
                );
            }
            cells::append(text, usize::MAX, &mut self.passage, &mut self.scratch);
            page.write(&self.passage);
            self.open = true;
        }
        if wraps {
            self.blank_columns += cells::width_without_spacers(&row[text.len()..]) as u64;
            return;
        }
        self.blank_lines += u64::from(!self.open);
        self.close_line(page);
        if self.blank_lines > MAX_WAITING {
            self.flush_blank_lines(page);
        }
    }

    fn flush_blank_lines(&mut self, page: &mut Page) {
        (0..std::mem::take(&mut self.blank_lines)).for_each(|_| page.end_line());
    }
}
