//! The rows that the cursor can reach.
//!
//! Most output never leaves its line. Then there is one [`Editor`], and each line goes out at its
//! end. The first move to another row opens a window of recent rows, into which the lines that have
//! gone out are recalled. Lines still go out at once, until the cursor moves *up*. From then on a
//! row is held until it leaves the window, or until [`MAX_ROWS`] lines have passed with no move up.
//! A row that has gone out cannot change, so it is written again if it is edited.
//!
//! Where the terminal's size is not known, two things are guesses: whether a long line wrapped, and
//! which row is the top of the screen. A row that the cursor reached by such a guess is *in doubt*.
//! It is dropped only if what replaces it has all its words.

mod judge;
mod moves;
pub(crate) mod padding;
mod release;
mod window;
mod window_row;
mod wrap;

use std::ops::Range;

use ttyward_grammar::Span;

use self::judge::Lost;
pub(crate) use self::moves::Jump;
use self::window::Window;
use crate::interpret::style::Style;
use crate::line::columns::{NARROWEST, TAB};
use crate::line::{Edit, Editor, Kind, Move, split_source};
use crate::write::Writer;
use crate::{Options, Size};

/// The most rows in the window, which is the height of the tallest screen.
const MAX_ROWS: usize = 200;
/// The most text in one row of the window. A longer line goes on in the next.
const MAX_ROW: usize = 16 * 1024;
/// The most text in the window. Past it, all rows go out.
const MAX_TEXT: usize = 128 * 1024;
/// A screen of unknown size is taken to have this many rows, until the output uses more.
const LEAST_HEIGHT: usize = 24;

#[derive(Clone)]
pub(crate) struct Rows {
    /// The open line. While there is a window, it joins wrapped rows on their way out.
    line: Editor,
    /// Empty while there is none.
    window: Window,
    /// The cursor's row, and the first row of the screen, as indices into the window.
    cursor: usize,
    top: usize,
    size: Option<Size>,
    /// The width at which text wraps, from `size` or as a line editor has shown it.
    width: Option<usize>,
    height: usize,
    /// The rows of the screen that scroll, unless all do.
    region: Option<Range<usize>>,
    /// The saved cursor's row of the screen, and its column.
    saved: (usize, usize),
    /// The first line since the screen was cleared, if it has been.
    cleared_at: Option<u64>,
    /// The rows that clearing left blank above that line, as it does not move the cursor.
    blank_above: usize,
    /// Nothing lies above the window that the cursor could reach.
    has_top: bool,
    /// The screen has scrolled by a guess at its height.
    top_is_guess: bool,
    /// Autowrap is off.
    pub(crate) clips: bool,
    /// The cursor was sent to the top left corner, and nothing has been printed since.
    pub(crate) just_homed: bool,

    /// How many more line ends pass before rows go out at once again.
    holds_for: usize,
    /// How many more pass before the window closes.
    open_for: usize,
    /// The last row that went out wrapped, so `line` has not ended.
    joining: bool,
    /// The sum of the rows' sizes.
    text: usize,

    /// A row has been erased, or left upwards, since the last LF.
    redrawing: bool,
    /// The width of the terminal, as padded rows have shown it.
    margin: Option<usize>,
    /// The widest line that is known not to wrap.
    fits: usize,
    /// The widest line that the cursor has passed upwards since it last printed.
    passed: usize,

    /// Something has been printed since the losses were last judged.
    printed: bool,
    /// The same, since the rows of a wrapped line were last searched together for secrets.
    unsearched: bool,
    lost: Vec<Lost>,
    lost_text: usize,
    next_id: u64,
}

impl Rows {
    pub(crate) fn new(options: &Options) -> Self {
        let size = options.size_known.then_some(options.size);
        Self {
            line: Editor::default(),
            window: Window::default(),
            cursor: 0,
            top: 0,
            size,
            width: size.map(|size| size.cols().into()),
            height: size.map_or(LEAST_HEIGHT, |size| size.rows().into()),
            region: None,
            saved: (0, 0),
            cleared_at: None,
            blank_above: 0,
            has_top: false,
            top_is_guess: false,
            clips: false,
            just_homed: false,
            holds_for: 0,
            open_for: 0,
            joining: false,
            text: 0,
            redrawing: false,
            margin: None,
            fits: NARROWEST,
            passed: 0,
            printed: false,
            unsearched: false,
            lost: Vec::new(),
            lost_text: 0,
            next_id: 0,
        }
    }

    /// The cursor's row.
    #[inline]
    pub(crate) fn editor(&mut self) -> &mut Editor {
        if self.window.is_empty() { &mut self.line } else { &mut self.window[self.cursor].editor }
    }

    /// Whether a line goes out at its end just as it was printed.
    #[inline]
    pub(crate) fn passes_through(&self) -> bool {
        self.window.is_empty() && !(self.redrawing && self.size.is_some())
    }

    /// Whether the open line is all there is, and has nothing left to judge.
    pub(crate) fn is_simple(&self) -> bool {
        self.passes_through() && self.line.is_simple()
    }

    /// The width at which text wraps, if that is known.
    pub(crate) fn width(&self) -> Option<usize> {
        self.width
    }

    /// Prints text that holds no LF.
    #[inline]
    pub(crate) fn print(
        &mut self,
        mut text: &str,
        kind: Kind,
        style: Style,
        mut source: Span,
        writer: &mut Writer,
    ) {
        while !text.is_empty() {
            let mut len = text.len();
            if !self.window.is_empty() {
                let room = self.room();
                if kind == Kind::Text {
                    // A character that overwrites takes as much room as a tab at most. Near the
                    // limit, each changes the room in its own way.
                    let editor = self.editor();
                    len = match editor.appends() {
                        true => text.floor_char_boundary(room),
                        false => {
                            let used = editor.size().max(editor.column());
                            let sure = text.floor_char_boundary(MAX_ROW.saturating_sub(used) / TAB);
                            sure.max(text.ceil_char_boundary(1))
                        }
                    };
                }
                if len == 0 || len > room {
                    self.overflow(writer);
                    continue;
                }
                self.note_print(writer);
            }
            let part;
            (part, source) = split_source(source, text.len(), len);
            self.editor().print(&text[..len], kind, style, part, writer);
            if self.clips {
                self.editor().clipped_at = Some(self.width().unwrap_or(NARROWEST));
            }
            text = &text[len..];
        }
    }

    /// How many more bytes the cursor's row takes. Text that overwrites may make it larger too.
    fn room(&mut self) -> usize {
        let editor = self.editor();
        let overwrites = !editor.appends() && editor.column() < editor.width();
        let most = if overwrites { 2 * MAX_ROW } else { MAX_ROW };
        most.saturating_sub(editor.size())
    }

    pub(crate) fn new_frame(&mut self, writer: &mut Writer) {
        self.wrap(writer);
        self.offer_wrapped_rows(writer);
        self.editor().new_frame();
        self.collect_losses(writer);
    }

    pub(crate) fn shift(&mut self, movement: Move, writer: &mut Writer) {
        self.wrap(writer);
        self.offer_wrapped_rows(writer);
        self.just_homed = false;
        let width = self.width();
        self.editor().shift(movement, width, writer);
        self.collect_losses(writer);
    }

    pub(crate) fn edit(&mut self, edit: Edit, writer: &mut Writer) {
        if edit == Edit::EraseRight && self.editor().appends() {
            // There is nothing to the right. Compilers print this after each colour.
            return self.editor().losses.covered.clear();
        }
        if self.editor().is_emptied_by(edit) {
            self.redrawing = true;
            self.wrap_padded(writer);
        }
        self.wrap(writer);
        if self.window.is_empty() {
            let width = self.width();
            return self.line.edit(edit, width, writer);
        }
        self.offer_wrapped_rows(writer);
        self.edit_row(self.cursor, edit, writer);
        self.collect_losses(writer);
    }

    /// Ends the line with `end`, which is LF or the data view's CR LF.
    #[inline]
    pub(crate) fn line_feed(&mut self, end: &str, source: Span, writer: &mut Writer) {
        if !self.passes_through() {
            self.wrap_before_line_end(writer);
        }
        self.redrawing = false;
        if self.window.is_empty() {
            self.line.finish_line(writer);
            return writer.line_end(end, source);
        }
        self.offer_wrapped_rows(writer);
        self.just_homed = false;
        self.window[self.cursor].end = Some(source);
        self.step_down(0, writer);
        self.count_line(writer);
    }

    /// Ends the stream.
    pub(crate) fn finish(&mut self, writer: &mut Writer) {
        self.close(writer);
        self.line.finish_line(writer);
    }

    /// The first raw byte that may still become text, shown or withheld.
    pub(crate) fn earliest_source(&self) -> Option<u64> {
        let held = self.window.iter().filter_map(|line| line.earliest_source());
        let lost = self.lost.iter().filter_map(|lost| lost.text.row.earliest_source());
        held.chain(lost).chain(self.line.earliest_source()).min()
    }

    /// The same for the rows that have gone out and are still in the window.
    pub(crate) fn earliest_recalled_source(&self) -> Option<u64> {
        self.window.iter().filter_map(|line| line.editor.earliest_source()).min()
    }

    fn note_print(&mut self, writer: &mut Writer) {
        self.touch(self.cursor, writer);
        self.window[self.cursor].unmeasured = true;
        self.printed = true;
        self.unsearched = true;
        self.just_homed = false;
        self.passed = 0;
    }

    fn edit_row(&mut self, index: usize, edit: Edit, writer: &mut Writer) {
        self.window[index].measure();
        self.touch(index, writer);
        let width = self.width();
        let line = &mut self.window[index];
        line.editor.edit(edit, width, writer);
        line.continues &= !line.editor.is_empty();
        if index + 1 < self.window.len() {
            self.window[index + 1].continues &= matches!(edit, Edit::Insert(_) | Edit::EraseLeft);
        }
    }
}
