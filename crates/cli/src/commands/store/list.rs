//! `ttyward store list`.

use ttyward::envelope::Availability;
use ttyward::store::{Project, Store};
use ttyward::{Envelope, Marker};

use crate::output::Output;

/// How much of a command a row of the list shows.
const COMMAND_WIDTH: usize = 80;

pub(super) fn list(
    store: &Store,
    project: Option<&Project>,
    limit: Option<u32>,
    json: bool,
    output: Output,
) -> anyhow::Result<()> {
    let limit = limit.unwrap_or(if json { u32::MAX - 1 } else { 50 });
    let ids = store.runs(project, limit.saturating_add(1))?;
    let readable = ids.iter().take(limit as usize).filter_map(|run| {
        store.envelope(run).map_err(|error| output.notice(error.to_string())).ok()
    });
    let runs: Vec<Envelope> = readable.collect();
    output.either(json, &runs, runs.iter().map(row).collect())?;
    if ids.len() > limit as usize {
        output.notice("there are older runs; raise --limit to list them");
    }
    Ok(())
}

fn row(run: &Envelope) -> String {
    let kept = match (run.evidence.text, run.evidence.raw) {
        (Availability::Kept, Availability::Kept) if run.evidence.sealed => "sealed",
        (Availability::Kept, Availability::Kept) => "kept",
        (Availability::Kept, Availability::NotKept) => "no raw",
        (Availability::Kept, _) => "raw expired",
        (_, Availability::Kept) => "text expired",
        (Availability::Expired, _) => "expired",
        _ => "no output",
    };
    let outcome = match run.stop_reason() {
        Some(reason) if run.merged.is_some() => format!("{}; {reason}", run.outcome()),
        _ if run.merged.is_some() => run.outcome(),
        _ if run.status.spawn_error.is_some() => "not started".to_owned(),
        reason => reason.map_or_else(|| run.outcome(), str::to_owned),
    };
    let mut command =
        run.command.argv.iter().map(|word| word.as_str()).collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = command.char_indices().nth(COMMAND_WIDTH) {
        command = format!("{}…", Marker::head(&command, end));
    }
    format!("{}  {:.0}  {outcome:11}  {kept:6}  {command}\n", run.run_id, run.started_at)
}
