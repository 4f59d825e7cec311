//! The record of something that an operator or a host application decided.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::Inert;

use crate::RunId;

/// What someone decided, before the store gives it a place in its log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ruling {
    /// Yes or no.
    pub verdict: Verdict,
    /// What it is about.
    pub subject: Inert,
    /// The run that it is about, if any.
    pub run_id: Option<RunId>,
    /// Who decided. The name is not authenticated.
    pub actor: Inert,
    /// How the decision reached ttyward.
    pub channel: Channel,
}

impl Ruling {
    /// A ruling that is about no run.
    pub fn new(verdict: Verdict, subject: Inert, actor: Inert, channel: Channel) -> Self {
        Self { verdict, subject, run_id: None, actor, channel }
    }
}

/// Yes or no.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Yes.
    Approve,
    /// No.
    Deny,
    /// An operator confirmed a command of ttyward's own. It approves nothing else.
    Confirm,
}

/// How a decision reached ttyward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channel {
    /// It was confirmed on the controlling terminal.
    Terminal,
    /// The identity of a sealed store was given.
    Identity,
    /// A host application recorded it through the library.
    Host,
}

/// A ruling in the store's append-only log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// Twelve hex digits: the start of the entry's hash, which covers all entries before it.
    pub decision_id: String,
    /// When it was recorded.
    pub decided_at: Timestamp,
    /// What was decided.
    #[serde(flatten)]
    pub ruling: Ruling,
    /// Always false: nothing proves who the actor was.
    pub actor_authenticated: bool,
}

impl Decision {
    /// A ruling as the log holds it.
    pub fn logged(decision_id: String, decided_at: Timestamp, ruling: Ruling) -> Self {
        Self { decision_id, decided_at, ruling, actor_authenticated: false }
    }
}
