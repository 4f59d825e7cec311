//! The command line as a whole, and the flags that several commands have.

pub(crate) mod brief;
pub(crate) mod choices;
pub(crate) mod dates;
pub(crate) mod defaults;
pub(crate) mod help;
pub(crate) mod jobs;
pub(crate) mod limits;
pub(crate) mod units;
pub(crate) mod view;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use clap::error::ErrorKind;

use crate::commands::Command;

const EXAMPLES: &str = "\
Examples:
  ttyward setup                      Clean what your coding agents' tools return
  ttyward run -- cargo test          Run a command, and print its output in a frame
  ttyward run --json -- make         The same as one JSON object
  ttyward clean build.log            Print a saved log as inert text
  ttyward show last --grep error     Search the whole output of the last run

Defaults for flags go in ttyward/config.toml in your config folder.";

/// Run a command and get an inert, bounded, honest transcript.
///
/// A command's output is untrusted input. ttyward gives a model and a reviewer the same text, with
/// no live control and nothing hidden, and keeps the status where the output cannot forge it.
#[derive(Parser)]
#[command(name = "ttyward", bin_name = "ttyward", version, after_help = EXAMPLES, args_override_self = true, max_term_width = 100)]
pub(crate) struct Cli {
    /// Read defaults from this TOML file, in place of the one in your config folder
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub(crate) config: Option<PathBuf>,
    /// Use the store in this folder [default: $TTYWARD_STORE, or your state folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub(crate) store: Option<PathBuf>,
    /// Mask the secrets of this .env file wherever they are printed. May be repeated
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub(crate) secrets_from: Vec<PathBuf>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

/// Where the command's name is among the words, and then that of a command under it.
pub(crate) fn command_positions(words: &[OsString]) -> impl Iterator<Item = usize> {
    let takes_value =
        |word: &OsString| ["--config", "--store", "--secrets-from"].iter().any(|flag| word == flag);
    let is_name = move |&at: &usize| {
        !words[at].as_encoded_bytes().starts_with(b"-") && !takes_value(&words[at - 1])
    };
    (1..words.len()).filter(is_name)
}

pub(crate) fn is_help(error: &clap::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::DisplayHelp
            | ErrorKind::DisplayVersion
            | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    )
}

/// A usage error as one line.
pub(crate) fn explain(error: &clap::Error) -> String {
    let text = error.render().to_string();
    let text = text
        .lines()
        .filter(|line| !line.contains("as a value, use"))
        .collect::<Vec<_>>()
        .join("\n");
    let wanted = text.split("\n\n").filter(|part| {
        !part.trim().starts_with("Usage:") && !part.starts_with("For more information")
    });
    let parts: Vec<String> =
        wanted.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    parts.join("; ").trim_start_matches("error: ").to_owned()
}
