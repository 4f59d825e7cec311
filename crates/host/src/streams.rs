//! The standard streams, as writers that lose nothing.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};

/// A stream that waits for a slow peer. Any process that shares it can make it non-blocking.
///
/// It has no line buffer, which would search every write for its last LF.
#[derive(Debug)]
pub struct BlockingStream(File);

impl BlockingStream {
    /// Standard input.
    pub fn stdin() -> io::Result<Self> {
        Self::of(io::stdin())
    }

    /// Standard output.
    pub fn stdout() -> io::Result<Self> {
        Self::of(io::stdout())
    }

    /// Standard error.
    pub fn stderr() -> io::Result<Self> {
        Self::of(io::stderr())
    }

    fn of(stream: impl AsFd) -> io::Result<Self> {
        Ok(Self(stream.as_fd().try_clone_to_owned()?.into()))
    }

    fn when_ready(
        &mut self,
        readiness: PollFlags,
        mut transfer: impl FnMut(&mut File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match transfer(&mut self.0) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    poll(&mut [PollFd::new(&self.0, readiness)], None)?;
                }
                done => return done,
            }
        }
    }
}

impl From<File> for BlockingStream {
    fn from(file: File) -> Self {
        Self(file)
    }
}

impl From<BlockingStream> for File {
    fn from(stream: BlockingStream) -> Self {
        stream.0
    }
}

impl Read for BlockingStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::IN, |file| file.read(buffer))
    }
}

impl Write for BlockingStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::OUT, |file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
