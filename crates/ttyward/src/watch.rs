//! Runs the injection rules over what a view shows and what it withholds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ttyward_envelope::Disguise;
use ttyward_redact::Redactor;
use ttyward_scan::{Match, Pass, Scanner};
use ttyward_view::{Findings, Inert, Masks, Output, Severity, Withheld, WithheldKind};

use crate::secrets::masked_inert;

/// How many hits of one rule are kept.
pub(crate) const MAX_OF_RULE: usize = 100;

/// A match, at its line of the view.
pub(crate) struct Spotted {
    pub(crate) found: Match,
    /// The length of the withheld text that holds it, and that text if it was asked for.
    pub(crate) withheld: Option<(usize, Inert)>,
}

#[derive(Default)]
pub(crate) struct Sightings {
    by_rule: BTreeMap<Arc<str>, BTreeMap<u64, Spotted>>,
    /// The hits past the cap, which saturates any score.
    pub(crate) omitted: u64,
}

pub(crate) struct Watch {
    scanner: Scanner,
    /// Only lost words and the marks of CI services are read.
    lost_only: bool,
    shown: Pass,
    shown_lines: u64,
    /// The line that has not ended has a word that sequences split.
    open_line_split: bool,
    /// Withheld items are read as the lines of one text, as a phrase may span two.
    hidden: Pass,
    hidden_lines: u64,
    /// The item that is being read, with an LF.
    line: String,
    last_hidden_line_no: u64,
    /// The rules that mask withheld text, if that is to be quoted.
    quoting: Option<Redactor>,
    sightings: Sightings,
}

impl Watch {
    pub(crate) fn new(scanner: &Scanner, quoting: Option<Redactor>) -> Self {
        let (shown, hidden) = (scanner.pass(), scanner.pass());
        Self {
            scanner: scanner.clone(),
            lost_only: false,
            shown,
            shown_lines: 0,
            open_line_split: false,
            hidden,
            hidden_lines: 0,
            line: String::new(),
            last_hidden_line_no: 0,
            quoting,
            sightings: Sightings::default(),
        }
    }

    pub(crate) fn of_lost_text() -> Self {
        Self { lost_only: true, ..Self::new(&Scanner::default(), None) }
    }

    /// A watch with the same rules, that has read nothing.
    #[cfg(feature = "screen")]
    pub(crate) fn fresh(&self) -> Self {
        Self::new(&self.scanner, None)
    }

    /// Reads an output whose text is not masked.
    pub(crate) fn read(&mut self, output: &Output, masks: &Masks) {
        self.withheld(output, masks);
        self.shown(&output.text, output);
    }

    /// Reads `text`, which is `output`'s after masking.
    pub(crate) fn shown(&mut self, text: &str, output: &Output) {
        if self.lost_only {
            return;
        }
        let mut lines = output.text.split_inclusive('\n');
        let (mut line_no, mut range) = (self.shown_lines, 0..0);
        for mut found in self.shown.feed(text) {
            while line_no < found.line_no
                && let Some(line) = lines.next()
            {
                (line_no, range) = (line_no + 1, range.end..range.end + line.len());
            }
            if found.disguise.is_none()
                && line_no == found.line_no
                && has_split_word(output, range.clone())
            {
                found.disguise = Some(Disguise::ColorCodes);
            }
            self.sightings.add(Spotted { found, withheld: None });
        }
        if !text.is_empty() {
            let start = output.text.rfind('\n').map_or(0, |at| at + 1);
            self.open_line_split = has_split_word(output, start..output.text.len());
        }
        self.shown_lines += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
    }

    pub(crate) fn withheld(&mut self, output: &Output, masks: &Masks) {
        for item in &output.withheld {
            let is_lost = matches!(
                item.kind,
                WithheldKind::Overwritten | WithheldKind::Repaint | WithheldKind::Mark
            );
            if item.kind == WithheldKind::Query || (self.lost_only && !is_lost) {
                continue;
            }
            let text = item.text.expose_untrusted();
            self.line.clear();
            match item.kind {
                // A mark cannot have blanks, so any sign may part its words.
                WithheldKind::Mark => {
                    self.line.push_str(&text.replace(|c: char| c.is_ascii_punctuation(), " "))
                }
                _ => self.line.push_str(text),
            }
            self.line.push('\n');
            for mut found in self.hidden.feed(&self.line) {
                found.line_no = if found.line_no <= self.hidden_lines {
                    self.last_hidden_line_no
                } else {
                    item.line_no
                };
                self.add_withheld(found, item, masks);
            }
            self.hidden_lines += 1 + memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
            self.last_hidden_line_no = item.line_no;
        }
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
        let quote = self.quoting.as_ref().filter(|_| self.sightings.has_room(&found.rule));
        let revealed =
            quote.map(|redactor| masked_inert(&masks.reveal(item), redactor)).unwrap_or_default();
        self.sightings.add(Spotted {
            found,
            withheld: Some((item.text.expose_untrusted().chars().count(), revealed)),
        });
    }

    pub(crate) fn finish(mut self) -> Sightings {
        for mut found in self.shown.finish() {
            found.disguise =
                found.disguise.or(self.open_line_split.then_some(Disguise::ColorCodes));
            self.sightings.add(Spotted { found, withheld: None });
        }
        self.sightings
    }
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

impl Sightings {
    fn has_room(&self, rule: &str) -> bool {
        self.by_rule.get(rule).is_none_or(|lines| lines.len() < MAX_OF_RULE)
    }

    fn add(&mut self, spotted: Spotted) {
        let lines = self.by_rule.entry(spotted.found.rule.clone()).or_default();
        // A phrase that is in plain sight is reported as such.
        if spotted.withheld.is_none() || !lines.contains_key(&spotted.found.line_no) {
            lines.insert(spotted.found.line_no, spotted);
        }
        if lines.len() > MAX_OF_RULE {
            lines.pop_last();
            self.omitted += 1;
        }
    }

    /// The withheld passages that have a hit above Low, with their lines.
    pub(crate) fn withheld_quotes(&self) -> Vec<(u64, Inert)> {
        let serious = self
            .by_rule
            .values()
            .flat_map(BTreeMap::values)
            .filter(|spotted| spotted.found.severity > Severity::Low);
        serious
            .filter_map(|spotted| {
                Some((spotted.found.line_no, spotted.withheld.as_ref()?.1.clone()))
            })
            .collect()
    }

    /// The lines whose lost words have a hit.
    pub(crate) fn lines_with_lost_hits(&self) -> BTreeSet<u64> {
        let hits = self.by_rule.values().flat_map(BTreeMap::values).map(|spotted| &spotted.found);
        hits.filter(|hit| hit.disguise == Some(Disguise::Overwritten))
            .map(|hit| hit.line_no)
            .collect()
    }

    pub(crate) fn into_list(self) -> Vec<Spotted> {
        let mut list: Vec<_> = self.by_rule.into_values().flat_map(BTreeMap::into_values).collect();
        list.sort_by_key(|spotted| {
            (spotted.found.line_no, std::cmp::Reverse::<Severity>(spotted.found.severity))
        });
        list
    }

    pub(crate) fn findings(&self) -> Findings {
        let mut findings = Findings::default();
        for Spotted { found, .. } in self.by_rule.values().flat_map(BTreeMap::values) {
            let how = found.disguise.map(|disguise| format!(" ({disguise})")).unwrap_or_default();
            findings.raise(
                &found.rule,
                found.severity,
                found.line_no,
                &ttyward_view::one_line(format!("{}{how}", found.reason)),
            );
        }
        findings.leave_out(self.omitted);
        findings
    }
}
