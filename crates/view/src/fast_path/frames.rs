//! Passes over progress frames that follow one another with nothing but a CR between them.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use simdutf8::compat::from_utf8;

use super::cursor::Cursor;
use super::kernels::{FAILURE_SIGNS, FRAME_SIGNS, blocks, prefetch};
use super::rare::starts_text;
use super::window::SUSPECTS;
use super::{WINDOW, draft};

impl Cursor<'_> {
    /// Counts such frames from the start of an empty one, with no copy of their text.
    #[inline(always)]
    pub(super) fn skip_frames<S: Simd>(&mut self, simd: S) {
        let keeps_them = self.interpreter.writer.trace || !self.takes_frames();
        if keeps_them || self.label.is_some() || !self.buffers.draft.frame().is_empty() {
            return;
        }
        while self.read < self.limit() {
            let (ahead, most) = (&self.bytes[self.read..], WINDOW.min(self.limit() - self.read));
            let len = simd.vectorize(
                #[inline(always)]
                || progress_len(simd, ahead, most),
            );
            let len = from_utf8(&ahead[..len]).map_or_else(|error| error.valid_up_to(), str::len);
            // A frame is lost only once the next one prints.
            let mut ends = memchr::memrchr_iter(b'\r', &ahead[..len]).map(|at| at + 1);
            let Some(end) = ends.find(|&end| starts_text(&ahead[end..])) else { return };
            let frames = memchr::memchr_iter(b'\r', &ahead[..end]).count() as u64;
            let last = memchr::memrchr(b'\r', &ahead[..end - 1]).map_or(0, |at| at + 1);
            draft::text(&ahead[last..end - 1]).as_ref().clone_into(self.covered());
            let removed = &mut self.interpreter.writer.removed;
            removed.carriage_return += frames;
            removed.overwritten_frames += frames;
            self.read += end;
            self.buffers.draft.source = self.offset + self.read as u64;
        }
    }
}

/// How much of `bytes[..len]` comes before a control other than CR, a suspect character, a sign of
/// failure, or the CR of a frame with no proof of progress.
#[inline(always)]
fn progress_len<S: Simd>(simd: S, bytes: &[u8], len: usize) -> usize {
    let mut carry = false;
    for (start, ahead) in blocks(bytes, len) {
        prefetch(simd, ahead);
        let block = u8x64::from_slice(simd, &ahead[..64]);
        let signs = FRAME_SIGNS.matches(simd, ahead);
        let crs = block.simd_eq(b'\r').to_bitmask();
        // Each frame is a run of ones in `!crs`. Adding a one anywhere in the run carries up into the
        // zero of its CR, so that bit tells whether the frame had a proof. With the low bit first:
        //
        //     bytes    a 5 % CR b c CR
        //     !crs     1 1 1 0  1 1 0
        //     proofs   0 1 0 0  0 0 0
        //     sum      1 0 0 1  1 1 0
        let proven;
        (proven, carry) = (!crs).carrying_add(signs.simd_gt(FAILURE_SIGNS).to_bitmask(), carry);
        let controls = (block.simd_le(0x1f) | block.simd_eq(0x7f)).to_bitmask();
        let doubts = (signs & FAILURE_SIGNS) | SUSPECTS.matches(simd, ahead);
        let ends = (controls & !(crs & proven)) | !doubts.simd_eq(0).to_bitmask();
        if ends != 0 {
            return len.min(start + ends.trailing_zeros() as usize);
        }
    }
    len
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::super::kernels::tests::{levels, placed};
    use super::*;

    fn scalar_len(bytes: &[u8], len: usize) -> usize {
        let mut proven = false;
        let ends = |&at: &usize| {
            let signs = FRAME_SIGNS.matches_at(&bytes[at..]);
            proven |= signs > FAILURE_SIGNS;
            match bytes[at] {
                b'\r' => !std::mem::take(&mut proven),
                byte if byte.is_ascii_control() => true,
                _ => (signs & FAILURE_SIGNS) | SUSPECTS.matches_at(&bytes[at..]) != 0,
            }
        };
        (0..len).find(ends).unwrap_or(len)
    }

    #[test]
    fn it_agrees_with_its_scalar_twin_at_each_offset() {
        let long = format!("5%{}\r", "z".repeat(130));
        let frames =
            ["", "5%\r", "5% 6%\r", "█\r", "z\r", "\r", "5% error:\r", "\u{200b}5%\r", &long];
        let pairs = frames.iter().flat_map(|first| frames.map(|next| format!("{first}{next}")));
        let singles = (0..=255).map(|byte| [b"5%", &[byte][..], b"\r"].concat());
        for piece in pairs.map(Vec::from).chain(singles) {
            for (bytes, len) in placed(&piece) {
                for level in levels() {
                    let found = dispatch!(level, simd => progress_len(simd, &bytes, len));
                    assert_eq!(found, scalar_len(&bytes, len), "{piece:?}");
                }
            }
        }
    }
}
