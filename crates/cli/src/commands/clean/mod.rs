//! `ttyward clean`.

mod json;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use ttyward::envelope::End;
use ttyward::view::rule_names;
use ttyward::{Baseline, Budget, Clean, JsonCleaner, TextRecord, View};
use ttyward_host::streams::BlockingStream;

use crate::args::brief::BriefArgs;
use crate::args::choices::choice;
use crate::args::units;
use crate::args::view::ViewArgs;
use crate::context::{Context, read_whole};
use crate::output::{BUDGET_TOO_SMALL, SINKS, Sink};

const EXAMPLES: &str = "\
Examples:
  ttyward clean build.log                       Print a log as inert text
  make 2>&1 | ttyward clean --view color        Filter a stream, and keep safe colours
  ttyward clean --budget 8KiB --json build.log  Keep the failures and the ends, with counts
  ttyward clean --encoding shift_jis old.log    Read a legacy encoding

Findings above Low, and advice on the encoding, go to stderr. It exits 0, or 2 on an error.";

const MAX_PASSING_LOG: u64 = 64 << 20;
/// How the JSON of a record starts, up to its text.
const JSON_HEAD: &str = r#"{"schema":"ttyward.text/1","text":""#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct CleanArgs {
    /// The file to clean [default: standard input]
    file: Option<PathBuf>,
    /// Print one JSON object with the text, the counts and the findings
    #[arg(long)]
    json: bool,
    /// The most text to print, markers included
    #[arg(long, value_name = "SIZE", value_parser = units::budget, default_value = "none")]
    budget: Budget,
    #[command(flatten)]
    brief: BriefArgs,
    /// With --brief or --budget, prefer lines that this log of a passing run does not have
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// What the input is. For JSON, each string is cleaned and all else stays
    #[arg(long, value_name = "FORMAT", value_parser = ["text", "json"], ignore_case = true, default_value = "text")]
    input: String,
    /// Mask secrets
    #[arg(long)]
    redact: bool,
    /// Mask this variable's value too, whatever its name. It implies --redact
    #[arg(long, value_name = "NAME")]
    secret_env: Vec<String>,
    /// Who reads the output. Only a command that cleaning would put together gets a marker
    /// [default: the CI service that the environment names]
    #[arg(long, value_parser = choice(SINKS), ignore_case = true)]
    sink: Option<Sink>,
    #[command(flatten)]
    view: ViewArgs,
}

impl CleanArgs {
    pub(super) fn is_json_input(&self) -> bool {
        self.input.eq_ignore_ascii_case("json")
    }
}

pub(crate) fn clean(args: &CleanArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let output = context.output.or_sink(args.sink);
    let path = args.file.as_ref().filter(|path| path.as_os_str() != "-");
    let cannot_read = || {
        format!(
            "cannot read {}",
            path.map_or("standard input".into(), |path| path.to_string_lossy())
        )
    };
    let mut input: Box<dyn Read> = match path {
        Some(path) => Box::new(open(path).with_context(cannot_read)?),
        None => Box::new(BlockingStream::stdin()?),
    };
    let mut selection = args.brief.selection();
    let mut settings = Clean::new(args.view.options(View::Readable)).digest(args.json);
    let redactor = (args.redact || !args.secret_env.is_empty() || context.has_secrets_file)
        .then(|| context.redactor(&args.secret_env));
    if args.is_json_input() {
        anyhow::ensure!(
            !args.json && args.budget == Budget::Unlimited && !selection.is_brief(),
            "--input json prints the JSON itself, whole, so it takes no --json, --budget or --brief"
        );
        let options = args.view.options(View::Data);
        anyhow::ensure!(
            options.view != View::Screen,
            "--input json takes no --view screen, which would add line ends to its strings"
        );
        let mut cleaner = JsonCleaner::default().scan(context.config.scanner.clone());
        if let Some(redactor) = redactor {
            cleaner = cleaner.redact(redactor);
        }
        json::filter(input, cleaner, options, output)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(redactor) = redactor {
        settings = settings.redact(redactor);
    }
    if let Some(path) = &args.against {
        selection = selection.against(baseline(path, &settings)?);
    }
    settings = settings.budget(args.budget).select(selection);
    if let Some(service) = output.ci_service().filter(|_| !args.json) {
        settings = settings.ci_log(service);
    }
    let inner: Box<dyn Write> =
        if args.json { Box::new(output.json_stream()?) } else { Box::new(output.unguarded()?) };
    let mut out = Counted { inner, count: 0, has_lf: false };
    let written = if args.json {
        as_json(&settings, &mut input, &mut out)
    } else {
        filter(&settings, &mut input, &mut out)
    };
    let (record, read) = written.context("cannot write the output")?;
    output.findings(&record.risk);
    let lost_words =
        record.risk.findings.iter().any(|found| found.rule == rule_names::OVERWRITTEN_TEXT);
    if lost_words && !out.has_lf && record.stream.removed.carriage_return > 1 {
        output.notice("the input has CRs and no LF; if they end its lines, give --cr newline");
    }
    if record.stream.truncated && out.count == 0 {
        output.notice(BUDGET_TOO_SMALL);
    }
    read.with_context(cannot_read)?;
    Ok(ExitCode::SUCCESS)
}

fn baseline(path: &PathBuf, settings: &Clean) -> anyhow::Result<Baseline> {
    let name = path.to_string_lossy();
    let file = open(path).with_context(|| format!("cannot read {name}"))?;
    let mut baseline = Baseline::default();
    baseline.add_text(&settings.bytes(&read_whole(file, MAX_PASSING_LOG, &name)?).stream.text);
    Ok(baseline)
}

fn open(path: &PathBuf) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(file) }
}

/// Cleans all that can be read. A failure to read is given apart, as the text before it stands.
fn filter(
    settings: &Clean,
    input: &mut dyn Read,
    out: impl Write,
) -> io::Result<(TextRecord, io::Result<()>)> {
    let mut writer = settings.writer(out);
    let mut buffer = vec![0; 64 * 1024];
    let read = loop {
        match input.read(&mut buffer) {
            Ok(0) => break Ok(()),
            Ok(len) => writer.write_all(&buffer[..len])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => break Err(error),
        }
    };
    let mut record = writer.finish()?;
    if read.is_err() {
        record.stream.end = End::Cutoff;
    }
    Ok((record, read))
}

/// Streams the text into its place in the JSON, so that memory does not grow with it.
fn as_json(
    settings: &Clean,
    input: &mut dyn Read,
    out: &mut Counted,
) -> io::Result<(TextRecord, io::Result<()>)> {
    out.write_all(JSON_HEAD.as_bytes())?;
    let (record, read) = filter(settings, input, JsonString(out))?;
    let json = serde_json::to_string(&record)?;
    let rest = json
        .strip_prefix(JSON_HEAD)
        .ok_or_else(|| io::Error::other("the record does not start with its text"))?;
    out.write_all(format!("{rest}\n").as_bytes())?;
    Ok((record, read))
}

/// Writes whole pieces of text as the inside of a JSON string.
struct JsonString<'a>(&'a mut Counted);

impl Write for JsonString<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let quoted = serde_json::to_vec(str::from_utf8(text).map_err(io::Error::other)?)?;
        self.0.write_all(&quoted[1..quoted.len() - 1]).map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

struct Counted {
    inner: Box<dyn Write>,
    count: usize,
    has_lf: bool,
}

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.has_lf = self.has_lf || bytes.contains(&b'\n');
        self.inner.write(bytes).inspect(|written| self.count += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
