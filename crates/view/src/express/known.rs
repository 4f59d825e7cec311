//! Remembers what the sequences seen so far do, as a program uses only a few.

use crate::style::Restyle;

/// The most words of a sequence that is remembered, not counting its ESC.
const WORDS: usize = 5;
/// The bit that marks a final byte, in each byte of a word.
const FINALS: u64 = 0x4040_4040_4040_4040;
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The bytes from an ESC on.
pub(super) type Ahead = [u8; 1 + 8 * WORDS];

/// All that a sequence does.
#[derive(Clone, Copy, Default)]
pub(super) struct Effect {
    pub(super) restyle: Restyle,
    /// 1 for a CSI, 0 for another escape sequence.
    pub(super) csi: u64,
}

pub(super) struct Known {
    short: Table<1>,
    long: Table<WORDS>,
}

/// Keys are whole sequences, so a hit also proves that the bytes are well formed.
struct Table<const N: usize>([([u64; N], Effect); 256]);

enum Key {
    Short([u64; 1]),
    Long([u64; WORDS]),
}

impl Known {
    pub(super) fn new() -> Self {
        Self { short: Table::new(), long: Table::new() }
    }

    /// The effect and the length of the sequence, if it has been learned.
    #[inline(always)]
    pub(super) fn get(&self, ahead: &Ahead) -> Option<(Effect, usize)> {
        let (key, len) = key(ahead)?;
        let effect = match key {
            Key::Short(key) => self.short.get(key),
            Key::Long(key) => self.long.get(key),
        };
        Some((effect?, len))
    }

    pub(super) fn learn(&mut self, ahead: &Ahead, len: usize, effect: Effect) {
        match key(ahead) {
            Some((Key::Short(key), found)) if found == len => self.short.insert(key, effect),
            Some((Key::Long(key), found)) if found == len => self.long.insert(key, effect),
            _ => {}
        }
    }
}

/// The bytes from the introducer to the first that may be a final one, and their count with ESC.
#[inline(always)]
fn key(ahead: &Ahead) -> Option<(Key, usize)> {
    let words = ahead[1..].as_chunks::<8>().0;
    let first = u64::from_le_bytes(words[0]);
    if let Some((word, len)) = up_to_final(first, FINALS << 8) {
        return Some((Key::Short([word]), 1 + len));
    }
    let mut key = [0; WORDS];
    key[0] = first;
    for index in 1..WORDS {
        key[index] = u64::from_le_bytes(words[index]);
        if let Some((word, len)) = up_to_final(key[index], FINALS) {
            key[index] = word;
            return Some((Key::Long(key), 1 + 8 * index + len));
        }
    }
    None
}

#[inline(always)]
fn up_to_final(word: u64, candidates: u64) -> Option<(u64, usize)> {
    let finals = word & candidates;
    (finals != 0).then(|| {
        let kept = (finals ^ (finals - 1)) << 1 | 1;
        (word & kept, finals.trailing_zeros() as usize / 8 + 1)
    })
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
        let at = |slot: usize| {
            let (held, effect) = &self.0[slot];
            (held.iter().zip(key).fold(0, |odd, (held, word)| odd | (held ^ word)) == 0)
                .then_some(*effect)
        };
        at(Self::slot(key)).or_else(|| at(Self::slot(key) ^ 1))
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
