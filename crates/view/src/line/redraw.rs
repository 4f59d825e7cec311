//! Weighs lost text: tells a progress display from lost words, and those from a lost verdict.

use super::verdict::{Form, verdicts};
use crate::text::unicode::is_mark;

/// Units that follow a number in progress displays.
const AMOUNT_UNITS: &[&str] = &[
    "b", "k", "m", "g", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "bytes", "it", "fps",
    "item", "items",
];
const TIME_UNITS: &[&str] = &["s", "ms", "sec", "seconds"];

/// What a person missed when some text was lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Nothing: it showed progress, or its words are still there.
    Redraw,
    /// Words.
    Words,
    /// An error, a failure or a warning.
    Verdict,
}

/// Text that a terminal shows after a loss.
#[derive(Clone)]
pub(crate) struct Shown<'a> {
    text: &'a str,
    /// In order of spelling.
    words: Vec<&'a str>,
    has_verdict: std::cell::OnceCell<bool>,
}

impl<'a> Shown<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let mut words: Vec<&str> = words(text).collect();
        words.sort_unstable();
        Self { text, words, has_verdict: Default::default() }
    }

    /// Weighs `lost`, to whose left stood `before`.
    pub(crate) fn weigh(&self, before: &str, lost: &str) -> Weight {
        // The loss may start inside a word.
        let whole = [&before[before.trim_end_matches(is_letter).len()..], lost].concat();
        let after_progress = looks_like_progress(before);
        let loses_verdict = |line: &str| {
            verdicts(line, after_progress || is_display(line)).any(|form| match form {
                Form::Count => !*self.has_verdict.get_or_init(|| has_verdict(self.text)),
                Form::Label(start) => !self.has_words_of(&line[start..]),
                Form::Prose => !self.has_words_of(line),
            })
        };
        if whole.lines().any(loses_verdict) {
            Weight::Verdict
        } else if after_progress || looks_like_progress(lost) || self.has_words_of(&whole) {
            Weight::Redraw
        } else if has_words(lost) {
            Weight::Words
        } else {
            Weight::Redraw
        }
    }

    /// A word that has grown is still there.
    pub(crate) fn has_words_of(&self, text: &str) -> bool {
        words(text).all(|word| {
            let at = self.words.partition_point(|other| *other < word);
            self.words.get(at).is_some_and(|other| other.starts_with(word))
        })
    }
}

/// Whether losing `lost` hides nothing, whatever takes its place.
pub(crate) fn is_evident_redraw(lost: &str) -> bool {
    !has_words(lost) || (looks_like_progress(lost) && !has_verdict(lost))
}

pub(crate) fn has_words(text: &str) -> bool {
    words(text).next().is_some()
}

pub(crate) fn has_verdict(text: &str) -> bool {
    text.lines().any(|line| verdicts(line, is_display(line)).next().is_some())
}

/// Whether `now` has every name and number of `row`, its measures of progress aside. Only then is
/// `row` surely an earlier frame of `now`, and no line of its own.
pub(crate) fn is_superseded(row: &str, now: &std::collections::HashSet<&str>) -> bool {
    names(row).all(|name| now.contains(name))
}

/// The runs of letters and digits, without those that measure progress.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    let mut tokens = text.split_whitespace().peekable();
    let kept = std::iter::from_fn(move || {
        loop {
            let token = tokens.next()?;
            let number = token.trim_start_matches(['[', '(', '<']);
            if !number.starts_with(|c: char| c.is_ascii_digit()) {
                return Some(token);
            }
            let is_unit = |next: &&str| {
                let unit =
                    next.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
                AMOUNT_UNITS.iter().chain(TIME_UNITS).any(|known| known.eq_ignore_ascii_case(unit))
            };
            if measure(number).is_none() && tokens.next_if(is_unit).is_none() {
                return Some(token);
            }
        }
    });
    kept.flat_map(|token| token.split(|c: char| !c.is_alphanumeric())).filter(|it| !it.is_empty())
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || is_mark(c)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_letter(c)).filter(|word| word.chars().nth(1).is_some())
}

pub(crate) fn looks_like_progress(text: &str) -> bool {
    measure(text).is_some() || has_drawing(text)
}

/// Whether it has a sign of progress other than a time. Errors have times too, and `file:10:15`
/// looks like one.
pub(crate) fn is_display(text: &str) -> bool {
    measure(text) == Some(Measure::Amount) || has_drawing(text)
}

fn has_drawing(text: &str) -> bool {
    text.contains("...")
        || text.contains(is_progress_glyph)
        || has_ascii_bar(text)
        || has_ascii_spinner(text)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Measure {
    /// `N:NN`, or a number with a unit of time.
    Time,
    /// `N%`, `N/N`, `N of N`, or a number with a unit of size or rate.
    Amount,
}

/// An amount if `text` has one, or else a time.
fn measure(text: &str) -> Option<Measure> {
    let mut found = None;
    let is_digit = |c: char| c.is_ascii_digit();
    let mut rest = text;
    while let Some(start) = rest.find(is_digit) {
        // Digits inside a name or a hash measure nothing.
        let in_name = rest[..start].ends_with(|c: char| c.is_ascii_alphabetic());
        rest = rest[start..].trim_start_matches(is_digit);
        let after = rest.trim_start_matches(' ');
        let then_number = |sign| {
            after
                .strip_prefix(sign)
                .is_some_and(|total: &str| total.trim_start_matches(' ').starts_with(is_digit))
        };
        let unit = &after[..after.bytes().take(8).take_while(u8::is_ascii_alphanumeric).count()];
        let is_among = |units: &[&str]| units.iter().any(|known| known.eq_ignore_ascii_case(unit));
        if after.starts_with(['%', '％']) {
            return Some(Measure::Amount);
        } else if in_name {
            continue;
        } else if then_number("/") || then_number("of") || is_among(AMOUNT_UNITS) {
            return Some(Measure::Amount);
        }
        let is_clock = matches!(rest.as_bytes(), [b':', b'0'..=b'9', b'0'..=b'9', ..]);
        if is_clock || is_among(TIME_UNITS) {
            found = Some(Measure::Time);
        }
    }
    found
}

/// Ellipses, blocks, heavy rules, and the dots, arcs, stars, clocks and moons of spinners.
fn is_progress_glyph(c: char) -> bool {
    matches!(c, '…' | '⋯' | '━' | '╸' | '╺' | '\u{2580}'..='\u{259f}' | '\u{2800}'..='\u{28ff}' | '■' | '□' | '▪' | '▫' | '▰' | '▱'
        | '◐'..='◓' | '◜'..='◥' | '◰'..='◷' | '✶'..='✽' | '⌛' | '⏳' | '🌑'..='🌘' | '🕐'..='🕧')
}

fn has_ascii_bar(text: &str) -> bool {
    let is_fill = |c| matches!(c, '=' | '#' | '>' | '<' | '-' | '.' | '*' | ' ');
    let bracketed = text.split(['[', '|']).skip(1).any(|inside| {
        let rest = inside.trim_start_matches(is_fill);
        inside.len() - rest.len() >= 4 && rest.starts_with(']')
    });
    bracketed || text.contains("####") || text.contains("===>")
}

fn has_ascii_spinner(text: &str) -> bool {
    let is_spoke =
        |token: &str| matches!(token.trim_matches(['[', ']', '(', ')']), "|" | "/" | "-" | "\\");
    let mut tokens = text.split_whitespace();
    tokens.next().is_some_and(is_spoke) || tokens.next_back().is_some_and(is_spoke)
}
