//! Retains the head and the tail of a stream's text, and the failures between them.

use super::kept::Place;
use super::select::Sifter;
use super::{Kept, cut};
use crate::Inert;

/// The least text that leaves the tail at once. It is longer than any marker.
const MIN_BLOCK: usize = 512 * 1024;
/// One part in this many of what is retained may be saved from the middle.
const SIFTED_SHARE: usize = 8;

/// Collects cleaned text in bounded memory.
///
/// ```
/// use ttyward_view::{Budget, Focus, Keeper, Options, clean};
///
/// let mut keeper = Keeper::new(1 << 20);
/// keeper.push(&clean("step\n".repeat(1000).as_bytes(), &Options::default()).0);
/// let excerpt = keeper.finish().excerpt(Budget::Bytes(64), Focus::Ends);
/// assert!(excerpt.text.starts_with("step\n⟦omitted: lines 2-"));
/// ```
#[derive(Clone)]
pub struct Keeper {
    retain: usize,
    /// The head, once it has been cut off.
    kept: Kept,
    tail: String,
    /// How much of the start of `tail` is no longer part of it. Moving the rest up is costly.
    evicted: usize,
    tail_start: Place,
    has_head: bool,
    sifter: Sifter,
}

impl std::fmt::Debug for Keeper {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Keeper").finish_non_exhaustive()
    }
}

impl Keeper {
    /// A keeper of at most `retain` bytes: half from the head, and the rest from the tail and from
    /// the failures before it.
    pub fn new(retain: usize) -> Self {
        Self {
            retain,
            kept: Kept::default(),
            tail: String::new(),
            evicted: 0,
            tail_start: Place::default(),
            has_head: false,
            sifter: Sifter::new(retain / SIFTED_SHARE),
        }
    }

    /// Adds the next text of the stream.
    pub fn push(&mut self, text: &Inert) {
        self.tail.push_str(text);
        let half = self.retain / 2;
        if !self.has_head {
            // As soon as the cut is certain, while there is little after it to move.
            if self.tail.len() <= self.retain.min(half + MIN_BLOCK) {
                return;
            }
            let rest = self.tail.split_off(cut::head_end(&self.tail, half));
            let head = std::mem::replace(&mut self.tail, rest);
            self.tail_start = self.tail_start.after(&head);
            self.kept.add(Place::default(), head);
            self.has_head = true;
        }
        // Blocks are cut by content alone, so that the pieces pushed do not change what is picked.
        let block = MIN_BLOCK.max(self.retain / 16);
        while self.has_overflowed() && self.tail.len() - self.evicted > half + block {
            let rest = &self.tail[self.evicted..];
            let len = Some(cut::head_end(rest, block))
                .filter(|&len| len > 0)
                .unwrap_or(rest.floor_char_boundary(block));
            self.evict(len);
        }
        if self.evicted > half / 4 {
            self.drop_evicted();
        }
    }

    /// A copy of what has been kept, with `pending` after it. Of more than `most` bytes it has only
    /// the two ends.
    pub fn so_far(&self, pending: &Inert, most: usize) -> Kept {
        let tail = &self.tail[self.evicted..];
        let head = self.kept.pieces.first().map(|piece| piece.text.as_str());
        if head.map_or(0, str::len) + tail.len() <= most {
            let mut copy = self.clone();
            copy.push(pending);
            return copy.finish();
        }
        let (head, mut kept) = (head.unwrap_or(tail), Kept::default());
        kept.add(Place::default(), head[..cut::head_end(head, most / 4)].to_owned());
        let (left_out, last) = tail.split_at(cut::tail_start(tail, most - most / 4));
        let (start, last) = (self.tail_start.after(left_out), format!("{last}{pending}"));
        kept.end = start.after(&last);
        kept.add(start, last);
        kept
    }

    fn has_overflowed(&self) -> bool {
        self.tail_start.offset + (self.tail.len() - self.evicted) as u64 > self.retain as u64
    }

    fn drop_evicted(&mut self) {
        self.tail.drain(..std::mem::take(&mut self.evicted));
    }

    /// Ends the stream.
    pub fn finish(mut self) -> Kept {
        if self.has_overflowed() {
            self.shorten_tail(self.retain / 2);
            if !self.sifter.is_empty() {
                self.shorten_tail(self.retain / 2 - self.retain / SIFTED_SHARE);
            }
            self.drop_evicted();
        }
        self.sifter.finish(&mut self.kept);
        self.kept.end = self.tail_start.after(&self.tail);
        self.kept.add(self.tail_start, self.tail);
        self.kept
    }

    fn shorten_tail(&mut self, len: usize) {
        self.evict(cut::tail_start(&self.tail[self.evicted..], len));
    }

    fn evict(&mut self, len: usize) {
        self.tail_start = self.sifter.feed(self.tail_start, &self.tail[self.evicted..][..len]);
        self.evicted += len;
    }
}
