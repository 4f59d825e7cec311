//! One row of the window.

use ttyward_grammar::Span;

use crate::line::{Editor, Row};

/// What a row said when it went out.
#[derive(Clone)]
pub(super) struct Written {
    pub(super) text: String,
    pub(super) line_no: u64,
}

#[derive(Clone, Default)]
pub(super) struct WindowRow {
    /// It names the row while others come and go.
    pub(super) id: u64,
    pub(super) editor: Editor,
    /// The row above wrapped into this one.
    pub(super) continues: bool,
    /// The source of the LF that ended it. It is empty for a row that was padded to the margin.
    pub(super) end: Option<Span>,
    pub(super) written: Option<Written>,
    /// It has been printed on or edited since it last went out.
    pub(super) changed: bool,
    /// The same, since the losses were last judged.
    pub(super) touched: bool,
    /// The blanks at its end only fill the row.
    pub(super) padded: bool,

    /// Its columns when it was last printed on, which an erase does not change.
    pub(super) width: usize,
    pub(super) unmeasured: bool,
    /// The widest line that the cursor passed on its last way up to this one.
    pub(super) passed: usize,
    /// The cursor may come here by a guess at the top of the screen.
    pub(super) under_guess: bool,
    /// The row before it was touched, if what replaces it decides something.
    pub(super) original: Option<Row>,
    /// Finished lines that a guess erased. They go out before this row, and no move reaches them.
    pub(super) rescued: Vec<Row>,
    /// What it counts for in the window's text.
    pub(super) size: usize,
}

impl WindowRow {
    pub(super) fn measure(&mut self) {
        if std::mem::take(&mut self.unmeasured) {
            self.width = self.editor.width();
        }
    }

    pub(super) fn will_start_line(&self) -> bool {
        self.written.is_none() && !self.continues
    }

    /// Whether it has gone out as it stands, and so have the lines that it rescued.
    pub(super) fn has_gone_out(&self) -> bool {
        self.written.is_some()
            && !self.changed
            && !self.editor.losses.has_marker()
            && self.rescued.is_empty()
    }

    /// Whether it has anything to write.
    pub(super) fn is_due(&self) -> bool {
        let Some(written) = &self.written else { return true };
        self.editor.losses.has_marker()
            || (self.changed && {
                let row = self.editor.row();
                !row.is_blank() && row.text.trim_end() != written.text.trim_end()
            })
    }

    /// Whether leaving it out at the end of the text loses nothing.
    pub(super) fn is_blank(&self) -> bool {
        self.rescued.is_empty() && !self.editor.losses.has_marker() && self.editor.row().is_blank()
    }

    pub(super) fn earliest_source(&self) -> Option<u64> {
        let is_held = self.written.is_none() || self.changed;
        let deferred = self.editor.losses.deferred.iter().map(|lost| &lost.row);
        let others = self.original.iter().chain(&self.rescued).chain(deferred);
        let own = if is_held { self.editor.earliest_source() } else { None };
        others.filter_map(Row::earliest_source).chain(own).min()
    }

    /// Brings `size` up to date, and gives the old one.
    pub(super) fn resize(&mut self) -> usize {
        let losses = &self.editor.losses;
        let others = self.original.iter().chain(&self.rescued).chain([&losses.previous]);
        let size = self.editor.size() + others.map(|row| row.text.len()).sum::<usize>();
        std::mem::replace(&mut self.size, size + losses.covered.len())
    }
}
