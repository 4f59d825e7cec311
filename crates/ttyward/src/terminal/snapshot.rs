//! What a terminal's screen shows.

use ttyward_view::{Budget, Focus, Inert, Kept, Size};

/// What the screen shows at one moment, with secrets masked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The rows as they stand, without trailing blanks.
    pub text: Inert,
    /// The screen's size.
    pub size: Size,
    /// The cursor's column and row, from 0.
    pub cursor: (u16, u16),
    /// How many bytes of output had been read.
    pub offset: u64,
    /// Those bytes stopped inside a sequence or a character.
    pub sequence_open: bool,
    /// A full-screen program has its own screen up.
    pub alternate: bool,
    /// What the scan finds in the rows, by row.
    pub findings: Vec<ttyward_view::Finding>,
}

impl Snapshot {
    /// The rows, cut to a budget.
    pub fn text_within(&self, budget: Budget) -> Inert {
        Kept::from(self.text.clone()).excerpt(budget, Focus::Ends).text
    }

    /// The rows, with each that is full joined to the next.
    pub(super) fn rejoined(&self) -> String {
        let is_full = |row: &str| row.chars().count() == usize::from(self.size.cols());
        self.text.lines().flat_map(|row| [row, if is_full(row) { "" } else { "\n" }]).collect()
    }
}
