//! What the template of a run's page is given.

use std::cmp::Reverse;

use askama::Template;
use ttyward::envelope::{Availability, Mode, Origin, State};
use ttyward::{Envelope, Finding, Severity, Stream, View};

use super::lines::{self, Piece};
use super::run::QuotedLine;
use super::{RunReport, command_line, inert, time};
use crate::Explanation;
use crate::words::{clipped, counted};

/// How many characters of a revealed line or item are shown.
const MAX_REVEALED: usize = 4000;

#[derive(Template)]
#[template(path = "run.html")]
pub(super) struct RunPage<'a> {
    run: &'a Envelope,
    command: String,
    facts: Vec<(&'static str, String)>,
    notices: Vec<String>,
    /// The most severe first.
    findings: Vec<Note>,
    failures: Vec<Failure<'a>>,
    cause: Vec<(Stream, Vec<Row<'a>>)>,
    sections: Vec<Section<'a>>,
    revealed: Option<&'a [Explanation]>,
}

#[derive(Clone)]
struct Note {
    rule: String,
    severity: Severity,
    message: String,
    count: u64,
    place: String,
    /// The id of the row that it follows, if the page has one.
    anchor: Option<String>,
}

struct Failure<'a> {
    name: Vec<Piece<'a>>,
    place: String,
    anchor: Option<String>,
}

struct Section<'a> {
    stream: Stream,
    summary: String,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    line_no: u64,
    pieces: Vec<Piece<'a>>,
    /// A link to a failure leads here.
    has_failure: bool,
    /// Each finding, and its line if that was cut.
    notes: Vec<(Note, Vec<Piece<'a>>)>,
}

impl<'a> Row<'a> {
    fn new(run: &Envelope, (line_no, text): (u64, &'a str)) -> Self {
        let pieces = lines::pieces(text, run.view == View::Data);
        Self { line_no, pieces, has_failure: false, notes: Vec::new() }
    }

    fn worst(&self) -> Option<Severity> {
        self.notes.iter().map(|(note, _)| note.severity).max()
    }
}

impl<'a> RunPage<'a> {
    pub(super) fn new(report: &'a RunReport) -> Self {
        let run = &report.run;
        let streams = [Stream::Stdout, Stream::Stderr].into_iter().zip(report.total_lines);
        let mut sections: Vec<_> = streams
            .filter(|(stream, _)| !run.stream(*stream).text.is_empty())
            .map(|(stream, total)| Section::new(run, stream, total))
            .collect();
        let findings = run.risk.findings.iter();
        let mut findings: Vec<_> =
            findings.map(|finding| place(finding, report, &mut sections)).collect();
        findings.sort_by_key(|note| Reverse(note.severity));
        let link = |line: &'a QuotedLine| {
            let row = row_of(&mut sections, line.stream, line.line_no);
            Failure {
                name: lines::pieces(line.text.trim(), run.view == View::Data),
                place: format!("{} line {}", line.stream, line.line_no),
                anchor: row.map(|row| {
                    row.has_failure = true;
                    format!("{}-{}", line.stream, row.line_no)
                }),
            }
        };
        let failures = report.failures.iter().map(link).collect();
        let cause = Stream::BOTH.into_iter().zip(&report.cause);
        let cause =
            cause.filter(|(_, excerpt)| !excerpt.text.is_empty()).map(|(stream, excerpt)| {
                (stream, excerpt.lines().map(|line| Row::new(run, line)).collect())
            });
        Self {
            run,
            failures,
            cause: cause.collect(),
            command: command_line(run),
            facts: facts(run),
            notices: notices(run),
            findings,
            sections,
            revealed: report.revealed.as_deref(),
        }
    }

    fn worst(&self) -> Severity {
        self.findings.first().map_or(Severity::Info, |note| note.severity)
    }

    fn shown(text: &str) -> String {
        clipped(text, MAX_REVEALED)
    }
}

impl<'a> Section<'a> {
    fn new(run: &'a Envelope, stream: Stream, total: u64) -> Self {
        let record = run.stream(stream);
        Self {
            stream,
            summary: format!(
                "{} from {} of {}",
                counted(total, "line"),
                counted(record.observed_bytes, "byte"),
                inert(&record.encoding)
            ),
            rows: record.lines().map(|line| Row::new(run, line)).collect(),
        }
    }
}

/// The row of a line, or of the cut that holds it.
fn row_of<'s, 'a>(
    sections: &'s mut [Section<'a>],
    stream: Stream,
    line_no: u64,
) -> Option<&'s mut Row<'a>> {
    let rows = &mut sections.iter_mut().find(|section| section.stream == stream)?.rows;
    let after = rows.partition_point(|row| row.line_no <= line_no);
    rows.get_mut(after.saturating_sub(1))
}

/// Puts a finding under its line, or under the cut that holds its line.
fn place<'a>(finding: &Finding, report: &'a RunReport, sections: &mut [Section<'a>]) -> Note {
    let Finding { stream, line_no, .. } = *finding;
    let name = stream.map(|stream| format!("{stream} ")).unwrap_or_default();
    let mut note = Note {
        rule: inert(&finding.rule),
        severity: finding.severity,
        message: inert(&finding.message),
        count: finding.count,
        place: format!("{name}line {line_no}"),
        anchor: None,
    };
    if let Some(stream) = stream
        && let Some(row) = row_of(sections, stream, line_no)
    {
        note.anchor = Some(format!("{stream}-{}", row.line_no));
        let mut cut = report.cut_lines.iter();
        let quoted = cut
            .find(|line| (line.stream, line.line_no) == (stream, line_no))
            .map(|line| lines::pieces(&line.text, report.run.view == View::Data));
        row.notes.push((note.clone(), quoted.unwrap_or_default()));
    }
    note
}

fn facts(run: &Envelope) -> Vec<(&'static str, String)> {
    let mode = match run.mode {
        Mode::Merged => "one pipe for both streams",
        Mode::Pty => "a terminal",
        _ => "pipes",
    };
    let mut facts = vec![
        ("Started", format!("{} UTC", time(run.started_at))),
        (
            "Read through",
            format!("{mode}, in the {} view", format!("{:?}", run.view).to_lowercase()),
        ),
    ];
    let removed = run.stdout.removed + run.stderr.removed;
    let removed = [
        (removed.controls(), "control"),
        (removed.overwritten_frames, "overwritten frame"),
        (removed.hidden_chars, "hidden character"),
        (removed.invisible, "invisible character"),
        (removed.invalid_bytes, "invalid byte"),
    ];
    let removed = removed.iter().filter(|(count, _)| *count > 0);
    let removed: Vec<_> = removed.map(|(count, noun)| counted(*count, noun)).collect();
    let masked = run.redactions.iter().map(|(kind, count)| format!("{count} × {}", inert(kind)));
    let raw = match run.evidence.raw {
        Availability::Kept if run.evidence.sealed => "kept, sealed",
        Availability::Kept => "kept",
        Availability::Expired => "expired",
        _ => "not kept",
    };
    facts.extend([
        ("Removed", removed.join(", ")),
        ("Redacted", masked.collect::<Vec<_>>().join(", ")),
        ("Raw bytes", raw.to_owned()),
    ]);
    for (name, record) in [("stdout SHA-256", &run.stdout), ("stderr SHA-256", &run.stderr)] {
        let digest = record.sha256.as_deref().filter(|_| record.observed_bytes > 0);
        facts.extend(digest.map(|digest| (name, inert(digest))));
    }
    facts.retain(|(_, value)| !value.is_empty());
    facts
}

/// Each way in which the page is less than the whole run, or less sure.
fn notices(run: &Envelope) -> Vec<String> {
    let missing = match (run.state, run.evidence.text) {
        (State::Running, _) => Some("The run is still going on, so it has no stored text yet."),
        (State::Incomplete, _) => Some("The supervisor died, so the run has no text or findings."),
        (_, Availability::Kept) => None,
        _ => Some("The text has expired. The record and its findings remain."),
    };
    let spooled = (run.origin != Origin::Supervisor)
        .then_some("ttyward did not supervise this run, so its command and status are claims.");
    let view = match run.view {
        View::Data => Some("Output can forge the data view's markers, so none is set apart."),
        View::Color => Some("The colours of the color view are not shown."),
        _ => None,
    };
    let command = run.command.truncated.then_some("The end of the command was not recorded.");
    let mut notices: Vec<_> =
        [missing, spooled, view, command].into_iter().flatten().map(str::to_owned).collect();
    notices.extend(run.frame().cutoff().map(|cutoff| format!("Reading ended at a {cutoff}.")));
    for stream in [Stream::Stdout, Stream::Stderr].into_iter().filter(|_| missing.is_none()) {
        let cuts = &run.stream(stream).omitted;
        let Some(first) = cuts.first() else { continue };
        let lost =
            if cuts.iter().all(|cut| cut.stored) { "" } else { ", as far as it was retained" };
        notices.push(format!(
            "This page leaves out {} of {stream} in {}. Read on with `ttyward show {} --stream {stream} --lines {}:{}`{lost}.",
            counted(cuts.iter().map(|cut| cut.bytes).sum(), "byte"),
            counted(cuts.len() as u64, "cut"),
            run.run_id,
            first.first_line,
            first.last_line,
        ));
    }
    notices
}
