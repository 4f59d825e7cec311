//! Passes over the lines in which no built-in rule can match, a vector at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::gate::{Gates, INDEX};
use crate::{base64, fold};

/// The whole lines at the start of a text that need no search.
pub(crate) struct Quiet {
    pub(crate) lines: u64,
    /// The last of them, without its LF.
    pub(crate) last: Range<usize>,
    /// The gates that its words open.
    pub(crate) gates: Gates,
}

/// `before` are the gates of the line before the text. A line longer than `longest` is not quiet.
pub(crate) fn quiet_lines(text: &str, before: Gates, longest: usize) -> Quiet {
    dispatch!(Level::new(), simd => skim(simd, text, before, longest))
}

#[inline(always)]
fn skim<S: Simd>(simd: S, text: &str, before: Gates, longest: usize) -> Quiet {
    let index = &*INDEX;
    let mut quiet = Quiet { lines: 0, last: 0..0, gates: before };
    let (mut line_start, mut gates, mut doubtful) = (0, index.absent, false);
    let (mut after_letter, mut earlier_digits) = (0, 0);
    let bytes = text.as_bytes();
    for start in (0..bytes.len()).step_by(64) {
        // A word's first eight bytes are read at once.
        let Some(ahead) = bytes[start..].first_chunk::<{ 64 + 8 }>() else { break };
        let block = Block::of(u8x64::from_slice(simd, &ahead[..64]));
        let mut words = block.letters & !(block.letters << 1 | after_letter);
        let mut doubts = block.odd | long_runs(earlier_digits, block.base64_digits);
        after_letter = block.letters >> 63;
        earlier_digits = block.base64_digits;
        let mut line_ends = block.line_ends;
        loop {
            let in_line = line_ends.wrapping_sub(1) & !line_ends;
            let mut starts = words & in_line;
            while starts != 0 {
                let word = ahead[starts.trailing_zeros() as usize % 64..].first_chunk();
                index.open_for(word.map_or(0, |&word| u64::from_le_bytes(word)), &mut gates);
                starts &= starts - 1;
            }
            doubtful |= doubts & in_line != 0;
            if line_ends == 0 {
                break;
            }
            let line = line_start..start + line_ends.trailing_zeros() as usize;
            if (quiet.gates | gates).open() != 0
                || line.len() > longest
                || (doubtful && is_disguised(&text[line.clone()]))
            {
                return quiet;
            }
            line_start = line.end + 1;
            quiet = Quiet { lines: quiet.lines + 1, last: line, gates };
            gates = index.absent;
            doubtful = false;
            words &= !in_line;
            doubts &= !in_line;
            line_ends &= line_ends - 1;
        }
    }
    quiet
}

/// A bit for each byte of a block that is of each kind.
struct Block {
    letters: u64,
    base64_digits: u64,
    line_ends: u64,
    /// A backslash, or no ASCII.
    odd: u64,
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
            odd: (bytes.simd_gt(0x7f) | bytes.simd_eq(b'\\')).to_bitmask(),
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

#[inline(never)]
fn is_disguised(line: &str) -> bool {
    let mut encoded = false;
    base64::each_text(line.as_bytes(), |_, _| encoded = true);
    encoded || fold::may_hide_words(line)
}
