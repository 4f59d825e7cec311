//! `ttyward share`.

use std::process::ExitCode;

use ttyward::envelope::counted;
use ttyward::store::{Project, TraceFilter};

use crate::context::{Context, repository};

#[derive(clap::Subcommand)]
pub(crate) enum ShareCommand {
    /// Add our messages to a remote's log
    Push {
        /// A remote or a URL [default: origin]
        remote: Option<String>,
        /// Also push this project's traces, of all branches. It cannot be taken back
        #[arg(long)]
        traces: bool,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Take in a remote's messages and traces, as untrusted
    Pull {
        /// A remote or a URL [default: origin]
        remote: Option<String>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

fn records(messages: u64, entries: u64) -> String {
    let noun = if entries == 1 { "entry" } else { "entries" };
    format!("{} and {entries} trace {noun}", counted(messages, "message"))
}

pub(crate) fn share(command: ShareCommand, context: &Context) -> anyhow::Result<ExitCode> {
    let repository = repository()?;
    match command {
        ShareCommand::Push { remote, traces, json } => {
            let (messages, mut trace_entries) = (repository.push_messages(remote.as_deref())?, 0);
            if traces {
                let mut filter = TraceFilter::default();
                filter.project = Some(Project::current());
                let entries =
                    context.store_to_read()?.entries(&filter).collect::<Result<Vec<_>, _>>()?;
                trace_entries = repository.push_entries(remote.as_deref(), &entries)?;
            }
            let text = format!("pushed {}\n", records(messages, trace_entries));
            context.output.either(
                json,
                &serde_json::json!({"messages": messages, "trace_entries": trace_entries}),
                text,
            )?;
        }
        ShareCommand::Pull { remote, json } => {
            let pulled = repository.pull(remote.as_deref())?;
            let aside = if pulled.set_aside.total() > 0 {
                format!("; {}", pulled.set_aside)
            } else {
                String::new()
            };
            context.output.either(
                json,
                &pulled,
                format!("pulled {}{aside}\n", records(pulled.messages, pulled.trace_entries)),
            )?;
            if !pulled.found_log {
                context.output.notice("the remote has no log, or its host hides refs/ttyward/");
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
