//! The line that is being written, which is held back until nothing can change it.

mod cells;
mod editor;
mod redraw;
mod row;

pub(crate) use editor::{Editor, Move};
pub(crate) use redraw::is_redraw;
pub(crate) use row::{Kind, Row, Run};

/// The most text of one line that is held back.
const MAX_HELD: usize = 64 * 1024;
