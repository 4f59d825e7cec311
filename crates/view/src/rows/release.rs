//! Opens and closes the window, and writes its rows out.

use ttyward_grammar::Span;

use super::window_row::Written;
use super::{MAX_ROWS, MAX_TEXT, Rows};
use crate::interpret::style::Style;
use crate::line::{Editor, Kind, Row, Shown, Weight};
use crate::text::rule;
use crate::write::Writer;
use crate::write::recent::RECALLABLE;
use crate::{Marker, Output, Piece};

/// The most columns that are kept free for hidden text in a line that is recalled.
const MAX_MARKER_COLUMNS: usize = 120;

impl Rows {
    /// Opens the window, with the open line at its end and the lines before that above it.
    pub(super) fn open(&mut self, writer: &mut Writer) {
        if !self.window.is_empty() {
            return;
        }
        let on_screen = (writer.line_no - self.cleared_at.unwrap_or(1)) as usize;
        let most = if self.size.is_some() { self.height } else { MAX_ROWS };
        let recent = writer.recent_lines(on_screen.min(most - 1));
        // The start of an overlong line has gone out, and nothing can be put before it.
        let mid_line = !recent.text.is_empty() && !recent.text.ends_with('\n');
        if !mid_line {
            self.recall(&recent, on_screen.min(most - 1), writer);
        }
        let mut line = self.new_line();
        line.editor = std::mem::take(&mut self.line);
        line.unmeasured = true;
        self.window.push_back(line);
        let excess = self.window.len().saturating_sub(most);
        self.window.edit_from(0).drain(..excess);
        if self.window.len() > on_screen {
            for _ in 0..self.blank_above.min(most - self.window.len()) {
                self.add_row_above(writer);
            }
        }
        self.cursor = self.window.len() - 1;
        self.top = self.window.len().saturating_sub(self.height);
        self.has_top = self.size.is_some() || self.cleared_at.is_some() || mid_line;
        self.top_is_guess = self.size.is_none() && on_screen >= self.height;
        self.redrawing &= self.size.is_some();
        self.open_for = MAX_ROWS;
        self.printed = false;
        self.passed = 0;
        self.text = 0;
        for index in 0..self.window.len() {
            self.count_text(index);
        }
    }

    /// Puts the last `count` lines of `recent` in the window.
    fn recall(&mut self, recent: &Output, count: usize, writer: &Writer) {
        let text = recent.text.as_str();
        // The first line may have lost its start, by up to a character.
        let is_cut = text.len() + 4 > RECALLABLE;
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count() - usize::from(is_cut);
        let mut end = text.len();
        for (back, line) in text.split_inclusive('\n').rev().take(count.min(lines)).enumerate() {
            let whole = row_of(recent, end - line.len()..end - 1);
            end -= line.len();
            let mut points = self.width().map_or(vec![0], |width| whole.wrap_points(width));
            points.push(whole.text.len());
            for ends in points.windows(2).rev() {
                let mut row = whole.slice(ends[0]..ends[1]);
                let mut line = self.new_line();
                line.continues = ends[0] > 0;
                line.end = Some(Span::default());
                line.width = row.columns();
                let line_no = writer.line_no - 1 - back as u64;
                line.written = Some(Written { text: row.text.clone(), line_no });
                line.editor = Editor::holding(row);
                self.window.edit_from(0).push_front(line);
            }
        }
    }

    /// Adds a row for whatever the terminal showed before the stream.
    pub(super) fn add_row_above(&mut self, writer: &Writer) {
        let mut line = self.new_line();
        line.written = Some(Written { text: String::new(), line_no: writer.line_no });
        self.window.edit_from(0).push_front(line);
        self.cursor += 1;
        self.top += 1;
    }

    /// The number that a row has in the text, or will have if the rows above it stay.
    pub(super) fn line_no_of(&mut self, index: usize, writer: &Writer) -> u64 {
        if let Some(written) = &self.window[index].written {
            return written.line_no;
        }
        let starts = self.window.starts_through(index);
        writer.line_no + (starts + u64::from(self.joining)).saturating_sub(1)
    }

    pub(super) fn count_text(&mut self, index: usize) {
        let line = &mut self.window[index];
        let old = line.resize();
        self.text = self.text + line.size - old;
    }

    /// Writes out what a line end has made final.
    pub(super) fn count_line(&mut self, writer: &mut Writer) {
        self.open_for = self.open_for.saturating_sub(1);
        if self.holds_for == 1 {
            self.judge_all(writer);
        }
        self.holds_for = self.holds_for.saturating_sub(1);
        if self.holds_for > 0 {
            return self.bound_text(writer);
        }
        // Rows that have gone out all do the same, so the second stands for them.
        for index in 0..self.cursor.min(2) {
            self.write_out(index, true, writer);
        }
        for index in self.window.first_unwritten().max(2)..self.cursor {
            self.write_out(index, true, writer);
        }
        if self.open_for == 0 && self.cursor + 1 == self.window.len() && self.editor().is_empty() {
            self.close(writer);
        }
        self.bound_text(writer);
    }

    /// Writes out the rows that no move can reach any more.
    pub(super) fn trim(&mut self, writer: &mut Writer) {
        while self.top > 0 && (self.size.is_some() || self.window.len() > MAX_ROWS) {
            self.write_out(0, true, writer);
            self.text -= self.window.pop_front().map_or(0, |line| line.size);
            self.top -= 1;
            self.cursor -= 1;
            self.has_top = true;
        }
    }

    /// Closes a window that holds too much.
    pub(crate) fn bound_text(&mut self, writer: &mut Writer) {
        if self.text > MAX_TEXT {
            self.close(writer);
        }
    }

    fn judge_all(&mut self, writer: &mut Writer) {
        let holds_for = std::mem::take(&mut self.holds_for);
        self.judge(writer);
        self.holds_for = holds_for;
    }

    /// Writes out every row. The last stays the open line, unless something has ended it.
    pub(super) fn close(&mut self, writer: &mut Writer) {
        if self.window.is_empty() {
            return;
        }
        self.wrap_before_line_end(writer);
        self.judge_all(writer);
        let counts = |&index: &usize| {
            let line = &self.window[index];
            !line.is_blank() || (index < self.cursor && line.end.is_some())
        };
        let len = (0..self.window.len()).rfind(counts).map_or(0, |last| last + 1);
        let ends = len <= self.cursor || self.window[len - 1].end.is_some();
        for index in 0..len {
            self.write_out(index, index + 1 < len || ends, writer);
        }
        if ends {
            self.end_joined(writer);
        }
        self.window.edit_from(0).clear();
        self.joining = false;
        self.cursor = 0;
        self.top = 0;
        self.text = 0;
        self.holds_for = 0;
        self.region = None;
        self.margin = None;
        self.just_homed = false;
        writer.cursor_line = None;
    }

    /// Clears the screen. Its text stays, as it does in the scrollback of many terminals.
    pub(crate) fn clear(&mut self, homes: bool, writer: &mut Writer) {
        self.open(writer);
        let text = self.text_of(self.top..self.window.len(), writer);
        writer.report_clear(&text);
        self.new_page(homes, writer);
    }

    /// Goes on in an empty screen: at its top if the cursor `homes`, and else where it was.
    pub(crate) fn new_page(&mut self, homes: bool, writer: &mut Writer) {
        self.open(writer);
        self.wrap(writer);
        let (row, column) = if homes { (0, 0) } else { (self.cursor - self.top, self.column()) };
        self.close(writer);
        if !self.line.is_empty() || self.line.losses.has_marker() {
            self.line.finish_line(writer);
            writer.line_end("\n", Span::default());
        }
        self.line.release(writer);
        self.redrawing = false;
        self.cleared_at = Some(writer.line_no);
        self.blank_above = row;
        self.line.place(column);
    }

    /// Writes a row, unless it has gone out as it stands. It stays in the window.
    fn write_out(&mut self, index: usize, ends: bool, writer: &mut Writer) {
        let line = &self.window[index];
        if line.written.is_some() && !line.changed && !line.editor.losses.has_marker() {
            if line.rescued.is_empty() {
                return self.end_joined(writer);
            }
        } else if line.original.is_some() {
            self.judge_all(writer);
        }
        let cursor_line = writer.cursor_line.take();
        self.window[index].editor.conclude(writer);
        self.take_deferred(index, writer);
        let line = &self.window[index];
        // Edits of a letter at a time lose no word, and can still leave none.
        if let Some(written) = &line.written
            && Shown::new(&line.editor.row().text).weigh("", &written.text) > Weight::Redraw
        {
            writer.cursor_line = Some(written.line_no);
            writer.report_erased(Weight::Words);
            writer.cursor_line = None;
        }
        let is_due = line.is_due();
        if !(is_due && self.window[index].continues) {
            self.end_joined(writer);
        }
        for row in std::mem::take(&mut self.window[index].rescued) {
            self.line.print_row(&row.trimmed(), writer);
            self.end_line(Span::default(), writer);
        }
        if is_due {
            self.write_row(index, ends, writer);
        }
        self.window[index].changed = false;
        self.count_text(index);
        writer.cursor_line = cursor_line;
    }

    fn write_row(&mut self, index: usize, ends: bool, writer: &mut Writer) {
        let wraps = self.window.get(index + 1).is_some_and(|next| next.continues);
        let line = &mut self.window[index];
        let row = line.editor.row().into_owned();
        if !wraps && (line.padded || line.editor.revisited) {
            self.line.print_row(&row.trimmed(), writer);
        } else {
            self.line.print_row(&row, writer);
        }
        self.line.losses.adopt_marker(&mut line.editor.losses);
        let earlier = line.written.replace(Written { text: row.text, line_no: writer.line_no });
        if earlier.is_some_and(|earlier| !earlier.text.trim().is_empty()) {
            writer.raise(rule::LINE_ADDED);
        }
        let source = line.end.unwrap_or_default();
        self.joining = true;
        if ends && !wraps {
            self.end_line(source, writer);
        }
    }

    fn end_joined(&mut self, writer: &mut Writer) {
        if self.joining {
            self.end_line(Span::default(), writer);
        }
    }

    fn end_line(&mut self, source: Span, writer: &mut Writer) {
        let cursor_line = writer.cursor_line.take();
        self.line.finish_line(writer);
        writer.line_end("\n", source);
        writer.cursor_line = cursor_line;
        self.joining = false;
    }
}

/// A range of text that has gone out, as a row. Its markers have been written, so they only keep
/// their columns.
fn row_of(recent: &Output, range: std::ops::Range<usize>) -> Row {
    let mut row = Row::default();
    let mut start = range.start;
    for piece in Marker::split(&recent.text[range]) {
        match piece {
            Piece::Text(text) => {
                for (part, source) in recent.map.pieces(start..start + text.len()) {
                    row.push(&recent.text[part], Kind::Text, Style::default(), source);
                }
                start += text.len();
            }
            Piece::Marker(marker, spelled) => {
                let blanks = " ".repeat(marker.columns().min(MAX_MARKER_COLUMNS));
                row.push(&blanks, Kind::Text, Style::default(), Span::default());
                start += spelled.len();
            }
        }
    }
    row
}
