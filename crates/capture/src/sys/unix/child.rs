//! The child and its tree, as seen directly or through a reaper.
//!
//! The child stays unreaped until the last signal has been sent. Until then its pid, which is also
//! its group's id, cannot pass to a stranger.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use ttyward_envelope::Containment;

use super::calls::{self, Exit, Pid};
use super::reaper::{self, Report};
use super::tree;
use crate::supervisor::Termination;

/// How long a reaper with nothing left to do gets to exit before the outcome is reported.
const REAPER_EXIT_WAIT: Duration = Duration::from_millis(100);

/// How long a new process gets to say that it has started.
pub(crate) const START_WAIT: Duration = Duration::from_secs(20);

pub(crate) struct Child {
    pid: Pid,
    /// Our own child process, until it is reaped: the reaper if there is one.
    unreaped: Option<Pid>,
    watch: Watch,
    exit: Option<Exit>,
    containment: Containment,
    signalled: bool,
    /// Once set, the child's pid may be reaped at any time, so it must not be signalled.
    let_go: bool,
}

enum Watch {
    /// Readable once the child has exited.
    Direct(AsyncFd<OwnedFd>),
    Reaper(Pid, AsyncFd<UnixStream>),
    ReaperGone,
}

impl Child {
    pub(crate) fn direct(pid: Pid) -> io::Result<Self> {
        let exited = calls::pidfd(pid).or_else(|_| watch_on_a_thread(pid));
        match exited.and_then(calls::register) {
            Ok(exited) => Ok(Self::new(pid, pid, Watch::Direct(exited), Containment::ProcessGroup)),
            Err(error) => {
                calls::kill_group(pid, libc::SIGKILL);
                abandon(pid);
                Err(error)
            }
        }
    }

    pub(crate) fn under_reaper(reaper: Pid, link: UnixStream) -> io::Result<Self> {
        let greet = move || {
            calls::await_input(&link, START_WAIT)?;
            let Ok(Report::Started(pid, containment)) = receive(&link) else {
                return Err(io::Error::other("the reaper process could not report to ttyward"));
            };
            link.set_nonblocking(true)?;
            let link = calls::register(link)?;
            Ok(Self::new(pid, reaper, Watch::Reaper(reaper, link), containment))
        };
        // A failure closes the link, on which the reaper kills the tree and exits.
        greet().inspect_err(|_| abandon(reaper))
    }

    fn new(pid: Pid, ours: Pid, watch: Watch, containment: Containment) -> Self {
        let unreaped = Some(ours);
        Self { pid, unreaped, watch, exit: None, containment, signalled: false, let_go: false }
    }

    pub(crate) fn exit(&self) -> Option<Exit> {
        self.exit
    }

    pub(crate) fn id(&self) -> u32 {
        self.pid.unsigned_abs()
    }

    pub(crate) fn containment(&self) -> Containment {
        self.containment
    }

    pub(crate) fn was_signalled(&self) -> bool {
        self.signalled
    }

    pub(crate) fn lost_reaper(&self) -> bool {
        matches!(self.watch, Watch::ReaperGone)
    }

    /// Whether our own child process has exited. After a kill, a reaper goes last of its tree.
    pub(crate) fn is_over(&self) -> bool {
        self.exit.is_some() && !matches!(self.watch, Watch::Reaper(..))
    }

    /// Waits until the child or its reaper exits. Cancel-safe.
    pub(crate) async fn changed(&mut self) {
        match &self.watch {
            Watch::Direct(exited) if self.exit.is_none() => {
                let _ = exited.readable().await;
                self.exit = Some(calls::wait_unreaped(self.pid));
                if self.exit == Some(Exit::Unknown) {
                    // The host or the kernel reaped it, so the pid is no longer ours to wait for.
                    self.unreaped = None;
                }
            }
            Watch::Reaper(_, link) => {
                if let Ok(Report::Exited(exit)) = link.async_io(Interest::READABLE, receive).await {
                    self.exit.get_or_insert(exit);
                    return;
                }
                self.watch = Watch::ReaperGone;
                self.exit.get_or_insert(Exit::Unknown);
                if !self.let_go {
                    self.containment = Containment::ProcessGroup;
                }
            }
            _ => std::future::pending().await,
        }
    }

    /// The process whose descendants are the whole tree, if there is one.
    fn root(&self) -> Option<Pid> {
        match self.watch {
            Watch::Reaper(reaper, _) if self.containment == Containment::Tree => Some(reaper),
            _ => None,
        }
    }

    /// Asks each process within reach to end.
    pub(crate) fn terminate(&mut self, how: Termination) {
        self.terminate_again(how);
        // A suspended process does not run its handler.
        self.signal(libc::SIGCONT);
    }

    pub(crate) fn terminate_again(&mut self, how: Termination) {
        self.signal(match how {
            Termination::Usual => libc::SIGTERM,
            Termination::Forwarded(signal) => signal,
        });
    }

    /// Signals each process within reach, once.
    fn signal(&mut self, signal: i32) {
        if self.let_go {
            return;
        }
        self.signalled = true;
        // Listed first, so that what a handler starts in order to clean up is not signalled too.
        let descendants = self.root().map(tree::descendants).unwrap_or_default();
        // The child leads its session, so it cannot leave this group.
        calls::kill_group(self.pid, signal);
        for process in descendants.iter().filter(|process| process.group != self.pid) {
            calls::kill(process.pid, signal);
        }
        self.nudge_reaper();
    }

    pub(crate) fn has_survivors(&self) -> bool {
        match self.root() {
            Some(root) => tree::descendants(root).iter().any(|process| process.alive),
            None => tree::group_is_alive(self.pid),
        }
    }

    pub(crate) fn nudge_reaper(&self) {
        if let Watch::Reaper(reaper, _) = self.watch {
            calls::kill(reaper, libc::SIGCONT);
        }
    }

    /// Kills everything within reach. No signal is sent after this.
    pub(crate) fn kill(&mut self) {
        self.signal(libc::SIGKILL);
        self.let_go = true;
        if let Watch::Reaper(_, link) = &self.watch {
            let _ = reaper::send(link.get_ref(), &reaper::KILL);
        }
    }

    /// Lets whatever still runs live on, and says whether a reaper now reads the pipes.
    pub(crate) async fn release(&mut self, pipes_closed: bool) -> bool {
        let killed = std::mem::replace(&mut self.let_go, true);
        let reaper_reads = match &self.watch {
            Watch::Reaper(_, link) if !killed => {
                reaper::send(link.get_ref(), &reaper::RELEASE).is_ok()
            }
            _ => false,
        };
        self.nudge_reaper();
        if reaper_reads && pipes_closed {
            // Otherwise a host that exits at once would leave an orphan behind on every run.
            let _ = tokio::time::timeout(REAPER_EXIT_WAIT, self.reap()).await;
        } else if self.is_over() {
            self.reap().await;
        }
        reaper_reads
    }

    /// Waits for our own child process to exit, and reaps it.
    pub(crate) async fn reap(&mut self) {
        while !self.is_over() {
            self.changed().await;
        }
        if let Some(pid) = self.unreaped.take() {
            calls::reap(pid);
        }
    }
}

/// Only if the run is abandoned by a failure: nothing may be left running unwatched.
impl Drop for Child {
    fn drop(&mut self) {
        if let Some(pid) = self.unreaped.take() {
            self.kill();
            abandon(pid);
        }
    }
}

fn receive(link: &UnixStream) -> io::Result<Report> {
    reaper::receive(link).map(Report::decode)
}

/// Reaps a process of ours that has been told to end. One that does not is killed, and one that
/// cannot even be killed is left.
pub(crate) fn abandon(pid: Pid) {
    calls::kill(pid, libc::SIGCONT);
    if !calls::reap_within(pid, reaper::KILL_PATIENCE + REAPER_EXIT_WAIT) {
        calls::kill(pid, libc::SIGKILL);
        calls::reap_within(pid, REAPER_EXIT_WAIT);
    }
}

/// Stands in for a pidfd: a pipe that closes when the child exits.
fn watch_on_a_thread(pid: Pid) -> io::Result<OwnedFd> {
    let (exited, running) = io::pipe()?;
    std::thread::Builder::new().name("ttyward-wait".into()).spawn(move || {
        calls::wait_unreaped(pid);
        drop(running);
    })?;
    Ok(exited.into())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn the_stand_in_for_a_pidfd_sees_the_exit_and_does_not_reap() {
        let mut child = std::process::Command::new("sh").args(["-c", "exit 7"]).spawn().unwrap();
        let pid = child.id().cast_signed();
        let mut exited = std::fs::File::from(watch_on_a_thread(pid).unwrap());
        assert_eq!(exited.read(&mut [0]).unwrap(), 0);
        assert_eq!(calls::wait_unreaped(pid), Exit::Code(7));
        assert_eq!(child.wait().unwrap().code(), Some(7));
    }
}
