//! Tokens that are known by their own form: a prefix, and then a run of one alphabet.
//!
//! A format is one row of [`table`]. The prefilter's [`index`], the samples in the tests and the
//! table in the docs are all made from the rows.

mod alphabet;
pub(crate) mod index;
mod shape;
mod table;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::alphabet::Alphabet;
use self::shape::Shape;
use crate::matchers::values::{has_digit, is_random, is_wordy};
use crate::text::{
    Line, alnum, at_boundary, base64, contains_in_any_case, digit, first_bytes, last_bytes,
    run_len, run_len_back,
};

/// A token is judged by this much of it, which bounds the cost of a near miss.
const JUDGED: usize = 192;
/// With less than this before the end of the stream, a token cannot be told from a word.
const RECOGNISABLE: usize = 6;
/// How far from a weak prefix its word may stand.
const NEAR: usize = 120;

pub(crate) struct Format {
    pub(crate) kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    /// The least that follows the prefix, since issuers lengthen their tokens over time.
    length: usize,
    near: Option<&'static str>,
    exact: bool,
    anywhere: bool,
    labelled: bool,
    numbered: bool,
    /// Base64 that may go on in the next lines.
    pub(crate) wrapped: bool,
    lead: usize,
    shape: Shape,
}

/// What stands at a prefix.
pub(crate) enum Verdict {
    Token(Range<usize>),
    /// No token. The text was read up to here.
    Miss(usize),
}

pub(crate) fn is_kind(kind: &str) -> bool {
    table::FORMATS.iter().any(|format| format.kind == kind)
}

/// How much of `value` is a prefix, which every token of its kind has.
pub(crate) fn prefix_len(value: &[u8]) -> usize {
    let prefixes = table::FORMATS.iter().flat_map(|format| format.prefixes);
    let known = prefixes.filter(|prefix| value.starts_with(prefix.as_bytes()));
    known.map(|prefix| prefix.len()).max().unwrap_or(0)
}

/// Whether `text` ends with a prefix that also counts in the middle of a word.
pub(crate) fn ends_with_prefix(text: &[u8]) -> bool {
    let formats = table::FORMATS.iter().filter(|format| format.anywhere && format.lead == 0);
    let mut prefixes = formats.flat_map(|format| format.prefixes);
    prefixes.any(|prefix| text.len() > prefix.len() && text.ends_with(prefix.as_bytes()))
}

const fn row(
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    length: usize,
) -> Format {
    Format {
        kind,
        prefixes,
        alphabet,
        length,
        near: None,
        exact: false,
        anywhere: false,
        labelled: false,
        numbered: false,
        wrapped: false,
        lead: 0,
        shape: Shape::Any,
    }
}

impl Format {
    /// The prefix is common in other text, so the length must be right.
    const fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    /// The form is that of many ids, so this word must be near on the same line.
    const fn near(self, word: &'static str) -> Self {
        Self { near: Some(word), ..self }
    }

    /// The form is distinctive enough to count in the middle of a word.
    const fn anywhere(self) -> Self {
        Self { anywhere: true, ..self }
    }

    /// The prefix is a label and no part of the secret.
    const fn labelled(self) -> Self {
        Self { labelled: true, ..self }
    }

    /// A dash and a number may follow.
    const fn numbered(self) -> Self {
        Self { numbered: true, ..self }
    }

    const fn wrapped(self) -> Self {
        Self { wrapped: true, ..self }
    }

    /// The token begins `lead` characters before the prefix.
    const fn after(self, lead: usize) -> Self {
        Self { lead, anywhere: true, ..self }
    }

    const fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub(crate) fn judge(&self, line: Line, prefix: Range<usize>) -> Verdict {
        let in_alphabet = |byte| self.alphabet.has(byte);
        let (before, rest) = (&line.bytes[..prefix.start], line.rest(prefix.end));
        let lead = last_bytes(before, self.lead);
        let has_lead = run_len_back(lead, |byte| alnum(byte) || byte == b'_' || in_alphabet(byte))
            == self.lead;
        if !has_lead || !(self.anywhere || at_boundary(before)) {
            return Verdict::Miss(prefix.end);
        }
        let body = &rest[..run_len(first_bytes(rest, JUDGED), in_alphabet)];
        let is_cut = line.stream_ends_at(prefix.end + body.len()) && self.is_recognisable(body);
        let start = prefix.start - self.lead;
        if (body.len() < self.length && !is_cut)
            || (self.exact && !self.stands_alone(&before[..start], rest))
            || !self.shape.fits(before, body)
            || is_made_up(if self.lead > body.len() { lead } else { body })
            || !self.has_its_word(before, rest)
        {
            return Verdict::Miss(prefix.end + body.len());
        }
        let mut len = run_len(rest, in_alphabet);
        // A full stop after a token of variable length ends the sentence.
        if self.lead == 0 {
            len -= run_len_back(&rest[..len], |byte| byte == b'.');
        }
        if self.numbered && matches!(rest[len..], [b'-', b'0'..=b'9', ..]) {
            len += 1 + run_len(&rest[len + 1..], digit);
        }
        Verdict::Token(if self.labelled { prefix.end } else { start }..prefix.end + len)
    }

    /// Inside a longer run of base64, a short prefix turns up by chance.
    fn stands_alone(&self, before: &[u8], rest: &[u8]) -> bool {
        let goes_on = rest.get(self.length).is_some_and(|&byte| alnum(byte) || byte == b'+');
        let lead = last_bytes(before, 40);
        let in_blob =
            run_len_back(lead, |byte| base64(byte) && byte != b'=') == 40 && !is_wordy(lead);
        !goes_on && !in_blob && !before.ends_with(b"+")
    }

    fn has_its_word(&self, before: &[u8], rest: &[u8]) -> bool {
        let sides = [last_bytes(before, NEAR + self.lead), first_bytes(rest, self.length + NEAR)];
        self.near.is_none_or(|word| sides.iter().any(|side| contains_in_any_case(side, word)))
    }

    fn is_recognisable(&self, body: &[u8]) -> bool {
        let least = if self.exact { RECOGNISABLE + 2 } else { RECOGNISABLE };
        body.len() >= least
            && self.shape != Shape::Weak
            && body.iter().any(|&byte| digit(byte) || byte.is_ascii_uppercase())
    }
}

/// A row of x's, or the words of an identifier.
fn is_made_up(body: &[u8]) -> bool {
    let separator = |byte: &u8| matches!(byte, b'_' | b'-' | b'.' | b'/');
    let crosses = body.iter().filter(|byte| byte.eq_ignore_ascii_case(&b'x')).count();
    let is_lower = body.iter().all(|byte| byte.is_ascii_lowercase() || separator(byte));
    let is_name = || {
        !has_digit(body)
            && body.iter().any(u8::is_ascii_lowercase)
            && is_wordy(body)
            && !is_random(body)
    };
    crosses * 4 > body.len() * 3
        || (is_lower && (body.len() < 20 || body.iter().any(separator)))
        || (body.len() >= 20 && is_name())
}
