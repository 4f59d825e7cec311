//! Workflow commands for GitHub Actions.

use ttyward::envelope::ScanReport;
use ttyward::{Finding, Severity};

use super::text::message;

/// An annotation for each hit and each note. They quote none of the scanned text.
pub fn github_annotations(report: &ScanReport) -> String {
    let hits = report.hits.iter().map(|hit| {
        let place =
            format!("file={},line={},", property(hit.source.trim_start_matches("./")), hit.line_no);
        command(hit.severity, &place, &hit.rule, &message(hit))
    });
    let notes = report.notes.iter().map(|note| {
        command(
            Severity::Info,
            &format!("file={},", property(&note.source)),
            "ttyward",
            &note.message,
        )
    });
    hits.chain(notes).collect()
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

fn command(severity: Severity, place: &str, title: &str, message: &str) -> String {
    let level = match severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "notice",
    };
    format!("::{level} {place}title={}::{}\n", property(title), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace("##[", "#%23[")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
