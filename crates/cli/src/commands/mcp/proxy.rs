//! `ttyward mcp proxy`.

use std::ffi::OsString;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::Context as _;
use clap::{Args, Subcommand};
use ttyward_mcp::proxy::{Pinning, Proxy};

use super::pins::{approve, review};
use crate::args::choices::choice;
use crate::args::units;
use crate::context::Context;

const PINNINGS: &[(&str, Pinning, &str)] = &[
    ("enforce", Pinning::Enforce, "Withhold it until it is approved"),
    ("warn", Pinning::Warn, "Pass it, with a notice"),
];

#[derive(Subcommand)]
pub(crate) enum ProxyCommand {
    /// Stand between an MCP client and a server: clean what it sends, and pin its tools
    Proxy(ProxyArgs),
    /// Show the tools that wait for approval (operator only)
    Review {
        /// Only those of this server
        name: Option<String>,
    },
    /// Trust the tools that `review` has shown (operator only)
    Approve {
        /// The server's name
        name: String,
        /// Only this tool
        tool: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct ProxyArgs {
    /// The name to keep this server's pins under
    #[arg(long, value_parser = name)]
    name: String,
    /// What to do with a clean tool that has changed
    #[arg(long, value_name = "POLICY", default_value = "enforce", value_parser = choice(PINNINGS), ignore_case = true)]
    pin: Pinning,
    /// Mask this variable's value too, whatever its name
    #[arg(long, value_name = "NAME")]
    secret_env: Vec<String>,
    /// How long a request may go without an answer or progress, or `none`
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = units::time_limit)]
    timeout: units::Limit<Duration>,
    /// The server's program and arguments
    #[arg(last = true, required = true)]
    server: Vec<OsString>,
}

/// The name appears in commands that we suggest, so it must need no quoting.
fn name(text: &str) -> Result<String, &'static str> {
    let plain = text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    (plain && text.len() <= 64 && text.starts_with(char::is_alphanumeric))
        .then(|| text.to_owned())
        .ok_or("expected a short name of letters and digits, with `.`, `_` or `-` between them")
}

pub(crate) fn run(command: ProxyCommand, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        ProxyCommand::Proxy(args) => proxy(args, context),
        ProxyCommand::Review { name } => review(name.as_deref(), context),
        ProxyCommand::Approve { name, tool } => approve(&name, tool.as_deref(), context),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn proxy(args: ProxyArgs, context: &Context) -> anyhow::Result<()> {
    let (program, rest) = args.server.split_first().context("give the server after `--`")?;
    let mut server = Command::new(program);
    server.args(rest);
    let mut proxy = Proxy::configured(args.name, context.config.clone());
    proxy.pinning = args.pin;
    proxy.timeout = args.timeout.0;
    proxy.redactor = context.redactor(&args.secret_env);
    proxy.ci_service = context.output.ci_service();
    Ok(proxy.run(server)?)
}
