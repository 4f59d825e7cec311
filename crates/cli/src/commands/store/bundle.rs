//! `ttyward store bundle` and `store merge`.

use std::fs::{self, File};
use std::io::{BufWriter, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use jiff::Timestamp;
use ttyward::envelope::{RunId, counted};
use ttyward::store::{Project, Store, TraceFilter};
use ttyward::{Bundle, BundleError, Bundled, Inert, Merge, Merged, Rules, one_line};

use crate::args::dates;
use crate::context::Context;
use crate::operator::Request;
use crate::output::Progress;

const EXTENSION: &str = "ttyward";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ttyward store bundle --since 1d --source runner-7 --output runner-7.ttyward\n  ttyward store bundle last --output failure.ttyward"
)]
pub(crate) struct BundleArgs {
    /// Ids of runs, unique prefixes, or `last` [default: this project's runs and traces]
    #[arg(value_name = "RUN", conflicts_with_all = ["since", "until", "all_projects"])]
    runs: Vec<String>,
    /// The file to write, by custom NAME.ttyward, or `-` for standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Take what began from this date on, or within this age
    #[arg(long, value_name = "WHEN", value_parser = dates::start)]
    since: Option<Timestamp>,
    /// Take what began up to then; a date includes that day
    #[arg(long, value_name = "WHEN", value_parser = dates::end)]
    until: Option<Timestamp>,
    /// Take the runs and traces of every project in the store
    #[arg(long)]
    all_projects: bool,
    /// The name that merged runs are marked with [default: this machine's]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Add the raw bytes. Unless the store is sealed, this is for the operator only
    #[arg(long)]
    raw: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ttyward store merge bundles/\n\nIt exits 1 if a record was refused, and 2 if a bundle was."
)]
pub(crate) struct MergeArgs {
    /// Bundles, or folders to search for files named *.ttyward
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Mark the runs with this name, in place of the one that each bundle gives itself
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Mask this variable's value too, whatever its name
    #[arg(long, value_name = "NAME")]
    secret_env: Vec<String>,
    /// Print an array with an object for each bundle
    #[arg(long)]
    json: bool,
}

pub(super) fn bundle(args: &BundleArgs, context: &Context) -> anyhow::Result<()> {
    let to_stdout = args.output.as_os_str() == "-";
    ensure!(
        !(to_stdout && std::io::stdout().is_terminal()),
        "a bundle is never written to a terminal; name a file"
    );
    ensure!(
        !(to_stdout && args.json),
        "--json needs standard output, so name a file for the bundle"
    );
    let store = context.store_to_read()?;
    let mut bundle = args.chosen(&store)?.redactor(context.redactor(&[]).numbered(false));
    if args.raw && store.recipient()?.is_some() {
        bundle = bundle.with_sealed_bytes();
    } else if args.raw {
        Request::new("put raw, unmasked output in a bundle".to_owned(), None)?.confirm(&store)?;
        bundle = bundle.with_raw_bytes();
    }
    let written = match to_stdout {
        true => bundle.write(&store, context.output.unguarded()?),
        false => write_file(&bundle, &store, &args.output),
    };
    let bundled = written.with_context(|| format!("cannot write {}", args.output.display()))?;
    for reason in &bundled.left_out {
        context.output.notice(format!("left out: {reason}"));
    }
    if bundled.runs == 0 && !args.all_projects && !store.runs(None, 1)?.is_empty() {
        context.output.notice("no run of this project was taken; --all-projects takes the others");
    }
    if !to_stdout {
        let Bundled { runs, claims, entries, raw_streams, .. } = bundled;
        let (runs, claims) = (counted(runs, "run"), counted(claims, "claim"));
        let raw = match args.raw {
            true => format!(", with the raw bytes of {}", counted(raw_streams, "stream")),
            false => String::new(),
        };
        let text = format!("bundled {runs}, {claims} and {entries} of the traces' entries{raw}\n");
        context.output.either(args.json, &bundled, text)?;
    }
    Ok(())
}

/// The file has its name only once it is whole, since something may be syncing its folder.
fn write_file(bundle: &Bundle, store: &Store, path: &Path) -> Result<Bundled, BundleError> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(std::io::Error::other("it is not a regular file").into());
    }
    let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let bundled = bundle.write(store, BufWriter::new(&file))?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(bundled)
}

impl BundleArgs {
    fn chosen(&self, store: &Store) -> anyhow::Result<Bundle> {
        let machine = || {
            let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
            name.chars()
                .filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c))
                .take(64)
                .collect()
        };
        let source = self.source.clone().unwrap_or_else(machine);
        if !self.runs.is_empty() {
            let runs = self.runs.iter().map(|name| store.resolve(name, &Project::current()));
            return Ok(Bundle::new(&source, runs.collect::<Result<Vec<RunId>, _>>()?)?);
        }
        let mut filter = TraceFilter::default();
        let during = self.since.unwrap_or(Timestamp::MIN)..self.until.unwrap_or(Timestamp::MAX);
        filter.project = (!self.all_projects).then(Project::current);
        let runs = store.runs_during(filter.project.as_ref(), during.clone())?;
        filter.during = Some(during);
        Ok(Bundle::new(&source, runs)?.trace(filter))
    }
}

/// What came of one file.
#[derive(serde::Serialize)]
struct Outcome {
    file: Inert,
    #[serde(flatten)]
    merged: Option<Merged>,
    error: Option<Inert>,
}

pub(super) fn merge(args: &MergeArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let files = bundles_in(&args.paths)?;
    let store = context.config.store.open()?.without_tidying();
    let rules = Rules::new(
        context.redactor(&args.secret_env).numbered(false),
        context.config.scanner.clone(),
    );
    let merge = Merge::new(&store, Project::current(), rules);
    let (mut outcomes, mut progress) = (Vec::new(), Progress::new());
    for path in &files {
        progress.update(format_args!("merging bundle {} of {}", outcomes.len() + 1, files.len()));
        let file = one_line(path.as_os_str().as_encoded_bytes());
        outcomes.push(
            match open(path).and_then(|input| merge.bundle(input, args.source.as_deref())) {
                Ok(merged) => Outcome { file, merged: Some(merged), error: None },
                Err(BundleError::Store(error)) => return Err(error.into()),
                Err(error) => {
                    Outcome { file, merged: None, error: Some(one_line(error.to_string())) }
                }
            },
        );
    }
    drop(progress);
    for Outcome { file, merged, error } in &outcomes {
        for reason in error.iter().chain(merged.iter().flat_map(|merged| &merged.reasons)) {
            context.output.notice(format!("{file}: {reason}"));
        }
    }
    let sum = |count: fn(&Merged) -> u64| {
        outcomes.iter().flat_map(|it| &it.merged).map(count).sum::<u64>()
    };
    if let elsewhere @ 1.. = sum(|it| it.elsewhere) {
        let runs = counted(elsewhere, "run");
        context.output.notice(format!("the store already has {runs} under another project"));
    }
    let whole = outcomes.iter().filter(|outcome| outcome.merged.is_some()).count();
    let text = format!(
        "merged {}: {}, {} and {} of the traces' entries added, {} already known, {} rejected\n",
        counted(whole as u64, "bundle"),
        counted(sum(|it| it.runs), "run"),
        counted(sum(|it| it.claims), "claim"),
        sum(|it| it.entries),
        sum(|it| it.known),
        sum(|it| it.rejected),
    );
    context.output.either(args.json, &outcomes, text)?;
    Ok(ExitCode::from(if whole < files.len() { 2 } else { u8::from(sum(|it| it.rejected) > 0) }))
}

fn open(path: &Path) -> Result<File, BundleError> {
    if !fs::metadata(path)?.is_file() {
        return Err(std::io::Error::other(
            "it is not a regular file, which a merge must read twice",
        )
        .into());
    }
    Ok(File::open(path)?)
}

fn bundles_in(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let earlier = files.len();
        fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry?;
            let is_named =
                entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == EXTENSION);
            files.extend((is_named && !entry.path().is_dir()).then(|| entry.into_path()));
        }
        ensure!(files.len() > earlier, "{} has no file named *.{EXTENSION}", path.display());
    }
    Ok(files)
}
