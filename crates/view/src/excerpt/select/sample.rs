//! Bounds the text that is weighed line by line.

use std::borrow::Cow;

use super::sift::Sifter;
use crate::excerpt::{Kept, cut};

/// A text within both bounds is weighed whole.
const MAX_BYTES: usize = 4 << 20;
const MAX_LINES: usize = 80_000;
/// What is weighed of a larger one: its head and its tail, in bytes and lines, and what is sifted.
const HEAD: (usize, usize) = (64 << 10, 2_000);
const TAIL: (usize, usize) = (512 << 10, 20_000);
const SIFTED: usize = 256 << 10;

/// `kept`, or the parts of it that are most likely to matter.
pub(super) fn sample(kept: &Kept) -> Cow<'_, Kept> {
    let texts = || kept.pieces.iter().map(|piece| piece.text.as_bytes());
    if texts().map(<[u8]>::len).sum::<usize>() <= MAX_BYTES
        && texts().flat_map(|text| memchr::memchr_iter(b'\n', text)).nth(MAX_LINES).is_none()
    {
        return Cow::Borrowed(kept);
    }
    let mut sample = Kept { pieces: Vec::new(), start: kept.start, end: kept.end };
    let mut sifter = Sifter::new(SIFTED);
    let mut tail = None;
    for (at, piece) in kept.pieces.iter().enumerate() {
        let (mut text, mut start) = (piece.text.as_str(), piece.start);
        if at == 0 {
            let (head, rest) = text.split_at(head_len(text, HEAD));
            sample.add(start, head.to_owned());
            (text, start) = (rest, start.after(head));
        }
        if at + 1 == kept.pieces.len() {
            let most = cut::tail_start(text, TAIL.0);
            let by_lines = memchr::memrchr_iter(b'\n', &text.as_bytes()[most..]).nth(TAIL.1);
            let (middle, last) = text.split_at(most + by_lines.map_or(0, |at| at + 1));
            tail = Some((sifter.feed(start, middle), last));
        } else {
            sifter.feed(start, text);
        }
    }
    sifter.finish(&mut sample);
    if let Some((start, text)) = tail {
        sample.add(start, text.to_owned());
    }
    Cow::Owned(sample)
}

/// All of `kept`, in stretches that can each be weighed whole.
pub(super) fn stretches(kept: &Kept) -> impl Iterator<Item = Kept> {
    kept.pieces.iter().flat_map(|piece| {
        let (mut rest, mut start) = (piece.text.as_str(), piece.start);
        std::iter::from_fn(move || {
            let (text, later) = rest.split_at(head_len(rest, (MAX_BYTES, MAX_LINES)));
            let mut stretch = Kept { pieces: Vec::new(), start, end: start.after(text) };
            stretch.add(start, text.to_owned());
            (rest, start) = (later, stretch.end);
            (!text.is_empty()).then_some(stretch)
        })
    })
}

fn head_len(text: &str, (bytes, lines): (usize, usize)) -> usize {
    let most = cut::head_end(text, bytes);
    memchr::memchr_iter(b'\n', &text.as_bytes()[..most]).nth(lines - 1).map_or(most, |at| at + 1)
}
