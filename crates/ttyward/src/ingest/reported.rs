//! Stores output that an agent's client observed, and passed to a hook.

use ttyward_envelope::{Origin, RunId};
use ttyward_redact::Redactor;
use ttyward_store::{Project, Store, StoreError};

use super::folder::Content;
use super::{MAX_COMMAND, Record};
use crate::Scanner;
use crate::spool::MAX_STREAM;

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
    let start = |bytes: &[u8], limit: u64| Content {
        bytes: bytes[..bytes.len().min(limit as usize)].to_vec(),
        cut: bytes.len() as u64 > limit,
    };
    let record = Record {
        source: String::new(),
        command: start(command, MAX_COMMAND),
        streams: streams.map(|bytes| start(bytes, MAX_STREAM)),
        exit_code: claimed_exit_code,
    };
    let (mut envelope, text) = record.clean(Origin::Hook, redactor, scanner);
    let raw = record.streams.each_ref().map(|content| &content.bytes[..]);
    store.finish(&mut envelope, project, None, &text, raw)?;
    Ok(envelope.run_id)
}
