//! Gathers a run's record from its chunks and its outcome.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ttyward_capture::{Chunk, HeldSignals, Outcome, Retained, Running, SpawnError};
use ttyward_core::fields::masked_field;
use ttyward_core::{PipelineConfig, Streams};
use ttyward_envelope::{End, Envelope, Mode, Origin, State};
use ttyward_view::{Budget, Inert, Kept, Selection, Stream, View};

use super::archive::Archive;
#[cfg(feature = "store")]
use super::progress::Progress;
use super::{RecordCommand, Run, Text};
use crate::host::{ids, lock};
#[cfg(feature = "screen")]
use crate::terminal::responder::Responder;

/// `None` once the streams have ended. The thread that saves progress reads them too.
pub(crate) type SharedStreams = Arc<Mutex<Option<Streams>>>;

/// All that is known of the run so far.
pub(crate) struct RunRecorder {
    pub(crate) envelope: Envelope,
    budget: Budget,
    pub(crate) selection: Selection,
    /// How much text the caller took as it came.
    streamed_bytes: u64,
    pub(crate) streams: SharedStreams,
    pub(crate) kept: [Kept; 2],
    pub(crate) ready: VecDeque<Text>,
    #[cfg(feature = "screen")]
    responder: Option<Responder>,
    #[cfg(feature = "store")]
    pub(crate) progress: Option<Progress>,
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
        #[cfg(feature = "store")]
        if running.is_some()
            && let Some(recording) = recorder.archive.recording()
        {
            let (envelope, streams) = (recorder.envelope.clone(), Arc::clone(&recorder.streams));
            let store = run.destinations.store.clone();
            recorder.progress =
                store.map(|store| Progress::start(store, recording, envelope, streams));
        }
        tracing::debug!(run = %recorder.envelope.run_id, started = running.is_some(), "run began");
        (recorder, running)
    }

    pub(crate) fn is_open(&self) -> bool {
        lock(&self.streams).is_some()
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
        let streams = Arc::new(Mutex::new(Some(Streams::new(config.clone(), limits.retain))));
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
            #[cfg(feature = "store")]
            progress: None,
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
        self.ready.is_empty() && self.is_open()
    }

    /// Takes the next chunk, or the end of both streams. With `live`, their text is also queued.
    pub(crate) fn read(&mut self, chunk: Option<Chunk>, live: bool) {
        let mut queue = |stream, text: &Inert| {
            if live && !text.is_empty() {
                self.streamed_bytes += text.len() as u64;
                self.ready.push_back(Text { stream, text: text.clone() });
            }
        };
        let mut streams = lock(&self.streams);
        if let (Some(chunk), Some(streams)) = (chunk, &mut *streams) {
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
        } else if let Some(streams) = streams.take() {
            self.kept = streams.finish(&mut self.envelope, &mut queue);
        }
    }

    pub(crate) fn complete(self, outcome: Option<Outcome>, held: Option<HeldSignals>) -> Envelope {
        #[cfg(feature = "store")]
        drop(self.progress);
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
    /// Whether the program wants the application form of the cursor keys, if it has a screen.
    pub(crate) fn application_keys(&self) -> Option<bool> {
        Some(lock(&self.streams).as_mut()?.pipeline(Stream::Stdout).screen()?.application_keys())
    }

    pub(crate) fn snapshot(&self) -> Option<crate::Snapshot> {
        let mut streams = lock(&self.streams);
        let pipeline = streams.as_mut()?.pipeline(Stream::Stdout);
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

    /// The envelope as it stands, with the lines that are final, or `with_pending` all text. Copying
    /// that takes long, so it is not done for a budget of nothing.
    pub(crate) fn so_far(
        &self,
        budget: Budget,
        selection: &Selection,
        with_pending: bool,
    ) -> Envelope {
        let mut envelope = self.envelope.clone();
        envelope.duration_ms = age_ms(&envelope);
        let text =
            lock(&self.streams).as_ref().filter(|_| budget != Budget::Bytes(0)).map(|streams| {
                if with_pending { streams.all_so_far(usize::MAX) } else { streams.kept_so_far() }
            });
        if let Some(text) = text {
            envelope.select_text(&text, budget, selection);
        }
        envelope
    }

    pub(crate) fn resize(&mut self, size: ttyward_view::Size) {
        self.envelope.size = Some(size);
        if let Some(streams) = &mut *lock(&self.streams) {
            let stream = Stream::Stdout;
            let mut queue =
                |text: &Inert| self.ready.push_back(Text { stream, text: text.clone() });
            streams.pipeline(stream).resize(size, &mut queue);
        }
    }
}

#[cfg(any(feature = "screen", feature = "store"))]
pub(crate) fn age_ms(run: &Envelope) -> u64 {
    ttyward_envelope::now().duration_since(run.started_at).as_millis().try_into().unwrap_or(0)
}

/// Copies what the supervisor saw into the envelope, and gives the raw bytes.
fn note_outcome(envelope: &mut Envelope, outcome: Outcome) -> [Retained; 2] {
    envelope.duration_ms = u64::try_from(outcome.duration.as_millis()).unwrap_or(u64::MAX);
    envelope.status = outcome.status;
    envelope.status.interrupted_by = outcome.interrupted_by;
    envelope.containment = Some(outcome.containment);
    envelope.order = outcome.order;
    envelope.pid = outcome.pid;
    [(&mut envelope.stdout, outcome.stdout), (&mut envelope.stderr, outcome.stderr)].map(
        |(record, captured)| {
            record.end = captured.end;
            record.sha256 = Some(captured.sha256);
            captured.retained
        },
    )
}
