//! Turns a command into a started child and our ends of its streams.

use std::ffi::{CString, OsStr};
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use ttyward_envelope::Mode;

use super::calls::{self, Exec, Failure, Step};
use super::child::{Child, START_WAIT, abandon};
use super::input::Terminal;
use super::pipes::Pipes;
use super::pty::Pty;
use super::stdin::{Feeder, OpenStdin};
use super::{environment, program, reaper};
use crate::{Command, ServerPipes, SpawnError};

pub(crate) struct Launched {
    pub(crate) child: Child,
    pub(crate) pipes: Pipes,
    pub(crate) feeder: Option<Feeder>,
    pub(crate) terminal: Option<Terminal>,
}

/// Must be called inside the run's runtime.
pub(crate) fn launch(mut command: Command) -> Result<Launched, SpawnError> {
    let cwd = command.get_cwd().map(folder).transpose()?;
    let program = program::find(&command)?;
    let environment = environment::entries(&command, cwd.as_deref())?;
    let stdin = std::mem::take(&mut command.stdin);
    let (input, pipes, [stdout, stderr], terminal) = if command.mode == Mode::Pty {
        let pty = Pty::open(command.size)?;
        let (input, pipes) =
            (OpenStdin::typed(stdin, &pty)?, Pipes::of_pty(pty.master.try_clone()?)?);
        let outputs = [pty.slave.try_clone()?, pty.slave.try_clone()?];
        (input, pipes, outputs, Some(Terminal::hold(pty)?))
    } else {
        let input = OpenStdin::open(stdin)?;
        let (pipes, outputs) = connect(command.mode)?;
        (input, pipes, outputs, None)
    };

    let mut exec = Exec {
        program: c_string(&program)?,
        argv: command.argv.iter().map(c_string).collect::<Result<_, _>>()?,
        environment: environment.iter().map(c_string).collect::<Result<_, _>>()?,
        cwd: cwd.as_ref().map(c_string).transpose()?,
        stdio: [input.child_end.as_fd(), stdout.as_fd(), stderr.as_fd()],
        terminal: terminal.is_some(),
    };
    let mut started = start(&exec, &pipes, command.guard)?;
    if started.as_ref().is_err_and(|failure| program::is_bare_script(&program, &failure.cause)) {
        exec.argv[0] = std::mem::replace(&mut exec.program, c"/bin/sh".into());
        exec.argv.insert(0, c"sh".into());
        started = start(&exec, &pipes, command.guard)?;
    }
    let child = started.map_err(|Failure { step, cause }| match step {
        Step::Setup => SpawnError::Setup(cause),
        Step::Cwd => SpawnError::Cwd { path: cwd.unwrap_or_default(), cause },
        Step::Exec => program::explain(program, cause),
    })?;
    // Our copies of the write ends close on return, or EOF would never come.
    Ok(Launched { child, pipes, feeder: input.feed()?, terminal })
}

/// Starts a command as its owner has set it up, in a process group of its own. Only its stderr is
/// ours to read. Must be called inside the run's runtime.
pub(crate) fn launch_server(
    mut command: std::process::Command,
) -> Result<(Launched, ServerPipes), SpawnError> {
    let (child_stdin, stdin) = io::pipe()?;
    let (stdout, child_stdout) = io::pipe()?;
    let (stderr, child_stderr) = io::pipe()?;
    let pipes = Pipes::of_stderr(stderr.into())?;
    command.stdin(child_stdin).stdout(child_stdout).stderr(child_stderr).process_group(0);
    let started = command.spawn().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => SpawnError::NotFound(command.get_program().into()),
        _ => program::explain(command.get_program().into(), cause),
    })?;
    let child = Child::direct(started.id().cast_signed())?;
    Ok((Launched { child, pipes, feeder: None, terminal: None }, ServerPipes { stdin, stdout }))
}

/// Makes our ends of the output, and the child's descriptors 1 and 2.
fn connect(mode: Mode) -> io::Result<(Pipes, [OwnedFd; 2])> {
    let (stdout, child_stdout) = io::pipe()?;
    let (stderr, child_stderr) = match mode {
        Mode::Pipes => io::pipe().map(|(reader, writer)| (Some(reader.into()), writer))?,
        Mode::Merged => (None, child_stdout.try_clone()?),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    Ok((Pipes::new(stdout.into(), stderr)?, [child_stdout.into(), child_stderr.into()]))
}

/// The outer error is ours; the inner one is from the new process.
fn start(exec: &Exec<'_>, pipes: &Pipes, guard: bool) -> io::Result<Result<Child, Failure>> {
    // Failures have a pipe of their own, since the child may exit with any code.
    let (mut failures, report) = io::pipe()?;
    let ready = exec.prepare(report.as_fd());
    let (pid, link) = if guard {
        let (ours, theirs) = UnixStream::pair()?;
        (calls::fork(|| reaper::main(&ready, &theirs, pipes.fds()))?, Some(ours))
    } else {
        (calls::fork(|| ready.exec())?, None)
    };
    drop(ready);
    drop(report);

    // EOF means that the program was executed, so its process group exists.
    let mut message = [0; Failure::BYTES];
    if let Err(error) = calls::await_input(&failures, START_WAIT) {
        // A reaper kills its child when the link closes.
        if link.is_none() {
            calls::kill(pid, libc::SIGKILL);
        }
        drop(link);
        abandon(pid);
        return Err(error);
    }
    if failures.read_exact(&mut message).is_ok() {
        drop(link);
        abandon(pid);
        return Ok(Err(Failure::decode(message)));
    }
    match link {
        Some(link) => Child::under_reaper(pid, link).map(Ok),
        None => Child::direct(pid).map(Ok),
    }
}

fn folder(path: &Path) -> Result<PathBuf, SpawnError> {
    // The trailing dot makes a file, or a folder that cannot be entered, fail here.
    let entered = std::fs::metadata(path).and_then(|_| std::fs::metadata(path.join(".")));
    entered
        .and_then(|_| path.canonicalize())
        .map_err(|cause| SpawnError::Cwd { path: path.into(), cause })
}

fn c_string(text: impl AsRef<OsStr>) -> Result<CString, SpawnError> {
    CString::new(text.as_ref().as_bytes()).map_err(|_| SpawnError::Nul)
}
