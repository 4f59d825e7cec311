//! `ttyward spans`.

use std::process::ExitCode;

use anyhow::Context as _;
use ttyward::envelope::counted;
use ttyward_spans::Collector;

use crate::context::Context;
use crate::spans::outbox;

#[derive(clap::Subcommand)]
pub(crate) enum SpansCommand {
    /// Send the spans that wait. It exits 1 if any were lost, and 2 if some still wait
    #[command(
        after_help = "Example:\n  OTEL_EXPORTER_OTLP_ENDPOINT=https://otel.example ttyward spans export"
    )]
    Export {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        /// Print nothing, and leave the work to any export that is under way
        #[arg(long, hide = true)]
        unattended: bool,
    },
}

pub(crate) fn spans(command: &SpansCommand, context: &Context) -> anyhow::Result<ExitCode> {
    let SpansCommand::Export { json, unattended } = *command;
    let outbox = outbox(&context.config.store.find_folder()?);
    if unattended {
        outbox.export_unattended()?;
        return Ok(ExitCode::SUCCESS);
    }
    let exported = Collector::from_environment().and_then(|collector| outbox.export(&collector));
    let exported = exported
        .with_context(|| format!("{} not sent", counted(outbox.waiting().unwrap_or(0), "span")))?;
    let lost = match exported.lost {
        0 => String::new(),
        lost => format!("; {lost} lost, as the collector refused them or the outbox was full"),
    };
    context.output.either(
        json,
        &exported,
        format!("sent {}{lost}\n", counted(exported.sent, "span")),
    )?;
    Ok(ExitCode::from(u8::from(exported.lost > 0)))
}
