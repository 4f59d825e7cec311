//! `ttyward run`.

use std::ffi::OsString;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, bail};
use ttyward::envelope::Mode;
use ttyward::{
    Budget, Envelope, Limits, OnLimit, Query, RecordCommand, Run, Session, Severity, Stdin, View,
};

use crate::args::choice;
use crate::context::Context;
use crate::output::{BUDGET_TOO_SMALL, Live, Output, SINKS, Sink};
use crate::units::{self, Limit};
use crate::view_args::ViewArgs;

const EXAMPLES: &str = "\
Examples:
  ttyward run -- cargo test                     Print the output in a frame, with the true status
  ttyward run --json --timeout 5m -- make       Print one JSON object
  ttyward run --merge -- sh -c 'make && ./app'  Keep the exact order of stdout and stderr
  ttyward run --pty --size 80x24 -- top -n 1    Give it a terminal, and print the screen
  ttyward run --plain --stdin - -- sort         Act as a filter, with no frame

It exits with the child's code, 128 plus the signal that ended or cancelled it, 124 if a limit
stopped it, 125 if ttyward failed, and 126 or 127 if the command could not start.

Sizes and times take units (64KiB, 500ms, 10m); a bare number is bytes or seconds. `none` turns a
limit off, and so does a timeout of 0.";

const ON_LIMIT: &[(&str, OnLimit, &str)] = &[
    ("drain", OnLimit::Drain, "Keep reading and counting"),
    ("stop", OnLimit::Stop, "Stop the child"),
    ("return", OnLimit::Return, "Leave the child running, and report no status"),
];

const RECORD_COMMAND: &[(&str, RecordCommand, &str)] = &[
    ("full", RecordCommand::Full, "The program and its arguments"),
    ("program", RecordCommand::Program, "The program alone"),
    ("none", RecordCommand::None, "Nothing"),
];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "ttyward run [OPTIONS] -- <COMMAND>...")]
pub(crate) struct RunArgs {
    /// The program and its arguments. No shell reads them
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Print the envelope as one JSON object
    #[arg(long, conflicts_with_all = ["plain", "live"])]
    json: bool,
    /// Print each stream to its own as it comes, with no frame
    #[arg(long)]
    plain: bool,
    /// Print lines as they come, which on a screen is as they scroll off [default on a terminal]
    #[arg(long, overrides_with = "no_live")]
    live: bool,
    /// Print at the end, even on a terminal
    #[arg(long)]
    no_live: bool,
    /// The most text of both streams together [default: 24KiB, or none with --plain or --live]
    #[arg(long, value_name = "SIZE", value_parser = units::budget)]
    budget: Option<Budget>,
    /// Who reads the output [default: the CI service that the environment names]
    #[arg(long, value_parser = choice(SINKS), ignore_case = true)]
    sink: Option<Sink>,
    /// Do not scan for prompt injection
    #[arg(long)]
    no_scan: bool,
    /// Exit 1 in place of 0 if there is a finding of this severity
    #[arg(long, value_name = "LEVEL", value_parser = choice(crate::scan::LEVELS), ignore_case = true)]
    fail_on: Option<Severity>,

    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    child: ChildArgs,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Secrets and evidence")]
struct EvidenceArgs {
    /// Mask no secrets
    #[arg(long)]
    no_redact: bool,
    /// Mask this variable's value too, whatever its name
    #[arg(long, value_name = "NAME")]
    secret_env: Vec<String>,
    /// Keep nothing in the store
    #[arg(long)]
    no_store: bool,
    /// How much of the command goes into the record
    #[arg(long, value_name = "POLICY", value_parser = choice(RECORD_COMMAND), ignore_case = true, default_value = "full")]
    record_command: RecordCommand,
    /// Also leave the command, raw output and exit code in this folder, for `store ingest`
    #[arg(long, value_name = "DIR")]
    spool: Option<PathBuf>,
    /// Link the run to the decision that approved it
    #[arg(long, value_name = "ID")]
    decision: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The child")]
struct ChildArgs {
    /// Give stdout and stderr one pipe, for their exact order
    #[arg(long)]
    merge: bool,
    /// Give the child a terminal of --size
    #[arg(long)]
    pty: bool,
    /// The terminal's queries to answer [default: cursor_position,device_attributes,status]
    #[arg(long, value_name = "LIST", value_parser = replies)]
    replies: Option<Replies>,
    /// Give the child this file as input, or ours for `-` [default: no input]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// Run in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Set a variable for the child
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Leave pagers, editors, prompts and colour as they are set
    #[arg(long)]
    keep_env: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitArgs {
    /// Stop the child after this long [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = units::time_limit)]
    timeout: Option<Limit<Duration>>,
    /// Stop the child when it has printed nothing for this long
    #[arg(long, value_name = "TIME", value_parser = units::time_limit)]
    idle_timeout: Option<Limit<Duration>>,
    /// Stop the child when it has printed more than this [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = units::size_limit)]
    max_output: Option<Limit<u64>>,
    /// Stop the child when it prints more than this in a second
    #[arg(long, value_name = "SIZE", value_parser = units::size_limit)]
    max_rate: Option<Limit<u64>>,
    /// Keep this much of each stream, half head and half tail [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    retain: Option<u64>,
    /// What to do when a stream passes --retain
    #[arg(long, value_name = "POLICY", value_parser = choice(ON_LIMIT), ignore_case = true, default_value = "drain")]
    on_limit: OnLimit,
    /// Wait this long between TERM and KILL [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    kill_grace: Option<Duration>,
    /// Read pipes that are still open for this long after the child exits [default: 200ms]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    drain: Option<Duration>,
}

#[derive(Clone)]
struct Replies(Vec<Query>);

fn replies(list: &str) -> Result<Replies, &'static str> {
    let query = |name: &str| {
        let name = name.trim().to_ascii_lowercase().replace('-', "_");
        [Query::USUAL.as_slice(), &[Query::Size]]
            .concat()
            .into_iter()
            .find(|query| query.name() == name)
    };
    let queries =
        if units::is_off(list) { Some(Vec::new()) } else { list.split(',').map(query).collect() };
    queries.map(Replies).ok_or("expected `none`, or some of cursor_position, device_attributes, status and size, with commas between")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl LimitArgs {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.timeout = self.timeout.map_or(limits.timeout, |limit| limit.0);
        limits.idle_timeout = self.idle_timeout.and_then(|limit| limit.0);
        limits.max_output = self.max_output.map_or(limits.max_output, |limit| limit.0);
        limits.max_rate = self.max_rate.and_then(|limit| limit.0);
        limits.retain = self.retain.unwrap_or(limits.retain);
        limits.on_limit = self.on_limit;
        limits.kill_grace = self.kill_grace.unwrap_or(limits.kill_grace);
        limits.drain = self.drain.unwrap_or(limits.drain);
        limits
    }
}

impl ChildArgs {
    fn describe(self, command: &[OsString], output: Output) -> anyhow::Result<Run> {
        let (program, arguments) = command.split_first().context("no command was given")?;
        let stdin = match self.stdin {
            Some(path) if path.as_os_str() == "-" => Stdin::Forward,
            Some(path) => Stdin::File(path),
            None => {
                if ttyward::stdin_has_data() {
                    output.notice(
                        "standard input is not passed to the command; add `--stdin -` to pass it",
                    );
                }
                Stdin::Null
            }
        };
        let mut run = Run::new(program).args(arguments).stdin(stdin).keep_env(self.keep_env);
        run = self.env.into_iter().fold(run, |run, (name, value)| run.env(name, value));
        run = self.cwd.into_iter().fold(run, Run::cwd);
        run = self.replies.into_iter().fold(run, |run, replies| run.replies(&replies.0));
        Ok(run.mode(match (self.pty, self.merge) {
            (true, _) => Mode::Pty,
            (_, true) => Mode::Merged,
            _ => Mode::Pipes,
        }))
    }
}

pub(crate) fn run(args: RunArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let options = args.view.options(if args.child.pty { View::Screen } else { View::Readable });
    if options.view == View::Data && !args.json && !args.plain {
        bail!(
            "the data view's markers can be forged, so it cannot go in a frame; add --json or --plain"
        );
    }
    let output = context.output.or_sink(args.sink);
    let live = !args.json && (args.plain || args.live || (!args.no_live && output.is_terminal()));
    let budget = args.budget.unwrap_or(if live { Budget::Unlimited } else { Budget::default() });
    let limits = args.limits.limits();
    let retain = limits.retain;
    let EvidenceArgs { no_redact, secret_env, no_store, record_command, spool, decision } =
        args.evidence;
    let redactor = (!no_redact).then(|| context.redactor_with(&secret_env, &args.child.env));
    let run = args
        .child
        .describe(&args.command, output)?
        .options(options)
        .limits(limits)
        .redact(redactor)
        .record_command(record_command);
    let approval = decision.map(|id| context.store.open()?.approval(&id)).transpose()?;
    let run = approval.iter().fold(run, Run::decision);
    let run = spool
        .into_iter()
        .fold(if no_store { run } else { run.store(context.store.clone()) }, Run::spool);
    // Text that is printed as it comes need not be copied into the envelope too.
    let run =
        run.budget(if live && budget == Budget::Unlimited { Budget::Bytes(0) } else { budget });
    let run = run.scan((!args.no_scan).then(|| context.scanner.clone())).own_process();
    let (envelope, printed) = if live {
        let live = Live::new(output, !args.plain, budget, retain)?;
        print_live(run.start(), live)
    } else {
        let envelope = run.blocking_output();
        let printed = if args.json {
            output.json(&envelope)
        } else {
            output.quoted_with_findings(envelope.frame(), &envelope.risk)
        };
        (envelope, printed)
    };
    envelope
        .status
        .spawn_error
        .iter()
        .chain(envelope.evidence.error.iter().filter(|_| !args.json))
        .for_each(|error| output.inert_notice(error));
    match printed {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Err(error) => {
            return Err(error).with_context(|| {
                format!("cannot write the output of the run ({})", envelope.outcome())
            });
        }
        Ok(()) if args.plain => {
            let signal = envelope
                .status
                .signal
                .map(|_| format!("the command was ended by {}", envelope.outcome()));
            envelope
                .stop_reason()
                .map(str::to_owned)
                .or(signal)
                .into_iter()
                .chain(envelope.frame().cutoff())
                .for_each(|notice| output.notice(notice));
            if [&envelope.stdout, &envelope.stderr]
                .iter()
                .any(|record| record.truncated && record.text.is_empty())
            {
                output.notice(BUDGET_TOO_SMALL);
            }
            output.findings(&envelope.risk);
        }
        Ok(()) => {}
    }
    let flagged = args.fail_on.is_some_and(|level| {
        envelope.risk.findings.iter().any(|finding| finding.severity >= level)
    });
    Ok(envelope.exit_code().max(flagged.into()).into())
}

fn print_live(mut session: Session, mut live: Live) -> (Envelope, io::Result<()>) {
    let mut printed = live.open(session.id());
    while printed.is_ok()
        && let Some(next) = session.blocking_next()
    {
        printed = live.text(next.stream, &next.text);
    }
    if let Some(stopper) = session.stopper().filter(|_| printed.is_err()) {
        stopper.stop();
    }
    let mut envelope = session.blocking_finish();
    let printed = printed.and_then(|()| live.close(&mut envelope));
    (envelope, printed)
}
