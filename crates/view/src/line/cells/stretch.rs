//! What stands in some columns of a row: one grapheme, or many that take a column each.

use std::ops::Range;

use ttyward_grammar::Span;

use crate::interpret::style::Style;
use crate::line::Kind;

#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub(super) column: usize,
    pub(super) width: usize,
    /// Where its text starts in the row's store of text, and its length.
    pub(super) start: u32,
    pub(super) len: u32,
    /// The bytes in each column, or 0 if it is one grapheme or marker and cannot be split.
    pub(super) unit: u8,
    pub(super) kind: Kind,
    pub(super) style: Style,
    pub(super) source: Span,
}

impl Stretch {
    #[inline]
    pub(super) fn end(&self) -> usize {
        self.column + self.width
    }

    #[inline]
    pub(super) fn text<'a>(&self, store: &'a str) -> &'a str {
        &store[self.start as usize..][..self.len as usize]
    }

    /// The columns in which a grapheme of it starts.
    #[inline]
    pub(super) fn starts(&self) -> Range<usize> {
        self.column..if self.unit == 0 { self.column + 1 } else { self.end() }
    }

    /// Its graphemes that start in `columns`.
    #[inline]
    pub(super) fn within(&self, columns: Range<usize>) -> Option<Self> {
        let (column, end) = (self.column.max(columns.start), self.starts().end.min(columns.end));
        if column >= end || (column..end) == self.starts() {
            return (column < end).then_some(*self);
        }
        let bytes = |columns: usize| columns as u32 * u32::from(self.unit);
        let (skipped, len) = (bytes(column - self.column), bytes(end - column));
        let source = match self.source.len() == u64::from(self.len) {
            true => Span::at(self.source.start + u64::from(skipped), len as usize),
            false => self.source,
        };
        Some(Self {
            column,
            width: end - column,
            start: self.start + skipped,
            len,
            source,
            ..*self
        })
    }

    /// The last of its graphemes that starts before `column`.
    pub(super) fn last_before(&self, column: usize) -> Option<Self> {
        let end = column.min(self.starts().end);
        self.within(end.checked_sub(1)?..end)
    }
}
