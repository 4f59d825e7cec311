//! Keeps time linear where a few bytes can ask for much work.

/// Work that is paid for by the input so far. It is counted in cells.
#[derive(Clone, Debug)]
pub struct Allowance {
    cells: u64,
    offset: u64,
}

impl Allowance {
    const BURST: u64 = 1 << 19;
    const PER_BYTE: u64 = 16;

    /// Whether `cells` cells of work may be done for the input up to `offset`.
    pub fn take(&mut self, cells: usize, offset: u64) -> bool {
        let earned = offset.saturating_sub(self.offset).saturating_mul(Self::PER_BYTE);
        self.cells = self.cells.saturating_add(earned).min(Self::BURST);
        self.offset = self.offset.max(offset);
        let Some(left) = self.cells.checked_sub(cells as u64) else { return false };
        self.cells = left;
        true
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Self { cells: Self::BURST, offset: 0 }
    }
}
