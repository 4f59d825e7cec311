//! The limits that a run is held to.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The limits in force for a run. `None` turns a limit off.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Limits {
    /// The longest the child may run.
    #[serde(rename = "timeout_ms", with = "optional_millis")]
    #[schemars(with = "Option<u64>")]
    pub timeout: Option<Duration>,
    /// The longest the child may print nothing.
    #[serde(rename = "idle_timeout_ms", with = "optional_millis")]
    #[schemars(with = "Option<u64>")]
    pub idle_timeout: Option<Duration>,
    /// The most bytes that both streams together may print.
    #[serde(rename = "max_output_bytes")]
    pub max_output: Option<u64>,
    /// The most bytes that both streams together may print in one second.
    #[serde(rename = "max_rate_bytes")]
    pub max_rate: Option<u64>,
    /// The bytes kept of each stream: half from its head, half from its tail.
    #[serde(rename = "retain_bytes")]
    pub retain: u64,
    /// What happens when a stream passes `retain`.
    pub on_limit: OnLimit,
    /// The wait between TERM and KILL.
    #[serde(rename = "kill_grace_ms", with = "millis")]
    #[schemars(with = "u64")]
    pub kill_grace: Duration,
    /// How long pipes that are still open are read after the child exits.
    #[serde(rename = "drain_ms", with = "millis")]
    #[schemars(with = "u64")]
    pub drain: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Some(Duration::from_secs(30 * 60)),
            idle_timeout: None,
            max_output: Some(1 << 30),
            max_rate: None,
            retain: 16 << 20,
            on_limit: OnLimit::Drain,
            kill_grace: Duration::from_secs(2),
            drain: Duration::from_millis(200),
        }
    }
}

/// What happens when a stream passes the retention limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnLimit {
    /// Keep reading and counting, and keep the head and the tail.
    #[default]
    Drain,
    /// Stop the child.
    Stop,
    /// Return at once, leave the child running and report no status.
    Return,
}

mod millis {
    use super::{Deserialize, Duration, Serialize};

    pub(super) fn of(time: &Duration) -> u64 {
        u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
    }

    pub(super) fn serialize<S: serde::Serializer>(
        time: &Duration,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        of(time).serialize(to)
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<Duration, D::Error> {
        u64::deserialize(from).map(Duration::from_millis)
    }
}

mod optional_millis {
    use super::{Deserialize, Duration, Serialize, millis};

    pub(super) fn serialize<S: serde::Serializer>(
        time: &Option<Duration>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        time.as_ref().map(millis::of).serialize(to)
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Duration>, D::Error> {
        Ok(Option::deserialize(from)?.map(Duration::from_millis))
    }
}
