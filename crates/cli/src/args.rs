//! The command line as a whole.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::clean::CleanArgs;
use crate::explain::ExplainArgs;
use crate::report::ReportArgs;
use crate::run::RunArgs;
use crate::show::ShowArgs;
use crate::store::StoreCommand;

const EXAMPLES: &str = "\
Examples:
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
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a command under limits, and print its cleaned output and true status
    Run(Box<RunArgs>),
    /// Clean a file or standard input, as a streaming filter
    Clean(CleanArgs),
    /// Print a stored run's cleaned text again: all of it, some lines, or a search
    Show(ShowArgs),
    /// Show what a terminal would have hidden or done, for a file or (operator only) a stored run
    Explain(ExplainArgs),
    /// Scan files, traces and agents' transcripts for prompt injection
    Scan(crate::scan::ScanArgs),
    /// Record and read what an agent observed, thought and did on this branch
    #[command(subcommand)]
    Trace(crate::trace::TraceCommand),
    /// Write an HTML or JSON review of a stored run, or of a range of dates
    Report(ReportArgs),
    /// List, check and trim the stored runs, and reach their raw evidence
    #[command(subcommand)]
    Store(StoreCommand),
    /// Serve tools to an agent over MCP, or stand between it and another server
    #[command(subcommand)]
    Mcp(crate::mcp::McpCommand),
    /// Keep what a run printed attributed, and check a summary for claims that pass as facts
    Claim(crate::claim::ClaimArgs),
    /// Record and list approvals and denials
    Decision(crate::decision::DecisionArgs),
    /// Send and read messages between agents, kept in this git repository
    #[command(subcommand)]
    Msg(crate::message::MessageCommand),
    /// Sync messages and traces with a git remote
    #[command(subcommand)]
    Share(crate::message::ShareCommand),
    /// Clean and record what an agent's own tools return, through its client's hooks
    #[command(subcommand)]
    Hook(crate::hook::HookCommand),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(ttyward completions bash)")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example:\n  ttyward man run | man -l -")]
    Man {
        /// Print this command's page
        command: Vec<String>,
    },
}

/// Where the command's name is among the words.
pub(crate) fn command_position(words: &[OsString]) -> Option<usize> {
    let takes_value = |word: &OsString| word == "--config" || word == "--store";
    (1..words.len())
        .find(|&at| !words[at].as_encoded_bytes().starts_with(b"-") && !takes_value(&words[at - 1]))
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

/// A parser for a flag whose values are named in a table of name, value and help.
pub(crate) fn choice<T: Clone + Send + Sync + 'static>(
    table: &'static [(&'static str, T, &'static str)],
) -> impl clap::builder::TypedValueParser<Value = T> {
    use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
    let names = PossibleValuesParser::new(
        table.iter().map(|(name, _, help)| PossibleValue::new(name).help(help)),
    );
    names.try_map(|given| {
        table
            .iter()
            .find(|(name, ..)| name.eq_ignore_ascii_case(&given))
            .map(|(_, value, _)| value.clone())
            .ok_or("not a listed value")
    })
}

pub(crate) const STREAMS: &[(&str, ttyward::Stream, &str)] = &[
    ("stdout", ttyward::Stream::Stdout, "Standard output"),
    ("stderr", ttyward::Stream::Stderr, "Standard error"),
];
