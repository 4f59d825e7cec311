//! The parts of a new record: its id, its time, its digests.

use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use ttyward_envelope::{CommandRecord, Envelope, Origin};

use crate::pipeline::Stages;

/// The envelope of a run that begins now.
pub(crate) fn envelope(origin: Origin, stages: &Stages) -> Envelope {
    let now = Timestamp::now();
    let mut envelope = Envelope::new(
        random().into(),
        origin,
        CommandRecord::default(),
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
    );
    envelope.view = stages.options.view;
    envelope
}

pub(crate) fn sha256<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    hex(parts.into_iter().fold(Sha256::new(), Sha256::chain_update))
}

pub(crate) fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn random() -> [u8; 6] {
    let [bytes @ .., _, _] = getrandom::u64()
        .unwrap_or_else(|_| RandomState::new().hash_one(Timestamp::now()))
        .to_le_bytes();
    bytes
}

/// Twelve random hex digits.
pub(crate) fn id() -> String {
    ttyward_envelope::RunId::from(random()).to_string()
}
