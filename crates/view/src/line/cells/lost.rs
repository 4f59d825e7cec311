//! The graphemes that one edit has removed from a row, at most one from each column.

use std::collections::VecDeque;

use super::stretch::Stretch;

/// An edit that has jumped about for this many stretches is complete, as each takes longer to place.
const MOST_SCATTERED: usize = 256;

/// In order of column.
#[derive(Clone, Default)]
pub(super) struct Lost(pub(super) VecDeque<Stretch>);

impl Lost {
    /// The index of the first stretch with a grapheme at `column` or later.
    #[inline]
    fn index_of(&self, column: usize) -> usize {
        match self.0.back() {
            Some(last) if last.starts().end > column => {
                self.0.partition_point(|lost| lost.starts().end <= column)
            }
            _ => self.0.len(),
        }
    }

    /// The first column at which losing `doomed` would start a new edit. That is a second loss from
    /// one column, of anything but a blank.
    #[inline]
    pub(super) fn next_edit_in(&self, doomed: &Stretch, store: &str) -> Option<usize> {
        let first = self.index_of(doomed.column);
        if self.0.len() >= MOST_SCATTERED && (1..self.0.len()).contains(&first) {
            return Some(doomed.column);
        }
        let earlier = self.0.range(first..).take_while(|lost| lost.column < doomed.starts().end);
        earlier.filter_map(|lost| doomed.within(lost.starts())).find_map(|again| {
            match again.text(store) {
                text if again.unit == 1 => text.bytes().position(|byte| byte != b' '),
                text => (text != " ").then_some(0),
            }
            .map(|blanks| again.column + blanks)
        })
    }

    /// Adds those graphemes of `removed` whose columns have lost none yet.
    #[inline]
    pub(super) fn add(&mut self, removed: Stretch) {
        let (mut index, mut column) = (self.index_of(removed.column), removed.column);
        while column < removed.starts().end {
            let taken = self.0.get(index).map_or(usize::MAX..usize::MAX, Stretch::starts);
            if let Some(part) = removed.within(column..taken.start) {
                self.0.insert(index, part);
                index += 1;
            }
            (index, column) = (index + 1, taken.end);
        }
    }
}
