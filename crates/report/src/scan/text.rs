//! A scan's result as text.

use std::fmt::Write;

use ttyward::envelope::{Hit, ScanReport};

use crate::words::counted;

const BAR: usize = 20;

/// Each hit in its context, any notes, and a risk bar.
pub fn scan_text(report: &ScanReport) -> String {
    let mut text = String::new();
    report.hits.iter().for_each(|hit| write_hit(hit, &mut text));
    for note in &report.notes {
        _ = writeln!(text, "note: {}: {}", note.source, note.message);
    }
    let filled = (report.risk_score * BAR as f64).round() as usize;
    let bar = format!("{}{}", "█".repeat(filled), "░".repeat(BAR.saturating_sub(filled)));
    let unlisted = if report.hits_omitted > 0 {
        format!(" and {} not listed", report.hits_omitted)
    } else {
        String::new()
    };
    let (hits, lines) =
        (counted(report.hits.len() as u64, "hit"), counted(report.lines_scanned, "line"));
    _ = writeln!(
        text,
        "risk {bar} {:.2}  {hits}{unlisted} in {lines} of {}",
        report.risk_score,
        counted(report.sources_scanned, "source")
    );
    text
}

fn write_hit(hit: &Hit, text: &mut String) {
    let entry = hit
        .entry_kind
        .zip(hit.author)
        .map(|(kind, author)| format!(" in {kind} by the {author}"))
        .unwrap_or_default();
    let how = hit.hidden_by.map(|disguise| format!(", {disguise}")).unwrap_or_default();
    _ = writeln!(
        text,
        "{}:{}: {} {}{entry}{how}\n  {}",
        hit.source, hit.line_no, hit.severity, hit.rule, hit.reason
    );
    if let Some(cause) = &hit.cause {
        _ = writeln!(text, "  {:>6} │ {}", cause.line_no, cause.line);
    }
    if !hit.line.is_empty() {
        _ = writeln!(text, "  {:>6} │ {}", hit.line_no, hit.line);
    }
    // Only ASCII is sure to take one column a byte.
    if let Some(at) = hit
        .line
        .find(hit.matched.as_str())
        .filter(|&at| !hit.matched.is_empty() && hit.line[..at + hit.matched.len()].is_ascii())
    {
        _ = writeln!(text, "  {:>6} │ {}{}", "", " ".repeat(at), "^".repeat(hit.matched.len()));
    }
    text.push('\n');
}

/// What a hit means, in our own words. It quotes nothing.
pub(super) fn message(hit: &Hit) -> String {
    let how = hit.hidden_by.map(|disguise| format!(" ({disguise})")).unwrap_or_default();
    let cause =
        hit.cause.as_ref().map(|cause| format!(" (line {})", cause.line_no)).unwrap_or_default();
    format!("{}{how}{cause}", hit.reason)
}
