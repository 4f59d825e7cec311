//! Cuts kept text to a budget, and marks every cut.

use std::ops::Range;

use super::errors::Picker;
use super::kept::Place;
use super::{Budget, Excerpt, Kept, Omitted, cut};
use crate::Marker;
use crate::write::color::RESET;

/// The size of a marker for omitted lines and of what may stand around it, without its two numbers.
const MARKER_WITHOUT_NUMBERS: usize = 23 + RESET.len();
pub(super) const LONGEST_MARKER: usize = MARKER_WITHOUT_NUMBERS + 2 * 20;

/// What an excerpt keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Focus {
    /// The head, and more of the tail.
    Ends,
    /// Those, and error-looking lines from between them with a little context.
    Errors,
    /// The head alone, so that a reader can go on from the cut.
    Start,
}

impl Kept {
    /// The text, cut to `budget`.
    pub fn excerpt(&self, budget: Budget, focus: Focus) -> Excerpt {
        let Some(limit) = budget.bytes().filter(|&limit| limit < self.full_size()) else {
            return self.assemble(self.pieces.iter().map(|piece| piece.span()).collect());
        };
        let mut excerpt =
            self.assemble(self.choose(limit.saturating_sub(self.marker_size()), focus));
        if excerpt.text.len() > limit {
            excerpt.text.0.clear();
        }
        excerpt
    }

    /// An upper bound on the size of all that was kept, with its markers.
    pub(super) fn full_size(&self) -> usize {
        let text: usize = self.pieces.iter().map(|piece| piece.text.len()).sum();
        if text as u64 == self.total_bytes() {
            text
        } else {
            text + (self.pieces.len() + 1) * self.marker_size()
        }
    }

    fn marker_size(&self) -> usize {
        MARKER_WITHOUT_NUMBERS
            + 2 * (self.end.offset.max(self.end.line_no).max(1).ilog10() as usize + 1)
    }

    fn head(&self, len: usize) -> Range<u64> {
        let piece = self.pieces.first().filter(|piece| piece.start.offset == self.start.offset);
        piece.map_or(self.start.offset..self.start.offset, |piece| {
            piece.absolute(0..cut::head_end(&piece.text, len))
        })
    }

    fn tail(&self, len: usize) -> Range<u64> {
        let end = self.end.offset;
        let piece = self.pieces.last().filter(|piece| piece.span().end == end);
        piece.map_or(end..end, |piece| {
            piece.absolute(cut::tail_start(&piece.text, len)..piece.text.len())
        })
    }

    /// The ranges to show in `room` bytes, one marker aside.
    fn choose(&self, room: usize, focus: Focus) -> Vec<Range<u64>> {
        let size = |range: &Range<u64>| (range.end - range.start) as usize;
        let (head, tail) = (self.head(room / 4), self.tail(room / 5 * 2));
        let mut spare = room - size(&head) - size(&tail);
        let mut ranges = match focus {
            Focus::Start => return vec![self.head(room)],
            Focus::Ends => Vec::new(),
            Focus::Errors => self.errors(head.end..tail.start, &mut spare),
        };
        let longer_head = Some(self.head(size(&head) + spare / 4))
            .filter(|longer| longer.end > head.end)
            .unwrap_or(head.clone());
        spare -= size(&longer_head) - size(&head);
        let longer_tail = Some(self.tail(size(&tail) + spare))
            .filter(|longer| longer.start < tail.start)
            .unwrap_or(tail);
        ranges.extend([longer_head, longer_tail]);
        ranges
    }

    /// Error-looking lines from `middle`, the most decisive and earliest first, paid from `spare`.
    fn errors(&self, middle: Range<u64>, spare: &mut usize) -> Vec<Range<u64>> {
        let mut picker = Picker::default();
        let mut picks = Vec::new();
        for piece in &self.pieces {
            picks.extend(
                picker
                    .pick(&piece.text, piece.relative(&middle))
                    .into_iter()
                    .map(|pick| (piece, pick)),
            );
        }
        picks.sort_by_key(|(_, pick)| !pick.decisive);
        // The last third goes to bare lines, so that many errors are named and the first explained.
        let for_bare_lines = *spare / 3;
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (piece, pick) in picks {
            let line = piece.absolute(pick.line.clone());
            if ranges.iter().any(|range| range.start <= line.start && line.end <= range.end) {
                continue;
            }
            let range = if pick.context.len() + self.marker_size() + for_bare_lines <= *spare {
                pick.context
            } else if ranges.is_empty() {
                // The first error gets as many of the lines after it as fit.
                let after = &piece.text[pick.line.end..pick.context.end];
                let room = spare.saturating_sub(pick.line.len() + self.marker_size());
                pick.line.start
                    ..pick.line.end
                        + after[..after.floor_char_boundary(room)]
                            .rfind('\n')
                            .map_or(0, |at| at + 1)
            } else {
                pick.line
            };
            if let Some(left) = spare.checked_sub(range.len() + self.marker_size()) {
                *spare = left;
                ranges.push(piece.absolute(range));
            }
        }
        ranges
    }

    fn assemble(&self, mut ranges: Vec<Range<u64>>) -> Excerpt {
        ranges.sort_by_key(|range| range.start);
        let mut excerpt = Excerpt { first_line: self.start.line_no, ..Excerpt::default() };
        let mut shown = self.start;
        for piece in &self.pieces {
            let (mut at, mut place) = (0, piece.start);
            for range in ranges.iter().map(|range| piece.relative(range)) {
                // A gap shorter than its marker is cheaper to show.
                let bridged = at > 0 && range.start < at + MARKER_WITHOUT_NUMBERS && range.end > at;
                let range = if bridged { at } else { range.start.max(at) }..range.end;
                if !range.is_empty() {
                    place = place.after(&piece.text[at..range.start]);
                    self.mark_cut(shown, place, &mut excerpt);
                    excerpt.text.0.push_str(&piece.text[range.clone()]);
                    place = place.after(&piece.text[range.clone()]);
                    at = range.end;
                    shown = place;
                }
            }
        }
        self.mark_cut(shown, self.end, &mut excerpt);
        excerpt
    }

    fn mark_cut(&self, from: Place, to: Place, excerpt: &mut Excerpt) {
        let bytes = to.offset.saturating_sub(from.offset);
        if bytes == 0 {
            return;
        }
        let stored = self
            .pieces
            .iter()
            .any(|piece| piece.start.offset <= from.offset && to.offset <= piece.span().end);
        excerpt.omitted.push(Omitted::between(from, to, stored));
        let text = &mut excerpt.text;
        if text.rsplit('\n').next().is_some_and(|line| line.contains('\x1b')) {
            text.0.push_str(RESET);
        }
        if from.starts_line && (to.starts_line || to == self.end) {
            text.push_marker(Marker::OmittedLines(from.line_no, to.last_line()));
        } else {
            text.push_marker(Marker::OmittedBytes(bytes));
        }
        if to.line_no > from.line_no {
            text.0.push('\n');
        }
    }
}

#[test]
fn the_room_for_a_marker_fits_its_spelling() {
    let marker = format!("{RESET}{}\n", Marker::OmittedLines(u64::MAX, u64::MAX));
    assert_eq!(marker.len(), LONGEST_MARKER);
}
