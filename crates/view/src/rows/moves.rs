//! Moves between rows, scrolling, and edits of whole rows.

use std::ops::Range;

use super::window_row::WindowRow;
use super::{MAX_ROWS, Rows};
use crate::line::Edit;
use crate::text::rule;
use crate::write::Writer;

/// What making or moving a row costs, in cells.
const ROW_COST: usize = 16;

/// Something that involves more than the cursor's row. Rows and columns count from 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Jump {
    Up(usize),
    Down(usize),
    /// Down by one, which scrolls at the bottom.
    Index,
    /// Up by one, which scrolls at the top.
    ReverseIndex,
    To {
        row: usize,
        column: Option<usize>,
    },
    Save,
    Restore,
    EraseBelow,
    EraseAbove,
    InsertRows(usize),
    DeleteRows(usize),
    ScrollUp(usize),
    ScrollDown(usize),
    /// Sets the rows that scroll, up to the bottom if there is no end.
    Region {
        start: usize,
        end: Option<usize>,
    },
}

impl Jump {
    pub(crate) const HOME: Self = Self::To { row: 0, column: Some(0) };
}

impl Rows {
    pub(crate) fn jump(&mut self, jump: Jump, writer: &mut Writer) {
        if self.window.is_empty() && self.needs_no_window(jump, writer) {
            return;
        }
        self.open(writer);
        self.redrawing |= matches!(jump, Jump::Up(_));
        self.wrap_padded(writer);
        self.wrap(writer);
        self.offer_wrapped_rows(writer);
        self.just_homed = jump == Jump::HOME;
        let column = self.column();
        let (row, region) = (self.cursor - self.top, self.region());
        match jump {
            Jump::Up(count) => self.up(count, column, writer),
            Jump::Down(count) => self.down(count, column, writer),
            Jump::Index => self.step_down(column, writer),
            Jump::ReverseIndex
                if row == region.start && (self.has_top || self.region.is_some()) =>
            {
                self.insert_rows(region, 1, writer);
                self.go_to(self.cursor, column, writer);
            }
            Jump::ReverseIndex => self.up(1, column, writer),
            Jump::To { row, column: wanted } => self.address(row, wanted.unwrap_or(column), writer),
            Jump::Save => {
                self.saved = (row, column);
                // The cursor will come back, so what is printed meanwhile does not replace the row.
                self.editor().revisited |= column > 0;
            }
            Jump::Restore => {
                let (row, column) = self.saved;
                self.go_to(self.top + row.min(self.height - 1), column, writer);
            }
            Jump::EraseBelow => self.erase_rows(self.cursor + 1..self.window.len(), writer),
            Jump::EraseAbove => {
                self.doubt_the_top();
                self.erase_rows(self.top..self.cursor, writer);
            }
            Jump::InsertRows(_) | Jump::DeleteRows(_) if !region.contains(&row) => {}
            Jump::InsertRows(count) => {
                self.insert_rows(row..region.end, count, writer);
                self.go_to(self.top + row, 0, writer);
            }
            Jump::DeleteRows(count) => {
                self.delete_rows(row..region.end, count, writer);
                self.go_to(self.top + row, 0, writer);
            }
            Jump::ScrollUp(count) => {
                let count = self.paid_rows(count.min(region.len()), writer);
                self.report_dropped(region.start..region.start + count, writer);
                for _ in 0..count {
                    self.scroll_up();
                }
                self.go_to(self.top + row, column, writer);
            }
            Jump::ScrollDown(count) => {
                self.insert_rows(region, count, writer);
                self.go_to(self.top + row, column, writer);
            }
            Jump::Region { start, end } => self.set_region(start, end, writer),
        }
        self.trim(writer);
        debug_assert!(self.top <= self.cursor && self.cursor < self.window.len());
        debug_assert!(self.window.len() - self.top <= self.height && self.height <= MAX_ROWS);
    }

    /// Does what leaves the open line the only row, and says whether `jump` is such.
    fn needs_no_window(&mut self, jump: Jump, writer: &Writer) -> bool {
        let is_first_line = writer.line_no == self.cleared_at.unwrap_or(1);
        match jump {
            Jump::HOME => {
                let is_at_start = is_first_line && self.line.is_empty();
                if is_at_start {
                    self.line.new_frame();
                    self.blank_above = 0;
                }
                is_at_start
            }
            _ => jump == Jump::EraseBelow,
        }
    }

    /// The cursor's column. After the last column is printed, the cursor is still in it.
    pub(super) fn column(&mut self) -> usize {
        let last = self.width().map_or(usize::MAX, |width| width - 1);
        self.editor().column().min(last)
    }

    fn region(&self) -> Range<usize> {
        self.region.clone().unwrap_or(0..self.height)
    }

    fn up(&mut self, count: usize, column: usize, writer: &mut Writer) {
        let region_top = self.top + self.region().start;
        if self.size.is_some() || self.region.is_some() {
            let highest = if self.cursor >= region_top { region_top } else { self.top };
            return self.go_to(self.cursor.saturating_sub(count).max(highest), column, writer);
        }
        if !self.has_top && !self.joining {
            // The terminal had other text above ours.
            let missing = count.saturating_sub(self.cursor).min(MAX_ROWS - self.window.len());
            for _ in 0..self.paid_rows(missing, writer) {
                self.add_row_above(writer);
            }
        }
        let target = self.cursor.saturating_sub(count);
        if target < self.top {
            self.height = (self.height + self.top - target).min(MAX_ROWS);
            self.saved.0 += self.top - target;
            self.top = target;
        }
        self.go_to(target, column, writer);
    }

    fn down(&mut self, count: usize, column: usize, writer: &mut Writer) {
        let region_end = self.top + self.region().end;
        let end = if self.cursor < region_end { region_end } else { self.top + self.height };
        // The screen may be taller than we know, and staying in the row would join two.
        if self.cursor + 1 == end && self.size.is_none() && self.region.is_none() {
            return self.step_down(column, writer);
        }
        self.go_to((self.cursor + count).min(end - 1), column, writer);
    }

    /// Goes to the next row, and scrolls at the bottom.
    pub(super) fn step_down(&mut self, column: usize, writer: &mut Writer) {
        let row = self.cursor - self.top;
        let region = self.region();
        if row + 1 == region.end {
            if region.start > 0 {
                self.report_dropped(region.start..region.start + 1, writer);
            }
            self.scroll_up();
        }
        self.go_to((self.cursor + 1).min(self.top + self.height - 1), column, writer);
        self.trim(writer);
    }

    fn address(&mut self, mut row: usize, column: usize, writer: &mut Writer) {
        // A greater number only asks for the last row.
        if self.size.is_none() && row < MAX_ROWS {
            self.height = self.height.max(row + 1);
        }
        row = row.min(self.height - 1);
        self.doubt_the_top();
        let last = self.width().map_or(usize::MAX, |width| width - 1);
        self.go_to(self.top + row, column.min(last), writer);
    }

    fn doubt_the_top(&mut self) {
        if std::mem::take(&mut self.top_is_guess) {
            for line in self.window.edit_from(0) {
                line.under_guess = true;
            }
        }
    }

    fn set_region(&mut self, start: usize, end: Option<usize>, writer: &mut Writer) {
        if let Some(end) =
            end.filter(|&end| self.size.is_none() && (start + 2..MAX_ROWS).contains(&end))
        {
            // It is the best sign of the height, and leaves a row or so for a status.
            let excess = (self.cursor - self.top).saturating_sub(end);
            self.top += excess;
            self.saved.0 = self.saved.0.saturating_sub(excess);
            self.height = (end + 1).max(self.window.len() - self.top);
        }
        let region = start..end.map_or(self.height, |end| end.min(self.height));
        if region.len() >= 2 {
            self.region = (region.len() < self.height).then_some(region);
            self.address(0, 0, writer);
        }
    }

    /// Puts the cursor in a row of the window, which is made if need be.
    pub(super) fn go_to(&mut self, mut target: usize, column: usize, writer: &mut Writer) {
        self.window[self.cursor].measure();
        if target < self.cursor {
            self.begin_redraw(writer);
            for index in (target..self.cursor).rev() {
                self.passed = self.passed.max(self.window[index + 1].width);
                self.window[index].passed = self.passed;
            }
        }
        // The next row is always made, so that two never join.
        let missing = (target + 1).saturating_sub(self.window.len());
        if missing > 1 && self.paid_rows(missing, writer) == 0 {
            target = self.window.len().max(self.top);
        }
        self.make_rows(target + 1);
        self.count_text(self.cursor);
        self.cursor = target;
        self.window[target].editor.place(column);
        writer.cursor_line = Some(self.line_no_of(target, writer));
    }

    /// Holds rows from now on, and judges what the last redraw lost.
    fn begin_redraw(&mut self, writer: &mut Writer) {
        self.holds_for = MAX_ROWS;
        self.open_for = MAX_ROWS;
        let line = &mut self.window[self.cursor];
        line.editor.losses.defers = true;
        line.touched |= !line.editor.losses.previous.text.is_empty();
        if std::mem::take(&mut self.printed) {
            self.judge(writer);
        }
    }

    /// `count`, or none if the input has not paid for so many.
    fn paid_rows(&mut self, count: usize, writer: &mut Writer) -> usize {
        if writer.affords(count * ROW_COST) {
            return count;
        }
        writer.raise(rule::EDIT_SKIPPED);
        0
    }

    pub(super) fn new_line(&mut self) -> Box<WindowRow> {
        self.next_id += 1;
        Box::new(WindowRow { id: self.next_id, ..WindowRow::default() })
    }

    fn make_rows(&mut self, len: usize) {
        while self.window.len() < len {
            let line = self.new_line();
            self.window.push_back(line);
        }
    }

    /// Reports rows of the screen that scroll away, and that some terminals keep in no scrollback.
    fn report_dropped(&mut self, rows: Range<usize>, writer: &mut Writer) {
        let text = self.text_of(self.existing(rows), writer);
        writer.report_dropped(&text);
    }

    /// The region's first row goes above the screen.
    fn scroll_up(&mut self) {
        let region = self.region();
        let (first, end) = (self.top + region.start, self.top + region.end);
        self.make_rows(first + 1);
        if end < self.window.len() {
            let line = self.new_line();
            self.window.edit_from(end).insert(end, line);
        }
        if first > self.top {
            self.window.edit_from(self.top).make_contiguous()[self.top..=first].rotate_right(1);
        }
        self.top += 1;
        self.top_is_guess |= self.size.is_none() && self.region.is_none();
    }

    fn erase_rows(&mut self, rows: Range<usize>, writer: &mut Writer) {
        for index in rows {
            if !self.window[index].editor.is_empty() {
                self.holds_for = MAX_ROWS;
                self.edit_row(index, Edit::EraseAll, writer);
                self.count_text(index);
            }
        }
    }

    /// The part of the window that some rows of the screen stand for, as far as it has rows.
    fn existing(&self, rows: Range<usize>) -> Range<usize> {
        let len = self.window.len();
        (self.top + rows.start).min(len)..(self.top + rows.end).min(len)
    }

    fn delete_rows(&mut self, rows: Range<usize>, count: usize, writer: &mut Writer) {
        let rows = self.existing(rows);
        let count = self.paid_rows(count.min(rows.len()), writer);
        self.count_text(self.cursor);
        self.erase_rows(rows.start..rows.start + count, writer);
        self.window.edit_from(rows.start).make_contiguous()[rows].rotate_left(count);
    }

    fn insert_rows(&mut self, mut rows: Range<usize>, count: usize, writer: &mut Writer) {
        let count = self.paid_rows(count.min(rows.len()), writer);
        if self.size.is_none() && self.region.is_none() {
            // No row is pushed off a bottom that is only a guess.
            self.height = self.height.max(self.window.len() - self.top + count).min(MAX_ROWS);
            rows.end = self.height;
        }
        self.make_rows((self.window.len() + count).min(self.top + rows.end));
        let rows = self.existing(rows);
        let count = count.min(rows.len());
        self.holds_for = MAX_ROWS;
        self.count_text(self.cursor);
        self.erase_rows(rows.end - count..rows.end, writer);
        self.window.edit_from(rows.start).make_contiguous()[rows].rotate_right(count);
    }
}
