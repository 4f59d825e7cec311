//! The fast path's text before it is final.

use std::borrow::Cow;

use fearless_simd::Simd;
use simdutf8::basic::from_utf8;

use super::{WINDOW, marks};
use crate::text::unicode;

/// How many bytes a copy moves at once, wanted or not.
pub(super) const STRIDE: usize = 64;

/// Whole lines, and then the open frame.
#[repr(C, align(64))]
pub(super) struct Draft {
    /// Room for an open frame and the text of a window, and for a stride or a kernel's read past them.
    pub(super) bytes: [u8; 2 * WINDOW + 2 * STRIDE],
    pub(super) len: usize,
    /// Where the open frame starts.
    pub(super) start: usize,
    /// No byte of the frame comes from before this place in the stream.
    pub(super) source: u64,
    /// Where characters stand that may need a marker.
    pub(super) suspects: Vec<usize>,
}

impl Draft {
    pub(super) fn new() -> Self {
        Self { bytes: [0; _], len: 0, start: 0, source: 0, suspects: Vec::new() }
    }

    pub(super) fn frame(&self) -> &[u8] {
        &self.bytes[self.start..self.len]
    }

    pub(super) fn drop_frame(&mut self) {
        self.len = self.start;
        self.suspects.clear();
    }

    /// Whether the bytes from `fresh` on are valid, and the lines from `first_line` on need no marker.
    /// If so, and there are such lines, all whole lines have been moved to `out`.
    #[inline(always)]
    pub(super) fn commit<S: Simd>(
        &mut self,
        simd: S,
        first_line: usize,
        fresh: usize,
        out: &mut String,
    ) -> bool {
        if self.start == first_line {
            return fresh == self.len || from_utf8(&self.bytes[fresh..self.len]).is_ok();
        }
        let all = from_utf8(&self.bytes[..self.len]).ok();
        let Some(lines) = all.and_then(|text| text.get(..self.start)) else { return false };
        let judged = self.suspects.partition_point(|&at| at < self.start);
        if marks::has_long_run(simd, &self.bytes, self.start)
            || !unicode::all_legitimate(lines, &self.suspects[..judged])
        {
            return false;
        }
        out.push_str(lines);
        self.suspects.drain(..judged);
        self.shift();
        true
    }

    /// Moves the whole lines, which need no marker, to `out`.
    pub(super) fn flush(&mut self, out: &mut String) {
        if self.start > 0 {
            out.push_str(&text(&self.bytes[..self.start]));
            self.shift();
        }
    }

    fn shift(&mut self) {
        self.suspects.iter_mut().for_each(|at| *at -= self.start);
        self.bytes.copy_within(self.start..self.len, 0);
        self.len -= self.start;
        self.start = 0;
    }
}

/// Bytes that are known to be ASCII, or were checked when they were committed.
pub(super) fn text(bytes: &[u8]) -> Cow<'_, str> {
    from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
