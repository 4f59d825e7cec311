//! Puts an excerpt together from chosen parts of kept text, and marks every cut.

use std::ops::Range;

use super::kept::Place;
use super::select::Fold;
use super::{Budget, Excerpt, Kept, Omitted, OmittedReason, Selection, cut};
use crate::Marker;
use crate::write::color::RESET;

/// The size of a marker for omitted lines and of what may stand around it, without its two numbers.
const MARKER_WITHOUT_NUMBERS: usize = 23 + RESET.len();
pub(super) const LONGEST_MARKER: usize = MARKER_WITHOUT_NUMBERS + 2 * 20;
/// What a fold adds to that marker, without its count.
const FOLD_WORDS: usize = 15;

/// What an excerpt keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Focus {
    /// The head, and more of the tail.
    Ends,
    /// The failures with their messages, and then the ends. See [`Selection`].
    Errors,
    /// The head alone, so that a reader can go on from the cut.
    Start,
}

impl Kept {
    /// The text, cut to `budget`.
    pub fn excerpt(&self, budget: Budget, focus: Focus) -> Excerpt {
        let Some(limit) = budget.bytes().filter(|&limit| limit < self.full_size()) else {
            return self.without(&[]);
        };
        if focus == Focus::Errors {
            return Selection::default().after_live_head().excerpt(self, budget, &[]);
        }
        self.assemble_within(limit, &[], |room, _| {
            if focus == Focus::Start {
                return vec![self.head(room)];
            }
            let mut ends = vec![self.head(room / 4), self.tail(room / 5 * 2)];
            let spare = room - ends.iter().map(size).sum::<usize>();
            self.lengthen_ends(&mut ends, spare);
            ends
        })
    }

    /// All that was kept, with a marker for each of `folds`, which are in order.
    pub(super) fn without(&self, folds: &[Fold]) -> Excerpt {
        let starts = [self.start.offset].into_iter().chain(folds.iter().map(|fold| fold.bytes.end));
        let ends = folds.iter().map(|fold| fold.bytes.start).chain([self.end.offset]);
        self.assemble(starts.zip(ends).map(|(start, end)| start..end).collect(), folds)
    }

    /// The parts that `choose` gives. It gets the room that one marker leaves, and a marker's size.
    pub(super) fn assemble_within(
        &self,
        limit: usize,
        folds: &[Fold],
        choose: impl FnOnce(usize, usize) -> Vec<Range<u64>>,
    ) -> Excerpt {
        let mut marker_size = self.marker_size();
        if let Some(count) = folds.iter().map(|fold| fold.count).max() {
            marker_size += FOLD_WORDS + digits(count);
        }
        let chosen = choose(limit.saturating_sub(marker_size), marker_size);
        let mut excerpt = self.assemble(chosen, folds);
        // What was chosen goes too, so the list of cuts must cover it.
        if excerpt.text.len() > limit {
            excerpt = self.assemble(Vec::new(), &[]);
        }
        if excerpt.text.len() > limit {
            excerpt.text.0.clear();
        }
        excerpt
    }

    pub(super) fn span(&self) -> Range<u64> {
        self.start.offset..self.end.offset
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
        MARKER_WITHOUT_NUMBERS + 2 * digits(self.end.offset.max(self.end.line_no))
    }

    pub(super) fn head(&self, len: usize) -> Range<u64> {
        let piece = self.pieces.first().filter(|piece| piece.start.offset == self.start.offset);
        piece.map_or(self.start.offset..self.start.offset, |piece| {
            piece.absolute(0..cut::head_end(&piece.text, len))
        })
    }

    pub(super) fn tail(&self, len: usize) -> Range<u64> {
        let end = self.end.offset;
        let piece = self.pieces.last().filter(|piece| piece.span().end == end);
        piece.map_or(end..end, |piece| {
            piece.absolute(cut::tail_start(&piece.text, len)..piece.text.len())
        })
    }

    /// Gives `spare` bytes more to the ends of `ranges`: a quarter to the head, and the rest to the tail.
    pub(super) fn lengthen_ends(&self, ranges: &mut Vec<Range<u64>>, mut spare: usize) {
        let head = ranges.first().filter(|first| first.start == self.start.offset).map_or(0, size);
        let tail = ranges.last().filter(|last| last.end == self.end.offset).map_or(0, size);
        let longer_head = self.head(head + spare / 4);
        spare -= size(&longer_head).saturating_sub(head);
        ranges.extend([longer_head, self.tail(tail + spare)]);
    }

    fn assemble(&self, mut ranges: Vec<Range<u64>>, folds: &[Fold]) -> Excerpt {
        ranges.sort_by_key(|range| range.start);
        let mut ranges = &ranges[..];
        let mut excerpt = Excerpt { first_line: self.start.line_no, ..Excerpt::default() };
        let mut shown = self.start;
        for piece in &self.pieces {
            let (mut at, mut place) = (0, piece.start);
            let done = ranges.iter().take_while(|range| range.end <= piece.start.offset).count();
            ranges = &ranges[done..];
            let within = ranges.iter().take_while(|range| range.start < piece.span().end);
            for range in within.map(|range| piece.relative(range)) {
                // A gap shorter than its marker is cheaper to show.
                let bridged = at > 0 && range.start < at + MARKER_WITHOUT_NUMBERS && range.end > at;
                let range = if bridged { at } else { range.start.max(at) }..range.end;
                if !range.is_empty() {
                    place = place.after(&piece.text[at..range.start]);
                    self.mark_cut(shown, place, folds, &mut excerpt);
                    excerpt.text.0.push_str(&piece.text[range.clone()]);
                    place = place.after(&piece.text[range.clone()]);
                    at = range.end;
                    shown = place;
                }
            }
        }
        self.mark_cut(shown, self.end, folds, &mut excerpt);
        excerpt
    }

    fn mark_cut(&self, from: Place, to: Place, folds: &[Fold], excerpt: &mut Excerpt) {
        let bytes = to.offset.saturating_sub(from.offset);
        if bytes == 0 {
            return;
        }
        let after = self.pieces.partition_point(|piece| piece.start.offset <= from.offset);
        let stored = self.pieces[..after].last().is_some_and(|piece| to.offset <= piece.span().end);
        let fold = folds.binary_search_by_key(&from.offset, |fold| fold.bytes.start).ok();
        let fold = fold.map(|at| &folds[at]).filter(|fold| fold.bytes.end == to.offset);
        let mut omitted = Omitted::between(from, to, stored);
        if let Some(fold) = fold.filter(|_| stored) {
            omitted.reason = Some(OmittedReason::from(fold.kind));
        }
        excerpt.omitted.push(omitted);
        let text = &mut excerpt.text;
        if text.rsplit('\n').next().is_some_and(|line| line.contains('\x1b')) {
            text.0.push_str(RESET);
        }
        let (first, last) = (from.line_no, to.last_line());
        text.push_marker(match fold {
            Some(&Fold { kind, count, .. }) => Marker::Folded(first, last, count, kind),
            None if from.starts_line && (to.starts_line || to == self.end) => {
                Marker::OmittedLines(first, last)
            }
            None => Marker::OmittedBytes(bytes),
        });
        if to.line_no > from.line_no {
            text.0.push('\n');
        }
    }
}

fn size(range: &Range<u64>) -> usize {
    (range.end - range.start) as usize
}

fn digits(number: u64) -> usize {
    number.max(1).ilog10() as usize + 1
}

#[test]
fn the_room_for_a_marker_fits_its_spelling() {
    let marker = format!("{RESET}{}\n", Marker::OmittedLines(u64::MAX, u64::MAX));
    assert_eq!(marker.len(), LONGEST_MARKER);
    let longest = crate::Folded::ALL.map(|kind| Marker::Folded(1, 1, 1, kind).to_string().len());
    let plain = Marker::OmittedLines(1, 1).to_string().len();
    assert_eq!(longest.into_iter().max(), Some(plain + 1 + FOLD_WORDS));
}
