//! `ttyward doctor`.

use std::process::ExitCode;

use ttyward::{Inert, one_line};
use ttyward_agents::{Check, Client, Part, Verdict};

use crate::args::choices::{clients, named_or_installed};
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ttyward doctor claude\n\nIt exits 1 if something can be mended."
)]
pub(crate) struct DoctorArgs {
    /// The clients [default: each that is installed]
    #[arg(value_parser = clients(), ignore_case = true, value_name = "CLIENT")]
    clients: Vec<Client>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A row of the table.
#[derive(serde::Serialize)]
struct Row {
    client: &'static str,
    part: &'static str,
    state: &'static str,
    detail: Inert,
    fix: Option<Inert>,
}

const BROKEN: &str = "broken";

impl Row {
    fn of(client: Client, check: Check) -> Self {
        let part = match check.part {
            Part::Wrapper => "wrapper",
            Part::Hooks => "hooks",
            Part::Instructions => "instructions",
            _ => "store",
        };
        let state = match check.verdict {
            Verdict::Ok => "ok",
            Verdict::Limited => "limited",
            _ => BROKEN,
        };
        Self { client: client.name(), part, state, detail: check.detail, fix: check.fix }
    }

    fn unreadable(client: &'static str, part: &'static str, error: &impl ToString) -> Self {
        let fix = Some(one_line("mend that file"));
        Self { client, part, state: BROKEN, detail: one_line(error.to_string()), fix }
    }
}

pub(crate) fn doctor(args: &DoctorArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let folder = std::env::current_dir()?;
    let mut rows = Vec::from_iter(
        context.config_error.iter().map(|error| Row::unreadable("all", "config", error)),
    );
    for client in named_or_installed(&args.clients)? {
        match Check::all(client, &folder, &context.config.store) {
            Ok(checks) => rows.extend(checks.into_iter().map(|check| Row::of(client, check))),
            Err(error) => rows.push(Row::unreadable(client.name(), "settings", &error)),
        }
    }
    let line = |[client, part, state, detail]: [&str; 4]| {
        format!("{client:10}{part:14}{state:9}{detail}\n")
    };
    let mut table = line(["CLIENT", "PART", "STATE", "DETAIL"]);
    for row in &rows {
        table += &line([row.client, row.part, row.state, &row.detail]);
        table.extend(row.fix.iter().map(|fix| line(["", "", "fix:", fix])));
    }
    let is_sound = rows.iter().all(|row| row.state != BROKEN);
    output::verdict(is_sound, context.output.either(args.json, &rows, table))
}
