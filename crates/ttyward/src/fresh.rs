//! The parts of a new record: its id, its time, its digests.

use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use ttyward_envelope::{CommandRecord, Envelope, Origin};

use crate::pipeline::Stages;
use crate::secrets::mask_words;

/// The envelope of a run that begins now, with the secrets in its command masked.
pub(crate) fn envelope(origin: Origin, command: CommandRecord, stages: &Stages) -> Envelope {
    let now = Timestamp::now();
    let [id @ .., _, _] =
        getrandom::u64().unwrap_or_else(|_| RandomState::new().hash_one(now)).to_le_bytes();
    let mut envelope = Envelope::new(
        id.into(),
        origin,
        command,
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
    );
    envelope.view = stages.options.view;
    if let Some(redactor) = &stages.redactor {
        let command = &mut envelope.command;
        for words in
            [&mut command.argv[..], command.executable.as_mut_slice(), command.cwd.as_mut_slice()]
        {
            mask_words(words, redactor, &mut envelope.redactions);
        }
    }
    envelope
}

pub(crate) fn sha256<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    hex(parts.into_iter().fold(Sha256::new(), Sha256::chain_update))
}

pub(crate) fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
