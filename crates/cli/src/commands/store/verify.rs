//! `ttyward store verify`.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::ensure;
use ttyward::envelope::counted;
use ttyward::store::{StoreError, Verified};
use ttyward::{Envelope, Stream, one_line};

use crate::args::choices::{STREAMS, choice};
use crate::context::Context;
use crate::output::Progress;
use crate::output::verdict;

#[derive(clap::Args)]
pub(crate) struct VerifyArgs {
    /// Check this run only
    run: Option<String>,
    /// Also compare this with the digest of the run's output
    #[arg(long, value_name = "HEX", requires = "run")]
    sha256: Option<String>,
    /// The stream to compare [default: either]
    #[arg(long, value_parser = choice(STREAMS), ignore_case = true, requires = "sha256")]
    stream: Option<Stream>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn verify(args: &VerifyArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let mut text = String::new();
    let verified = match &args.run {
        None => {
            if let Some(folder) = context.config.store.named() {
                ensure!(folder.exists(), "there is no store at {}", folder.display());
            }
            let mut progress = Progress::new();
            match context.config.store.open() {
                Err(error @ StoreError::Database(_)) => {
                    let mut verified = Verified::default();
                    verified.problems.push(one_line(error.to_string()));
                    verified
                }
                opened => opened?.verify(|done, total| {
                    progress.update(format_args!("checking run {done}/{total}"))
                })?,
            }
        }
        Some(name) => {
            let (store, run) = context.find_run(name)?;
            let mut verified = store.verify_run(&run);
            if let Some(digest) = &args.sha256 {
                match matching_stream(&store.envelope(&run)?, args.stream, digest)? {
                    Some(stream) => writeln!(text, "the digest matches {stream} of run {run}")?,
                    None => verified.problems.push(one_line(format!(
                        "the digest does not match the output of run {run}"
                    ))),
                }
            }
            verified
        }
    };
    verified.problems.iter().try_for_each(|problem| writeln!(text, "{problem}"))?;
    writeln!(
        text,
        "checked {}, {} and {}: {}",
        counted(verified.runs, "run"),
        counted(verified.artifacts, "raw file"),
        counted(verified.decisions, "decision"),
        counted(verified.problems.len() as u64, "problem")
    )?;
    let (ok, mut json) = (verified.problems.is_empty(), serde_json::to_value(&verified)?);
    json["ok"] = ok.into();
    verdict(ok, context.output.either(args.json, &json, text))
}

/// The stream whose digest this is: that of all that was observed, or of what was retained.
fn matching_stream(
    run: &Envelope,
    only: Option<Stream>,
    digest: &str,
) -> anyhow::Result<Option<Stream>> {
    ensure!(
        digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "--sha256 takes 64 hex digits"
    );
    let digest = digest.to_ascii_lowercase();
    // Unless it is named, an empty stderr matches nothing, or every quiet run would match an empty file.
    let streams = only.map_or_else(|| run.used_streams().to_vec(), |stream| vec![stream]);
    Ok(streams.into_iter().find(|&stream| {
        let record = run.stream(stream);
        [&record.sha256, &record.raw_artifact]
            .into_iter()
            .flatten()
            .any(|known| known.ends_with(&digest))
    }))
}
