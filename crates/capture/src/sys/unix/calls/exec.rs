//! From the fork to the new program.

use std::convert::Infallible;
use std::ffi::{CString, c_char};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::{fs, io, ptr};

use super::{close_inherited_except, signal};

/// What to execute, and how.
pub(crate) struct Exec<'a> {
    pub(crate) program: CString,
    pub(crate) argv: Vec<CString>,
    pub(crate) environment: Vec<CString>,
    pub(crate) cwd: Option<CString>,
    pub(crate) stdio: [BorrowedFd<'a>; 3],
    /// Whether stdin is a terminal that is to control the new session.
    pub(crate) terminal: bool,
}

/// An [`Exec`] with everything allocated that the new process will need.
pub(crate) struct Ready<'a> {
    exec: &'a Exec<'a>,
    argv: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    /// Descriptors past stderr that are not closed by hand, in order.
    keep: Vec<RawFd>,
    failures: BorrowedFd<'a>,
}

/// Where starting a program failed.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Setup,
    Cwd,
    Exec,
}

pub(crate) struct Failure {
    pub(crate) step: Step,
    pub(crate) cause: io::Error,
}

impl Failure {
    pub(crate) const BYTES: usize = 5;

    pub(crate) fn decode([step, errno @ ..]: [u8; Self::BYTES]) -> Self {
        let step = [Step::Cwd, Step::Exec].into_iter().find(|&known| known as u8 == step);
        let cause = io::Error::from_raw_os_error(i32::from_ne_bytes(errno));
        Self { step: step.unwrap_or(Step::Setup), cause }
    }
}

impl Exec<'_> {
    /// `failures` gets a [`Failure`], or else closes as the program starts.
    pub(crate) fn prepare<'a>(&'a self, failures: BorrowedFd<'a>) -> Ready<'a> {
        let pointers = |strings: &[CString]| {
            strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
        };
        let mut keep = inherited_inputs();
        keep.push(failures.as_raw_fd());
        keep.sort_unstable();
        let (argv, environment) = (pointers(&self.argv), pointers(&self.environment));
        Ready { exec: self, argv, environment, keep, failures }
    }
}

impl Ready<'_> {
    /// Becomes the program, or reports why not and returns. Only for use inside [`super::fork`].
    pub(crate) fn exec(&self) {
        let Err(Failure { step, cause }) = self.try_exec();
        self.fail(step, &cause);
    }

    pub(crate) fn fail(&self, step: Step, cause: &io::Error) {
        let [a, b, c, d] = cause.raw_os_error().unwrap_or(libc::EINVAL).to_ne_bytes();
        let _ = rustix::io::write(self.failures, &[step as u8, a, b, c, d]);
    }

    fn try_exec(&self) -> Result<Infallible, Failure> {
        let check = |step, result: i32| match result {
            -1 => Err(Failure { step, cause: io::Error::last_os_error() }),
            result => Ok(result),
        };
        // SAFETY: these calls are async-signal-safe. Each string ends in NUL and each array in a
        // null pointer, and `self.exec` keeps them alive. No owner of a replaced or closed
        // descriptor runs again in this process.
        unsafe {
            // A new session has no terminal, so `/dev/tty` cannot bypass the pipes.
            check(Step::Setup, libc::setsid())?;
            if self.exec.terminal {
                rustix::process::ioctl_tiocsctty(self.exec.stdio[0])
                    .map_err(|errno| Failure { step: Step::Setup, cause: errno.into() })?;
                signal::reset_for_terminal();
            }
            // Copied out of the way first, in case one of them is itself 0, 1 or 2.
            let copies = self.exec.stdio.map(|fd| libc::fcntl(fd.as_raw_fd(), libc::F_DUPFD, 3));
            for (copy, target) in copies.into_iter().zip(0..) {
                check(Step::Setup, copy)?;
                check(Step::Setup, libc::dup2(copy, target))?;
                libc::close(copy);
            }
            close_inherited_except(3, &self.keep);
            if let Some(cwd) = &self.exec.cwd {
                check(Step::Cwd, libc::chdir(cwd.as_ptr()))?;
            }
            signal::reset_for_exec();
            libc::execve(self.exec.program.as_ptr(), self.argv.as_ptr(), self.environment.as_ptr());
        }
        Err(Failure { step: Step::Exec, cause: io::Error::last_os_error() })
    }
}

/// Descriptors that our caller left open for reading only, as a shell does for `<(command)`.
/// Any other could carry output past the pipes, or hold someone's pipe open.
fn inherited_inputs() -> Vec<RawFd> {
    let is_input = |&fd: &RawFd| {
        // SAFETY: these calls only ask about a number, and fail if it is not an open descriptor.
        unsafe {
            fd > 2
                && libc::fcntl(fd, libc::F_GETFD) == 0
                && libc::fcntl(fd, libc::F_GETFL) & libc::O_ACCMODE == libc::O_RDONLY
                && libc::isatty(fd) == 0
        }
    };
    open_descriptors().filter(is_input).collect()
}

fn open_descriptors() -> impl Iterator<Item = RawFd> {
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Keeps what this process inherited beyond its standard streams from the programs that it starts.
/// One that outlives it could otherwise hold its caller's pipe or lock. If it `passes_inputs`, what is
/// open for reading only still goes to them.
pub fn withhold_descriptors(passes_inputs: bool) {
    let passed = if passes_inputs { inherited_inputs() } else { Vec::new() };
    for fd in open_descriptors().filter(|fd| *fd > 2 && !passed.contains(fd)) {
        // SAFETY: the call takes no pointers, and closes nothing in this process.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
