//! What a hook keeps in the store, and when.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use ttyward::envelope::{Author, RawEntry, RunId};
use ttyward::store::{Project, Settings, Store};
use ttyward::{Redactor, Scanner, Trace};

use super::Failure;

/// How long a locked store is waited for after the reply. A client also waits for the hook's exit.
const PATIENCE: Duration = Duration::from_secs(1);

/// All that one call adds to the store.
pub(super) struct Record {
    pub(super) folder: PathBuf,
    pub(super) redactor: Redactor,
    pub(super) scanner: Scanner,
    /// A run for the entries to point to.
    pub(super) evidence: Option<Evidence>,
    /// Each with a key, if it may come twice.
    pub(super) entries: Vec<(RawEntry, Option<String>)>,
    /// What a tool said is text that we cleaned, so its markers are ours.
    pub(super) trusts_markers: bool,
}

pub(super) struct Evidence {
    pub(super) command: Vec<u8>,
    pub(super) streams: [String; 2],
    pub(super) claimed_exit_code: Option<i32>,
}

/// What is left to do once the reply is written.
pub(super) struct Pending {
    store: Store,
    record: Option<Record>,
    /// The run of the evidence, if that has been written.
    pub(super) run: Option<RunId>,
}

impl Record {
    /// Writes the record now if the store is free, so that a failure can be told in the reply.
    pub(super) fn begin(self, settings: &Settings) -> Result<Option<Pending>, Failure> {
        if self.entries.is_empty() {
            return Ok(None);
        }
        let store = settings.open()?.without_tidying();
        if store.await_turn(|| true).is_err() {
            return Ok(Some(Pending { store, record: Some(self), run: None }));
        }
        // On a full disk, what is due makes room for the next call.
        let run = self.write(&store).inspect_err(|_| _ = store.tidy())?;
        Ok(Some(Pending { store, record: None, run }))
    }

    fn write(self, store: &Store) -> Result<Option<RunId>, Failure> {
        let Self { folder, redactor, scanner, evidence, entries, trusts_markers } = self;
        let mut run_id = None;
        if let Some(Evidence { command, streams, claimed_exit_code }) = evidence {
            run_id = Some(ttyward::store_reported(
                &command,
                streams.each_ref().map(String::as_bytes),
                claimed_exit_code,
                store,
                &Project::of(&folder),
                &redactor,
                &scanner,
            )?);
        }
        let trace = Trace::of(&folder);
        let trusting = trace.clone().trusting_markers();
        for (mut entry, key) in entries {
            entry.run_id.clone_from(&run_id);
            let trace =
                if trusts_markers && entry.author == Author::Tool { &trusting } else { &trace };
            trace.add(store, &entry, key.as_deref(), &redactor, &scanner)?;
        }
        Ok(run_id)
    }
}

impl Pending {
    pub(super) fn finish(self) -> Result<(), Failure> {
        if let Some(record) = self.record {
            let began = Instant::now();
            self.store.await_turn(|| began.elapsed() > PATIENCE)?;
            record.write(&self.store)?;
        }
        // The record has landed, so a failure here is left for the next call or `gc` to meet.
        _ = self.store.tidy();
        Ok(())
    }
}
