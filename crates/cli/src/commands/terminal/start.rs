//! `ttyward terminal start`. It runs itself again as the job's host, in a session of its own.
//!
//! The host writes its first answer to a pipe, and reads one byte back once that has been printed. If
//! the byte never comes, the caller was killed and nobody has the id, so the job is stopped.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context as _, bail};
use ttyward::jobs::{Answer, HostLimits, JobError, Jobs};
use ttyward::{Options, Run, Size, TerminalError};

use crate::args::jobs::JobArgs;
use crate::context::Context;

#[derive(clap::Args)]
#[command(override_usage = "ttyward terminal start [OPTIONS] -- <COMMAND>...")]
pub(crate) struct StartArgs {
    /// The program and its arguments. No shell reads them
    #[arg(required_unless_present = "shell", trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Run this line of shell, in place of a program
    #[arg(short = 'c', long, value_name = "LINE", conflicts_with = "command")]
    shell: Option<OsString>,
    /// The terminal's size, from 2x1 to 500x200 [default: 120x40]
    #[arg(long, value_name = "COLSxROWS")]
    size: Option<Size>,
    /// Run in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Be the host
    #[arg(long, hide = true)]
    host: bool,
    #[command(flatten)]
    job: JobArgs,
}

/// The first answer, or else the exit code and the reason.
type Announcement = Result<Answer, (u8, String)>;

pub(super) fn start(args: StartArgs, context: &Context) -> anyhow::Result<ExitCode> {
    if args.host {
        return host(args, context);
    }
    let mut words = Vec::from_iter(std::env::args_os());
    let after_name = crate::args::command_positions(&words).nth(1).context("no command")? + 1;
    words.insert(after_name, "--host".into());
    ttyward::withhold_descriptors(true);
    let mut host = Command::new(std::env::current_exe()?);
    host.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut host = host.spawn().context("cannot start the terminal's host")?;
    let mut line = String::new();
    BufReader::new(host.stdout.take().context("no pipe")?).read_line(&mut line)?;
    let announcement: Announcement =
        serde_json::from_str(&line).context("the terminal's host has died")?;
    let answer = match announcement {
        Ok(answer) => answer,
        Err((code, why)) => {
            host.wait()?;
            context.output.notice(why);
            return Ok(code.into());
        }
    };
    super::print(&answer, args.json, context.output)?;
    _ = host.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
    if answer.ended {
        host.wait()?;
    }
    Ok(ExitCode::SUCCESS)
}

fn host(args: StartArgs, context: &Context) -> anyhow::Result<ExitCode> {
    rustix::process::setsid()?;
    let StartArgs { command, shell, size, cwd, job, .. } = args;
    let mut run = match (shell, command.split_first()) {
        (Some(line), _) => Run::shell(line),
        (None, Some((program, arguments))) => Run::new(program).args(arguments),
        (None, None) => bail!("no command was given"),
    };
    for (name, value) in &job.env {
        run = run.env(name, value);
    }
    if let Some(folder) = cwd {
        run = run.cwd(folder);
    }
    let run = run
        .options(Options::default().encoding(job.encoding.unwrap_or_default()))
        .pty(size.unwrap_or_default())
        .keep_env(job.keep_env)
        .limits(job.limits.limits())
        .budget(job.budget)
        .select(job.brief.selection())
        .redact(Some(context.redactor_without_environment(&job.secret_env, &job.env)))
        .scan(Some(context.config.scanner.clone()))
        .record_command(job.record_command)
        .store(context.config.store.clone())
        .own_process();
    let mut limits = HostLimits::default();
    limits.max_terminals = job.max_terminals;
    limits.idle = job.terminal_idle;
    limits.budget = job.budget;

    let announce = |announcement: Announcement| context.output.json(&announcement);
    let hosted = Jobs::of(&context.config.store).and_then(|jobs| {
        jobs.host(&run, &limits, |answer| {
            announce(Ok(answer.clone()))?;
            io::stdin().read_exact(&mut [0])
        })
    });
    if let Err(error) = hosted {
        let code = match &error {
            JobError::Terminal(TerminalError::NotStarted(run)) => run.exit_code(),
            _ => 2,
        };
        announce(Err((code, error.to_string())))?;
    }
    Ok(ExitCode::SUCCESS)
}
