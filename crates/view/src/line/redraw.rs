//! Tells a progress display from words that were written to be unseen.

use crate::unicode::is_mark;

/// Units that follow a number in progress displays.
const UNITS: &[&str] = &[
    "b", "k", "m", "g", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "bytes", "it", "s",
    "ms", "fps", "sec", "seconds",
];

/// Whether losing `lost` hides nothing. `before` stood to its left, and `now` has taken its place.
pub(crate) fn is_redraw(before: &str, lost: &str, now: &str) -> bool {
    if is_evident_redraw(lost) || (looks_like_progress(before) && !names_failure(lost)) {
        return true;
    }
    // The loss may start inside a word.
    let whole = [&before[before.trim_end_matches(is_letter).len()..], lost].concat();
    let mut remaining: Vec<&str> = words(now).collect();
    remaining.sort_unstable();
    // A word that has grown is still there.
    words(&whole).all(|word| {
        remaining
            .get(remaining.partition_point(|other| *other < word))
            .is_some_and(|other| other.starts_with(word))
    })
}

/// Whether losing `lost` hides nothing, whatever takes its place.
pub(crate) fn is_evident_redraw(lost: &str) -> bool {
    !has_words(lost) || (looks_like_progress(lost) && !names_failure(lost))
}

pub(super) fn has_words(text: &str) -> bool {
    words(text).next().is_some()
}

/// An error is worth an alarm even if it holds a time or a count.
pub(crate) fn names_failure(text: &str) -> bool {
    let is_label = |word: &str| {
        ["error:", "fatal:", "panic:"].iter().any(|label| word.eq_ignore_ascii_case(label))
    };
    // Each of these words has an R or an F, or a letter before its colon.
    let bytes = text.as_bytes();
    let mut signs = memchr::memchr3_iter(b'R', b'F', b':', bytes);
    signs.any(|at| {
        bytes[at] != b':' || matches!(bytes[..at], [.., b'r' | b'l' | b'c' | b'L' | b'C'])
    }) && text
        .split_ascii_whitespace()
        .any(|word| is_label(word) || matches!(word, "ERROR" | "FATAL" | "FAILED"))
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || is_mark(c)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_letter(c)).filter(|word| word.chars().nth(1).is_some())
}

pub(crate) fn looks_like_progress(text: &str) -> bool {
    has_measure(text)
        || text.contains("...")
        || text.contains(is_progress_glyph)
        || has_ascii_bar(text)
        || has_ascii_spinner(text)
}

/// `N%`, `N/N`, `N of N`, `N:NN`, or a number with a unit of size, time or rate.
fn has_measure(text: &str) -> bool {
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
        let measures = || {
            then_number("/")
                || then_number("of")
                || matches!(rest.as_bytes(), [b':', b'0'..=b'9', b'0'..=b'9', ..])
                || UNITS.iter().any(|known| known.eq_ignore_ascii_case(unit))
        };
        if after.starts_with(['%', '％']) || (!in_name && measures()) {
            return true;
        }
    }
    false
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
