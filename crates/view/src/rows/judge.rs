//! Judges what a redraw of several rows lost.
//!
//! Words move from row to row, as when a line of log pushes a display down. So a row's lost words
//! wait until the redraw is complete, which is at the next move up, and are then looked for in all
//! the rows that it touched.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::Rows;
use crate::WithheldKind;
use crate::line::redraw::{has_verdict, is_superseded, names};
use crate::line::{Deferred, Row, Shown, Weight, has_words};
use crate::write::Writer;

/// The most lost text that waits to be judged.
const MAX_LOST: usize = 32 * 1024;

/// Words that a row of the window lost.
#[derive(Clone)]
pub(super) struct Lost {
    pub(super) text: Deferred,
    line_id: u64,
    line_no: u64,
    /// They are in the text all the same, as they had gone out or were rescued.
    kept: bool,
    /// A terminal may not have lost them.
    in_doubt: bool,
}

impl Rows {
    fn is_in_doubt(&self, index: usize) -> bool {
        let line = &self.window[index];
        self.size.is_none() && (line.under_guess || line.passed > self.fits)
    }

    /// Call before a row is printed on or edited.
    pub(super) fn touch(&mut self, index: usize, writer: &mut Writer) {
        let decides = self.is_in_doubt(index) || self.window[index].width > self.fits;
        let holds = self.holds_for > 0;
        let line = &mut self.window[index];
        line.changed = true;
        line.editor.losses.defers = holds;
        if !std::mem::replace(&mut line.touched, true)
            && holds
            && decides
            && self.size.is_none()
            && !line.editor.is_empty()
            && writer.affords(line.editor.size())
        {
            line.original = Some(line.editor.row().into_owned());
        }
    }

    /// Takes the words that the cursor's row has lost, and keeps their amount bounded.
    #[inline]
    pub(super) fn collect_losses(&mut self, writer: &mut Writer) {
        if !self.window.is_empty() {
            self.take_deferred(self.cursor, writer);
            if self.lost_text > MAX_LOST {
                self.judge(writer);
            }
        }
    }

    pub(super) fn take_deferred(&mut self, index: usize, writer: &Writer) {
        if self.window[index].editor.losses.deferred.is_empty() {
            return;
        }
        for text in std::mem::take(&mut self.window[index].editor.losses.deferred) {
            let line = &self.window[index];
            let was_written =
                line.written.as_ref().is_some_and(|it| it.text.contains(text.row.text.trim()));
            self.lost_text += text.row.text.len() + text.before.len();
            let (line_id, line_no) = (line.id, self.line_no_of(index, writer));
            self.lost.push(Lost {
                line_id,
                line_no,
                kept: was_written,
                in_doubt: self.is_in_doubt(index),
                text,
            });
        }
    }

    pub(super) fn judge(&mut self, writer: &mut Writer) {
        let touched = self.window.touched();
        // The next redraw may have begun by erasing the cursor's row, which was part of this one.
        let erased = Some(self.cursor).filter(|_| self.holds_for > 0 && self.editor().is_empty());
        for &index in &touched {
            if erased != Some(index) {
                self.window[index].editor.judge_losses(writer);
            }
            self.take_deferred(index, writer);
        }
        let has_originals = touched.iter().any(|&index| self.window[index].original.is_some());
        if has_originals || !self.lost.is_empty() {
            let now = self.text_of(touched.iter().copied(), writer);
            self.rescue(&touched, &now, writer);
            self.report_losses(&now, writer);
        }
        for index in touched {
            let line = &mut self.window[index];
            line.touched = !line.editor.losses.previous.text.is_empty();
            self.count_text(index);
        }
    }

    /// The text of some rows. It is empty if the input has not paid for it.
    pub(super) fn text_of(&self, rows: impl Iterator<Item = usize>, writer: &mut Writer) -> String {
        let mut text = String::new();
        for index in rows {
            let editor = &self.window[index].editor;
            let wraps = self.window.get(index + 1).is_some_and(|next| next.continues);
            if !writer.affords(editor.size() + editor.losses.previous.text.len()) {
                break;
            }
            let end = if wraps { "" } else { "\n" };
            text.extend([&editor.losses.previous.text, end, &editor.row().text, end]);
        }
        text
    }

    /// Keeps each row in doubt whose words are not in `now`, and learns from those whose words are.
    fn rescue(&mut self, touched: &[usize], now: &str, writer: &mut Writer) {
        let now = LazyCell::new(|| FxHashSet::from_iter(names(now)));
        let mut rescued: Vec<Row> = Vec::new();
        let mut is_first = true;
        let (Some(&first), Some(&last)) = (touched.first(), touched.last()) else { return };
        for index in first..=last {
            let line = &mut self.window[index];
            rescued.append(&mut line.rescued);
            let Some(mut original) = line.original.take().filter(|row| !row.is_blank()) else {
                continue;
            };
            // The display is where it was, so the program counted no wrap on its way up.
            let columns = original.columns();
            if std::mem::take(&mut is_first)
                && line.passed.max(columns) > self.fits
                && has_words(&original.text)
                && is_superseded(&original.text, &names(&line.editor.row().text).collect())
            {
                self.fits = self.fits.max(line.passed).max(columns);
            }
            let is_written = line.written.as_ref().is_some_and(|it| it.text == original.text);
            let id = line.id;
            // A terminal that wrapped a long error has erased only some of its rows.
            let is_long_error = columns > self.fits && has_verdict(&original.text);
            let is_in_doubt = self.is_in_doubt(index) || is_long_error;
            if is_in_doubt && !is_written && !is_superseded(&original.text, &now) {
                self.lost.retain(|lost| {
                    lost.line_id != id || !original.text.contains(lost.text.row.text.trim())
                });
                writer.report_erased(Weight::Words);
                rescued.push(original);
            }
            self.window[index].under_guess = false;
        }
        self.window[first].rescued = rescued;
    }

    fn report_losses(&mut self, now: &str, writer: &mut Writer) {
        let shown = Shown::new(now);
        let weigh =
            |shown: &Shown<'_>, lost: &Lost| shown.weigh(&lost.text.before, &lost.text.row.text);
        let mut weights = Vec::from_iter(self.lost.iter().map(|lost| weigh(&shown, lost)));
        if weights.contains(&Weight::Verdict) {
            // A verdict may have been printed for good, anywhere above its display.
            let held = (0..self.window.len()).rev().filter(|&it| self.window[it].is_due());
            let all = self.text_of(held, writer);
            let all = Shown::new(&all);
            for (weight, lost) in weights.iter_mut().zip(&self.lost) {
                if *weight == Weight::Verdict {
                    *weight = weigh(&all, lost);
                }
            }
        }
        self.lost_text = 0;
        let cursor_line = writer.cursor_line;
        for (lost, weight) in std::mem::take(&mut self.lost).into_iter().zip(weights) {
            writer.cursor_line = Some(lost.line_no);
            if lost.kept {
                writer.report_erased(if lost.in_doubt {
                    weight.min(Weight::Words)
                } else {
                    weight
                });
            } else if writer.report_loss(&lost.text.row, weight, WithheldKind::Overwritten)
                == Weight::Verdict
            {
                let index = self.window.iter().position(|line| line.id == lost.line_id);
                self.window[index.unwrap_or(self.cursor)].editor.losses.mark(&lost.text.row);
            }
        }
        writer.cursor_line = cursor_line;
    }
}
