//! The head and the tail of a stream, in bounded memory.

use std::fmt;

/// The raw bytes kept of a stream: its head, then a gap, then its tail.
///
/// With no gap, the head followed by the tail is the whole stream.
#[derive(Clone, Default)]
pub struct Retained {
    head: Vec<u8>,
    tail: Vec<u8>,
    gap: u64,
}

impl Retained {
    /// The number of bytes kept.
    pub fn len(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    /// Whether nothing was kept.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first bytes, exactly as the child wrote them.
    pub fn untrusted_head(&self) -> &[u8] {
        &self.head
    }

    /// The last bytes, exactly as the child wrote them. They may begin inside a sequence.
    pub fn untrusted_tail(&self) -> &[u8] {
        &self.tail
    }

    /// The number of bytes dropped between the head and the tail.
    pub fn gap(&self) -> u64 {
        self.gap
    }
}

impl fmt::Debug for Retained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retained").field("len", &self.len()).field("gap", &self.gap).finish()
    }
}

/// Builds a [`Retained`]. Once full, the tail is a ring.
pub(crate) struct Retainer {
    kept: Retained,
    head_limit: usize,
    tail_limit: usize,
    oldest: usize,
}

impl Retainer {
    pub(crate) fn new(limit: u64) -> Self {
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);
        let head_limit = limit / 2;
        Self { kept: Retained::default(), head_limit, tail_limit: limit - head_limit, oldest: 0 }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let bytes = fill(&mut self.kept.head, self.head_limit, bytes);
        let bytes = fill(&mut self.kept.tail, self.tail_limit, bytes);
        // From here on, each byte pushes an older one out.
        self.kept.gap += bytes.len() as u64;
        let bytes = &bytes[bytes.len().saturating_sub(self.tail_limit)..];
        if bytes.is_empty() {
            return;
        }
        let (to_end, wrapped) = bytes.split_at(bytes.len().min(self.tail_limit - self.oldest));
        self.kept.tail[self.oldest..][..to_end.len()].copy_from_slice(to_end);
        self.kept.tail[..wrapped.len()].copy_from_slice(wrapped);
        self.oldest = (self.oldest + bytes.len()) % self.tail_limit;
    }

    pub(crate) fn finish(mut self) -> Retained {
        self.kept.tail.rotate_left(self.oldest);
        self.kept
    }
}

/// Appends what fits under `limit`, never allocating past it, and returns the rest.
fn fill<'a>(buffer: &mut Vec<u8>, limit: usize, bytes: &'a [u8]) -> &'a [u8] {
    let (fits, rest) = bytes.split_at(bytes.len().min(limit - buffer.len()));
    let needed = buffer.len() + fits.len();
    if needed > buffer.capacity() {
        let capacity = buffer.capacity().saturating_mul(2).clamp(needed, limit);
        buffer.reserve_exact(capacity - buffer.len());
    }
    buffer.extend_from_slice(fits);
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_chunking_keeps_the_same_ends_within_the_limit() {
        let all: Vec<u8> = (0..60).collect();
        for (limit, total) in (0..24).flat_map(|limit| (0..60).map(move |total| (limit, total))) {
            for size in 1..30 {
                let mut retainer = Retainer::new(limit as u64);
                all[..total].chunks(size).for_each(|chunk| retainer.push(chunk));
                let kept = retainer.finish();
                let (head, gap) = (total.min(limit / 2), total.saturating_sub(limit));
                assert_eq!(kept.untrusted_head(), &all[..head]);
                assert_eq!(kept.untrusted_tail(), &all[head + gap..total]);
                assert_eq!(kept.gap(), gap as u64);
                assert!(kept.head.capacity() + kept.tail.capacity() <= limit.min(2 * total));
            }
        }
    }
}
