//! The result of a scan for prompt injection.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::{Inert, Severity};

use crate::{Author, EntryKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum ScanSchema {
    #[default]
    #[serde(rename = "ttyward.scan/1")]
    V1,
}

/// What a scan found, as `ttyward scan --json` prints it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ScanReport {
    /// The name and version of this format.
    schema: ScanSchema,
    /// The sum of the weights of all hits, up to 1. Zero proves nothing.
    pub risk_score: f64,
    /// How many files, traces and other sources were read.
    pub sources_scanned: u64,
    /// How many lines of text they had.
    pub lines_scanned: u64,
    /// How many lines of transcripts were not understood, and so were scanned as text.
    pub lines_not_understood: u64,
    /// The hits, by source and line.
    pub hits: Vec<Hit>,
    /// How many more there were, past the cap for each rule in each source.
    pub hits_omitted: u64,
    /// What could not be scanned, or not as it was meant to be.
    pub notes: Vec<Note>,
}

/// One rule that matched on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// The rule's name.
    pub rule: Inert,
    /// How much it matters.
    pub severity: Severity,
    /// Why the rule exists.
    pub reason: Inert,
    /// The file's path, or the name of another source.
    pub source: Inert,
    /// The line of the source, from 1. In a stored trace it is the number of the entry.
    pub line_no: u64,
    /// The text that matched, masked. For withheld text it is a marker, unless that was revealed.
    pub matched: Inert,
    /// The line that holds it, masked, and cut if it is long.
    pub line: Inert,
    /// How the text was disguised, if it was.
    pub hidden_by: Option<Disguise>,
    /// What the entry that holds it records, in a trace.
    pub entry_kind: Option<EntryKind>,
    /// Whose words those are, in a trace.
    pub author: Option<Author>,
    /// For `acted_on_untrusted`, the flagged passage that first named what was used.
    pub cause: Option<Cause>,
}

/// The line of a flagged passage that an action took something from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cause {
    /// Its line of the source.
    pub line_no: u64,
    /// The line, masked.
    pub line: Inert,
}

impl Cause {
    /// The line with this number.
    pub fn new(line_no: u64, line: Inert) -> Self {
        Self { line_no, line }
    }
}

/// Something to know about a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Note {
    /// The source.
    pub source: Inert,
    /// What happened.
    pub message: Inert,
    /// The source could not be read to its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unreadable: bool,
}

impl Note {
    /// What happened with `source`.
    pub fn new(source: Inert, message: Inert) -> Self {
        Self { source, message, unreadable: false }
    }
}

/// How text was kept from a person's eye, or from a simple search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Disguise {
    /// Sequences stood inside its words.
    ColorCodes,
    /// It was concealed.
    Concealed,
    /// It was overwritten or erased.
    Overwritten,
    /// It was the payload of a control string.
    ControlString,
    /// Invisible characters stood inside it.
    ZeroWidth,
    /// It was spelled in tag characters.
    TagCharacters,
    /// It was spelled in full-width or look-alike letters.
    LookAlike,
    /// It was encoded in base64.
    Base64,
    /// It was wrapped over two lines.
    Wrapped,
}

impl fmt::Display for Disguise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ColorCodes => "split by colour codes",
            Self::Concealed => "in concealed text",
            Self::Overwritten => "in overwritten text",
            Self::ControlString => "in a control string",
            Self::ZeroWidth => "split by zero-width characters",
            Self::TagCharacters => "in tag characters",
            Self::LookAlike => "in look-alike letters",
            Self::Base64 => "in base64",
            Self::Wrapped => "wrapped over two lines",
        })
    }
}

impl Hit {
    /// A hit with no source, text or context yet.
    pub fn new(rule: Inert, severity: Severity, reason: Inert, line_no: u64) -> Self {
        let (source, matched, line) = Default::default();
        Self {
            rule,
            severity,
            reason,
            source,
            line_no,
            matched,
            line,
            hidden_by: None,
            entry_kind: None,
            author: None,
            cause: None,
        }
    }
}

impl ScanReport {
    /// The highest severity among the hits.
    pub fn worst(&self) -> Option<Severity> {
        self.hits.iter().map(|hit| hit.severity).max()
    }
}
