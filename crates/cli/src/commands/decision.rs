//! `ttyward decision`.

use std::process::ExitCode;

use anyhow::ensure;
use ttyward::envelope::{Decision, Verdict};
use ttyward::store::Project;

use crate::context::Context;
use crate::operator::Request;

#[derive(clap::Args)]
pub(crate) struct DecisionArgs {
    #[command(subcommand)]
    command: DecisionCommand,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum DecisionCommand {
    /// Operator only: record an approval or a denial. Nothing else makes one
    #[command(
        after_help = "Example:\n  ttyward decision add --approve 'deploy 1.2 to production' --run last"
    )]
    Add {
        /// Approve the subject
        #[arg(long, required_unless_present = "deny", conflicts_with = "deny")]
        approve: bool,
        /// Deny it
        #[arg(long)]
        deny: bool,
        /// What is decided
        subject: String,
        /// The run that it is about
        #[arg(long)]
        run: Option<String>,
    },
    /// List the decisions, oldest first
    List,
}

pub(crate) fn decision(args: DecisionArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.config.store.open()?;
    match args.command {
        DecisionCommand::Add { approve, subject, run, .. } => {
            ensure!((1..=1000).contains(&subject.trim().len()), "a subject has 1 to 1,000 bytes");
            let run = run.map(|name| store.resolve(&name, &Project::current())).transpose()?;
            let decision = Request::new(subject, run.as_ref())?
                .ruling(if approve { Verdict::Approve } else { Verdict::Deny })
                .confirm(&store)?;
            if args.json {
                context.output.json(&decision)
            } else {
                context.output.text(row(&decision))
            }?;
        }
        DecisionCommand::List if args.json => context.output.json(&store.decisions()?)?,
        DecisionCommand::List => {
            context.output.text(store.decisions()?.iter().map(row).collect::<String>())?
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn row(decision: &Decision) -> String {
    let ruling = &decision.ruling;
    let [verdict, channel] = [format!("{:?}", ruling.verdict), format!("{:?}", ruling.channel)]
        .map(|name| name.to_lowercase());
    let run = ruling.run_id.as_ref().map(|run| format!(", about run {run}")).unwrap_or_default();
    let (id, at, actor, subject) =
        (&decision.decision_id, decision.decided_at, &ruling.actor, &ruling.subject);
    format!(
        "[decision:{id}] {at:.0} {verdict} by {actor} (name not authenticated) through {channel}{run}: {subject}\n"
    )
}
