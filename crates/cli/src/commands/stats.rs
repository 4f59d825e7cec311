//! `ttyward stats`.

use std::process::ExitCode;

use jiff::Timestamp;
use ttyward::guard::Hold;
use ttyward::store::{Project, StoreError, TraceFilter};
use ttyward_report::Stats;

use crate::args::dates;
use crate::context::Context;
use crate::output::Progress;

const EXAMPLES: &str = "\
Examples:
  ttyward stats                              This project's last 30 days
  ttyward stats --since 7d --all-projects    The whole store's last week

WHEN is a date, a timestamp or an age. Dates and days are in UTC.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct StatsArgs {
    /// Count the runs from then on
    #[arg(long, value_name = "WHEN", value_parser = dates::start, default_value = "30d")]
    since: Timestamp,
    /// Count the runs up to then; a date includes that day [default: now]
    #[arg(long, value_name = "WHEN", value_parser = dates::end)]
    until: Option<Timestamp>,
    /// Count the runs of every project in the store
    #[arg(long)]
    all_projects: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn stats(args: &StatsArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let during = args.since..args.until.unwrap_or_else(ttyward::envelope::now);
    anyhow::ensure!(
        !during.is_empty(),
        "the range is empty: --since must be before --until, which is now by default"
    );
    let store = context.store_to_read()?;
    let project = (!args.all_projects).then(Project::current);
    let shows = store.shows()?;
    let mut stats = Stats::new(during.clone(), args.all_projects);
    let mut progress = Progress::new();
    let runs = store.runs_during(project.as_ref(), during.clone())?;
    for (done, run) in runs.iter().enumerate() {
        progress.update(format_args!("reading run {done} of {}", runs.len()));
        match store.envelope(run) {
            Err(StoreError::Damaged(_)) => stats.add_damaged(),
            envelope => stats.add_run(&envelope?, shows.get(run).copied().unwrap_or_default()),
        }
    }
    let mut filter = TraceFilter::default();
    filter.project = project;
    filter.during = Some(during);
    let findings = store.entries(&filter).flatten().flat_map(|entry| entry.risk.findings);
    stats.add_holds(findings.filter(|finding| finding.rule == Hold::RULE).count() as u64);
    drop(progress);
    context.output.either(args.json, &stats, stats.to_string())?;
    Ok(ExitCode::SUCCESS)
}
