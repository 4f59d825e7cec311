//! The one way to a run's raw bytes.

use std::fs::File;
use std::path::Path;

use anyhow::Context as _;
use ttyward::envelope::Channel;
use ttyward::store::{Identity, Store};
use ttyward::{Encoding, Envelope, Redactor, Size, Stream, input};
use ttyward_report::Explanation;

use super::Request;
use crate::context::read_whole;

const MAX_IDENTITY: u64 = 1 << 20;

/// The raw bytes of `streams`, once the operator has confirmed `action` or shown the identity.
pub(crate) fn reveal(
    store: &Store,
    run: &Envelope,
    streams: &[Stream],
    identity: Option<&Path>,
    action: &str,
) -> anyhow::Result<Vec<Vec<u8>>> {
    let request = Request::new(format!("{action} of run {}", run.run_id), Some(&run.run_id))?;
    let identity = identity.filter(|_| run.evidence.sealed).map(read_identity).transpose()?;
    // Nobody is asked to confirm what would then fail.
    let read = streams.iter().map(|&stream| {
        store.raw_bytes(&run.run_id, stream, identity.as_ref()).map(|bytes| bytes.into_untrusted())
    });
    let raw = read.collect::<Result<Vec<_>, _>>()?;
    // An empty stream is not encrypted, so it proves nothing about the identity.
    match identity.filter(|_| raw.iter().any(|bytes| !bytes.is_empty())) {
        Some(_) => request.log(store, Channel::Identity)?,
        None => request.confirm(store)?,
    };
    Ok(raw)
}

/// Explains a run's raw bytes, once the operator has allowed it. `size` and `encoding` replace the
/// run's own.
pub(crate) fn explain(
    store: &Store,
    run: &Envelope,
    identity: Option<&Path>,
    redactor: &Redactor,
    size: Option<Size>,
    encoding: Option<Encoding>,
) -> anyhow::Result<Vec<Explanation>> {
    let streams = run.used_streams();
    let raw = reveal(store, run, streams, identity, "reveal the hidden text")?;
    let mut explanations = Vec::new();
    for (&stream, bytes) in streams.iter().zip(raw) {
        explanations.extend(Explanation::of_run(run, stream, &bytes, redactor, size, encoding)?);
    }
    Ok(explanations)
}

fn read_identity(path: &Path) -> anyhow::Result<Identity> {
    if let Some(key) = path.to_str().filter(|text| text.starts_with("AGE-SECRET-KEY-")) {
        return Ok(key.parse()?);
    }
    let file = File::open(path).context("cannot read the identity file")?;
    let bytes = read_whole(file, MAX_IDENTITY, "the identity file")?;
    Ok(input::with_lf(&Encoding::default().decode(&bytes).0).parse()?)
}
