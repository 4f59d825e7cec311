//! The review of a range of dates: counts that are added to one record at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;
use ttyward::envelope::{Risk, RunId, State, TraceEntry};
use ttyward::{Envelope, Severity};

use super::range_page::RangePage;
use super::{Commits, command_line, inert};
use crate::words::clipped;

/// The most days, rules or traces that are counted apart.
const MAX_GROUPS: usize = 4000;
/// The most runs that are told apart in all traces together.
const MAX_TRACED_RUNS: usize = 100_000;
const MAX_RISKIEST: usize = 20;
const MAX_FAILED: usize = 50;
const MAX_NAME: usize = 200;

/// Runs, trace entries and their findings, counted by day, by rule and by trace.
#[derive(Clone, Debug, Serialize)]
pub struct RangeReport {
    schema: &'static str,
    pub(super) since: Timestamp,
    pub(super) until: Timestamp,
    pub(super) all_projects: bool,
    pub(super) total: Counts,
    pub(super) by_day: BTreeMap<Date, Counts>,
    pub(super) by_rule: BTreeMap<String, Counts>,
    pub(super) by_trace: BTreeMap<String, Counts>,
    pub(super) riskiest_runs: Vec<RiskyRun>,
    /// The newest first.
    pub(super) failed_runs: Vec<FailedRun>,
    pub(super) commits: Option<Commits>,
    pub(super) damaged: u64,
    /// A limit was reached, so the groups add up to less than the total.
    pub(super) truncated: bool,
    #[serde(skip)]
    traced_runs: BTreeSet<(String, RunId)>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Counts {
    pub(super) runs: u64,
    pub(super) failed_runs: u64,
    pub(super) entries: u64,
    pub(super) high: u64,
    pub(super) medium: u64,
    pub(super) low: u64,
    pub(super) info: u64,
    pub(super) findings_omitted: u64,
    /// Of the runs whose record says what was given.
    pub(super) printed_bytes: u64,
    pub(super) given_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct FailedRun {
    pub(super) run_id: RunId,
    pub(super) started_at: Timestamp,
    pub(super) command: String,
    pub(super) outcome: String,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct RiskyRun {
    pub(super) run_id: RunId,
    pub(super) started_at: Timestamp,
    pub(super) command: String,
    pub(super) outcome: String,
    pub(super) risk_score: f64,
    pub(super) severity: Severity,
}

impl Counts {
    pub(super) fn findings(&self) -> u64 {
        self.high + self.medium + self.low + self.info
    }

    pub(super) fn saved_bytes(&self) -> u64 {
        self.printed_bytes.saturating_sub(self.given_bytes)
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.printed_bytes = self.printed_bytes.saturating_add(other.printed_bytes);
        self.given_bytes = self.given_bytes.saturating_add(other.given_bytes);
        self.runs += other.runs;
        self.failed_runs += other.failed_runs;
        self.entries += other.entries;
        self.high += other.high;
        self.medium += other.medium;
        self.low += other.low;
        self.info += other.info;
        self.findings_omitted = self.findings_omitted.saturating_add(other.findings_omitted);
    }

    fn raise(&mut self, severity: Severity) {
        *match severity {
            Severity::High => &mut self.high,
            Severity::Medium => &mut self.medium,
            Severity::Low => &mut self.low,
            Severity::Info => &mut self.info,
        } += 1;
    }
}

impl RangeReport {
    /// An empty report. The caller adds what lies in `during`, from one project or from all.
    pub fn new(during: Range<Timestamp>, all_projects: bool) -> Self {
        Self {
            schema: "ttyward.report.range/1",
            since: during.start,
            until: during.end,
            all_projects,
            total: Counts::default(),
            by_day: BTreeMap::new(),
            by_rule: BTreeMap::new(),
            by_trace: BTreeMap::new(),
            riskiest_runs: Vec::new(),
            failed_runs: Vec::new(),
            commits: None,
            damaged: 0,
            truncated: false,
            traced_runs: BTreeSet::new(),
        }
    }

    /// Counts a run and its findings.
    pub fn add_run(&mut self, run: &Envelope) {
        let failed = run.state != State::Running && !run.reported_status().success();
        let mut record = Counts { runs: 1, failed_runs: failed.into(), ..Counts::default() };
        if let Some(given) = run.given_bytes {
            record.printed_bytes = run.printed_bytes();
            record.given_bytes = given;
        }
        self.add(run.started_at, record, &run.risk);
        if failed {
            let at = self.failed_runs.partition_point(|newer| newer.started_at > run.started_at);
            let failed = FailedRun {
                run_id: run.run_id.clone(),
                started_at: run.started_at,
                command: clipped(&command_line(run), MAX_NAME),
                outcome: run.outcome(),
            };
            self.failed_runs.insert(at, failed);
            self.failed_runs.truncate(MAX_FAILED);
        }
        let worst = run.risk.findings.iter().map(|finding| finding.severity).max();
        let Some(severity) = worst.filter(|&worst| worst > Severity::Info) else { return };
        let rank = (run.risk.risk_score, run.started_at);
        let at = self.riskiest_runs.partition_point(|run| (run.risk_score, run.started_at) > rank);
        let risky = RiskyRun {
            run_id: run.run_id.clone(),
            started_at: run.started_at,
            command: clipped(&command_line(run), MAX_NAME),
            outcome: run.outcome(),
            risk_score: run.risk.risk_score,
            severity,
        };
        self.riskiest_runs.insert(at, risky);
        self.riskiest_runs.truncate(MAX_RISKIEST);
    }

    /// Counts an entry of a trace and its findings.
    pub fn add_entry(&mut self, entry: &TraceEntry) {
        let mut counts =
            self.add(entry.at, Counts { entries: 1, ..Counts::default() }, &entry.risk);
        let branch = clipped(&entry.branch, MAX_NAME);
        match &entry.run_id {
            Some(_) if self.traced_runs.len() == MAX_TRACED_RUNS => self.truncated = true,
            Some(run) => {
                counts.runs = self.traced_runs.insert((branch.clone(), run.clone())).into()
            }
            None => {}
        }
        self.truncated |= !add_to(&mut self.by_trace, branch, &counts);
    }

    /// Counts a record that could not be read.
    pub fn add_damaged(&mut self) {
        self.damaged += 1;
    }

    /// Adds the commits of the range.
    pub fn set_commits(&mut self, commits: Commits) {
        self.commits = Some(commits);
    }

    /// The report as one self-contained page.
    pub fn html(&self) -> impl fmt::Display {
        RangePage::new(self)
    }

    /// Counts one `record` in the total, its day and its rules, and gives it with its findings.
    fn add(&mut self, at: Timestamp, record: Counts, risk: &Risk) -> Counts {
        let mut counts = Counts { findings_omitted: risk.findings_omitted, ..record };
        let mut rules = BTreeMap::new();
        for finding in &risk.findings {
            counts.raise(finding.severity);
            rules.entry(&finding.rule).or_insert(record).raise(finding.severity);
        }
        for (rule, counts) in rules {
            self.truncated |= !add_to(&mut self.by_rule, clipped(&inert(rule), MAX_NAME), &counts);
        }
        self.total.add(&counts);
        self.truncated |= !add_to(&mut self.by_day, day(at), &counts);
        counts
    }
}

/// Says whether there was room.
fn add_to<K: Ord>(groups: &mut BTreeMap<K, Counts>, key: K, counts: &Counts) -> bool {
    let has_room = groups.len() < MAX_GROUPS || groups.contains_key(&key);
    if has_room {
        groups.entry(key).or_default().add(counts);
    }
    has_room
}

pub(crate) fn day(at: Timestamp) -> Date {
    Offset::UTC.to_datetime(at).date()
}
