//! `ttyward show`.

use std::ops::RangeInclusive;
use std::process::ExitCode;

use ttyward::envelope::{Availability, State};
use ttyward::store::{Project, Store, StoreError};
use ttyward::{Budget, Envelope, Show, ShowError, Stream};

use crate::args::brief::BriefArgs;
use crate::args::choices::{STREAMS, choice};
use crate::args::units;
use crate::context::Context;

const EXAMPLES: &str = "\
Examples:
  ttyward show 7f3a --lines 61:200         Read lines that a marker says were omitted
  ttyward show last --grep 'error' -C 3    Search both streams, with line numbers
  ttyward show --tail 40                   Read the end of the last run
  ttyward show last --stream stderr --json

It prints a frame, as `run` does, and exits 0 whatever the run's own status was.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ShowArgs {
    /// A run's id, a unique prefix of it, or `last` for this project's newest
    #[arg(default_value = "last")]
    run: String,
    /// Print these lines of stdout or --stream, numbered as in the `omitted` markers
    #[arg(long, value_name = "A:B", value_parser = units::lines)]
    lines: Option<RangeInclusive<u64>>,
    /// Print these bytes of the chosen lines, to page through a very long one
    #[arg(long, value_name = "A:B", value_parser = units::range)]
    bytes: Option<(Option<u64>, Option<u64>)>,
    /// Print the lines that match this regular expression, with their numbers
    #[arg(long, value_name = "RE", allow_hyphen_values = true)]
    grep: Option<String>,
    /// With --grep, match in either case
    #[arg(short, long)]
    ignore_case: bool,
    /// Print the last N lines of each stream
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
    /// With --grep, print this many lines around each match
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0)]
    context: usize,
    /// Print one stream only
    #[arg(long, value_parser = choice(STREAMS), ignore_case = true)]
    stream: Option<Stream>,
    /// The most text to print
    #[arg(long, value_name = "SIZE", value_parser = units::budget, default_value = "24KiB")]
    budget: Budget,
    #[command(flatten)]
    brief: BriefArgs,
    /// Prefer lines that this run did not print. `last` is the command's newest passing run here
    #[arg(long, value_name = "RUN")]
    against: Option<String>,
    /// Print the envelope, with the chosen text, as one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn show(args: &ShowArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let mut show = Show::default().budget(args.budget);
    if let Some(stream) = args.stream {
        show = show.stream(stream);
    }
    if let Some(lines) = &args.lines {
        show = show.lines(lines.clone());
    }
    if let Some((start, end)) = args.bytes {
        show = show.bytes(start.unwrap_or(0)..end.unwrap_or(u64::MAX));
    }
    if let Some(pattern) = &args.grep {
        let flags = if args.ignore_case { "(?i)" } else { "" };
        show = show.grep(&format!("{flags}{pattern}"), args.context)?;
    }
    if let Some(lines) = args.tail {
        show = show.tail(lines);
    }
    let (store, run) = context.find_run(&args.run)?;
    Show::await_latest(&store, &run);
    let last_pass = |store: &Store, project: &Project| {
        store.last_pass(project, &store.envelope(&run)?.command.argv, Some(&run))
    };
    show =
        show.select(context.against(args.brief.selection(), args.against.as_deref(), last_pass)?);
    // The record outlives its text, so it is printed before the failure.
    let (envelope, failure) = match show.read(&store, &run) {
        Err(ShowError::Store(expired @ StoreError::Expired { .. })) => {
            (store.envelope(&run)?, Some(expired))
        }
        read => (read?, None),
    };
    store.note_show(&envelope);
    // On a full disk it is open to us alone, and a pager may keep us here.
    drop(store);
    if args.json {
        context.output.json(&envelope)
    } else {
        context.output.quoted(envelope.frame())
    }?;
    if let Some(hint) = hint(args, &show, &envelope).filter(|_| !args.json && failure.is_none()) {
        context.output.notice(hint);
    }
    failure.map_or(Ok(ExitCode::SUCCESS), |error| Err(error.into()))
}

/// Why nothing was shown, or how to read what was cut.
fn hint(args: &ShowArgs, show: &Show, shown: &Envelope) -> Option<String> {
    if let Some(pattern) = &args.grep {
        let words = match shown.state {
            _ if shown.evidence.text != Availability::Kept => {
                "the run has no stored text, so nothing was searched"
            }
            _ if !show.found_nothing(shown) => return None,
            _ if pattern.contains(r"\|") => r"no line matches; for either of two, write `a|b`",
            State::Running => "no line matches so far",
            _ => "no line matches",
        };
        return Some(words.into());
    }
    let (stream, cut) = Stream::BOTH.into_iter().find_map(|stream| {
        Some((stream, shown.stream(stream).omitted.iter().find(|cut| cut.stored)?))
    })?;
    let (first, last) = (cut.first_line, cut.last_line);
    (args.lines.is_none() && first < last)
        .then(|| format!("to read on, add --stream {stream} --lines {first}:{last}, or --grep RE"))
}
