//! Replaces the text that came from secret raw bytes, in any view.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ttyward_grammar::Span;

use crate::Marker;
use crate::text::output::Fit;
use crate::{Inert, Output, SecretNumbers, Withheld, one_line};

/// With more spans than this waiting, neighbours are joined, which masks more and never less.
const MAX_SPANS: usize = 1 << 16;
const MAX_KIND: usize = 40;

/// Spans of raw bytes to mask, and a count of the markers written for them.
///
/// ```
/// use ttyward_view::{Cleaner, Inert, Masks, Options, Span, View};
///
/// let mut masks = Masks::default();
/// masks.add(Span { start: 4, end: 8 }, "pin".into());
/// let mut text = Inert::default();
/// masks.apply(Cleaner::new(&Options::new(View::Strict).trace(true)).feed(b"pin 1234\n"), &mut text);
/// assert_eq!(text, "pin ⟦redacted: pin⟧\\x0a");
/// ```
#[derive(Clone, Default)]
pub struct Masks {
    /// By end, with their start. They do not overlap.
    spans: BTreeMap<u64, (u64, Masked)>,
    /// What the marker stands for that the text so far ends with.
    open: Option<Masked>,
    counts: BTreeMap<String, u64>,
    numbers: Option<SecretNumbers>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Masked {
    kind: Arc<str>,
    /// Only where secrets are numbered.
    fingerprint: Option<u64>,
}

impl std::fmt::Debug for Masks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Masks").finish_non_exhaustive()
    }
}

impl Masks {
    /// Masks whose markers carry numbers, if there are `numbers`.
    pub fn numbered(numbers: Option<SecretNumbers>) -> Self {
        Self { numbers, ..Self::default() }
    }

    /// A copy for text that may yet change, whose markers use up no number.
    #[must_use]
    pub fn for_preview(&self) -> Self {
        Self { numbers: self.numbers.as_ref().map(SecretNumbers::detached), ..self.clone() }
    }

    /// Masks whatever comes from `span`, as a secret of `kind`.
    pub fn add(&mut self, span: Span, kind: Arc<str>) {
        self.add_with_fingerprint(span, kind, None);
    }

    /// The same for a secret that gets the number of its `fingerprint`.
    pub fn add_with_fingerprint(
        &mut self,
        mut span: Span,
        kind: Arc<str>,
        fingerprint: Option<u64>,
    ) {
        let mut masked =
            Masked { kind, fingerprint: fingerprint.filter(|_| self.numbers.is_some()) };
        if span.is_empty() {
            return;
        }
        while let Some((&end, &(start, _))) = self.spans.range(span.start + 1..).next()
            && start < span.end
        {
            // The order in which searches report depends on the chunks, so it must not name the kind.
            let comes_first = |(_, other): &(u64, Masked)| (start, other) < (span.start, &masked);
            if let Some((_, other)) = self.spans.remove(&end).filter(comes_first) {
                masked = other;
            }
            span = span.join(Span { start, end });
        }
        self.spans.insert(span.end, (span.start, masked));
        if self.spans.len() > MAX_SPANS {
            let spans: Vec<_> = std::mem::take(&mut self.spans).into_iter().collect();
            self.spans =
                spans.chunks(2).map(|pair| (pair[pair.len() - 1].0, pair[0].1.clone())).collect();
        }
    }

    /// Whether nothing is to be masked.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Whether [`apply`](Self::apply) would only copy the text.
    pub fn is_idle(&self) -> bool {
        self.spans.is_empty() && self.open.is_none()
    }

    /// Withheld text as one inert line, with its masked parts replaced and tag characters decoded.
    /// It is for an operator, or for a caller that holds the raw bytes already.
    pub fn reveal(&self, withheld: &Withheld) -> Inert {
        let text = withheld.text.expose_untrusted();
        let mut revealed = Inert::default();
        let (mut plain, mut open) = (String::new(), None);
        for (at, c) in text.char_indices() {
            let kind = withheld
                .map
                .sources(at..at + c.len_utf8())
                .filter(|source| !source.is_empty())
                .find_map(|source| {
                    let (_, (start, Masked { kind, .. })) =
                        self.spans.range(source.start + 1..).next()?;
                    (*start < source.end).then_some(kind)
                });
            match kind {
                None => plain.push(if matches!(c, '\u{e0020}'..='\u{e007e}') {
                    char::from(c as u8)
                } else {
                    c
                }),
                Some(kind) if open != Some(kind) => {
                    revealed.push(&one_line(std::mem::take(&mut plain)));
                    revealed.push_redaction(kind, None);
                }
                Some(_) => {}
            }
            open = kind;
        }
        revealed.push(&one_line(plain));
        revealed
    }

    /// Drops the spans that end at or before `offset`, once no text can come from them.
    pub fn forget_before(&mut self, offset: u64) {
        self.spans = self.spans.split_off(&offset.saturating_add(1));
    }

    /// Appends the text of a traced output to `into`, with a marker for each masked stretch.
    /// The view's own markers and line ends stay.
    pub fn apply(&mut self, output: &Output, into: &mut Inert) {
        let text = output.text.as_str();
        if self.spans.is_empty() {
            self.open.take_if(|_| !text.is_empty());
            return into.0.push_str(text);
        }
        let mut written = 0;
        for segment in &output.map.segments {
            let (end, source) = (segment.start + segment.len, segment.source);
            let maskable = segment.fit != Fit::Marker && !source.is_empty();
            let overlapping = self
                .spans
                .range(source.start + 1..)
                .take_while(|(_, (start, _))| maskable && *start < source.end);
            let mut masked_to = segment.start;
            for (&span_end, (span_start, masked)) in overlapping {
                let place = |offset: u64| {
                    segment.start + (offset.clamp(source.start, source.end) - source.start) as usize
                };
                let range = match segment.fit {
                    Fit::Literal => {
                        text.floor_char_boundary(place(*span_start))
                            ..text.ceil_char_boundary(place(span_end))
                    }
                    _ => segment.start..end,
                };
                let start = range.start.max(masked_to);
                into.0.push_str(&text[written..start]);
                if start > masked_to || self.open.as_ref() != Some(masked) {
                    let number =
                        masked.fingerprint.and_then(|it| self.numbers.as_ref()?.number(it));
                    *self.counts.entry(into.push_redaction(&masked.kind, number)).or_default() += 1;
                    self.open = Some(masked.clone());
                }
                into.0.extend(text[start..range.end].matches('\n'));
                written = range.end;
                masked_to = range.end;
            }
            self.open.take_if(|_| masked_to < end);
        }
        into.0.push_str(&text[written..]);
    }

    /// How many markers of each kind were written.
    pub fn into_counts(self) -> BTreeMap<String, u64> {
        self.counts
    }
}

impl Inert {
    /// This text with a marker in place of each range, of the kind beside it. Ranges are in order.
    pub fn redacted<'a>(&self, ranges: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> Inert {
        self.redacted_with_numbers(ranges.into_iter().map(|(range, kind)| (range, kind, None)))
    }

    /// The same, where a secret may have a number.
    pub fn redacted_with_numbers<'a>(
        &self,
        ranges: impl IntoIterator<Item = (Range<usize>, &'a str, Option<usize>)>,
    ) -> Inert {
        let mut masked = Inert::default();
        let mut written = 0;
        for (range, kind, number) in ranges {
            let start = self.floor_char_boundary(range.start).max(written);
            masked.0.push_str(&self[written..start]);
            masked.push_redaction(kind, number);
            written = self.ceil_char_boundary(range.end).max(start);
        }
        masked.0.push_str(&self[written..]);
        masked
    }

    /// Writes a marker, and gives the kind as it is spelled there.
    fn push_redaction(&mut self, kind: &str, number: Option<usize>) -> String {
        let kind: String = kind
            .chars()
            .take(MAX_KIND)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        match number {
            Some(number) => self.push_marker(Marker::Redacted(&format!("{kind}#{number}"))),
            None => self.push_marker(Marker::Redacted(&kind)),
        }
        kind
    }
}
