//! Remembers what the sequences seen so far do, as a program uses only a few.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::tally::Tally;
use crate::interpret::style::StyleDelta;

/// The most words of a sequence that is remembered, not counting its ESC.
const WORDS: usize = 5;
/// The bit that marks a final byte, in each byte of a word but the introducer.
const FINALS: u64 = 0x4040_4040_4040_4000;
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The bytes from an ESC on.
pub(super) type Ahead = [u8; 64];

/// All that a sequence does.
#[derive(Clone, Copy, Default)]
pub(super) struct Effect {
    pub(super) delta: StyleDelta,
    pub(super) tally: Tally,
}

pub(super) struct SequenceCache {
    short: Table<1>,
    long: Table<WORDS>,
}

/// Keys are whole sequences, so a hit also proves that the bytes are well formed.
#[repr(align(64))]
struct Table<const N: usize>([([u64; N], Effect); 256]);

impl SequenceCache {
    pub(super) fn new() -> Self {
        Self { short: Table::new(), long: Table::new() }
    }

    /// The effect and the length of the sequence, if it has been learned.
    #[inline(always)]
    pub(super) fn get<S: Simd>(&self, simd: S, ahead: &Ahead) -> Option<(Effect, usize)> {
        if let Some((key, len)) = short_key(ahead) {
            return Some((self.short.get(key)?, len));
        }
        std::hint::cold_path();
        let finals = !(u8x64::load_array_ref(simd, ahead) & 0x40).simd_eq(0).to_bitmask();
        let len = (finals >> 9).trailing_zeros() as usize + 10;
        Some((self.long.get(long_key(ahead, len)?)?, len))
    }

    pub(super) fn learn(&mut self, ahead: &Ahead, len: usize, effect: Effect) {
        match (short_key(ahead), long_key(ahead, len)) {
            (Some((key, found)), _) if found == len => self.short.insert(key, effect),
            (None, Some(key)) => self.long.insert(key, effect),
            _ => {}
        }
    }
}

/// The bytes from the introducer to the first that may be a final one, and their count with ESC.
///
/// A final byte has bit 6 set, and a digit or `;` has not. For `ESC [ 3 1 m a b`, the word holds
/// `[31mab…`, and the lowest bit of `finals` is that of `m`. `finals ^ (finals - 1)` sets all bits up
/// to it, and the shift adds the byte's top bit. So the key is `[31m`, and the count is 5.
#[inline(always)]
fn short_key(ahead: &Ahead) -> Option<([u64; 1], usize)> {
    let word = word_at(ahead, 1);
    let finals = word & FINALS;
    let kept = (finals ^ finals.wrapping_sub(1)) << 1 | 1;
    (finals != 0).then_some(([word & kept], finals.trailing_zeros() as usize / 8 + 2))
}

/// The key of a sequence that is longer than a word: five words that hold its bytes and no others.
///
/// A word that would reach past the end is read from `len - 8` in its place. For 20 bytes they are
/// read at 1, 9, 12, 12 and 12. Two lengths could then give the same words, so the length is mixed
/// into the first byte, which is always `[`.
#[inline(always)]
fn long_key(ahead: &Ahead, len: usize) -> Option<[u64; WORDS]> {
    if !(10..=1 + 8 * WORDS).contains(&len) || ahead[1] != b'[' {
        return None;
    }
    let word = |index: usize| word_at(ahead, (1 + 8 * index).min(len - 8));
    Some([word(0) ^ len as u64, word(1), word(2), word(3), word(4)])
}

#[inline(always)]
fn word_at(ahead: &Ahead, at: usize) -> u64 {
    ahead[at..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word))
}

impl<const N: usize> Table<N> {
    fn new() -> Self {
        Self([([0; N], Effect::default()); 256])
    }

    #[inline(always)]
    fn slot(key: [u64; N]) -> usize {
        let folded = key.iter().fold(0u64, |sum, word| sum.rotate_left(11).wrapping_add(*word));
        (folded.wrapping_mul(SPREAD) >> 56) as usize
    }

    /// A key has two slots, so that two that are in use rarely drive each other out.
    #[inline(always)]
    fn get(&self, key: [u64; N]) -> Option<Effect> {
        let holds = |slot: usize| {
            self.0[slot].0.iter().zip(key).fold(0, |odd, (held, word)| odd | (held ^ word)) == 0
        };
        let mut slot = Self::slot(key);
        if !holds(slot) {
            std::hint::cold_path();
            slot = Some(slot ^ 1).filter(|&other| holds(other))?;
        }
        Some(self.0[slot].1)
    }

    fn insert(&mut self, key: [u64; N], effect: Effect) {
        let slot = Self::slot(key);
        if self.get(key).is_none() {
            let displaced = std::mem::replace(&mut self.0[slot], (key, effect));
            if displaced.0 != [0; N] {
                self.0[slot ^ 1] = displaced;
            }
        }
    }
}
