//! The record of one cleaned stream.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::{Excerpt, Finding, Findings, Inert, Omitted, Removed, View};

use crate::{End, RawGap};

/// A stream's text, and what was done to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StreamRecord {
    /// The cleaned text, within the budget.
    pub text: Inert,
    /// The WHATWG name of the encoding that the bytes were read in.
    pub encoding: String,
    /// How many bytes were read.
    pub observed_bytes: u64,
    /// How many of them were retained.
    pub retained_bytes: u64,

    /// How the stream ended.
    pub end: End,
    /// The SHA-256 of all that was read, in hex, if it was taken.
    pub sha256: Option<String>,
    /// Part of the cleaned text was cut.
    pub truncated: bool,
    /// The cuts, in order.
    pub omitted: Vec<Omitted>,
    /// What the view removed or replaced. Zeros are left out.
    pub removed: Removed,
    /// The name of the retained raw bytes, if they were kept as evidence.
    pub raw_artifact: Option<String>,
    /// Where those bytes skip part of the stream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw_gap: Option<RawGap>,
}

impl Default for StreamRecord {
    fn default() -> Self {
        Self {
            text: Inert::default(),
            encoding: "UTF-8".to_owned(),
            observed_bytes: 0,
            retained_bytes: 0,

            end: End::Cutoff,
            sha256: None,
            truncated: false,
            omitted: Vec::new(),
            removed: Removed::default(),
            raw_artifact: None,
            raw_gap: None,
        }
    }
}

impl StreamRecord {
    /// Sets the text and its cuts. Unless the text is `stored`, no cut can be read again.
    pub fn set_excerpt(&mut self, excerpt: Excerpt, stored: bool) {
        self.text = excerpt.text;
        self.truncated = !excerpt.omitted.is_empty();
        self.omitted = excerpt.omitted;
        self.omitted.iter_mut().for_each(|cut| cut.stored &= stored);
    }

    /// Each line of the text with its LF, after the number that it has in the uncut stream. It is for
    /// a record that holds the stream from its start, not chosen lines or a search.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        Omitted::number_lines(&self.text, &self.omitted, 1)
    }
}

/// The findings of a record, and their weight.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Risk {
    /// What was suspect, in order of place. The list is capped for each rule.
    pub findings: Vec<Finding>,
    /// How many findings the cap left out.
    pub findings_omitted: u64,
    /// The sum of the weights of all findings, up to 1.
    pub risk_score: f64,
}

impl From<&Findings> for Risk {
    fn from(findings: &Findings) -> Self {
        Self {
            findings: findings.list().to_vec(),
            findings_omitted: findings.omitted(),
            risk_score: findings.risk_score(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum TextSchema {
    #[default]
    #[serde(rename = "ttyward.text/1")]
    V1,
}

/// The result of cleaning one input, as `ttyward clean --json` prints it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TextRecord {
    /// The name and version of this format.
    schema: TextSchema,
    /// The text, and what was done to it.
    #[serde(flatten)]
    pub stream: StreamRecord,
    /// The view that the text is in.
    pub view: View,
    /// What was suspect.
    #[serde(flatten)]
    pub risk: Risk,
    /// How many secrets of each kind were masked.
    pub redactions: BTreeMap<String, u64>,
}
