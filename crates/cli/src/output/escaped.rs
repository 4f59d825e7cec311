//! The standard streams, as writers that lose nothing.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};
use ttyward::view::CiCommands;

/// A stream that waits for a slow peer. Any process that shares it can make it non-blocking.
///
/// It has no line buffer, which would search every write for its last LF.
pub(crate) struct Patient(pub(crate) File);

impl Patient {
    pub(crate) fn stdin() -> io::Result<Self> {
        Self::of(io::stdin())
    }

    pub(super) fn stdout() -> io::Result<Self> {
        Self::of(io::stdout())
    }

    pub(super) fn stderr() -> io::Result<Self> {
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

impl Read for Patient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::IN, |file| file.read(buffer))
    }
}

impl Write for Patient {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::OUT, |file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a format that has another spelling for `[`, and uses it wherever one would open a command.
pub(crate) struct Escaped<W> {
    inner: W,
    commands: CiCommands,
    bracket: &'static [u8],
}

impl<W: Write> Escaped<W> {
    pub(crate) fn json(inner: W) -> Self {
        Self { inner, commands: CiCommands::inline(), bracket: br"\u005b" }
    }

    pub(crate) fn html(inner: W) -> Self {
        Self { inner, commands: CiCommands::inline(), bracket: b"&#91;" }
    }
}

impl<W: Write> Write for Escaped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        for at in self.commands.find(bytes) {
            self.inner.write_all(&[&bytes[written..at], self.bracket].concat())?;
            written = at + 1;
        }
        self.inner.write_all(&bytes[written..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
