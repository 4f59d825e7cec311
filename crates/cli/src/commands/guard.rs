//! `ttyward guard`.

use std::process::ExitCode;

use ttyward::envelope::Verdict;
use ttyward::guard::SavedMemory;
use ttyward::one_line;

use crate::context::Context;
use crate::operator::Request;

#[derive(clap::Subcommand)]
pub(crate) enum GuardCommand {
    /// Operator only: let an address, package or file through, in every session
    #[command(after_help = "Example:\n  ttyward guard allow mirror.example")]
    Allow {
        /// The value, as the guard named it
        value: String,
    },
}

pub(crate) fn guard(command: &GuardCommand, context: &Context) -> anyhow::Result<ExitCode> {
    let GuardCommand::Allow { value } = command;
    let store = &context.config.store;
    let request = Request::new(format!("let agents' calls use {}", one_line(value)), None)?;
    request.ruling(Verdict::Approve).confirm(&store.open()?)?;
    SavedMemory::of_operator(store)?.update(|memory| memory.note_prompt(value))?;
    context.output.text(format_args!("allowed {}\n", one_line(value)))?;
    Ok(ExitCode::SUCCESS)
}
