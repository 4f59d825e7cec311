//! A line's text, with the style and source of each run.

use std::ops::Range;

use ttyward_grammar::Span;
use unicode_segmentation::UnicodeSegmentation;

use super::columns::{advance, is_printable_ascii};
use crate::interpret::style::Style;

/// What the text of a run stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    /// Invalid bytes, each held as the character with its number.
    Bytes,
    /// C0 controls and DEL that get a marker.
    Controls,
    /// The words of one marker of ours.
    Marker,
}

#[derive(Clone, Copy)]
pub(crate) struct Run {
    start: usize,
    end: usize,
    pub(crate) kind: Kind,
    pub(crate) style: Style,
    pub(crate) source: Span,
}

impl Run {
    #[inline]
    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub(super) fn is_literal(&self) -> bool {
        self.kind != Kind::Marker && self.source.len() == self.range().len() as u64
    }

    /// The source of `part`, a range of the row within this run.
    #[inline]
    pub(crate) fn source_of(&self, part: &Range<usize>) -> Span {
        if self.is_literal() {
            Span::at(self.source.start + (part.start - self.start) as u64, part.len())
        } else {
            self.source
        }
    }
}

pub(crate) fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte == b' ' || byte == b'\t')
}

#[derive(Clone, Default)]
pub(crate) struct Row {
    pub(crate) text: String,
    pub(crate) runs: Vec<Run>,
    /// How many bytes have been measured, and the columns that they take.
    measured: (usize, usize),
}

impl Row {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &str, kind: Kind, style: Style, source: Span) {
        let run =
            Run { start: self.text.len(), end: self.text.len() + text.len(), kind, style, source };
        self.text.push_str(text);
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some(last)
                if last.source.end == source.start
                    && (last.kind, last.style) == (kind, style)
                    && last.is_literal()
                    && run.is_literal() =>
            {
                last.end = run.end;
                last.source.end = source.end;
            }
            _ => self.runs.push(run),
        }
    }

    #[inline]
    pub(crate) fn append(&mut self, other: &Row) {
        for run in &other.runs {
            self.push(&other.text[run.range()], run.kind, run.style, run.source);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.runs.clear();
        self.measured = (0, 0);
    }

    /// How many columns it takes. Each byte is measured once.
    pub(crate) fn columns(&mut self) -> usize {
        let (from, mut column) = self.measured;
        for (piece, run) in self.pieces(from..self.text.len()) {
            column = advance(column, &self.text[piece], run.kind);
        }
        self.measured = (self.text.len(), column);
        column
    }

    pub(crate) fn is_blank(&self) -> bool {
        is_blank(self.text.as_bytes())
    }

    /// Whether all of it is text that a person would see.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.runs.iter().all(|run| run.kind == Kind::Text && !run.style.hides())
    }

    /// The parts of `range` that lie in one run each.
    #[inline]
    pub(crate) fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Run)> {
        let first = self.runs.partition_point(|run| run.end <= range.start);
        let pieces = self.runs[first..]
            .iter()
            .map(move |run| (run.start.max(range.start)..run.end.min(range.end), run));
        pieces.take_while(|(piece, _)| !piece.is_empty())
    }

    pub(crate) fn source_of(&self, range: Range<usize>) -> Span {
        self.pieces(range)
            .map(|(piece, run)| run.source_of(&piece))
            .reduce(Span::join)
            .unwrap_or_default()
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Row {
        let mut part = Row::with_capacity(range.len());
        for (piece, run) in self.pieces(range) {
            part.push(&self.text[piece.clone()], run.kind, run.style, run.source_of(&piece));
        }
        part
    }

    /// Takes out the text from `at` on.
    pub(crate) fn split_off(&mut self, at: usize) -> Row {
        let rest = self.slice(at..self.text.len());
        self.runs.truncate(self.runs.partition_point(|run| run.start < at));
        if let Some(last) = self.runs.last_mut().filter(|last| last.end > at) {
            last.source = last.source_of(&(last.start..at));
            last.end = at;
        }
        self.text.truncate(at);
        self.measured = (0, 0);
        rest
    }

    /// The first raw byte that it came from.
    pub(crate) fn earliest_source(&self) -> Option<u64> {
        self.runs.iter().filter(|run| !run.source.is_empty()).map(|run| run.source.start).min()
    }

    /// The row without the blanks at its end.
    pub(crate) fn trimmed(&self) -> Row {
        self.slice(0..self.text.trim_end_matches(' ').len())
    }

    /// Where each of the rows starts into which a terminal of `width` columns wraps it.
    pub(crate) fn wrap_points(&self, width: usize) -> Vec<usize> {
        let mut points = vec![0];
        let mut column = 0;
        for run in &self.runs {
            let text = &self.text[run.range()];
            if run.kind == Kind::Text && is_printable_ascii(text) {
                let first = width.saturating_sub(column);
                let starts = (first..text.len()).step_by(width);
                column =
                    starts.clone().next_back().map_or(column + text.len(), |at| text.len() - at);
                points.extend(starts.map(|at| run.start + at));
                continue;
            }
            let mut place = |at: usize, unit: &str| {
                let end = advance(column, unit, run.kind);
                // A tab stops at the last column.
                if unit == "\t" {
                    column = end.min(width - 1).max(column);
                } else if end > width && column > 0 {
                    points.push(run.range().start + at);
                    column = end - column;
                } else {
                    column = end;
                }
            };
            match run.kind {
                Kind::Marker => place(0, text),
                _ if text.is_ascii() => (0..text.len()).for_each(|at| place(at, &text[at..=at])),
                _ => text.grapheme_indices(true).for_each(|(at, unit)| place(at, unit)),
            }
        }
        points
    }
}

/// The sources of the first `at` bytes of a text of `len`, and of the rest. Only a text that matches
/// its source byte for byte has parts with sources of their own.
#[inline]
pub(crate) fn split_source(source: Span, len: usize, at: usize) -> (Span, Span) {
    if source.len() != len as u64 {
        return (source, source);
    }
    let head = Span::at(source.start, at);
    (head, Span { start: head.end, ..source })
}
