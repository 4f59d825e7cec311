//! `ttyward store`.

mod bundle;
mod list;
mod raw;
mod verify;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use ttyward::envelope::counted;
use ttyward::store::Project;

use self::list::list;
use self::raw::RawArgs;
use self::verify::{VerifyArgs, verify};
use crate::args::units;
use crate::context::Context;
use crate::operator::Request;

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
    /// Write runs, with their claims and traces, to one file for another store to merge
    Bundle(bundle::BundleArgs),
    /// Take in bundles, as untrusted
    Merge(bundle::MergeArgs),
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
        StoreCommand::Bundle(args) => bundle::bundle(&args, context)?,
        StoreCommand::Merge(args) => return bundle::merge(&args, context),
        StoreCommand::Gc { json } => {
            let collected = context.config.store.open()?.gc()?;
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
        StoreCommand::Hex { raw, range } => raw::hex(&raw, range, context)?,
        StoreCommand::Export { raw, output } => raw::export(&raw, &output, context)?,
        StoreCommand::Seal { recipient } => {
            let (key, store) = (recipient.parse()?, context.config.store.open()?);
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
                &context.config.store.open()?,
                &Project::current(),
                &context.redactor(&secret_env),
                &context.config.scanner,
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
