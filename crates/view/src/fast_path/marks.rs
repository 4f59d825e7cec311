//! Finds runs of combining marks so long that some of them count as invisible.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::kernels::blocks;
use crate::text::unicode::{MAX_MARKS, is_mark};

/// Whether `bytes[..len]`, which is valid UTF-8, has such a run.
#[inline(always)]
pub(super) fn has_long_run<S: Simd>(simd: S, bytes: &[u8], len: usize) -> bool {
    // A mark takes two bytes or more, so the run covers one half of a block.
    for (start, ahead) in blocks(bytes, len) {
        let lead = u8x64::from_slice(simd, &ahead[..64]);
        let ascii = lead.simd_le(0x7f).to_bitmask();
        if ascii as u32 != 0 && ascii >> 32 != 0 {
            continue;
        }
        let second = u8x64::from_slice(simd, &ahead[1..65]);
        let ideograph = (lead - 0xe4).simd_le(0xe9 - 0xe4);
        let symbol = lead.simd_eq(0xe2) & (second - 0x84).simd_le(0xb2 - 0x84);
        let others = ascii | (ideograph | symbol).to_bitmask();
        for (half, at) in [(others as u32, start), ((others >> 32) as u32, start + 32)] {
            if half == 0 && at < len && is_in_long_run(&bytes[..len], at) {
                return true;
            }
        }
    }
    false
}

#[inline(never)]
fn is_in_long_run(text: &[u8], at: usize) -> bool {
    let start_of = |at: usize| text[..=at].iter().rposition(|&byte| byte & 0xc0 != 0x80);
    let mark_len = |at: usize| decode(&text[at..]).filter(|&c| is_mark(c)).map(char::len_utf8);
    let Some(start) = start_of(at).filter(|&start| mark_len(start).is_some()) else { return false };
    let onward = std::iter::successors(Some(start), |&at| Some(at + mark_len(at)?));
    let back = std::iter::successors(Some(start), |&at| {
        start_of(at.checked_sub(1)?).filter(|&earlier| mark_len(earlier).is_some())
    });
    // Both start at this mark, and going onward ends one place past the run.
    onward.skip(1).chain(back.skip(1)).nth(MAX_MARKS).is_some()
}

/// The character that valid UTF-8 starts with, unless it is ASCII.
#[inline(always)]
fn decode(bytes: &[u8]) -> Option<char> {
    let join = |code: u32, byte: u8| code << 6 | u32::from(byte & 63);
    char::from_u32(match *bytes {
        [a @ 0xc0..0xe0, b, ..] => join((a & 31).into(), b),
        [a @ 0xe0..0xf0, b, c, ..] => join(join((a & 15).into(), b), c),
        [a @ 0xf0..=0xff, b, c, d, ..] => join(join(join((a & 7).into(), b), c), d),
        _ => return None,
    })
}
