//! `ttyward report`.

mod commits;

use std::fmt::Display;
use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use jiff::Timestamp;
use ttyward::Budget;
use ttyward::store::{Project, StoreError, TraceFilter};
use ttyward_host::streams::BlockingStream;
use ttyward_report::{RangeReport, RunReport};

use crate::args::dates;
use crate::args::units;
use crate::context::Context;
use crate::operator;
use crate::output::{Escaped, Output, Progress};

const EXAMPLES: &str = "\
Examples:
  ttyward report last --output run.html           Review the last run
  ttyward report --since 7d --output week.html    Chart this project's last seven days
  ttyward report --since 2026-01-01 --until 2026-01-31 --format json --output -

WHEN is a date, a timestamp or an age. Dates and days are in UTC. --reveal is for the operator
only: it asks for confirmation on the terminal, and is logged.";

const RANGE_FLAGS: [&str; 3] = ["since", "until", "all_projects"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One self-contained page
    Html,
    /// One JSON object
    Json,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ReportArgs {
    /// A run's id, a unique prefix of it, or `last` for this project's newest
    #[arg(conflicts_with_all = RANGE_FLAGS)]
    run: Option<String>,
    /// Write to this file, or with `-` to standard output
    #[arg(
        short,
        long,
        value_name = "FILE",
        required = false,
        required_unless_present = "json",
        default_value_if("json", "true", "-")
    )]
    output: PathBuf,
    /// What to write [default: json if FILE ends in .json, or else html]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// The same as --format json, to standard output unless --output is given
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Report on the range that starts then
    #[arg(long, value_name = "WHEN", value_parser = dates::start)]
    since: Option<Timestamp>,
    /// End the range then; a date includes that day [default: now]
    #[arg(long, value_name = "WHEN", value_parser = dates::end)]
    until: Option<Timestamp>,
    /// Count the runs and traces of every project in the store
    #[arg(long)]
    all_projects: bool,
    /// The most of a run's text to show [default: 512KiB and 10,000 lines]
    #[arg(long, value_name = "SIZE", value_parser = units::budget, conflicts_with_all = RANGE_FLAGS)]
    budget: Option<Budget>,
    /// Add the run's withheld text (operator only)
    #[arg(long, conflicts_with_all = RANGE_FLAGS)]
    reveal: bool,
    /// The age identity file that opens a sealed run, in place of the confirmation
    #[arg(long, value_name = "KEY", requires = "reveal", conflicts_with_all = RANGE_FLAGS)]
    identity: Option<PathBuf>,
}

pub(crate) fn report(args: &ReportArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let written = match &args.run {
        Some(name) => {
            let report = args.of_run(name, context)?;
            args.write(&report, report.html(), context.output)
        }
        None => {
            let report = args.of_range(context)?;
            args.write(&report, report.html(), context.output)
        }
    };
    written.with_context(|| format!("cannot write {}", args.output.display()))?;
    Ok(ExitCode::SUCCESS)
}

impl ReportArgs {
    fn of_run(&self, name: &str, context: &Context) -> anyhow::Result<RunReport> {
        let (store, run) = context.find_run(name)?;
        let mut report = RunReport::read(&store, &run, self.budget)?;
        if self.reveal {
            let (run, identity) = (report.envelope(), self.identity.as_deref());
            let redactor = context.redactor(&[]);
            report.reveal(operator::raw::explain(&store, run, identity, &redactor, None, None)?);
        }
        Ok(report)
    }

    fn of_range(&self, context: &Context) -> anyhow::Result<RangeReport> {
        ensure!(
            self.since.is_some() || self.until.is_some(),
            "name a run, such as `last`, or a range, such as `--since 7d`"
        );
        let during = self.since.unwrap_or(Timestamp::UNIX_EPOCH)
            ..self.until.unwrap_or_else(ttyward::envelope::now);
        ensure!(!during.is_empty(), "the range ends before it starts");

        let store = context.store_to_read()?;
        let mut filter = TraceFilter::default();
        filter.project = (!self.all_projects).then(Project::current);
        filter.during = Some(during.clone());
        let mut report = RangeReport::new(during.clone(), self.all_projects);
        let mut progress = Progress::new();
        let runs = store.runs_during(filter.project.as_ref(), during.clone())?;
        for (done, run) in runs.iter().enumerate() {
            progress.update(format_args!("reading run {done} of {}", runs.len()));
            match store.envelope(run) {
                Err(StoreError::Damaged(_)) => report.add_damaged(),
                // Retention removed it after it was listed.
                Err(StoreError::UnknownRun(_)) => {}
                run => report.add_run(&run?),
            }
        }
        for (done, entry) in store.entries(&filter).enumerate() {
            progress.update(format_args!("reading trace entry {done}"));
            match entry {
                Err(StoreError::Damaged(_)) => report.add_damaged(),
                entry => report.add_entry(&entry?),
            }
        }
        let commits = commits::during(&during, &mut progress);
        drop(progress);
        match commits {
            Ok(Some(commits)) => report.set_commits(commits),
            Ok(None) => {}
            Err(error) => context.output.notice(format!("commits are left out: {error:#}")),
        }
        Ok(report)
    }

    fn write(
        &self,
        json: &impl serde::Serialize,
        html: impl Display,
        output: Output,
    ) -> io::Result<()> {
        let is_json =
            self.json || self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        let file = if self.output.as_os_str() == "-" { output.unguarded()? } else { self.open()? };
        if self.format.map_or(is_json, |format| format == Format::Json) {
            let mut out = BufWriter::new(Escaped::json(file));
            serde_json::to_writer(&mut out, json)?;
            writeln!(out)?;
            out.flush()
        } else {
            let mut out = BufWriter::new(Escaped::html(file));
            writeln!(out, "{html}")?;
            out.flush()
        }
    }

    fn open(&self) -> io::Result<BlockingStream> {
        let mode = if self.reveal { 0o600 } else { 0o666 };
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(mode)
            .open(&self.output)?;
        // The mode above does not apply to a file that was already there.
        if self.reveal && file.metadata()?.is_file() {
            file.set_permissions(Permissions::from_mode(mode))?;
        }
        Ok(BlockingStream::from(file))
    }
}
