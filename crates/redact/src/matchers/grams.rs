//! Finds where one of many short strings may begin, while looking at only each fourth place.

use std::ops::Range;

pub(crate) const GRAM: usize = 4;
const BITS: u32 = 16;

/// The first four bytes as one number.
pub(crate) fn gram(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_le_bytes)
}

fn slot(gram: u32) -> usize {
    (gram.wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize
}

#[derive(Clone, Default)]
pub(crate) struct Grams {
    /// A bit for the gram at each of the first four places of each string.
    filter: Option<Box<[u64; 1 << (BITS - 6)]>>,
    /// A string has fewer than four grams, so that no place can be passed over.
    has_short: bool,
}

impl Grams {
    pub(crate) fn add(&mut self, string: &[u8]) {
        let filter = self.filter.get_or_insert_with(|| Box::new([0; _]));
        self.has_short |= string.len() < 2 * GRAM - 1;
        for slot in string.windows(GRAM).take(GRAM).filter_map(gram).map(slot) {
            filter[slot / 64] |= 1 << (slot % 64);
        }
    }

    /// Calls `visit` in order with each place in `starts` where a string begins, and with a few others.
    pub(crate) fn each_place(
        &self,
        text: &[u8],
        starts: Range<usize>,
        mut visit: impl FnMut(usize),
    ) {
        let Some(filter) = &self.filter else { return };
        let has = |gram: u32| filter[slot(gram) / 64] & 1 << (slot(gram) % 64) != 0;
        let mut visit_if_known = |at: usize| {
            if starts.contains(&at) && gram(&text[at..]).is_some_and(has) {
                visit(at);
            }
        };
        if self.has_short {
            return starts.clone().for_each(visit_if_known);
        }
        let searched = &text[starts.start..text.len().min(starts.end + 2 * GRAM)];
        for (count, &bytes) in searched.as_chunks::<GRAM>().0.iter().enumerate() {
            if has(u32::from_le_bytes(bytes)) {
                let at = starts.start + count * GRAM;
                (at.saturating_sub(GRAM - 1)..=at).for_each(&mut visit_if_known);
            }
        }
    }
}
