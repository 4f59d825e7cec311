//! Splits a line into the rows that a terminal wrapped it into.
//!
//! Printing never wraps. A line is split only when something else is about to happen in it, and
//! its rows are joined again as they go out.

use ttyward_grammar::Span;

use super::Rows;
use super::padding::{self, PADDING, USUAL_LEAST};
use crate::WithheldKind;
use crate::line::Row;
use crate::line::columns::NARROWEST;
use crate::line::redraw::{is_superseded, names};
use crate::write::Writer;

/// How much of the text before the open line is searched for an earlier frame of it.
const RECENT: usize = 1024;
/// How much of the rows above and below is searched for secrets together with a row.
const SECRET_REACH: usize = 1024;

impl Rows {
    /// Splits the cursor's line at the width of the terminal, if that is known.
    #[inline]
    pub(super) fn wrap(&mut self, writer: &mut Writer) {
        if let Some(width) = self.width() {
            self.split(width, writer);
        }
    }

    /// The same, or at the margin that padded rows have shown, while more of them are likely.
    pub(super) fn wrap_before_line_end(&mut self, writer: &mut Writer) {
        if let Some(width) = self.width().or(self.margin.filter(|_| self.redrawing)) {
            self.split(width, writer);
        }
    }

    /// Splits the cursor's line where it is made of rows that were padded to an unknown margin.
    pub(super) fn wrap_padded(&mut self, writer: &mut Writer) {
        let columns = self.editor().width();
        let is_new = self.window.get(self.cursor).is_none_or(|line| line.unmeasured);
        if self.width.is_some() || columns < 2 * NARROWEST || !is_new {
            return;
        }
        if let Some(margin) = self.margin.filter(|&margin| columns.is_multiple_of(margin)) {
            return self.split(margin, writer);
        }
        let size = self.editor().size();
        if !self.window.is_empty() && !writer.affords(size) {
            return;
        }
        let text = self.editor().row().text.clone();
        let Some(found) = padding::find(&text) else { return };
        if found.first_row.is_some_and(|row| self.repeats_last_row(row, writer)) {
            return;
        }
        self.open(writer);
        self.redrawing = true;
        self.fits = found.width;
        self.margin = found.first_row.is_none().then_some(found.width);
        self.split(found.width, writer);
    }

    /// Whether `text` is a later frame of the row above. It is then half of one wide row.
    fn repeats_last_row(&self, text: &str, writer: &Writer) -> bool {
        let above = match self.cursor.checked_sub(1) {
            Some(index) => self.window[index].editor.row().text.clone(),
            None => writer.recent(RECENT).text.lines().next_back().unwrap_or_default().to_owned(),
        };
        is_superseded(text, &names(&above).collect())
    }

    /// Call before a line editor's CR. At the margin, readline prints a blank to force the wrap,
    /// and then a CR to go back over it.
    pub(crate) fn learn_width_from_prompt(&mut self) {
        let is_unknown = self.width.is_none();
        let editor = self.editor();
        if is_unknown && editor.appends() && editor.last_char() == Some(' ') {
            self.width = Some(editor.width() - 1).filter(|&width| width >= USUAL_LEAST);
        }
    }

    /// Call before an edit or a move. It may damage a secret that lies across a wrap, so that no rule
    /// would know the rest. So the rows of the cursor's line are first searched as one.
    #[inline]
    pub(super) fn offer_wrapped_rows(&mut self, writer: &mut Writer) {
        if !std::mem::take(&mut self.unsearched) || !writer.trace || self.window.is_empty() {
            return;
        }
        let (mut first, mut above) = (self.cursor, 0);
        while first > 0 && self.window[first].continues && above < SECRET_REACH {
            first -= 1;
            above += self.window[first].editor.size();
        }
        let (mut last, mut below) = (self.cursor, 0);
        while let Some(next) = self.window.get(last + 1)
            && next.continues
            && below < SECRET_REACH
        {
            last += 1;
            below += next.editor.size();
        }
        if first < last && writer.wants_searched(above + self.editor().size() + below) {
            let mut joined = Row::default();
            for line in self.window.range(first..=last) {
                joined.append(&line.editor.row());
            }
            writer.unveil(WithheldKind::Redraw, &joined, joined.text.len());
        }
    }

    /// Makes room for more text in a row that is full.
    #[cold]
    pub(super) fn overflow(&mut self, writer: &mut Writer) {
        let size = self.editor().size();
        self.wrap_before_line_end(writer);
        if self.editor().size() >= size {
            self.step_down(0, writer);
            self.window[self.cursor].continues = true;
            // The text goes after whatever the row has, so that this cannot repeat.
            self.make_room(writer);
        }
        self.bound_text(writer);
    }

    fn make_room(&mut self, writer: &mut Writer) {
        if !self.editor().is_empty() {
            self.edit_row(self.cursor, crate::line::Edit::EraseAll, writer);
        }
    }

    fn split(&mut self, width: usize, writer: &mut Writer) {
        let editor = self.editor();
        let (columns, fresh) = (editor.width(), editor.is_fresh());
        if columns <= width || editor.clipped_at.is_some() || !(fresh || editor.column() >= columns)
        {
            return;
        }
        let redrawing = self.redrawing;
        self.open(writer);
        self.redrawing = redrawing;
        let whole = self.editor().take_row(writer);
        let mut points = whole.wrap_points(width);
        points.push(whole.text.len());
        for (index, ends) in points.windows(2).enumerate() {
            if index > 0 {
                // A program that redraws pads each row, and counts on the wrap as its line end.
                let padded = redrawing && whole.text[points[index - 1]..ends[0]].ends_with(PADDING);
                let line = &mut self.window[self.cursor];
                line.padded = padded;
                line.end = padded.then(Span::default);
                self.step_down(0, writer);
                self.window[self.cursor].continues = !padded;
            }
            self.note_print(writer);
            self.editor().print_row(&whole.slice(ends[0]..ends[1]), writer);
        }
        if fresh {
            self.editor().new_frame();
        }
    }
}
