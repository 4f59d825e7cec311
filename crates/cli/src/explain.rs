//! `ttyward explain`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use ttyward::store::{Store, StoreError};
use ttyward::{Encoding, Envelope, Options, Redactor, Size, Stream};
use ttyward_report::Explanation;

use crate::context::Context;
use crate::evidence;

const EXAMPLES: &str = "\
Examples:
  ttyward explain build.log      Show what a terminal would have hidden in a file
  ttyward explain last --json    The same for the last run, once you have confirmed it

Secrets stay masked. Explaining a stored run is for the operator only: it asks for confirmation on
the terminal, and is logged.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ExplainArgs {
    /// A file, `-` for standard input, or a run's id, a unique prefix of it, or `last`
    #[arg(value_name = "FILE|RUN")]
    subject: PathBuf,
    /// The size of the screen [default: the run's, or 120x40]
    #[arg(long, value_name = "COLSxROWS")]
    size: Option<Size>,
    /// A WHATWG label, or `guess` [default: the run's, or UTF-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// Mask this variable's value too, whatever its name
    #[arg(long, value_name = "NAME")]
    secret_env: Vec<String>,
    /// The age identity file that opens a sealed run, in place of the confirmation
    #[arg(long, value_name = "KEY")]
    identity: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    schema: &'static str,
    sources: &'a [Explanation],
}

pub(crate) fn explain(args: &ExplainArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let name = args.subject.to_string_lossy();
    let could_be_run =
        name == "last" || (name.len() <= 12 && name.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let explanations = if could_be_run && !args.subject.exists() {
        args.of_run(&name, context)?
    } else {
        vec![args.of_file(&name, context)?]
    };
    if args.json {
        context.output.json(&Json { schema: "ttyward.explain/1", sources: &explanations })?;
    } else {
        context
            .output
            .text(explanations.iter().map(Explanation::to_string).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}

impl ExplainArgs {
    fn of_file(&self, name: &str, context: &Context) -> anyhow::Result<Explanation> {
        let options = Options::default()
            .size(self.size.unwrap_or_default())
            .encoding(self.encoding.unwrap_or_default());
        let redactor = context.redactor(&self.secret_env);
        let read = match name {
            "-" => Explanation::of("standard input", std::io::stdin().lock(), &options, &redactor),
            _ => File::open(&self.subject)
                .and_then(|file| Explanation::of(name, file, &options, &redactor)),
        };
        read.with_context(|| format!("cannot read {name}"))
    }

    fn of_run(&self, name: &str, context: &Context) -> anyhow::Result<Vec<Explanation>> {
        let (store, run) = match context.run(name) {
            Err(error) if matches!(error.downcast_ref(), Some(StoreError::UnknownRun(_))) => {
                bail!("`{name}` is neither a file nor a stored run")
            }
            found => found?,
        };
        let run = store.envelope(&run)?;
        let redactor = context.redactor(&self.secret_env);
        stored_run(&store, &run, self.identity.as_deref(), &redactor, self.size, self.encoding)
    }
}

/// Explains a run's raw bytes, once the operator has allowed it. `size` and `encoding` replace the
/// run's own.
pub(crate) fn stored_run(
    store: &Store,
    run: &Envelope,
    identity: Option<&Path>,
    redactor: &Redactor,
    size: Option<Size>,
    encoding: Option<Encoding>,
) -> anyhow::Result<Vec<Explanation>> {
    let streams: Vec<_> = [Stream::Stdout]
        .into_iter()
        .chain((run.stderr.observed_bytes > 0).then_some(Stream::Stderr))
        .collect();
    let raw = evidence::reveal(store, run, &streams, identity, "reveal the hidden text")?;
    let mut explanations = Vec::new();
    for (stream, bytes) in streams.into_iter().zip(raw) {
        let record = run.stream(stream);
        let encoding = encoding.or(record.encoding.parse().ok()).unwrap_or_default();
        let options =
            Options::default().size(size.or(run.size).unwrap_or_default()).encoding(encoding);
        let source = format!("run {} {stream}", run.run_id);
        let Some(gap) = record.raw_gap else {
            explanations.push(Explanation::of(&source, &bytes[..], &options, redactor)?);
            continue;
        };
        let (head, tail) = bytes.split_at(bytes.len().min(gap.offset as usize));
        explanations.push(Explanation::of(
            &format!("{source}, up to the gap at byte {}", gap.offset),
            head,
            &options,
            redactor,
        )?);
        let tail = tail.get(gap.tail_unparsed_bytes as usize..).unwrap_or_default();
        let start = gap.offset + gap.bytes + gap.tail_unparsed_bytes;
        let state: &[u8] = if gap.tail_concealed { b"\x1b[8m" } else { b"" };
        let mut later = Explanation::of(
            &format!("{source}, from byte {start}"),
            &[state, tail].concat()[..],
            &options,
            redactor,
        )?;
        for item in later.places.iter_mut().flat_map(|place| &mut place.unseen) {
            [item.start, item.end] = [item.start, item.end]
                .map(|offset| (start + offset).saturating_sub(state.len() as u64));
        }
        explanations.push(later);
    }
    Ok(explanations)
}
