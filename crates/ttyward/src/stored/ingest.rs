//! Takes in the records that a sandbox left in a folder, and trusts none of them.

use std::io;
use std::path::Path;

use serde::Serialize;
use ttyward_core::Rules;
use ttyward_core::fields::masked_field;
use ttyward_core::input::Bounded;
use ttyward_envelope::{Origin, RunId};
use ttyward_store::{Coverage, Project, Store, StoreError};
use ttyward_view::{Inert, Options, one_line};

use super::reported::{MAX_COMMAND, ReportedRun};
use super::spool_folder::{EXTENSIONS, Folder};
use crate::host::ids::sha256;
use crate::run::spool::MAX_STREAM;
use crate::{Redactor, Scanner};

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

struct SpoolEntry {
    /// The digest of its ID and content.
    source: String,
    run: ReportedRun,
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
    let rules = Rules::new(redactor.clone(), scanner.clone());
    for id in &listing.ids {
        let entry = match SpoolEntry::read(&folder, id) {
            Ok(entry) => entry,
            Err(rejected) => {
                ingested.rejected.extend(rejected);
                continue;
            }
        };
        if let Some(run) = store.run_from(&entry.source)? {
            ingested.known.push(run);
            continue;
        }
        let run = entry.run.store(Origin::Spool, Some(&entry.source), store, project, &rules)?;
        if entry.run.is_cut() {
            ingested.cut.push(run.clone());
        }
        ingested.runs.push(run);
    }
    for rejected in &mut ingested.rejected {
        rejected.name = masked_field(rejected.name.as_str(), Some(redactor));
    }
    let mut coverage = Coverage::default();
    coverage.added = ingested.runs.len() as u64;
    coverage.known = ingested.known.len() as u64;
    coverage.cut = ingested.cut.len() as u64;
    coverage.rejected = ingested.rejected.len() as u64;
    coverage.dropped = ingested.dropped;
    store.record_coverage(&coverage)?;
    Ok(ingested)
}

impl SpoolEntry {
    fn read(folder: &Folder, id: &str) -> Result<Self, Vec<Rejected>> {
        let reject = |extension: &str, reason: &str| Rejected {
            name: one_line(format!("cmd-{id}.{extension}")),
            reason: one_line(reason),
        };
        let mut rejected = Vec::new();
        let mut files: [Option<Bounded>; 4] = Default::default();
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
        let digest = |file: &Option<Bounded>| sha256(file.as_ref().map_or(&[][..], |it| &it.bytes));
        let source = sha256(format!("{id}/{}", files.each_ref().map(digest).concat()));
        let [command, stdout, stderr, exit] = files;
        let exit = exit
            .map(|content| ttyward_view::clean(&content.bytes, &Options::default()).0)
            .filter(|text| !text.trim().is_empty());
        let exit_code = exit
            .map(|text| text.trim().parse())
            .transpose()
            .map_err(|_| vec![reject("exit", "it does not hold a number")])?;
        let command = command.ok_or_else(|| vec![reject("cmd", "it is missing")])?;
        let streams = [stdout, stderr].map(Option::unwrap_or_default);
        Ok(Self { source, run: ReportedRun { command, streams, exit_code } })
    }
}
