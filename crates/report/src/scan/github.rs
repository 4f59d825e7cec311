//! Workflow commands for GitHub Actions.

use std::collections::BTreeMap;

use ttyward::envelope::ScanReport;
use ttyward::view::CiCommands;
use ttyward::{Finding, Severity};

use super::text::message;

/// The runner keeps this many annotations of each level in a step.
const KEPT_OF_LEVEL: usize = 10;

/// An annotation for each hit and each note. They quote none of the scanned text.
///
/// Past the ten of a level that the runner keeps, the tenth says how many more the log has.
pub fn github_annotations(report: &ScanReport) -> String {
    let hits = report.hits.iter().map(|hit| {
        let place =
            format!("file={},line={},", property(hit.source.trim_start_matches("./")), hit.line_no);
        (hit.severity, command(hit.severity, &place, &hit.rule, &message(hit)))
    });
    let notes = report.notes.iter().map(|note| {
        let place = format!("file={},", property(&note.source));
        (Severity::Info, command(Severity::Info, &place, "ttyward", &note.message))
    });
    with_counts(&Vec::from_iter(hits.chain(notes)))
}

/// The annotations for findings of a run, the most severe first.
pub fn github_warnings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let annotation = |it: &&Finding| (it.severity.min(Severity::Medium), github_warning(it));
    with_counts(&Vec::from_iter(findings.iter().map(annotation)))
}

fn with_counts(annotations: &[(Severity, String)]) -> String {
    let mut text = String::new();
    let mut written = BTreeMap::new();
    for (severity, annotation) in annotations {
        let count: &mut usize = written.entry(level(*severity)).or_default();
        *count += 1;
        if *count == KEPT_OF_LEVEL {
            let all = annotations.iter().filter(|(it, _)| level(*it) == level(*severity)).count();
            if all > KEPT_OF_LEVEL {
                let more = format!("{} more are only in the log", all + 1 - KEPT_OF_LEVEL);
                text += &command(*severity, "", "ttyward", &more);
            }
        }
        text += annotation;
    }
    text
}

/// The annotation for a finding of a run.
pub fn github_warning(finding: &Finding) -> String {
    let stream = finding.stream.map(|stream| format!("{stream} ")).unwrap_or_default();
    command(
        finding.severity.min(Severity::Medium),
        "",
        &finding.rule,
        &format!("{stream}line {}: {}", finding.line_no, finding.message),
    )
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "notice",
    }
}

fn command(severity: Severity, place: &str, title: &str, message: &str) -> String {
    format!("::{} {place}title={}::{}\n", level(severity), property(title), data(message))
}

fn data(text: &str) -> String {
    let escaped = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    CiCommands::inline().disarm(&escaped)
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
