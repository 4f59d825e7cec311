//! Signal masks and handlers.

use std::io::{self, PipeReader};
use std::os::fd::{IntoRawFd, RawFd};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{mem, ptr};

/// The highest signal number on any supported system.
const LAST_SIGNAL: i32 = 64;

/// Where [`note`] writes. It is never closed, since a handler may be running at any time.
static SIGNAL_PIPE: AtomicI32 = AtomicI32::new(-1);

/// Makes the pipe that gets a byte for each signal that a [`Handler`] catches.
pub(crate) fn signal_pipe() -> io::Result<PipeReader> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&writer, true)?;
    SIGNAL_PIPE.store(writer.into_raw_fd(), Ordering::SeqCst);
    Ok(reader)
}

pub(crate) fn signal_pipe_writer() -> RawFd {
    SIGNAL_PIPE.load(Ordering::SeqCst)
}

extern "C" fn note(signal: i32) {
    #[cfg(target_os = "linux")]
    use libc::__errno_location as errno;
    #[cfg(not(target_os = "linux"))]
    use libc::__error as errno;

    let byte = signal as u8;
    // SAFETY: `write` is async-signal-safe and reads one valid byte. `errno` is this thread's own,
    // and is put back for the code that was interrupted.
    unsafe {
        let saved = *errno();
        libc::write(signal_pipe_writer(), (&raw const byte).cast(), 1);
        *errno() = saved;
    }
}

/// Sends a signal to the [`signal_pipe`]. Dropping it restores the earlier action.
pub(crate) struct Handler {
    signal: i32,
    earlier: libc::sigaction,
}

impl Handler {
    pub(crate) fn install(signal: i32) -> Self {
        let earlier = action(signal);
        set_action(signal, note as extern "C" fn(i32) as libc::sighandler_t);
        Self { signal, earlier }
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        // SAFETY: `earlier` is what the system gave for this signal.
        unsafe { libc::sigaction(self.signal, &self.earlier, ptr::null_mut()) };
    }
}

fn action(signal: i32) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, the default one, and it is valid for writes.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn set_action(signal: i32, handler: libc::sighandler_t) {
    // SAFETY: all zeros is a valid `sigaction`; `handler` is `SIG_DFL`, `SIG_IGN` or one of ours.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

pub(crate) fn is_ignored(signal: i32) -> bool {
    action(signal).sa_sigaction == libc::SIG_IGN
}

/// Undoes an ignored SIGCHLD, under which the kernel discards exit statuses.
pub(crate) fn keep_statuses() {
    if is_ignored(libc::SIGCHLD) {
        set_action(libc::SIGCHLD, libc::SIG_DFL);
    }
    unblock(libc::SIGCHLD);
}

/// Sends this process a signal, whose default action then applies.
pub(crate) fn raise_default(signal: i32) {
    set_action(signal, libc::SIG_DFL);
    unblock(signal);
    super::kill(super::own_pid(), signal);
}

pub(crate) fn reap_automatically() {
    set_action(libc::SIGCHLD, libc::SIG_IGN);
}

/// Gives a new program a clean start. What our caller ignored stays ignored, as `nohup` expects,
/// except SIGPIPE, which Rust itself ignores, and SIGCHLD.
pub(super) fn reset_for_exec() {
    for signal in 1..=LAST_SIGNAL {
        if matches!(signal, libc::SIGPIPE | libc::SIGCHLD) || !is_ignored(signal) {
            set_action(signal, libc::SIG_DFL);
        }
    }
    change_mask(libc::SIG_UNBLOCK, &set_of(None));
}

/// Makes the keys of a new terminal work, even if a shell started us in the background.
pub(super) fn reset_for_terminal() {
    for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
        set_action(signal, libc::SIG_DFL);
    }
}

/// Restores the thread's signal mask when dropped.
pub(crate) struct Blocked(libc::sigset_t);

pub(crate) fn block_signals() -> Blocked {
    Blocked(change_mask(libc::SIG_BLOCK, &set_of(None)))
}

impl Drop for Blocked {
    fn drop(&mut self) {
        change_mask(libc::SIG_SETMASK, &self.0);
    }
}

pub(crate) fn unblock(signal: i32) {
    change_mask(libc::SIG_UNBLOCK, &set_of(Some(signal)));
}

/// One signal, or all of them.
fn set_of(only: Option<i32>) -> libc::sigset_t {
    // SAFETY: all zeros is the empty set, and it is valid for writes.
    unsafe {
        let mut set = mem::zeroed();
        match only {
            Some(signal) => libc::sigaddset(&mut set, signal),
            None => libc::sigfillset(&mut set),
        };
        set
    }
}

fn change_mask(how: i32, set: &libc::sigset_t) -> libc::sigset_t {
    // SAFETY: both sets are valid.
    unsafe {
        let mut earlier = mem::zeroed();
        libc::pthread_sigmask(how, set, &mut earlier);
        earlier
    }
}

/// Makes a write past the limit on file size fail with an error, in place of ending the process.
/// Unlike an ignored signal, a handler does not reach the child.
pub(crate) fn survive_file_size_limit() {
    extern "C" fn pass(_: i32) {}
    if !is_ignored(libc::SIGXFSZ) {
        set_action(libc::SIGXFSZ, pass as extern "C" fn(i32) as libc::sighandler_t);
    }
}

/// The name of a signal on this system, such as `SIGSEGV`.
pub(crate) fn name_of(signal: i32) -> Option<&'static str> {
    nix::sys::signal::Signal::try_from(signal).ok().map(nix::sys::signal::Signal::as_str)
}
