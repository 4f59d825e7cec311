//! One row of text, which is held back until nothing can change it.

mod cells;
pub(crate) mod columns;
mod editor;
mod losses;
pub(crate) mod redraw;
mod row;
pub(crate) mod verdict;

pub(crate) use editor::{Edit, Editor, Move};
pub(crate) use losses::Deferred;
pub use redraw::Weight;
pub(crate) use redraw::{
    Shown, has_verdict, has_words, is_display, is_evident_redraw, looks_like_progress,
};
pub(crate) use row::{Kind, Row, Run, is_blank};

/// The most text of one line that is held back.
const MAX_HELD: usize = 64 * 1024;
