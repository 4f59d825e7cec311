//! The description of a run.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use ttyward_envelope::{Limits, Mode};

use crate::{Running, SpawnError, Stdin, sys};

/// A program to run, with its surroundings and its limits.
#[derive(Clone)]
#[must_use]
pub struct Command {
    pub(crate) argv: Vec<OsString>,
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) keep_env: bool,
    pub(crate) stdin: Stdin,
    pub(crate) mode: Mode,
    pub(crate) size: (u16, u16),
    pub(crate) limits: Limits,
    pub(crate) guard: bool,
    pub(crate) forward_signals: bool,
}

impl Command {
    /// Runs `program` with a null stdin, two pipes and the default limits.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            argv: vec![program.into()],
            cwd: None,
            env: Vec::new(),
            keep_env: false,
            stdin: Stdin::Null,
            mode: Mode::default(),
            size: (120, 40),
            limits: Limits::default(),
            guard: false,
            forward_signals: false,
        }
    }

    /// Appends arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.argv.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets the child's folder. A relative program path is taken from there.
    pub fn cwd(mut self, path: impl Into<PathBuf>) -> Self {
        self.cwd = Some(path.into());
        self
    }

    /// Sets a variable, overriding both our environment and the non-interactive defaults.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Leaves pagers, editors, prompts and colour alone, and adds only `TTYWARD_CHILD=1`.
    ///
    /// Under a pty, `TERM` is still set, and `COLUMNS` and `LINES` are still removed.
    pub fn keep_env(mut self, keep: bool) -> Self {
        self.keep_env = keep;
        self
    }

    /// Sets what the child reads.
    pub fn stdin(mut self, stdin: Stdin) -> Self {
        self.stdin = stdin;
        self
    }

    /// Sets how the child's output is connected.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Sets the terminal's size under [`Mode::Pty`]. The default is 120 by 40.
    pub fn size(mut self, cols: u16, rows: u16) -> Self {
        self.size = (cols, rows);
        self
    }

    /// Sets the limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Puts a reaper process between this one and the child.
    ///
    /// The reaper kills the tree if this process dies during the run, and keeps reading for
    /// background jobs after it is gone. On Linux it also lets a stop reach descendants that left
    /// the process group. It is a fork that shares this process's memory copy-on-write, so it suits
    /// a small program better than a large host.
    pub fn guard(mut self, guard: bool) -> Self {
        self.guard = guard;
        self
    }

    /// Handles INT, TERM, HUP and QUIT while the run lasts: each is passed on and starts the stop.
    ///
    /// This replaces the process's handlers, and puts them back when the last such run ends.
    /// A signal that is ignored stays ignored.
    pub fn forward_signals(mut self, forward: bool) -> Self {
        self.forward_signals = forward;
        self
    }

    /// The program, then its arguments.
    pub fn argv(&self) -> &[OsString] {
        &self.argv
    }

    /// The child's folder, if one was set.
    pub fn get_cwd(&self) -> Option<&Path> {
        self.cwd.as_deref()
    }

    /// The variables set with [`Command::env`], in order.
    pub fn get_env(&self) -> &[(OsString, OsString)] {
        &self.env
    }

    /// How the child's output is connected.
    pub fn get_mode(&self) -> Mode {
        self.mode
    }

    /// Whether this process's signals are passed on.
    pub fn get_forward_signals(&self) -> bool {
        self.forward_signals
    }

    /// The limits.
    pub fn get_limits(&self) -> &Limits {
        &self.limits
    }

    /// The absolute path of the executable that would run, given the child's `PATH` and folder.
    pub fn resolve(&self) -> Option<PathBuf> {
        sys::find_program(self).ok()
    }

    /// Starts the child, and returns once it has been executed.
    ///
    /// # Errors
    /// If it could not start. Nothing is then left running.
    pub fn spawn(&self) -> Result<Running, SpawnError> {
        Running::start(self.clone())
    }
}

/// Arguments and variables may hold secrets, so they are left out.
impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Command")
            .field("program", &self.argv[0])
            .field("mode", &self.mode)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
