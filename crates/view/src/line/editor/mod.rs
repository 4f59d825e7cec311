//! Applies frames and edits to one row.

mod edits;

use std::borrow::Cow;

use ttyward_grammar::Span;

pub(crate) use self::edits::{Edit, Move};
use super::cells::Cells;
use super::columns::text_past;
use super::losses::Losses;
use super::{Kind, MAX_HELD, Row, looks_like_progress, split_source};
use crate::WithheldKind;
use crate::interpret::ci_marks::mark_at_end;
use crate::interpret::style::Style;
use crate::text::rule;
use crate::text::unicode;
use crate::write::Writer;

/// How much of an overlong line stays held, so that what is released is judged in context.
const LOOKAHEAD: usize = 128;
/// The longest line that is cheap to move to the fast path and back.
const SHORT_LINE: usize = 1024;

#[derive(Clone, Default)]
pub(crate) struct Editor {
    /// The row, while it has only been appended to.
    row: Row,
    /// The row, once the cursor has moved within it.
    cells: Option<Box<Cells>>,
    /// A frame has begun, and has neither printed nor moved right.
    fresh: bool,
    /// The column that the cursor was put in, until an edit there needs the cells.
    parked: Option<usize>,
    /// The cursor has come back to the row, so a frame writes over it as on a terminal.
    pub(crate) revisited: bool,
    /// The margin past which a terminal dropped text, since autowrap was off.
    pub(crate) clipped_at: Option<usize>,
    /// It has text that no search for secrets has been offered.
    unsearched: bool,
    /// That text, where it was printed into the cells.
    unsearched_in_cells: Row,
    pub(crate) losses: Losses,
}

impl Editor {
    /// A row that holds `row`, with the cursor at its end.
    pub(crate) fn holding(row: Row) -> Self {
        Self { row, ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.row.text.is_empty() && self.cells.as_ref().is_none_or(|cells| cells.width() == 0)
    }

    /// Whether the line is short, ordinary text with nothing left to judge.
    pub(crate) fn is_simple(&self) -> bool {
        self.cells.is_none()
            && self.parked.is_none()
            && self.clipped_at.is_none()
            && self.losses.previous.text.is_empty()
            && !self.losses.has_marker()
            && self.row.text.len() <= SHORT_LINE
            && self.row.is_plain()
            && unicode::is_ordinary(&self.row.text)
    }

    /// A [simple](Self::is_simple) line, and whether a frame has begun after it.
    pub(crate) fn open_line(&mut self) -> (&mut Row, &mut bool) {
        self.unsearched = true;
        (&mut self.row, &mut self.fresh)
    }

    /// The row as it stands.
    pub(crate) fn row(&self) -> Cow<'_, Row> {
        match &self.cells {
            Some(cells) => Cow::Owned(cells.to_row(true)),
            None => Cow::Borrowed(&self.row),
        }
    }

    /// What the row counts for against a limit on held text.
    pub(crate) fn size(&self) -> usize {
        self.cells.as_ref().map_or(self.row.text.len(), |cells| cells.size())
    }

    /// How many columns its text takes.
    pub(crate) fn width(&mut self) -> usize {
        self.cells.as_ref().map_or_else(|| self.row.columns(), |cells| cells.width())
    }

    /// The cursor's column.
    pub(crate) fn column(&mut self) -> usize {
        match (self.parked, &self.cells) {
            _ if self.fresh => 0,
            (Some(column), _) => column,
            (None, Some(cells)) => cells.cursor,
            (None, None) => self.row.columns(),
        }
    }

    /// Whether a frame has begun, and has not printed yet.
    pub(crate) fn is_fresh(&self) -> bool {
        self.fresh
    }

    /// Whether printing would add to the row's end, as it does where the cursor has never moved.
    pub(crate) fn appends(&self) -> bool {
        !self.fresh && self.parked.is_none() && self.cells.is_none()
    }

    /// The character that was printed last.
    pub(crate) fn last_char(&self) -> Option<char> {
        let is_text = self.row.runs.last().is_some_and(|run| run.kind == Kind::Text);
        match &self.cells {
            _ if self.fresh || self.parked.is_some() => None,
            Some(cells) => cells.last_char(),
            None => self.row.text.chars().next_back().filter(|_| is_text),
        }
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
        if text.is_empty() {
            return;
        }
        // A tab moves over what is there.
        let overlays = self.revisited || self.losses.defers || text.starts_with('\t');
        if self.parked.is_some() || (self.fresh && overlays && !self.is_empty()) {
            self.cells(writer);
        } else if self.fresh {
            self.print_over_frame(writer);
        }
        self.unsearched = true;
        while !text.is_empty() {
            let room = MAX_HELD.saturating_sub(self.size());
            let mut len =
                if kind == Kind::Text { text.floor_char_boundary(room) } else { text.len() };
            if len == 0 || len > room {
                self.release_head(writer);
                continue;
            }
            let part = |len| split_source(source, text.len(), len);
            match &mut self.cells {
                Some(cells) => {
                    len = cells.write(&text[..len], kind, style, part(len).0);
                    if writer.trace {
                        self.unsearched_in_cells.push(&text[..len], kind, style, part(len).0);
                    }
                    self.judge_edits(writer);
                }
                None => self.row.push(&text[..len], kind, style, part(len).0),
            }
            source = part(len).1;
            text = &text[len..];
        }
    }

    pub(crate) fn print_row(&mut self, row: &Row, writer: &mut Writer) {
        for run in &row.runs {
            self.print(&row.text[run.range()], run.kind, run.style, run.source, writer);
        }
    }

    /// Starts a frame that replaces the line if it prints from the first column.
    pub(crate) fn new_frame(&mut self) {
        self.fresh = true;
        self.parked = None;
        if let Some(cells) = &mut self.cells {
            cells.move_to(0);
        }
    }

    /// Puts the cursor in `column`, as it comes from another row.
    pub(crate) fn place(&mut self, column: usize) {
        self.revisited |= !self.is_empty();
        self.new_frame();
        if column > 0 {
            self.fresh = false;
            self.parked = Some(column);
        }
    }

    /// Removes the mark of a CI service that was just printed, and says whether there was one.
    pub(crate) fn remove_mark(&mut self, writer: &mut Writer) -> bool {
        let mark = match &mut self.cells {
            _ if self.fresh || self.parked.is_some() => None,
            Some(cells) => cells.take_mark(),
            None => mark_at_end(self.row.text.as_bytes()).map(|start| self.row.split_off(start)),
        };
        let Some(mark) = mark else { return false };
        self.losses.covered.clear();
        writer.report_marks(1, &mark, 0..mark.text.len());
        true
    }

    /// Takes out the text, which is not lost: the caller puts it back in other rows.
    pub(crate) fn take_row(&mut self, writer: &mut Writer) -> Row {
        self.offer_for_search(writer);
        self.flatten(true, writer);
        self.fresh = false;
        self.parked = None;
        std::mem::take(&mut self.row)
    }

    /// Judges what has been lost so far, against the row as it stands.
    pub(crate) fn judge_losses(&mut self, writer: &mut Writer) {
        if let Some(cells) = &mut self.cells {
            cells.close_edit();
            self.judge_edits(writer);
        }
        if !self.losses.previous.text.is_empty() {
            let in_cells = self.cells.as_ref().map(|cells| cells.to_row(true));
            self.losses.judge_previous(&in_cells.as_ref().unwrap_or(&self.row).text, writer);
        }
    }

    /// Judges all that is left to judge, and gives the row, in which the cursor then has no place.
    #[inline]
    pub(crate) fn conclude(&mut self, writer: &mut Writer) -> &Row {
        self.flatten(true, writer);
        self.losses.judge_previous(&self.row.text, writer);
        self.losses.judge_covered(&mut self.row, writer);
        if let Some(margin) = self.clipped_at.take()
            // The last column is overwritten by whatever comes after it.
            && let past = text_past(&self.row.text, margin.saturating_sub(1))
            && past.chars().nth(1).is_some()
            && past.contains(char::is_alphabetic)
            && !looks_like_progress(&self.row.text)
        {
            writer.raise(rule::CLIPPED);
        }
        self.fresh = false;
        self.parked = None;
        &self.row
    }

    /// Writes all that is held, so that no later edit can touch it.
    #[inline]
    pub(crate) fn release(&mut self, writer: &mut Writer) {
        self.conclude(writer);
        writer.render(&self.row);
        self.row.clear();
        self.revisited = false;
    }

    /// Writes the rest of the line, up to its line end.
    #[inline]
    pub(crate) fn finish_line(&mut self, writer: &mut Writer) {
        self.release(writer);
        self.losses.write_marker(writer);
    }

    /// The first raw byte that held text came from.
    pub(crate) fn earliest_source(&self) -> Option<u64> {
        let in_cells = self.cells.as_ref().and_then(|cells| cells.earliest_source());
        [self.row.earliest_source(), self.losses.previous.earliest_source(), in_cells]
            .into_iter()
            .flatten()
            .min()
    }

    #[cold]
    fn release_head(&mut self, writer: &mut Writer) {
        self.flatten(true, writer);
        self.losses.judge_previous(&self.row.text, writer);
        self.losses.covered.clear();
        let len = writer.render_head(&self.row, self.row.text.len().saturating_sub(LOOKAHEAD));
        self.row = self.row.split_off(len);
    }

    /// An edit may leave a part of a secret that no rule would know, so the row is searched first.
    fn offer_for_search(&mut self, writer: &mut Writer) {
        if !std::mem::take(&mut self.unsearched) || !writer.trace || self.is_empty() {
            return;
        }
        // A long row that is edited again and again is not paid for, but what is new in it always is.
        let row = if self.cells.is_none() || writer.wants_searched(self.size()) {
            self.row()
        } else {
            Cow::Borrowed(&self.unsearched_in_cells)
        };
        writer.unveil(WithheldKind::Redraw, &row, row.text.len());
        self.unsearched_in_cells.clear();
    }

    /// The row as cells, with the cursor in its place.
    fn cells(&mut self, writer: &mut Writer) -> &mut Cells {
        self.offer_for_search(writer);
        let cells = self.cells.get_or_insert_with(|| Cells::from_row(&self.row).into());
        self.row.clear();
        if std::mem::take(&mut self.fresh) {
            cells.move_to(0);
        } else if let Some(column) = self.parked.take() {
            cells.move_to(column);
        }
        cells
    }

    #[inline]
    fn flatten(&mut self, aligned: bool, writer: &mut Writer) {
        if let Some(cells) = &mut self.cells {
            cells.close_edit();
            self.row = cells.to_row(aligned);
            if cells.kept_under_strike {
                writer.raise(rule::SCREEN_REWRITE);
            }
            self.judge_edits(writer);
            self.cells = None;
            self.unsearched_in_cells.clear();
        }
    }

    fn print_over_frame(&mut self, writer: &mut Writer) {
        self.flatten(false, writer);
        if !self.row.text.is_empty() {
            self.losses.covered.clone_from(&self.row.text);
        }
        self.lose_frame(writer);
    }

    fn lose_frame(&mut self, writer: &mut Writer) {
        let len = self.row.text.len();
        self.losses.lose_frame(&mut self.row, writer);
        self.row.clear();
        self.row.text.reserve(len);
        self.fresh = false;
        self.clipped_at = None;
    }

    fn judge_edits(&mut self, writer: &mut Writer) {
        let Some(cells) = self.cells.as_mut().filter(|cells| !cells.losses.is_empty()) else {
            return;
        };
        for loss in cells.losses.drain(..) {
            self.losses.judge(loss.row, loss.before, &loss.now, writer);
        }
    }
}
