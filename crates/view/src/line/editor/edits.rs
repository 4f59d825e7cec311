//! Moves and edits within a row.

use super::Editor;
use crate::line::MAX_HELD;
use crate::line::cells::LAST_EMPTY_COLUMN;
use crate::line::columns::{TAB, next_tab};
use crate::text::rule;
use crate::write::Writer;

/// A move of the cursor within the row.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    Backspace,
    Left(usize),
    Right(usize),
    To(usize),
    Tabs(usize),
    BackTabs(usize),
}

/// A change to the row at the cursor, which stays where it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edit {
    EraseRight,
    EraseLeft,
    EraseAll,
    EraseChars(usize),
    Insert(usize),
    Delete(usize),
}

impl Editor {
    /// Moves the cursor, which stays left of `width` if that is known.
    pub(crate) fn shift(&mut self, movement: Move, width: Option<usize>, writer: &mut Writer) {
        if self.fresh && matches!(movement, Move::Backspace | Move::Left(_) | Move::BackTabs(_)) {
            return;
        }
        let last = width.map_or(usize::MAX, |width| width - 1);
        let cells = self.cells(writer);
        let column = cells.cursor.min(last);
        let target = match movement {
            Move::Backspace if column == cells.cursor => return cells.backspace(),
            Move::Backspace => column - 1,
            Move::Left(count) => column.saturating_sub(count),
            Move::Right(count) => column + count,
            Move::To(column) => column,
            Move::Tabs(count) => next_tab(column) + (count - 1) * TAB,
            Move::BackTabs(count) => column.div_ceil(TAB).saturating_sub(count) * TAB,
        };
        cells.move_to(target.min(last));
    }

    /// Whether `edit` would take all of the row.
    pub(crate) fn is_emptied_by(&self, edit: Edit) -> bool {
        edit == Edit::EraseAll || (edit == Edit::EraseRight && self.fresh)
    }

    pub(crate) fn edit(&mut self, edit: Edit, width: Option<usize>, writer: &mut Writer) {
        if matches!(edit, Edit::EraseRight | Edit::EraseAll) {
            self.losses.covered.clear();
        }
        let fresh = self.fresh;
        if self.is_emptied_by(edit) {
            let column = self.column().min(LAST_EMPTY_COLUMN);
            self.flatten(false, writer);
            self.lose_frame(writer);
            self.fresh = fresh;
            self.parked = (column > 0).then_some(column);
            return;
        }
        if self.appends() && edit != Edit::EraseLeft {
            return;
        }
        let cells = self.cells(writer);
        let cursor = cells.cursor;
        let rest = cells.width().saturating_sub(cursor);
        match edit {
            Edit::EraseRight | Edit::EraseAll => cells.erase(cursor..usize::MAX),
            Edit::EraseLeft => cells.erase(0..cursor + 1),
            Edit::EraseChars(count) => cells.erase(cursor..cursor + count),
            Edit::Insert(_) | Edit::Delete(_) if !writer.affords(rest) => {
                writer.raise(rule::EDIT_SKIPPED);
            }
            Edit::Insert(count) => {
                let count = count.min(LAST_EMPTY_COLUMN);
                let margin = width.unwrap_or(MAX_HELD);
                cells.erase(margin.saturating_sub(count).max(cursor)..usize::MAX);
                cells.insert(count);
            }
            Edit::Delete(count) => cells.delete(count),
        }
        self.fresh = fresh && edit == Edit::EraseLeft;
        self.judge_edits(writer);
    }
}
