//! The reaper: a process between the supervisor and the child.
//!
//! It adopts the child's orphans, reports the child's exit and waits for one of two orders on its
//! link. [`KILL`] means kill the tree, and so does EOF, which is what the supervisor's death looks
//! like. [`RELEASE`] means leave it alone and read its pipes until they close.
//!
//! It is forked from a process with threads and never executes anything, which makes it cheap and
//! means that **nothing here may allocate, lock or panic**. It blocks every signal but SIGCHLD.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use ttyward_envelope::Containment;

use super::calls::{self, Exit, Pid, Ready, Step};
use super::tree;

/// The order to let the tree live on.
pub(crate) const RELEASE: [u8; 1] = *b"R";
/// The order to kill it.
pub(crate) const KILL: [u8; 1] = *b"K";
/// How long killing goes on. A process of another user cannot be killed at all.
pub(crate) const KILL_PATIENCE: Duration = Duration::from_secs(5);
const KILL_PAUSE: Duration = Duration::from_millis(2);

/// A message from the reaper. The link is a socket, which unlike a pipe has no path to open.
#[derive(Clone, Copy)]
pub(crate) enum Report {
    Started(Pid, Containment),
    Exited(Exit),
}

impl Report {
    pub(crate) const BYTES: usize = 5;

    fn send(self, link: &UnixStream) -> io::Result<()> {
        let (tag, number) = match self {
            Self::Started(pid, Containment::Tree) => (b'T', pid),
            Self::Started(pid, _) => (b'G', pid),
            Self::Exited(Exit::Code(code)) => (b'C', code),
            Self::Exited(Exit::Signal(signal)) => (b'S', signal),
            Self::Exited(Exit::Unknown) => (b'?', 0),
        };
        let [a, b, c, d] = number.to_ne_bytes();
        send(link, &[tag, a, b, c, d])
    }

    pub(crate) fn decode([tag, number @ ..]: [u8; Self::BYTES]) -> Self {
        let number = i32::from_ne_bytes(number);
        match tag {
            b'T' => Self::Started(number, Containment::Tree),
            b'G' => Self::Started(number, Containment::ProcessGroup),
            b'C' => Self::Exited(Exit::Code(number)),
            b'S' => Self::Exited(Exit::Signal(number)),
            _ => Self::Exited(Exit::Unknown),
        }
    }
}

/// Writes a message, which is far too small to be split.
pub(crate) fn send(mut link: &UnixStream, message: &[u8]) -> io::Result<()> {
    // `send` raises no SIGPIPE, but a sandbox with no network may refuse it even on a socket pair.
    link.write_all(message).or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(rustix::io::write(link, message).map(drop)?),
    })
}

/// Reads a whole message, with `read`, which such a sandbox allows.
pub(crate) fn receive<const N: usize>(link: &UnixStream) -> io::Result<[u8; N]> {
    let mut message = [0; N];
    match rustix::io::retry_on_intr(|| rustix::io::read(link, &mut message))? {
        len if len == N => Ok(message),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

struct Reaper<'a> {
    child: Pid,
    reported: bool,
    link: &'a UnixStream,
    /// Readable after a SIGCHLD.
    deaths: PipeReader,
}

/// The reaper's whole life.
pub(crate) fn main(ready: &Ready<'_>, link: &UnixStream, pipes: [Option<BorrowedFd<'_>>; 2]) {
    match Reaper::start(ready, link, pipes) {
        Ok(None) => {}
        Ok(Some(mut reaper)) => {
            if reaper.wait_for_release() {
                discard(pipes);
            } else {
                reaper.kill_tree();
            }
        }
        Err(cause) => ready.fail(Step::Setup, &cause),
    }
}

impl<'a> Reaper<'a> {
    fn start(
        ready: &Ready<'_>,
        link: &'a UnixStream,
        pipes: [Option<BorrowedFd<'_>>; 2],
    ) -> io::Result<Option<Self>> {
        // In a session of its own, it outlives a KILL to the supervisor's whole group.
        rustix::process::setsid()?;
        let whole_tree = calls::become_reaper() && tree::is_visible();
        let containment = if whole_tree { Containment::Tree } else { Containment::ProcessGroup };
        let deaths = calls::signal_pipe()?;
        std::mem::forget(calls::Handler::install(libc::SIGCHLD));

        // The child waits here until we are set up, as its first act may be to suspend us.
        let (gate, opener) = io::pipe()?;
        let child = calls::fork(|| {
            calls::close_inherited(opener.as_raw_fd());
            let _ = (&gate).read(&mut [0]);
            ready.exec();
        })?;
        std::mem::forget(gate);

        // Whoever waits for the supervisor's streams to close, or to unmount its folder, must not
        // end up waiting for us.
        let [stdout, stderr] = pipes.map(|pipe| pipe.map_or(-1, |pipe| pipe.as_raw_fd()));
        let (wake, woken) = (calls::signal_pipe_writer(), deaths.as_raw_fd());
        let mut keep = [link.as_raw_fd(), opener.as_raw_fd(), wake, woken, stdout, stderr];
        keep.sort_unstable();
        calls::close_inherited_except(0, &keep);
        let _ = rustix::process::chdir(c"/");

        if Report::Started(child, containment).send(link).is_err() {
            // Nobody would supervise the child, which has not passed the gate.
            calls::kill(child, libc::SIGKILL);
            calls::reap(child);
            return Ok(None);
        }
        drop(opener);
        calls::unblock(libc::SIGCHLD);
        Ok(Some(Self { child, reported: false, link, deaths }))
    }

    /// Reaps orphans and reports the child's exit until an order comes.
    fn wait_for_release(&mut self) -> bool {
        loop {
            while let (false, Ok(Some((pid, exit)))) = (self.reported, calls::next_exited()) {
                // The child itself stays a zombie, so that its pid is safe to signal.
                if !self.report_if_child(pid, exit) {
                    calls::reap(pid);
                }
            }
            let mut fds =
                [PollFd::new(self.link, PollFlags::IN), PollFd::new(&self.deaths, PollFlags::IN)];
            let _ = poll(&mut fds, None);
            let [ordered, woken] = fds.map(|fd| !fd.revents().is_empty());
            if ordered {
                return receive(self.link).is_ok_and(|order| order == RELEASE);
            }
            if woken {
                let _ = self.deaths.read(&mut [0; 64]);
            }
        }
    }

    fn report_if_child(&mut self, pid: Pid, exit: Exit) -> bool {
        let is_news = pid == self.child && !self.reported;
        if is_news {
            // If the supervisor is gone, the next read says so.
            let _ = Report::Exited(exit).send(self.link);
            self.reported = true;
        }
        is_news
    }

    /// Kills our children until none is left. Each death hands us the next generation, and only we
    /// reap them, so no pid here can belong to a stranger.
    fn kill_tree(&mut self) {
        calls::kill_group(self.child, libc::SIGKILL);
        let (us, began) = (calls::own_pid(), Instant::now());
        while began.elapsed() < KILL_PATIENCE {
            match calls::next_exited() {
                Ok(Some((pid, exit))) => {
                    self.report_if_child(pid, exit);
                    calls::reap(pid);
                }
                Ok(None) => {
                    tree::for_each(|process| {
                        if process.parent == us {
                            // A group goes at once, however fast its members fork.
                            calls::kill_group(process.pid, libc::SIGKILL);
                            calls::kill(process.pid, libc::SIGKILL);
                        }
                    });
                    std::thread::sleep(KILL_PAUSE);
                }
                Err(_) => return,
            }
        }
    }
}

/// Reads and forgets until every writer is gone.
fn discard(mut pipes: [Option<BorrowedFd<'_>>; 2]) {
    calls::reap_automatically();
    while let Ok(Some((pid, _))) = calls::next_exited() {
        calls::reap(pid);
    }
    let mut buffer = [0; 16 << 10];
    while let Some(any) = pipes[0].or(pipes[1]) {
        let mut fds =
            pipes.map(|pipe| PollFd::from_borrowed_fd(pipe.unwrap_or(any), PollFlags::IN));
        let _ = poll(&mut fds, None);
        for pipe in &mut pipes {
            let read = pipe.map(|pipe| rustix::io::read(pipe, &mut buffer));
            if !matches!(read, Some(Ok(1..) | Err(Errno::AGAIN | Errno::INTR))) {
                *pipe = None;
            }
        }
    }
}
