//! The line that is being written, which is held back until nothing can change it.

mod cells;
mod editor;
mod redraw;
mod row;

pub(crate) use editor::{Editor, Move};
#[cfg(test)]
pub(crate) use redraw::names_failure;
pub(crate) use redraw::{is_evident_redraw, is_redraw, looks_like_progress};
pub(crate) use row::{Kind, Row, Run, is_blank};

/// The most text of one line that is held back.
const MAX_HELD: usize = 64 * 1024;
