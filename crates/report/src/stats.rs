//! What runs printed and what their readers were given, by day and by program.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use bytesize::ByteSize;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use ttyward::Envelope;
use ttyward::store::Shows;

use crate::html::day;
use crate::words::{clipped, counted};

/// Runs of further programs are counted together.
const MAX_PROGRAMS: usize = 4000;
const OTHERS: &str = "(others)";
const UNRECORDED: &str = "(not recorded)";
const MAX_NAME: usize = 24;
/// How many rows of programs the text has.
const MAX_ROWS: usize = 20;
const BAR_WIDTH: u64 = 20;
/// A rough figure for English and code.
const BYTES_PER_TOKEN: u64 = 4;

/// Counts of runs. Its `Display` form is a table with bars.
#[derive(Clone, Debug, Serialize)]
pub struct Stats {
    schema: &'static str,
    since: Timestamp,
    until: Timestamp,
    all_projects: bool,
    total: Usage,
    by_day: BTreeMap<Date, Usage>,
    by_program: BTreeMap<String, Usage>,
    /// How many calls the guard held.
    holds: u64,
    damaged: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Usage {
    runs: u64,
    /// Runs whose record does not say what was given. Their bytes are in no count.
    unmeasured_runs: u64,
    printed_bytes: u64,
    given_bytes: u64,
    shown_runs: u64,
    shows: u64,
    shown_bytes: u64,
    secrets_masked: u64,
    /// Those above Info.
    findings: u64,
}

impl Usage {
    fn add(&mut self, run: &Envelope, shows: Shows) {
        self.runs += 1;
        match run.given_bytes {
            Some(given) => {
                self.printed_bytes = self.printed_bytes.saturating_add(run.printed_bytes());
                self.given_bytes = self.given_bytes.saturating_add(given);
                self.shown_bytes += shows.bytes;
            }
            None => self.unmeasured_runs += 1,
        }
        self.shown_runs += u64::from(shows.count > 0);
        self.shows += shows.count;
        self.secrets_masked += run.redactions.values().sum::<u64>();
        let findings = run.risk.findings.iter().filter(|it| it.severity > ttyward::Severity::Info);
        self.findings += findings.count() as u64;
    }
}

impl Stats {
    /// Empty counts. The caller adds the runs that lie in `during`, from one project or from all.
    pub fn new(during: Range<Timestamp>, all_projects: bool) -> Self {
        Self {
            schema: "ttyward.stats/1",
            since: during.start,
            until: during.end,
            all_projects,
            total: Usage::default(),
            by_day: BTreeMap::new(),
            by_program: BTreeMap::new(),
            holds: 0,
            damaged: 0,
        }
    }

    /// Counts a run, and the times that it was read again.
    pub fn add_run(&mut self, run: &Envelope, shows: Shows) {
        let mut name = clipped(program(run).as_deref().unwrap_or(UNRECORDED), MAX_NAME);
        if self.by_program.len() >= MAX_PROGRAMS && !self.by_program.contains_key(&name) {
            name = OTHERS.to_owned();
        }
        self.total.add(run, shows);
        self.by_day.entry(day(run.started_at)).or_default().add(run, shows);
        self.by_program.entry(name).or_default().add(run, shows);
    }

    /// Counts calls that the guard held.
    pub fn add_holds(&mut self, count: u64) {
        self.holds += count;
    }

    /// Counts a record that could not be read.
    pub fn add_damaged(&mut self) {
        self.damaged += 1;
    }
}

/// The program's name. For a line of shell, it is that of the first command that does some work.
fn program(run: &Envelope) -> Option<String> {
    fn file_name(path: &str) -> &str {
        path.rsplit('/').next().unwrap_or(path)
    }
    let line = match &run.command.argv[..] {
        [shell, flag, line, ..]
            if ["sh", "bash", "dash", "zsh"].contains(&file_name(shell))
                && flag.starts_with('-')
                && flag.ends_with('c') =>
        {
            line
        }
        // A hook or a spool gives the whole line as one word.
        [line] if run.command.executable.is_none() => line,
        argv => return argv.first().map(|program| file_name(program).to_owned()),
    };
    let line = line.replace("&&", ";").replace(['(', ')'], " ");
    let first_word =
        |command| shlex::Shlex::new(command).find(|word| !word.contains('=') && word != "{");
    let mut programs = line.split([';', '|']).filter_map(first_word);
    let program = programs.find(|name| !["cd", "export", "set", "source", "."].contains(&&**name));
    // The record has a blank for each line end, so a script that starts with `cd` names no other.
    Some(file_name(program.as_deref().unwrap_or(&run.command.argv[0])).to_owned())
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = &self.total;
        let place = if self.all_projects { "all projects" } else { "this project" };
        let (first, last) = (day(self.since), day(self.until));
        writeln!(f, "{} in {place}, from {first} to {last}", counted(total.runs, "run"))?;
        if self.holds > 0 {
            writeln!(
                f,
                "The guard held {}; see `ttyward trace show`.",
                counted(self.holds, "call")
            )?;
        }
        if total.runs > 0 {
            let read = total.given_bytes.saturating_add(total.shown_bytes);
            let saved = total.printed_bytes.saturating_sub(read);
            writeln!(
                f,
                "Printed {} and gave {}. `show` was needed after {}, and gave {} more.",
                size(total.printed_bytes),
                size(total.given_bytes),
                counted(total.shown_runs, "run"),
                size(total.shown_bytes),
            )?;
            let tokens = saved / BYTES_PER_TOKEN;
            writeln!(f, "Saved {}: an estimated {tokens} tokens, at 4 bytes each.", size(saved))?;
            table(
                f,
                "day",
                self.by_day.iter().map(|(day, usage)| (day.to_string(), usage)).collect(),
            )?;
            let mut programs =
                Vec::from_iter(self.by_program.iter().map(|(name, it)| (name.clone(), it)));
            programs.sort_by_key(|(_, usage)| Reverse(usage.printed_bytes));
            let more = programs.split_off(programs.len().min(MAX_ROWS)).len();
            table(f, "program", programs)?;
            if more > 0 {
                writeln!(f, "and {more} more, which --json lists")?;
            }
        }
        if total.unmeasured_runs > 0 {
            let runs = counted(total.unmeasured_runs, "run");
            writeln!(f, "\nThe bytes leave out {runs} with no record of what was given.")?;
        }
        if self.damaged > 0 {
            writeln!(f, "\nThis leaves out {}.", counted(self.damaged, "damaged record"))?;
        }
        Ok(())
    }
}

fn table(f: &mut fmt::Formatter<'_>, heading: &str, rows: Vec<(String, &Usage)>) -> fmt::Result {
    let width = rows.iter().map(|(name, _)| name.chars().count()).fold(10, usize::max);
    let largest = rows.iter().map(|(_, it)| it.printed_bytes.max(it.given_bytes)).fold(1, u64::max);
    let cells =
        |bytes: u64| (u128::from(bytes) * u128::from(BAR_WIDTH)).div_ceil(largest.into()) as usize;
    writeln!(
        f,
        "\n{heading:width$}  runs   printed     given shows secrets findings  █ given ░ left out"
    )?;
    for (name, usage) in rows {
        let given = cells(usage.given_bytes);
        writeln!(
            f,
            "{name:width$} {:5} {:>9} {:>9} {:5} {:7} {:8}  {}{}",
            usage.runs,
            size(usage.printed_bytes),
            size(usage.given_bytes),
            usage.shows,
            usage.secrets_masked,
            usage.findings,
            "█".repeat(given),
            "░".repeat(cells(usage.printed_bytes).saturating_sub(given)),
        )?;
    }
    Ok(())
}

pub(crate) fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}
