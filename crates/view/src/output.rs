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
    /// What the text leaves out. Empty without [`Options::trace`](crate::Options).
    pub withheld: Vec<Withheld>,
}

impl Output {
    /// Appends the output of a later call.
    pub fn append(&mut self, later: &Output) {
        for segment in &later.map.segments {
            self.map.push(
                self.text.len() + segment.start,
                segment.len,
                segment.source,
                segment.literal,
            );
        }
        self.text.push(&later.text);
        self.withheld.extend_from_slice(&later.withheld);
    }

    pub(crate) fn clear(&mut self) {
        self.text.0.clear();
        self.map.segments.clear();
        self.withheld.clear();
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
    /// It is made of invisible characters.
    Invisible,
    /// It is the payload of a control string.
    Payload(StringKind),
}

/// A map between ranges of a text and the raw bytes behind them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Segment {
    start: usize,
    len: usize,
    source: Span,
    /// The text matches its source byte for byte, so part of it maps to part of the source.
    literal: bool,
}

impl SourceMap {
    /// The raw bytes behind `range`, in the order of the text. A marker maps as a whole.
    pub fn sources(&self, range: Range<usize>) -> impl Iterator<Item = Span> {
        let first =
            self.segments.partition_point(|segment| segment.start + segment.len <= range.start);
        let touched =
            self.segments[first..].iter().take_while(move |segment| segment.start < range.end);
        touched.map(move |segment| {
            if !segment.literal {
                return segment.source;
            }
            let skipped = range.start.saturating_sub(segment.start);
            let len = segment.len.min(range.end - segment.start).saturating_sub(skipped);
            Span::at(segment.source.start + skipped as u64, len)
        })
    }

    pub(crate) fn push(&mut self, start: usize, len: usize, source: Span, literal: bool) {
        let literal = literal && source.len() == len as u64;
        match self.segments.last_mut() {
            _ if len == 0 => {}
            Some(last)
                if literal
                    && last.literal
                    && last.start + last.len == start
                    && last.source.end == source.start =>
            {
                last.len += len;
                last.source.end = source.end;
            }
            _ => self.segments.push(Segment { start, len, source, literal }),
        }
    }
}
