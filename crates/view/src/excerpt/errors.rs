//! Finds the lines that look like errors.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, Match, MatchKind, packed};

use super::cut;

/// Words that are errors wherever they stand.
#[rustfmt::skip]
const DECISIVE: &[&str] = &[
    "panicked at", "Traceback (most recent", "undefined reference", "Segmentation fault",
    "core dumped", "FAILED", "FAIL", "FATAL", "ERR!", "not ok", "--- FAIL", "CRITICAL", "\nE   ",
    "BUILD FAILURE",
    ": *** ", "CONFLICT (", "  ● ", "undefined: ", "error TS", "error CS", "error MSB",
];
/// Words that are decisive as a label, as in `error:`, and otherwise only suggest an error.
#[rustfmt::skip]
const SUGGESTIVE: &[&str] = &[
    "error", "Error", "ERROR", "fatal", "Fatal", "panic", "Exception", "exception", "failed",
    "Failed", "failure", "Failure", "FAILURE", "cannot", "Cannot", "could not", "Could not",
    "unable to", "Unable to", "not found", "No such file", "denied", "refused", "timed out",
    "Killed",
    "undefined", "unresolved", "missing", "invalid", "Invalid", "not defined", "No space left", "✖",
    "Aborted", "✗", "✘", "✕", "❌", "Fehler", "erreur", "ошибка", "Ошибка", "错误", "エラー",
    "失败", "오류",
];

/// How many lines of one shape are picked, so that a repeated error leaves room for others.
const MAX_REPEATS: u8 = 2;
/// How many lines are picked at each rank.
const MAX_PICKS: usize = 256;
/// How far a pick reaches to each side of its word.
const MAX_REACH: usize = 300;
const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 5;

/// The longest of the words that come first in a range of `text`.
fn find_word(text: &str, within: Range<usize>) -> Option<Match> {
    static BY_VECTOR: LazyLock<Option<packed::Searcher>> = LazyLock::new(|| {
        let mut config = packed::Config::new();
        config.match_kind(packed::MatchKind::LeftmostLongest).heuristic_pattern_limits(false);
        config.builder().extend(DECISIVE.iter().chain(SUGGESTIVE)).build()
    });
    static BY_AUTOMATON: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let words = DECISIVE.iter().chain(SUGGESTIVE);
        AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(words).ok()
    });
    match &*BY_VECTOR {
        Some(words) => words.find_in(text, within.into()),
        None => BY_AUTOMATON.as_ref()?.find(Input::new(text).range(within)),
    }
}

pub(super) struct Pick {
    pub(super) decisive: bool,
    /// The line, or the part of a long line around the word.
    pub(super) line: Range<usize>,
    /// The line with a few of its neighbours.
    pub(super) context: Range<usize>,
}

/// Picks error-looking lines from successive texts, in bounded number.
#[derive(Clone, Default)]
pub(super) struct Picker {
    shapes: HashMap<u64, u8>,
    picked: [usize; 2],
}

impl Picker {
    pub(super) fn pick(&mut self, text: &str, within: Range<usize>) -> Vec<Pick> {
        let mut picks = Vec::new();
        let mut at = within.start;
        while self.picked[1] < MAX_PICKS
            && at < within.end
            && let Some(found) = find_word(text, at..within.end)
        {
            let word =
                found.start() + usize::from(text[found.range()].starts_with('\n'))..found.end();
            let line = reach(text, word.clone(), 1, 1);
            at = word.end;
            let Some(decisive) =
                rank(text, &word, &line, found.pattern().as_usize() < DECISIVE.len())
            else {
                continue;
            };
            if decisive {
                at = at.max(line.end - 1);
            }
            if self.picked[usize::from(decisive)] < MAX_PICKS
                && self.is_novel(&text.as_bytes()[line.clone()], decisive)
            {
                self.picked[usize::from(decisive)] += 1;
                let line = cut::ceil(text, line.start).min(word.start)
                    ..cut::floor(text, line.end).max(word.end);
                let line = cut::floor(text, line.start)..cut::ceil(text, line.end);
                picks.push(Pick { decisive, context: neighbours(text, line.clone()), line });
            }
        }
        picks
    }

    fn is_novel(&mut self, line: &[u8], decisive: bool) -> bool {
        let mut shape = DefaultHasher::new();
        shape.write_u8(decisive.into());
        line.split(u8::is_ascii_digit).for_each(|part| shape.write(part));
        let seen = self.shapes.entry(shape.finish()).or_default();
        *seen = seen.saturating_add(1);
        *seen <= MAX_REPEATS
    }
}

/// Whether the word marks an error decisively, or `None` if it marks none.
fn rank(
    text: &str,
    word: &Range<usize>,
    line: &Range<usize>,
    listed_as_decisive: bool,
) -> Option<bool> {
    let bytes = text.as_bytes();
    let (before, after) =
        (&bytes[line.start..word.start], &bytes[word.end..line.end.max(word.end)]);
    let in_name = |byte: &u8| byte.is_ascii_alphabetic() || b"_/".contains(byte);
    // `ValueError` counts, and `thiserror` and `error_page` do not.
    let glued_left = before.last().is_some_and(in_name) && bytes[word.start].is_ascii_lowercase();
    let glued_right =
        bytes[word.end - 1].is_ascii_alphabetic() && after.first().is_some_and(in_name);
    let passed =
        [&b" ok"[..], b"PASSED"].iter().any(|verdict| after.trim_ascii_end().ends_with(verdict));
    if glued_left || glued_right || passed || before.ends_with(b" 0 ") || before == b"0 " {
        return None;
    }
    let label = matches!(after.first(), Some(b':' | b'[' | b']')) || before.trim_ascii().is_empty();
    Some(listed_as_decisive || label || &text[word.clone()] == "ERROR")
}

/// `range` widened to the `before`th line start and the `after`th line end, within a byte limit.
fn reach(text: &str, range: Range<usize>, before: usize, after: usize) -> Range<usize> {
    let (low, high) =
        (range.start.saturating_sub(MAX_REACH), text.len().min(range.end + MAX_REACH));
    let bytes = text.as_bytes();
    let start = memchr::memrchr_iter(b'\n', &bytes[low..range.start])
        .take(before)
        .last()
        .map_or(low, |at| low + at + 1);
    let end = memchr::memchr_iter(b'\n', &bytes[range.end..high])
        .take(after)
        .last()
        .map_or(high, |at| range.end + at + 1);
    start..end
}

fn neighbours(text: &str, line: Range<usize>) -> Range<usize> {
    let wide = reach(text, line.clone(), LINES_BEFORE + 1, LINES_AFTER);
    let at_line_edge = |at: usize| at == 0 || at == text.len() || text.as_bytes()[at - 1] == b'\n';
    let start = if at_line_edge(wide.start) { wide.start } else { line.start };
    start..if at_line_edge(wide.end) { wide.end } else { line.end }
}
