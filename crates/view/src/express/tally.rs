//! The counts of one window, in one word.

use crate::writer::Writer;

/// Four counts of 16 bits, each of which a window is too short to fill.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally(u64);

impl Tally {
    pub(super) const CSI: Self = Self(1);
    pub(super) const ESC: Self = Self(1 << 16);

    /// A line end, after `crs` CRs.
    #[inline(always)]
    pub(super) fn line_end(crs: usize) -> Self {
        Self((crs as u64) << 32 | 1 << 48)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.0 += other.0;
    }

    #[inline(always)]
    pub(super) fn report(self, writer: &mut Writer) {
        let count = |index: u32| self.0 >> (16 * index) & 0xffff;
        writer.removed.csi += count(0);
        writer.removed.esc += count(1);
        writer.removed.carriage_return += count(2);
        writer.line_no += count(3);
    }
}
