//! Stores a run that someone else observed: an agent's client, or a sandbox that left a spool.

use ttyward_core::input::Bounded;
use ttyward_core::{Pipeline, PipelineConfig, Rules, Streams};
use ttyward_envelope::{End, Limits, Origin, RunId, State};
use ttyward_store::{Project, Store, StoreError};
use ttyward_view::{Options, Stream, View};

use crate::host::ids;
use crate::run::spool::MAX_STREAM;
use crate::{Redactor, Scanner};

pub(super) const MAX_COMMAND: u64 = 64 << 10;

/// Adds a run that someone else observed to the store, with the origin `hook`. It keeps 64 KiB of
/// the command, and 4 MiB each of stdout and stderr. Its exit code is only ever a claim.
pub fn store_reported(
    command: &[u8],
    streams: [&[u8]; 2],
    claimed_exit_code: Option<i32>,
    store: &Store,
    project: &Project,
    redactor: &Redactor,
    scanner: &Scanner,
) -> Result<RunId, StoreError> {
    // Reading a slice cannot fail.
    let start = |bytes: &[u8], limit| Bounded::read(bytes, limit).unwrap_or_default();
    let run = ReportedRun {
        command: start(command, MAX_COMMAND),
        streams: streams.map(|bytes| start(bytes, MAX_STREAM)),
        exit_code: claimed_exit_code,
    };
    run.store(Origin::Hook, None, store, project, &Rules::new(redactor.clone(), scanner.clone()))
}

pub(super) struct ReportedRun {
    pub(super) command: Bounded,
    pub(super) streams: [Bounded; 2],
    pub(super) exit_code: Option<i32>,
}

impl ReportedRun {
    pub(super) fn is_cut(&self) -> bool {
        self.command.is_cut || self.streams.iter().any(|stream| stream.is_cut)
    }

    pub(super) fn store(
        &self,
        origin: Origin,
        source: Option<&str>,
        store: &Store,
        project: &Project,
        rules: &Rules,
    ) -> Result<RunId, StoreError> {
        let mut envelope = ids::new_envelope(origin, View::Readable);
        envelope.state = State::Finished;
        envelope.status.claimed_exit_code = self.exit_code;

        let mut line = Pipeline::new(PipelineConfig::new(Options::new(View::Line), rules.clone()));
        let (command, summary) = line.whole(self.command.bytes.trim_ascii_end());
        envelope.command.argv.push(command);
        envelope.command.truncated = self.command.is_cut;
        envelope.redactions = summary.redactions;

        let config = PipelineConfig::new(Options::default(), rules.clone());
        let mut streams = Streams::new(config, Limits::default().retain);
        for (stream, raw) in Stream::BOTH.into_iter().zip(&self.streams) {
            streams.feed(stream, &raw.bytes, &mut |_, _| {});
        }
        let text = streams.finish(&mut envelope, &mut |_, _| {});
        for (stream, raw) in Stream::BOTH.into_iter().zip(&self.streams) {
            let record = envelope.stream_mut(stream);
            record.end = if raw.is_cut { End::Cutoff } else { End::Eof };
            record.sha256 = Some(ids::sha256(&raw.bytes));
        }
        let raw = self.streams.each_ref().map(|raw| &raw.bytes[..]);
        store.finish(&mut envelope, project, source, &text, raw)?;
        Ok(envelope.run_id)
    }
}
