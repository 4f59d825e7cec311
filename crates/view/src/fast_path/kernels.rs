//! The searches that the fast path makes a vector at a time.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::sieve::{ANY, Class, Sieve};

/// How many bytes past its input a kernel may read.
pub(super) const OVERREAD: usize = 66;

/// Parts of every verdict and of every mark of a CI service, and then the commonest proofs of a
/// progress display.
pub(super) const FRAME_SIGNS: Sieve = Sieve::new(&[
    // `err`, in either case.
    [&[(b'e', b'e'), (b'E', b'E')], R, R],
    // `fai`, `fat`, `pan` and `war`, in either case. A class also matches the mixes of its members'
    // halves, so the last has `r` and `N` too.
    [
        &[(b'f', b'f'), (b'F', b'F'), (b'p', b'p'), (b'P', b'P'), (b'w', b'w'), (b'W', b'W')],
        &[(b'a', b'a'), (b'A', b'A')],
        &[(b'i', b'i'), (b'I', b'I'), (b't', b't'), (b'T', b'T'), (b'n', b'n'), (b'R', b'R')],
    ],
    // The ends of `start:` and `end:`.
    [&[(b'r', b'r'), (b'n', b'n')], &[(b't', b't'), (b'd', b'd')], &[(b':', b':')]],
    // `5%`, `...`, blocks, `━` and Braille dots.
    [&[(b'0', b'9')], &[(b'%', b'%')], ANY],
    [&[(b'.', b'.')], &[(b'.', b'.')], &[(b'.', b'.')]],
    [&[(0xe2, 0xe2)], &[(0x96, 0x96)], &[(0x80, 0x9f)]],
    [&[(0xe2, 0xe2)], &[(0x94, 0x94)], &[(0x81, 0x81)]],
    [&[(0xe2, 0xe2)], &[(0xa0, 0xa3)], ANY],
]);
const R: Class = &[(b'r', b'r'), (b'R', b'R')];
pub(super) const FAILURE_SIGNS: u8 = 0b111;

/// What a lost frame may be, by a quick look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Signs {
    pub(super) surely_progress: bool,
    pub(super) maybe_failure: bool,
}

/// The length of the leading blocks that hold only printable ASCII, tab and LF, and their LFs.
#[inline(always)]
pub(super) fn plain_blocks<S: Simd>(simd: S, bytes: &[u8]) -> (usize, u64) {
    let (mut len, mut lines) = (0, 0);
    for block in bytes.as_chunks::<64>().0 {
        prefetch(simd, block);
        let block = u8x64::load_array_ref(simd, block);
        if !((block - b' ').simd_le(b'~' - b' ') | (block - b'\t').simd_le(1)).all_true() {
            break;
        }
        lines += u64::from(block.simd_eq(b'\n').to_bitmask().count_ones());
        len += 64;
    }
    (len, lines)
}

/// Looks over `bytes[..len]`, after which come [`OVERREAD`] zeros.
#[inline(always)]
pub(super) fn signs<S: Simd>(simd: S, bytes: &[u8], len: usize) -> Signs {
    let mut found = u8x64::splat(simd, 0);
    for (_, ahead) in blocks(bytes, len) {
        found |= FRAME_SIGNS.matches(simd, ahead);
    }
    Signs {
        surely_progress: found.simd_gt(FAILURE_SIGNS).any_true(),
        maybe_failure: !(found & FAILURE_SIGNS).simd_eq(0).all_true(),
    }
}

/// Each block of 64 that starts in `bytes[..len]`, with its place and the two bytes after it.
#[inline(always)]
pub(super) fn blocks(bytes: &[u8], len: usize) -> impl Iterator<Item = (usize, &[u8; OVERREAD])> {
    (0..len.div_ceil(64))
        .map_while(|index| Some((index * 64, bytes.get(index * 64..)?.first_chunk()?)))
}

/// Asks for the memory a window ahead. The fast path reads in bursts, which the processor's own
/// prefetcher does not keep up with.
#[inline(always)]
pub(super) fn prefetch<S: Simd>(simd: S, bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    {
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(sse2: Sse2, address: *const u8) {
                use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
                _mm_prefetch::<_MM_HINT_T0>(address.cast());
            }
        );
        if let Some(sse2) = simd.level().as_sse2() {
            hint(sse2, bytes.as_ptr().wrapping_add(super::WINDOW));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, bytes);
}

#[cfg(test)]
pub(super) mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::line::looks_like_progress;
    use crate::line::verdict::CORE_WORDS;

    /// The best instructions that this processor has, the least that its kind has, and AVX2.
    pub(crate) fn levels() -> Vec<Level> {
        let levels = [Level::new(), Level::baseline()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
        levels.collect()
    }

    /// The piece at each offset of some filler, with the input's length and then zeros.
    pub(crate) fn placed(piece: &[u8]) -> impl Iterator<Item = (Vec<u8>, usize)> {
        (0..140).map(move |at| {
            let mut bytes = [&[b'z'; 140][..at], piece, &[b'z'; 140][at / 2 + 70..]].concat();
            let len = bytes.len();
            bytes.resize(len + OVERREAD, 0);
            (bytes, len)
        })
    }

    #[test]
    fn plain_blocks_agree_with_their_scalar_twin_at_each_offset() {
        for (bytes, _) in (0..=255).flat_map(|byte| placed(&[byte]).collect::<Vec<_>>()) {
            let is_plain = |byte: &&u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n');
            let len = bytes.iter().take_while(is_plain).count() / 64 * 64;
            let lines = bytes[..len].iter().filter(|&&byte| byte == b'\n').count() as u64;
            for level in levels() {
                assert_eq!(dispatch!(level, simd => plain_blocks(simd, &bytes)), (len, lines));
            }
        }
    }

    #[test]
    fn signs_agree_with_the_rules_for_a_redraw_at_each_offset() {
        let cased = |word: &&str| [word.to_string(), word.to_uppercase(), word.replace('r', "R")];
        let marks = ["start:", "end:"].map(String::from);
        let failures = Vec::from_iter(CORE_WORDS.iter().flat_map(cased).chain(marks));
        let others = ["5%", "a%", "...", "..", "█", "━", "─", "⠏", "▲"].map(String::from);
        for word in failures.iter().chain(&others) {
            for (bytes, len) in placed(format!(" {word} ").as_bytes()) {
                let text = str::from_utf8(&bytes[..len]).unwrap();
                let expected = Signs {
                    surely_progress: looks_like_progress(text),
                    maybe_failure: failures.contains(word),
                };
                for level in levels() {
                    assert_eq!(
                        dispatch!(level, simd => signs(simd, &bytes, len)),
                        expected,
                        "{text}"
                    );
                }
            }
        }
    }

    #[test]
    fn no_other_character_passes_for_progress() {
        for c in '\u{80}'..=char::MAX {
            let mut bytes = [0; 4];
            let text = c.encode_utf8(&mut bytes).to_owned();
            assert!(FRAME_SIGNS.matches_at(&bytes) == 0 || looks_like_progress(&text), "{c:?}");
        }
    }
}
