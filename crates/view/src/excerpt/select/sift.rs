//! Saves the weightiest lines of text that is too long to keep or to weigh whole.
//!
//! It reads the text once, and weighs only the lines that a vector search points to.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind, packed};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::form::Form;
use super::line::{Line, MAX_PART};
use super::prefix;
use super::weight::{NOTABLE, Recurrence};
use crate::excerpt::kept::Place;
use crate::excerpt::{Kept, cut};

/// Parts of the words that weighty lines have. Many lack a first letter, to match it in either case.
#[rustfmt::skip]
const STEMS: &[&str] = &[
    "rror", "RROR", "ERR!", "FAIL", "aile", "ailu", "ailing", "atal", "FATAL", "CRITICAL", "SEVERE",
    "panic", "xception", "Traceback", "not ok", "DATA RACE", "Sanitizer", "egmentation", "dumped",
    "Killed", "ndefined", "nresolved", "CONFLICT", "*** ", "annot", "ould not", "nable to", "not found",
    "No such", "No space", "denied", "refused", "timed out", "exit code", "exited", "exit status",
    "E   ", "e: file", "\ne: ", "\nE: ", "diff --", "____ ",
    "(fail)", "of memory", "Caused by", "Fehler",
    "erreur", "шибка", "错误", "エラー", "失败", "오류",
];

/// Stems of three bytes. They are sought apart, since the search is only as sharp as its shortest.
const SIGNS: &[&str] = &["●", "✖", "✗", "✘", "✕", "❌", "× ", "⨯"];

/// A line that has come this often, digits aside, is not weighed again.
const MAX_REPEATS: u8 = 8;
/// Past this many different lines the counts start again.
const MAX_COUNTED: usize = 50_000;
/// What a pick costs at the least, which bounds their number.
const LEAST_COST: usize = 128;
const MAX_REACH: usize = 1500;
const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 24;
/// How far the end of a traceback is looked for.
const MAX_BODY: usize = 128 * 1024;

#[derive(Clone)]
struct Pick {
    weight: f32,
    start: Place,
    text: String,
}

impl Pick {
    fn cost(&self) -> usize {
        self.text.len().max(LEAST_COST)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Sifter {
    room: usize,
    picks: Vec<Pick>,
    cost: usize,
    /// A lighter line would be dropped again.
    least: f32,
    repeats: FxHashMap<u64, u8>,
    blanked: Vec<u8>,
    recurrence: Recurrence,
}

impl Sifter {
    /// A sifter that saves at most `room` bytes.
    pub(crate) fn new(room: usize) -> Self {
        Self { room, least: NOTABLE, ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.picks.is_empty()
    }

    /// Reads the text that begins at `start`, and gives the place of its end.
    pub(crate) fn feed(&mut self, start: Place, text: &str) -> Place {
        let mut finder = Finder { text, next: [None; _] };
        let (mut place, mut counted) = (start, 0);
        let (mut at, mut body_end) = (0, 0);
        let (mut saved_end, mut saved_weight) = (0, 0.0);
        while let Some(found) = finder.next(at) {
            let line = widened(text, found..found + 1, 1, 1, MAX_PART / 2);
            at = line.end.max(found + 1);
            let (form, weight) = self.weigh(&text[line.clone()]);
            if weight <= self.least || line.end <= saved_end && weight <= saved_weight {
                continue;
            }
            let mut windows = vec![self.window(text, line.clone(), form)];
            if form.is_grave() && line.end > body_end {
                body_end = end_of_body(text, line.end);
                if body_end > windows[0].end {
                    windows.push(widened(text, body_end - 1..body_end, 10, 1, self.reach()));
                }
            }
            (saved_end, saved_weight) = (windows[0].end, weight);
            let first = windows[0].start.max(counted);
            place = place.after(&text[counted..first]);
            counted = first;
            for window in windows {
                let window = window.start.max(first)..window.end;
                let start = place.after(&text[first..window.start]);
                self.save(Pick { weight, start, text: text[window].to_owned() });
            }
        }
        place.after(&text[counted..])
    }

    /// Adds what was saved to `kept`, which ends before it.
    pub(crate) fn finish(mut self, kept: &mut Kept) {
        self.drop_lightest();
        self.picks.sort_by_key(|pick| pick.start.offset);
        for pick in self.picks {
            kept.add(pick.start, pick.text);
        }
    }

    fn weigh(&mut self, text: &str) -> (Form, f32) {
        if self.repeats.len() + self.recurrence.len() > MAX_COUNTED {
            self.repeats.clear();
            self.recurrence = Recurrence::default();
        }
        let key = self.repeat_key(text.as_bytes());
        let repeats = self.repeats.entry(key).or_default();
        if *repeats == MAX_REPEATS {
            return (Form::Plain, 0.0);
        }
        let line = Line::new(text, Place::default());
        // Tests whose names differ only in a number are different failures.
        if line.form != Form::Failure {
            *repeats += 1;
        }
        (line.form, self.recurrence.weigh(&line).weight)
    }

    /// A quick hash of a line with its digits blanked. `0 failed` still differs from `2 failed`.
    fn repeat_key(&mut self, line: &[u8]) -> u64 {
        self.blanked.clear();
        self.blanked
            .extend(line.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte }));
        let is_zero = |&at: &usize| {
            let is_edge = |at: usize| line.get(at).is_none_or(|byte| b" ,\n".contains(byte));
            is_edge(at.wrapping_sub(1)) && is_edge(at + 1)
        };
        let zeros = memchr::memchr_iter(b'0', line).filter(is_zero).count();
        FxBuildHasher.hash_one((&self.blanked, zeros))
    }

    fn reach(&self) -> usize {
        MAX_REACH.min(self.room / 8)
    }

    fn window(&self, text: &str, line: Range<usize>, form: Form) -> Range<usize> {
        match form {
            Form::DiffHeader => line,
            _ if form.is_grave() => {
                widened(text, line, LINES_BEFORE + 1, LINES_AFTER, self.reach())
            }
            _ => widened(text, line, 2, 3, self.reach()),
        }
    }

    fn save(&mut self, pick: Pick) {
        self.cost += pick.cost();
        self.picks.push(pick);
        if self.cost > self.room.saturating_mul(2) {
            self.drop_lightest();
        }
    }

    fn drop_lightest(&mut self) {
        // The sort is stable, so of two that weigh the same the earlier stays.
        self.picks.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        while self.cost > self.room
            && let Some(lightest) = self.picks.pop()
        {
            self.cost -= lightest.cost();
            self.least = lightest.weight;
        }
    }
}

/// Finds the next stem, sign or `name.ext:12`, whichever comes first.
struct Finder<'a> {
    text: &'a str,
    /// Each is the length of the text once there is no more.
    next: [Option<usize>; 3],
}

impl Finder<'_> {
    fn next(&mut self, from: usize) -> Option<usize> {
        static SEARCHES: LazyLock<[Stems; 2]> = LazyLock::new(|| [STEMS, SIGNS].map(Stems::new));
        let (text, end) = (self.text.as_bytes(), self.text.len());
        let next = self.next.iter_mut().enumerate().map(|(kind, next)| {
            let find = || match SEARCHES.get(kind) {
                Some(stems) => stems.find(text, from),
                None => find_place(text, from),
            };
            *next.insert(next.filter(|&at| at >= from).or_else(find).unwrap_or(end))
        });
        next.min().filter(|&at| at < end)
    }
}

enum Stems {
    ByVector(packed::Searcher),
    ByAutomaton(AhoCorasick),
}

impl Stems {
    fn new(stems: &[&str]) -> Self {
        let mut by_vector = packed::Config::new().heuristic_pattern_limits(false).builder();
        by_vector.extend(stems).build().map(Self::ByVector).unwrap_or_else(|| {
            let automaton =
                AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(stems);
            Self::ByAutomaton(automaton.expect("a few fixed stems fit"))
        })
    }

    /// The place of the last byte of the next stem, as some start with the LF of the line before.
    fn find(&self, text: &[u8], from: usize) -> Option<usize> {
        let within = from.saturating_sub(1).min(text.len())..text.len();
        let found = match self {
            Self::ByVector(stems) => stems.find_in(text, within.into()),
            Self::ByAutomaton(stems) => stems.find(Input::new(text).range(within)),
        };
        found.map(|found| found.end() - 1)
    }
}

/// The next `:` or `(` between a letter and a digit.
fn find_place(text: &[u8], from: usize) -> Option<usize> {
    const BLOCK: usize = 64;
    let is_place = |before: u8, mark: u8, after: u8| {
        let (is_letter, is_digit) = (before.wrapping_sub(b'a') < 26, after.wrapping_sub(b'0') < 10);
        is_letter & ((mark == b':') | (mark == b'(')) & is_digit
    };
    // With no branch inside a block, the compiler tests it by vector.
    let has_place = |block: &[u8; BLOCK + 2]| {
        let mut any = 0_u8;
        for at in 0..BLOCK {
            any |= u8::from(is_place(block[at], block[at + 1], block[at + 2]));
        }
        any != 0
    };
    let mut start = from;
    while text.get(start..)?.first_chunk().is_some_and(|block| !has_place(block)) {
        start += BLOCK;
    }
    let found = text.get(start..)?.windows(3).position(|it| is_place(it[0], it[1], it[2]));
    found.map(|at| start + at + 1)
}

/// The end of the first line from `start` on that is not indented.
fn end_of_body(text: &str, start: usize) -> usize {
    let mut end = start;
    for line in text[start..text.floor_char_boundary(start + MAX_BODY)].split_inclusive('\n') {
        end += line.len();
        if !prefix::words(line.as_bytes()).first().is_some_and(u8::is_ascii_whitespace) {
            break;
        }
    }
    end
}

/// `range` widened to the `before`th line start and the `after`th line end, within `reach` bytes.
fn widened(
    text: &str,
    range: Range<usize>,
    before: usize,
    after: usize,
    reach: usize,
) -> Range<usize> {
    let bytes = text.as_bytes();
    let (low, high) = (range.start.saturating_sub(reach), text.len().min(range.end + reach));
    let starts = memchr::memrchr_iter(b'\n', &bytes[low..range.start]).map(|at| low + at + 1);
    let start = starts.chain((low == 0).then_some(0)).take(before).last();
    let last = range.end - 1;
    let end = memchr::memchr_iter(b'\n', &bytes[last..high]).take(after).last();
    start.unwrap_or_else(|| cut::floor(text, low))
        ..end.map_or_else(|| cut::ceil(text, high), |at| last + at + 1)
}
