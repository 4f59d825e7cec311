//! Reads the child's streams, keeps their tallies and queues their chunks.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use sha2::{Digest, Sha256};
use tokio::io::unix::AsyncFd;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use ttyward_envelope::{ChunkOrder, End, Stream};

use crate::retained::Retainer;
use crate::{Captured, Chunk, pty, sys};

/// Chunks that may wait for the consumer before reading pauses.
const QUEUED_CHUNKS: usize = 8;
const STREAMS: [Stream; 2] = [Stream::Stdout, Stream::Stderr];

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
    digest: Sha256,
    retainer: Retainer,
}

impl Tally {
    pub(crate) fn new(retain: u64) -> Self {
        Self { observed: 0, digest: Sha256::new(), retainer: Retainer::new(retain) }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.observed += bytes.len() as u64;
        self.digest.update(bytes);
        self.retainer.push(bytes);
    }

    pub(crate) fn finish(self, end: End) -> Captured {
        Captured {
            observed_bytes: self.observed,
            end,
            sha256: self.digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect(),
            retained: self.retainer.finish(),
        }
    }
}

/// Our ends of the streams, by index in [`STREAMS`]. One that is `None` has ended.
pub(crate) struct Pipes {
    open: [Option<AsyncFd<OwnedFd>>; 2],
    ends: [End; 2],
    /// Whether stdout is a pty's master.
    is_pty: bool,
    /// The pipe that is tried first, so that a flood on one cannot starve the other.
    turn: usize,
    buffer: Box<[u8]>,
}

impl Pipes {
    pub(crate) fn new(stdout: OwnedFd, stderr: Option<OwnedFd>) -> io::Result<Self> {
        let register = |fd: OwnedFd| {
            ioctl_fionbio(&fd, true)?;
            sys::register(fd)
        };
        Ok(Self {
            ends: [End::Cutoff, if stderr.is_some() { End::Cutoff } else { End::Eof }],
            open: [Some(register(stdout)?), stderr.map(register).transpose()?],
            is_pty: false,
            turn: 0,
            buffer: vec![0; Chunk::MAX_BYTES].into(),
        })
    }

    pub(crate) fn of_pty(master: OwnedFd) -> io::Result<Self> {
        Ok(Self { is_pty: true, ..Self::new(master, None)? })
    }

    pub(crate) fn fds(&self) -> [Option<BorrowedFd<'_>>; 2] {
        self.open.each_ref().map(|pipe| pipe.as_ref().map(AsFd::as_fd))
    }

    pub(crate) fn all_closed(&self) -> bool {
        self.open.iter().all(Option::is_none)
    }

    /// Reads and forgets until every writer is gone, so that none gets SIGPIPE or a full pipe.
    pub(crate) async fn discard(mut self) {
        while !self.all_closed() {
            std::future::poll_fn(|context| self.poll_read(context)).await;
        }
    }

    /// The bytes that are written and not read yet; for a pty that holds any, an upper bound.
    fn waiting(&self, index: usize) -> u64 {
        match self.open[index].as_ref().and_then(|pipe| ioctl_fionread(pipe).ok()) {
            Some(1..) if self.is_pty => pty::CAPACITY,
            counted => counted.unwrap_or(0),
        }
    }

    /// Reads from either pipe into the buffer, and gives its index and the length; 0 as it closes.
    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<(usize, usize)> {
        for index in [self.turn, 1 - self.turn] {
            while let Some(pipe) = &self.open[index] {
                let Poll::Ready(Ok(mut ready)) = pipe.poll_read_ready(context) else { break };
                match rustix::io::read(pipe, &mut self.buffer[..]) {
                    // A stream that is opened again after a hang-up reads as ready for ever.
                    Err(Errno::AGAIN) if !ready.ready().is_read_closed() => ready.clear_ready(),
                    Err(Errno::INTR) => {}
                    result => {
                        self.turn = 1 - index;
                        return Poll::Ready((index, self.settle(index, result)));
                    }
                }
            }
        }
        Poll::Pending
    }

    /// Reads without waiting, and gives 0 if nothing is there.
    fn read_now(&mut self, index: usize) -> usize {
        let Some(pipe) = &self.open[index] else { return 0 };
        match rustix::io::retry_on_intr(|| rustix::io::read(pipe, &mut self.buffer[..])) {
            Err(Errno::AGAIN) => 0,
            result => self.settle(index, result),
        }
    }

    fn settle(&mut self, index: usize, read: Result<usize, Errno>) -> usize {
        match read {
            Ok(0) => self.ends[index] = End::Eof,
            // This is how Linux ends a pty, after all its data.
            Err(Errno::IO) if self.is_pty => self.ends[index] = End::Eof,
            Ok(length) => return length,
            Err(_) => {}
        }
        self.open[index] = None;
        0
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
        for index in 0..STREAMS.len() {
            // A pty's latest bytes may be on their way, and uncounted until a read fetches them.
            let waiting = if self.pipes.is_pty { pty::CAPACITY } else { self.pipes.waiting(index) };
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
        let (stream, bytes) = (STREAMS[index], &self.pipes.buffer[..length]);
        if !self.queue.is_closed() {
            let _ = self.queue.send(Queued { chunk: Chunk { stream, bytes: bytes.into() }, _slot });
        }
        self.tallies[index].push(bytes);
        self.order.record(stream, length as u64);
    }

    /// Closes the queue and the tallies. A pipe that is still open counts as cut off.
    pub(crate) fn finish(self) -> ([Captured; 2], ChunkOrder, Pipes) {
        let ([stdout, stderr], ends) = (self.tallies, self.pipes.ends);
        ([stdout.finish(ends[0]), stderr.finish(ends[1])], self.order, self.pipes)
    }
}
