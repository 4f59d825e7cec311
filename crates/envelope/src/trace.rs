//! The entries of an agent's trace.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::{Inert, Untrusted};

use crate::{Risk, RunId};

/// What an entry records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum EntryKind {
    /// Something that the agent read, such as a tool's result.
    Observe,
    /// Its reasoning.
    Think,
    /// Something that it did, such as a tool call.
    Act,
    /// Words between the agent and the user.
    Note,
}

/// Whose words an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Author {
    /// The person.
    User,
    /// The model.
    Agent,
    /// A tool, or the client itself.
    Tool,
}

impl EntryKind {
    /// Whose words such an entry usually holds.
    pub fn usual_author(self) -> Author {
        if self == Self::Observe { Author::Tool } else { Author::Agent }
    }
}

impl fmt::Display for EntryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// An entry as a transcript or a hook gives it, before any view.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawEntry {
    /// What it records.
    pub kind: EntryKind,
    /// Whose words it holds.
    pub author: Author,
    /// When it happened, if that is known.
    pub at: Option<Timestamp>,
    /// The run that it is about, if any.
    pub run_id: Option<RunId>,
    /// Its bytes.
    pub text: Untrusted<Vec<u8>>,
}

impl RawEntry {
    /// An entry with no time and no run.
    pub fn new(kind: EntryKind, author: Author, text: impl Into<Vec<u8>>) -> Self {
        Self { kind, author, at: None, run_id: None, text: Untrusted::new(text.into()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum TraceSchema {
    #[serde(rename = "ttyward.trace/1")]
    V1,
}

/// An entry as it is kept: inert, masked and bounded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TraceEntry {
    /// The name and version of this format.
    schema: TraceSchema,
    /// Its identity. Entries with the same id are one.
    pub entry_id: String,
    /// When it happened.
    pub at: Timestamp,
    /// The git branch, which is empty outside a repository.
    pub branch: Inert,
    /// What it records.
    pub kind: EntryKind,
    /// Whose words it holds. Nothing authenticates this.
    pub author: Author,
    /// The run that it is about, if any.
    pub run_id: Option<RunId>,
    /// Its text, in the readable view.
    pub text: Inert,
    /// Part of the text was cut.
    pub truncated: bool,
    /// What was suspect in the whole of it, withheld and cut text included.
    #[serde(flatten)]
    pub risk: Risk,
}

impl TraceEntry {
    /// The entry for `raw`, whose cleaned text is `text`.
    pub fn new(
        entry_id: String,
        at: Timestamp,
        branch: Inert,
        raw: &RawEntry,
        text: Inert,
    ) -> Self {
        let RawEntry { kind, author, .. } = *raw;
        Self {
            schema: TraceSchema::V1,
            entry_id,
            at,
            branch,
            kind,
            author,
            run_id: raw.run_id.clone(),
            text,
            truncated: false,
            risk: Risk::default(),
        }
    }
}
