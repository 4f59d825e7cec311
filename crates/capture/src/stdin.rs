//! What the child reads.

use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};

use crate::{SpawnError, sys};

/// What the child reads. It is never given a terminal's descriptor, which it could write to.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stdin {
    /// The null device: a prompt sees the end of input at once.
    #[default]
    Null,
    /// A file, FIFO or device. A relative path is taken from our folder, not the child's.
    File(PathBuf),
    /// These bytes, then the end of input.
    Bytes(Vec<u8>),
    /// Our own stdin.
    Forward,
}

impl fmt::Debug for Stdin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("Null"),
            Self::File(path) => f.debug_tuple("File").field(path).finish(),
            Self::Bytes(bytes) => write!(f, "Bytes({} bytes)", bytes.len()),
            Self::Forward => f.write_str("Forward"),
        }
    }
}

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
pub(crate) struct Input {
    /// The child's descriptor 0.
    pub(crate) child_end: OwnedFd,
    copy: Option<(Source, PipeWriter)>,
}

enum Source {
    Bytes(Vec<u8>),
    File(File),
}

impl Input {
    pub(crate) fn open(stdin: Stdin) -> Result<Self, SpawnError> {
        match stdin {
            Stdin::Null => Ok(Self::direct(File::open("/dev/null")?.into())),
            Stdin::Bytes(bytes) => Ok(Self::copied(Source::Bytes(bytes))?),
            Stdin::File(path) => {
                Self::file(&path).map_err(|cause| SpawnError::Stdin { path, cause })
            }
            Stdin::Forward => match io::stdin().as_fd().try_clone_to_owned()? {
                ours if ours.is_terminal() => Ok(Self::copied(Source::File(ours.into()))?),
                ours => Ok(Self::direct(ours)),
            },
        }
    }

    fn file(path: &Path) -> io::Result<Self> {
        // A blocking open of a FIFO would wait for a writer, with no deadline running yet.
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        match file.metadata()? {
            kind if kind.is_dir() => Err(Errno::ISDIR.into()),
            kind if kind.is_file() => {
                rustix::fs::fcntl_setfl(&file, OFlags::empty())?;
                Ok(Self::direct(file.into()))
            }
            _ => Self::copied(Source::File(file)),
        }
    }

    fn direct(child_end: OwnedFd) -> Self {
        Self { child_end, copy: None }
    }

    fn copied(source: Source) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        ioctl_fionbio(&writer, true)?;
        Ok(Self { child_end: reader.into(), copy: Some((source, writer)) })
    }

    /// Starts copying, if the input needs it.
    ///
    /// This takes a thread, because our own stdin is shared and must stay in blocking mode.
    pub(crate) fn feed(self) -> io::Result<Option<Feeder>> {
        let Some((source, writer)) = self.copy else { return Ok(None) };
        let (alive, _alive) = io::pipe()?;
        std::thread::Builder::new().name("ttyward-stdin".into()).spawn(move || {
            // With a reader of our own, a child that closes its input cannot cause a SIGPIPE.
            let _reader = self.child_end;
            // In the background, reading the terminal then fails instead of suspending us.
            let _blocked = sys::block_signals();
            let mut pipe = UntilDropped { file: writer, alive: &alive };
            // However copying ends, the child sees the end of its input.
            let _ = match source {
                Source::Bytes(bytes) => pipe.write_all(&bytes),
                Source::File(file) => {
                    io::copy(&mut UntilDropped { file, alive: &alive }, &mut pipe).map(drop)
                }
            };
        })?;
        Ok(Some(Feeder { _alive }))
    }
}

/// Blocking reads or writes that fail once the [`Feeder`] is dropped.
struct UntilDropped<'a, F> {
    file: F,
    alive: &'a PipeReader,
}

impl<F: AsFd> UntilDropped<'_, F> {
    fn when(
        &mut self,
        ready: PollFlags,
        mut attempt: impl FnMut(&mut F) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let mut fds = [PollFd::new(self.alive, PollFlags::IN), PollFd::new(&self.file, ready)];
            poll(&mut fds, None)?;
            if !fds[0].revents().is_empty() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            match attempt(&mut self.file) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
    }
}

impl Read for UntilDropped<'_, File> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when(PollFlags::IN, |file| file.read(buffer))
    }
}

impl Write for UntilDropped<'_, PipeWriter> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when(PollFlags::OUT, |pipe| pipe.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
