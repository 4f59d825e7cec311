//! The inner loop: from stop to stop of one window, for as long as they are of the commonest kinds.
//!
//! All that it touches is of a fixed size and lies in one place, and its indices are masked to
//! those sizes, so that it needs few registers and no bounds checks. It judges all the text that it
//! wrote at once, and takes back its work if any of that needs a marker.

use std::ops::Range;

use fearless_simd::Simd;
use ttyward_grammar::Span;

use super::cursor::{Cursor, Fallback};
use super::draft::{Draft, STRIDE};
use super::tally::Tally;
use super::{Buffers, WINDOW};
use crate::text::output::Fit;

impl Cursor<'_> {
    /// Takes line ends, known sequences and suspects from stop `next` on, in the window at `base`.
    /// Gives the first other stop, or their count, with the text before it in the draft.
    #[inline(always)]
    pub(super) fn sweep<S: Simd, const TRACE: bool, const PAINT: bool>(
        &mut self,
        simd: S,
        base: usize,
        next: usize,
    ) -> Result<usize, Fallback> {
        let ends_lines = self.ends_lines();
        let Buffers { cache, draft, window, .. } = &mut *self.buffers;
        let writer = &mut self.interpreter.writer;
        let (offset, flushed) = (self.offset + base as u64, writer.out.text.len());
        let (mut read, mut len, mut style) = (self.read - base, draft.len, self.style);
        let (first_line, source) = (draft.start, draft.source);
        let mut tally = Tally::default();
        let stops = &window.stops[..window.count];
        let passed = stops[next..].iter().take_while(|&&stop| usize::from(stop) < read).count();
        let mut stops = &stops[next + passed..];
        while let [stop, later @ ..] = stops {
            let at = usize::from(*stop) % WINDOW;
            copy(&window.bytes, read..at, draft, len);
            if TRACE {
                let source = Span::at(offset + read as u64, at - read);
                writer.out.map.push(flushed + len, at - read, source, Fit::Literal);
            }
            len = len + at - read;
            read = at;
            let Some(ahead) = window.bytes[at..].first_chunk::<STRIDE>() else { break };
            match *ahead {
                [0x1b, ..] => {
                    let Some((effect, size)) = cache.get(simd, ahead) else { break };
                    let next_style = style.after(effect.delta);
                    if next_style.hides() {
                        break;
                    }
                    style = next_style;
                    if PAINT {
                        writer.styles.set(flushed + len, style);
                    }
                    read = at + size;
                    tally.add(effect.tally);
                }
                [b'\r', b'\n', ..] | [b'\n', ..] if ends_lines => {
                    let crs = usize::from(ahead[0] == b'\r');
                    draft.bytes[len % (2 * WINDOW)] = b'\n';
                    if TRACE {
                        let source = Span::at(offset + (at + crs) as u64, 1);
                        writer.out.map.push(flushed + len, 1, source, Fit::Literal);
                    }
                    read = at + crs + 1;
                    len += 1;
                    draft.start = len;
                    draft.source = offset + read as u64;
                    tally.add(Tally::line_end(crs));
                }
                _ if starts_wide_text(ahead) => draft.suspects.push(len),
                _ => break,
            }
            stops = later;
        }
        let next = window.count - stops.len();
        if next == window.count && read < window.len {
            copy(&window.bytes, read..window.len, draft, len);
            if TRACE {
                let source = Span::at(offset + read as u64, window.len - read);
                writer.out.map.push(flushed + len, window.len - read, source, Fit::Literal);
            }
            len = len + window.len - read;
            read = window.len;
        }
        let earlier_len = std::mem::replace(&mut draft.len, len);
        if !window.ascii && !draft.commit(simd, first_line, earlier_len, &mut writer.out.text.0) {
            draft.start = first_line;
            draft.len = earlier_len;
            draft.source = source;
            draft.suspects.clear();
            writer.out.map.split_off(flushed + earlier_len);
            self.paint();
            return Err(Fallback);
        }
        self.read = base + read;
        self.style = style;
        self.report(tally);
        Ok(next)
    }
}

/// Copies a range of the window to place `to` of the draft, and up to a stride more.
#[inline(always)]
fn copy(window: &[u8; WINDOW + STRIDE], range: Range<usize>, draft: &mut Draft, to: usize) {
    let mut stride = |skipped: usize| {
        let stride = &window[(range.start + skipped) % WINDOW..][..STRIDE];
        draft.bytes[(to + skipped) % (2 * WINDOW)..][..STRIDE].copy_from_slice(stride);
    };
    stride(0);
    let mut copied = STRIDE;
    while copied < range.end - range.start {
        stride(copied);
        copied += STRIDE;
    }
}

/// Whether `bytes` start with the first byte of a character past ASCII and the C1 controls.
#[inline(always)]
pub(super) fn starts_wide_text(bytes: &[u8]) -> bool {
    matches!(bytes, [0xc3..=0xff, ..] | [0xc2, 0xa0..=0xff, ..])
}
