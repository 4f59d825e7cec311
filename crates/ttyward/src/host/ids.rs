//! New records, each with a random id and the time.

use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use ttyward_envelope::{CommandRecord, Envelope, Message, Origin, RunId, now};
use ttyward_view::{Untrusted, View};

/// A new message, sent now.
pub fn compose(from: &str, to: &str, tag: &str, body: &str) -> Message {
    let mut message = Message::new(format!("{}{}", new_id(), new_id()), now(), from, to, body);
    message.tag = Untrusted::new(tag.to_owned());
    message
}

/// The envelope of a run that begins now.
pub(crate) fn new_envelope(origin: Origin, view: View) -> Envelope {
    let started_at = Timestamp::from_millisecond(now().as_millisecond()).unwrap_or_default();
    let mut envelope = Envelope::new(new_id(), origin, CommandRecord::default(), started_at);
    envelope.view = view;
    envelope
}

/// Twelve random hex digits.
pub(crate) fn new_id() -> RunId {
    let random = getrandom::u64().unwrap_or_else(|_| RandomState::new().hash_one(now()));
    let [bytes @ .., _, _] = random.to_le_bytes();
    bytes.into()
}

pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
