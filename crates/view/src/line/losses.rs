//! What one row has lost, from the moment that it goes to the marker at the row's end.

use ttyward_grammar::Span;

use super::Row;
use super::redraw::{Shown, Weight, has_verdict, is_evident_redraw};
use crate::Marker;
use crate::WithheldKind;
use crate::text::rule;
use crate::write::Writer;

/// How much of the text before a row is searched for a verdict that the row lost.
const RECENT: usize = 2048;

/// Lost words that only the rows around them can excuse.
#[derive(Clone)]
pub(crate) struct Deferred {
    pub(crate) row: Row,
    /// The text to their left.
    pub(crate) before: String,
}

#[derive(Clone, Default)]
pub(crate) struct Losses {
    /// The last frame that was lost, if it can be judged only when its successor is complete.
    pub(crate) previous: Row,
    /// The last frame that was printed over and not erased. A terminal still shows its end, where
    /// the next is shorter.
    pub(crate) covered: String,
    /// The characters lost other than by a redraw, and their source.
    marker: Option<(usize, Span)>,
    /// The row is one of several in a display, so lost words go to `deferred`.
    pub(crate) defers: bool,
    pub(crate) deferred: Vec<Deferred>,
}

impl Losses {
    pub(crate) fn has_marker(&self) -> bool {
        self.marker.is_some()
    }

    /// Takes a whole frame, and leaves `frame` with anything in it.
    pub(super) fn lose_frame(&mut self, frame: &mut Row, writer: &mut Writer) {
        if frame.is_blank() {
            return;
        }
        self.judge_previous(&frame.text, writer);
        if is_evident_redraw(&frame.text) {
            self.report(frame, Weight::Redraw, writer);
        } else {
            std::mem::swap(&mut self.previous, frame);
        }
    }

    /// Judges the frame before the one that reads `now`.
    #[inline]
    pub(super) fn judge_previous(&mut self, now: &str, writer: &mut Writer) {
        if !self.previous.text.is_empty() {
            let previous = std::mem::take(&mut self.previous);
            self.judge(previous, String::new(), now, writer);
        }
    }

    pub(super) fn judge(&mut self, row: Row, before: String, now: &str, writer: &mut Writer) {
        let mut weight = Shown::new(now).weigh(&before, &row.text);
        if weight > Weight::Redraw && self.defers {
            return self.deferred.push(Deferred { row, before });
        }
        // A status line may repeat a warning that was just printed above it.
        if weight == Weight::Verdict && writer.affords(RECENT) {
            let wider = format!("{}\n{now}", writer.recent(RECENT).text);
            weight = Shown::new(&wider).weigh(&before, &row.text);
            if weight == Weight::Redraw && !super::looks_like_progress(&row.text) {
                weight = Weight::Words;
            }
        }
        self.report(&row, weight, writer);
    }

    fn report(&mut self, lost: &Row, weight: Weight, writer: &mut Writer) {
        if writer.report_loss(lost, weight, WithheldKind::Overwritten) > Weight::Redraw {
            self.mark(lost);
        }
    }

    /// Has the row's marker count `lost`.
    pub(crate) fn mark(&mut self, lost: &Row) {
        self.add_to_marker(lost.text.chars().count(), lost.source_of(0..lost.text.len()));
    }

    fn add_to_marker(&mut self, chars: usize, source: Span) {
        let (earlier_chars, earlier) = self.marker.unwrap_or((0, source));
        self.marker = Some((earlier_chars + chars, earlier.join(source)));
    }

    /// Takes over the marker of a row that is joined to this one.
    pub(crate) fn adopt_marker(&mut self, other: &mut Self) {
        if let Some((chars, source)) = other.marker.take() {
            self.add_to_marker(chars, source);
        }
    }

    /// Marks whole words of the covered frame that a terminal still shows to the right of `row`.
    #[inline]
    pub(super) fn judge_covered(&mut self, row: &mut Row, writer: &mut Writer) {
        if self.covered.is_empty() {
            return;
        }
        let covered = std::mem::take(&mut self.covered);
        let words = super::columns::words_past(&covered, row.columns());
        if !self.has_marker() && !Shown::new(&row.text).has_words_of(words) {
            let weight = if has_verdict(words) { Weight::Verdict } else { Weight::Words };
            writer.raise_loss(weight, rule::LOST_WORDS, rule::LOST_VERDICT);
            self.add_to_marker(words.chars().count(), Span::default());
        }
    }

    #[inline]
    pub(super) fn write_marker(&mut self, writer: &mut Writer) {
        if let Some((chars, source)) = self.marker.take() {
            writer.marker(Marker::Overwritten(chars as u64), source);
        }
    }
}
