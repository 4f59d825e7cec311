//! A run in progress.

use ttyward_capture::{Chunk, HeldSignals, Running, Stopper};
use ttyward_envelope::{Envelope, RunId};
use ttyward_view::{Inert, Stream};

use super::Run;
use super::recorder::RunRecorder;

/// Cleaned text, as it became final. It is whole lines, unless a line is very long or the last.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Text {
    /// Where it came from.
    pub stream: Stream,
    /// The text, which no budget has cut.
    pub text: Inert,
}

/// A run in progress. Dropping it stops the child.
///
/// ```
/// let mut session = ttyward::Run::new("echo").args(["hi"]).start();
/// while let Some(next) = session.blocking_next() {
///     print!("{}", next.text);
/// }
/// assert_eq!(session.blocking_finish().exit_code(), 0);
/// ```
pub struct Session {
    running: Option<Running>,
    recorder: RunRecorder,
    forwards_signals: bool,
    /// Set once the output has ended.
    held: Option<HeldSignals>,
}

impl Session {
    pub(crate) fn start(run: &Run) -> Self {
        let (recorder, running) = RunRecorder::start(run);
        Self { running, recorder, forwards_signals: run.command.get_forward_signals(), held: None }
    }

    /// The run's own handlers go when it ends, and a signal that comes then, as while the store is
    /// waited for, must not cost the result. Before the end, signals are not held while the caller
    /// has text to print, since that may block for good.
    fn hold_signals(&mut self) -> Option<HeldSignals> {
        self.held.take().or_else(|| self.forwards_signals.then(HeldSignals::new)?.ok())
    }

    fn take(&mut self, chunk: Option<Chunk>, held: Option<HeldSignals>) {
        let has_ended = chunk.is_none();
        self.recorder.read(chunk, true);
        self.held = held.filter(|held| has_ended && (self.recorder.ready.is_empty() || held.any()));
    }

    /// The run's identity.
    pub fn id(&self) -> &RunId {
        &self.recorder.envelope.run_id
    }

    /// A handle that stops the child from elsewhere, unless it could not start.
    pub fn stopper(&self) -> Option<Stopper> {
        self.running.as_ref().map(Running::stopper)
    }

    /// The next text, or `None` once there is no more. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<Text> {
        while self.recorder.wants_input() {
            let held = self.hold_signals();
            let chunk = self.running.as_mut()?.next().await;
            self.take(chunk, held);
        }
        self.recorder.ready.pop_front()
    }

    /// The next text, or `None` once there is no more. It blocks until then.
    pub fn blocking_next(&mut self) -> Option<Text> {
        while self.recorder.wants_input() {
            let held = self.hold_signals();
            let chunk = self.running.as_mut()?.blocking_next();
            self.take(chunk, held);
        }
        self.recorder.ready.pop_front()
    }

    /// Waits for the run's end. The envelope has all text, read with `next` or not.
    pub async fn finish(mut self) -> Envelope {
        let held = self.hold_signals();
        let Some(mut running) = self.running else { return self.recorder.complete(None, held) };
        while self.recorder.is_open() {
            self.recorder.read(running.next().await, false);
        }
        self.recorder.complete(Some(running.finish().await), held)
    }

    /// Blocks until the run's end. The envelope has all text, read with `blocking_next` or not.
    pub fn blocking_finish(mut self) -> Envelope {
        let held = self.hold_signals();
        let Some(mut running) = self.running else { return self.recorder.complete(None, held) };
        while self.recorder.is_open() {
            self.recorder.read(running.blocking_next(), false);
        }
        self.recorder.complete(Some(running.blocking_finish()), held)
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").field("id", self.id()).finish_non_exhaustive()
    }
}
