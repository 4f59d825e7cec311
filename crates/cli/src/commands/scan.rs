//! `ttyward scan`.

use std::collections::HashSet;
use std::fmt::Write;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward::store::{Project, Store, StoreError, TraceFilter};
use ttyward::{Encoding, Merge, Position, Scan, Severity};

use crate::args::choices::{LEVELS, choice};
use crate::args::dates;
use crate::context::{Context, repository, trace_of};
use crate::operator::Request;
use crate::output::Progress;

const EXAMPLES: &str = "\
Examples:
  ttyward scan logs/ --fail-on high            Gate CI on a folder
  some-tool | ttyward scan - --json            Scan standard input
  ttyward scan                                 Scan this branch's trace
  ttyward scan --agents --since 7d             Scan the agents' own transcripts
  ttyward scan . --format sarif > scan.sarif

It exits 1 if --fail-on is met, else 2 if something could not be read, else 0.
A score of zero proves nothing: the rules are a first pass.";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ScanArgs {
    /// Files, folders, or `-` for standard input [default: piped input, or else this branch's trace and what was merged]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// In a folder, leave out what matches this line of a .gitignore. Repeat it for more
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// In a folder, scan what its .gitignore files exclude too
    #[arg(long)]
    no_ignore: bool,
    /// Scan this branch's trace
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Scan the transcripts of agent clients in their usual folders
    #[arg(long)]
    agents: bool,
    /// Scan this repository's messages
    #[arg(long)]
    messages: bool,
    /// With --agents, only transcripts that changed since this date, or within this age
    #[arg(long, value_name = "WHEN", value_parser = dates::start, default_value = "7d", requires = "agents")]
    since: jiff::Timestamp,
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// The same as --format json
    #[arg(long)]
    json: bool,
    /// Exit 1 if there is a hit of this severity
    #[arg(long, value_name = "LEVEL", value_parser = choice(LEVELS), ignore_case = true)]
    fail_on: Option<Severity>,
    /// Operator only: quote withheld text in hits
    #[arg(long)]
    reveal: bool,
    /// A WHATWG label for plain text, or `guess` [default: UTF-8, or UTF-16 after its BOM]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// Print the rules, and scan nothing
    #[arg(long)]
    list_rules: bool,
}

pub(crate) fn scan(args: &ScanArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let format = if args.json { Format::Json } else { args.format };
    if args.list_rules {
        return list_rules(context, format).map(|()| ExitCode::SUCCESS);
    }
    if args.reveal {
        Request::new("reveal the hidden text that a scan finds".to_owned(), None)?
            .confirm(&context.config.store.open()?)?;
    }
    let mut scan = Scan::new(context.config.scanner.clone(), context.redactor(&[]))
        .reveal(args.reveal)
        .encoding(args.encoding.unwrap_or_default());
    if let Some(program) = &context.config.detector {
        scan = scan.detector(program.detector());
    }
    args.read(&mut scan, context)?;
    let report = scan.finish();
    let printed = match format {
        Format::Text => context.output.quoted(ttyward_report::scan_text(&report)),
        Format::Json => context.output.json(&report),
        Format::Sarif => context.output.json(&ttyward_report::sarif(&report)),
        Format::Github => {
            context.output.github_commands(ttyward_report::github_annotations(&report))
        }
    };
    if args.fail_on.is_some_and(|level| report.worst() >= Some(level)) {
        return Ok(ExitCode::from(1));
    }
    if let Some(note) = report.notes.iter().find(|note| note.unreadable) {
        anyhow::bail!("{}: {}", note.source, note.message);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

impl ScanArgs {
    fn read(&self, scan: &mut Scan, context: &Context) -> anyhow::Result<()> {
        let mut paths = self.paths.clone();
        let unnamed = paths.is_empty() && !self.agents && !self.messages && self.branch.is_none();
        if unnamed && stdin_is_redirected() {
            paths.push("-".into());
        } else if unnamed || self.branch.is_some() {
            let merged = if unnamed { scan_merged(scan, &context.store_to_read()?)? } else { 0 };
            let entries = merged + scan_trace(scan, context, self.branch.as_deref())?;
            anyhow::ensure!(
                entries > 0 || !unnamed || self.fail_on.is_none() || !stdin_is_pending(),
                "no input came, and the trace is empty; give `-` to wait for standard input"
            );
        }
        if self.messages {
            scan_messages(scan)?;
        }
        if self.agents {
            paths.extend(ttyward_agents::transcript_files(self.since.into()));
        }
        if self.agents && paths.is_empty() {
            scan.note("agents", "no transcript changed within that time");
        }
        let mut progress = Progress::new();
        let mut bytes = 0;
        let mut walk = ttyward_agents::Walk::default();
        walk.no_ignore = self.no_ignore;
        walk.exclude.clone_from(&self.exclude);
        for path in paths {
            if path.as_os_str() == "-" {
                ttyward_agents::scan_reader(scan, b"stdin", std::io::stdin().lock())
                    .context("cannot read standard input")?;
                continue;
            }
            walk.scan(scan, &path, &mut |more| {
                bytes += more;
                progress.update(format_args!("scanned {}", bytesize::ByteSize(bytes)));
            });
        }
        Ok(())
    }
}

/// Whether input is being piped to us. A CI runner may leave an idle pipe open, so the wait is short.
fn stdin_is_redirected() -> bool {
    !std::io::stdin().is_terminal() && stdin_is_ready(1) && ttyward::stdin_has_data()
}

/// Whether stdin is a pipe that may yet bring something.
fn stdin_is_pending() -> bool {
    !std::io::stdin().is_terminal() && !stdin_is_ready(0)
}

fn stdin_is_ready(seconds: i64) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    poll(
        &mut [PollFd::new(&std::io::stdin(), PollFlags::IN)],
        Some(&Timespec { tv_sec: seconds, tv_nsec: 0 }),
    ) != Ok(0)
}

fn scan_trace(scan: &mut Scan, context: &Context, branch: Option<&str>) -> anyhow::Result<u64> {
    let (store, trace) = (context.store_to_read()?, trace_of(branch));
    let mut source = scan.source(if trace.branch().is_empty() {
        "trace".to_owned()
    } else {
        format!("trace:{}", trace.branch())
    });
    let mut number = 0;
    let mut pulled = repository()
        .ok()
        .map(|repository| repository.pulled_entries())
        .transpose()?
        .map_or_else(Vec::new, |log| log.records);
    pulled.retain(|entry| entry.branch == *trace.branch());
    pulled.sort_by_key(|entry| entry.at);
    let mut own_ids = HashSet::new();
    for entry in trace.entries(&store) {
        number += 1;
        match entry {
            Ok(entry) => {
                source.stored_entry(number, &entry);
                own_ids.insert(entry.entry_id);
            }
            Err(error) => source.note(&error.to_string()),
        }
    }
    pulled.retain(|entry| !own_ids.contains(&entry.entry_id));
    if number == 0 && pulled.is_empty() {
        source.note("this trace has no entries");
    }
    source.finish();
    // Apart from our own, so that an entry that claims to be the user's excuses none of ours.
    if !pulled.is_empty() {
        let mut source = scan.source(format!("pulled:{}", trace.branch()));
        pulled.iter().zip(1..).for_each(|(entry, number)| source.stored_entry(number, entry));
        source.finish();
    }
    Ok(number + pulled.len() as u64)
}

/// Scans the runs and traces that bundles have brought to this project, and counts them.
fn scan_merged(scan: &mut Scan, store: &Store) -> anyhow::Result<u64> {
    let project = Project::current();
    let runs = store.merged_runs(&project)?;
    for id in &runs {
        let run = store.envelope(id)?;
        let text = match store.text(id) {
            Err(StoreError::Expired { .. } | StoreError::Unfinished(_)) => Default::default(),
            text => text?,
        };
        let from = run.merged.as_ref().map_or("", |merged| &merged.source);
        for &stream in run.used_streams() {
            let mut source = scan.source(format!("{}{from}/{id}/{stream}", Merge::BRANCH_PREFIX));
            source.stored_stream(&run, stream, &text[stream as usize]);
            source.finish();
        }
    }
    let mut branches = store.branches(&project)?;
    branches.retain(|branch| branch.starts_with(Merge::BRANCH_PREFIX));
    for branch in &branches {
        let mut source = scan.source(format!("trace:{branch}"));
        for (entry, number) in store.entries(&TraceFilter::branch(project.clone(), branch)).zip(1..)
        {
            source.stored_entry(number, &entry?);
        }
        source.finish();
    }
    Ok((runs.len() + branches.len()) as u64)
}

fn scan_messages(scan: &mut Scan) -> anyhow::Result<()> {
    let log = repository()?.messages()?;
    if log.set_aside.total() > 0 {
        scan.note("messages", &log.set_aside.to_string());
    }
    for message in log.records {
        let mut source = scan.source(format!("message:{}", message.id));
        for field in [&message.body, &message.from, &message.to, &message.tag] {
            source.entry(
                Position::From(1),
                &RawEntry::new(
                    EntryKind::Observe,
                    Author::Tool,
                    field.expose_untrusted().as_bytes(),
                ),
            );
        }
        source.finish();
    }
    Ok(())
}

fn list_rules(context: &Context, format: Format) -> anyhow::Result<()> {
    let mut rules = context.config.scanner.rules();
    rules.extend(
        Scan::further_rules()
            .into_iter()
            .filter(|rule| !context.config.scanner.is_silenced(&rule.name)),
    );
    if format == Format::Json {
        return Ok(context.output.json(&rules)?);
    }
    let mut text = String::new();
    for rule in rules {
        writeln!(
            text,
            "{:28} {:6}  {}",
            rule.name,
            rule.severity,
            ttyward::one_line(&rule.reason)
        )?;
    }
    Ok(context.output.text(text)?)
}
