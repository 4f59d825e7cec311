//! A program on a terminal, which the host types into and watches.

mod frame;
mod key;
pub(crate) mod responder;
mod snapshot;
mod until;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use key::Key;
pub use snapshot::Snapshot;
use ttyward_capture::{Input, InputError, Running, Stopper};
use ttyward_envelope::{Envelope, RunId};
use ttyward_view::{Budget, Inert, Size};
use until::Condition;
pub use until::{Until, Waited};

use crate::Run;
use crate::run::recorder::RunRecorder;

/// How much of what scrolled off since the last input a wait can still match.
const MAX_RECENT: usize = 1 << 20;

/// A program on a pty, under the same limits, redaction and evidence as any run.
///
/// A thread reads the program's output all the time. Waiting blocks, so an async host calls it from
/// a blocking task. Dropping the terminal stops the program.
///
/// ```
/// use std::time::Duration;
/// use ttyward::{Run, Until};
///
/// let terminal = Run::new("sh").args(["-c", "printf 'Name? '; read name; echo \"Hi, $name\""]).terminal()?;
/// assert!(terminal.wait(&Until::text("Name?"), Duration::from_secs(60)).met);
/// terminal.send("Ada")?;
/// terminal.press(&"Enter".parse()?)?;
/// terminal.wait(&Until::exit(), Duration::from_secs(60));
/// assert_eq!(terminal.stop().stdout.text, "Name? Ada\nHi, Ada\n");
/// # Ok::<(), ttyward::TerminalError>(())
/// ```
pub struct Terminal {
    id: RunId,
    shared: Arc<(Mutex<State>, Condvar)>,
    input: Option<Input>,
    stopper: Stopper,
}

/// Why a terminal could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TerminalError {
    /// The program could not start. The envelope says why.
    #[error("{}", .0.outcome())]
    NotStarted(Box<Envelope>),
    /// The program has ended.
    #[error("the program has ended")]
    Ended,
    /// The program was started on pipes.
    #[error("the program has no terminal, so it takes no input")]
    NoPty,
    /// The program is not reading its input.
    #[error("the program has not read its input, and no more than 1 MiB can wait")]
    InputFull,
    /// No key has this name.
    #[error("unknown key `{0}`; try Enter, Tab, Escape, Up, PageDown, F1, C-c or M-x")]
    UnknownKey(Inert),
    /// The pattern is not a regular expression.
    #[error("bad pattern: {0}")]
    Pattern(Inert),
    /// The system gave no thread to read the program's output.
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
}

struct State {
    /// `None` once the output has ended.
    recorder: Option<RunRecorder>,
    last_screen: Snapshot,
    envelope: Option<Envelope>,
    /// Lines that scrolled off since the last input.
    recent: String,
    active: Instant,
}

impl State {
    fn snapshot(&mut self) -> Snapshot {
        self.recorder
            .as_mut()
            .and_then(RunRecorder::snapshot)
            .unwrap_or_else(|| self.last_screen.clone())
    }

    fn note_activity(&mut self) {
        self.active = Instant::now();
        self.recent.extend(
            self.recorder
                .iter_mut()
                .flat_map(|recorder| recorder.ready.drain(..))
                .map(|next| String::from(next.text)),
        );
        if self.recent.len() > MAX_RECENT {
            self.recent.drain(..self.recent.ceil_char_boundary(self.recent.len() - MAX_RECENT / 2));
        }
    }
}

fn lock(shared: &(Mutex<State>, Condvar)) -> MutexGuard<'_, State> {
    shared.0.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Terminal {
    pub(crate) fn start(run: &Run) -> Result<Self, TerminalError> {
        let (recorder, running) = RunRecorder::start(run);
        let Some(running) = running else {
            return Err(TerminalError::NotStarted(Box::new(recorder.complete(None, None))));
        };
        let (id, stopper, input) =
            (recorder.envelope.run_id.clone(), running.stopper(), running.input());
        let state = State {
            recorder: Some(recorder),
            last_screen: Snapshot::default(),
            envelope: None,
            recent: String::new(),
            active: Instant::now(),
        };
        let shared = Arc::new((Mutex::new(state), Condvar::new()));
        let pumped = Arc::clone(&shared);
        std::thread::Builder::new()
            .name("ttyward-terminal".into())
            .spawn(move || pump(running, &pumped))
            .map_err(TerminalError::Thread)?;
        Ok(Self { id, shared, input, stopper })
    }

    /// The run's identity.
    pub fn id(&self) -> &RunId {
        &self.id
    }

    /// Types `text` as it is.
    pub fn send(&self, text: &str) -> Result<(), TerminalError> {
        self.type_in(|_| text.into())
    }

    /// Presses a key.
    pub fn press(&self, key: &Key) -> Result<(), TerminalError> {
        self.type_in(|application_keys| key.bytes(application_keys))
    }

    fn type_in(&self, bytes: impl FnOnce(bool) -> Vec<u8>) -> Result<(), TerminalError> {
        let input = self.input.as_ref().ok_or(TerminalError::NoPty)?;
        let mut state = lock(&self.shared);
        let screen =
            state.recorder.as_mut().and_then(RunRecorder::screen).ok_or(TerminalError::Ended)?;
        input.send(&bytes(screen.application_keys())).map_err(input_error)?;
        state.recent.clear();
        state.note_activity();
        Ok(())
    }

    /// Changes the size of the screen, and tells the program.
    pub fn resize(&self, size: Size) -> Result<(), TerminalError> {
        let input = self.input.as_ref().ok_or(TerminalError::NoPty)?;
        let mut state = lock(&self.shared);
        state.recorder.as_mut().ok_or(TerminalError::Ended)?.resize(size);
        state.note_activity();
        input.resize(size.cols(), size.rows()).map_err(input_error)
    }

    /// What the screen shows now, or showed last.
    pub fn snapshot(&self) -> Snapshot {
        lock(&self.shared).snapshot()
    }

    /// Whether the program has ended.
    pub fn has_ended(&self) -> bool {
        lock(&self.shared).envelope.is_some()
    }

    /// The envelope of the run so far, with the lines that are final within `budget` and no findings
    /// yet. Once the output has ended it is the run's final one. A budget of 0 asks for no text.
    pub fn output_so_far(&self, budget: Budget) -> Envelope {
        let so_far = lock(&self.shared).recorder.as_ref().map(|recorder| recorder.so_far(budget));
        so_far.unwrap_or_else(|| self.final_envelope())
    }

    /// Blocks until something happens, the program ends, or `timeout` has passed.
    pub fn wait(&self, until: &Until, timeout: Duration) -> Waited {
        let began = Instant::now();
        let mut state = lock(&self.shared);
        if matches!(until.0, Condition::Exit) {
            state = self
                .shared
                .1
                .wait_timeout_while(state, timeout, |state| state.envelope.is_none())
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        loop {
            let (snapshot, ended) = (state.snapshot(), state.envelope.is_some());
            let mut pause = timeout.saturating_sub(began.elapsed());
            let out_of_time = pause.is_zero();
            let met = match until.0 {
                Condition::Exit => ended,
                Condition::Settled(quiet) => {
                    let left = quiet.saturating_sub(state.active.elapsed());
                    pause = if left.is_zero() { pause } else { pause.min(left) };
                    ended || (left.is_zero() && !snapshot.sequence_open)
                }
                _ => {
                    until.matches(&snapshot.text)
                        || until.matches(&snapshot.rejoined())
                        || until.matches(&state.recent)
                }
            };
            if met || ended || out_of_time {
                return Waited { met, ended, snapshot };
            }
            state =
                self.shared.1.wait_timeout(state, pause).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Stops the program if it is still running, and gives the run's envelope.
    pub fn stop(&self) -> Envelope {
        self.stopper.stop();
        self.final_envelope()
    }

    fn final_envelope(&self) -> Envelope {
        let mut state = lock(&self.shared);
        loop {
            if let Some(envelope) = &state.envelope {
                return envelope.clone();
            }
            state = self.shared.1.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl std::fmt::Debug for Terminal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Terminal").field("id", &self.id).finish_non_exhaustive()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}

fn input_error(error: InputError) -> TerminalError {
    if matches!(error, InputError::Full) { TerminalError::InputFull } else { TerminalError::Ended }
}

fn pump(mut running: Running, shared: &(Mutex<State>, Condvar)) {
    while let Some(chunk) = running.blocking_next() {
        let mut state = lock(shared);
        if let Some(recorder) = &mut state.recorder {
            recorder.read(Some(chunk), true);
        }
        state.note_activity();
        shared.1.notify_all();
    }
    let recorder = {
        let mut state = lock(shared);
        state.last_screen = state.snapshot();
        state.recorder.take()
    };
    let envelope = recorder.map(|mut recorder| {
        recorder.read(None, false);
        recorder.complete(Some(running.blocking_finish()), None)
    });
    lock(shared).envelope = envelope;
    shared.1.notify_all();
}
