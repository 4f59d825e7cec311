//! Runs a command in this process's place, and only listens to its output.
//!
//! The child keeps our process group, session, terminal and stdin, so whoever started us can treat
//! it as if we were not there. There are no limits, and nothing is ever stopped from here.
//!
//! On a terminal that is typed at, the child gets a session and a terminal of its own. Programs take
//! their input and their output for one device, and a pager reads its keys from the latter.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{OptionalActions, OutputModes, tcgetattr, tcgetwinsize, tcsetattr};
use ttyward_envelope::{End, Status};

use super::calls::{self, Handler};
use super::keyboard::Keyboard;
use super::pty::{self, Pty};
use crate::supervisor::Tally;
use crate::{Captured, Chunk};

const PASSED_ON: [i32; 6] =
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2];
/// A signal for the whole group has reached the child too, so the child gets this long to end on
/// that one.
const HEAD_START: Duration = Duration::from_millis(200);
/// How long the output may stay open after the exit, for the end of a process substitution.
const LAST_WORDS: Duration = Duration::from_millis(30);
/// More than any pipe holds.
const MOST_WAITING: usize = 1 << 20;

/// A child that runs in this process's place, with stdout and stderr joined. It takes over this
/// process's signals, so a program has one at most.
pub struct Tap {
    child: Child,
    /// `None` once it has ended, or was closed.
    output: Option<File>,
    keyboard: Option<Keyboard>,
    signals: PipeReader,
    _handlers: Vec<Handler>,
    /// Each with the time at which it is passed on.
    caught: Vec<(i32, Instant)>,
    size: Option<(u16, u16)>,
    exit: Option<Exited>,
    buffer: Box<[u8]>,
    tally: Tally,
}

struct Exited {
    status: ExitStatus,
    at: Instant,
    /// How much more is read, since a background job may never pause.
    room: usize,
}

/// What a [`Tap`] met.
#[derive(Debug)]
#[non_exhaustive]
pub enum Tapped {
    /// Some output.
    Output(Chunk),
    /// A signal has come, so this process may soon be killed.
    Signal,
    /// The deadline has passed.
    Quiet,
    /// The child has exited, and what it wrote has been given.
    Ended,
}

/// How a tapped child ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct TapOutcome {
    /// Its exit code or signal.
    pub status: Status,
    /// What it printed.
    pub output: Captured,
    /// The output, if a background job still has it open.
    pub rest: Option<File>,
}

impl Tap {
    /// Starts `command`. If our stdout is a terminal, so is the child's.
    ///
    /// # Errors
    /// If it could not start.
    pub fn spawn(mut command: Command, retain: u64) -> io::Result<Self> {
        let size = io::stdout().is_terminal().then(own_size);
        let keyboard = size.and_then(|_| Keyboard::take());
        let (output, writer) = match size {
            Some(size) => terminal(size, keyboard.as_ref())?,
            None => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
        };
        let signals = calls::signal_pipe()?;
        let passed_on = PASSED_ON.into_iter().filter(|&signal| !calls::is_ignored(signal));
        let handlers =
            passed_on.chain([libc::SIGCHLD, libc::SIGWINCH]).map(Handler::install).collect();
        calls::unblock(libc::SIGCHLD);
        calls::survive_file_size_limit();
        calls::die_with_us(&mut command);
        if keyboard.is_some() {
            calls::lead_session(command.stdin(writer.try_clone()?));
        }
        let child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        calls::hide_descriptors();
        Ok(Self {
            child,
            output: Some(output.into()),
            keyboard,
            signals,
            _handlers: handlers,
            caught: Vec::new(),
            size,
            exit: None,
            buffer: vec![0; Chunk::MAX_BYTES].into(),
            tally: Tally::new(retain),
        })
    }

    /// The columns and rows of the child's terminal, if it has one.
    pub fn size(&self) -> Option<(u16, u16)> {
        self.size
    }

    /// Waits for the next thing to happen, until `deadline` at most.
    ///
    /// # Errors
    /// If the system cannot wait.
    pub fn next(&mut self, deadline: Option<Instant>) -> io::Result<Tapped> {
        loop {
            let now = Instant::now();
            for (signal, _) in self.caught.extract_if(.., |(_, due)| *due <= now) {
                let id = self.child.id().cast_signed();
                // In a session of its own, its group stands for ours.
                calls::kill(if self.keyboard.is_some() { -id } else { id }, signal);
            }
            let until = match &self.exit {
                Some(exit) if exit.room == 0 || self.output.is_none() => return Ok(Tapped::Ended),
                Some(exit) => Some(exit.at + LAST_WORDS),
                None if deadline.is_some_and(|deadline| deadline <= now) => {
                    return Ok(Tapped::Quiet);
                }
                None => self.caught.iter().map(|(_, due)| *due).chain(deadline).min(),
            };
            match self.wait(until.map(|until| until.saturating_duration_since(now)))? {
                Some((true, _)) if self.take_signal()? => return Ok(Tapped::Signal),
                Some((false, true)) if let Some(chunk) = self.read() => {
                    return Ok(Tapped::Output(chunk));
                }
                Some((false, false)) if self.exit.is_some() => return Ok(Tapped::Ended),
                _ => {}
            }
        }
    }

    /// Stops reading, so that the child meets a closed pipe as we have.
    pub fn close(&mut self) {
        self.output = None;
    }

    /// What is known once it has ended.
    pub fn finish(self) -> TapOutcome {
        let mut status = Status::default();
        if let Some(Exited { status: exit, .. }) = self.exit {
            status.exit_code = exit.code();
            status.signal = exit.signal();
            status.signal_name = exit.signal().and_then(calls::name_of).map(str::to_owned);
        }
        let end = if self.output.is_some() { End::Cutoff } else { End::Eof };
        TapOutcome { status, output: self.tally.finish(end), rest: self.output }
    }

    /// Ends this process by `signal`, as the child was ended.
    pub fn die_of(signal: i32) {
        calls::raise_default(signal);
    }

    /// Whether there is a signal, and whether there is output. `None` if the wait was interrupted.
    fn wait(&mut self, patience: Option<Duration>) -> io::Result<Option<(bool, bool)>> {
        let mut sources = vec![PollFd::new(&self.signals, PollFlags::IN)];
        sources.extend(self.output.iter().map(|output| PollFd::new(output, PollFlags::IN)));
        let typed_at = self.keyboard.as_ref().zip(self.output.as_ref());
        sources.extend(typed_at.map(|(keyboard, terminal)| keyboard.awaited(terminal)));
        let patience = patience.and_then(|patience| Timespec::try_from(patience).ok());
        match poll(&mut sources, patience.as_ref()) {
            Err(rustix::io::Errno::INTR) => return Ok(None),
            polled => polled?,
        };
        let is_ready = |at: usize| sources.get(at).is_some_and(|it| !it.revents().is_empty());
        let (has_signal, has_output, has_keys) = (is_ready(0), is_ready(1), is_ready(2));
        if has_keys && let (Some(keyboard), Some(terminal)) = (&mut self.keyboard, &self.output) {
            if !keyboard.pass_on(terminal) {
                self.keyboard = None;
            }
            if !has_signal && !has_output && self.exit.is_none() {
                return Ok(None);
            }
        }
        Ok(Some((has_signal, has_output)))
    }

    /// Says whether it is one that is passed on.
    fn take_signal(&mut self) -> io::Result<bool> {
        let mut byte = [0];
        self.signals.read_exact(&mut byte)?;
        match i32::from(byte[0]) {
            _ if self.exit.is_some() => {}
            libc::SIGCHLD => {
                if let Some(status) = self.child.try_wait()? {
                    self.exit = Some(Exited { status, at: Instant::now(), room: MOST_WAITING });
                    // Its id may now be another's.
                    self.caught.clear();
                }
            }
            libc::SIGWINCH => {
                let (cols, rows) = own_size();
                _ = self.output.as_ref().map(|output| pty::resize(output, cols, rows));
            }
            // A terminal's keys always signal the whole group.
            libc::SIGINT | libc::SIGQUIT if self.size.is_some() && self.keyboard.is_none() => {}
            signal => {
                self.caught.push((signal, Instant::now() + HEAD_START));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read(&mut self) -> Option<Chunk> {
        let length = match self.output.as_mut()?.read(&mut self.buffer) {
            Ok(length @ 1..) => length,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return None,
            // A pty ends with an error.
            _ => {
                self.output = None;
                return None;
            }
        };
        if let Some(exit) = &mut self.exit {
            exit.room = exit.room.saturating_sub(length);
        }
        let bytes = &self.buffer[..length];
        self.tally.push(bytes);
        Some(Chunk { stream: ttyward_envelope::Stream::Stdout, bytes: bytes.into() })
    }
}

impl std::fmt::Debug for Tap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tap").finish_non_exhaustive()
    }
}

fn own_size() -> (u16, u16) {
    tcgetwinsize(io::stdout()).map_or((0, 0), |size| (size.ws_col, size.ws_row))
}

/// A terminal with the modes that ours had. It adds no CR, since our own terminal will.
fn terminal(size: (u16, u16), keyboard: Option<&Keyboard>) -> io::Result<(OwnedFd, OwnedFd)> {
    let Pty { master, slave } = Pty::open(size)?;
    let mut modes = keyboard.map_or_else(|| tcgetattr(&slave), |it| Ok(it.usual_modes()))?;
    modes.output_modes -= OutputModes::ONLCR;
    tcsetattr(&slave, OptionalActions::Now, &modes)?;
    Ok((master, slave))
}
