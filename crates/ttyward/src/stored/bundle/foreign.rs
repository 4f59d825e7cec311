//! Makes the records of a bundle fit to keep: every word is cleaned again, and what they say of a
//! status, a check or a decision becomes a claim.

use serde::de::DeserializeOwned;
use serde_json::Value;
use ttyward_core::{Recleaner, Rules};
use ttyward_envelope::{
    Author, Check, Claim, Decision, EntryKind, Envelope, Evidence, MergedFrom, Origin, RawEntry,
    Risk, RunId, State, Status, Stream, Timestamp, TraceEntry,
};
use ttyward_view::{Excerpt, Findings, Inert, Kept, View, one_line};

use super::merge::BRANCH_PREFIX;
use crate::host::ids::sha256;

/// No count is larger, so that no sum of them overflows.
const MAX_NUMBER: u64 = 1 << 40;
const MAX_ITEMS: usize = 10_000;
/// The fields that hold a child's or a person's words, which may have a secret.
const WORDS: [&str; 8] =
    ["argv", "cwd", "executable", "spawn_error", "message", "subject", "actor", "branch"];
/// Those that hold lines.
const LINES: [&str; 2] = ["text", "quote"];

/// The records of one source.
pub(super) struct Foreign {
    source: Inert,
    text: Recleaner,
    fields: Recleaner,
}

impl Foreign {
    pub(super) fn new(source: &str, rules: &Rules) -> Self {
        let mut masking = rules.clone();
        masking.scanner = None;
        Self {
            source: one_line(source),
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
                *text = self.fields.text(text, true).text.into()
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
        // One that has been merged before keeps what it first said.
        let (origin, status) =
            run.merged.take().map_or((run.origin, status), |it| (it.origin, it.status));
        run.status = Status::default();
        run.status.claimed_exit_code = status.exit_code.or(status.claimed_exit_code);
        run.merged = Some(MergedFrom::new(self.source.clone(), origin, status));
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
        let text = text?;
        Some(Stream::BOTH.map(|stream| {
            text[stream as usize].rewritten(|first_line, piece| {
                let cleaned = self.text.text(piece, has_markers);
                add_findings(&mut run.risk, &cleaned.findings, Some(stream), first_line);
                for (kind, count) in cleaned.redactions {
                    *run.redactions.entry(kind).or_default() += count;
                }
                cleaned.text
            })
        }))
    }

    /// Moves an entry to a branch of its source's, so that it never passes for one of our own trace.
    pub(super) fn entry(&mut self, mut entry: TraceEntry) -> TraceEntry {
        if !entry.branch.starts_with(BRANCH_PREFIX) {
            entry.branch = self.branch(&entry.branch);
        }
        // It keeps its identity however many stores it passes through.
        if !entry.entry_id.starts_with(BRANCH_PREFIX) {
            entry.entry_id = entry_id(&entry.entry_id);
        }
        let findings = self.text.text(&entry.text, true).findings;
        add_findings(&mut entry.risk, &findings, None, 1);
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

/// Adds those of `findings`, in text that begins at `first_line`, which `risk` does not have yet.
fn add_findings(risk: &mut Risk, findings: &Findings, stream: Option<Stream>, first_line: u64) {
    for mut finding in findings.list().iter().cloned() {
        (finding.stream, finding.line_no) = (stream, finding.line_no + first_line - 1);
        let has_room = risk.findings.len() < 2 * MAX_ITEMS;
        let known = risk.findings.iter_mut().find(|known| {
            (&known.rule, known.stream, known.line_no) == (&finding.rule, stream, finding.line_no)
        });
        match known {
            Some(known) => known.severity = known.severity.max(finding.severity),
            None if has_room => risk.findings.push(finding),
            None => risk.findings_omitted += 1,
        }
    }
    risk.findings.sort_by_key(|finding| (finding.stream, finding.line_no));
    risk.risk_score = risk.risk_score.max(findings.risk_score());
}
