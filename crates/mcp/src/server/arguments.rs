//! The arguments of the tools. An unknown one is an error, so that none is silently ignored.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use ttyward::Stream;
use ttyward::units::{self, UnitError};

use super::Refusal;

/// A number, or text with a unit.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a number or a string")]
pub(super) enum Amount {
    Number(f64),
    Text(String),
}

impl Amount {
    fn parse<T>(&self, name: &str, parse: fn(&str) -> Result<T, UnitError>) -> Result<T, Refusal> {
        let parsed = match self {
            Self::Number(number) => parse(&number.to_string()),
            Self::Text(text) => parse(text),
        };
        parsed.map_err(|error| Refusal(format!("`{name}`: {error}")))
    }

    pub(super) fn time(&self) -> Result<Duration, Refusal> {
        self.parse("timeout", units::time)
    }

    pub(super) fn size(&self) -> Result<usize, Refusal> {
        match self {
            // The cast saturates, so a number that is too large for a size means "all".
            Self::Number(bytes) if *bytes >= 0.0 => Ok(*bytes as usize),
            _ => Ok(self.parse("budget", units::size)?.try_into().unwrap_or(usize::MAX)),
        }
    }

    pub(super) fn bytes(&self) -> Result<Range<u64>, Refusal> {
        let (start, end) = self.parse("bytes", units::range)?;
        Ok(start.unwrap_or(0)..end.unwrap_or(u64::MAX))
    }

    pub(super) fn lines(&self) -> Result<RangeInclusive<u64>, Refusal> {
        self.parse("lines", units::lines)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Command {
    pub(super) command: String,
    pub(super) cwd: Option<String>,
    pub(super) timeout: Option<Amount>,
    pub(super) budget: Option<Amount>,
    pub(super) brief: Option<bool>,
    pub(super) pty: Option<bool>,
    pub(super) size: Option<String>,
    pub(super) merge: Option<bool>,
    pub(super) stdin: Option<String>,
    pub(super) env: Option<BTreeMap<String, String>>,
    /// Models are used to giving one to their client's own shell.
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Show {
    #[serde(alias = "run_id")]
    pub(super) run: String,
    pub(super) lines: Option<Amount>,
    pub(super) bytes: Option<Amount>,
    pub(super) grep: Option<String>,
    pub(super) context: Option<usize>,
    pub(super) tail: Option<u64>,
    pub(super) brief: Option<bool>,
    pub(super) stream: Option<Stream>,
    pub(super) budget: Option<Amount>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ClaimAdd {
    #[serde(alias = "run_id")]
    pub(super) run: String,
    pub(super) lines: Amount,
    pub(super) stream: Option<Stream>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ClaimCheck {
    pub(super) text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Handle {
    pub(super) terminal: String,
    pub(super) new: Option<bool>,
    pub(super) brief: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Typing {
    pub(super) terminal: String,
    pub(super) new: Option<bool>,
    pub(super) brief: Option<bool>,
    pub(super) text: Option<String>,
    pub(super) keys: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiting {
    pub(super) terminal: String,
    pub(super) new: Option<bool>,
    pub(super) brief: Option<bool>,
    pub(super) text: Option<String>,
    pub(super) pattern: Option<String>,
    pub(super) exit: Option<bool>,
    pub(super) timeout: Option<Amount>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

#[test]
fn amounts_are_read_as_on_the_command_line() {
    let amount = |json: &str| serde_json::from_str::<Amount>(json).unwrap();
    let seconds = |json: &str| amount(json).time().ok().map(|time| time.as_secs_f64());
    assert_eq!(
        [r#""1d""#, "1.5", r#""NaN""#, "-1"].map(seconds),
        [Some(86_400.0), Some(1.5), None, None]
    );
    assert_eq!(
        [r#""2KiB""#, "300", "1e30"].map(|json| amount(json).size().ok()),
        [Some(2048), Some(300), Some(usize::MAX)]
    );
    assert_eq!(amount("7").lines().ok(), Some(7..=7));
}
