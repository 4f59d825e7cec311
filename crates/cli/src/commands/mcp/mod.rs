//! `ttyward mcp`.

mod pins;
mod proxy;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use ttyward_mcp::Policy;

use crate::args::jobs::JobArgs;
use crate::args::units;
use crate::context::Context;

const EXAMPLES: &str = "\
Examples:
  claude mcp add ttyward -- ttyward mcp serve
  ttyward mcp serve --root . --allow cargo --allow git

The `run` tool is a shell outside the client's own sandbox and deny rules.";

#[derive(clap::Subcommand)]
pub(crate) enum McpCommand {
    /// Serve tools for running commands, over standard input and output
    Serve(Box<ServeArgs>),
    #[command(flatten)]
    Proxy(proxy::ProxyCommand),
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ServeArgs {
    /// Start commands only in or under this folder
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Run only this program, and without a shell. Repeat it for more
    #[arg(long, value_name = "PROGRAM")]
    allow: Vec<String>,
    /// Give stdout and stderr one pipe, unless a call says otherwise
    #[arg(long)]
    merge: bool,
    /// How long `run` waits before it gives the output so far and a handle
    #[arg(long, value_name = "TIME", value_parser = units::time, default_value = "30s")]
    handoff: Duration,
    #[command(flatten)]
    job: JobArgs,
}

pub(crate) fn mcp(command: McpCommand, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        McpCommand::Serve(args) => serve(*args, context),
        McpCommand::Proxy(command) => proxy::run(command, context),
    }
}

fn serve(args: ServeArgs, context: &Context) -> anyhow::Result<ExitCode> {
    if let Some(root) = &args.root {
        ensure!(root.is_dir(), "--root {} is not a folder", root.display());
    }
    let mut policy = Policy::configured(context.config.clone());
    let job = args.job;
    policy.redactor = context.redactor_without_environment(&job.secret_env, &job.env);
    policy.limits = job.limits.limits();
    policy.budget = job.budget;
    policy.brief = job.brief.selection().is_brief();
    policy.env = job.env;
    policy.keep_env = job.keep_env;
    policy.encoding = job.encoding.unwrap_or_default();
    policy.record_command = job.record_command;
    policy.max_terminals = job.max_terminals;
    policy.idle = job.terminal_idle;
    policy.merge = args.merge;
    policy.root = args.root;
    policy.allow = args.allow;
    policy.handoff = args.handoff;
    ttyward_mcp::serve(policy)?;
    Ok(ExitCode::SUCCESS)
}
