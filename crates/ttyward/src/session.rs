//! A run in progress.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use ttyward_capture::{Captured, Chunk, Outcome, Running, SpawnError, Stopper};
use ttyward_envelope::{End, Envelope, Origin, RunId, State};
use ttyward_view::{Budget, Findings, Focus, Inert, Keeper, Stream, one_line};

use crate::pipeline::{Pipeline, Summary};
use crate::{RecordCommand, Run};

const STREAMS: [Stream; 2] = [Stream::Stdout, Stream::Stderr];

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
    transcript: Transcript,
}

impl Session {
    pub(crate) fn start(run: &Run) -> Self {
        let mut transcript = Transcript::new(run);
        let running = run
            .command
            .spawn()
            .map_err(|error| transcript.not_started(&error, run.record_command))
            .ok();
        tracing::debug!(run = %transcript.envelope.run_id, started = running.is_some(), "run began");
        Self { running, transcript }
    }

    /// The run's identity.
    pub fn id(&self) -> &RunId {
        &self.transcript.envelope.run_id
    }

    /// A handle that stops the child from elsewhere, unless it could not start.
    pub fn stopper(&self) -> Option<Stopper> {
        self.running.as_ref().map(Running::stopper)
    }

    /// The next text, or `None` once there is no more. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<Text> {
        while self.transcript.wants_input() {
            let chunk = self.running.as_mut()?.next().await;
            self.transcript.read(chunk, true);
        }
        self.transcript.ready.pop_front()
    }

    /// The next text, or `None` once there is no more. It blocks until then.
    pub fn blocking_next(&mut self) -> Option<Text> {
        while self.transcript.wants_input() {
            let chunk = self.running.as_mut()?.blocking_next();
            self.transcript.read(chunk, true);
        }
        self.transcript.ready.pop_front()
    }

    /// Waits for the run's end. The envelope has all text, read with `next` or not.
    pub async fn finish(mut self) -> Envelope {
        let Some(mut running) = self.running else { return self.transcript.envelope };
        while self.transcript.is_open() {
            self.transcript.read(running.next().await, false);
        }
        self.transcript.complete(running.finish().await)
    }

    /// Blocks until the run's end. The envelope has all text, read with `blocking_next` or not.
    pub fn blocking_finish(mut self) -> Envelope {
        let Some(mut running) = self.running else { return self.transcript.envelope };
        while self.transcript.is_open() {
            self.transcript.read(running.blocking_next(), false);
        }
        self.transcript.complete(running.blocking_finish())
    }
}

/// The text of both streams, on its way into an envelope.
struct Transcript {
    envelope: Envelope,
    budget: Budget,
    /// Empty once the streams have ended.
    pipelines: Vec<Pipeline>,
    keepers: [Keeper; 2],
    findings: Findings,
    ready: VecDeque<Text>,
}

impl Transcript {
    fn new(run: &Run) -> Self {
        let limits = run.command.get_limits();
        let now =
            Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default();
        let mut envelope = Envelope::new(
            new_id(),
            Origin::Supervisor,
            run.record_command.record(&run.command),
            now,
        );
        envelope.mode = run.command.get_mode();
        envelope.view = run.options.view;
        envelope.limits = Some(limits.clone());
        envelope.budget_bytes = run.budget.bytes().map(|bytes| bytes as u64);
        Self {
            envelope,
            budget: run.budget,
            pipelines: STREAMS.map(|_| Pipeline::new(&run.options)).into(),
            keepers: STREAMS
                .map(|_| Keeper::new(usize::try_from(limits.retain).unwrap_or(usize::MAX))),
            findings: Findings::default(),
            ready: VecDeque::new(),
        }
    }

    fn not_started(&mut self, error: &SpawnError, policy: RecordCommand) {
        self.envelope.state = State::Finished;
        self.envelope.status.spawn_failure = Some(error.kind());
        self.envelope.status.spawn_error = Some(match policy {
            RecordCommand::None => "the command could not start".to_owned(),
            _ => one_line(error.to_string()).into(),
        });
        for stream in STREAMS {
            let record = self.envelope.stream_mut(stream);
            record.end = End::Eof;
            record.sha256 = Some(crate::hex(&Sha256::digest([])));
        }
    }

    fn is_open(&self) -> bool {
        !self.pipelines.is_empty()
    }

    fn wants_input(&self) -> bool {
        self.ready.is_empty() && self.is_open()
    }

    /// Takes the next chunk, or the end of both streams. With `live`, their text is also queued.
    fn read(&mut self, chunk: Option<Chunk>, live: bool) {
        let mut keep = |stream: Stream, text: &Inert| {
            self.keepers[stream as usize].push(text);
            if live && !text.is_empty() {
                self.ready.push_back(Text { stream, text: text.clone() });
            }
        };
        if let Some(chunk) = chunk {
            return self.pipelines[chunk.stream as usize]
                .feed(chunk.untrusted_bytes(), &mut |text| keep(chunk.stream, text));
        }
        for (stream, pipeline) in STREAMS.into_iter().zip(self.pipelines.drain(..)) {
            let Summary { record, findings } = pipeline.finish(&mut |text| keep(stream, text));
            *self.envelope.stream_mut(stream) = record;
            self.findings.merge(findings, Some(stream));
        }
    }

    fn complete(self, outcome: Outcome) -> Envelope {
        let mut envelope = self.envelope;
        let focus = if outcome.status.success() { Focus::Ends } else { Focus::Errors };
        let [stdout, stderr] = self.keepers.map(Keeper::finish);
        let excerpts = self.budget.share(&stdout, &stderr, focus);
        for (record, excerpt, captured) in [
            (&mut envelope.stdout, excerpts.0, outcome.stdout),
            (&mut envelope.stderr, excerpts.1, outcome.stderr),
        ] {
            let Captured { observed_bytes, end, sha256, retained, .. } = captured;
            (record.observed_bytes, record.retained_bytes) =
                (observed_bytes, retained.len() as u64);
            (record.end, record.sha256) = (end, Some(sha256));
            record.set_excerpt(excerpt, false);
        }
        envelope.state = State::Finished;
        envelope.duration_ms = u64::try_from(outcome.duration.as_millis()).unwrap_or(u64::MAX);
        envelope.status = outcome.status;
        envelope.status.interrupted_by = outcome.interrupted_by;
        envelope.risk = (&self.findings).into();
        envelope.containment = Some(outcome.containment);
        envelope.order = outcome.order;
        tracing::debug!(run = %envelope.run_id, outcome = %envelope.outcome(), "run ended");
        envelope
    }
}

fn new_id() -> RunId {
    let [bytes @ .., _, _] = getrandom::u64()
        .unwrap_or_else(|_| RandomState::new().hash_one(Timestamp::now()))
        .to_le_bytes();
    bytes.into()
}
