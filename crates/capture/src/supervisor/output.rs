//! Reads the child's streams, keeps their tallies and queues their chunks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ring::digest::{Context, SHA256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use ttyward_envelope::{ChunkOrder, End, Stream};

use super::retained::Retainer;
use crate::sys::Pipes;
use crate::{Captured, Chunk};

/// Chunks that may wait for the consumer before reading pauses. They are still cleaned once the child
/// has been stopped, so more would let the slowest input delay the run's end by over a second.
const QUEUED_CHUNKS: usize = 4;

/// A chunk on its way to the consumer.
///
/// The channel is bounded by slots and not by its own capacity, so that [`Output::sweep`] can
/// exceed the bound by what a pipe holds, a fixed number of times.
pub(crate) struct Queued {
    pub(crate) chunk: Chunk,
    _slot: Option<OwnedSemaphorePermit>,
}

/// The count, digest and retained bytes of one stream.
pub(crate) struct Tally {
    observed: u64,
    /// ring has vector code for processors that have no instructions for this.
    digest: Context,
    retainer: Retainer,
}

impl Tally {
    pub(crate) fn new(retain: u64) -> Self {
        Self { observed: 0, digest: Context::new(&SHA256), retainer: Retainer::new(retain) }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.observed += bytes.len() as u64;
        self.digest.update(bytes);
        self.retainer.push(bytes);
    }

    pub(crate) fn finish(self, end: End) -> Captured {
        Captured {
            observed_bytes: self.observed,
            end,
            sha256: hex::encode(self.digest.finish()),
            retained: self.retainer.finish(),
        }
    }
}

/// The child's output, from the pipes to the queue.
pub(crate) struct Output {
    pub(crate) pipes: Pipes,
    tallies: [Tally; 2],
    order: ChunkOrder,
    queue: mpsc::UnboundedSender<Queued>,
    slots: Arc<Semaphore>,
    /// Since when we have been waiting for a slot.
    full_since: Option<Instant>,
}

/// One read, as the limits see it.
pub(crate) struct Progress {
    pub(crate) bytes: u64,
    /// How long the consumer kept us from reading.
    pub(crate) stalled: Duration,
}

impl Output {
    pub(crate) fn new(pipes: Pipes, retain: u64, queue: mpsc::UnboundedSender<Queued>) -> Self {
        Self {
            pipes,
            tallies: [Tally::new(retain), Tally::new(retain)],
            order: ChunkOrder::default(),
            queue,
            slots: Arc::new(Semaphore::new(QUEUED_CHUNKS)),
            full_since: None,
        }
    }

    /// The bytes read so far from each stream.
    pub(crate) fn observed(&self) -> [u64; 2] {
        self.tallies.each_ref().map(|tally| tally.observed)
    }

    /// The bytes that are written and not read yet, at most.
    pub(crate) fn waiting(&self) -> u64 {
        self.pipes.waiting(0) + self.pipes.waiting(1)
    }

    /// How long the consumer has been keeping us from reading.
    pub(crate) fn stalled(&self) -> Duration {
        self.full_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Waits for room in the queue, then for a chunk or the end of a stream. Cancel-safe.
    pub(crate) async fn read(&mut self) -> Progress {
        self.full_since.get_or_insert_with(Instant::now);
        let slot = self.slots.clone().acquire_owned().await.ok();
        let stalled = self.stalled();
        self.full_since = None;
        let (index, length) = std::future::poll_fn(|context| self.pipes.poll_read(context)).await;
        self.record(index, length, slot);
        Progress { bytes: length as u64, stalled }
    }

    /// Takes what the pipes hold now, however full the queue is, and gives its size.
    pub(crate) fn sweep(&mut self) -> u64 {
        let mut total = 0;
        for index in 0..Stream::BOTH.len() {
            let waiting = self.pipes.most_waiting(index);
            let mut taken = 0;
            // One read past what was waiting finds an EOF, yet a live writer cannot keep us here.
            while taken <= waiting {
                let length = self.pipes.read_now(index);
                if length == 0 {
                    break;
                }
                self.record(index, length, None);
                taken += length as u64;
            }
            total += taken;
        }
        total
    }

    fn record(&mut self, index: usize, length: usize, _slot: Option<OwnedSemaphorePermit>) {
        if length == 0 {
            return;
        }
        let (stream, bytes) = (Stream::BOTH[index], self.pipes.last_read(length));
        if !self.queue.is_closed() {
            let _ = self.queue.send(Queued { chunk: Chunk { stream, bytes: bytes.into() }, _slot });
        }
        self.tallies[index].push(bytes);
        self.order.record(stream, length as u64);
    }

    /// Closes the queue and the tallies. A pipe that is still open counts as cut off.
    pub(crate) fn finish(self) -> ([Captured; 2], ChunkOrder, Pipes) {
        let ([stdout, stderr], ends) = (self.tallies, self.pipes.ends());
        ([stdout.finish(ends[0]), stderr.finish(ends[1])], self.order, self.pipes)
    }
}
