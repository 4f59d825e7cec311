//! `ttyward claim`.

use std::ffi::OsString;
use std::fs::File;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use ttyward::envelope::Claim;
use ttyward::input::{NotText, saved_text};
use ttyward::store::Project;
use ttyward::{Encoding, Run, Stream, one_line};

use crate::args::choices::{STREAMS, choice};
use crate::args::units;
use crate::context::{Context, read_whole};
use crate::output::verdict;

const MAX_SUMMARY: u64 = 4 << 20;

#[derive(clap::Args)]
pub(crate) struct ClaimArgs {
    #[command(subcommand)]
    command: ClaimCommand,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum ClaimCommand {
    /// Record what a run printed, and get a citation for it
    #[command(after_help = "Example:\n  ttyward claim add last --lines 40:42")]
    Add {
        /// A run's id, a unique prefix of it, or `last`
        run: String,
        /// The lines to quote, 8 KiB at most
        #[arg(long, value_name = "A:B", value_parser = units::lines)]
        lines: RangeInclusive<u64>,
        /// The stream [default: stdout, unless it is empty]
        #[arg(long, value_parser = choice(STREAMS), ignore_case = true)]
        stream: Option<Stream>,
    },
    /// List the claims, oldest first
    List {
        /// List only this project's
        #[arg(long)]
        project: bool,
    },
    /// Run an independent check, and link it to a claim. It exits 1 if the check does not pass
    #[command(after_help = "Example:\n  ttyward claim verify 4be1 -- git diff --quiet v1.2 HEAD")]
    Verify {
        /// A claim's id, or a unique prefix of it
        claim: String,
        /// Stop the check after this long
        #[arg(long, value_name = "TIME", value_parser = units::time, default_value = "30m")]
        timeout: std::time::Duration,
        /// The check and its arguments
        #[arg(required = true, last = true)]
        command: Vec<OsString>,
    },
    /// Check that a summary or memory file keeps its claims attributed. It exits 1 if not
    Check {
        /// The file, or `-` for standard input
        file: PathBuf,
    },
}

/// A claim, with the sentence that may be said of it.
#[derive(serde::Serialize)]
struct Stated<'a> {
    #[serde(flatten)]
    claim: &'a Claim,
    statement: String,
}

fn stated(claim: &Claim) -> Stated<'_> {
    Stated { claim, statement: claim.to_string() }
}

fn row(claim: &Claim) -> String {
    format!("claim {}: {claim}\n", claim.claim_id)
}

pub(crate) fn claim(args: ClaimArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let print_one = |claim: &Claim| {
        if args.json {
            context.output.json(&stated(claim))
        } else {
            context.output.quoted(row(claim))
        }
    };
    match args.command {
        ClaimCommand::Add { run, lines, stream } => {
            let (store, run) = context.find_run(&run)?;
            print_one(&store.add_claim(&store.cite(run, stream, lines)?)?)?;
        }
        ClaimCommand::List { project } => {
            let claims =
                context.config.store.open()?.claims(project.then(Project::current).as_ref())?;
            if args.json {
                context.output.json(&claims.iter().map(stated).collect::<Vec<_>>())
            } else {
                context.output.quoted(claims.iter().map(row).collect::<String>())
            }?;
        }
        ClaimCommand::Verify { claim, timeout, command } => {
            let claim = context.config.store.open()?.claim(&claim)?;
            let run = Run::new(&command[0])
                .args(&command[1..])
                .timeout(timeout)
                .store(context.config.store.clone());
            let run = run
                .redact(Some(context.redactor(&[])))
                .scan(Some(context.config.scanner.clone()))
                .own_process()
                .blocking_output();
            let checked = context.config.store.open()?.add_check(&claim.claim_id, &run)?;
            let framed = if args.json { Ok(()) } else { context.output.quoted(run.frame()) };
            return verdict(run.status.success(), framed.and_then(|()| print_one(&checked)));
        }
        ClaimCommand::Check { file } => return check(&file, args.json, context),
    }
    Ok(ExitCode::SUCCESS)
}

fn check(file: &Path, json: bool, context: &Context) -> anyhow::Result<ExitCode> {
    let shown = file.to_string_lossy();
    let bytes = if shown == "-" {
        read_whole(std::io::stdin(), MAX_SUMMARY, "standard input")?
    } else {
        let opened = File::open(file).with_context(|| format!("cannot read {shown}"))?;
        read_whole(opened, MAX_SUMMARY, &shown)?
    };
    // Some invalid bytes hide no word from the check, but a NUL between each two letters would.
    if let Err(error @ NotText::Binary(_)) = saved_text(&bytes, Encoding::default()) {
        bail!("{shown}: {error}");
    }
    let problems = ttyward::check_summary(&bytes, &context.store_to_read()?, None)?;
    let name = one_line(file.as_os_str().as_encoded_bytes());
    let text: String = problems
        .iter()
        .map(|problem| {
            format!(
                "{name}:{}: {}\n  suggestion: {}\n",
                problem.line_no, problem.message, problem.suggestion
            )
        })
        .collect();
    let printed = if json {
        context.output.json(&serde_json::json!({"ok": problems.is_empty(), "problems": problems}))
    } else {
        context.output.text(text)
    };
    verdict(problems.is_empty(), printed)
}
