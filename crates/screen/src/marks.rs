//! Takes the marks of GitLab and Travis off the screen.
//!
//! A mark is printed like any text, and a CR and an erase follow it. It is removed after that CR,
//! and the text before it on its line is kept from the erase.

use alacritty_terminal::term::cell::Cell;
use ttyward_grammar::{Csi, Event};
use ttyward_view::device::{MAX_MARK, Page, Passage, is_mark_byte, mark_at_end};

use crate::cells;
use crate::terminal::Terminal;

impl Terminal {
    /// Call before each event. A CR that only ends a line follows no mark.
    #[inline]
    pub(crate) fn watch_for_mark(&mut self, event: &Event<'_>, page: &mut Page) {
        match event {
            Event::Control(b'\r') if self.before_cr.is_none() => {
                let (row, column) = self.cursor();
                let full = self.term.grid().cursor.input_needs_wrap;
                self.before_cr = Some((row, column + usize::from(full)));
            }
            Event::Control(b'\r' | 0) | Event::Csi(Csi { final_byte: b'm', .. }) => {}
            Event::Text(text) if text.starts_with('\n') => self.before_cr = None,
            _ => self.remove_mark(page),
        }
    }

    pub(crate) fn remove_mark(&mut self, page: &mut Page) {
        let Some((row, end)) = self.before_cr.take() else { return };
        let places = self.places_before(row, end);
        let tail =
            Vec::from_iter(places.iter().map(|&(row, column)| self.row(row)[column].c as u8));
        let Some(start) = mark_at_end(&tail) else { return };
        let (first_row, first_column) = places[start];
        let mut mark = Passage::default();
        for &(row, column) in &places[start..] {
            let cell = std::mem::take(self.cell_mut(row, column));
            cells::append(&[cell], 0, &mut mark, &mut String::new());
        }
        page.remove_mark(&mark, page.line_no() + self.lines_above(first_row));
        self.place(first_row, 0);
        if first_column > 0 || (first_row > 0 && self.wraps(first_row - 1)) {
            self.new_line(true, page);
            self.ended_by_mark = true;
        }
    }

    /// The cells before a place, back through wraps, for as long as they could be part of a mark.
    fn places_before(&self, mut row: usize, mut column: usize) -> Vec<(usize, usize)> {
        let fits =
            |cell: &Cell| cell.extra.is_none() && u8::try_from(cell.c).is_ok_and(is_mark_byte);
        let mut places = Vec::new();
        while places.len() < MAX_MARK {
            if column == 0 && row > 0 && self.wraps(row - 1) {
                row -= 1;
                column = self.cols();
            }
            if column == 0 || !self.row(row).get(column - 1).is_some_and(fits) {
                break;
            }
            column -= 1;
            places.push((row, column));
        }
        places.reverse();
        places
    }
}
