//! A program on a terminal, which the host types into and watches.

mod echo;
mod frame;
mod key;
pub(crate) mod responder;
mod snapshot;
mod state;
mod unread;
mod until;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use frame::Look;
pub use key::Key;
pub use snapshot::Snapshot;
use state::State;
use ttyward_capture::{Input, InputError, Running, Stopper};
use ttyward_envelope::{Envelope, RunId, StoppedBy};
use ttyward_view::{Budget, Inert, Selection, Size};
use until::Condition;
pub use until::{Until, Waited};
#[cfg(feature = "jobs")]
pub(crate) use {frame::news_frame, state::News};

use crate::run::recorder::RunRecorder;
use crate::{Run, Scanner};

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
    selection: Selection,
    scanner: Option<Scanner>,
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
    /// A wait was given more than one thing to wait for.
    #[error("give one of `text`, `pattern` and `exit`")]
    ManyConditions,
}

fn lock(shared: &(Mutex<State>, Condvar)) -> MutexGuard<'_, State> {
    crate::host::lock(&shared.0)
}

impl Terminal {
    /// How long a screen must stay the same to count as settled after a start or an input.
    pub const QUIET: Duration = Duration::from_millis(300);
    /// How long that is waited for.
    pub const SETTLING: Duration = Duration::from_secs(2);

    pub(crate) fn start(run: &Run) -> Result<Self, TerminalError> {
        let (recorder, running) = RunRecorder::start(run);
        let Some(running) = running else {
            return Err(TerminalError::NotStarted(Box::new(recorder.complete(None, None))));
        };
        let (id, stopper, input) =
            (recorder.envelope.run_id.clone(), running.stopper(), running.input());
        let selection = recorder.selection.clone();
        let shared = Arc::new((Mutex::new(State::new(recorder)), Condvar::new()));
        let pumped = Arc::clone(&shared);
        std::thread::Builder::new()
            .name("ttyward-terminal".into())
            .spawn(move || pump(running, &pumped))
            .map_err(TerminalError::Thread)?;
        Ok(Self {
            id,
            shared,
            input,
            stopper,
            selection,
            scanner: run.pipeline_config().rules.scanner,
        })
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
        let keys = state.recorder.as_ref().and_then(RunRecorder::application_keys);
        let bytes = bytes(keys.ok_or(TerminalError::Ended)?);
        input.send(&bytes).map_err(input_error)?;
        // A key that is a sequence has no echo that could be known.
        if !bytes.first().is_some_and(|&first| first < b' ' && first != b'\r' && first != b'\n') {
            state.typed.push(&String::from_utf8_lossy(&bytes));
        }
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

    /// Waits for the end. Unlike [`wait`](Self::wait), it does not count as a use.
    pub(crate) fn has_ended_within(&self, timeout: Duration) -> bool {
        let waited = self
            .shared
            .1
            .wait_timeout_while(lock(&self.shared), timeout, |it| it.envelope.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.envelope.is_some()
    }

    /// The envelope of the run so far, with the lines that are final within `budget` and no findings
    /// yet. Once the output has ended it is the run's final one. A budget of 0 asks for no text.
    pub fn output_so_far(&self, budget: Budget) -> Envelope {
        let so_far = lock(&self.shared)
            .recorder
            .as_ref()
            .map(|recorder| recorder.so_far(budget, &self.selection, false));
        so_far.unwrap_or_else(|| self.final_envelope())
    }

    /// Blocks until something happens, the program ends, or `timeout` has passed.
    pub fn wait(&self, until: &Until, timeout: Duration) -> Waited {
        let began = Instant::now();
        if matches!(until.0.condition, Condition::Exit) {
            self.has_ended_within(timeout);
        }
        let mut state = lock(&self.shared);
        loop {
            let (snapshot, ended) = (state.snapshot(), state.envelope.is_some());
            let mut pause = timeout.saturating_sub(began.elapsed());
            let out_of_time = pause.is_zero();
            let met = match until.0.condition {
                Condition::Exit => ended,
                Condition::Settled(quiet) => {
                    let left = quiet.saturating_sub(state.active.elapsed());
                    pause = if left.is_zero() { pause } else { pause.min(left) };
                    let has_answer = || !state.unseen_answer(&snapshot).trim().is_empty();
                    ended
                        || left.is_zero()
                            && !snapshot.sequence_open
                            && (!until.0.only_new || has_answer())
                }
                _ if until.0.only_new => {
                    // A screen does not keep the blank that ends a prompt.
                    let answer = state.unseen_answer(&snapshot);
                    until.matches(&answer)
                        || until.matches(&format!("{} ", answer.trim_end_matches('\n')))
                }
                _ => {
                    until.matches(&snapshot.text)
                        || until.matches(&snapshot.rejoined())
                        || until.matches(&state.recent)
                        || self.input.is_none()
                            && state.pending().iter().any(|text| until.matches(text))
                }
            };
            if met || ended || out_of_time {
                state.used = Instant::now();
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

    /// Whether nothing has been printed, typed, waited for or shown for this long.
    pub fn is_idle_for(&self, time: Duration) -> bool {
        let state = lock(&self.shared);
        let is_idle = state.active.max(state.used).elapsed() >= time;
        drop(state);
        #[cfg(feature = "store")]
        let is_idle = is_idle
            && self
                .saver()
                .and_then(|saver| saver.last_read())
                .is_none_or(|read| read.elapsed().unwrap_or_default() >= time);
        is_idle
    }

    /// Like [`stop`](Self::stop), and the run's status gives an idle timeout as the reason.
    pub fn stop_as_idle(&self) -> Envelope {
        lock(&self.shared).is_stopped_as_idle = true;
        self.stop()
    }

    /// Saves the text so far for a reader, who would otherwise wait for the next save.
    #[cfg(feature = "store")]
    pub fn save(&self) {
        if let Some(saver) = self.saver() {
            saver.save(false);
        }
        lock(&self.shared).used = Instant::now();
    }

    #[cfg(feature = "store")]
    fn saver(&self) -> Option<Arc<crate::run::progress::Saver>> {
        Some(Arc::clone(&lock(&self.shared).recorder.as_ref()?.progress.as_ref()?.saver))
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
    let recorder = lock(shared).end_output();
    let mut outcome = running.blocking_finish();
    if lock(shared).is_stopped_as_idle && outcome.status.stopped_by == Some(StoppedBy::Cancelled) {
        outcome.status.stopped_by = Some(StoppedBy::IdleTimeout);
    }
    let envelope = recorder.map(|recorder| recorder.complete(Some(outcome), None));
    lock(shared).envelope = envelope;
    shared.1.notify_all();
}
