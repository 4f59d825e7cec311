//! Gives back chosen lines of kept text.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

use super::assemble::LONGEST_MARKER;
use super::kept::{Piece, Place};
use super::{Budget, Excerpt, Kept, Omitted, OmittedReason, cut};
use crate::Inert;
use crate::Marker;
use crate::write::color::RESET;

/// The most that is shown of one line in a search.
const MAX_LINE: usize = 2000;

impl Kept {
    /// The part with these line numbers. Lines that were not kept stay a gap, whose size in bytes
    /// is then that of all that was dropped around them.
    pub fn lines(&self, lines: RangeInclusive<u64>) -> Kept {
        let (first, after) =
            ((*lines.start()).max(self.start.line_no), lines.end().saturating_add(1));
        let (start, end) = (self.locate(first).0, self.locate(after.max(first)).1);
        self.between(start, if after > first { end } else { start })
    }

    /// A function that gives what [`lines`](Self::lines) does, in a time that does not grow with
    /// the text before them. It is for many look-ups in one text.
    pub fn into_line_index(self) -> impl Fn(RangeInclusive<u64>) -> Kept {
        const BLOCK: usize = 64 * 1024;
        let mut blocks = Vec::new();
        for piece in self.pieces {
            let mut start = piece.start;
            let mut rest = piece.text.as_str();
            while !rest.is_empty() {
                let line_end = rest.bytes().skip(BLOCK).position(|byte| byte == b'\n');
                let (block, later) =
                    rest.split_at(line_end.map_or(rest.len(), |at| BLOCK + at + 1));
                blocks.push(Piece { start, text: Inert(block.to_owned()) });
                start = start.after(block);
                rest = later;
            }
        }
        let indexed = Kept { pieces: blocks, ..self };
        move |lines| indexed.lines(lines)
    }

    /// The part at these offsets from its start, widened to what may be cut.
    pub fn bytes(&self, bytes: Range<u64>) -> Kept {
        let place = |offset: u64, snap: fn(&str, usize) -> usize| {
            let offset = self.start.offset.saturating_add(offset);
            let Some(piece) = self.pieces.iter().find(|piece| offset <= piece.span().end) else {
                return self.end;
            };
            piece
                .start
                .after(&piece.text[..snap(&piece.text, piece.relative(&(offset..offset)).start)])
        };
        self.between(place(bytes.start, cut::floor), place(bytes.end.max(bytes.start), cut::ceil))
    }

    fn between(&self, start: Place, end: Place) -> Kept {
        let mut part = Kept { pieces: Vec::new(), start, end };
        for piece in &self.pieces {
            let range = piece.relative(&(start.offset..end.offset));
            if !range.is_empty() {
                let start = piece.start.after(&piece.text[..range.start]);
                part.add(start, piece.text[range].to_owned());
            }
        }
        part
    }

    /// The start of a line: its earliest and its latest place, which differ inside a gap.
    fn locate(&self, line_no: u64) -> (Place, Place) {
        let at = |offset| Place { offset, line_no, starts_line: true };
        let is_past = |place: Place| {
            place.line_no > line_no || (place.line_no == line_no && !place.starts_line)
        };
        let mut known = self.start.offset;
        let first = self.pieces.partition_point(|piece| piece.start.line_no < line_no);
        for piece in &self.pieces[first.saturating_sub(1)..] {
            if is_past(piece.start) {
                return (at(known), at(piece.start.offset));
            }
            let mut starts = [0]
                .into_iter()
                .chain(memchr::memchr_iter(b'\n', piece.text.as_bytes()).map(|at| at + 1));
            if let Some(start) =
                starts.nth(usize::try_from(line_no - piece.start.line_no).unwrap_or(usize::MAX))
            {
                let place = at(piece.start.offset + start as u64);
                return (place, place);
            }
            known = piece.span().end;
        }
        if is_past(self.end) { (at(known), at(self.end.offset)) } else { (self.end, self.end) }
    }

    /// The lines in which `find` gives the place of a match, each after its number and `:`, and
    /// `context` lines around them, each after its number and `-`.
    ///
    /// A marker stands for lines that were not kept, and so not searched, and for the matches that
    /// the budget has no room for.
    pub fn search(
        &self,
        find: impl Fn(&str) -> Option<usize>,
        context: usize,
        budget: Budget,
    ) -> Excerpt {
        let limit = budget.bytes().unwrap_or(usize::MAX);
        let mut listing = Listing {
            excerpt: Excerpt::default(),
            room: limit.saturating_sub(LONGEST_MARKER),
            last_line: 0,
            overflow: None,
        };
        let mut searched = self.start;
        for piece in &self.pieces {
            listing.gap(searched, piece.start);
            searched = listing.piece(piece, &find, context);
        }
        listing.gap(searched, self.end);
        if let Some(cut) = listing.overflow {
            listing.mark(cut);
        }
        if listing.excerpt.text.len() > limit {
            listing.excerpt.text = Inert::default();
        }
        listing.excerpt
    }
}

struct Listing {
    excerpt: Excerpt,
    room: usize,
    last_line: u64,
    /// All that comes after the budget ran out.
    overflow: Option<Omitted>,
}

impl Listing {
    fn piece(
        &mut self,
        piece: &Piece,
        find: impl Fn(&str) -> Option<usize>,
        context: usize,
    ) -> Place {
        let mut before = VecDeque::new();
        let mut after = 0;
        for (line, line_no) in piece.text.lines().zip(piece.start.line_no..) {
            let uncoloured = line
                .contains('\x1b')
                .then(|| crate::clean(line.as_bytes(), &crate::Options::new(crate::View::Data)).0);
            if let Some(at) = find(uncoloured.as_deref().unwrap_or(line)) {
                let first = line_no - before.len() as u64;
                if context > 0
                    && self.last_line > 0
                    && first > self.last_line + 1
                    && self.overflow.is_none()
                    && self.room >= 3
                {
                    self.excerpt.text.0.push_str("--\n");
                    self.room -= 3;
                }
                before
                    .drain(..)
                    .zip(first..)
                    .for_each(|(line, line_no)| self.line(line_no, '-', line, 0));
                self.line(line_no, ':', line, at);
                after = context;
            } else if after > 0 {
                self.line(line_no, '-', line, 0);
                after -= 1;
            } else {
                before.push_back(line);
                before.drain(..before.len().saturating_sub(context));
            }
        }
        piece.start.after(&piece.text)
    }

    fn line(&mut self, line_no: u64, separator: char, line: &str, focus: usize) {
        let whole = Omitted {
            first_line: line_no,
            last_line: line_no,
            bytes: line.len() as u64 + 1,
            stored: true,
            next_line: Some(line_no + 1),
            reason: Some(OmittedReason::Budget),
        };
        if self.overflow.is_some() {
            return self.overflow(whole);
        }
        let reach = MAX_LINE.min(self.room.saturating_sub(3 * LONGEST_MARKER)).max(LONGEST_MARKER);
        let start =
            if line.len() > reach { cut::floor(line, focus.saturating_sub(reach / 4)) } else { 0 };
        let end = cut::floor(line, start + reach).max(start);
        let cut = |bytes: usize| {
            if bytes > 0 { Marker::OmittedBytes(bytes as u64).to_string() } else { String::new() }
        };
        let reset = if end < line.len() && line[start..end].contains('\x1b') { RESET } else { "" };
        let entry = format!(
            "{line_no}{separator}{}{}{reset}{}\n",
            cut(start),
            &line[start..end],
            cut(line.len() - end)
        );
        let Some(room) = self.room.checked_sub(entry.len()) else { return self.overflow(whole) };
        self.room = room;
        self.last_line = line_no;
        self.excerpt.text.0.push_str(&entry);
        let cuts = [start, line.len() - end].into_iter().filter(|&bytes| bytes > 0);
        self.excerpt.omitted.extend(cuts.map(|bytes| Omitted { bytes: bytes as u64, ..whole }));
    }

    fn gap(&mut self, from: Place, to: Place) {
        if to.offset > from.offset {
            let gap = Omitted::between(from, to, false);
            match self.room.checked_sub(LONGEST_MARKER).filter(|_| self.overflow.is_none()) {
                Some(room) => {
                    self.room = room;
                    self.mark(gap);
                }
                None => self.overflow(gap),
            }
        }
    }

    fn overflow(&mut self, more: Omitted) {
        self.overflow = Some(self.overflow.map_or(more, |cut| Omitted {
            last_line: more.last_line,
            bytes: cut.bytes + more.bytes,
            stored: cut.stored && more.stored,
            next_line: more.next_line,
            reason: if more.stored { cut.reason } else { more.reason },
            ..cut
        }));
    }

    fn mark(&mut self, cut: Omitted) {
        self.excerpt.text.push_marker(Marker::OmittedLines(cut.first_line, cut.last_line));
        self.excerpt.text.0.push('\n');
        self.excerpt.omitted.push(cut);
    }
}
