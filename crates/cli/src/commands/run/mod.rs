//! `ttyward run`.

mod child;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use ttyward::envelope::SpawnFailure;
use ttyward::{Budget, Envelope, RecordCommand, Run, Session, Severity, View};
use ttyward_spans::SpanContext;

use self::child::ChildArgs;
use crate::args::brief::BriefArgs;
use crate::args::choices::{LEVELS, RECORD_COMMAND, choice};
use crate::args::limits::LimitArgs;
use crate::args::units;
use crate::args::view::ViewArgs;
use crate::context::Context;
use crate::output::{BUDGET_TOO_SMALL, Live, Output, SINKS, Sink};
use crate::spans::Spans;

const EXAMPLES: &str = "\
Examples:
  ttyward run -- cargo test                     Print the output in a frame, with the true status
  ttyward run --brief -- cargo test             Fold what passed, and keep what failed
  ttyward run -c 'make 2>&1 | tee make.log'     Run a line of shell
  ttyward run --json --timeout 5m -- make       Print one JSON object
  ttyward run --merge -- sh -c 'make && ./app'  Keep the exact order of stdout and stderr
  ttyward run --pty --size 80x24 -- top -n 1    Give it a terminal, and print the screen
  ttyward run --plain --stdin - -- sort         Act as a filter, with no frame

It exits with the child's code, 128 plus the signal that ended or cancelled it, 124 if a limit
stopped it, 125 if ttyward failed, and 126 or 127 if the command could not start.

Sizes and times take units (64KiB, 500ms, 10m); a bare number is bytes or seconds. `none` turns a
limit off, and so does a timeout of 0.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "ttyward run [OPTIONS] -- <COMMAND>...")]
pub(crate) struct RunArgs {
    /// The program and its arguments. No shell reads them
    #[arg(required_unless_present = "shell", trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Run this line of shell, in place of a program
    #[arg(short = 'c', long, value_name = "LINE", conflicts_with = "command")]
    shell: Option<OsString>,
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
    #[command(flatten)]
    brief: BriefArgs,
    /// Prefer lines that this run did not print. `last` is the command's newest passing run here
    #[arg(long, value_name = "RUN")]
    against: Option<String>,
    /// Who reads the output [default: the CI service that the environment names]
    #[arg(long, value_parser = choice(SINKS), ignore_case = true)]
    sink: Option<Sink>,
    /// Do not scan for prompt injection
    #[arg(long)]
    no_scan: bool,
    /// Exit 1 in place of 0 if there is a finding of this severity
    #[arg(long, value_name = "LEVEL", value_parser = choice(LEVELS), ignore_case = true)]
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
    /// Send the run as an OpenTelemetry span, as the OTEL_ variables say
    #[arg(long)]
    spans: bool,
}

pub(crate) fn run(args: RunArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let options = args.view.options(if args.child.pty { View::Screen } else { View::Readable });
    if options.view == View::Data && !args.json && !args.plain {
        bail!(
            "the data view's markers can be forged, so it cannot go in a frame; add --json or --plain"
        );
    }
    let output = context.output.or_sink(args.sink);
    let mut selection = args.brief.selection();
    let is_watched = !args.no_live && !selection.is_brief() && output.is_terminal();
    let live = !args.json && (args.plain || args.live || is_watched);
    let budget = args.budget.unwrap_or(if live { Budget::Unlimited } else { Budget::default() });
    let limits = args.limits.limits();
    let retain = limits.retain;
    let redactor = (!args.evidence.no_redact)
        .then(|| context.redactor_without_environment(&args.evidence.secret_env, &args.child.env));
    let run = match (args.shell, args.command.split_first()) {
        (Some(line), _) => Run::shell(line),
        (None, Some((program, arguments))) => Run::new(program).args(arguments),
        (None, None) => bail!("no command was given"),
    };
    let mut run = args.child.apply(run, output).options(options).limits(limits);
    let span = Spans::asked_for(&context.config, args.evidence.spans)
        .map(|spans| spans.with_detail_if(!args.evidence.no_redact))
        .and_then(|spans| Some((spans, SpanContext::from_environment()?)));
    if let Some((_, span)) = &span {
        run = run.env("TRACEPARENT", span.traceparent());
    }
    // What is brief is known only at the end, so none of it is printed sooner.
    let live_budget = if selection.is_brief() { Budget::Bytes(0) } else { budget };
    let run = args
        .evidence
        .apply(run, context)?
        .redact(redactor)
        .scan((!args.no_scan).then(|| context.config.scanner.clone()))
        // Text that is printed as it comes need not be copied into the envelope too.
        .budget(if live && live_budget == Budget::Unlimited { Budget::Bytes(0) } else { budget });
    selection = context.against(selection, args.against.as_deref(), |store, project| {
        run.last_pass(store, project)
    })?;
    let run = run.select(if live { selection.after_live_head() } else { selection }).own_process();
    let (envelope, printed) = if live {
        let live = Live::new(output, !args.plain, live_budget, retain)?;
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
    if let Some((spans, span)) = span
        && let Err(error) = spans.send_from(&context.config.store, &span, &envelope)
    {
        output.notice(format!("the run's span was not sent: {error}"));
    }
    let evidence_error = envelope.evidence.error.as_ref().filter(|_| !args.json);
    for error in envelope.status.spawn_error.iter().chain(evidence_error) {
        output.inert_notice(error);
    }
    if envelope.status.spawn_failure == Some(SpawnFailure::NotFound) && is_shell_line(&args.command)
    {
        output.notice("that looks like a line of shell; run it with `ttyward run -c LINE`");
    }
    match printed {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Err(error) => {
            return Err(error).with_context(|| {
                format!("cannot write the output of the run ({})", envelope.outcome())
            });
        }
        Ok(()) if args.plain => tell_what_the_frame_would(&envelope, output),
        Ok(()) => {}
    }
    let is_flagged = args.fail_on.is_some_and(|level| {
        envelope.risk.findings.iter().any(|finding| finding.severity >= level)
    });
    Ok(ExitCode::from(match envelope.exit_code() {
        0 if is_flagged => 1,
        code => code,
    }))
}

impl EvidenceArgs {
    fn apply(self, mut run: Run, context: &Context) -> anyhow::Result<Run> {
        if let Some(id) = &self.decision {
            run = run.decision(&context.config.store.open()?.approval(id)?);
        }
        if !self.no_store {
            run = run.store(context.config.store.clone());
        }
        if let Some(folder) = self.spool {
            run = run.spool(folder);
        }
        Ok(run.record_command(self.record_command))
    }
}

/// Whether the program's name is something that only a shell would understand.
fn is_shell_line(command: &[OsString]) -> bool {
    const SHELL_WORDS: [&str; 7] = ["cd", "export", "source", "for", "if", "while", "set"];
    let program = command.first().map(|word| word.to_string_lossy()).unwrap_or_default();
    program.contains([' ', '\n', '|', '&', ';', '<', '>', '$', '='])
        || SHELL_WORDS.contains(&&*program)
}

fn tell_what_the_frame_would(envelope: &Envelope, output: Output) {
    if let Some(reason) = envelope.stop_reason() {
        output.notice(reason);
    } else if envelope.status.signal.is_some() {
        output.notice(format!("the command was ended by {}", envelope.outcome()));
    }
    if let Some(cutoff) = envelope.frame().cutoff() {
        output.notice(cutoff);
    }
    let streams = [&envelope.stdout, &envelope.stderr];
    if streams.iter().any(|record| record.truncated && record.text.is_empty()) {
        output.notice(BUDGET_TOO_SMALL);
    }
    output.findings(&envelope.risk);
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
