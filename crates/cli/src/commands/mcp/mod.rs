//! `ttyward mcp`.

mod pins;
mod proxy;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use ttyward::Budget;
use ttyward_mcp::Policy;

use crate::args::limits::LimitArgs;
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
    Serve(ServeArgs),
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
    /// Mask this variable's value too, whatever its name
    #[arg(long, value_name = "NAME")]
    secret_env: Vec<String>,
    /// The most text in a result
    #[arg(long, value_name = "SIZE", value_parser = units::budget, default_value = "24KiB")]
    budget: Budget,
    /// How long `run` waits before it gives the output so far and a handle
    #[arg(long, value_name = "TIME", value_parser = units::time, default_value = "30s")]
    handoff: Duration,
    /// How many terminals may be open
    #[arg(long, value_name = "N", default_value_t = 8)]
    max_terminals: usize,
    /// Stop a terminal that no call has used for this long
    #[arg(long, value_name = "TIME", value_parser = units::time, default_value = "15m")]
    terminal_idle: Duration,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn mcp(command: McpCommand, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        McpCommand::Serve(args) => serve(args, context),
        McpCommand::Proxy(command) => proxy::run(command, context),
    }
}

fn serve(args: ServeArgs, context: &Context) -> anyhow::Result<ExitCode> {
    if let Some(root) = &args.root {
        ensure!(root.is_dir(), "--root {} is not a folder", root.display());
    }
    let mut policy = Policy::configured(context.config.clone());
    policy.redactor = context.redactor_without_environment(&args.secret_env, &[]);
    policy.limits = args.limits.limits();
    policy.budget = args.budget;
    policy.root = args.root;
    policy.allow = args.allow;
    policy.handoff = args.handoff;
    policy.max_terminals = args.max_terminals;
    policy.idle = args.terminal_idle;
    ttyward_mcp::serve(policy)?;
    Ok(ExitCode::SUCCESS)
}
