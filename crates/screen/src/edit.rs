//! Scrolling, erasing and shifting, with a note of all that they remove.

use std::ops::Range;

use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use ttyward_view::device::{Page, Passage};

use crate::terminal::Terminal;

fn lines(rows: &Range<usize>) -> Range<Line> {
    Line(rows.start as i32)..Line(rows.end as i32)
}

impl Terminal {
    pub(crate) fn set_region(&mut self, region: Range<usize>) {
        self.region = region;
        self.go_to(0, 0);
    }

    /// Moves the cursor, within the region if the origin mode is set.
    pub(crate) fn go_to(&mut self, row: usize, column: usize) {
        let row = if self.has(TermMode::ORIGIN) {
            (self.region.start + row).min(self.region.end - 1)
        } else {
            row
        };
        self.place(row, column);
    }

    /// LF, VT and FF.
    pub(crate) fn new_line(&mut self, with_cr: bool, page: &mut Page) {
        self.last_char = None;
        self.redrawing = false;
        self.clipped = false;
        if std::mem::take(&mut self.ended_by_mark)
            && crate::cells::trimmed(self.row(self.cursor().0)).is_empty()
        {
            return;
        }
        self.index(page);
        if with_cr || self.has(TermMode::LINE_FEED_NEW_LINE) {
            self.place(self.cursor().0, 0);
        }
    }

    pub(crate) fn index(&mut self, page: &mut Page) {
        let (row, column) = self.cursor();
        let at_bottom = row + 1 == self.region.end;
        if at_bottom {
            self.scroll_up(1, self.region.start > 0, page);
        }
        self.place(row + usize::from(!at_bottom), column);
    }

    pub(crate) fn reverse_index(&mut self, page: &mut Page) {
        let (row, column) = self.cursor();
        let at_top = row == self.region.start;
        if at_top {
            self.insert_rows(self.region.clone(), 1, page);
        }
        self.place(row.saturating_sub(usize::from(!at_top)), column);
    }

    /// Scrolls the region. On the main screen its top rows go to the scrollback, even where a
    /// terminal `may_drop` them.
    pub(crate) fn scroll_up(&mut self, count: usize, may_drop: bool, page: &mut Page) {
        let region = self.region.clone();
        if self.is_alternate() {
            return self.delete_rows(region, count, page);
        }
        let count = count.min(region.len());
        if may_drop {
            let mut text = Passage::default();
            self.read_rows(region.start..(region.start + count).min(self.filled_rows()), &mut text);
            page.note_dropped(&text);
        }
        self.note_scroll(count, page);
        (region.start..region.start + count).for_each(|row| self.retire(row, page));
        self.shift_up(region, count);
    }

    fn retire(&mut self, row: usize, page: &mut Page) {
        let wraps = self.wraps(row);
        self.scrollback.take(
            &self.term.grid()[Line(row as i32)][..Column(self.used[row])],
            wraps,
            page,
        );
    }

    pub(crate) fn delete_rows(&mut self, rows: Range<usize>, count: usize, page: &mut Page) {
        let count = count.min(rows.len());
        (rows.start..rows.start + count).for_each(|row| self.note_row(row, page));
        self.shift_up(rows, count);
    }

    fn shift_up(&mut self, rows: Range<usize>, count: usize) {
        self.term.grid_mut().scroll_up(&lines(&rows), count);
        self.used[rows.start..rows.start + count].fill(0);
        self.used[rows].rotate_left(count);
    }

    pub(crate) fn insert_rows(&mut self, rows: Range<usize>, count: usize, page: &mut Page) {
        let count = count.min(rows.len());
        (rows.end - count..rows.end).for_each(|row| self.note_row(row, page));
        self.term.grid_mut().scroll_down(&lines(&rows), count);
        self.used[rows.end - count..rows.end].fill(0);
        self.used[rows].rotate_right(count);
    }

    pub(crate) fn erase(&mut self, row: usize, columns: Range<usize>, page: &mut Page) {
        let columns = columns.start..columns.end.min(self.used[row]);
        if columns.is_empty() {
            return;
        }
        self.note_erase(row, columns.clone(), page);
        self.split_wide(row, columns.start);
        self.split_wide(row, columns.end);
        self.term.grid_mut()[Line(row as i32)][Column(columns.start)..Column(columns.end)]
            .fill(Cell::default());
        if columns.end == self.used[row] {
            self.used[row] = columns.start;
        }
    }

    pub(crate) fn erase_rows(&mut self, rows: Range<usize>, page: &mut Page) {
        // All are noted first, while it still shows which of them wrap.
        rows.clone().for_each(|row| self.note_row(row, page));
        rows.for_each(|row| self.erase(row, 0..usize::MAX, page));
    }

    /// How many rows come before those at the bottom that are surely blank.
    fn filled_rows(&self) -> usize {
        self.used.iter().rposition(|&used| used > 0).map_or(0, |last| last + 1)
    }

    /// Clears the screen at the program's request.
    pub(crate) fn clear_screen(&mut self, page: &mut Page) {
        if !self.is_alternate() {
            let mut text = Passage::default();
            self.read_rows(0..self.filled_rows(), &mut text);
            page.note_clear(&text);
        }
        self.clear_all(page);
    }

    /// Clears the screen. As in many terminals, the main screen's text goes to the scrollback.
    pub(crate) fn clear_all(&mut self, page: &mut Page) {
        if self.is_alternate() {
            return self.erase_rows(0..self.rows(), page);
        }
        self.judge_all(page);
        let filled = self.filled_rows();
        let with_text = (0..filled)
            .rfind(|&row| !crate::cells::trimmed(self.row(row)).is_empty())
            .map_or(0, |last| last + 1);
        (0..with_text).for_each(|row| self.retire(row, page));
        self.scrollback.close_line(page);
        for row in 0..filled {
            self.term.grid_mut()[Line(row as i32)].reset(&Cell::default());
        }
        self.used.fill(0);
    }

    /// ICH.
    pub(crate) fn insert_blanks(
        &mut self,
        row: usize,
        column: usize,
        count: usize,
        page: &mut Page,
    ) {
        let count = count.min(self.cols() - column);
        self.erase(row, self.cols() - count..self.cols(), page);
        if column < self.used[row] {
            self.split_wide(row, column);
            self.used[row] += count;
            let end = Column(self.used[row]);
            self.term.grid_mut()[Line(row as i32)][Column(column)..end].rotate_right(count);
        }
        self.term.grid_mut().cursor.input_needs_wrap = false;
    }

    /// DCH.
    pub(crate) fn delete_chars(
        &mut self,
        row: usize,
        column: usize,
        count: usize,
        page: &mut Page,
    ) {
        self.erase(row, column..column + count, page);
        if column + count < self.used[row] {
            let end = self.used[row];
            self.cell_mut(row, end - 1).flags.remove(Flags::WRAPLINE);
            self.term.grid_mut()[Line(row as i32)][Column(column)..Column(end)].rotate_left(count);
            self.used[row] -= count;
        }
        self.term.grid_mut().cursor.input_needs_wrap = false;
    }

    /// Blanks a wide character that an edit at `column` would cut in two.
    fn split_wide(&mut self, row: usize, column: usize) {
        if column > 0
            && self
                .row(row)
                .get(column)
                .is_some_and(|cell| cell.flags.contains(Flags::WIDE_CHAR_SPACER))
        {
            *self.cell_mut(row, column - 1) = Cell::default();
            self.cell_mut(row, column).flags.remove(Flags::WIDE_CHAR_SPACER);
        }
    }
}
