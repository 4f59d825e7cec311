//! The flags that limit a command, for `run`, `terminal start` and `mcp serve`.

use std::time::Duration;

use ttyward::{Limits, OnLimit};

use super::choices::choice;
use super::units::{self, Limit};

const ON_LIMIT: &[(&str, OnLimit, &str)] = &[
    ("drain", OnLimit::Drain, "Keep reading and counting"),
    ("stop", OnLimit::Stop, "Stop the child"),
    ("return", OnLimit::Return, "Leave the child running, and report no status"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitArgs {
    /// Stop the child after this long [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = units::time_limit)]
    timeout: Option<Limit<Duration>>,
    /// Stop the child when it has printed nothing for this long
    #[arg(long, value_name = "TIME", value_parser = units::time_limit)]
    idle_timeout: Option<Limit<Duration>>,
    /// Stop the child when it has printed more than this [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = units::size_limit)]
    max_output: Option<Limit<u64>>,
    /// Stop the child when it prints more than this in a second
    #[arg(long, value_name = "SIZE", value_parser = units::size_limit)]
    max_rate: Option<Limit<u64>>,
    /// Keep this much of each stream, half head and half tail [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    retain: Option<u64>,
    /// What to do when a stream passes --retain
    #[arg(long, value_name = "POLICY", value_parser = choice(ON_LIMIT), ignore_case = true, default_value = "drain")]
    on_limit: OnLimit,
    /// Wait this long between TERM and KILL [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    kill_grace: Option<Duration>,
    /// Read pipes that are still open for this long after the child exits [default: 200ms]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    drain: Option<Duration>,
}

impl LimitArgs {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.timeout = self.timeout.map_or(limits.timeout, |limit| limit.0);
        limits.idle_timeout = self.idle_timeout.and_then(|limit| limit.0);
        limits.max_output = self.max_output.map_or(limits.max_output, |limit| limit.0);
        limits.max_rate = self.max_rate.and_then(|limit| limit.0);
        limits.retain = self.retain.unwrap_or(limits.retain);
        limits.on_limit = self.on_limit;
        limits.kill_grace = self.kill_grace.unwrap_or(limits.kill_grace);
        limits.drain = self.drain.unwrap_or(limits.drain);
        limits
    }
}
