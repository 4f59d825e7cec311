//! Retains the head and the tail of a stream's text, and the errors between them.

use super::errors::Picker;
use super::kept::Place;
use super::{Kept, cut};
use crate::Inert;

/// The least text that leaves the tail at once. It is longer than any marker.
const MIN_BLOCK: usize = 512 * 1024;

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
    /// The head, once the text has outgrown the limit, and then the errors.
    kept: Kept,
    tail: String,
    tail_start: Place,
    overflowed: bool,
    picker: Picker,
    picked_bytes: usize,
}

impl Keeper {
    /// A keeper of at most `retain` bytes: half from the head, and the rest from the tail and from
    /// error-looking lines before it.
    pub fn new(retain: usize) -> Self {
        let (kept, tail, tail_start, picker) = Default::default();
        Self { retain, kept, tail, tail_start, overflowed: false, picker, picked_bytes: 0 }
    }

    /// Adds the next text of the stream.
    pub fn push(&mut self, text: &Inert) {
        self.tail.push_str(text);
        if !self.overflowed {
            if self.tail.len() <= self.retain {
                return;
            }
            self.overflowed = true;
            let rest = self.tail.split_off(cut::head_end(&self.tail, self.retain / 2));
            let head = std::mem::replace(&mut self.tail, rest);
            self.tail_start = self.tail_start.after(&head);
            self.kept.add(Place::default(), head);
        }
        // Blocks are cut by content alone, so that the pieces pushed do not change what is picked.
        let block = MIN_BLOCK.max(self.retain / 16);
        let mut evicted = 0;
        while self.tail.len() - evicted > self.retain / 2 + block {
            let rest = &self.tail[evicted..];
            let len = Some(cut::head_end(rest, block))
                .filter(|&len| len > 0)
                .unwrap_or(rest.floor_char_boundary(block));
            self.evict(evicted..evicted + len);
            evicted += len;
        }
        self.tail.drain(..evicted);
    }

    /// Ends the stream.
    pub fn finish(mut self) -> Kept {
        if self.overflowed {
            let surplus = cut::tail_start(&self.tail, self.retain / 2);
            self.evict(0..surplus);
            self.tail.drain(..surplus);
            let surplus = cut::tail_start(&self.tail, self.retain / 2 - self.picked_bytes);
            self.tail_start = self.tail_start.after(self.tail.drain(..surplus).as_str());
        }
        self.kept.end = self.tail_start.after(&self.tail);
        self.kept.add(self.tail_start, self.tail);
        self.kept
    }

    fn evict(&mut self, range: std::ops::Range<usize>) {
        let text = &self.tail[range];
        let (mut at, mut place) = (0, self.tail_start);
        for pick in self.picker.pick(text, 0..text.len()) {
            let allowance = self.retain / if pick.decisive { 8 } else { 16 };
            let range = pick.context.start.max(at)..pick.context.end;
            if !range.is_empty() && self.picked_bytes + range.len() <= allowance {
                place = place.after(&text[at..range.start]);
                self.kept.add(place, text[range.clone()].to_owned());
                place = place.after(&text[range.clone()]);
                (at, self.picked_bytes) = (range.end, self.picked_bytes + range.len());
            }
        }
        self.tail_start = place.after(&text[at..]);
    }
}
