//! A program on a terminal, which the host types into and watches.

mod key;
pub(crate) mod responder;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use key::Key;
use regex::{Regex, RegexBuilder};
use ttyward_capture::{Input, InputError, Running, Stopper};
use ttyward_envelope::{Envelope, RunId};
use ttyward_view::{Budget, Focus, Inert, Kept, Size};

use crate::record::Record;
use crate::{Run, pattern_fault};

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

/// What the screen shows at one moment, with secrets masked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The rows as they stand, without trailing blanks.
    pub text: Inert,
    /// The screen's size.
    pub size: Size,
    /// The cursor's column and row, from 0.
    pub cursor: (u16, u16),
    /// How many bytes of output had been read.
    pub offset: u64,
    /// Those bytes stopped inside a sequence or a character.
    pub sequence_open: bool,
    /// A full-screen program has its own screen up.
    pub alternate: bool,
    /// What the scan finds in the rows, by row.
    pub findings: Vec<ttyward_view::Finding>,
}

impl Snapshot {
    /// The rows, cut to a budget.
    pub fn text_within(&self, budget: Budget) -> Inert {
        Kept::from(self.text.clone()).excerpt(budget, Focus::Ends).text
    }
}

/// What to wait for.
#[derive(Clone, Debug)]
pub struct Until(Condition);

#[derive(Clone, Debug)]
enum Condition {
    Text(String),
    Pattern(Regex),
    Settled(Duration),
    Exit,
}

/// How a wait ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Waited {
    /// What was waited for happened. If not, the time ran out or the program ended.
    pub met: bool,
    /// The program has ended.
    pub ended: bool,
    /// The screen at that moment.
    pub snapshot: Snapshot,
}

impl Until {
    /// `text` is on the screen, or has scrolled off since the last input. Its trailing blanks do
    /// not count, as the screen's are trimmed.
    pub fn text(text: &str) -> Self {
        Self(Condition::Text(text.trim_end().to_owned()))
    }

    /// The same for a regular expression, in which `^` and `$` match at each row.
    pub fn pattern(pattern: &str) -> Result<Self, TerminalError> {
        let regex = RegexBuilder::new(pattern).multi_line(true).build();
        regex
            .map(|regex| Self(Condition::Pattern(regex)))
            .map_err(|error| TerminalError::Pattern(pattern_fault(&error)))
    }

    /// There has been no output and no input for this long, and no sequence is open.
    pub fn settled(quiet: Duration) -> Self {
        Self(Condition::Settled(quiet))
    }

    /// The program has ended.
    pub fn exit() -> Self {
        Self(Condition::Exit)
    }

    fn matches(&self, text: &str) -> bool {
        match &self.0 {
            Condition::Text(wanted) => text.contains(wanted),
            Condition::Pattern(regex) => regex.is_match(text),
            Condition::Settled(_) | Condition::Exit => false,
        }
    }
}

struct State {
    /// `None` once the output has ended.
    record: Option<Record>,
    last_screen: Snapshot,
    envelope: Option<Envelope>,
    /// Lines that scrolled off since the last input.
    recent: String,
    active: Instant,
}

impl State {
    fn snapshot(&mut self) -> Snapshot {
        self.record.as_mut().and_then(Record::snapshot).unwrap_or_else(|| self.last_screen.clone())
    }

    fn note_activity(&mut self) {
        self.active = Instant::now();
        self.recent.extend(
            self.record
                .iter_mut()
                .flat_map(|record| record.ready.drain(..))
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
        let (record, running) = Record::start(run);
        let Some(running) = running else {
            return Err(TerminalError::NotStarted(Box::new(record.complete(None, None))));
        };
        let (id, stopper, input) =
            (record.envelope.run_id.clone(), running.stopper(), running.input());
        let state = State {
            record: Some(record),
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
        let screen = state.record.as_mut().and_then(Record::screen).ok_or(TerminalError::Ended)?;
        input.send(&bytes(screen.application_keys())).map_err(input_error)?;
        state.recent.clear();
        state.note_activity();
        Ok(())
    }

    /// Changes the size of the screen, and tells the program.
    pub fn resize(&self, size: Size) -> Result<(), TerminalError> {
        let input = self.input.as_ref().ok_or(TerminalError::NoPty)?;
        let mut state = lock(&self.shared);
        state.record.as_mut().ok_or(TerminalError::Ended)?.resize(size);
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
    /// yet. Once the output has ended it is the run's final one.
    pub fn output_so_far(&self, budget: Budget) -> Envelope {
        let so_far = lock(&self.shared).record.as_ref().map(|record| record.so_far(budget));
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
                        || until.matches(&rejoined(&snapshot))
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

impl Drop for Terminal {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}

/// The rows, with each that is full joined to the next.
fn rejoined(snapshot: &Snapshot) -> String {
    let is_full = |row: &str| row.chars().count() == usize::from(snapshot.size.cols());
    snapshot.text.lines().flat_map(|row| [row, if is_full(row) { "" } else { "\n" }]).collect()
}

fn input_error(error: InputError) -> TerminalError {
    if matches!(error, InputError::Full) { TerminalError::InputFull } else { TerminalError::Ended }
}

fn pump(mut running: Running, shared: &(Mutex<State>, Condvar)) {
    while let Some(chunk) = running.blocking_next() {
        let mut state = lock(shared);
        if let Some(record) = &mut state.record {
            record.read(Some(chunk), true);
        }
        state.note_activity();
        shared.1.notify_all();
    }
    let record = {
        let mut state = lock(shared);
        state.last_screen = state.snapshot();
        state.record.take()
    };
    let envelope = record.map(|mut record| {
        record.read(None, false);
        record.complete(Some(running.blocking_finish()), None)
    });
    lock(shared).envelope = envelope;
    shared.1.notify_all();
}
