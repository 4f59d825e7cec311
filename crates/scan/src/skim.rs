//! Passes over the lines in which no built-in rule can match, a vector at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::gate::{Gates, INDEX};
use crate::{base64, fold, survey};

/// The whole lines at the start of a text that need no search.
pub(crate) struct Quiet {
    pub(crate) lines: u64,
    /// The last of them, without its LF.
    pub(crate) last: Range<usize>,
    /// The gates that its words open.
    pub(crate) gates: Gates,
}

/// What a line must be to be quiet, besides opening no pattern's gates.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    /// The gates of the line before the text.
    pub(crate) before: Gates,
    pub(crate) longest: usize,
    /// Folding must change none of its words, as a user's rule may name any.
    pub(crate) is_literal: bool,
}

pub(crate) fn quiet_lines(text: &str, terms: Terms) -> Quiet {
    dispatch!(Level::new(), simd => skim(simd, text, terms))
}

#[inline(always)]
fn skim<S: Simd>(simd: S, text: &str, terms: Terms) -> Quiet {
    let index = &*INDEX;
    let mut quiet = Quiet { lines: 0, last: 0..0, gates: terms.before };
    let (mut line_start, mut gates, mut is_odd, mut is_encoded) = (0, index.absent, false, false);
    let (mut earlier, mut earlier_runs) = (Block::default(), 0);
    let bytes = text.as_bytes();
    for start in (0..bytes.len()).step_by(64) {
        // A word's first eight bytes are read at once.
        let Some(ahead) = bytes[start..].first_chunk::<{ 64 + 8 }>() else { break };
        let block = Block::of(u8x64::from_slice(simd, &ahead[..64]));
        // A word also starts after `\n`.
        let escaped = block.backslashes << 2 | earlier.backslashes >> 62;
        let mut words = block.letters & (!(block.letters << 1 | earlier.letters >> 63) | escaped);
        let runs = long_runs(earlier.base64_digits, block.base64_digits);
        let mut encoded =
            bits(runs & !(runs << 1 | earlier_runs >> 63)).fold(0, |encoded, last| {
                let run = bytes[..=start + last].last_chunk();
                encoded | u64::from(run.is_none_or(base64::may_be_text)) << last
            });
        let mut odd = block.wide | block.backslashes;
        let mut line_ends = block.line_ends;
        (earlier, earlier_runs) = (block, runs);
        loop {
            let in_line = line_ends.wrapping_sub(1) & !line_ends;
            for at in bits(words & in_line) {
                let word = ahead[at..].first_chunk();
                index.open_for(word.map_or(0, |&word| u64::from_le_bytes(word)), &mut gates);
            }
            is_odd |= odd & in_line != 0;
            is_encoded |= encoded & in_line != 0;
            if line_ends == 0 {
                break;
            }
            let line = line_start..start + line_ends.trailing_zeros() as usize;
            if is_odd || is_encoded {
                match other_gates(&text[line.clone()], is_odd, is_encoded, terms) {
                    Some(others) => gates = gates | others,
                    None => return quiet,
                }
            }
            if (quiet.gates | gates).open() != 0 || line.len() > terms.longest {
                return quiet;
            }
            line_start = line.end + 1;
            quiet = Quiet { lines: quiet.lines + 1, last: line, gates };
            (gates, is_odd, is_encoded) = (index.absent, false, false);
            words &= !in_line;
            odd &= !in_line;
            encoded &= !in_line;
            line_ends &= line_ends - 1;
        }
    }
    quiet
}

#[inline(always)]
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize % 64)?;
        mask &= mask - 1;
        Some(place)
    })
}

/// A bit for each byte of a block that is of each kind.
#[derive(Clone, Copy, Default)]
struct Block {
    letters: u64,
    base64_digits: u64,
    line_ends: u64,
    backslashes: u64,
    wide: u64,
}

impl Block {
    #[inline(always)]
    fn of<S: Simd>(bytes: u8x64<S>) -> Self {
        let letters = ((bytes | 0x20) - b'a').simd_le(25);
        let signs = bytes.simd_eq(b'+') | bytes.simd_eq(b'-') | bytes.simd_eq(b'_');
        Self {
            letters: letters.to_bitmask(),
            base64_digits: (letters | signs | (bytes - b'/').simd_le(10)).to_bitmask(),
            line_ends: bytes.simd_eq(b'\n').to_bitmask(),
            backslashes: bytes.simd_eq(b'\\').to_bitmask(),
            wide: bytes.simd_gt(0x7f).to_bitmask(),
        }
    }
}

/// The bits of `block` that end a run long enough to be read as base64.
///
/// Each step doubles the length that a bit stands for. From `0111_1011`, a shift by 1 leaves the ends of
/// runs of two, `0111_0010`, and then a shift by 2 those of runs of four, `0100_0000`.
#[inline(always)]
fn long_runs(earlier: u64, block: u64) -> u64 {
    let mut runs = u128::from(block) << 64 | u128::from(earlier);
    for step in 0..base64::SHORTEST.ilog2() {
        runs &= runs << (1 << step);
    }
    (runs >> 64) as u64
}

/// The gates that a line may open besides those of its ASCII words, or `None` if it must be searched.
#[inline(never)]
fn other_gates(line: &str, is_odd: bool, mut is_encoded: bool, terms: Terms) -> Option<Gates> {
    if std::mem::take(&mut is_encoded) {
        base64::each_text(line.as_bytes(), |_, _| is_encoded = true);
    }
    if is_encoded || !is_odd || !fold::may_hide_words(line) {
        return (!is_encoded).then(Gates::default);
    }
    let is_escape = |at: usize| matches!(line.as_bytes()[at + 1..], [b'u', next, ..] if next.is_ascii_hexdigit() || next == b'+');
    if terms.is_literal || memchr::memchr_iter(b'\\', line.as_bytes()).any(is_escape) {
        return None;
    }
    if line.is_ascii() { Some(Gates::default()) } else { survey::gates(line, &INDEX) }
}
