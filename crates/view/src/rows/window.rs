//! The rows of the window, and what is known of those that nothing has changed lately.
//!
//! A redraw touches the last few of up to 200 rows, so no step should look at them all. Each fact
//! here holds for the rows from the second up to some index, and a change to a row takes it back to
//! that row. The first is left out, as it changes whenever a row scrolls away.

use std::collections::VecDeque;
use std::ops::{Deref, Index, IndexMut, Range};

use super::window_row::WindowRow;

#[derive(Clone, Default)]
pub(super) struct Window {
    rows: VecDeque<Box<WindowRow>>,
    /// No row before this has been touched since the losses were last judged.
    untouched: usize,
    /// No row before this has anything left to write.
    written: usize,
    /// So many rows before `counted` will start a line.
    starts: u64,
    counted: usize,
}

impl Deref for Window {
    type Target = VecDeque<Box<WindowRow>>;

    fn deref(&self) -> &Self::Target {
        &self.rows
    }
}

impl Index<usize> for Window {
    type Output = WindowRow;

    fn index(&self, index: usize) -> &WindowRow {
        &self.rows[index]
    }
}

impl IndexMut<usize> for Window {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut WindowRow {
        if index > 0 && index < self.untouched.max(self.written).max(self.counted) {
            self.forget_from(index);
        }
        &mut self.rows[index]
    }
}

impl Window {
    fn forget_from(&mut self, index: usize) {
        self.untouched = self.untouched.min(index);
        self.written = self.written.min(index);
        self.count_to(self.counted.min(index));
    }

    fn count_to(&mut self, end: usize) {
        let starts = |rows: Range<usize>| {
            let rows = self.rows.range(rows.start.max(1).min(rows.end)..rows.end);
            rows.filter(|row| row.will_start_line()).count() as u64
        };
        self.starts = match end < self.counted {
            true => self.starts - starts(end..self.counted),
            false => self.starts + starts(self.counted..end),
        };
        self.counted = end;
    }

    /// How many lines the rows up to `index`, and that one, will start.
    pub(super) fn starts_through(&mut self, index: usize) -> u64 {
        self.count_to(index);
        let ends = [Some(0), Some(index).filter(|_| index > 0)].into_iter().flatten();
        let starts = self.starts + ends.filter(|&end| self[end].will_start_line()).count() as u64;
        let all = || self.rows.range(..=index).filter(|row| row.will_start_line()).count() as u64;
        debug_assert_eq!(starts, all());
        starts
    }

    /// The rows that have been touched since the losses were last judged.
    pub(super) fn touched(&mut self) -> Vec<usize> {
        let unknown = (0..self.len().min(1)).chain(self.untouched.max(1)..self.len());
        let touched = Vec::from_iter(unknown.filter(|&index| self[index].touched));
        self.untouched = touched.iter().copied().find(|&index| index > 0).unwrap_or(self.len());
        debug_assert_eq!(touched.len(), self.iter().filter(|row| row.touched).count());
        touched
    }

    /// The first row from the second on that may have something to write.
    pub(super) fn first_unwritten(&mut self) -> usize {
        let mut unknown = self.written.max(1)..self.len();
        self.written = unknown.find(|&index| !self[index].has_gone_out()).unwrap_or(self.len());
        self.written
    }

    /// All rows, to be changed or moved from `index` on.
    pub(super) fn edit_from(&mut self, index: usize) -> &mut VecDeque<Box<WindowRow>> {
        self.forget_from(index.min(self.len()));
        &mut self.rows
    }

    pub(super) fn push_back(&mut self, row: Box<WindowRow>) {
        self.rows.push_back(row);
    }

    pub(super) fn pop_front(&mut self) -> Option<Box<WindowRow>> {
        self.starts -= u64::from(self.counted > 1 && self[1].will_start_line());
        for index in [&mut self.untouched, &mut self.written, &mut self.counted] {
            *index = index.saturating_sub(1);
        }
        self.rows.pop_front()
    }
}
