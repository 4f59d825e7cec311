//! The flags that `mcp serve` and `terminal start` share with `run`, and so take from `[run]`.

use std::time::Duration;

use ttyward::{Budget, Encoding, RecordCommand};

use super::brief::BriefArgs;
use super::choices::{RECORD_COMMAND, choice};
use super::limits::LimitArgs;
use super::units;

#[derive(clap::Args)]
pub(crate) struct JobArgs {
    /// The most text in a result
    #[arg(long, value_name = "SIZE", value_parser = units::budget, default_value = "24KiB")]
    pub(crate) budget: Budget,
    #[command(flatten)]
    pub(crate) brief: BriefArgs,
    /// Set a variable for the child
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub(crate) env: Vec<(String, String)>,
    /// Leave pagers, editors, prompts and colour as they are set
    #[arg(long)]
    pub(crate) keep_env: bool,
    /// The encoding of the output, as for `run`
    #[arg(long, value_name = "LABEL")]
    pub(crate) encoding: Option<Encoding>,
    /// Mask this variable's value too, whatever its name
    #[arg(long, value_name = "NAME")]
    pub(crate) secret_env: Vec<String>,
    /// How much of the command goes into the record
    #[arg(long, value_name = "POLICY", value_parser = choice(RECORD_COMMAND), ignore_case = true, default_value = "full")]
    pub(crate) record_command: RecordCommand,
    /// How many terminals may be open
    #[arg(long, value_name = "N", default_value_t = 8)]
    pub(crate) max_terminals: usize,
    /// Stop a terminal that has had no output, no call and no `show` for this long
    #[arg(long, value_name = "TIME", value_parser = units::time, default_value = "15m")]
    pub(crate) terminal_idle: Duration,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
}

pub(crate) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
