//! The searches that the express lane makes a vector at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};

use super::sieve::{ANY, Sieve};

/// How many bytes past its input a kernel may read.
pub(super) const OVERREAD: usize = 66;

/// The first three bytes of C1 controls, invisible characters and our brackets, and of few others.
const SUSPECTS: Sieve = Sieve::new(&[
    [&[(0xc2, 0xc2)], &[(0x80, 0x9f)], ANY],
    [&[(0xc2, 0xc2), (0xcd, 0xcd)], &[(0xad, 0xad), (0x8f, 0x8f)], ANY],
    [&[(0xd8, 0xd8)], &[(0x9c, 0x9c)], ANY],
    [
        &[(0xe1, 0xe1)],
        &[(0x85, 0x85), (0x9e, 0x9e), (0xa0, 0xa0)],
        &[(0x8b, 0x8f), (0x9f, 0xa0), (0xb4, 0xb5)],
    ],
    [&[(0xe2, 0xe2)], &[(0x80, 0x81)], &[(0x8b, 0x8f), (0xa0, 0xaf)]],
    [
        &[(0xe2, 0xe3)],
        &[(0x80, 0x80), (0x85, 0x85), (0x9f, 0x9f)],
        &[(0x9a, 0x9a), (0xa4, 0xa4), (0xa6, 0xa6)],
    ],
    [&[(0xef, 0xef)], &[(0xb8, 0xb8), (0xbb, 0xbb), (0xbe, 0xbf)], ANY],
    [&[(0xf0, 0xf0), (0xf3, 0xf3)], &[(0x9b, 0x9b), (0x9d, 0x9d), (0xa0, 0xa0)], ANY],
]);

/// Parts of every label of a failure, and then the commonest proofs of a progress display.
const FRAME_SIGNS: Sieve = Sieve::new(&[
    [
        &[(b'o', b'o'), (b'a', b'a'), (b'i', b'i'), (b'O', b'O')],
        &[(b'r', b'r'), (b'l', b'l'), (b'c', b'c'), (b'R', b'R'), (b'L', b'L')],
        &[(b':', b':')],
    ],
    [&[(b'E', b'E')], &[(b'R', b'R')], &[(b'R', b'R')]],
    [&[(b'F', b'F')], &[(b'A', b'A')], &[(b'T', b'T'), (b'I', b'I')]],
    [&[(b'0', b'9')], &[(b'%', b'%')], ANY],
    [&[(b'.', b'.')], &[(b'.', b'.')], &[(b'.', b'.')]],
    [&[(0xe2, 0xe2)], &[(0x96, 0x96)], &[(0x80, 0x9f)]],
    [&[(0xe2, 0xe2)], &[(0x94, 0x94)], &[(0x81, 0x81)]],
    [&[(0xe2, 0xe2)], &[(0xa0, 0xa3)], ANY],
]);
const FAILURE_SIGNS: u8 = 0b111;

/// The vector instructions in use.
#[derive(Clone, Copy)]
pub(super) struct Kernels(Level);

/// What a window holds.
#[derive(Debug, PartialEq)]
pub(super) struct Index {
    pub(super) stops: usize,
    /// `false` may be owed to the bytes just past the window.
    pub(super) ascii: bool,
}

/// What a lost frame may be, by a quick look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Signs {
    pub(super) surely_progress: bool,
    pub(super) maybe_failure: bool,
}

impl Kernels {
    pub(super) fn new() -> Self {
        let level = Level::new();
        // The kernels are 32 bytes wide, so newer instruction sets would add only paths to test.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let level = level.as_avx2().map_or(level, Level::Avx2);
        Self(level)
    }

    /// The length of the leading blocks that hold only printable ASCII, tab and LF, and their LFs.
    pub(super) fn plain_blocks(self, bytes: &[u8]) -> (usize, u64) {
        dispatch!(self.0, simd => plain_blocks(simd, bytes))
    }

    /// Lists the places in `bytes[..len]` of suspect characters, and of controls other than tab and
    /// the LF of CR LF. `stops` has room for `len + 64`.
    pub(super) fn index(self, bytes: &[u8], len: usize, stops: &mut [u16]) -> Index {
        dispatch!(self.0, simd => index(simd, bytes, len, stops))
    }

    /// Looks over `bytes[..len]`, after which come [`OVERREAD`] zeros.
    pub(super) fn signs(self, bytes: &[u8], len: usize) -> Signs {
        let (progress, failure) = dispatch!(self.0, simd => signs(simd, bytes, len));
        Signs { surely_progress: progress, maybe_failure: failure }
    }
}

#[inline(always)]
fn plain_blocks<S: Simd>(simd: S, bytes: &[u8]) -> (usize, u64) {
    let (mut len, mut lines) = (0, 0);
    for block in bytes.as_chunks::<64>().0 {
        let (low, high) = (half(simd, block, 0), half(simd, block, 32));
        if !(is_plain(low) & is_plain(high)).all_true() {
            break;
        }
        lines += u64::from(bits(low.simd_eq(b'\n'), high.simd_eq(b'\n')).count_ones());
        len += 64;
    }
    (len, lines)
}

#[inline(always)]
fn is_plain<S: Simd>(block: u8x32<S>) -> Mask<S> {
    (block - b' ').simd_le(b'~' - b' ') | (block - b'\t').simd_le(1)
}

#[inline(always)]
fn index<S: Simd>(simd: S, bytes: &[u8], len: usize, stops: &mut [u16]) -> Index {
    let (mut count, mut ascii, mut after_cr) = (0, true, 0);
    for start in (0..len).step_by(64) {
        let block = &bytes[start..start + OVERREAD];
        let (low, high) = (half(simd, block, 0), half(simd, block, 32));
        let crs = bits(low.simd_eq(b'\r'), high.simd_eq(b'\r'));
        let paired = bits(low.simd_eq(b'\n'), high.simd_eq(b'\n')) & (crs << 1 | after_cr);
        after_cr = crs >> 63;
        let mut found = bits(is_control(low), is_control(high)) & !paired;
        if (low | high).simd_gt(0x7f).any_true() {
            ascii = false;
            let low = SUSPECTS.matches(simd, triples(block, 0));
            let high = SUSPECTS.matches(simd, triples(block, 32));
            found |= !bits(low.simd_eq(0), high.simd_eq(0));
        }
        if len - start < 64 {
            found &= (1 << (len - start)) - 1;
        }
        // Writing eight at a time, wanted or not, leaves the processor little to guess.
        let end = count + found.count_ones() as usize;
        loop {
            for stop in &mut stops[count..count + 8] {
                *stop = start as u16 + found.trailing_zeros() as u16;
                found &= found.wrapping_sub(1);
            }
            if found == 0 {
                break;
            }
            count += 8;
        }
        count = end;
    }
    Index { stops: count, ascii }
}

#[inline(always)]
fn is_control<S: Simd>(block: u8x32<S>) -> Mask<S> {
    (block.simd_le(0x1f) & !block.simd_eq(b'\t')) | block.simd_eq(0x7f)
}

#[inline(always)]
fn signs<S: Simd>(simd: S, bytes: &[u8], len: usize) -> (bool, bool) {
    let mut found = u8x32::splat(simd, 0);
    for start in (0..len).step_by(32) {
        found |= FRAME_SIGNS.matches(simd, triples(bytes, start));
    }
    (found.simd_gt(FAILURE_SIGNS).any_true(), !(found & FAILURE_SIGNS).simd_eq(0).all_true())
}

type Mask<S> = fearless_simd::mask8x32<S>;

#[inline(always)]
fn half<S: Simd>(simd: S, block: &[u8], start: usize) -> u8x32<S> {
    u8x32::from_slice(simd, &block[start..start + 32])
}

#[inline(always)]
fn triples(bytes: &[u8], start: usize) -> &[u8; 34] {
    bytes[start..].first_chunk().unwrap_or(&[0; 34])
}

#[inline(always)]
fn bits<S: Simd>(low: Mask<S>, high: Mask<S>) -> u64 {
    low.to_bitmask() | high.to_bitmask() << 32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::line::{looks_like_progress, names_failure};
    use crate::unicode::{is_bracket, is_invisible};

    fn levels() -> [Kernels; 2] {
        [Kernels::new(), Kernels(Level::baseline())]
    }

    /// Each piece at each offset of some filler, with the input's length and then zeros.
    fn placed<'a>(pieces: &'a [Vec<u8>]) -> impl Iterator<Item = (Vec<u8>, usize)> + 'a {
        pieces.iter().flat_map(|piece| {
            (0..140).map(move |at| {
                let mut bytes = [&[b'z'; 140][..at], piece, &[b'z'; 140][at / 2 + 70..]].concat();
                let len = bytes.len();
                bytes.resize(len + OVERREAD, 0);
                (bytes, len)
            })
        })
    }

    fn pieces() -> Vec<Vec<u8>> {
        let longer = ["\r\n", "\r\r\n\n", "\u{9b}", "\u{200d}⟦é", "\u{e0067}", &"\x1b".repeat(70)];
        (0..=255).map(|byte| vec![byte]).chain(longer.map(|text| text.into())).collect()
    }

    #[test]
    fn the_index_agrees_with_its_scalar_twin_at_each_offset() {
        for (bytes, len) in placed(&pieces()) {
            let is_stop = |&at: &usize| match bytes[at] {
                b'\t' => false,
                b'\n' => at == 0 || bytes[at - 1] != b'\r',
                byte => byte.is_ascii_control() || SUSPECTS.matches_at(&bytes[at..]) != 0,
            };
            let expected: Vec<_> = (0..len).filter(is_stop).map(|at| at as u16).collect();
            for kernels in levels() {
                let mut stops = vec![0; len + 64];
                let index = kernels.index(&bytes, len, &mut stops);
                assert_eq!((&stops[..index.stops], index.ascii), (&expected[..], bytes.is_ascii()));
            }
        }
    }

    #[test]
    fn plain_blocks_agree_with_their_scalar_twin_at_each_offset() {
        for (bytes, _) in placed(&pieces()) {
            let is_plain = |byte: &&u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n');
            let len = bytes.iter().take_while(is_plain).count() / 64 * 64;
            let lines = bytes[..len].iter().filter(|&&byte| byte == b'\n').count() as u64;
            assert_eq!(levels().map(|kernels| kernels.plain_blocks(&bytes)), [(len, lines); 2]);
        }
    }

    #[test]
    fn signs_agree_with_the_rules_for_a_redraw_at_each_offset() {
        let labels = ["error:", "ERROR:", "eRrOr:", "fatal:", "FATAL:", "panic:", "PANIC:"];
        let others = ["ERROR", "FATAL", "FAILED", "5%", "a%", "...", "..", "█", "━", "─", "⠏", "▲"];
        let pieces: Vec<_> =
            labels.iter().chain(&others).map(|word| format!(" {word} ").into_bytes()).collect();
        for (bytes, len) in placed(&pieces) {
            let text = str::from_utf8(&bytes[..len]).unwrap();
            let expected = Signs {
                surely_progress: looks_like_progress(text),
                maybe_failure: names_failure(text),
            };
            assert_eq!(levels().map(|kernels| kernels.signs(&bytes, len)), [expected; 2], "{text}");
        }
    }

    #[test]
    fn the_sieves_hold_for_every_character() {
        for c in '\u{80}'..=char::MAX {
            let mut bytes = [0; 4];
            let text = c.encode_utf8(&mut bytes).to_owned();
            let suspect = c.is_control() || is_invisible(c) || is_bracket(c);
            assert!(!suspect || SUSPECTS.matches_at(&bytes) != 0, "{c:?}");
            assert!(FRAME_SIGNS.matches_at(&bytes) == 0 || looks_like_progress(&text), "{c:?}");
        }
    }
}
