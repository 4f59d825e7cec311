//! The counts of one window, in one word.

use super::cursor::Cursor;

/// Five counts of 12 bits, the last of which has 16. A window is too short to fill any.
///
/// From the low end they count CSIs, other sequences, erases, CRs and line ends. So one addition
/// counts an erase as both a CSI and an erase.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally(u64);

impl Tally {
    pub(super) const CSI: Self = Self(1);
    pub(super) const ESC: Self = Self(1 << 12);
    /// A CSI that erases the rest of the line.
    pub(super) const ERASE: Self = Self(1 | 1 << 24);

    /// A line end, after `crs` CRs.
    #[inline(always)]
    pub(super) fn line_end(crs: usize) -> Self {
        Self((crs as u64) << 36 | 1 << 48)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Cursor<'_> {
    #[inline(always)]
    pub(super) fn report(&mut self, tally: Tally) {
        let count = |index: u32| tally.0 >> (12 * index) & 0xfff;
        if count(2) > 0 {
            self.covered().clear();
        }
        let writer = &mut self.interpreter.writer;
        writer.removed.csi += count(0);
        writer.removed.esc += count(1);
        writer.removed.carriage_return += count(3);
        writer.line_no += tally.0 >> 48;
    }
}
