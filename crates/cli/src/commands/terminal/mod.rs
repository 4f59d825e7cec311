//! `ttyward terminal`.

mod start;

use std::process::ExitCode;
use std::time::Duration;

use ttyward::jobs::{Action, Answer, JobStatus, Jobs, Request};

use crate::args::brief::BriefArgs;
use crate::args::units;
use crate::context::Context;
use crate::output::{self, Output};

const EXAMPLES: &str = "\
Examples:
  ttyward terminal start -- python3              Print the first screen, with the terminal's id
  ttyward terminal send ID --new 'import time; time.sleep(9)' --key Enter
  ttyward terminal wait ID --new --text '>>>'    Exit 1 if it does not come
  ttyward show ID --grep Error                   Search all that it has printed
  ttyward terminal stop ID --new";

#[derive(clap::Subcommand)]
#[command(after_help = EXAMPLES)]
pub(crate) enum TerminalCommand {
    /// Start a program on a terminal that outlives this call, and print its screen
    Start(Box<start::StartArgs>),
    /// Type text and then keys, and print the screen once it has settled
    Send {
        #[command(flatten)]
        target: Target,
        /// The text, which is typed as it is
        #[arg(required_unless_present = "keys")]
        text: Option<String>,
        /// Then press this key, such as Enter, Tab, Up or C-c. Repeat it for more
        #[arg(long = "key", short = 'k', value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Wait for text, a pattern, the exit or else a settled screen, and exit 1 if it does not come
    Wait {
        #[command(flatten)]
        target: Target,
        /// Wait for this text
        #[arg(long, group = "awaited", allow_hyphen_values = true)]
        text: Option<String>,
        /// Wait for a match of this regular expression
        #[arg(long, group = "awaited", value_name = "RE", allow_hyphen_values = true)]
        pattern: Option<String>,
        /// Wait for the program's end
        #[arg(long, group = "awaited")]
        exit: bool,
        /// The longest to wait
        #[arg(long, value_name = "TIME", value_parser = units::time, default_value = "30s")]
        timeout: Duration,
    },
    /// Print the screen
    Snapshot(Target),
    /// List the open terminals, with their age, state and command
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Stop the program, and print its output and status
    Stop(Target),
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The terminal's id, or a unique prefix of it
    terminal: String,
    /// Match and print only what has come since the last call
    #[arg(long)]
    new: bool,
    #[command(flatten)]
    brief: BriefArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn terminal(command: TerminalCommand, context: &Context) -> anyhow::Result<ExitCode> {
    let jobs = || Jobs::of(&context.config.store);
    let (target, action) = match command {
        TerminalCommand::Start(args) => return start::start(*args, context),
        TerminalCommand::List { json } => {
            let open = jobs()?.list()?;
            context.output.either(json, &open, JobStatus::table(&open))?;
            return Ok(ExitCode::SUCCESS);
        }
        TerminalCommand::Send { target, text, keys } => {
            (target, Action::Send { text: text.unwrap_or_default(), keys })
        }
        TerminalCommand::Wait { target, text, pattern, exit, timeout } => {
            (target, Action::Wait { text, pattern, exit, timeout })
        }
        TerminalCommand::Snapshot(target) => (target, Action::Snapshot),
        TerminalCommand::Stop(target) => (target, Action::Stop),
    };
    let mut request = Request::new(action);
    request.only_new = target.new;
    request.brief = target.brief.choice();
    let answer = jobs()?.ask(&target.terminal, &request)?;
    output::verdict(answer.met != Some(false), print(&answer, target.json, context.output))
}

fn print(answer: &Answer, as_json: bool, output: Output) -> std::io::Result<()> {
    if as_json { output.json(answer) } else { output.quoted(&answer.text) }
}
