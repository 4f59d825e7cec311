//! The child and its tree, as seen directly or through a keeper.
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

use crate::keeper::{self, Report};
use crate::sys::{self, Exit, Pid};
use crate::tree;

/// How long a keeper with nothing left to do gets to exit before the outcome is reported.
const KEEPER_EXIT_WAIT: Duration = Duration::from_millis(100);

/// How long a new process gets to say that it has started.
pub(crate) const START_WAIT: Duration = Duration::from_secs(20);

pub(crate) struct Child {
    pid: Pid,
    /// Our own child process, until it is reaped: the keeper if there is one.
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
    Keeper(Pid, AsyncFd<UnixStream>),
    KeeperGone,
}

impl Child {
    pub(crate) fn direct(pid: Pid) -> io::Result<Self> {
        let exited = sys::pidfd(pid).or_else(|_| watch_on_a_thread(pid));
        match exited.and_then(sys::register) {
            Ok(exited) => Ok(Self::new(pid, pid, Watch::Direct(exited), Containment::ProcessGroup)),
            Err(error) => {
                sys::kill_group(pid, libc::SIGKILL);
                abandon(pid);
                Err(error)
            }
        }
    }

    pub(crate) fn kept(keeper: Pid, link: UnixStream) -> io::Result<Self> {
        let greet = move || {
            sys::await_input(&link, START_WAIT)?;
            let Ok(Report::Started(pid, containment)) = receive(&link) else {
                return Err(io::Error::other("the keeper process could not report to ttyward"));
            };
            link.set_nonblocking(true)?;
            let link = sys::register(link)?;
            Ok(Self::new(pid, keeper, Watch::Keeper(keeper, link), containment))
        };
        // A failure closes the link, on which the keeper kills the tree and exits.
        greet().inspect_err(|_| abandon(keeper))
    }

    fn new(pid: Pid, ours: Pid, watch: Watch, containment: Containment) -> Self {
        let unreaped = Some(ours);
        Self { pid, unreaped, watch, exit: None, containment, signalled: false, let_go: false }
    }

    pub(crate) fn exit(&self) -> Option<Exit> {
        self.exit
    }

    pub(crate) fn containment(&self) -> Containment {
        self.containment
    }

    pub(crate) fn was_signalled(&self) -> bool {
        self.signalled
    }

    pub(crate) fn lost_keeper(&self) -> bool {
        matches!(self.watch, Watch::KeeperGone)
    }

    /// Whether our own child process has exited. After a kill, a keeper goes last of its tree.
    pub(crate) fn is_over(&self) -> bool {
        self.exit.is_some() && !matches!(self.watch, Watch::Keeper(..))
    }

    /// Waits until the child or its keeper exits. Cancel-safe.
    pub(crate) async fn changed(&mut self) {
        match &self.watch {
            Watch::Direct(exited) if self.exit.is_none() => {
                let _ = exited.readable().await;
                self.exit = Some(sys::wait_unreaped(self.pid));
                if self.exit == Some(Exit::Unknown) {
                    // The host or the kernel reaped it, so the pid is no longer ours to wait for.
                    self.unreaped = None;
                }
            }
            Watch::Keeper(_, link) => {
                if let Ok(Report::Exited(exit)) = link.async_io(Interest::READABLE, receive).await {
                    self.exit.get_or_insert(exit);
                    return;
                }
                self.watch = Watch::KeeperGone;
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
            Watch::Keeper(keeper, _) if self.containment == Containment::Tree => Some(keeper),
            _ => None,
        }
    }

    /// Signals each process within reach, once.
    pub(crate) fn signal(&mut self, signal: i32) {
        if self.let_go {
            return;
        }
        self.signalled = true;
        // Listed first, so that what a handler starts in order to clean up is not signalled too.
        let descendants = self.root().map(tree::descendants).unwrap_or_default();
        // The child leads its session, so it cannot leave this group.
        sys::kill_group(self.pid, signal);
        for process in descendants.iter().filter(|process| process.group != self.pid) {
            sys::kill(process.pid, signal);
        }
        self.nudge_keeper();
    }

    pub(crate) fn has_survivors(&self) -> bool {
        match self.root() {
            Some(root) => tree::descendants(root).iter().any(|process| process.alive),
            None => tree::group_is_alive(self.pid),
        }
    }

    pub(crate) fn nudge_keeper(&self) {
        if let Watch::Keeper(keeper, _) = self.watch {
            sys::kill(keeper, libc::SIGCONT);
        }
    }

    /// Kills everything within reach. No signal is sent after this.
    pub(crate) fn kill(&mut self) {
        self.signal(libc::SIGKILL);
        self.let_go = true;
        if let Watch::Keeper(_, link) = &self.watch {
            let _ = keeper::send(link.get_ref(), &keeper::KILL);
        }
    }

    /// Lets whatever still runs live on, and says whether a keeper now reads the pipes.
    pub(crate) async fn release(&mut self, pipes_closed: bool) -> bool {
        let killed = std::mem::replace(&mut self.let_go, true);
        let keeper_reads = match &self.watch {
            Watch::Keeper(_, link) if !killed => {
                keeper::send(link.get_ref(), &keeper::RELEASE).is_ok()
            }
            _ => false,
        };
        self.nudge_keeper();
        if keeper_reads && pipes_closed {
            // Otherwise a host that exits at once would leave an orphan behind on every run.
            let _ = tokio::time::timeout(KEEPER_EXIT_WAIT, self.reap()).await;
        } else if self.is_over() {
            self.reap().await;
        }
        keeper_reads
    }

    /// Waits for our own child process to exit, and reaps it.
    pub(crate) async fn reap(&mut self) {
        while !self.is_over() {
            self.changed().await;
        }
        if let Some(pid) = self.unreaped.take() {
            sys::reap(pid);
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
    keeper::receive(link).map(Report::decode)
}

/// Reaps a process of ours that has been told to end. One that does not is killed, and one that
/// cannot even be killed is left.
pub(crate) fn abandon(pid: Pid) {
    sys::kill(pid, libc::SIGCONT);
    if !sys::reap_within(pid, keeper::KILL_PATIENCE + KEEPER_EXIT_WAIT) {
        sys::kill(pid, libc::SIGKILL);
        sys::reap_within(pid, KEEPER_EXIT_WAIT);
    }
}

/// Stands in for a pidfd: a pipe that closes when the child exits.
fn watch_on_a_thread(pid: Pid) -> io::Result<OwnedFd> {
    let (exited, running) = io::pipe()?;
    std::thread::Builder::new().name("ttyward-wait".into()).spawn(move || {
        sys::wait_unreaped(pid);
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
        assert_eq!(sys::wait_unreaped(pid), Exit::Code(7));
        assert_eq!(child.wait().unwrap().code(), Some(7));
    }
}
