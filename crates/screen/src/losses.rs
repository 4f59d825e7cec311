//! Notices text that is erased or overwritten, and tells redraws from the rest.
//!
//! A row is copied just before its first loss. The copy is judged when its successor is complete:
//! when the row loses newer text, scrolls away, or the stream ends.

use std::collections::VecDeque;
use std::ops::Range;

use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Cell;
use ttyward_grammar::Span;
use ttyward_view::WithheldKind;
use ttyward_view::device::{Allowance, Page, Passage, Weight};

use crate::cells::{self, NOTED};
use crate::terminal::Terminal;

/// How many of a cell's zero-width characters are copied when copying all would cost too much.
const FEW_MARKS: usize = 3;
/// What copying a cell and judging it costs, in cells that are only written.
const COPY_COST: usize = 8;

#[derive(Default)]
pub(crate) struct Losses {
    frames: VecDeque<Frame>,
    /// Nothing has been printed since the last frame was noted, so more rows join it.
    pub(crate) joining: bool,
    /// How often the cursor was sent to the top left corner.
    pub(crate) homes: u32,
    /// How far the input has been read.
    pub(crate) offset: u64,
    searches: Allowance,
    copies: Allowance,
    now: Passage,
    /// The text of a frame that has been judged, kept for its memory.
    spare: Passage,
    scratch: String,
}

struct Frame {
    rows: Range<usize>,
    text: Passage,
    line_no: u64,
    repaint: bool,
    /// It was on the screen of a full-screen program, which replaces words of every kind.
    full_screen: bool,
}

impl Terminal {
    /// Call before `columns` of `row` are erased.
    pub(crate) fn note_erase(&mut self, row: usize, columns: Range<usize>, page: &mut Page) {
        let cells = self.row(row);
        let doomed = &cells[columns.start.min(cells.len())..columns.end.min(cells.len())];
        if doomed.iter().any(|cell| !cells::is_blank(cell) && !cell.flags.contains(NOTED)) {
            self.note(row, page);
        }
    }

    pub(crate) fn note_row(&mut self, row: usize, page: &mut Page) {
        self.note_erase(row, 0..usize::MAX, page);
    }

    /// Whether a full-screen program or a line editor is at work.
    fn is_repainting(&self) -> bool {
        self.losses.homes > 1
            || self.has(TermMode::ALT_SCREEN | TermMode::APP_CURSOR | TermMode::BRACKETED_PASTE)
    }

    fn note(&mut self, row: usize, page: &mut Page) {
        let joining = self.losses.joining && !self.losses.frames.is_empty();
        let earlier = self.losses.frames.len() - usize::from(joining);
        if let Some(at) =
            self.losses.frames.iter().take(earlier).rposition(|frame| frame.rows.contains(&row))
            && let Some(frame) = self.losses.frames.remove(at)
        {
            self.judge(&frame, page);
            self.losses.spare = frame.text;
        }
        let line_no = page.line_no() + self.lines_above(row);
        let mut spare = std::mem::take(&mut self.losses.spare);
        spare.clear();
        let mut frame = self.losses.frames.pop_back_if(|_| joining).unwrap_or_else(|| Frame {
            rows: row..row + 1,
            text: std::mem::take(&mut spare),
            line_no,
            repaint: self.is_repainting(),
            full_screen: self.is_alternate(),
        });
        let continues = row > 0 && frame.rows.end == row && self.wraps(row - 1);
        if !frame.text.is_empty() && !continues {
            frame.text.push("\n", false, Span::default());
        }
        frame.rows = frame.rows.start.min(row)..frame.rows.end.max(row + 1);
        frame.line_no = frame.line_no.min(line_no);
        let mut scratch = std::mem::take(&mut self.losses.scratch);
        let len = cells::trimmed(self.row(row)).len();
        // A row that loses a little again and again is not paid for. What is new in it always is.
        let (mut columns, is_new) = (0..len, |cell: &Cell| !cell.flags.contains(NOTED));
        if !self.losses.copies.take(COPY_COST * len, self.losses.offset) {
            let cells = &self.row(row)[..len];
            let end = cells.iter().rposition(is_new).map_or(0, |last| last + 1);
            columns = cells.iter().position(is_new).unwrap_or(end)..end;
        }
        let mut all_marks = 0;
        for cell in &mut self.term.grid_mut()[Line(row as i32)][..Column(len)][columns.clone()] {
            cell.flags.insert(NOTED);
            all_marks += cells::zero_width(cell).len();
        }
        let marks = if self.losses.searches.take(all_marks, self.losses.offset) {
            usize::MAX
        } else {
            FEW_MARKS
        };
        let append = if page.traces() { cells::append } else { cells::append_untraced };
        append(&self.row(row)[columns], marks, &mut frame.text, &mut scratch);
        self.losses.scratch = scratch;
        self.losses.joining = true;
        self.losses.frames.push_back(frame);
        if self.losses.frames.len() > self.rows() {
            self.judge_first(page);
        }
    }

    /// Call before the top `count` rows scroll away.
    pub(crate) fn note_scroll(&mut self, count: usize, page: &mut Page) {
        // A program that repaints the main screen does not scroll it.
        self.losses.homes = 0;
        for _ in 0..self.losses.frames.len() {
            let Some(mut frame) = self.losses.frames.pop_front() else { return };
            if frame.rows.start < count {
                self.judge(&frame, page);
                self.losses.joining = false;
            } else {
                frame.rows = frame.rows.start - count..frame.rows.end - count;
                self.losses.frames.push_back(frame);
            }
        }
    }

    /// Offers the frames that wait to be judged for a search for secrets, as parts of them may still show.
    pub(crate) fn offer_frames(&self, page: &mut Page) {
        self.losses.frames.iter().for_each(|frame| page.rejoin(&frame.text));
    }

    pub(crate) fn judge_all(&mut self, page: &mut Page) {
        (0..self.losses.frames.len()).for_each(|_| self.judge_first(page));
    }

    fn judge_first(&mut self, page: &mut Page) {
        if let Some(frame) = self.losses.frames.pop_front() {
            self.judge(&frame, page);
        }
    }

    fn judge(&mut self, frame: &Frame, page: &mut Page) {
        let everywhere: usize = self.rows() * self.cols() / 2;
        let mut weight = self.weigh(frame, frame.rows.clone());
        // Words may have moved, as when a line of log pushes a display down.
        if weight > Weight::Redraw && self.losses.searches.take(everywhere, self.losses.offset) {
            weight = self.weigh(frame, 0..self.rows());
        }
        if frame.full_screen && weight > Weight::Redraw {
            return page.repaint(&frame.text, frame.line_no);
        }
        let kind = if frame.repaint { WithheldKind::Repaint } else { WithheldKind::Overwritten };
        page.lose(&frame.text, weight, kind, frame.line_no);
    }

    /// What was missed of a frame, if `rows` are all that a person looked at.
    fn weigh(&mut self, frame: &Frame, rows: Range<usize>) -> Weight {
        if frame.text.is_evident_redraw() {
            return Weight::Redraw;
        }
        let mut now = std::mem::take(&mut self.losses.now);
        now.clear();
        self.read_rows(rows, &mut now);
        let weight = frame.text.weigh(&now);
        self.losses.now = now;
        weight
    }

    /// Appends the text of `rows`, with no sources.
    pub(crate) fn read_rows(&mut self, rows: Range<usize>, text: &mut Passage) {
        let mut scratch = std::mem::take(&mut self.losses.scratch);
        for row in rows.start..rows.end.min(self.rows()) {
            cells::append_untraced(self.row(row), FEW_MARKS, text, &mut scratch);
            text.push(if self.wraps(row) { "" } else { "\n" }, false, Span::default());
        }
        self.losses.scratch = scratch;
    }
}
