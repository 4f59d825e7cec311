//! Finds the few places where a rule may begin, 64 bytes at a time.
//!
//! Labels are found by a sieve: for each of four bytes, two tables say which buckets of literals
//! allow its high and its low half. Tokens are found by their length: only where a word begins in a
//! long run of a token's characters is the index of formats asked. So a new format adds no work here.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x16, u8x64};

use crate::formats::index;
use crate::rules::{BUCKETS, Check, stands_for};

/// How many bytes of a literal the sieve looks at.
const PLACES: usize = 4;
/// A block, and the next one, in which a run may go on.
const VIEW: usize = 128;

/// What may begin at a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hit {
    /// A literal of this length.
    Literal(Check, usize),
    /// The anchor of a format's prefix.
    Anchor,
    /// A long word with several digits or capitals.
    LongWord,
}

/// By bank of eight buckets and by place, the buckets that allow each high and each low half.
static SIEVE: [[[[u8; 16]; 2]; PLACES]; 2] = {
    let mut sieve = [[[[0; 16]; 2]; PLACES]; 2];
    let mut bucket = 0;
    while bucket < BUCKETS.len() {
        let mut step = 0;
        while step < BUCKETS[bucket].len() * PLACES * 256 {
            let literal = BUCKETS[bucket][step / (PLACES * 256)].0.as_bytes();
            let (place, byte) = (step / 256 % PLACES, step % 256);
            if place >= literal.len() || stands_for(literal[place], byte as u8) {
                sieve[bucket / 8][place][0][byte >> 4] |= 1 << (bucket % 8);
                sieve[bucket / 8][place][1][byte & 15] |= 1 << (bucket % 8);
            }
            step += 1;
        }
        bucket += 1;
    }
    sieve
};

/// Calls `visit` with each place in `starts` where something may begin. Hits of one sort come in
/// order. With `is_last`, a run that the end of the text cuts short counts as long.
pub(crate) fn each_hit(
    level: Level,
    text: &[u8],
    starts: Range<usize>,
    is_last: bool,
    visit: &mut dyn FnMut(usize, Hit),
) {
    fearless_simd::dispatch!(level, simd => sweep(simd, text, starts, is_last, visit));
}

#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    text: &[u8],
    starts: Range<usize>,
    is_last: bool,
    visit: &mut dyn FnMut(usize, Hit),
) {
    let mut padded;
    let mut earlier: Option<(Classes, Classes)> = None;
    for at in starts.clone().step_by(64) {
        let view = match text[at..].first_chunk::<VIEW>() {
            Some(view) => view,
            None => {
                padded = [if is_last { b'z' } else { b'\n' }; VIEW];
                padded[..text.len() - at].copy_from_slice(&text[at..]);
                &padded
            }
        };
        let wanted = u64::MAX >> (64 - (starts.end - at).min(64));

        let banks = [sift(simd, 0, view), sift(simd, 1, view)];
        let places = !(banks[0] | banks[1]).simd_eq(0).to_bitmask() & wanted;
        if places != 0 {
            let banks: [[u8; 64]; 2] = [banks[0].into(), banks[1].into()];
            for place in bits(places) {
                let buckets = u16::from_le_bytes([banks[0][place], banks[1][place]]);
                compare_literals(text, at + place, buckets, visit);
            }
        }

        let (before, this) = match earlier {
            Some(classes) => classes,
            None => (Classes::default(), Classes::of(simd, &view[..64])),
        };
        let next = Classes::of(simd, &view[64..]);
        earlier = Some((this, next));
        let (anchors, words) = this.places(before, next);
        for place in bits(anchors & wanted) {
            if index::may_anchor([view[place], view[place + 1], view[place + 2]]) {
                visit(at + place, Hit::Anchor);
            }
        }
        for place in bits(words & wanted) {
            let run = (joined(this.token, next.token) >> place) as u64;
            let mixed = (joined(this.mixed, next.mixed) >> place) as u64;
            if (mixed & run & !run.wrapping_add(1)).count_ones() >= 4 {
                visit(at + place, Hit::LongWord);
            }
        }
    }
}

/// The buckets of one bank that may match at each of the first 64 bytes.
#[inline(always)]
fn sift<S: Simd>(simd: S, bank: usize, view: &[u8; VIEW]) -> u8x64<S> {
    let mut buckets = u8x64::splat(simd, 0xff);
    for (place, [high, low]) in SIEVE[bank].iter().enumerate() {
        let bytes = u8x64::from_slice(simd, &view[place..place + 64]);
        let high = u8x64::block_splat(u8x16::load_array_ref(simd, high));
        let low = u8x64::block_splat(u8x16::load_array_ref(simd, low));
        buckets &= high.swizzle_dyn_within_blocks(bytes >> 4);
        buckets &= low.swizzle_dyn_within_blocks(bytes & 15);
    }
    buckets
}

#[inline(never)]
fn compare_literals(text: &[u8], at: usize, buckets: u16, visit: &mut dyn FnMut(usize, Hit)) {
    for (literal, check) in bits(buckets.into()).flat_map(|bucket| BUCKETS[bucket]) {
        let is_same = |(wanted, &byte)| stands_for(wanted, byte);
        if text.len() - at >= literal.len() && literal.bytes().zip(&text[at..]).all(is_same) {
            visit(at, Hit::Literal(*check, literal.len()));
        }
    }
}

/// A bit for each byte of a block that is of each class.
#[derive(Clone, Copy, Default)]
struct Classes {
    alnum: u64,
    /// Letters, digits and `_-./+~`.
    token: u64,
    /// Digits and capitals.
    mixed: u64,
    backslash: u64,
    percent: u64,
}

impl Classes {
    #[inline(always)]
    fn of<S: Simd>(simd: S, bytes: &[u8]) -> Self {
        let bytes = u8x64::from_slice(simd, bytes);
        let mixed = (bytes - b'0').simd_le(9) | (bytes - b'A').simd_le(25);
        let alnum = mixed | (bytes - b'a').simd_le(25);
        let signs = (bytes - b'-').simd_le(2) | bytes.simd_eq(b'_');
        Self {
            alnum: alnum.to_bitmask(),
            token: (alnum | signs | bytes.simd_eq(b'+') | bytes.simd_eq(b'~')).to_bitmask(),
            mixed: mixed.to_bitmask(),
            backslash: bytes.simd_eq(b'\\').to_bitmask(),
            percent: bytes.simd_eq(b'%').to_bitmask(),
        }
    }

    /// Where in this block an anchor may be, and where a long word begins.
    #[inline(always)]
    fn places(self, before: Self, next: Self) -> (u64, u64) {
        // Each step doubles the run that a bit begins: `0111_1011`, then `0011_1001`, then `0000_1000`.
        let mut of_16 = joined(self.token, next.token);
        for step in [1, 2, 4, 8] {
            of_16 &= of_16 >> step;
        }
        if of_16 as u64 == 0 {
            return (0, 0);
        }
        let of_24 = (of_16 & of_16 >> 8) as u64;
        let follows =
            |earlier, this, distance: u32| (joined(earlier, this) >> (64 - distance)) as u64;
        // A word also begins after `\n`, `\u0020` and `%3D`.
        let escaped = follows(before.backslash, self.backslash, 2)
            | follows(before.backslash, self.backslash, 6)
            | follows(before.percent, self.percent, 3);
        let word_starts = self.alnum & !follows(before.alnum, self.alnum, 1);
        let signs = joined(self.token & !self.alnum, next.token & !next.alnum);
        let run_starts = !follows(before.token, self.token, 1);
        (
            (word_starts | escaped | (signs >> 2) as u64) & of_16 as u64,
            (run_starts | escaped) & of_24,
        )
    }
}

#[inline(always)]
fn joined(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

#[inline(always)]
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize % 64)?;
        mask &= mask - 1;
        Some(place)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{alnum, dotted, first_bytes, run_len};

    /// The scalar twin, for one place.
    fn hits_at(text: &[u8], at: usize) -> Vec<Hit> {
        let mut hits = Vec::new();
        compare_literals(text, at, u16::MAX, &mut |_, hit| hits.push(hit));
        let token = |byte| dotted(byte) || b"/+~".contains(&byte);
        let back = |distance| at.checked_sub(distance).map_or(0, |at: usize| text[at]);
        let run = &text[at..at + run_len(first_bytes(&text[at..], 64), token)];
        let escaped = back(2) == b'\\' || back(6) == b'\\' || back(3) == b'%';
        if run.len() >= 16
            && (escaped || (alnum(run[0]) && !alnum(back(1))) || !alnum(run[2]))
            && index::may_anchor([run[0], run[1], run[2]])
        {
            hits.push(Hit::Anchor);
        }
        let mixed = run.iter().filter(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        if run.len() >= 24 && (escaped || !token(back(1))) && mixed.count() >= 4 {
            hits.push(Hit::LongWord);
        }
        hits
    }

    #[test]
    fn every_level_agrees_with_the_scalar_twin() {
        let literals = BUCKETS.iter().flat_map(|bucket| bucket.iter().map(|(literal, _)| *literal));
        let others =
            ["ghp_", "AKIA", "\\n", "%3D", "\\u0020", "é", " ", "5432:", " -", "P", "aB3dE5gH7jK"];
        let parts = Vec::from_iter(literals.chain(others.into_iter().cycle().take(120)));
        let (mut text, mut state) = (String::new(), 1_u64);
        while text.len() < 200_000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            text += parts[(state >> 33) as usize % parts.len()];
        }
        let text = text.as_bytes();
        let levels = [Level::new(), Level::baseline()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
        for level in levels {
            let mut hits = vec![Vec::new(); text.len()];
            each_hit(level, text, 0..text.len(), false, &mut |at, hit| hits[at].push(hit));
            assert!(hits.iter().filter(|hits| hits.contains(&Hit::Anchor)).count() > 100);
            for (at, hits) in hits.into_iter().enumerate() {
                assert!(hits == hits_at(text, at), "at {at}");
            }
        }
    }
}
