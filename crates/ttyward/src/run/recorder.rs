//! Gathers a run's record from its chunks and its outcome.

use std::collections::VecDeque;

use ttyward_capture::{Chunk, HeldSignals, Outcome, Retained, Running, SpawnError};
use ttyward_core::fields::masked_field;
use ttyward_core::{PipelineConfig, Streams};
use ttyward_envelope::{End, Envelope, Mode, Origin, State};
use ttyward_view::{Budget, Inert, Kept, Selection, Stream, View};

use super::archive::Archive;
use super::{RecordCommand, Run, Text};
use crate::host::ids;
#[cfg(feature = "screen")]
use crate::terminal::responder::Responder;

/// All that is known of the run so far.
pub(crate) struct RunRecorder {
    pub(crate) envelope: Envelope,
    budget: Budget,
    selection: Selection,
    /// How much text the caller took as it came.
    streamed_bytes: u64,
    /// `None` once the streams have ended.
    streams: Option<Streams>,
    kept: [Kept; 2],
    pub(crate) ready: VecDeque<Text>,
    #[cfg(feature = "screen")]
    responder: Option<Responder>,
    archive: Archive,
}

impl RunRecorder {
    /// Records the run, and then starts its child.
    pub(crate) fn start(run: &Run) -> (Self, Option<Running>) {
        let config = run.pipeline_config();
        let mut recorder = Self::new(run, &config);
        let command =
            run.command.clone().size(config.options.size.cols(), config.options.size.rows());
        let running = command
            .spawn()
            .map_err(|error| recorder.not_started(&error, run.record_command, &config))
            .ok();
        #[cfg(feature = "screen")]
        if let Some(input) = running.as_ref().and_then(Running::input) {
            recorder.responder = Some(Responder::new(input, &config));
        }
        tracing::debug!(run = %recorder.envelope.run_id, started = running.is_some(), "run began");
        (recorder, running)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.streams.is_some()
    }

    fn new(run: &Run, config: &PipelineConfig) -> Self {
        let limits = run.command.get_limits();
        let mut envelope = ids::new_envelope(Origin::Supervisor, config.view());
        envelope.command = run.record_command.record(
            &run.command,
            config.rules.redactor.as_ref(),
            &mut envelope.redactions,
        );
        envelope.mode = run.command.get_mode();
        envelope.limits = Some(limits.clone());
        envelope.decision_id.clone_from(&run.decision_id);
        let on_pty = envelope.mode == Mode::Pty;
        envelope.size = (on_pty || envelope.view == View::Screen).then_some(config.options.size);
        envelope.replies = on_pty.then(Default::default);
        let archive = Archive::begin(&run.destinations, &envelope);
        let streams = Some(Streams::new(config.clone(), limits.retain));
        Self {
            envelope,
            budget: run.budget,
            selection: run.selection.clone(),
            streamed_bytes: 0,
            streams,
            kept: Default::default(),
            ready: VecDeque::new(),
            #[cfg(feature = "screen")]
            responder: None,
            archive,
        }
    }

    fn not_started(&mut self, error: &SpawnError, policy: RecordCommand, config: &PipelineConfig) {
        let reason = if policy == RecordCommand::None {
            "the command could not start".to_owned()
        } else {
            error.to_string()
        };
        self.envelope.status.spawn_failure = Some(error.kind());
        self.envelope.status.spawn_error =
            Some(masked_field(reason, config.rules.redactor.as_ref()));
        for stream in Stream::BOTH {
            let record = self.envelope.stream_mut(stream);
            record.end = End::Eof;
            record.sha256 = Some(ids::sha256([]));
        }
    }

    pub(crate) fn wants_input(&self) -> bool {
        self.ready.is_empty() && self.streams.is_some()
    }

    /// Takes the next chunk, or the end of both streams. With `live`, their text is also queued.
    pub(crate) fn read(&mut self, chunk: Option<Chunk>, live: bool) {
        let mut queue = |stream, text: &Inert| {
            if live && !text.is_empty() {
                self.streamed_bytes += text.len() as u64;
                self.ready.push_back(Text { stream, text: text.clone() });
            }
        };
        if let (Some(chunk), Some(streams)) = (chunk, &mut self.streams) {
            self.archive.spool(chunk.stream, chunk.untrusted_bytes());
            streams.feed(chunk.stream, chunk.untrusted_bytes(), &mut queue);
            #[cfg(feature = "screen")]
            if let (Some(responder), Some(log)) = (&mut self.responder, &mut self.envelope.replies)
            {
                responder.answer(
                    chunk.untrusted_bytes(),
                    streams.pipeline(chunk.stream).screen(),
                    log,
                );
            }
        } else if let Some(streams) = self.streams.take() {
            self.kept = streams.finish(&mut self.envelope, &mut queue);
        }
    }

    pub(crate) fn complete(self, outcome: Option<Outcome>, held: Option<HeldSignals>) -> Envelope {
        let mut envelope = self.envelope;
        envelope.state = State::Finished;
        let raw = outcome.map(|outcome| note_outcome(&mut envelope, outcome)).unwrap_or_default();
        let was_interrupted = envelope.status.interrupted_by.is_some();
        let is_urgent = || was_interrupted || held.as_ref().is_some_and(HeldSignals::any);
        let excerpts =
            self.selection.excerpts(self.kept.each_ref(), self.budget, &envelope.risk.findings);
        envelope.given_bytes = Some(match self.budget {
            // The caller wants no text at the end, having had it all along.
            Budget::Bytes(0) => self.streamed_bytes,
            _ => excerpts.iter().map(|excerpt| excerpt.text.len() as u64).sum(),
        });
        self.archive.finish(&mut envelope, &self.kept, raw, is_urgent);
        envelope.set_text(excerpts, self.budget, &self.selection);
        tracing::debug!(run = %envelope.run_id, outcome = %envelope.outcome(), "run ended");
        envelope
    }
}

#[cfg(feature = "screen")]
impl RunRecorder {
    pub(crate) fn screen(&mut self) -> Option<&mut ttyward_screen::Screen> {
        self.streams.as_mut()?.pipeline(Stream::Stdout).screen()
    }

    pub(crate) fn snapshot(&mut self) -> Option<crate::Snapshot> {
        let pipeline = self.streams.as_mut()?.pipeline(Stream::Stdout);
        let ttyward_screen::Snapshot {
            rows, size, cursor, offset, sequence_open, alternate, ..
        } = pipeline.screen()?.snapshot();
        let (text, findings) = pipeline.masked_rows(rows);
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

    /// The envelope as it stands, with the lines that are final. Copying them takes long, so that
    /// is not done for a budget of nothing.
    pub(crate) fn so_far(&self, budget: Budget) -> Envelope {
        let mut envelope = self.envelope.clone();
        envelope.duration_ms = ttyward_envelope::now()
            .duration_since(envelope.started_at)
            .as_millis()
            .try_into()
            .unwrap_or(0);
        if let Some(streams) = self.streams.as_ref().filter(|_| budget != Budget::Bytes(0)) {
            envelope.select_text(&streams.kept_so_far(), budget, &self.selection);
        }
        envelope
    }

    pub(crate) fn resize(&mut self, size: ttyward_view::Size) {
        self.envelope.size = Some(size);
        if let Some(streams) = &mut self.streams {
            streams.pipeline(Stream::Stdout).resize(size);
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
            record.end = captured.end;
            record.sha256 = Some(captured.sha256);
            captured.retained
        },
    )
}
