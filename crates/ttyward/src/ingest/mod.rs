//! Takes in the records that a sandbox left in a folder, and trusts none of them.

mod folder;
mod reported;

use std::io;
use std::path::Path;

use folder::{Content, EXTENSIONS, Folder};
pub use reported::store_reported;
use serde::Serialize;
use ttyward_envelope::{End, Envelope, Origin, RunId, State};
use ttyward_redact::Redactor;
use ttyward_store::{Coverage, Project, Store, StoreError};
use ttyward_view::{Inert, Kept, Options, View, one_line};

use crate::pipeline::Stages;
use crate::spool::MAX_STREAM;
use crate::transcript::{STREAMS, Transcript};
use crate::{Clean, Limits, Scanner, fresh, secrets};

const MAX_COMMAND: u64 = 64 << 10;
const MAX_EXIT: u64 = 64;

/// What an ingest took in and left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Ingested {
    /// The runs that were added, in order of their records' IDs.
    pub runs: Vec<RunId>,
    /// The runs that the store already had.
    pub known: Vec<RunId>,
    /// The added runs of which a stream or the command was cut.
    pub cut: Vec<RunId>,
    /// The files that were refused, each with its record.
    pub rejected: Vec<Rejected>,
    /// How many records were past the limit.
    pub dropped: u64,
}

/// A file that was refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rejected {
    /// Its name.
    pub name: Inert,
    /// Why.
    pub reason: Inert,
}

/// Why an ingest could not go on. What it had added stays.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IngestError {
    /// The folder could not be listed.
    #[error("cannot read the spool {0}: {1}")]
    Folder(Inert, io::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

struct Record {
    /// The digest of its ID and content.
    source: String,
    command: Content,
    streams: [Content; 2],
    exit_code: Option<i32>,
}

/// Adds the records in `spool` to the store: at most 200, with 4 MiB of each stream and 64 KiB of
/// the command. A record is known by its ID and content, so a second ingest adds nothing.
pub fn ingest(
    spool: &Path,
    store: &Store,
    project: &Project,
    redactor: &Redactor,
    scanner: &Scanner,
) -> Result<Ingested, IngestError> {
    let unreadable =
        |error| IngestError::Folder(one_line(spool.as_os_str().as_encoded_bytes()), error);
    let folder = Folder::open(spool).map_err(unreadable)?;
    let listing = folder.list().map_err(unreadable)?;
    let mut ingested =
        Ingested { rejected: listing.rejected, dropped: listing.dropped, ..Ingested::default() };
    for id in &listing.ids {
        let record = match Record::read(&folder, id) {
            Ok(record) => record,
            Err(rejected) => {
                ingested.rejected.extend(rejected);
                continue;
            }
        };
        if let Some(run) = store.run_from(&record.source)? {
            ingested.known.push(run);
            continue;
        }
        let (mut envelope, text) = record.clean(Origin::Spool, redactor, scanner);
        store.finish(
            &mut envelope,
            project,
            Some(&record.source),
            &text,
            record.streams.each_ref().map(|content| &content.bytes[..]),
        )?;
        if record.streams.iter().chain([&record.command]).any(|content| content.cut) {
            ingested.cut.push(envelope.run_id.clone());
        }
        ingested.runs.push(envelope.run_id);
    }
    for rejected in &mut ingested.rejected {
        rejected.name = secrets::masked_field(rejected.name.as_str(), Some(redactor));
    }
    let mut coverage = Coverage::default();
    [coverage.added, coverage.known, coverage.cut] =
        [&ingested.runs, &ingested.known, &ingested.cut].map(|runs| runs.len() as u64);
    (coverage.rejected, coverage.dropped) = (ingested.rejected.len() as u64, ingested.dropped);
    store.record_coverage(&coverage)?;
    Ok(ingested)
}

impl Record {
    fn read(folder: &Folder, id: &str) -> Result<Self, Vec<Rejected>> {
        let reject = |extension: &str, reason: &str| Rejected {
            name: one_line(format!("cmd-{id}.{extension}")),
            reason: one_line(reason),
        };
        let mut rejected = Vec::new();
        let mut files: [Option<Content>; 4] = Default::default();
        for ((file, extension), limit) in
            files.iter_mut().zip(EXTENSIONS).zip([MAX_COMMAND, MAX_STREAM, MAX_STREAM, MAX_EXIT])
        {
            match folder.read(&format!("cmd-{id}.{extension}"), limit) {
                Ok(content) => *file = content,
                Err(error) => rejected.push(reject(extension, &error.to_string())),
            }
        }
        if !rejected.is_empty() {
            return Err(rejected);
        }
        let digests = files
            .each_ref()
            .map(|file| fresh::sha256(file.as_ref().map(|content| &content.bytes[..])));
        let source = fresh::sha256([id.as_bytes(), b"/", digests.concat().as_bytes()]);
        let [command, stdout, stderr, exit] = files;
        let exit = exit
            .map(|content| ttyward_view::clean(&content.bytes, &Options::default()).0)
            .filter(|text| !text.trim().is_empty());
        let exit_code = exit
            .map(|text| text.trim().parse())
            .transpose()
            .map_err(|_| vec![reject("exit", "it does not hold a number")])?;
        let command = command.ok_or_else(|| vec![reject("cmd", "it is missing")])?;
        Ok(Self {
            source,
            command,
            streams: [stdout, stderr].map(Option::unwrap_or_default),
            exit_code,
        })
    }

    fn clean(
        &self,
        origin: Origin,
        redactor: &Redactor,
        scanner: &Scanner,
    ) -> (Envelope, [Kept; 2]) {
        let stages = Stages {
            redactor: Some(redactor.clone()),
            scanner: Some(scanner.clone()),
            ..Stages::default()
        };
        let mut envelope = fresh::envelope(origin, &stages);
        let command = Clean::new(Options::new(View::Line))
            .redact(redactor.clone())
            .bytes(self.command.bytes.trim_ascii_end());
        envelope.command.argv.push(command.stream.text);
        envelope.command.truncated = self.command.cut;
        envelope.redactions = command.redactions;
        let mut transcript = Transcript::new(&stages, Limits::default().retain);
        STREAMS
            .into_iter()
            .zip(&self.streams)
            .for_each(|(stream, content)| transcript.feed(stream, &content.bytes, &mut |_, _| {}));
        let text = transcript.finish(&mut envelope, &mut |_, _| {});
        for (stream, content) in STREAMS.into_iter().zip(&self.streams) {
            let record = envelope.stream_mut(stream);
            record.end = if content.cut { End::Cutoff } else { End::Eof };
            record.sha256 = Some(fresh::sha256([&content.bytes[..]]));
        }
        envelope.state = State::Finished;
        envelope.status.claimed_exit_code = self.exit_code;
        (envelope, text)
    }
}
