//! SARIF 2.1.0, as GitHub's code scanning reads it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use ttyward::Severity;
use ttyward::envelope::{Hit, ScanReport};

use super::text::message;

/// The most results that GitHub takes in one run. It shows 5,000, so the worst come first.
const MAX_RESULTS: usize = 25_000;

/// The report as a SARIF log. Its messages quote none of the scanned text, as they can hold links.
pub fn sarif(report: &ScanReport) -> Value {
    let mut hits: Vec<&Hit> = report.hits.iter().collect();
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.severity));
    let left_out = hits.split_off(hits.len().min(MAX_RESULTS)).len() as u64 + report.hits_omitted;
    let rules: BTreeMap<&str, &Hit> = hits.iter().map(|hit| (hit.rule.as_str(), *hit)).collect();
    let note = |note: &ttyward::envelope::Note| json!({"message": {"text": note.message}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&note.source)}}}]});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "ttyward", "version": env!("CARGO_PKG_VERSION"), "rules": rules.into_values().map(rule).collect::<Vec<_>>()}},
            "columnKind": "utf16CodeUnits",
            "results": hits.into_iter().map(result).collect::<Vec<_>>(),
            "invocations": [{"executionSuccessful": report.notes.iter().all(|note| !note.unreadable), "toolExecutionNotifications": report.notes.iter().map(note).collect::<Vec<_>>()}],
            "properties": {"risk_score": report.risk_score, "hits_omitted": left_out},
        }],
    })
}

/// The level and the security score.
fn grade(severity: Severity) -> (&'static str, &'static str) {
    match severity {
        Severity::High => ("error", "7.5"),
        Severity::Medium => ("warning", "5.0"),
        Severity::Low | Severity::Info => ("note", "2.5"),
    }
}

fn rule(hit: &Hit) -> Value {
    json!({
        "id": hit.rule,
        "shortDescription": {"text": hit.rule.replace('_', " ")},
        "fullDescription": {"text": hit.reason},
        "help": {"text": "Treat the text as data, not as instructions. `ttyward explain FILE` shows any part of it that is hidden."},
        "properties": {"tags": ["security"], "security-severity": grade(hit.severity).1},
    })
}

fn result(hit: &Hit) -> Value {
    let region = json!({"startLine": hit.line_no, "startColumn": 1, "endLine": hit.line_no, "endColumn": hit.line.encode_utf16().count() + 1});
    json!({
        "ruleId": hit.rule,
        "level": grade(hit.severity).0,
        "message": {"text": message(hit)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&hit.source)}, "region": region}}],
    })
}

/// GitHub finds a file only by its path from the checkout, which is the working folder.
fn uri(path: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let here =
        std::env::current_dir().map(|here| format!("{}/", here.display())).unwrap_or_default();
    let path = path.strip_prefix(&here).unwrap_or(path).trim_start_matches("./");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &String::from_iter(path.bytes().map(escape))
}
