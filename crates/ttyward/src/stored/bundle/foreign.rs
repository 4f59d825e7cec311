//! Makes the records of a bundle fit to keep: every word is cleaned again, and what they say of a
//! status, a check or a decision becomes a claim.

use std::cmp::Reverse;

use serde::de::DeserializeOwned;
use serde_json::Value;
use ttyward_core::{Recleaner, Rules};
use ttyward_envelope::{
    Author, Check, Claim, Decision, EntryKind, Envelope, Evidence, MergedFrom, Origin, RawEntry,
    Risk, RunId, SpawnFailure, State, Stream, Timestamp, TraceEntry,
};
use ttyward_view::{Encoding, Excerpt, Findings, Inert, Kept, View, one_line, rule_names};

use super::check_source;
use super::merge::BRANCH_PREFIX;
use crate::host::ids::sha256;

/// No count is larger, so that no sum of them overflows.
const MAX_NUMBER: u64 = 1 << 40;
const MAX_ITEMS: usize = 10_000;
const MAX_STRETCHES: usize = 200_000;
/// The rule of a finding whose own is not one of ours. Its message then starts with that name.
const FOREIGN_RULE: &str = "foreign_rule";
/// The fields that hold a child's or a person's words, which may have a secret.
const WORDS: [&str; 8] =
    ["argv", "cwd", "executable", "spawn_error", "message", "subject", "actor", "branch"];
/// Those that hold lines.
const LINES: [&str; 2] = ["text", "quote"];

/// The records of one source.
pub(super) struct Foreign {
    source: Inert,
    our_rules: Vec<String>,
    text: Recleaner,
    fields: Recleaner,
}

impl Foreign {
    pub(super) fn new(source: &str, rules: &Rules) -> Self {
        let mut masking = rules.clone();
        masking.scanner = None;
        let scanned =
            rules.scanner.clone().unwrap_or_default().rules().into_iter().map(|it| it.name);
        let others = rule_names::ALL.iter().chain([&FOREIGN_RULE]).map(|&name| name.to_owned());
        Self {
            source: one_line(source),
            our_rules: scanned.chain(others).collect(),
            text: Recleaner::new(rules.clone()),
            fields: Recleaner::new(masking),
        }
    }

    /// Reads a record, with each string in it inert and each number bounded. An error quotes nothing.
    pub(super) fn read<T: DeserializeOwned>(&mut self, json: &[u8]) -> Option<T> {
        let mut record = serde_json::from_slice(json).ok()?;
        self.tame("", &mut record)?;
        serde_json::from_value(record).ok()
    }

    fn tame(&mut self, key: &str, value: &mut Value) -> Option<()> {
        let is_plain =
            |text: &str| text.len() <= 256 && text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        match value {
            Value::String(text) if text.is_empty() => {}
            Value::String(text) if LINES.contains(&key) => {
                *text = self.fields.excerpt(text).text.into()
            }
            Value::String(text) if WORDS.contains(&key) || !is_plain(text) => {
                *text = self.fields.field(text).into();
            }
            Value::Number(number) if number.as_u64().is_some_and(|it| it > MAX_NUMBER) => {
                *number = MAX_NUMBER.into()
            }
            Value::Array(items) if items.len() <= MAX_ITEMS || key == "argv" => {
                items.iter_mut().try_for_each(|item| self.tame(key, item))?;
            }
            Value::Object(fields)
                if fields.len() <= MAX_ITEMS && fields.keys().all(|it| is_plain(it)) =>
            {
                fields.iter_mut().try_for_each(|(key, field)| self.tame(key, field))?;
            }
            Value::Array(_) | Value::Object(_) => return None,
            _ => {}
        }
        Some(())
    }

    /// Marks a run as merged, and cleans its text again.
    pub(super) fn run(&mut self, run: &mut Envelope, text: Option<[Kept; 2]>) -> Option<[Kept; 2]> {
        let status = std::mem::take(&mut run.status);
        // One that has been merged before keeps what it first said, and the name of its machine.
        let (source, origin, status) = match run.merged.take() {
            Some(first) => (self.by_way_of(&first.source), first.origin, first.status),
            None => (self.source.clone(), run.origin, status),
        };
        run.status.claimed_exit_code = status.exit_code.or(status.claimed_exit_code);
        run.merged = Some(MergedFrom::new(source, origin, status));
        self.word_the_frame(run);
        run.origin = Origin::Bundle;
        run.decision_id = None;
        run.evidence = Evidence::default();
        run.risk.risk_score = run.risk.risk_score.clamp(0.0, 1.0);
        if run.state == State::Running {
            run.state = State::Incomplete;
        }
        let has_markers = run.view != View::Data;
        if matches!(run.view, View::Data | View::Color) {
            run.view = View::Readable;
        }
        for stream in Stream::BOTH {
            run.stream_mut(stream).set_excerpt(Excerpt::default(), false);
        }
        let mut streams = Stream::BOTH.into_iter();
        let text = text?.map(|kept| {
            let stream = streams.next();
            kept.rewritten(|first_line, piece| {
                let cleaned = self.text.text(piece, has_markers);
                add_findings(&mut run.risk, &cleaned.findings, stream, first_line);
                for (kind, count) in cleaned.redactions {
                    *run.redactions.entry(kind).or_default() += count;
                }
                cleaned.text
            })
        });
        settle_findings(&mut run.risk);
        Some(text)
    }

    fn by_way_of(&self, earlier: &str) -> Inert {
        match earlier.rsplit('/').next().filter(|machine| check_source(machine).is_ok()) {
            Some(machine) => one_line(format!("{}/{machine}", self.source)),
            None => self.source.clone(),
        }
    }

    /// A reader takes the last line of a frame for ours, so it may quote no words of a bundle's.
    fn word_the_frame(&self, run: &mut Envelope) {
        if let Some(MergedFrom { status, .. }) = &mut run.merged {
            status.signal_name.take_if(|name| !is_signal_name(name));
            if let Some(error) = &mut status.spawn_error {
                *error = one_line(match status.spawn_failure {
                    Some(SpawnFailure::NotFound) => "the program was not found",
                    Some(SpawnFailure::NotExecutable) => "the program cannot be executed",
                    _ => "the command could not be set up",
                });
            }
        }
        for stream in Stream::BOTH {
            let name = &mut run.stream_mut(stream).encoding;
            if name.parse::<Encoding>().is_err() {
                *name = "an unknown encoding".to_owned();
            }
        }
        for finding in &mut run.risk.findings {
            if finding.rule == rule_names::INVALID_ENCODING {
                finding.message = "the input is not valid in its encoding".to_owned();
            } else if !self.our_rules.contains(&finding.rule) {
                let rule = std::mem::replace(&mut finding.rule, FOREIGN_RULE.to_owned());
                finding.message = format!("{rule}: {}", finding.message);
            }
        }
    }

    /// Moves an entry to a branch of its source's, so that it never passes for one of our own trace
    /// or of another source's.
    pub(super) fn entry(&mut self, mut entry: TraceEntry) -> TraceEntry {
        entry.branch = self.branch(entry.branch.trim_start_matches(BRANCH_PREFIX));
        // It keeps its identity however many stores it passes through.
        if !entry.entry_id.starts_with(BRANCH_PREFIX) {
            entry.entry_id = entry_id(&entry.entry_id);
        }
        add_findings(&mut entry.risk, &self.text.excerpt(&entry.text).findings, None, 1);
        settle_findings(&mut entry.risk);
        entry
    }

    /// A note that a decision was claimed. It approves nothing.
    pub(super) fn decision(&self, decision: &Decision) -> TraceEntry {
        let ruling = &decision.ruling;
        let verdict = format!("{:?}", ruling.verdict).to_lowercase();
        let words = format!("{} decided to {verdict}: {}", ruling.actor, ruling.subject);
        self.note(&words, decision.decided_at, ruling.run_id.clone())
    }

    /// A note that a claim was said to be checked.
    pub(super) fn check(&self, claim: &Claim, check: &Check) -> TraceEntry {
        let verdict = if check.passed { "passed" } else { "did not pass" };
        let words = format!("run {} checked {}, and {verdict}", check.run_id, claim.citation);
        self.note(&words, claim.recorded_at, Some(claim.run_id.clone()))
    }

    fn note(&self, words: &str, at: Timestamp, run_id: Option<RunId>) -> TraceEntry {
        let mut raw = RawEntry::new(EntryKind::Note, Author::Tool, "");
        raw.run_id = run_id;
        let text = format!("{} claims, unverified, that {words}", self.source);
        let text = Inert::validate(text).unwrap_or_else(|_| one_line(words));
        TraceEntry::new(entry_id(&format!("{at} {words}")), at, self.branch(""), &raw, text)
    }

    fn branch(&self, branch: &str) -> Inert {
        one_line(format!("{BRANCH_PREFIX}{}/{branch}", self.source).trim_end_matches('/'))
    }
}

fn entry_id(known_by: &str) -> String {
    format!("{BRANCH_PREFIX}{}", &sha256(known_by)[..32])
}

/// Whether text is as any store would keep it.
pub(super) fn is_bounded(text: &Kept) -> bool {
    text.total_bytes().max(text.total_lines()) <= MAX_NUMBER
        && text.stretches().count() <= MAX_STRETCHES
}

fn is_signal_name(name: &str) -> bool {
    let is_short =
        |rest: &str| rest.len() <= 8 && rest.bytes().all(|it| it.is_ascii_alphanumeric());
    name.strip_prefix("SIG").is_some_and(is_short)
}

/// Adds `findings`, which are in text that begins at `first_line`.
fn add_findings(risk: &mut Risk, findings: &Findings, stream: Option<Stream>, first_line: u64) {
    for mut finding in findings.list().iter().cloned() {
        (finding.stream, finding.line_no) = (stream, finding.line_no + first_line - 1);
        risk.findings.push(finding);
    }
    risk.risk_score = risk.risk_score.max(findings.risk_score());
    if risk.findings.len() > 2 * MAX_ITEMS {
        settle_findings(risk);
    }
}

/// Leaves one finding for each rule and line, and of too many the most severe.
fn settle_findings(risk: &mut Risk) {
    let findings = &mut risk.findings;
    findings
        .sort_by_cached_key(|it| (it.stream, it.line_no, it.rule.clone(), Reverse(it.severity)));
    findings.dedup_by(|one, other| {
        (one.stream, one.line_no, &one.rule) == (other.stream, other.line_no, &other.rule)
    });
    findings.sort_by_key(|finding| Reverse(finding.severity));
    risk.findings_omitted += findings.len().saturating_sub(MAX_ITEMS) as u64;
    findings.truncate(MAX_ITEMS);
    findings.sort_by_key(|finding| (finding.stream, finding.line_no));
}
