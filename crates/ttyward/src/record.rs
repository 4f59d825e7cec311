//! Gathers a run's record from its chunks and its outcome.

use std::collections::VecDeque;

use ttyward_capture::{Chunk, HeldSignals, Outcome, Retained, Running, SpawnError};
use ttyward_envelope::{End, Envelope, Origin, State};
#[cfg(feature = "screen")]
use ttyward_view::Stream;
use ttyward_view::{Budget, Inert, Kept};

use crate::archive::Archive;
use crate::pipeline::Stages;
#[cfg(feature = "screen")]
use crate::terminal::responder::Responder;
use crate::transcript::{self, STREAMS, Transcript};
use crate::{RecordCommand, Run, Text, fresh, secrets};

/// All that is known of the run so far.
pub(crate) struct Record {
    pub(crate) envelope: Envelope,
    budget: Budget,
    /// `None` once the streams have ended.
    transcript: Option<Transcript>,
    kept: [Kept; 2],
    pub(crate) ready: VecDeque<Text>,
    #[cfg(feature = "screen")]
    responder: Option<Responder>,
    archive: Archive,
}

impl Record {
    /// Records the run, and then starts its child.
    pub(crate) fn start(run: &Run) -> (Self, Option<Running>) {
        let stages = run.stages();
        let mut record = Self::new(run, &stages);
        let command =
            run.command.clone().size(stages.options.size.cols(), stages.options.size.rows());
        let running = command
            .spawn()
            .map_err(|error| record.not_started(&error, run.record_command, &stages))
            .ok();
        #[cfg(feature = "screen")]
        if let Some(input) = running.as_ref().and_then(Running::input) {
            record.responder = Some(Responder::new(input, &stages));
        }
        tracing::debug!(run = %record.envelope.run_id, started = running.is_some(), "run began");
        (record, running)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.transcript.is_some()
    }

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
        envelope.decision_id.clone_from(&run.decision_id);
        let on_pty = envelope.mode == ttyward_envelope::Mode::Pty;
        envelope.size =
            (on_pty || envelope.view == ttyward_view::View::Screen).then_some(stages.options.size);
        envelope.replies = on_pty.then(Default::default);
        let archive = Archive::begin(&run.destinations, &envelope);
        let transcript = Some(Transcript::new(stages, limits.retain));
        Self {
            envelope,
            budget: run.budget,
            transcript,
            kept: Default::default(),
            ready: VecDeque::new(),
            #[cfg(feature = "screen")]
            responder: None,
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

    pub(crate) fn wants_input(&self) -> bool {
        self.ready.is_empty() && self.transcript.is_some()
    }

    /// Takes the next chunk, or the end of both streams. With `live`, their text is also queued.
    pub(crate) fn read(&mut self, chunk: Option<Chunk>, live: bool) {
        let mut queue = |stream, text: &Inert| {
            if live && !text.is_empty() {
                self.ready.push_back(Text { stream, text: text.clone() });
            }
        };
        if let (Some(chunk), Some(transcript)) = (chunk, &mut self.transcript) {
            self.archive.spool(chunk.stream, chunk.untrusted_bytes());
            transcript.feed(chunk.stream, chunk.untrusted_bytes(), &mut queue);
            #[cfg(feature = "screen")]
            if let (Some(responder), Some(log)) = (&mut self.responder, &mut self.envelope.replies)
            {
                responder.answer(
                    chunk.untrusted_bytes(),
                    transcript.pipeline(chunk.stream).screen(),
                    log,
                );
            }
        } else if let Some(transcript) = self.transcript.take() {
            self.kept = transcript.finish(&mut self.envelope, &mut queue);
        }
    }

    pub(crate) fn complete(self, outcome: Option<Outcome>, held: Option<HeldSignals>) -> Envelope {
        let mut envelope = self.envelope;
        envelope.state = State::Finished;
        let raw = outcome.map(|outcome| note_outcome(&mut envelope, outcome)).unwrap_or_default();
        let was_interrupted = envelope.status.interrupted_by.is_some();
        let is_urgent = || was_interrupted || held.as_ref().is_some_and(HeldSignals::any);
        self.archive.finish(&mut envelope, &self.kept, raw, is_urgent);
        transcript::set_text(&mut envelope, &self.kept, self.budget);
        tracing::debug!(run = %envelope.run_id, outcome = %envelope.outcome(), "run ended");
        envelope
    }
}

#[cfg(feature = "screen")]
impl Record {
    pub(crate) fn screen(&mut self) -> Option<&mut ttyward_screen::Screen> {
        self.transcript.as_mut()?.pipeline(Stream::Stdout).screen()
    }

    pub(crate) fn snapshot(&mut self) -> Option<crate::Snapshot> {
        let pipeline = self.transcript.as_mut()?.pipeline(Stream::Stdout);
        let ttyward_screen::Snapshot {
            rows, size, cursor, offset, sequence_open, alternate, ..
        } = pipeline.screen()?.snapshot();
        let (text, findings) = pipeline.masked(&rows);
        Some(crate::Snapshot {
            text,
            findings: findings.list().to_vec(),
            size,
            cursor,
            offset,
            sequence_open,
            alternate,
        })
    }

    /// The envelope as it stands, with the lines that are final.
    pub(crate) fn so_far(&self, budget: Budget) -> Envelope {
        let mut envelope = self.envelope.clone();
        envelope.duration_ms = jiff::Timestamp::now()
            .duration_since(envelope.started_at)
            .as_millis()
            .try_into()
            .unwrap_or(0);
        transcript::set_text(
            &mut envelope,
            &self.transcript.as_ref().map(Transcript::so_far).unwrap_or_default(),
            budget,
        );
        envelope
    }

    pub(crate) fn resize(&mut self, size: ttyward_view::Size) {
        self.envelope.size = Some(size);
        if let Some(transcript) = &mut self.transcript {
            transcript.resize(size);
        }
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
