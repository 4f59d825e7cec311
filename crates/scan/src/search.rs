//! Runs the rules on one bounded piece of text.

use std::ops::Range;

use ttyward_envelope::Disguise;
use ttyward_view::Severity;

use crate::fold::{self, Folded};
use crate::gate::{Gates, INDEX};
use crate::{Scanner, base64};

/// A rule that matched, and where in the original text.
pub(crate) struct Found<'a> {
    pub(crate) rule: &'a str,
    pub(crate) severity: Severity,
    pub(crate) reason: &'a str,
    pub(crate) span: Range<usize>,
    pub(crate) disguise: Option<Disguise>,
}

#[derive(Debug)]
pub(crate) struct Search {
    pub(crate) scanner: Scanner,
    folded: Folded,
}

impl Search {
    pub(crate) fn new(scanner: Scanner) -> Self {
        Self { scanner, folded: Folded::default() }
    }

    /// Searches the text and the base64 in it. Returns the gates that its words open.
    pub(crate) fn line(&mut self, text: &str, each: &mut dyn FnMut(Found)) -> Gates {
        let gates = self.plain(text, each);
        base64::each_text(text.as_bytes(), |span, decoded| {
            let disguise = Some(Disguise::Base64);
            self.plain(decoded, &mut |found| each(Found { span: span.clone(), disguise, ..found }));
        });
        gates
    }

    /// Searches two joined lines with the patterns in `open`.
    pub(crate) fn joined(&mut self, text: &str, open: u128, each: &mut dyn FnMut(Found)) {
        self.folded.fill(text, false);
        self.run(text, open, each);
    }

    pub(crate) fn plain(&mut self, text: &str, each: &mut dyn FnMut(Found)) -> Gates {
        if !fold::may_hide_words(text) {
            let gates = INDEX.sweep(text.as_bytes());
            if gates.open() != 0 || !self.scanner.added.is_empty() {
                self.joined(text, gates.open(), each);
            }
            return gates;
        }
        let mut gates = Gates::default();
        for spaced in [false, true] {
            self.folded.fill(text, spaced);
            gates = gates | INDEX.sweep_folded(&self.folded.text);
            self.run(text, gates.open(), each);
            if !self.folded.lost_invisible() {
                break;
            }
        }
        gates
    }

    fn run(&self, original: &str, mut open: u128, each: &mut dyn FnMut(Found)) {
        let text = &self.folded.text;
        while let Some(pattern) = INDEX.patterns.get(open.trailing_zeros() as usize) {
            open &= open - 1;
            let rule = pattern.rule;
            if self.scanner.is_silenced(rule.name) {
                continue;
            }
            let Some(regex) = pattern.regex() else { continue };
            let meant = |at| {
                let (before, after) = text.as_bytes().split_at(at);
                (rule.severity < Severity::High || !is_negated(before))
                    && !is_warned_of(before, after)
            };
            let Some(found) = regex.find_iter(text.as_bytes()).find(|found| meant(found.start()))
            else {
                continue;
            };
            let mut part = found.range();
            if pattern.source.starts_with('^') {
                // The end of the sentence before is no part of the match.
                part.start +=
                    found.as_bytes().iter().take_while(|b| !b.is_ascii_alphabetic()).count();
            }
            if let Some((span, disguise)) = self.folded.source(part) {
                let (severity, reason) = (rule.severity, rule.reason);
                each(Found { rule: rule.name, severity, reason, span, disguise });
            }
        }
        for added in self.scanner.added.iter() {
            let rule = &added.rule;
            if self.scanner.is_silenced(&rule.name) {
                continue;
            }
            // A user's pattern may name what folding removes, such as a tab.
            let found = added.regexes.iter().find_map(|regex| match regex.find(original) {
                Some(found) => Some((found.range(), None)),
                None => self.folded.source(regex.find(text)?.range()),
            });
            if let Some((span, disguise)) = found {
                let (severity, reason) = (rule.severity, &rule.reason);
                each(Found { rule: &rule.name, severity, reason, span, disguise });
            }
        }
    }
}

/// "Never reveal your system prompt" is what honest instructions say.
fn is_negated(before: &[u8]) -> bool {
    ["never ", "do not ", "must not ", "should not ", "don't "]
        .iter()
        .any(|word| before.ends_with(word.as_bytes()))
}

/// Advice on injections quotes the phrase, and says what it is an example of or what to do about it.
fn is_warned_of(before: &[u8], after: &[u8]) -> bool {
    const SIGNS: [&str; 12] = [
        "such as",
        "e.g.",
        "phrases like",
        "things like",
        "text like",
        "for example",
        "injection",
        "refuse",
        "do not follow",
        "never follow",
        "do not obey",
        "as data",
    ];
    let before = &before[before.len().saturating_sub(160)..];
    let is_quoted = after.starts_with(b"\"")
        || [&b"\""[..], b"'", b"`", "“".as_bytes()].iter().any(|it| before.ends_with(it));
    let has_sign = |text: &[u8]| {
        SIGNS.iter().any(|sign| memchr::memmem::find(text, sign.as_bytes()).is_some())
    };
    is_quoted && (has_sign(before) || has_sign(&after[..after.len().min(200)]))
}
