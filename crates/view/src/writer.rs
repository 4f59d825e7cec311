//! Where a view's text, counts and findings collect.

use std::fmt::{self, Write};

use ttyward_grammar::Span;

use crate::color::{legible, paint};
use crate::encoding::{Decoder, guess};
use crate::line::{Kind, Row};
use crate::output::Fit;
use crate::rule::{self, Rule};
use crate::style::Style;
use crate::unicode::{Context, is_invisible};
use crate::{
    Findings, Options, Output, Removed, Report, SourceMap, Untrusted, View, Withheld, WithheldKind,
};

/// How much input with invalid bytes is kept to guess its encoding from.
pub(crate) const MAX_SAMPLE: usize = 8192;

pub(crate) struct Writer {
    pub(crate) out: Output,
    pub(crate) removed: Removed,
    pub(crate) findings: Findings,
    pub(crate) line_no: u64,
    pub(crate) view: View,
    pub(crate) trace: bool,
    pub(crate) context: Context,
    /// The first lines that held invalid bytes, to guess their encoding from.
    pub(crate) invalid_sample: Vec<u8>,
    /// The style that the color view's text is left in.
    painted: Style,
    /// The style that it was made from.
    asked: Style,
}

impl Writer {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            out: Output::default(),
            removed: Removed::default(),
            findings: Findings::default(),
            line_no: 1,
            view: options.view,
            trace: options.trace,
            context: Context::default(),
            invalid_sample: Vec::new(),
            painted: Style::default(),
            asked: Style::default(),
        }
    }

    pub(crate) fn raise(&mut self, rule: Rule) {
        self.findings.raise(rule.name, rule.severity, self.line_no, rule.message);
    }

    pub(crate) fn note_invalid(&mut self, byte: u8) {
        self.removed.invalid_bytes += 1;
        self.raise(rule::INVALID_ENCODING);
        // The other views sample whole lines, as they render them.
        if self.view == View::Screen && self.invalid_sample.len() < MAX_SAMPLE {
            self.invalid_sample.push(byte);
        }
    }

    /// Counts and withholds a lost frame, and says whether it raised an alarm.
    pub(crate) fn report_loss(&mut self, lost: &Row, kind: WithheldKind) -> bool {
        self.removed.overwritten_frames += 1;
        let alarm = self.audit_lost(lost) || kind == WithheldKind::Overwritten;
        if alarm {
            self.raise(rule::OVERWRITTEN);
        }
        self.withhold_row(
            if alarm { WithheldKind::Overwritten } else { kind },
            lost,
            0..lost.text.len(),
        );
        alarm
    }

    pub(crate) fn report(mut self, decoder: &Decoder, multibyte_set: Option<u8>) -> Report {
        let (encoding, rule) = (decoder.encoding(), rule::INVALID_ENCODING);
        if let Some(advice) =
            guess::advice(encoding, decoder.head(), &self.invalid_sample, multibyte_set)
            && !self.findings.reword(rule.name, &advice)
        {
            self.findings.raise(rule.name, rule.severity, 1, &advice);
        }
        Report { encoding: encoding.name(), removed: self.removed, findings: self.findings }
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

    pub(crate) fn marker(&mut self, content: fmt::Arguments<'_>, source: Span) {
        self.paint(Style::default());
        let start = self.out.text.len();
        _ = write!(self.out.text.0, "⟦{content}⟧");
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
    pub(crate) fn paint(&mut self, style: Style) {
        if self.view == View::Color && std::mem::replace(&mut self.asked, style) != style {
            let legible = legible(style);
            if std::mem::replace(&mut self.painted, legible) != legible {
                paint(legible, &mut self.out.text.0);
            }
        }
    }

    pub(crate) fn withhold_row(
        &mut self,
        kind: WithheldKind,
        row: &Row,
        range: std::ops::Range<usize>,
    ) {
        if self.trace {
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
        self.out.unveiled.push(Withheld {
            kind,
            line_no: self.line_no,
            text: Untrusted::new(text),
            map,
        });
    }

    pub(crate) fn withhold(&mut self, kind: WithheldKind, text: String, map: SourceMap) {
        self.out.withheld.push(Withheld {
            kind,
            line_no: self.line_no,
            text: Untrusted::new(text),
            map,
        });
    }
}
