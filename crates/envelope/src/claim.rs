//! What a run printed, kept with who said it.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::{Inert, Stream};

use crate::{Envelope, InvalidId, RunId, Status, Trust};

/// Lines of a run's output: `[run:ID#L40]`, `[run:ID#L40-42]`, or `[run:ID#E40]` for stderr.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub struct Citation {
    /// The run.
    pub run_id: RunId,
    /// The stream.
    pub stream: Stream,
    /// The first line, from 1.
    pub first_line: u64,
    /// The last line.
    pub last_line: u64,
}

impl Citation {
    /// These lines, numbered from 1, of one stream of a run.
    pub fn new(run_id: RunId, stream: Stream, lines: RangeInclusive<u64>) -> Self {
        let (first_line, last_line) = lines.into_inner();
        Self { run_id, stream, first_line, last_line }
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last = if self.last_line == self.first_line {
            String::new()
        } else {
            format!("-{}", self.last_line)
        };
        write!(
            f,
            "[run:{}#{}{}{last}]",
            self.run_id,
            if self.stream == Stream::Stdout { 'L' } else { 'E' },
            self.first_line
        )
    }
}

impl FromStr for Citation {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let parse = || {
            let (run, place) = text.strip_prefix("[run:")?.strip_suffix(']')?.split_once('#')?;
            let (stream, lines) = place
                .strip_prefix('L')
                .map(|lines| (Stream::Stdout, lines))
                .or(place.strip_prefix('E').map(|lines| (Stream::Stderr, lines)))?;
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            let (first_line, last_line) =
                (first.parse().ok()?, last.trim_start_matches(['L', 'E']).parse().ok()?);
            (1..=last_line).contains(&first_line).then_some(Self {
                run_id: run.parse().ok()?,
                stream,
                first_line,
                last_line,
            })
        };
        parse().ok_or(InvalidId::Citation)
    }
}

impl From<Citation> for String {
    fn from(citation: Citation) -> Self {
        citation.to_string()
    }
}

impl TryFrom<String> for Citation {
    type Error = InvalidId;

    fn try_from(text: String) -> Result<Self, InvalidId> {
        text.parse()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum ClaimSchema {
    #[serde(rename = "ttyward.claim/1")]
    V1,
}

/// The record that a run printed something. Its `Display` form says so, and no more.
///
/// Nothing turns a claim into a [`Decision`](crate::Decision), or into the ruling behind one:
///
/// ```compile_fail,E0277
/// fn promote(claim: ttyward_envelope::Claim) -> ttyward_envelope::Decision {
///     claim.into()
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn promote(claim: ttyward_envelope::Claim) -> Option<ttyward_envelope::Ruling> {
///     claim.try_into().ok()
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Claim {
    /// The name and version of this format.
    schema: ClaimSchema,
    /// Twelve hex digits, the same for the same lines.
    pub claim_id: String,
    /// The run that printed it.
    pub run_id: RunId,
    /// Where it was printed.
    pub citation: Citation,
    /// The lines, from the stored text.
    pub quote: Inert,
    /// How far it can be trusted. No check raises this.
    pub trust: Trust,
    /// The digest of the stream that holds it.
    pub sha256: Option<String>,
    /// When it was recorded.
    pub recorded_at: Timestamp,
    /// The commands that were run to check it.
    pub checks: Vec<Check>,
}

/// A command that was run to check a claim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// Its run.
    pub run_id: RunId,
    /// The command.
    pub argv: Vec<Inert>,
    /// What the supervisor saw.
    pub status: Status,
    /// The command succeeded. That is not to say that the claim is true.
    pub passed: bool,
}

impl From<&Envelope> for Check {
    fn from(run: &Envelope) -> Self {
        Self {
            run_id: run.run_id.clone(),
            argv: run.command.argv.clone(),
            status: run.status.clone(),
            passed: run.status.success(),
        }
    }
}

impl Claim {
    /// A claim that has not been checked.
    pub fn new(
        claim_id: String,
        citation: Citation,
        quote: Inert,
        sha256: Option<String>,
        recorded_at: Timestamp,
    ) -> Self {
        let run_id = citation.run_id.clone();
        Self {
            schema: ClaimSchema::V1,
            claim_id,
            run_id,
            citation,
            quote,
            trust: Trust::Untrusted,
            sha256,
            recorded_at,
            checks: Vec::new(),
        }
    }
}

/// Text in quotes that it cannot close, on one line.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', " ")
    )
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "run {} printed {} {}, unverified",
            self.run_id,
            quoted(&self.quote),
            self.citation
        )?;
        for check in &self.checks {
            let command =
                quoted(&check.argv.iter().map(Inert::as_str).collect::<Vec<_>>().join(" "));
            write!(
                f,
                "; the check {command} {} in run {}",
                if check.passed { "passed" } else { "did not pass" },
                check.run_id
            )?;
        }
        Ok(())
    }
}
