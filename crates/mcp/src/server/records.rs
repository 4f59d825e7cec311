//! The tools that read the store. They see only this project's runs.

use ttyward::envelope::{Availability, RunId, State};
use ttyward::store::Store;
use ttyward::{Selection, Show};

use super::{Policy, Refusal, Reply, Server, arguments, note};

const MAX_SUMMARY: usize = 4 << 20;
const MAX_PROBLEMS: usize = 50;

fn find(policy: &Policy, name: &str) -> Result<(Store, RunId), Refusal> {
    let store = policy.store.open()?;
    // A store that cannot be written can still be read.
    _ = store.enforce_retention();
    let run = store.resolve_within(name, &policy.project())?;
    Ok((store, run))
}

pub(super) fn show(Server { policy, jobs, .. }: &Server, asked: arguments::Show) -> Reply {
    let mut show = Show::default().budget(policy.budget(asked.budget.as_ref())?);
    if let Some(stream) = asked.stream {
        show = show.stream(stream);
    }
    if let Some(lines) = asked.lines {
        show = show.lines(lines.lines()?);
    }
    if let Some(bytes) = &asked.bytes {
        show = show.bytes(bytes.bytes()?);
    }
    if let Some(lines) = asked.tail {
        show = show.tail(lines);
    }
    show = show.select(Selection::default().brief(asked.brief.unwrap_or(false)));
    if let Some(pattern) = &asked.grep {
        show = show.grep(pattern, asked.context.unwrap_or(0))?;
    }
    let (store, run) = find(policy, &asked.run)?;
    match jobs.get(run.as_str()) {
        Ok(own) => own.save(),
        Err(_) => Show::await_latest(&store, &run),
    }
    let shown = show.read(&store, &run)?;
    store.note_show(&shown);
    let mut reply = shown.frame().to_string();
    if show.found_nothing(&shown) {
        let so_far = if shown.state == State::Running { " so far" } else { "" };
        reply += &note(&format!("no line matches{so_far}"));
    } else if shown.evidence.text == Availability::NotKept {
        reply += &note("the run has no stored text, so nothing was read or searched");
    }
    Ok(reply + &policy.note_on_budget(asked.budget.as_ref()))
}

pub(super) fn claim_add(Server { policy, .. }: &Server, asked: arguments::ClaimAdd) -> Reply {
    let (store, run) = find(policy, &asked.run)?;
    let claim = store.add_claim(&store.cite(run, asked.stream, asked.lines.lines()?)?)?;
    Ok(format!("claim {}: {claim}", claim.claim_id))
}

pub(super) fn claim_check(Server { policy, .. }: &Server, asked: arguments::ClaimCheck) -> Reply {
    if asked.text.len() > MAX_SUMMARY {
        return Err("a summary may be 4 MiB at most".into());
    }
    let problems = ttyward::check_summary(
        asked.text.as_bytes(),
        &policy.store.open()?,
        Some(&policy.project()),
    )?;
    let listed = problems.iter().take(MAX_PROBLEMS).map(|problem| {
        format!("\nline {}: {}; {}", problem.line_no, problem.message, problem.suggestion)
    });
    Ok(match problems.len() {
        0 => "ok: no problem was found".to_owned(),
        count => format!("problems: {count}{}", listed.collect::<String>()),
    })
}
