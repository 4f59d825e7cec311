//! `ttyward trace`.

use std::collections::VecDeque;
use std::process::ExitCode;

use anyhow::Context as _;
use ttyward::envelope::{Author, EntryKind, RawEntry, TraceEntry};
use ttyward::store::Project;
use ttyward::{Finding, Marker, one_line};

use crate::args::choices::choice;
use crate::args::units;
use crate::context::{Context, read_whole, trace_of};

const MAX_INPUT: u64 = 64 << 20;

const KINDS: &[(&str, EntryKind, &str)] = &[
    ("observe", EntryKind::Observe, "Something that the agent read"),
    ("think", EntryKind::Think, "Its reasoning"),
    ("act", EntryKind::Act, "Something that it did"),
    ("note", EntryKind::Note, "Words between it and the user"),
];
const AUTHORS: &[(&str, Author, &str)] = &[
    ("user", Author::User, "The person"),
    ("agent", Author::Agent, "The model"),
    ("tool", Author::Tool, "A tool"),
];

#[derive(clap::Subcommand)]
pub(crate) enum TraceCommand {
    /// Add an entry to this branch's trace
    #[command(
        after_help = "Examples:\n  ttyward trace add act 'pip install requests'\n  curl -s \"$URL\" | ttyward trace add observe"
    )]
    Add(AddArgs),
    /// Print this branch's trace, oldest entry first
    Show {
        /// Print another branch's
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// Print the last N entries
        #[arg(long, value_name = "N", value_parser = units::count, default_value = "200")]
        limit: u32,
        /// Print an array of entries
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
#[command(override_usage = "ttyward trace add [OPTIONS] <KIND> [TEXT]...")]
pub(crate) struct AddArgs {
    /// OBSERVE, THINK, ACT or NOTE, and then the text, which is standard input if there is none
    #[arg(value_name = "KIND TEXT")]
    words: Vec<std::ffi::OsString>,
    /// The kind, in place of the first word
    #[arg(long, value_parser = choice(KINDS), ignore_case = true)]
    kind: Option<EntryKind>,
    /// Whose words they are [default: the tool's for OBSERVE, else the agent's]
    #[arg(long, value_parser = choice(AUTHORS), ignore_case = true)]
    author: Option<Author>,
    /// The stored run that it is about
    #[arg(long)]
    run: Option<String>,
    /// Add it to another branch's trace
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Print the entry as it was stored
    #[arg(long)]
    json: bool,
}

pub(crate) fn trace(command: TraceCommand, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        TraceCommand::Add(args) => add(&args, context)?,
        TraceCommand::Show { branch, limit, json } => {
            let store = context.store_to_read()?;
            let (mut last, mut earlier) = (VecDeque::new(), 0);
            for entry in trace_of(branch.as_deref()).entries(&store).filter_map(|entry| {
                entry.map_err(|error| context.output.notice(error.to_string())).ok()
            }) {
                last.push_back(entry);
                if last.len() > limit as usize {
                    last.pop_front();
                    earlier += 1;
                }
            }
            if earlier > 0 {
                context.output.notice(format!(
                    "earlier entries left out: {earlier}; raise --limit to see them"
                ));
            }
            if json {
                context.output.json(&last)
            } else {
                context.output.quoted(last.iter().map(row).collect::<String>())
            }?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn add(args: &AddArgs, context: &Context) -> anyhow::Result<()> {
    let mut words = args.words.iter().map(|word| word.as_encoded_bytes());
    let named_kind = || {
        words
            .next()
            .and_then(|word| {
                KINDS.iter().find(|(name, ..)| word.eq_ignore_ascii_case(name.as_bytes()))
            })
            .map(|(_, kind, _)| *kind)
    };
    let kind = args
        .kind
        .or_else(named_kind)
        .context("the first word must be OBSERVE, THINK, ACT or NOTE")?;
    let mut text = words.collect::<Vec<_>>().join(&b' ');
    if text.is_empty() || text == b"-" {
        text = read_whole(std::io::stdin(), MAX_INPUT, "an entry's input")?;
    }
    let store = context.config.store.open()?;
    let mut raw = RawEntry::new(kind, args.author.unwrap_or(kind.usual_author()), text);
    raw.run_id =
        args.run.as_ref().map(|name| store.resolve(name, &Project::current())).transpose()?;
    let entry = trace_of(args.branch.as_deref()).add(
        &store,
        &raw,
        None,
        &context.redactor(&[]),
        &context.config.scanner,
    )?;
    if args.json {
        context.output.json(&entry)?;
    } else {
        context.output.findings(&entry.risk);
    }
    Ok(())
}

/// Later lines are indented, so that no text can pose as an entry.
fn row(entry: &TraceEntry) -> String {
    let author = if entry.author == entry.kind.usual_author() {
        String::new()
    } else {
        format!(" ({})", entry.author)
    };
    let mut facts = Vec::from_iter(entry.run_id.iter().map(|run| format!("run {run}")));
    let rules = Finding::serious_rules(&entry.risk.findings);
    if !rules.is_empty() {
        facts.push(format!("findings: {}", one_line(rules.join(", "))));
    }
    let facts = match facts.join("; ").as_str() {
        "" => String::new(),
        facts => format!("    {}\n", Marker::Words(facts)),
    };
    format!(
        "[{}] {}{author}: {}\n{facts}",
        entry.at.strftime("%H:%M:%S"),
        entry.kind,
        entry.text.trim_end().replace('\n', "\n    ")
    )
}
