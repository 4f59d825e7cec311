//! A run in progress.

use std::collections::VecDeque;

use ttyward_capture::{Chunk, Outcome, Retained, Running, SpawnError, Stopper};
use ttyward_envelope::{End, Envelope, Origin, RunId, State};
use ttyward_view::{Budget, Inert, Kept, Stream};

use crate::archive::Archive;
use crate::pipeline::Stages;
use crate::transcript::{self, STREAMS, Transcript};
use crate::{RecordCommand, Run, fresh, secrets};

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
    record: Record,
}

impl Session {
    pub(crate) fn start(run: &Run) -> Self {
        let stages = run.stages();
        let mut record = Record::new(run, &stages);
        let running = run
            .command
            .spawn()
            .map_err(|error| record.not_started(&error, run.record_command, &stages))
            .ok();
        tracing::debug!(run = %record.envelope.run_id, started = running.is_some(), "run began");
        Self { running, record }
    }

    /// The run's identity.
    pub fn id(&self) -> &RunId {
        &self.record.envelope.run_id
    }

    /// A handle that stops the child from elsewhere, unless it could not start.
    pub fn stopper(&self) -> Option<Stopper> {
        self.running.as_ref().map(Running::stopper)
    }

    /// The next text, or `None` once there is no more. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<Text> {
        while self.record.wants_input() {
            let chunk = self.running.as_mut()?.next().await;
            self.record.read(chunk, true);
        }
        self.record.ready.pop_front()
    }

    /// The next text, or `None` once there is no more. It blocks until then.
    pub fn blocking_next(&mut self) -> Option<Text> {
        while self.record.wants_input() {
            let chunk = self.running.as_mut()?.blocking_next();
            self.record.read(chunk, true);
        }
        self.record.ready.pop_front()
    }

    /// Waits for the run's end. The envelope has all text, read with `next` or not.
    pub async fn finish(mut self) -> Envelope {
        let Some(mut running) = self.running else { return self.record.complete(None) };
        while self.record.transcript.is_some() {
            self.record.read(running.next().await, false);
        }
        self.record.complete(Some(running.finish().await))
    }

    /// Blocks until the run's end. The envelope has all text, read with `blocking_next` or not.
    pub fn blocking_finish(mut self) -> Envelope {
        let Some(mut running) = self.running else { return self.record.complete(None) };
        while self.record.transcript.is_some() {
            self.record.read(running.blocking_next(), false);
        }
        self.record.complete(Some(running.blocking_finish()))
    }
}

/// All that is known of the run so far.
struct Record {
    envelope: Envelope,
    budget: Budget,
    /// `None` once the streams have ended.
    transcript: Option<Transcript>,
    kept: [Kept; 2],
    ready: VecDeque<Text>,
    archive: Archive,
}

impl Record {
    fn new(run: &Run, stages: &Stages) -> Self {
        let limits = run.command.get_limits();
        let mut envelope = fresh::envelope(Origin::Supervisor, stages);
        envelope.command = run.record_command.record(
            &run.command,
            stages.redactor.as_ref(),
            &mut envelope.redactions,
        );
        envelope.mode = run.command.get_mode();
        envelope.limits = Some(limits.clone());
        let archive = Archive::begin(&run.destinations, &envelope);
        let transcript = Some(Transcript::new(stages, limits.retain));
        Self {
            envelope,
            budget: run.budget,
            transcript,
            kept: Default::default(),
            ready: VecDeque::new(),
            archive,
        }
    }

    fn not_started(&mut self, error: &SpawnError, policy: RecordCommand, stages: &Stages) {
        let reason = if policy == RecordCommand::None {
            "the command could not start".to_owned()
        } else {
            error.to_string()
        };
        self.envelope.status.spawn_failure = Some(error.kind());
        self.envelope.status.spawn_error =
            Some(secrets::masked_field(reason, stages.redactor.as_ref()));
        for stream in STREAMS {
            let record = self.envelope.stream_mut(stream);
            (record.end, record.sha256) = (End::Eof, Some(fresh::sha256([])));
        }
    }

    fn wants_input(&self) -> bool {
        self.ready.is_empty() && self.transcript.is_some()
    }

    /// Takes the next chunk, or the end of both streams. With `live`, their text is also queued.
    fn read(&mut self, chunk: Option<Chunk>, live: bool) {
        let mut queue = |stream, text: &Inert| {
            if live && !text.is_empty() {
                self.ready.push_back(Text { stream, text: text.clone() });
            }
        };
        if let (Some(chunk), Some(transcript)) = (chunk, &mut self.transcript) {
            self.archive.spool(chunk.stream, chunk.untrusted_bytes());
            transcript.feed(chunk.stream, chunk.untrusted_bytes(), &mut queue);
        } else if let Some(transcript) = self.transcript.take() {
            self.kept = transcript.finish(&mut self.envelope, &mut queue);
        }
    }

    fn complete(self, outcome: Option<Outcome>) -> Envelope {
        let mut envelope = self.envelope;
        envelope.state = State::Finished;
        let raw = outcome.map(|outcome| note_outcome(&mut envelope, outcome)).unwrap_or_default();
        self.archive.finish(&mut envelope, &self.kept, raw);
        transcript::set_text(&mut envelope, &self.kept, self.budget);
        tracing::debug!(run = %envelope.run_id, outcome = %envelope.outcome(), "run ended");
        envelope
    }
}

/// Copies what the supervisor saw into the envelope, and gives the raw bytes.
fn note_outcome(envelope: &mut Envelope, outcome: Outcome) -> [Retained; 2] {
    envelope.duration_ms = u64::try_from(outcome.duration.as_millis()).unwrap_or(u64::MAX);
    envelope.status = outcome.status;
    envelope.status.interrupted_by = outcome.interrupted_by;
    envelope.containment = Some(outcome.containment);
    envelope.order = outcome.order;
    [(&mut envelope.stdout, outcome.stdout), (&mut envelope.stderr, outcome.stderr)].map(
        |(record, captured)| {
            (record.end, record.sha256) = (captured.end, Some(captured.sha256));
            captured.retained
        },
    )
}
