//! The prefilter. A built-in pattern is compiled and run only on text that has a word from each
//! of its first three gates.

use std::hint::select_unpredictable;
use std::ops::BitOr;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use crate::builtin::{self, Builtin};
use crate::pattern;
use crate::survey::Needles;

const SLOTS: usize = 1 << 14;
const ONES: u64 = u64::MAX / 255;
const HIGH: u64 = ONES * 0x80;

pub(crate) static INDEX: LazyLock<Index> = LazyLock::new(Index::build);

/// For the first, second and third gate, a bit for each pattern.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gates([u128; 3]);

impl BitOr for Gates {
    type Output = Self;

    #[inline]
    fn bitor(self, Self([a, b, c]): Self) -> Self {
        Self([self.0[0] | a, self.0[1] | b, self.0[2] | c])
    }
}

impl Gates {
    /// The patterns whose gates are all open.
    #[inline]
    pub(crate) fn open(self) -> u128 {
        self.0[0] & self.0[1] & self.0[2]
    }
}

pub(crate) struct Pattern {
    pub(crate) rule: &'static Builtin,
    pub(crate) source: &'static str,
    regex: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub(crate) fn regex(&self) -> Option<&Regex> {
        let compile = || RegexBuilder::new(&pattern::expand(self.source)).unicode(false).build();
        self.regex.get_or_init(|| compile().ok()).as_ref()
    }
}

/// The few words that share a slot are not told apart from any other there.
#[derive(Default)]
struct Word {
    key: u64,
    /// The bits of a key that must be the same: all of them, or none.
    compared: u64,
    gates: Gates,
}

pub(crate) struct Index {
    pub(crate) patterns: Vec<Pattern>,
    /// The gates that patterns lack, which are always open.
    pub(crate) absent: Gates,
    /// By a hash of a word, its place in `words`, where 0 is none.
    slots: Box<[u16; SLOTS]>,
    words: Vec<Word>,
    pub(crate) first_needles: Needles,
    /// All later gates that a word of another script opens.
    pub(crate) after_first_needle: Gates,
    /// Words of other scripts, which are sought as substrings.
    needles: Vec<(&'static str, Gates)>,
    needle_search: OnceLock<Option<AhoCorasick>>,
}

impl Index {
    fn build() -> Self {
        let mut index = Self {
            patterns: Vec::new(),
            absent: Gates::default(),
            slots: Box::new([0; SLOTS]),
            words: vec![Default::default()],
            first_needles: Needles::default(),
            after_first_needle: Gates::default(),
            needles: Vec::new(),
            needle_search: OnceLock::new(),
        };
        let sources = builtin::all().flat_map(|rule| rule.patterns.iter().map(move |p| (rule, *p)));
        for (bit, (rule, source)) in (0..u128::BITS).zip(sources) {
            index.patterns.push(Pattern { rule, source, regex: OnceLock::new() });
            let mut gates = pattern::gates(source);
            for place in 0..3 {
                let mut opens = Gates::default();
                opens.0[place] = 1 << bit;
                match gates.next() {
                    Some(gate) => pattern::first_words(gate, &mut |word| index.add(word, opens)),
                    None => index.absent = index.absent | opens,
                }
            }
        }
        index
    }

    fn add(&mut self, word: &'static str, opens: Gates) {
        if !word.is_ascii() {
            match opens {
                Gates([0, ..]) => self.after_first_needle = self.after_first_needle | opens,
                _ => self.first_needles.add(word),
            }
            return self.needles.push((word, opens));
        }
        let key = key(load(word.as_bytes(), 0));
        if self.slots[slot(key)] == 0 {
            self.slots[slot(key)] = self.words.len() as u16;
            self.words.push(Word { key, compared: u64::MAX, gates: Gates::default() });
        }
        let word = &mut self.words[usize::from(self.slots[slot(key)])];
        word.compared = if word.key == key { word.compared } else { 0 };
        word.gates = word.gates | opens;
    }

    /// Opens the gates of the word that these eight bytes start with. No branch depends on the word.
    #[inline(always)]
    pub(crate) fn open_for(&self, bytes: u64, gates: &mut Gates) {
        let key = key(bytes);
        let place = usize::from(self.slots[slot(key)]);
        let word = &self.words[place];
        let place = select_unpredictable((word.key ^ key) & word.compared == 0, place, 0);
        *gates = *gates | self.words[place].gates;
    }

    /// The gates that the ASCII words of the text open.
    pub(crate) fn sweep(&self, text: &[u8]) -> Gates {
        let mut gates = self.absent;
        let mut carry = 0;
        for block in (0..text.len()).step_by(64) {
            // A bit for each letter, so that finding words takes no branch for each byte. The
            // product gathers bit 0 of each of eight bytes into the top byte: `ab c` gives 0b1011.
            let mut mask = 0;
            for at in (0..(text.len() - block).min(64)).step_by(8) {
                let bits = letters(load(text, block + at)) >> 7;
                mask |= (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) << at;
            }
            // A word starts at a letter with none before it: 0b1011 gives 0b1001.
            let mut starts = mask & !(mask << 1 | carry);
            carry = mask >> 63;
            while starts != 0 {
                self.open_for(load(text, block + starts.trailing_zeros() as usize), &mut gates);
                starts &= starts - 1;
            }
        }
        gates
    }

    /// The gates that folded text opens, in any script.
    pub(crate) fn sweep_folded(&self, text: &str) -> Gates {
        let gates = self.sweep(text.as_bytes());
        // These lead bytes cover Cyrillic to Devanagari, and kana to Hangul, but not symbols.
        if !text.bytes().any(|byte| matches!(byte, 0xD0..=0xE0 | 0xE3..=0xED)) {
            return gates;
        }
        let build = || {
            let needles = self.needles.iter().map(|(needle, _)| needle);
            AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).prefilter(false).build(needles)
        };
        let search = self.needle_search.get_or_init(|| build().ok());
        let present = search.iter().flat_map(|search| search.find_overlapping_iter(text));
        present.fold(gates, |gates, found| gates | self.needles[found.pattern().as_usize()].1)
    }
}

#[inline(always)]
fn slot(key: u64) -> usize {
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOTS.ilog2())) as usize
}

/// Eight bytes from `at`, with zeros past the end.
#[inline]
fn load(text: &[u8], at: usize) -> u64 {
    let rest = text.get(at..).unwrap_or_default();
    match (rest.first_chunk(), text.last_chunk()) {
        (Some(bytes), _) => u64::from_le_bytes(*bytes),
        (_, Some(last)) if !rest.is_empty() => u64::from_le_bytes(*last) >> (64 - 8 * rest.len()),
        _ => rest.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
    }
}

/// The high bit of each byte that is an ASCII letter.
///
/// In lower case a letter is 0x61 to 0x7A. Adding 0x1F sets the high bit from 0x61 on, and adding
/// 0x05 sets it from 0x7B on. For `m`, 0x6D, the sums are 0x8C and 0x72, so only the first has it.
#[inline]
fn letters(bytes: u64) -> u64 {
    let lower = (bytes | (ONES * 0x20)) & !HIGH;
    (lower + ONES * 0x1F) & !(lower + ONES * 0x05) & !bytes & HIGH
}

/// The leading letters, in lower case.
///
/// For `Hi, you`, the lowest bit of `others` is in the comma's byte. Subtracting one turns the two
/// bytes below it to ones, which keep `hi`.
#[inline]
fn key(bytes: u64) -> u64 {
    let others = (!letters(bytes) & HIGH) >> 7;
    (bytes | (ONES * 0x20)) & others.wrapping_sub(1) & !others
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_has_a_bit_and_a_gate_and_compiles() {
        assert_eq!(INDEX.patterns.len(), builtin::all().flat_map(|rule| rule.patterns).count());
        assert_eq!(INDEX.absent.open(), 0);
        assert!(INDEX.words.len() < SLOTS / 4);
        for pattern in &INDEX.patterns {
            assert!(pattern.regex().is_some(), "{}", pattern.source);
            for gate in pattern::gates(pattern.source) {
                pattern::first_words(gate, &mut |word| assert!(!word.is_empty(), "{gate}"));
            }
        }
    }
}
