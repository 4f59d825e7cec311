//! The text that has lately gone out, which a terminal would still show and a program can still edit.

use std::collections::VecDeque;

use crate::Output;

/// How much of it can be recalled.
pub(crate) const RECALLABLE: usize = 32 * 1024;
/// A shorter output is copied to the end of the one before it, so that there are few parts.
const LEAST_PART: usize = 2048;

/// Earlier outputs, oldest first. They are moved here and reused, so keeping them costs no copy.
#[derive(Clone, Default)]
pub(crate) struct Recent {
    parts: VecDeque<Output>,
    len: usize,
}

impl Recent {
    /// Takes the text and the map of `output`, and leaves it empty.
    pub(crate) fn keep(&mut self, output: &mut Output) {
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
                last.append_text(output, 0..len);
            }
            _ => {
                output.withheld.clear();
                output.unveiled.clear();
                self.parts.push_back(std::mem::replace(output, spare.unwrap_or_default()));
            }
        }
        output.clear();
    }

    /// The last `len` bytes at most, where `newest` has come since the last [`keep`](Self::keep).
    pub(crate) fn tail(&self, newest: &Output, len: usize) -> Output {
        let mut skipped = (self.len + newest.text.len()).saturating_sub(len);
        let mut tail = Output::default();
        for part in self.parts.iter().chain([newest]) {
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
        for part in self.parts.iter().chain([newest]).rev() {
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
        self.parts.iter().chain([newest]).filter_map(|part| part.map.earliest_source()).min()
    }
}
