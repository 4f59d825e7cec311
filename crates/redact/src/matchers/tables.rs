//! A table's column under a secret name, as a database's client prints it.

use crate::matchers::assignment::Label;
use crate::matchers::names::Name;
use crate::matchers::place::{Place, Tie};
use crate::text::{Found, Line, alnum, bar, blank, blanks, trim_end};

/// A heading further into its line than this is not followed.
const WIDEST: usize = 512;

#[derive(Clone, Copy)]
pub(crate) struct Column {
    class: Name,
    bars_before: usize,
    /// The rule under the headings has been seen.
    is_ruled: bool,
}

/// Where each bar ends.
fn bars(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'|', 0xe2, bytes).filter_map(|at| Some(at + bar(&bytes[at..])?))
}

impl Column {
    /// The column, if `label` fills a cell.
    pub(crate) fn headed_by(label: Label, class: Name) -> Option<Self> {
        let (before, after) = (trim_end(label.before, blank), &label.after[blanks(label.after)..]);
        (before.len() <= WIDEST && (after.is_empty() || bar(after).is_some())).then_some(())?;
        let fills_cell = bars(before)
            .last()
            .map_or(before.is_empty() && !after.is_empty(), |end| end == before.len());
        fills_cell.then(|| Self { class, bars_before: bars(before).count(), is_ruled: false })
    }

    /// Reads the next line: what to mask in it, and whether the table goes on.
    pub(crate) fn next(&mut self, line: Line) -> (Option<Found>, bool) {
        if line.bytes.len() >= 3 && !line.bytes.iter().any(|&byte| alnum(byte)) {
            self.is_ruled = true;
            return (None, true);
        }
        let cell = match self.bars_before.checked_sub(1) {
            Some(earlier) => bars(line.bytes).nth(earlier),
            None => bars(line.bytes).next().map(|_| 0),
        };
        let Some(cell) = cell.filter(|_| self.is_ruled) else { return (None, false) };
        let place = Place::new(self.class, Tie::Apart, b"", b"");
        (place.read(line, cell + blanks(line.rest(cell))).0, true)
    }
}
