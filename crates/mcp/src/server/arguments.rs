//! The arguments of the tools. An unknown one is an error, so that none is silently ignored.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::Deserialize;
use ttyward::Stream;

use super::Refusal;

/// A number, or text with a unit.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a number or a string")]
pub(super) enum Amount {
    Number(f64),
    Text(String),
}

impl Amount {
    fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.trim().parse().ok(),
        }
    }

    pub(super) fn time(&self) -> Result<Duration, Refusal> {
        let time = match (self.number(), self) {
            (Some(seconds), _) => Duration::try_from_secs_f64(seconds.min(1e12)).ok(),
            (None, Self::Text(text)) => {
                text.parse::<jiff::SignedDuration>().ok().and_then(|time| time.try_into().ok())
            }
            _ => None,
        };
        Ok(time.ok_or("`timeout` is a number of seconds, or a time such as \"5m\"")?)
    }

    pub(super) fn size(&self) -> Result<usize, Refusal> {
        let size = match self {
            Self::Number(bytes) => (*bytes >= 0.0).then_some(*bytes as u64),
            Self::Text(text) => text.parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64()),
        };
        Ok(usize::try_from(size.ok_or("`budget` is a number of bytes")?).unwrap_or(usize::MAX))
    }

    pub(super) fn lines(&self) -> Result<RangeInclusive<u64>, Refusal> {
        let text = match self {
            Self::Number(line) => line.to_string(),
            Self::Text(text) => text.clone(),
        };
        let (first, last) = text.split_once([':', '-']).unwrap_or((&text, &text));
        let number = |text: &str, open| {
            if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() }
        };
        let range = number(first, 1)
            .zip(number(last, u64::MAX))
            .filter(|&(first, last)| 1 <= first && first <= last);
        Ok(range
            .map(|(first, last)| first..=last)
            .ok_or("`lines` is a range from 1, such as \"40:60\"")?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Command {
    pub(super) command: String,
    pub(super) cwd: Option<String>,
    pub(super) timeout: Option<Amount>,
    pub(super) budget: Option<Amount>,
    pub(super) pty: Option<bool>,
    pub(super) size: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Show {
    #[serde(alias = "run_id")]
    pub(super) run: String,
    pub(super) lines: Option<Amount>,
    pub(super) grep: Option<String>,
    pub(super) context: Option<usize>,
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
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Typing {
    pub(super) terminal: String,
    pub(super) text: Option<String>,
    pub(super) keys: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiting {
    pub(super) terminal: String,
    pub(super) text: Option<String>,
    pub(super) pattern: Option<String>,
    pub(super) exit: Option<bool>,
    pub(super) timeout: Option<Amount>,
}
