//! Applies frames and in-line edits, and judges what they remove.

use ttyward_grammar::Span;
use unicode_segmentation::UnicodeSegmentation;

use super::cells::{Cells, LAST_EMPTY_COLUMN};
use super::redraw::{is_evident_redraw, is_redraw};
use super::{Kind, MAX_HELD, Row};
use crate::style::Style;
use crate::writer::Writer;
use crate::{WithheldKind, rule, unicode};

/// How much of an overlong line stays held, so that what is released is judged in context.
const LOOKAHEAD: usize = 128;
/// The longest line that is cheap to move to the express lane and back.
const SHORT_LINE: usize = 1024;

/// A move of the cursor within the line.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    Backspace,
    Left(usize),
    Right(usize),
    To(usize),
}

#[derive(Default)]
pub(crate) struct Editor {
    /// The line, while it has only been appended to.
    row: Row,
    /// The line, once the cursor has moved within it.
    cells: Option<Cells>,
    /// A frame has begun, and has neither printed nor moved right.
    fresh: bool,
    /// The last frame that was lost, if it can be judged only when its successor is complete.
    previous: Row,
    /// The characters lost on this line other than by a redraw, and their source.
    overwritten: Option<(usize, Span)>,
}

impl Editor {
    pub(crate) fn is_empty(&self) -> bool {
        self.row.text.is_empty() && self.cells.as_ref().is_none_or(|cells| cells.width() == 0)
    }

    /// Whether the line is short, ordinary text with nothing left to judge.
    pub(crate) fn is_simple(&self) -> bool {
        self.cells.is_none()
            && self.previous.text.is_empty()
            && self.overwritten.is_none()
            && self.row.text.len() <= SHORT_LINE
            && self.row.is_plain()
            && unicode::is_ordinary(&self.row.text)
    }

    /// A [simple](Self::is_simple) line, and whether a frame has begun after it.
    pub(crate) fn open_line(&mut self) -> (&mut Row, &mut bool) {
        (&mut self.row, &mut self.fresh)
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
        if self.fresh && !text.is_empty() {
            self.lose_frame(writer);
        }
        while let Some(first) = text.chars().next() {
            let room = MAX_HELD
                .saturating_sub(self.cells.as_ref().map_or(self.row.text.len(), Cells::size));
            let len = match kind {
                Kind::Text if self.cells.is_some() => first.len_utf8(),
                Kind::Text => text.floor_char_boundary(room),
                _ => text.len(),
            };
            if len == 0 || len > room {
                self.release_head(writer);
                continue;
            }
            // Only a run of UTF-8 is ever split, and it matches its source byte for byte.
            let part = if len == text.len() { source } else { Span::at(source.start, len) };
            match &mut self.cells {
                Some(cells) => {
                    cells.write(&text[..len], kind, style, part);
                    self.judge_edits(writer);
                }
                None => self.row.push(&text[..len], kind, style, part),
            }
            (text, source.start) = (&text[len..], part.end);
        }
    }

    /// Starts a frame that replaces the line if it prints from the first column.
    pub(crate) fn new_frame(&mut self) {
        self.fresh = true;
        if let Some(cells) = &mut self.cells {
            cells.move_to(0);
        }
    }

    pub(crate) fn shift(&mut self, movement: Move) {
        if self.fresh && matches!(movement, Move::Backspace | Move::Left(_)) {
            return;
        }
        let cells = self.edit();
        match movement {
            Move::Backspace => cells.backspace(),
            Move::Left(count) => cells.move_to(cells.cursor.saturating_sub(count)),
            Move::Right(count) => cells.move_to(cells.cursor + count),
            Move::To(column) => cells.move_to(column),
        }
    }

    /// Erases in the line as `CSI K` does: 0 from the cursor, 1 up to it, 2 all.
    pub(crate) fn erase(&mut self, extent: u16, writer: &mut Writer) {
        match extent {
            0 | 2 if self.fresh => {
                self.lose_frame(writer);
                self.fresh = true;
            }
            0 if self.cells.is_none() => {}
            0 | 1 => {
                let fresh = self.fresh;
                let cells = self.edit();
                let cursor = cells.cursor;
                cells.erase(if extent == 0 { cursor..=usize::MAX } else { 0..=cursor });
                self.fresh = fresh;
                self.judge_edits(writer);
            }
            2 => {
                let column = match &self.cells {
                    Some(cells) => cells.cursor,
                    None if self.row.text.is_ascii() => self.row.text.len(),
                    None => self.row.text.graphemes(true).take(LAST_EMPTY_COLUMN).count(),
                };
                self.lose_frame(writer);
                if column > 0 {
                    self.edit().move_to(column);
                }
            }
            _ => {}
        }
    }

    /// Erases `count` columns from the cursor, as `CSI X` does.
    pub(crate) fn erase_ahead(&mut self, count: usize, writer: &mut Writer) {
        if self.fresh || self.cells.is_some() {
            let cells = self.edit();
            cells.erase(cells.cursor..cells.cursor + count);
            self.judge_edits(writer);
        }
    }

    /// Writes all that is held, so that no later edit can touch it.
    #[inline]
    pub(crate) fn release(&mut self, writer: &mut Writer) {
        self.flatten(true, writer);
        self.judge_previous(writer);
        writer.render(&self.row);
        self.row.clear();
        self.fresh = false;
    }

    /// Writes the rest of the line, up to its line end.
    #[inline]
    pub(crate) fn finish_line(&mut self, writer: &mut Writer) {
        self.release(writer);
        if let Some((chars, source)) = self.overwritten.take() {
            writer.marker(format_args!("overwritten: {chars} chars"), source);
        }
    }

    /// The first raw byte that held text came from.
    pub(crate) fn earliest_source(&self) -> Option<u64> {
        let runs = self.row.runs.iter().chain(&self.previous.runs);
        runs.filter(|run| !run.source.is_empty())
            .map(|run| run.source.start)
            .chain(self.cells.as_ref().and_then(Cells::earliest_source))
            .min()
    }

    pub(crate) fn has_losses(&self) -> bool {
        self.overwritten.is_some()
    }

    #[cold]
    fn release_head(&mut self, writer: &mut Writer) {
        self.flatten(true, writer);
        self.judge_previous(writer);
        let len = writer.render_head(&self.row, self.row.text.len().saturating_sub(LOOKAHEAD));
        self.row.drop_head(len);
    }

    fn edit(&mut self) -> &mut Cells {
        let cells = self.cells.get_or_insert_with(|| Cells::from_row(&self.row));
        self.row.clear();
        if std::mem::take(&mut self.fresh) {
            cells.move_to(0);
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
        }
    }

    fn lose_frame(&mut self, writer: &mut Writer) {
        self.flatten(false, writer);
        if !self.row.is_blank() {
            self.judge_previous(writer);
            if is_evident_redraw(&self.row.text) {
                report_loss(&self.row, true, &mut self.overwritten, writer);
            } else {
                std::mem::swap(&mut self.previous, &mut self.row);
            }
        }
        self.row.clear();
        self.fresh = false;
    }

    #[inline]
    fn judge_previous(&mut self, writer: &mut Writer) {
        if !self.previous.text.is_empty() {
            let redraw = is_redraw("", &self.previous.text, &self.row.text);
            report_loss(&self.previous, redraw, &mut self.overwritten, writer);
            self.previous.clear();
        }
    }

    fn judge_edits(&mut self, writer: &mut Writer) {
        for loss in self.cells.iter_mut().flat_map(|cells| cells.losses.drain(..)) {
            report_loss(
                &loss.row,
                is_redraw(&loss.before, &loss.row.text, &loss.now),
                &mut self.overwritten,
                writer,
            );
        }
    }
}

fn report_loss(
    lost: &Row,
    redraw: bool,
    overwritten: &mut Option<(usize, Span)>,
    writer: &mut Writer,
) {
    if writer
        .report_loss(lost, if redraw { WithheldKind::Redraw } else { WithheldKind::Overwritten })
    {
        let source = lost.source_of(0..lost.text.len());
        let (chars, earlier) = overwritten.unwrap_or((0, source));
        *overwritten = Some((chars + lost.text.chars().count(), earlier.join(source)));
    }
}
