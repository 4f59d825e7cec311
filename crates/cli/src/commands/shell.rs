//! `ttyward shell`.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};

use anyhow::Context as _;
use ttyward_agents::{AgentShell, Client};
use ttyward_host::streams::BlockingStream;

use crate::args::choices::clients;
use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ttyward shell pi -- bash -c 'make test'")]
pub(crate) struct ShellArgs {
    /// The client that calls
    #[arg(value_parser = clients(), ignore_case = true)]
    client: Client,
    /// Clean standard input, on which background jobs still print
    #[arg(long, hide = true)]
    rest: bool,
    /// The shell and its arguments, of which the last is the client's script
    #[arg(last = true, required_unless_present = "rest")]
    command: Vec<OsString>,
}

pub(crate) fn shell(args: &ShellArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let config = context.config_error.is_none().then(|| context.config.clone());
    let shell = AgentShell::new(args.client, config);
    // The client reads this, and no CI runner.
    let out = context.output.unguarded()?;
    if args.rest {
        shell.clean_rest(BlockingStream::stdin()?, out)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (program, arguments) = args.command.split_first().context("no shell was named")?;
    let mut wrapped = shell.run(program, arguments, out)?;
    if let Some(rest) = wrapped.rest.take() {
        // The command has ended, and a failure here must not change its status.
        _ = hand_over(rest, args.client);
    }
    Ok(wrapped.pass_on_status().into())
}

/// Leaves a process to clean the rest. It has a group of its own, so that it ends only with its
/// input, and a daemon that has left ours never meets a closed pipe.
fn hand_over(rest: File, client: Client) -> std::io::Result<()> {
    let mut filter = Command::new(std::env::current_exe()?);
    filter.args(["shell", client.name(), "--rest"]).process_group(0);
    filter.stdin(rest).stderr(Stdio::null()).spawn().map(drop)
}
