//! Reads the child's streams without blocking.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::task::{Context, Poll};

use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use tokio::io::unix::AsyncFd;
use ttyward_envelope::End;

use super::{calls, pty};
use crate::Chunk;

/// Our ends of the streams, stdout first. One that is `None` has ended.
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
            calls::register(fd)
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

    /// For a child whose stdout is someone else's to read.
    pub(crate) fn of_stderr(stderr: OwnedFd) -> io::Result<Self> {
        let mut pipes = Self::new(stderr, None)?;
        pipes.open.reverse();
        pipes.ends.reverse();
        Ok(pipes)
    }

    pub(crate) fn ends(&self) -> [End; 2] {
        self.ends
    }

    /// The bytes of the last read, which gave `length`.
    pub(crate) fn last_read(&self, length: usize) -> &[u8] {
        &self.buffer[..length]
    }

    /// The most that a stream holds now. A pty's latest bytes may be on their way, and uncounted
    /// until a read fetches them.
    pub(crate) fn most_waiting(&self, index: usize) -> u64 {
        if self.is_pty { pty::CAPACITY } else { self.waiting(index) }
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
    pub(crate) fn waiting(&self, index: usize) -> u64 {
        match self.open[index].as_ref().and_then(|pipe| ioctl_fionread(pipe).ok()) {
            Some(1..) if self.is_pty => pty::CAPACITY,
            counted => counted.unwrap_or(0),
        }
    }

    /// Reads from either pipe into the buffer, and gives its index and the length; 0 as it closes.
    pub(crate) fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<(usize, usize)> {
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
    pub(crate) fn read_now(&mut self, index: usize) -> usize {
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
