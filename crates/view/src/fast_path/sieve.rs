//! Looks for up to eight patterns of three bytes at once.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

/// Ranges of bytes, each with its first and last.
pub(super) type Class = &'static [(u8, u8)];

pub(super) const ANY: Class = &[(0, 0xff)];

/// Which patterns allow each high and low half of each of the three bytes, a bit for each pattern.
///
/// So a class also matches any byte whose two halves come from two of its members.
pub(super) struct Sieve([[[u8; 16]; 2]; 3]);

impl Sieve {
    pub(super) const fn new(patterns: &[[Class; 3]]) -> Self {
        let mut tables = [[[0; 16]; 2]; 3];
        let mut index = 0;
        while index < patterns.len() * 3 {
            let (pattern, place) = (index / 3, index % 3);
            let mut ranges = patterns[pattern][place];
            while let [(first, last), rest @ ..] = ranges {
                let mut byte = *first as usize;
                while byte <= *last as usize {
                    tables[place][0][byte >> 4] |= 1 << pattern;
                    tables[place][1][byte & 15] |= 1 << pattern;
                    byte += 1;
                }
                ranges = rest;
            }
            index += 1;
        }
        Self(tables)
    }

    /// The patterns that match at each of the first 64 bytes.
    #[inline(always)]
    pub(super) fn matches<S: Simd>(&self, simd: S, bytes: &[u8; 66]) -> u8x64<S> {
        self.place(simd, 0, bytes) & self.place(simd, 1, bytes) & self.place(simd, 2, bytes)
    }

    #[inline(always)]
    fn place<S: Simd>(&self, simd: S, place: usize, bytes: &[u8; 66]) -> u8x64<S> {
        let block = u8x64::from_slice(simd, &bytes[place..place + 64]);
        let [high, low] = &self.0[place];
        let high = u8x64::block_splat(u8x16::load_array_ref(simd, high));
        let low = u8x64::block_splat(u8x16::load_array_ref(simd, low));
        high.swizzle_dyn_within_blocks(block >> 4) & low.swizzle_dyn_within_blocks(block & 15)
    }

    /// The scalar twin of [`matches`](Self::matches), for one place.
    #[cfg(test)]
    pub(super) fn matches_at(&self, bytes: &[u8]) -> u8 {
        self.0.iter().zip(bytes).fold(0xff, |all, ([high, low], &byte)| {
            all & high[usize::from(byte >> 4)] & low[usize::from(byte & 15)]
        })
    }
}
