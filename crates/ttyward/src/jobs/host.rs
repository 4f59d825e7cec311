//! The process that holds one job, and answers for it.

use std::io::{self, BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use ttyward_view::Budget;

use super::messages::{Call, Ending, receive, send};
use super::{Action, Answer, JobError, JobStatus, Jobs, Request};
use crate::host::lock;
use crate::{Key, Look, Run, Terminal, TerminalError, Until, Waited};

/// How often a wait looks whether its caller is still there, and a host whether its job is idle.
const TICK: Duration = Duration::from_millis(250);
/// How long a caller may take to send its request, or to read its answer.
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_CALLERS: usize = 64;

/// The limits of a job, beside those of its run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostLimits {
    /// How many jobs may be open with it.
    pub max_terminals: usize,
    /// How long it may go with no output, no call and no `show`.
    pub idle: Duration,
    /// The most text in an answer.
    pub budget: Budget,
}

impl Default for HostLimits {
    fn default() -> Self {
        Self { max_terminals: 8, idle: Duration::from_secs(15 * 60), budget: Budget::default() }
    }
}

struct Host {
    terminal: Terminal,
    budget: Budget,
    /// Each call holds it for reading. It is true once no more are answered.
    is_closed: RwLock<bool>,
    /// The callers that were told of the end. They wait for ours.
    told: Mutex<Vec<UnixStream>>,
}

impl Jobs {
    /// Runs a job in this process, which should exit afterwards. `announce` gets the first screen.
    /// If it fails, nobody knows of the job, which is then stopped.
    pub fn host(
        &self,
        run: &Run,
        limits: &HostLimits,
        announce: impl FnOnce(&Answer) -> io::Result<()>,
    ) -> Result<(), JobError> {
        let starting = self.folder.lock()?;
        if self.folder.sweep(&starting)?.len() >= limits.max_terminals {
            return Err(JobError::TooMany(limits.max_terminals));
        }
        let terminal = run.terminal()?;
        let id = terminal.id().to_string();
        let listener = self.folder.listen(&id).inspect_err(|_| _ = terminal.stop())?;
        // The reaper was forked with this file open, so closing it would not be enough.
        starting.unlock()?;

        let host = Arc::new(Host {
            terminal,
            budget: limits.budget,
            is_closed: false.into(),
            told: Mutex::default(),
        });
        let serving = Arc::clone(&host);
        let is_serving = thread::Builder::new().spawn(move || serving.serve(&listener)).is_ok();
        host.terminal.wait(&Until::settled(Terminal::QUIET), Terminal::SETTLING);
        let run = host.terminal.output_so_far(Budget::Bytes(0));
        let first = Answer::of(&run, host.terminal.frame(false, host.budget, None), None);
        if !is_serving || announce(&first).is_err() {
            host.terminal.stop();
        }
        while !host.terminal.has_ended_within(TICK) {
            if host.terminal.is_idle_for(limits.idle) {
                host.terminal.stop_as_idle();
            }
        }

        let mut is_closed = host.is_closed.write().unwrap_or_else(PoisonError::into_inner);
        let ending =
            Ending { unread: host.terminal.unread_ranges(), budget_bytes: host.budget.bytes() };
        self.folder.leave_ending(&id, &ending);
        self.folder.remove_socket(&id);
        *is_closed = true;
        Ok(())
    }
}

impl Host {
    fn serve(self: Arc<Self>, listener: &UnixListener) {
        for caller in listener.incoming() {
            while Arc::strong_count(&self) > MOST_CALLERS {
                thread::sleep(TICK);
            }
            let host = Arc::clone(&self);
            match caller {
                Ok(caller) => _ = thread::Builder::new().spawn(move || host.take_call(caller)),
                Err(_) => thread::sleep(TICK),
            }
        }
    }

    fn take_call(&self, caller: UnixStream) -> io::Result<()> {
        caller.set_read_timeout(Some(PATIENCE))?;
        caller.set_write_timeout(Some(PATIENCE))?;
        let call = receive(&mut BufReader::new(&caller))?;
        let is_closed = self.is_closed.read().unwrap_or_else(PoisonError::into_inner);
        let request = match call.filter(|_| !*is_closed) {
            Some(Call::Request(request)) => request,
            Some(Call::Status) => return send(&caller, &JobStatus::of(&self.terminal)),
            None => return Ok(()),
        };
        let outcome = self.act(&request, &caller);
        // What a caller that has gone would be given stays new for the next.
        if has_gone(&caller) {
            return Ok(());
        }
        let answer =
            outcome.map(|met| self.answer(&request, met)).map_err(|error| error.to_string());
        send(&caller, &answer)?;
        if answer.is_ok_and(|answer| answer.ended) {
            lock(&self.told).push(caller);
        }
        Ok(())
    }

    /// For a wait, it says whether that was met.
    fn act(&self, request: &Request, caller: &UnixStream) -> Result<Option<bool>, TerminalError> {
        let terminal = &self.terminal;
        match &request.action {
            Action::Send { text, keys } => {
                let keys = keys.iter().map(|name| name.parse()).collect::<Result<Vec<Key>, _>>()?;
                terminal.send(text)?;
                keys.iter().try_for_each(|key| terminal.press(key))?;
                terminal.wait(&Until::settled(Terminal::QUIET), Terminal::SETTLING);
            }
            Action::Wait { text, pattern, exit, timeout } => {
                let until = Until::one_of(text.as_deref(), pattern.as_deref(), *exit)?;
                let (until, began) = (until.only_new(request.only_new), Instant::now());
                loop {
                    let waited =
                        terminal.wait(&until, timeout.saturating_sub(began.elapsed()).min(TICK));
                    if waited.met || waited.ended || began.elapsed() >= *timeout || has_gone(caller)
                    {
                        return Ok(Some(waited.met));
                    }
                }
            }
            Action::Stop => _ = terminal.stop(),
            Action::Snapshot => {}
        }
        Ok(None)
    }

    fn answer(&self, request: &Request, met: Option<bool>) -> Answer {
        let Request { only_new, brief, .. } = *request;
        let is_stop = matches!(request.action, Action::Stop);
        let look = Look {
            only_new,
            brief,
            budget: self.budget,
            note: met.map(Waited::note),
            history: is_stop,
        };
        // If it ends after this, the next answer tells of that, and has the last lines.
        let run = self.terminal.output_so_far(Budget::Bytes(0));
        let text = self.terminal.look(&look);
        Answer::of(&run, if is_stop && !only_new { run.frame().to_string() } else { text }, met)
    }
}

/// A caller sends nothing after its request, so anything but silence is its end.
fn has_gone(mut caller: &UnixStream) -> bool {
    let read = caller.set_nonblocking(true).and_then(|()| caller.read(&mut [0]));
    _ = caller.set_nonblocking(false);
    !read.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}
