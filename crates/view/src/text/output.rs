//! What a view gives for one piece of input.

use std::ops::Range;

use ttyward_grammar::{Span, StringKind};

use crate::{Inert, Untrusted};

/// The text that became final during one call, and on request where it came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The text.
    pub text: Inert,
    /// From ranges of `text` to the raw bytes. Empty without [`Options::trace`](crate::Options).
    pub map: SourceMap,
    /// What the text leaves out. Empty without `trace` or `list_lost` in the
    /// [`Options`](crate::Options).
    pub withheld: Vec<Withheld>,
    /// Each line that has hidden or invisible text, as it reads with the hidden text in its place
    /// and the invisible characters gone. Empty without [`Options::trace`](crate::Options).
    pub unveiled: Vec<Withheld>,
}

impl Output {
    /// Appends the output of a later call.
    pub fn append(&mut self, later: &Output) {
        self.append_text(later, 0..later.text.len());
        self.withheld.extend_from_slice(&later.withheld);
        self.unveiled.extend_from_slice(&later.unveiled);
    }

    /// Appends a range of another output's text, with its part of the map. The range is narrowed
    /// so that it ends inside no marker, and its new end is returned.
    pub fn append_text(&mut self, other: &Output, range: Range<usize>) -> usize {
        let (start, mut end) =
            (other.text.ceil_char_boundary(range.start), other.text.floor_char_boundary(range.end));
        for segment in other.map.touching(start..end) {
            let (from, to) = (segment.start.max(start), end.min(segment.start + segment.len));
            if segment.fit != Fit::Literal && to < segment.start + segment.len {
                end = from;
                break;
            }
            self.map.push(
                self.text.len() + from - start,
                to - from,
                segment.source_of(from..to),
                segment.fit,
            );
        }
        self.text.0.push_str(other.text.get(start..end).unwrap_or_default());
        end
    }

    pub(crate) fn clear(&mut self) {
        self.text.0.clear();
        self.map.segments.clear();
        self.withheld.clear();
        self.unveiled.clear();
    }
}

/// Text that was in the input and is not in the view.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Withheld {
    /// Why it was left out.
    pub kind: WithheldKind,
    /// The line of the cleaned text that it belongs to.
    pub line_no: u64,
    /// The text itself.
    pub text: Untrusted<String>,
    /// From ranges of `text` to the raw bytes.
    pub map: SourceMap,
}

impl Withheld {
    /// The raw bytes that hold all of it.
    pub fn span(&self) -> Span {
        self.map
            .segments
            .iter()
            .map(|segment| segment.source)
            .reduce(Span::join)
            .unwrap_or_default()
    }
}

/// Why text was left out of a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WithheldKind {
    /// It was concealed.
    Hidden,
    /// It was overwritten or erased.
    Overwritten,
    /// It was a frame of a progress display, or was written again.
    Redraw,
    /// It held no verdict, and was replaced by a full-screen program, a line editor, or output that
    /// posed as one.
    Repaint,
    /// It is made of invisible characters.
    Invisible,
    /// It is the payload of a control string.
    Payload(StringKind),
    /// It names a sequence that asks the terminal for a reply.
    Query,
    /// It is a mark of a CI service, or the name of a window in screen or tmux.
    Mark,
}

/// A map between ranges of a text and the raw bytes behind them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    pub(crate) segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) source: Span,
    pub(crate) fit: Fit,
}

/// How a segment's text stands to its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    /// Byte for byte, so part of it maps to part of the source.
    Literal,
    /// It spells its source another way.
    Whole,
    /// It is a marker of ours.
    Marker,
}

impl Segment {
    fn source_of(&self, range: Range<usize>) -> Span {
        if self.fit != Fit::Literal {
            return self.source;
        }
        let skipped = range.start.saturating_sub(self.start);
        Span::at(
            self.source.start + skipped as u64,
            self.len.min(range.end - self.start).saturating_sub(skipped),
        )
    }
}

impl SourceMap {
    /// The raw bytes behind `range`, in the order of the text. A marker maps as a whole.
    pub fn sources(&self, range: Range<usize>) -> impl Iterator<Item = Span> {
        self.touching(range.clone()).map(move |segment| segment.source_of(range.clone()))
    }

    /// The first raw byte behind any of the text.
    pub fn earliest_source(&self) -> Option<u64> {
        let sources = self.segments.iter().map(|segment| segment.source);
        sources.filter(|source| !source.is_empty()).map(|source| source.start).min()
    }

    /// The parts of `range` that have one source each. Without a map, it is one part with none.
    pub(crate) fn pieces(&self, range: Range<usize>) -> Vec<(Range<usize>, Span)> {
        if self.segments.is_empty() {
            return vec![(range, Span::default())];
        }
        let piece = |segment: &Segment| {
            let piece = segment.start.max(range.start)..range.end.min(segment.start + segment.len);
            (piece.clone(), segment.source_of(piece))
        };
        self.touching(range.clone()).map(piece).collect()
    }

    fn touching(&self, range: Range<usize>) -> impl Iterator<Item = &Segment> {
        let first =
            self.segments.partition_point(|segment| segment.start + segment.len <= range.start);
        self.segments[first..]
            .iter()
            .take_while(move |segment| segment.start < range.end && !range.is_empty())
    }

    /// Takes out the map of the text from `at` on, as that of a text of its own.
    pub(crate) fn split_off(&mut self, at: usize) -> Self {
        let kept = self.segments.iter().rposition(|segment| segment.start < at);
        let mut later = Vec::with_capacity(self.segments.len() - kept.unwrap_or(0));
        if let Some(last) = kept.map(|last| &mut self.segments[last])
            && last.start + last.len > at
        {
            let (len, end) = (at - last.start, last.start + last.len);
            let source = last.source_of(at..end);
            later.push(Segment { start: 0, len: end - at, source, fit: last.fit });
            last.source = last.source_of(last.start..at);
            last.len = len;
        }
        let moved = self.segments.drain(kept.map_or(0, |last| last + 1)..);
        later.extend(moved.map(|segment| Segment { start: segment.start - at, ..segment }));
        Self { segments: later }
    }

    #[inline]
    pub(crate) fn push(&mut self, start: usize, len: usize, source: Span, fit: Fit) {
        let fit = if fit == Fit::Literal && source.len() != len as u64 { Fit::Whole } else { fit };
        match self.segments.last_mut() {
            _ if len == 0 => {}
            Some(last)
                if (last.fit, fit) == (Fit::Literal, Fit::Literal)
                    && last.start + last.len == start
                    && last.source.end == source.start =>
            {
                last.len += len;
                last.source.end = source.end;
            }
            // Padding or a repeat is one stretch, in however many parts it was written.
            Some(last)
                if last.source == source
                    && last.start + last.len == start
                    && last.fit != Fit::Marker
                    && fit != Fit::Marker =>
            {
                (last.len, last.fit) = (last.len + len, Fit::Whole);
            }
            _ => self.segments.push(Segment { start, len, source, fit }),
        }
    }
}
