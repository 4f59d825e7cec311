//! Copies a window of input and lists its stops, in one pass.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

use super::WINDOW;
use super::kernels::{blocks, prefetch};
use super::sieve::{ANY, Sieve};

/// The first three bytes of C1 controls, invisible characters and our brackets, and of few others.
pub(super) const SUSPECTS: Sieve = Sieve::new(&[
    // The C1 controls.
    [&[(0xc2, 0xc2)], &[(0x80, 0x9f)], ANY],
    // The soft hyphen and the combining grapheme joiner.
    [&[(0xc2, 0xc2), (0xcd, 0xcd)], &[(0xad, 0xad), (0x8f, 0x8f)], ANY],
    // The Arabic letter mark.
    [&[(0xd8, 0xd8)], &[(0x9c, 0x9c)], ANY],
    // Hangul fillers, Khmer inherent vowels and Mongolian selectors.
    [
        &[(0xe1, 0xe1)],
        &[(0x85, 0x85), (0x9e, 0x9e), (0xa0, 0xa0)],
        &[(0x8b, 0x8f), (0x9f, 0xa0), (0xb4, 0xb5)],
    ],
    // Zero-width characters, bidi controls, and the line and paragraph separators.
    [&[(0xe2, 0xe2)], &[(0x80, 0x81)], &[(0x8b, 0x8f), (0xa0, 0xaf)]],
    // Our bracket, its look-alike, and the Hangul filler.
    [
        &[(0xe2, 0xe3)],
        &[(0x80, 0x80), (0x85, 0x85), (0x9f, 0x9f)],
        &[(0x9a, 0x9a), (0xa4, 0xa4), (0xa6, 0xa6)],
    ],
    // Variation selectors, the BOM and the half-width filler.
    [&[(0xef, 0xef)], &[(0xb8, 0xb8), (0xbb, 0xbb), (0xbe, 0xbf)], ANY],
    // Shorthand and musical controls, tags and more variation selectors.
    [&[(0xf0, 0xf0), (0xf3, 0xf3)], &[(0x9b, 0x9b), (0x9d, 0x9d), (0xa0, 0xa0)], ANY],
]);

#[repr(C, align(64))]
pub(super) struct Window {
    /// The input, and a block more.
    pub(super) bytes: [u8; WINDOW + 64],
    /// The places of controls other than tab and the LF of CR LF, of suspect characters, and of
    /// continuation bytes that follow ASCII.
    pub(super) stops: [u16; WINDOW + 64],
    pub(super) count: usize,
    pub(super) len: usize,
    /// The window is all ASCII. Whole blocks are tested, so bytes just past its end can make this false.
    pub(super) ascii: bool,
}

impl Window {
    pub(super) fn new() -> Self {
        Self { bytes: [0; _], stops: [0; _], count: 0, len: 0, ascii: true }
    }

    /// Takes `bytes[..len]` without a character that it ends inside.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, bytes: &[u8], mut len: usize) {
        len -= bytes[1..=len].iter().rev().take_while(|&&byte| byte & 0xc0 == 0x80).count();
        simd.vectorize(
            #[inline(always)]
            || self.index(simd, bytes, len),
        );
        self.bytes[len..][..64].copy_from_slice(&bytes[len..][..64]);
        let past = |stop: &&u16| usize::from(**stop) >= len;
        self.count -= self.stops[..self.count].iter().rev().take_while(past).count();
        self.len = len;
    }

    #[inline(always)]
    fn index<S: Simd>(&mut self, simd: S, bytes: &[u8], len: usize) {
        let (mut count, mut ascii, mut after_cr, mut after_wide) = (0, true, 0, 0);
        for (start, ahead) in blocks(bytes, len) {
            prefetch(simd, ahead);
            let block = u8x64::from_slice(simd, &ahead[..64]);
            block.store_slice(&mut self.bytes[start % WINDOW..][..64]);
            let crs = block.simd_eq(b'\r').to_bitmask();
            let paired = block.simd_eq(b'\n').to_bitmask() & (crs << 1 | after_cr);
            let controls = (block.simd_le(0x1f) & !block.simd_eq(b'\t')) | block.simd_eq(0x7f);
            let mut found = controls.to_bitmask() & !paired;
            let wide = block.simd_gt(0x7f).to_bitmask();
            if wide != 0 {
                ascii = false;
                found |= !SUSPECTS.matches(simd, ahead).simd_eq(0).to_bitmask();
                // Without the sequence before it, such a byte could complete a character.
                found |= wide & block.simd_le(0xbf).to_bitmask() & !(wide << 1 | after_wide);
            }
            after_cr = crs >> 63;
            after_wide = wide >> 63;
            if can_compress(simd) {
                self.list(simd, start as u16, found, count);
            } else {
                let (mut rest, mut listed) = (found, count);
                loop {
                    rest = self.list_four(start as u16, rest, listed);
                    listed += 4;
                    if rest == 0 {
                        break;
                    }
                }
            }
            count += found.count_ones() as usize;
        }
        self.count = count;
        self.ascii = ascii;
    }

    /// Whether there is a stop `index`, and it is a CR that ends no line.
    #[inline(always)]
    pub(super) fn is_lone_cr(&self, index: usize) -> bool {
        self.stops[..self.count].get(index).is_some_and(|&at| {
            matches!(self.bytes[usize::from(at) % WINDOW..], [b'\r', next, ..] if next != b'\n')
        })
    }

    /// Writes the places that `found` marks in the block at `start`, from stop `count` on.
    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, start: u16, found: u64, count: usize) {
        let places = u8x64::from_fn(simd, |place| place as u8);
        let (first, rest) =
            places.compress_merge(mask8x64::from_bitmask(simd, found), places).widen();
        let stops = &mut self.stops[count % WINDOW..][..64];
        (first + start).store_slice(&mut stops[..32]);
        if found.count_ones() > 32 {
            (rest + start).store_slice(&mut stops[32..]);
        }
    }

    /// The same for the first four places. Gives those that remain.
    #[inline(always)]
    fn list_four(&mut self, start: u16, mut found: u64, count: usize) -> u64 {
        // Built as one word, as the compiler would otherwise make slow vector code of it. With a start
        // of 0x40 and bits 1, 2, 5 and 9, each quarter gets the start and one bit: 0x0049_0045_0042_0041.
        let mut places = 0x0001_0001_0001_0001 * u64::from(start);
        for shift in [0, 16, 32, 48] {
            places += u64::from(found.trailing_zeros()) << shift;
            found &= found.wrapping_sub(1);
        }
        let places = [0, 16, 32, 48].map(|shift| (places >> shift) as u16);
        self.stops[count % WINDOW..][..4].copy_from_slice(&places);
        found
    }
}

/// Whether one instruction packs the chosen bytes of a vector. Its emulation is slower than a loop.
#[inline(always)]
fn can_compress<S: Simd>(simd: S) -> bool {
    cfg_select! {
        target_arch = "x86_64" => { simd.level().as_avx512().is_some() }
        _ => {
            _ = simd;
            false
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::super::kernels::tests::{levels, placed};
    use super::*;
    use crate::text::unicode::{is_bracket, is_invisible};

    fn scalar_stops(bytes: &[u8], len: usize) -> Vec<u16> {
        let is_stop = |&at: &usize| match bytes[at] {
            b'\t' => false,
            b'\n' => at == 0 || bytes[at - 1] != b'\r',
            0x80..=0xbf => at == 0 || bytes[at - 1].is_ascii(),
            byte => byte.is_ascii_control() || SUSPECTS.matches_at(&bytes[at..]) != 0,
        };
        (0..len).filter(is_stop).map(|at| at as u16).collect()
    }

    #[test]
    fn it_agrees_with_its_scalar_twin_at_each_offset() {
        let texts = ["\r\n", "\r\r\n\n", "\u{9b}", "\u{200d}⟦é", "\u{e0067}", &"\x1b".repeat(70)];
        let mut window = Window::new();
        for piece in (0..=255).map(|byte| vec![byte]).chain(texts.map(Vec::from)) {
            for (bytes, len) in placed(&piece) {
                for level in levels() {
                    dispatch!(level, simd => window.fill(simd, &bytes, len));
                    assert_eq!(
                        window.stops[..window.count],
                        scalar_stops(&bytes, len),
                        "{piece:?}"
                    );
                    assert_eq!(window.bytes[..window.len], bytes[..len]);
                    assert_eq!(window.ascii, bytes.is_ascii());
                }
            }
        }
    }

    #[test]
    fn every_character_that_may_need_a_marker_is_a_suspect() {
        for c in '\u{80}'..=char::MAX {
            let mut bytes = [0; 4];
            c.encode_utf8(&mut bytes);
            let suspect = c.is_control() || is_invisible(c) || is_bracket(c);
            assert!(!suspect || SUSPECTS.matches_at(&bytes) != 0, "{c:?}");
        }
    }
}
