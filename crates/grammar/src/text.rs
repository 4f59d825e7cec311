//! Finds where a run of text ends, a vector at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};

/// The vector instructions that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct Vectors(Level);

impl Default for Vectors {
    fn default() -> Self {
        Self(Level::new())
    }
}

impl Vectors {
    /// How many bytes come before the first C0 or C1 control other than tab and LF.
    #[inline]
    pub(crate) fn text_len(self, text: &str) -> usize {
        let bytes = text.as_bytes();
        // Between the sequences of a display, most text is shorter than choosing a vector is worth.
        let mut at = scalar_clear_len(&bytes[..bytes.len().min(4)]);
        if bytes.get(at).is_none_or(|&byte| byte == 0x1b || byte == b'\r') {
            return at;
        }
        loop {
            at += dispatch!(self.0, simd => clear_len(simd, &bytes[at..]));
            match bytes[at..] {
                [0xc2, 0xa0..=0xbf, ..] => at += 2,
                _ => return at,
            }
        }
    }
}

/// Whether `byte` is a control other than tab and LF, or leads a character that may be C1.
#[inline]
fn may_end_text(byte: u8) -> bool {
    (byte < 0x20 && byte != b'\t' && byte != b'\n') || byte == 0x7f || byte == 0xc2
}

#[inline(always)]
fn clear_len<S: Simd>(simd: S, bytes: &[u8]) -> usize {
    let (blocks, rest) = bytes.as_chunks::<32>();
    for (index, block) in blocks.iter().enumerate() {
        let block = u8x32::load_array_ref(simd, block);
        let control = block.simd_lt(0x20) & !(block.simd_eq(b'\t') | block.simd_eq(b'\n'));
        let ends = (control | block.simd_eq(0x7f) | block.simd_eq(0xc2)).to_bitmask();
        if ends != 0 {
            return index * 32 + ends.trailing_zeros() as usize;
        }
    }
    blocks.len() * 32 + scalar_clear_len(rest)
}

#[inline]
fn scalar_clear_len(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| !may_end_text(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_agree_with_the_scalar_form_on_each_byte_at_each_offset() {
        for level in [Level::new(), Level::baseline()] {
            for (byte, at) in (0..=255).flat_map(|byte| (0..100).map(move |at| (byte, at))) {
                let mut bytes = [b'a'; 100];
                bytes[at] = byte;
                let found = dispatch!(level, simd => clear_len(simd, &bytes));
                assert_eq!(found, scalar_clear_len(&bytes), "{byte:#x} at {at}");
            }
        }
    }
}
