//! System calls: the only unsafe code in the crate.
//!
//! Only [`register`], [`register_writer`], [`die_with_us`], [`withhold_descriptors`] and
//! [`Exec::prepare`] allocate or lock, so all the rest may follow a fork.
#![allow(unsafe_code)]

mod exec;
mod signal;

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub use exec::withhold_descriptors;
pub(crate) use exec::{Exec, Failure, Ready, Step};
pub(crate) use signal::{
    Handler, block_signals, is_ignored, keep_statuses, name_of, raise_default, reap_automatically,
    signal_pipe, signal_pipe_writer, survive_file_size_limit, unblock,
};

pub(crate) type Pid = libc::pid_t;

/// Without `close_range`, descriptors are closed one at a time, up to this number at most.
const MOST_DESCRIPTORS: RawFd = 1 << 16;

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
    /// Its status went to someone else, or was discarded.
    Unknown,
}

/// The standard types that own one descriptor for as long as they live.
pub(crate) trait Descriptor: AsRawFd {}
impl Descriptor for OwnedFd {}
impl Descriptor for UnixStream {}

/// Has the current runtime watch a descriptor for reading.
pub(crate) fn register<T: Descriptor>(owner: T) -> io::Result<AsyncFd<T>> {
    // SAFETY: `owner` keeps its descriptor open, and this crate never swaps it out of an `AsyncFd`.
    Ok(unsafe { AsyncFd::register_with_interest(owner, Interest::READABLE) }?)
}

/// Has the current runtime watch a descriptor for writing.
pub(crate) fn register_writer(owner: OwnedFd) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: as in `register`.
    Ok(unsafe { AsyncFd::register_with_interest(owner, Interest::WRITABLE) }?)
}

pub(crate) fn own_pid() -> Pid {
    rustix::process::getpid().as_raw_nonzero().get()
}

/// Runs `body` in a new process, with all signals blocked, and then exits that process.
///
/// Other threads may have held locks at the fork, so `body` must not allocate, lock or panic.
pub(crate) fn fork(body: impl FnOnce()) -> io::Result<Pid> {
    struct ExitOnDrop;
    impl Drop for ExitOnDrop {
        fn drop(&mut self) {
            // SAFETY: `_exit` is async-signal-safe, and runs none of the host's exit handlers.
            unsafe { libc::_exit(127) }
        }
    }

    // None of the host's handlers may run in the copy.
    let _blocked = block_signals();
    // SAFETY: the new process runs only `body`, which keeps to async-signal-safe calls, and exits.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            let _exit = ExitOnDrop;
            body();
            Ok(0)
        }
        pid => Ok(pid),
    }
}

/// Signals one process, and says whether that was allowed.
pub(crate) fn kill(pid: Pid, signal: i32) -> bool {
    // SAFETY: `kill` takes no pointers. A pid of 0 or less would name many processes.
    pid > 0 && unsafe { libc::kill(pid, signal) } == 0
}

/// Signals a process group, and says whether that was allowed.
pub(crate) fn kill_group(group: Pid, signal: i32) -> bool {
    // SAFETY: `kill` takes no pointers. Group 0 would be our own, and 1 would be every process.
    group > 1 && unsafe { libc::kill(-group, signal) } == 0
}

fn wait(kind: libc::idtype_t, pid: Pid, flags: i32) -> io::Result<Option<(Pid, Exit)>> {
    // SAFETY: all zeros is a valid `siginfo_t`, and reads as "no process" if it is left alone.
    let mut info: libc::siginfo_t = unsafe { std::mem::zeroed() };
    // SAFETY: `info` is valid for writes.
    while unsafe { libc::waitid(kind, pid.cast_unsigned(), &mut info, libc::WEXITED | flags) } != 0
    {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    // SAFETY: `waitid` fills in these two fields.
    let (pid, status) = unsafe { (info.si_pid(), info.si_status()) };
    let exit = match info.si_code {
        libc::CLD_EXITED => Exit::Code(status),
        libc::CLD_KILLED | libc::CLD_DUMPED => Exit::Signal(status),
        _ => Exit::Unknown,
    };
    Ok((pid != 0).then_some((pid, exit)))
}

/// Waits for a child to exit, and leaves it a zombie.
pub(crate) fn wait_unreaped(pid: Pid) -> Exit {
    let waited = wait(libc::P_PID, pid, libc::WNOWAIT);
    waited.ok().flatten().map_or(Exit::Unknown, |(_, exit)| exit)
}

/// Waits for a child to exit, and frees its pid.
pub(crate) fn reap(pid: Pid) {
    let _ = wait(libc::P_PID, pid, 0);
}

/// Frees a child's pid if it exits in time, and says whether it is gone.
pub(crate) fn reap_within(pid: Pid, patience: Duration) -> bool {
    let began = Instant::now();
    while matches!(wait(libc::P_PID, pid, libc::WNOHANG), Ok(None)) {
        if began.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    true
}

/// Waits until a descriptor has input or is closed.
pub(crate) fn await_input(source: impl AsFd, patience: Duration) -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let deadline = Instant::now() + patience;
    let ready = rustix::io::retry_on_intr(|| {
        let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now()));
        poll(&mut [PollFd::new(&source, PollFlags::IN)], Some(&left.unwrap_or_default()))
    })?;
    if ready == 0 { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
}

/// Any child that has exited, left a zombie. Fails if there are no children. For the reaper only.
pub(crate) fn next_exited() -> io::Result<Option<(Pid, Exit)>> {
    wait(libc::P_ALL, 0, libc::WNOWAIT | libc::WNOHANG)
}

/// A descriptor that is readable once the process has exited.
pub(crate) fn pidfd(pid: Pid) -> io::Result<OwnedFd> {
    match rustix::process::Pid::from_raw(pid) {
        #[cfg(target_os = "linux")]
        Some(pid) => Ok(rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty())?),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// Makes this process adopt its orphaned descendants, and says whether it will.
#[cfg(target_os = "linux")]
pub(crate) fn become_reaper() -> bool {
    use rustix::process::{Signal, getpid, set_child_subreaper, set_parent_process_death_signal};
    // SAFETY: the name is a C string of at most 16 bytes.
    unsafe { libc::prctl(libc::PR_SET_NAME, c"tty-keeper".as_ptr()) };
    // A reaper that was suspended must wake up to see that the supervisor died.
    let _ = set_parent_process_death_signal(Some(Signal::CONT));
    set_child_subreaper(Some(getpid())).is_ok()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn become_reaper() -> bool {
    false
}

/// Has the child killed if this thread ends first, as a KILL for us was meant for it.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn die_with_us(command: &mut std::process::Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        std::os::unix::process::CommandExt::pre_exec(command, || {
            _ = set_parent_process_death_signal(Some(Signal::KILL));
            Ok(())
        });
    }
}

/// Gives the child a session of its own, on the terminal that is its stdin.
pub(crate) fn lead_session(command: &mut std::process::Command) {
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(std::os::fd::BorrowedFd::borrow_raw(0))?)
        });
    }
}

/// Keeps a child from writing to our stdout through `/proc`, unless it is root.
pub(crate) fn hide_descriptors() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

/// Closes a descriptor whose owner stayed behind in the parent. Only for use inside [`fork`].
pub(crate) fn close_inherited(fd: RawFd) {
    // SAFETY: a forked process exits without using or dropping the copy of that owner.
    unsafe { libc::close(fd) };
}

/// Closes all from `first` up but the sorted list `keep`. Only for use inside [`fork`].
pub(crate) fn close_inherited_except(mut first: RawFd, keep: &[RawFd]) {
    for &kept in keep {
        if kept > first {
            close_range(first, kept - 1);
        }
        first = first.max(kept + 1);
    }
    close_range(first, RawFd::MAX);
}

fn close_range(first: RawFd, last: RawFd) {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes no pointers; see `close_inherited` for the descriptors' owners.
    if unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) } == 0 {
        return;
    }
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    let limit = limit.and_then(|limit| RawFd::try_from(limit).ok()).unwrap_or(RawFd::MAX);
    (first..=last.min(limit).min(MOST_DESCRIPTORS)).for_each(close_inherited);
}
