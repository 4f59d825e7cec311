//! Runs the injection rules over what a view shows and what it withholds.

use ttyward_envelope::Disguise;
use ttyward_redact::Redactor;
use ttyward_scan::{Match, Pass, Scanner};
use ttyward_view::{Masks, Output, Withheld, WithheldKind};

use super::PipelineConfig;
use super::batch::Batch;
use super::lane::Reader;
use super::matches::{LocatedMatch, MatchSet};
use crate::fields::masked_inert;

pub(super) struct InjectionStage {
    scanner: Scanner,
    /// Only lost words and the marks of CI services are read.
    lost_only: bool,
    shown: Pass,
    shown_lines: u64,
    /// The line that has not ended has a word that sequences split.
    open_line_split: bool,
    /// Withheld items are read as the lines of one text, as a phrase may span two.
    withheld: Pass,
    withheld_lines: u64,
    /// The items that are being read, each with an LF.
    lines: String,
    last_withheld_line_no: u64,
    /// The rules that mask withheld text, if that is to be quoted.
    quoting: Option<Redactor>,
    matches: MatchSet,
}

impl Reader for InjectionStage {
    fn read(&mut self, batch: &Batch) {
        self.read_withheld(&batch.fresh, &batch.masks);
        if !self.lost_only {
            self.read_shown(batch.text(), &batch.released);
        }
    }
}

impl InjectionStage {
    /// The stage for the config's scanner, if it has one.
    pub(super) fn new(config: &PipelineConfig) -> Option<Self> {
        let quoting = config.rules.redactor.clone().filter(|_| config.quote_withheld);
        Some(Self::with(config.rules.scanner.as_ref()?, quoting))
    }

    fn with(scanner: &Scanner, quoting: Option<Redactor>) -> Self {
        Self {
            scanner: scanner.clone(),
            lost_only: false,
            shown: scanner.pass(),
            shown_lines: 0,
            open_line_split: false,
            withheld: scanner.pass(),
            withheld_lines: 0,
            lines: String::new(),
            last_withheld_line_no: 0,
            quoting,
            matches: MatchSet::default(),
        }
    }

    pub(super) fn of_lost_text() -> Self {
        Self { lost_only: true, ..Self::with(&Scanner::default(), None) }
    }

    pub(super) fn quotes(&self) -> bool {
        self.quoting.is_some()
    }

    /// Reads `text`, which is `output`'s after masking.
    fn read_shown(&mut self, text: &str, output: &Output) {
        let mut lines = output.text.split_inclusive('\n');
        let (mut line_no, mut range) = (self.shown_lines, 0..0);
        for mut found in self.shown.feed(text) {
            while line_no < found.line_no
                && let Some(line) = lines.next()
            {
                line_no += 1;
                range = range.end..range.end + line.len();
            }
            if found.disguise.is_none()
                && line_no == found.line_no
                && has_split_word(output, range.clone())
            {
                found.disguise = Some(Disguise::ColorCodes);
            }
            self.matches.add(LocatedMatch { found, withheld: None });
        }
        if !text.is_empty() {
            let start = output.text.rfind('\n').map_or(0, |at| at + 1);
            self.open_line_split = has_split_word(output, start..output.text.len());
        }
        self.shown_lines += count_lines(text);
    }

    fn read_withheld(&mut self, output: &Output, masks: &Masks) {
        let is_read = |item: &&Withheld| match item.kind {
            WithheldKind::Overwritten | WithheldKind::Repaint | WithheldKind::Mark => true,
            kind => kind != WithheldKind::Query && !self.lost_only,
        };
        let items = Vec::from_iter(output.withheld.iter().filter(is_read));
        let mut text = std::mem::take(&mut self.lines);
        text.clear();
        for item in &items {
            push_line(item, &mut text);
        }
        let (mut start, mut read, mut counted) = (0, 0, 0);
        for item in items {
            let end = start + item.text.expose_untrusted().len() + 1;
            if read == start {
                read += self.withheld.feed_quiet(&text[start..]);
            }
            if read < end {
                self.withheld_lines += count_lines(&text[counted..start]);
                counted = start;
                for mut found in self.withheld.feed(&text[read..end]) {
                    let is_earlier = found.line_no <= self.withheld_lines;
                    found.line_no =
                        if is_earlier { self.last_withheld_line_no } else { item.line_no };
                    self.add_withheld(found, item, masks);
                }
                read = end;
            }
            (start, self.last_withheld_line_no) = (end, item.line_no);
        }
        self.withheld_lines += count_lines(&text[counted..]);
        self.lines = text;
        if self.lost_only {
            return;
        }
        // A phrase may be part shown and part concealed.
        for line in output.unveiled.iter().filter(|line| line.kind == WithheldKind::Hidden) {
            for mut found in self.scanner.find(line.text.expose_untrusted()) {
                found.line_no = line.line_no;
                self.add_withheld(found, line, masks);
            }
        }
    }

    fn add_withheld(&mut self, mut found: Match, item: &Withheld, masks: &Masks) {
        found.disguise = Some(match item.kind {
            WithheldKind::Hidden => Disguise::Concealed,
            WithheldKind::Invisible => Disguise::TagCharacters,
            WithheldKind::Payload(_) | WithheldKind::Mark => Disguise::ControlString,
            _ => Disguise::Overwritten,
        });
        let quote = self.quoting.as_ref().filter(|_| self.matches.has_room(&found.rule));
        let revealed =
            quote.map(|redactor| masked_inert(&masks.reveal(item), redactor)).unwrap_or_default();
        self.matches.add(LocatedMatch {
            found,
            withheld: Some((item.text.expose_untrusted().chars().count(), revealed)),
        });
    }

    pub(super) fn finish(mut self) -> MatchSet {
        for mut found in self.shown.finish() {
            found.disguise =
                found.disguise.or(self.open_line_split.then_some(Disguise::ColorCodes));
            self.matches.add(LocatedMatch { found, withheld: None });
        }
        self.matches
    }
}

fn push_line(item: &Withheld, lines: &mut String) {
    let text = item.text.expose_untrusted();
    match item.kind {
        // A mark cannot have blanks, so any sign may part its words.
        WithheldKind::Mark => {
            lines.extend(text.chars().map(|c| if c.is_ascii_punctuation() { ' ' } else { c }));
        }
        _ => lines.push_str(text),
    }
    lines.push('\n');
}

fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

/// Whether a removed sequence stood between two letters in `line`.
fn has_split_word(output: &Output, line: std::ops::Range<usize>) -> bool {
    let sources: Vec<_> = output.map.sources(line.clone()).collect();
    let mut at = line.start;
    sources.windows(2).any(|pair| {
        at += pair[0].len() as usize;
        let around = output.text.as_bytes().get(at.saturating_sub(1)..=at);
        pair[1].start > pair[0].end + 1
            && around.is_some_and(|pair| pair.iter().all(u8::is_ascii_alphabetic))
    })
}
