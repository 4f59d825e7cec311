//! The text that has lately gone out, which a terminal would still show and a program can still edit.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Output;

/// How much of it can be recalled.
pub(crate) const RECALLABLE: usize = 32 * 1024;
/// A shorter output is copied to the end of the one before it, so that there are few parts.
const LEAST_PART: usize = 2048;

/// Earlier outputs, oldest first. They are shared with their readers and then reused, so keeping them
/// costs no copy.
#[derive(Clone, Default)]
pub(crate) struct Recent {
    parts: VecDeque<Arc<Output>>,
    len: usize,
}

impl Recent {
    /// Takes the text and the map of `output`, and gives an empty one to write the next in.
    pub(crate) fn keep(&mut self, mut output: Arc<Output>) -> Output {
        let len = output.text.len();
        self.len += len;
        let mut spare = None;
        while let Some(oldest) =
            self.parts.pop_front_if(|it| self.len - it.text.len() >= RECALLABLE)
        {
            self.len -= oldest.text.len();
            spare = Some(oldest);
        }
        match self.parts.back_mut() {
            Some(last) if len < LEAST_PART && last.text.len() < RECALLABLE => {
                Arc::make_mut(last).append_text(&output, 0..len);
                reused(output)
            }
            _ => {
                if let Some(unshared) = Arc::get_mut(&mut output) {
                    unshared.withheld.clear();
                    unshared.unveiled.clear();
                }
                self.parts.push_back(output);
                spare.map(reused).unwrap_or_default()
            }
        }
    }

    /// The last `len` bytes at most, where `newest` has come since the last [`keep`](Self::keep).
    pub(crate) fn tail(&self, newest: &Output, len: usize) -> Output {
        let mut skipped = (self.len + newest.text.len()).saturating_sub(len);
        let mut tail = Output::default();
        for part in self.parts.iter().map(Arc::as_ref).chain([newest]) {
            let start = skipped.min(part.text.len());
            skipped -= start;
            tail.append_text(part, start..part.text.len());
        }
        tail
    }

    /// How many bytes at the end hold the last `count` lines and the LF before them, if that many can
    /// be recalled.
    pub(crate) fn len_of_lines(&self, newest: &Output, count: usize) -> usize {
        let (mut len, mut wanted) = (0, count + 1);
        for part in self.parts.iter().map(Arc::as_ref).chain([newest]).rev() {
            let text = part.text.as_bytes();
            let text = &text[text.len().saturating_sub(RECALLABLE - len)..];
            for at in memchr::memrchr_iter(b'\n', text) {
                wanted -= 1;
                if wanted == 0 {
                    return len + text.len() - at;
                }
            }
            len += text.len();
        }
        len
    }

    /// The first raw byte behind any of it.
    pub(crate) fn earliest_source(&self, newest: &Output) -> Option<u64> {
        self.parts
            .iter()
            .map(Arc::as_ref)
            .chain([newest])
            .filter_map(|part| part.map.earliest_source())
            .min()
    }
}

/// `output` emptied, or one with as much room if a reader still has it.
pub(crate) fn reused(output: Arc<Output>) -> Output {
    let mut output = Arc::try_unwrap(output).unwrap_or_else(|shared| {
        let mut new = Output::default();
        new.text.0.reserve(shared.text.0.capacity());
        new.map.segments.reserve(shared.map.segments.capacity());
        new
    });
    output.clear();
    output
}
