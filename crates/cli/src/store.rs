//! `ttyward store`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use ttyward::envelope::{Availability, counted};
use ttyward::store::{Project, Store, StoreError, Verified};
use ttyward::{Envelope, Stream, one_line};

use crate::args::{STREAMS, choice};
use crate::context::Context;
use crate::evidence::{self, RawArgs};
use crate::operator::Request;
use crate::output::{Output, Progress};
use crate::units;

/// How much of a command a row of the list shows.
const COMMAND_WIDTH: usize = 80;

#[derive(clap::Subcommand)]
pub(crate) enum StoreCommand {
    /// List the stored runs, newest first
    List {
        /// List only this project's
        #[arg(long)]
        project: bool,
        /// List at most this many [default: 50, or all with --json]
        #[arg(long, value_name = "N", value_parser = units::count)]
        limit: Option<u32>,
        /// Print an array of envelopes, without their text
        #[arg(long)]
        json: bool,
    },
    /// Check the database and every digest, or one run. It exits 1 if anything is wrong
    #[command(
        after_help = "Examples:\n  ttyward store verify\n  ttyward store verify last --sha256 \"$(sha256sum < expected.txt | cut -c-64)\""
    )]
    Verify(VerifyArgs),
    /// Remove what has outlived its retention, and what a crash left
    Gc {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Operator only: print some of a run's raw bytes in hex
    #[command(after_help = "Example:\n  ttyward store hex last --range 4096:4352")]
    Hex {
        #[command(flatten)]
        raw: RawArgs,
        /// The bytes from offset A up to B, 64 KiB at most [default: the first 256]
        #[arg(long, value_name = "A:B", value_parser = units::range)]
        range: Option<(Option<u64>, Option<u64>)>,
    },
    /// Operator only: write a run's raw bytes to a file
    #[command(
        after_help = "Example:\n  ttyward store export 7f3a --stream stderr --output evidence.bin"
    )]
    Export {
        #[command(flatten)]
        raw: RawArgs,
        /// A new file. It is never a terminal
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
    },
    /// Operator only: encrypt raw bytes, now and from now on, so that only --identity reads them
    #[command(
        after_help = "Example:\n  ttyward store seal --recipient \"$(age-keygen -y key.txt)\""
    )]
    Seal {
        /// An age public key. Keep its identity where the agent cannot read it
        #[arg(long, value_name = "AGE_KEY")]
        recipient: String,
    },
    /// Take in the records that `run --spool` left, as untrusted
    Ingest {
        /// The spool
        folder: PathBuf,
        /// Mask this variable's value too, whatever its name
        #[arg(long, value_name = "NAME")]
        secret_env: Vec<String>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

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

pub(crate) fn store(command: StoreCommand, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        StoreCommand::List { project, limit, json } => list(
            &context.store_to_read()?,
            project.then(Project::current).as_ref(),
            limit,
            json,
            context.output,
        )?,
        StoreCommand::Verify(args) => return verify(&args, context),
        StoreCommand::Gc { json } => {
            let collected = context.store.open()?.gc()?;
            let (raw, text, left) = (
                counted(collected.expired_raw, "run"),
                collected.expired_text,
                bytesize::ByteSize(collected.stored_bytes),
            );
            context.output.either(
                json,
                &collected,
                format!("expired the raw bytes of {raw} and the text of {text}; {left} remain\n"),
            )?;
        }
        StoreCommand::Hex { raw, range } => evidence::hex(&raw, range, context)?,
        StoreCommand::Export { raw, output } => evidence::export(&raw, &output, context)?,
        StoreCommand::Seal { recipient } => {
            let (key, store) = (recipient.parse()?, context.store.open()?);
            let again =
                if store.recipient()?.is_some() { ", in place of its present key" } else { "" };
            Request::new(format!("seal the store to {recipient}{again}"), None)?.confirm(&store)?;
            context.output.text(format!(
                "sealed, with {} that it already had\n",
                counted(store.seal(&key)?, "file")
            ))?;
        }
        StoreCommand::Ingest { folder, secret_env, json } => {
            let ingested = ttyward::ingest(
                &folder,
                &context.store.open()?,
                &Project::current(),
                &context.redactor(&secret_env),
                &context.scanner,
            )?;
            let mut text: String =
                ingested.runs.iter().map(|run| format!("added {run}\n")).collect();
            ingested
                .rejected
                .iter()
                .try_for_each(|file| writeln!(text, "rejected {}: {}", file.name, file.reason))?;
            let [added, cut, known] =
                [&ingested.runs, &ingested.cut, &ingested.known].map(Vec::len);
            let (rejected, dropped) = (ingested.rejected.len(), ingested.dropped);
            writeln!(
                text,
                "{added} added ({cut} cut short), {known} already known, {rejected} rejected, {dropped} dropped"
            )?;
            context.output.either(json, &ingested, text)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn list(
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
    output.either(json, &runs, runs.iter().filter(|_| !json).map(row).collect())?;
    if ids.len() > limit as usize {
        output.notice("there are older runs; raise --limit to list them");
    }
    Ok(())
}

fn row(run: &Envelope) -> String {
    let kept = match (run.evidence.text, run.evidence.raw) {
        (Availability::Kept, Availability::Kept) if run.evidence.sealed => "sealed",
        (Availability::Kept, Availability::Kept) => "kept",
        (Availability::Kept, _) => "raw expired",
        (_, Availability::Kept) => "text expired",
        (Availability::Expired, _) => "expired",
        _ => "no output",
    };
    let outcome = match run.stop_reason() {
        _ if run.status.spawn_error.is_some() => "not started".to_owned(),
        reason => reason.map_or_else(|| run.outcome(), str::to_owned),
    };
    let mut command =
        run.command.argv.iter().map(|word| word.as_str()).collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = command.char_indices().nth(COMMAND_WIDTH) {
        let open_marker =
            command[..end].rfind(['⟦', '⟧']).filter(|&at| command[at..].starts_with('⟦'));
        command.replace_range(open_marker.unwrap_or(end).., "…");
    }
    format!("{}  {:.0}  {outcome:11}  {kept:6}  {command}\n", run.run_id, run.started_at)
}

fn verify(args: &VerifyArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let mut text = String::new();
    let verified = match &args.run {
        None => {
            if let Some(folder) = context.store.named() {
                ensure!(folder.exists(), "there is no store at {}", folder.display());
            }
            let mut progress = Progress::new();
            match context.store.open() {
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
            let (store, run) = context.run(name)?;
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
    context.output.either(args.json, &json, text)?;
    Ok(ExitCode::from(u8::from(!ok)))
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
    let either = [Stream::Stdout]
        .into_iter()
        .chain((run.stderr.observed_bytes > 0).then_some(Stream::Stderr));
    let streams: Vec<Stream> = only.map_or_else(|| either.collect(), |stream| vec![stream]);
    Ok(streams.into_iter().find(|&stream| {
        let record = run.stream(stream);
        [&record.sha256, &record.raw_artifact]
            .into_iter()
            .flatten()
            .any(|known| known.ends_with(&digest))
    }))
}
