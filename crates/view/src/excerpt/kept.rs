//! The parts of a stream's text that were retained, each with its place in the whole.

use std::ops::Range;

use crate::Inert;

/// What was retained of a stream's cleaned text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Unchecked")
)]
pub struct Kept {
    /// In order, and not overlapping.
    pub(super) pieces: Vec<Piece>,
    pub(super) start: Place,
    pub(super) end: Place,
}

/// The stored form, which is part of the store's format.
#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    pieces: Vec<Piece>,
    start: Place,
    end: Place,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Kept {
    type Error = &'static str;

    fn try_from(Unchecked { pieces, start, end }: Unchecked) -> Result<Self, Self::Error> {
        let sane = |place: &Place| place.offset < 1 << 62 && (1..1 << 62).contains(&place.line_no);
        let ordered =
            || {
                let inner =
                    pieces.iter().flat_map(|piece| [piece.start, piece.start.after(&piece.text)]);
                [start].into_iter().chain(inner).chain([end]).is_sorted_by(|one, next| {
                    one.offset <= next.offset && one.line_no <= next.line_no
                })
            };
        let valid =
            pieces.iter().map(|piece| &piece.start).chain([&start, &end]).all(sane) && ordered();
        if valid {
            Ok(Self { pieces, start, end })
        } else {
            Err("the pieces of the text are out of order")
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Piece {
    pub(super) start: Place,
    pub(super) text: Inert,
}

/// A position in the whole cleaned text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Place {
    pub(super) offset: u64,
    /// The line of the byte that follows.
    pub(super) line_no: u64,
    pub(super) starts_line: bool,
}

impl Default for Place {
    fn default() -> Self {
        Self { offset: 0, line_no: 1, starts_line: true }
    }
}

impl Place {
    pub(super) fn after(self, text: &str) -> Self {
        Self {
            offset: self.offset + text.len() as u64,
            line_no: self.line_no + memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64,
            starts_line: if text.is_empty() { self.starts_line } else { text.ends_with('\n') },
        }
    }

    /// The line of the byte before.
    pub(super) fn last_line(self) -> u64 {
        self.line_no - u64::from(self.starts_line)
    }
}

impl Piece {
    pub(super) fn span(&self) -> Range<u64> {
        self.absolute(0..self.text.len())
    }

    pub(super) fn absolute(&self, range: Range<usize>) -> Range<u64> {
        self.start.offset + range.start as u64..self.start.offset + range.end as u64
    }

    /// The part of `range`, a range of the whole text, that lies in this piece.
    pub(super) fn relative(&self, range: &Range<u64>) -> Range<usize> {
        let local = |offset: u64| {
            offset.saturating_sub(self.start.offset).min(self.text.len() as u64) as usize
        };
        local(range.start)..local(range.end)
    }
}

impl Kept {
    /// The size of the whole text, kept or not.
    pub fn total_bytes(&self) -> u64 {
        self.end.offset - self.start.offset
    }

    /// The number of the last line, kept or not.
    pub fn total_lines(&self) -> u64 {
        self.end.last_line()
    }

    /// Each stretch that was kept, with the number of its first line.
    pub fn stretches(&self) -> impl Iterator<Item = (u64, &Inert)> {
        self.pieces.iter().map(|piece| (piece.start.line_no, &piece.text))
    }

    /// The same with each [stretch](Self::stretches) as `rewrite` gives it. Stretches that touch are
    /// given as one, since they are read so. The gaps keep their sizes.
    pub fn rewritten(self, mut rewrite: impl FnMut(u64, &Inert) -> Inert) -> Self {
        let mut joined = Self::default();
        self.pieces.into_iter().for_each(|piece| joined.add(piece.start, piece.text.0));
        let (mut old, mut new) = (self.start, Place { offset: 0, ..self.start });
        let after_gap = |place: Place, old: Place, new: Place| Place {
            offset: new.offset + (place.offset - old.offset),
            line_no: new.line_no + (place.line_no - old.line_no),
            starts_line: if place.offset == old.offset {
                new.starts_line
            } else {
                place.starts_line
            },
        };
        let mut kept = Self { start: new, ..Self::default() };
        for piece in joined.pieces {
            let start = after_gap(piece.start, old, new);
            let text = rewrite(piece.start.line_no, &piece.text);
            (old, new) = (piece.start.after(&piece.text), start.after(&text));
            kept.add(start, text.0);
        }
        Self { end: after_gap(self.end, old, new), ..kept }
    }

    /// Appends text that starts at `start`, leaving out any that is already there.
    pub(super) fn add(&mut self, start: Place, mut text: String) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.span().end >= start.offset => {
                let known = (last.span().end - start.offset) as usize;
                last.text.0.push_str(text.get(known..).unwrap_or_default());
            }
            _ => {
                text.shrink_to_fit();
                self.pieces.push(Piece { start, text: Inert(text) });
            }
        }
    }
}

impl From<Inert> for Kept {
    fn from(text: Inert) -> Self {
        let mut kept = Self { end: Place::default().after(&text), ..Self::default() };
        kept.add(Place::default(), text.0);
        kept
    }
}
