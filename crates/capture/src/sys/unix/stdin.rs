//! Opens the child's input, and copies into it where it needs that.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};

use super::calls;
use super::pty::{self, Pty};
use crate::{SpawnError, Stdin};

const EOF_TRIES: usize = 10;
const EOF_PAUSE: std::time::Duration = std::time::Duration::from_millis(500);

/// Whether bytes are waiting on our stdin. It neither reads nor blocks.
pub fn stdin_has_data() -> bool {
    let stdin = io::stdin();
    match rustix::fs::fstat(&stdin) {
        Ok(stat) if FileType::from_raw_mode(stat.st_mode).is_file() => {
            rustix::fs::tell(&stdin).is_ok_and(|at| at < stat.st_size.unsigned_abs())
        }
        _ => ioctl_fionread(&stdin).is_ok_and(|waiting| waiting > 0),
    }
}

/// Keeps a copying thread going. Dropping it ends the child's input.
pub(crate) struct Feeder {
    _alive: PipeWriter,
}

/// Input that is open, though nothing has been read from it yet.
pub(crate) struct OpenStdin {
    /// The child's descriptor 0.
    pub(crate) child_end: OwnedFd,
    copy: Option<(Source, Target)>,
}

enum Source {
    Bytes(Vec<u8>),
    File(File),
}

enum Target {
    Pipe(OwnedFd),
    /// A pty's master.
    Terminal(OwnedFd),
}

impl Source {
    /// Also says whether the child could be given the descriptor itself.
    fn open(stdin: Stdin) -> Result<(Self, bool), SpawnError> {
        match stdin {
            Stdin::Null => Ok((Self::File(File::open("/dev/null")?), true)),
            Stdin::Bytes(bytes) => Ok((Self::Bytes(bytes), false)),
            Stdin::File(path) => {
                Self::file(&path).map_err(|cause| SpawnError::Stdin { path, cause })
            }
            Stdin::Forward => {
                let ours = io::stdin().as_fd().try_clone_to_owned()?;
                let direct = !ours.is_terminal();
                Ok((Self::File(ours.into()), direct))
            }
        }
    }

    fn file(path: &Path) -> io::Result<(Self, bool)> {
        // A blocking open of a FIFO would wait for a writer, with no deadline running yet.
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        let kind = file.metadata()?;
        if kind.is_dir() {
            return Err(Errno::ISDIR.into());
        }
        if kind.is_file() {
            rustix::fs::fcntl_setfl(&file, OFlags::empty())?;
        }
        Ok((Self::File(file), kind.is_file()))
    }

    fn copy_to(self, writer: &mut Writer<'_>) -> io::Result<()> {
        match self {
            Self::Bytes(bytes) => writer.write_all(&bytes),
            Self::File(file) => {
                io::copy(&mut UntilDropped { file, alive: writer.to.alive }, writer).map(drop)
            }
        }
    }
}

impl OpenStdin {
    pub(crate) fn open(stdin: Stdin) -> Result<Self, SpawnError> {
        match Source::open(stdin)? {
            (Source::File(file), true) => Ok(Self { child_end: file.into(), copy: None }),
            (source, _) => {
                let (reader, writer) = io::pipe()?;
                ioctl_fionbio(&writer, true).map_err(io::Error::from)?;
                let copy = Some((source, Target::Pipe(writer.into())));
                Ok(Self { child_end: reader.into(), copy })
            }
        }
    }

    /// The child reads `pty`, into which `stdin` is typed.
    pub(crate) fn typed(stdin: Stdin, pty: &Pty) -> Result<Self, SpawnError> {
        let copy = match stdin {
            Stdin::Null => None,
            stdin => Some((Source::open(stdin)?.0, Target::Terminal(pty.master.try_clone()?))),
        };
        Ok(Self { child_end: pty.slave.try_clone()?, copy })
    }

    /// Starts copying, if the input needs it.
    ///
    /// This takes a thread, because our own stdin is shared and must stay in blocking mode.
    pub(crate) fn feed(self) -> io::Result<Option<Feeder>> {
        let Some((source, target)) = self.copy else { return Ok(None) };
        let (fd, reader, typed) = match target {
            // With a reader of our own, a child that closes its input cannot cause a SIGPIPE.
            Target::Pipe(writer) => (writer, Some(self.child_end), false),
            // Holding the child's end of a terminal would keep its output from ending.
            Target::Terminal(master) => (master, None, true),
        };
        let (alive, _alive) = io::pipe()?;
        std::thread::Builder::new().name("ttyward-stdin".into()).spawn(move || {
            let _reader = reader;
            // In the background, reading the terminal then fails instead of suspending us.
            let _blocked = calls::block_signals();
            let to = UntilDropped { file: fd.into(), alive: &alive };
            let mut writer = Writer { to, last: None };
            // However copying ends, the child sees the end of its input.
            let _ = source.copy_to(&mut writer);
            if typed {
                let _ = type_end_of_input(&mut writer);
            }
        })?;
        Ok(Some(Feeder { _alive }))
    }
}

/// Unlike a pipe's, a terminal's EOF is read once, and is lost if the mode changes first.
fn type_end_of_input(writer: &mut Writer<'_>) -> io::Result<()> {
    for _ in 0..EOF_TRIES {
        let keys = pty::end_of_input(&writer.to.file, writer.last)?;
        writer.write_all(&keys)?;
        std::thread::sleep(EOF_PAUSE);
    }
    Ok(())
}

/// Blocking reads or writes that fail once the [`Feeder`] is dropped.
struct UntilDropped<'a> {
    file: File,
    alive: &'a PipeReader,
}

impl UntilDropped<'_> {
    fn when(
        &mut self,
        ready: PollFlags,
        mut attempt: impl FnMut(&mut File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let mut fds = [PollFd::new(self.alive, PollFlags::IN), PollFd::new(&self.file, ready)];
            poll(&mut fds, None)?;
            if !fds[0].revents().is_empty() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            // A terminal that nobody holds is always ready, and never makes room.
            let hung_up = ready == PollFlags::OUT && fds[1].revents().contains(PollFlags::HUP);
            match attempt(&mut self.file) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock && !hung_up => {}
                result => return result,
            }
        }
    }
}

impl Read for UntilDropped<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when(PollFlags::IN, |file| file.read(buffer))
    }
}

/// Remembers the last byte written, on which a terminal's end of input depends.
struct Writer<'a> {
    to: UntilDropped<'a>,
    last: Option<u8>,
}

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.to.when(PollFlags::OUT, |file| file.write(bytes))?;
        self.last = bytes[..written].last().copied().or(self.last);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
