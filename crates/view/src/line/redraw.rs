//! Weighs lost text: tells a progress display from lost words, and those from a lost verdict.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::progress::{is_display, looks_like_progress, measures, starts_with_unit};
use super::verdict::{Form, may_have_verdict, verdicts};
use crate::text::unicode::{is_alphanumeric, is_in_words};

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
    words: OnceCell<Vec<Word<'a>>>,
    has_verdict: OnceCell<bool>,
}

/// A word after its first eight bytes as a number, which orders most words by itself.
type Word<'a> = (u64, &'a str);

fn keyed(word: &str) -> Word<'_> {
    let first = word.bytes().zip((0..8).rev()).map(|(byte, place)| u64::from(byte) << (8 * place));
    (first.sum(), word)
}

impl<'a> Shown<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, words: OnceCell::new(), has_verdict: OnceCell::new() }
    }

    /// Weighs `lost`, to whose left stood `before`.
    pub(crate) fn weigh(&self, before: &str, lost: &str) -> Weight {
        if before.is_empty() && lost == self.text {
            return Weight::Redraw;
        }
        // The loss may start inside a word.
        let whole = match &before[before.trim_end_matches(is_in_words).len()..] {
            "" => Cow::Borrowed(lost),
            start => Cow::Owned([start, lost].concat()),
        };
        let after_progress = looks_like_progress(before);
        let loses_verdict = |line: &str| {
            // The words from here on are still there, so a line of many verdicts is read twice at most.
            let mut kept_from = line.len();
            verdicts(line, after_progress || is_display(line)).any(|form| {
                let start = match form {
                    Form::Count => {
                        return !*self.has_verdict.get_or_init(|| has_verdict(self.text));
                    }
                    Form::Label(start) => start,
                    Form::Prose => 0,
                };
                let is_lost = start < kept_from && !self.has_words_of(&line[start..]);
                kept_from = kept_from.min(start);
                is_lost
            })
        };
        if may_have_verdict(&whole) && whole.lines().any(loses_verdict) {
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
        let sorted = || {
            let mut words = Vec::from_iter(words(self.text).map(keyed));
            words.sort_unstable();
            words
        };
        self.text.starts_with(text)
            || words(text).map(keyed).all(|word| {
                let shown = self.words.get_or_init(sorted);
                let at = shown.partition_point(|other| *other < word);
                shown.get(at).is_some_and(|other| other.1.starts_with(word.1))
            })
    }
}

/// Whether losing `lost` hides nothing, whatever takes its place.
pub(crate) fn is_evident_redraw(lost: &str) -> bool {
    !has_words(lost) || (looks_like_progress(lost) && !has_verdict(lost))
}

pub(crate) fn has_words(text: &str) -> bool {
    let mut follows_letter = false;
    text.chars()
        .map(is_in_words)
        .any(|is_letter| std::mem::replace(&mut follows_letter, is_letter) && is_letter)
}

pub(crate) fn has_verdict(text: &str) -> bool {
    let has_one =
        |line| may_have_verdict(line) && verdicts(line, is_display(line)).next().is_some();
    text.lines().any(has_one)
}

/// Whether `now` has every name and number of `row`, its measures of progress aside. Only then is
/// `row` surely an earlier frame of `now`, and no line of its own.
pub(crate) fn is_superseded(row: &str, now: &rustc_hash::FxHashSet<&str>) -> bool {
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
            if !measures(number) && tokens.next_if(|next| starts_with_unit(next)).is_none() {
                return Some(token);
            }
        }
    });
    kept.flat_map(|token| token.split(|c| !is_alphanumeric(c))).filter(|it| !it.is_empty())
}

/// The runs of two letters or more.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < text.len() {
            let start = skip(text, at, false);
            at = skip(text, start, true);
            if at > text.ceil_char_boundary(start + 1) {
                return Some(&text[start..at]);
            }
        }
        None
    })
}

/// The end of the run of letters at `at`, or of the run of other characters.
#[inline(always)]
fn skip(text: &str, mut at: usize, letters: bool) -> usize {
    let is_same = |byte: &&u8| byte.is_ascii() && byte.is_ascii_alphabetic() == letters;
    loop {
        at += text.as_bytes()[at..].iter().take_while(is_same).count();
        match text[at..].chars().next() {
            Some(c) if !c.is_ascii() && is_in_words(c) == letters => at += c.len_utf8(),
            _ => return at,
        }
    }
}
