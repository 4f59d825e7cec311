//! `ttyward explain`.

use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use ttyward::store::StoreError;
use ttyward::{Encoding, Options, Size};
use ttyward_report::Explanation;

use crate::context::Context;
use crate::operator;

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
        let (store, run) = match context.find_run(name) {
            Err(error) if matches!(error.downcast_ref(), Some(StoreError::UnknownRun(_))) => {
                bail!("`{name}` is neither a file nor a stored run")
            }
            found => found?,
        };
        let run = store.envelope(&run)?;
        let redactor = context.redactor(&self.secret_env);
        operator::raw::explain(
            &store,
            &run,
            self.identity.as_deref(),
            &redactor,
            self.size,
            self.encoding,
        )
    }
}
