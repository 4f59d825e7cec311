//! Where a view's text, counts and findings collect.

pub(crate) mod allowance;
pub(crate) mod color;
pub(crate) mod recent;
mod render;
pub(crate) mod strict;

use std::sync::Arc;

use ttyward_grammar::Span;

use crate::Marker;
use crate::encoding::{Decoder, guess};
use crate::interpret::style::Style;
use crate::line::{Kind, Row, Weight, has_verdict, has_words};
use crate::text::output::Fit;
use crate::text::rule::{self, Rule};
use crate::text::unicode::{Context, is_invisible};
use crate::write::allowance::Allowance;
use crate::write::color::Styles;
use crate::write::recent::Recent;
use crate::{
    Findings, Options, Output, Removed, Report, SourceMap, Untrusted, View, Withheld, WithheldKind,
};

/// How much input with invalid bytes is kept to guess its encoding from.
pub(crate) const MAX_SAMPLE: usize = 8192;

#[derive(Clone)]
pub(crate) struct Writer {
    pub(crate) out: Output,
    pub(crate) removed: Removed,
    pub(crate) findings: Findings,
    /// The number of the line that is being written.
    pub(crate) line_no: u64,
    /// The line that the cursor's row will be, if rows above it are held or it has gone out.
    pub(crate) cursor_line: Option<u64>,
    /// How far the input has been read, as of the last control or sequence.
    pub(crate) offset: u64,
    /// Pays for edits that cost more than their bytes.
    edits: Allowance,
    /// Pays for the rows that are offered to a search for secrets. It is apart, so that tracing
    /// changes no text.
    searches: Allowance,
    recent: Recent,
    /// The styles of `out`, in the color view.
    pub(crate) styles: Styles,
    list_lost: bool,
    /// Lost words with no verdict have been reported.
    noted_lost_words: bool,
    /// The screen has been cleared before.
    cleared: bool,
    /// A full-screen program is at work, which replaces words of every kind.
    pub(crate) full_screen: bool,
    pub(crate) view: View,
    pub(crate) trace: bool,
    pub(crate) context: Context,
    /// The first lines that held invalid bytes, to guess their encoding from.
    pub(crate) invalid_sample: Vec<u8>,
}

impl Writer {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            out: Output::default(),
            removed: Removed::default(),
            findings: Findings::default(),
            line_no: 1,
            cursor_line: None,
            offset: 0,
            edits: Allowance::default(),
            searches: Allowance::default(),
            recent: Recent::default(),
            styles: Styles::default(),
            list_lost: options.list_lost,
            noted_lost_words: false,
            cleared: false,
            full_screen: false,
            view: options.view,
            trace: options.trace,
            context: Context::default(),
            invalid_sample: Vec::new(),
        }
    }

    /// Empties the output, for the next piece of input.
    pub(crate) fn start_output(&mut self) {
        let last = std::mem::take(&mut self.out);
        self.follow(last.into());
    }

    /// The same, where the last output was taken out and shared.
    pub(crate) fn follow(&mut self, last: Arc<Output>) {
        let recalls = matches!(self.view, View::Readable | View::Color | View::Screen);
        self.out = if recalls { self.recent.keep(last) } else { recent::reused(last) };
    }

    /// The last `len` bytes at most of the text so far.
    pub(crate) fn recent(&self, len: usize) -> Output {
        self.recent.tail(&self.out, len)
    }

    /// The end of the text so far, with its last `count` lines as far as they can be recalled.
    pub(crate) fn recent_lines(&self, count: usize) -> Output {
        self.recent(self.recent.len_of_lines(&self.out, count))
    }

    /// The first raw byte behind the text that can be recalled.
    pub(crate) fn earliest_recent_source(&self) -> Option<u64> {
        self.recent.earliest_source(&self.out)
    }

    /// Whether an edit of this many cells is paid for.
    pub(crate) fn affords(&mut self, cells: usize) -> bool {
        self.edits.take(cells, self.offset)
    }

    /// Whether a row of this many cells is to be offered to a search for secrets.
    pub(crate) fn wants_searched(&mut self, cells: usize) -> bool {
        self.searches.take(cells, self.offset)
    }

    #[inline]
    pub(crate) fn cursor_line(&self) -> u64 {
        self.cursor_line.unwrap_or(self.line_no)
    }

    pub(crate) fn raise(&mut self, rule: Rule) {
        self.raise_at(rule, self.cursor_line());
    }

    pub(crate) fn raise_at(&mut self, rule: Rule, line_no: u64) {
        self.findings.raise(rule.name, rule.severity, line_no, rule.message);
    }

    pub(crate) fn note_invalid(&mut self, byte: u8) {
        self.removed.invalid_bytes += 1;
        self.raise(rule::INVALID_ENCODING);
        // The other views sample whole lines, as they render them.
        if self.view == View::Screen && self.invalid_sample.len() < MAX_SAMPLE {
            self.invalid_sample.push(byte);
        }
    }

    /// Counts and withholds a lost frame, and gives its weight, to which unseen text in it adds.
    /// Lost words are withheld as `kind`.
    pub(crate) fn report_loss(&mut self, lost: &Row, weight: Weight, kind: WithheldKind) -> Weight {
        self.removed.overwritten_frames += 1;
        let weight = if self.audit_lost(lost) { Weight::Verdict } else { self.capped(weight) };
        self.raise_loss(weight, rule::LOST_WORDS, rule::LOST_VERDICT);
        let kind = match weight {
            Weight::Redraw => WithheldKind::Redraw,
            Weight::Words => kind,
            Weight::Verdict => WithheldKind::Overwritten,
        };
        self.withhold_row(kind, lost, 0..lost.text.len());
        weight
    }

    /// Counts and withholds a frame of a full-screen program.
    pub(crate) fn report_repaint(&mut self, lost: &Row) {
        let noted = std::mem::replace(&mut self.noted_lost_words, true);
        self.report_loss(lost, Weight::Words, WithheldKind::Repaint);
        self.noted_lost_words = noted;
    }

    /// Reports text that a terminal would have erased, and that the view keeps.
    pub(crate) fn report_erased(&mut self, weight: Weight) {
        self.raise_loss(self.capped(weight), rule::ERASED_WORDS, rule::ERASED_VERDICT);
    }

    fn capped(&self, weight: Weight) -> Weight {
        if self.full_screen { weight.min(Weight::Words) } else { weight }
    }

    /// Reports that the screen was cleared while it showed `text`. A program that has cleared it
    /// before is showing one run after another, as a watcher does, so its errors are no alarm.
    pub(crate) fn report_clear(&mut self, text: &str) {
        let again = std::mem::replace(&mut self.cleared, true);
        if !again && has_verdict(text) {
            self.report_erased(Weight::Verdict);
        } else {
            self.report_dropped(text);
        }
    }

    /// Reports that `text` left the screen in a way that may keep it from the scrollback.
    pub(crate) fn report_dropped(&mut self, text: &str) {
        if has_words(text) {
            self.report_erased(Weight::Words);
        }
    }

    /// Status lines replace their words all the time, so that is reported once for a stream.
    pub(crate) fn raise_loss(&mut self, weight: Weight, words: Rule, verdict: Rule) {
        match weight {
            Weight::Verdict => self.raise(verdict),
            Weight::Words if !self.noted_lost_words => {
                self.noted_lost_words = true;
                self.raise(words);
            }
            _ => {}
        }
    }

    /// Counts and withholds the marks of a CI service.
    pub(crate) fn report_marks(&mut self, count: usize, row: &Row, range: std::ops::Range<usize>) {
        self.removed.marks += count as u64;
        self.withhold_row(WithheldKind::Mark, row, range);
    }

    pub(crate) fn report(mut self, decoder: &Decoder, multibyte_set: Option<u8>) -> Report {
        let (encoding, rule) = (decoder.encoding(), rule::INVALID_ENCODING);
        let advice = guess::advice(encoding, decoder.head(), &self.invalid_sample, multibyte_set);
        if let Some(advice) = &advice
            && !self.findings.reword(rule.name, advice.message())
        {
            self.findings.raise(rule.name, rule.severity, 1, advice.message());
        }
        let has_nul = self.findings.list().iter().any(|found| found.rule == rule::BINARY.name);
        let looks_binary = advice.map_or(has_nul, |advice| advice == guess::Advice::Binary);
        Report { encoding, looks_binary, removed: self.removed, findings: self.findings }
    }

    /// Writes text that is known to be inert.
    #[inline]
    pub(crate) fn literal(&mut self, text: &str, style: Style, source: Span) {
        self.paint(style);
        if self.trace {
            self.out.map.push(self.out.text.len(), text.len(), source, Fit::Literal);
        }
        self.out.text.0.push_str(text);
    }

    pub(crate) fn marker(&mut self, marker: Marker<'_>, source: Span) {
        self.paint(Style::default());
        let start = self.out.text.len();
        self.out.text.push_marker(marker);
        if self.trace {
            self.out.map.push(start, self.out.text.len() - start, source, Fit::Marker);
        }
        self.context = Context::default();
    }

    /// Writes LF, or the data view's CR LF.
    #[inline]
    pub(crate) fn line_end(&mut self, end: &str, source: Span) {
        self.literal(end, Style::default(), source);
        self.line_no += 1;
        self.context = Context::default();
    }

    #[inline]
    fn paint(&mut self, style: Style) {
        self.paint_from(0, style);
    }

    /// Sets the style of what is written once `skipped` more bytes have been.
    #[inline]
    pub(crate) fn paint_from(&mut self, skipped: usize, style: Style) {
        if self.view == View::Color {
            self.styles.set(self.out.text.len() + skipped, style);
        }
    }

    /// Whether withheld text of this kind is listed.
    pub(crate) fn lists(&self, kind: WithheldKind) -> bool {
        use WithheldKind::{Mark, Overwritten, Repaint};
        self.trace || (self.list_lost && matches!(kind, Overwritten | Repaint | Mark))
    }

    pub(crate) fn withhold_row(
        &mut self,
        kind: WithheldKind,
        row: &Row,
        range: std::ops::Range<usize>,
    ) {
        if self.lists(kind) {
            let mut map = SourceMap::default();
            for (piece, run) in row.pieces(range.clone()) {
                map.push(
                    piece.start - range.start,
                    piece.len(),
                    run.source_of(&piece),
                    Fit::Literal,
                );
            }
            self.withhold(kind, row.text[range].to_owned(), map);
        }
    }

    /// Notes the first `len` bytes of a row as they were written, but for invisible characters.
    pub(crate) fn unveil(&mut self, kind: WithheldKind, row: &Row, len: usize) {
        let (mut text, mut map) = (String::new(), SourceMap::default());
        for (piece, run) in row.pieces(0..len).filter(|(_, run)| run.kind == Kind::Text) {
            if row.text[piece.clone()].is_ascii() {
                map.push(text.len(), piece.len(), run.source_of(&piece), Fit::Literal);
                text.push_str(&row.text[piece]);
                continue;
            }
            for (at, c) in row.text[piece.clone()].char_indices().filter(|&(_, c)| !is_invisible(c))
            {
                let start = piece.start + at;
                map.push(
                    text.len(),
                    c.len_utf8(),
                    run.source_of(&(start..start + c.len_utf8())),
                    Fit::Literal,
                );
                text.push(c);
            }
        }
        let line_no = self.cursor_line();
        self.out.unveiled.push(Withheld { kind, line_no, text: Untrusted::new(text), map });
    }

    pub(crate) fn withhold(&mut self, kind: WithheldKind, text: String, map: SourceMap) {
        let map = if self.trace { map } else { SourceMap::default() };
        let line_no = self.cursor_line();
        self.out.withheld.push(Withheld { kind, line_no, text: Untrusted::new(text), map });
    }
}
