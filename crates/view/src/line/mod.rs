//! One row of text, which is held back until nothing can change it.

mod cells;
pub(crate) mod columns;
mod editor;
mod losses;
mod progress;
pub(crate) mod redraw;
mod row;
pub(crate) mod verdict;

pub(crate) use editor::{Edit, Editor, Move};
pub(crate) use losses::Deferred;
pub(crate) use progress::{is_display, looks_like_progress};
pub use redraw::Weight;
pub(crate) use redraw::{Shown, has_verdict, has_words, is_evident_redraw};
pub(crate) use row::{Kind, Row, Run, is_blank, split_source};

/// The most text of one line that is held back.
const MAX_HELD: usize = 64 * 1024;
