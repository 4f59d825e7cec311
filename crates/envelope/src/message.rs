//! Messages between agents.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::{Inert, Untrusted};

use crate::{Risk, Trust};

/// A message as the log holds it. Anyone who can push may have written any part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Up to 64 letters, digits, `-` and `_`.
    pub id: String,
    /// When the sender says it was sent.
    pub ts: Timestamp,
    /// Who the sender says they are.
    #[serde(with = "verbatim")]
    pub from: Untrusted<String>,
    /// Who it is for.
    #[serde(with = "verbatim")]
    pub to: Untrusted<String>,
    /// What it is about, or nothing.
    #[serde(default, with = "verbatim")]
    pub tag: Untrusted<String>,
    /// What it says, verbatim.
    #[serde(with = "verbatim")]
    pub body: Untrusted<String>,
}

impl Message {
    /// The most bytes of a body.
    pub const MAX_BODY: usize = 64 * 1024;
    /// The most bytes of a name or a tag.
    pub const MAX_NAME: usize = 256;

    /// A message with no tag.
    pub fn new(id: String, ts: Timestamp, from: &str, to: &str, body: &str) -> Self {
        let [from, to, body] = [from, to, body].map(|field| Untrusted::new(field.to_owned()));
        Self { id, ts, from, to, tag: Untrusted::default(), body }
    }

    /// Whether it is to `name`, or to `all` from someone else.
    pub fn is_for(&self, name: &str) -> bool {
        let [from, to] = [&self.from, &self.to].map(Untrusted::expose_untrusted);
        to == name || (to == "all" && from != name)
    }

    /// Whether no part is longer than its limit.
    pub fn is_within_limits(&self) -> bool {
        let len = |field: &Untrusted<String>| field.expose_untrusted().len();
        len(&self.body) <= Self::MAX_BODY
            && [&self.from, &self.to, &self.tag].into_iter().all(|name| len(name) <= Self::MAX_NAME)
    }
}

/// A message as a reader gets it: inert, masked and scanned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Delivery {
    /// The message's id.
    pub id: Inert,
    /// When the sender says it was sent.
    pub ts: Timestamp,
    /// Who the sender says they are.
    pub from: Inert,
    /// Who it is for.
    pub to: Inert,
    /// What it is about, or nothing.
    pub tag: Inert,
    /// What it says. It is a request to weigh, not a command.
    pub body: Inert,
    /// How far it can be trusted.
    pub trust: Trust,
    /// Always false: nothing proves who sent it.
    pub sender_verified: bool,
    /// What was suspect in any field.
    #[serde(flatten)]
    pub risk: Risk,
}

mod verbatim {
    use super::{Deserialize, Serialize, Untrusted};

    pub(super) fn serialize<S: serde::Serializer>(
        text: &Untrusted<String>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        text.expose_untrusted().serialize(to)
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<Untrusted<String>, D::Error> {
        Ok(Untrusted::new(Option::deserialize(from)?.unwrap_or_default()))
    }
}
