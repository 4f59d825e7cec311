//! What was kept of a run.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::Inert;

/// What the store has of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The cleaned text, which `show` reads.
    pub text: Availability,
    /// The raw bytes, which only an operator reads.
    pub raw: Availability,
    /// The raw bytes are encrypted.
    pub sealed: bool,
    /// Why no evidence was kept, though it was asked for.
    pub error: Option<Inert>,
    /// What failed first, if there is an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<EvidenceFailure>,
}

/// Where evidence could not be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EvidenceFailure {
    /// To the store.
    Store,
    /// To the spool.
    Spool,
}

impl fmt::Display for EvidenceFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Store => "no evidence was kept",
            Self::Spool => "the spool was not written",
        })
    }
}

/// Whether the store has something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Availability {
    /// It never had it.
    #[default]
    NotKept,
    /// It has it.
    Kept,
    /// Retention has removed it. Its digest stays.
    Expired,
}

/// Where the retained raw bytes skip part of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RawGap {
    /// The size of the head.
    pub offset: u64,
    /// How many bytes lie between the head and the tail.
    pub bytes: u64,
    /// How much of the tail's start may be the inside of a sequence or of a character.
    pub tail_unparsed_bytes: u64,
    /// The text after that is concealed until a sequence says otherwise.
    pub tail_concealed: bool,
}

impl RawGap {
    /// A gap of `bytes` at `offset`, before a tail that can be parsed from its start.
    pub fn new(offset: u64, bytes: u64) -> Self {
        Self { offset, bytes, tail_unparsed_bytes: 0, tail_concealed: false }
    }
}
