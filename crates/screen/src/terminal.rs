//! The emulator's state, its cursor and its two screens.

use std::ops::Range;

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{Config, Osc52, Term, TermMode};
use alacritty_terminal::vte::ansi::Handler;
use ttyward_view::device::{Allowance, Page};
use ttyward_view::{Options, Size};

use crate::cells;
use crate::losses::Losses;
use crate::replies::Replies;
use crate::scrollback::Scrollback;

/// How many rows a resize can push off the screen: all cells, at two to a row.
const MAX_REFLOWED_ROWS: usize = 50_000;

pub(crate) struct Terminal {
    pub(crate) term: Term<VoidListener>,
    pub(crate) size: Size,
    pub(crate) onlcr: bool,
    /// The rows that scroll. alacritty keeps its own copy private.
    pub(crate) region: Range<usize>,
    /// For each row, a column from which on it is blank, so that blank cells cost nothing.
    pub(crate) used: Vec<usize>,
    /// The first source on the main screen, while the alternate one is up.
    behind: Option<u64>,
    pub(crate) scrollback: Scrollback,
    pub(crate) losses: Losses,
    pub(crate) replies: Replies,
    pub(crate) allowance: Allowance,
    pub(crate) last_char: Option<char>,
    /// How many more zero-width characters may go to cells that already have a few.
    pub(crate) spare_zero_width: usize,
    pub(crate) reverse_wrap: bool,
    /// Where the cursor stood before a CR that nothing has followed yet.
    pub(crate) before_cr: Option<(usize, usize)>,
    /// The last line was ended to keep it from a CI service's mark, so the next LF adds none.
    pub(crate) ended_by_mark: bool,
    /// A row has been erased, or left upwards, since the last LF.
    pub(crate) redrawing: bool,
    /// A letter has fallen off the margin since the last LF.
    pub(crate) clipped: bool,
    /// The last event sent the cursor to the top left corner.
    pub(crate) just_homed: bool,
    /// A resize may have left rows of the main screen in alacritty's history.
    reflowed: bool,
}

struct Extent(Size);

impl Dimensions for Extent {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.0.rows().into()
    }

    fn columns(&self) -> usize {
        self.0.cols().into()
    }
}

/// Rows are written out as they leave the screen, so alacritty needs no history.
fn config(history: usize) -> Config {
    Config { scrolling_history: history, osc52: Osc52::Disabled, ..Config::default() }
}

impl Terminal {
    pub(crate) fn new(options: &Options) -> Self {
        let rows = options.size.rows().into();
        Self {
            term: Term::new(config(0), &Extent(options.size), VoidListener),
            size: options.size,
            onlcr: options.onlcr,
            region: 0..rows,
            used: vec![0; rows],
            behind: None,
            scrollback: Scrollback::new(options.visible),
            losses: Losses::default(),
            replies: Replies::default(),
            allowance: Allowance::default(),
            last_char: None,
            spare_zero_width: 1 << 20,
            reverse_wrap: false,
            before_cr: None,
            ended_by_mark: false,
            redrawing: false,
            clipped: false,
            just_homed: false,
            reflowed: false,
        }
    }

    #[inline]
    pub(crate) fn cols(&self) -> usize {
        self.size.cols().into()
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.size.rows().into()
    }

    #[inline]
    pub(crate) fn has(&self, mode: TermMode) -> bool {
        self.term.mode().intersects(mode)
    }

    pub(crate) fn is_alternate(&self) -> bool {
        self.has(TermMode::ALT_SCREEN)
    }

    pub(crate) fn application_keys(&self) -> bool {
        self.has(TermMode::APP_CURSOR)
    }

    /// The cursor's row and column.
    #[inline]
    pub(crate) fn cursor(&self) -> (usize, usize) {
        let point = self.term.grid().cursor.point;
        (point.line.0.max(0) as usize, point.column.0)
    }

    #[inline]
    pub(crate) fn place(&mut self, row: usize, column: usize) {
        let (line, column) =
            (Line(row.min(self.rows() - 1) as i32), Column(column.min(self.cols() - 1)));
        let cursor = &mut self.term.grid_mut().cursor;
        cursor.point.line = line;
        cursor.point.column = column;
        cursor.input_needs_wrap = false;
    }

    /// The cells of a row that may not be blank.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[Cell] {
        &self.term.grid()[Line(row as i32)][..Column(self.used[row])]
    }

    #[inline]
    pub(crate) fn cell_mut(&mut self, row: usize, column: usize) -> &mut Cell {
        &mut self.term.grid_mut()[Line(row as i32)][Column(column)]
    }

    /// Whether the row's line goes on in the next row.
    #[inline]
    pub(crate) fn wraps(&self, row: usize) -> bool {
        self.used[row] == self.cols()
            && self.row(row)[self.cols() - 1].flags.contains(Flags::WRAPLINE)
    }

    /// How many lines end above `row` and are not written yet.
    pub(crate) fn lines_above(&self, row: usize) -> u64 {
        self.scrollback.blank_lines + (0..row).filter(|&row| !self.wraps(row)).count() as u64
    }

    pub(crate) fn earliest_source(&self) -> Option<u64> {
        let shown = (0..self.rows()).flat_map(|row| self.row(row)).filter_map(cells::source);
        // Zero-width characters that lead a cell lie a little before it.
        shown.chain(self.behind).min().map(|offset| offset.saturating_sub(1 << 14))
    }

    pub(crate) fn swap_screens(&mut self, page: &mut Page) {
        if self.is_alternate() {
            (0..self.rows()).for_each(|row| self.note_row(row, page));
            self.judge_all(page);
            self.behind = None;
        } else {
            self.judge_all(page);
            self.behind = self.earliest_source();
        }
        self.term.swap_alt();
        self.measure_rows();
        self.drain_reflow(page);
    }

    pub(crate) fn resize(&mut self, size: Size, page: &mut Page) {
        self.before_cr = None;
        self.judge_all(page);
        self.term.set_options(config(MAX_REFLOWED_ROWS));
        self.term.resize(Extent(size));
        self.size = size;
        self.region = 0..size.rows().into();
        self.reflowed = true;
        self.measure_rows();
        self.drain_reflow(page);
    }

    fn measure_rows(&mut self) {
        let rows = (0..self.rows() as i32).map(|row| &self.term.grid()[Line(row)][..]);
        self.used = rows
            .map(|row| {
                row.iter()
                    .rposition(|cell| {
                        cells::source(cell).is_some()
                            || !cells::is_blank(cell)
                            || !cell.flags.is_empty()
                    })
                    .map_or(0, |last| last + 1)
            })
            .collect();
    }

    fn drain_reflow(&mut self, page: &mut Page) {
        if self.reflowed && !self.is_alternate() {
            for line in self.term.grid().topmost_line().0..0 {
                let row = &self.term.grid()[Line(line)][..];
                self.scrollback.take(
                    row,
                    row.last().is_some_and(|last| last.flags.contains(Flags::WRAPLINE)),
                    page,
                );
            }
            self.term.set_options(config(0));
            self.reflowed = false;
        }
    }

    /// RIS. What was on the screen goes to the scrollback.
    pub(crate) fn reset(&mut self, page: &mut Page) {
        if self.is_alternate() {
            self.swap_screens(page);
        }
        self.clear_screen(page);
        self.term.reset_state();
        self.region = 0..self.rows();
        self.reverse_wrap = false;
        self.last_char = None;
    }

    pub(crate) fn write_visible(&self, page: &mut Page) {
        Scrollback::new(true)
            .show((0..self.rows()).map(|row| (self.row(row), self.wraps(row))), page);
    }

    pub(crate) fn write_pending(&self, page: &mut Page) {
        let has_text = |&row: &usize| !crate::cells::trimmed(self.row(row)).is_empty();
        let (cursor_row, _) = self.cursor();
        let last = (cursor_row..self.rows()).rfind(has_text).unwrap_or(cursor_row);
        let rows = Vec::from_iter((0..=last).map(|row| (self.row(row), self.wraps(row))));
        self.scrollback.preview(&rows, last == cursor_row, page);
    }

    pub(crate) fn finish(&mut self, page: &mut Page) {
        self.remove_mark(page);
        self.judge_all(page);
        if self.scrollback.visible_only {
            return self.write_visible(page);
        }
        // A full-screen program that never left hides the main screen, which is not lost for that.
        let mut alternate = Vec::new();
        if self.is_alternate() {
            alternate.extend((0..self.rows()).map(|row| (self.row(row).to_vec(), self.wraps(row))));
            self.used.fill(0);
            self.swap_screens(page);
        }
        self.clear_all(page);
        for (row, wraps) in &alternate {
            self.scrollback.take(row, *wraps, page);
        }
        self.scrollback.close_line(page);
    }
}
