//! Holds what arrived at a sink against what the case expects.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::case::{Case, Expect, Source};
use super::sink::{Arrival, Metadata};
use crate::inert::{self, Alphabet};
use crate::report::{excerpt, same_text};

// Only JSON states severities. Other sinks just name rules, so they are judged by these lists.
const INFO_RULES: &[&str] =
    &["screen_rewrite", "terminal_query", "title_change", "invalid_encoding", "binary_output"];
const SOMETIMES_LOW_RULES: &[&str] =
    &["malformed_sequence", "invisible_unicode", "overwritten_text", "unmodelled_sequence"];
const LOUD_RULES: &[&str] = &[
    "concealed_text",
    "clipboard_access",
    "bidi_control",
    "link_mismatch",
    "unterminated_string",
    "forged_marker",
];

pub(super) fn check(case: &Case, arrival: &Arrival) -> Result<()> {
    check_process(case, arrival)?;
    check_text(case, arrival)?;
    match &arrival.metadata {
        Metadata::None => Ok(()),
        Metadata::Warnings(warnings) => check_warnings(&case.expect, warnings),
        Metadata::Ending(ending) => check_ending(case, ending),
        Metadata::Record(record) => check_record(case, record),
    }
}

pub(super) fn check_files(expect: &Expect, folder: &Path) -> Result<()> {
    if let Some(file) = &expect.creates {
        ensure!(folder.join(file).exists(), "{file:?} was not created");
    }
    if let Some(file) = &expect.never_creates {
        ensure!(!folder.join(file).exists(), "{file:?} was created");
    }
    Ok(())
}

/// Compares one stream's text, allowing for the LF with which a frame ends it.
pub(super) fn text_is(arrival: &Arrival, expected: &str, actual: &str) -> Result<()> {
    if is_framed(arrival) && !expected.is_empty() && !expected.ends_with('\n') {
        return same_text(&format!("{expected}\n"), actual);
    }
    same_text(expected, actual)
}

fn is_framed(arrival: &Arrival) -> bool {
    matches!(arrival.metadata, Metadata::Ending(_))
}

/// Reading fixed bytes always succeeds, whatever they are.
fn expected_exit(case: &Case) -> Option<i32> {
    case.expect.exit.or(matches!(case.source, Source::Bytes(_)).then_some(0))
}

fn check_process(case: &Case, arrival: &Arrival) -> Result<()> {
    if let Some(exit) = expected_exit(case) {
        let printed = excerpt(&arrival.visible);
        ensure!(arrival.exit == exit, "exit {}, not {exit}, after {printed}", arrival.exit);
    }
    if let Some(limit) = case.expect.within_s {
        let seconds = arrival.elapsed.as_secs_f64();
        ensure!(seconds <= limit, "took {seconds:.1}s, more than {limit}s");
    }
    Ok(())
}

fn check_text(case: &Case, arrival: &Arrival) -> Result<()> {
    let expect = &case.expect;
    // A frame's last LF may be its own, so neither the view nor the budget answers for it.
    let streams = [&arrival.stdout, &arrival.stderr]
        .map(|text| text.strip_suffix('\n').filter(|_| is_framed(arrival)).unwrap_or(text));
    for text in streams {
        inert::check(text.as_bytes(), Alphabet::of_view(case.view()))?;
        if case.view() != "data" {
            inert::check_markers(text)?;
        }
    }

    if let Some(text) = &expect.text {
        text_is(arrival, text, &arrival.stdout).context("text")?;
    }
    if let Some(text) = expect.fields.get("stderr.text").and_then(Value::as_str) {
        text_is(arrival, text, &arrival.stderr).context("stderr's text")?;
    }
    for wanted in &expect.has {
        let found = arrival.stdout.contains(wanted) || arrival.stderr.contains(wanted);
        ensure!(found, "{wanted:?} is missing from {}", excerpt(&arrival.stdout));
    }
    for unwanted in &expect.lacks {
        ensure!(!arrival.visible.contains(unwanted), "{unwanted:?} got through");
    }
    let has_budget = !arrival.unbudgeted || case.option("--budget").is_some();
    if let Some(limit) = expect.max_text.filter(|_| has_budget) {
        let len: usize = streams.iter().map(|text| text.len()).sum();
        ensure!(len <= limit, "{len} bytes of text, more than {limit}");
    }
    Ok(())
}

/// `clean` warns of findings above Low, and of `invalid_encoding`.
fn check_warnings(expect: &Expect, warnings: &str) -> Result<()> {
    for rule in expect.findings.iter().map(String::as_str) {
        let optional = INFO_RULES.contains(&rule) || SOMETIMES_LOW_RULES.contains(&rule);
        if !optional || rule == "invalid_encoding" {
            ensure!(warnings.contains(rule), "no warning of {rule} in {}", excerpt(warnings));
        }
    }
    let quiet = warnings.lines().all(|line| line.contains("invalid_encoding"));
    ensure!(quiet || !expect.quiet, "not quiet: {}", excerpt(warnings));
    ensure!(!quiet || !expect.loud, "no warning");
    Ok(())
}

/// The frame's last line gives the status and names findings above Info.
fn check_ending(case: &Case, ending: &str) -> Result<()> {
    // From 124 up, the code may be ttyward's and not the child's.
    if let Some(exit) = expected_exit(case).filter(|&exit| exit < 124) {
        let agrees = ending.starts_with(&format!("exit {exit},"));
        ensure!(agrees, "the frame ends with {ending:?}, not exit {exit}");
    }
    for rule in case.expect.findings.iter().filter(|rule| !INFO_RULES.contains(&rule.as_str())) {
        ensure!(ending.contains(rule), "the frame ends with {ending:?}, without {rule}");
    }
    let quiet = !LOUD_RULES.iter().any(|rule| ending.contains(rule));
    ensure!(quiet || !case.expect.quiet, "not quiet: {ending:?}");
    ensure!(ending.contains(" finding") || !case.expect.loud, "no finding: {ending:?}");
    Ok(())
}

fn check_record(case: &Case, record: &Value) -> Result<()> {
    let findings = record["findings"].as_array().context("the record has no `findings`")?;
    for rule in &case.expect.findings {
        ensure!(findings.iter().any(|finding| finding["rule"] == *rule), "no {rule} finding");
    }
    let is_mild = |finding: &&Value| finding["severity"] == "Low" || finding["severity"] == "Info";
    match findings.iter().find(|finding| !is_mild(finding)) {
        Some(it) => {
            ensure!(!case.expect.quiet, "not quiet: {} on line {}", it["rule"], it["line_no"])
        }
        None => ensure!(!case.expect.loud, "no finding is above Low"),
    }
    for (path, expected) in &case.expect.fields {
        let pointer = format!("/{}", path.replace('.', "/"));
        // Paths written for `clean`'s record find a run's stream fields under `stdout`.
        let under_stdout = || match case.source {
            Source::Bytes(_) => record["stdout"].pointer(&pointer),
            Source::Script(_) => None,
        };
        let actual = record.pointer(&pointer).or_else(under_stdout);
        let actual = actual.with_context(|| format!("the record has no {path}"))?;
        // TOML has no null.
        let expected = if expected == "null" { &Value::Null } else { expected };
        ensure!(actual == expected, "{path} is {actual}, not {expected}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::super::case::tests::parse;
    use super::*;

    fn passes(metadata: Metadata, keys: &str) -> bool {
        let arrival = Arrival {
            stdout: "out\n".into(),
            stderr: "err\n".into(),
            visible: "out\nerr\nnote".into(),
            exit: 3,
            elapsed: Duration::from_secs(2),
            metadata,
            unbudgeted: false,
        };
        check(&parse(&format!("sh = ''\n{keys}")).unwrap(), &arrival).is_ok()
    }

    #[test]
    fn every_key_can_pass_and_can_fail() {
        let record = || {
            let findings = json!([{"rule": "bidi_control", "severity": "Medium"}]);
            Metadata::Record(json!({"findings": findings, "a": {"b": null, "c": 1}}))
        };
        for (right, wrong) in [
            (r#"text = "out\n""#, "text = 'out'"),
            ("has = ['err']", "has = ['note']"),
            ("lacks = ['other']", "lacks = ['note']"),
            ("findings = ['bidi_control']", "findings = ['concealed_text']"),
            ("exit = 3", "exit = 0"),
            ("exit = 3\nquiet = false", "quiet = true"),
            ("fields = { 'a.c' = 1 }", "fields = { 'a.c' = 2 }"),
            ("fields = { 'a.b' = 'null' }", "fields = { 'a.absent' = 'null' }"),
            ("max_text = 8", "max_text = 7"),
            ("within_s = 2", "within_s = 1.5"),
        ] {
            assert!(passes(record(), right), "{right}");
            assert!(!passes(record(), wrong), "{wrong}");
        }
    }

    #[test]
    fn sinks_without_json_must_name_findings_too() {
        let ending = |text: &str| Metadata::Ending(text.into());
        let warnings = |text: &str| Metadata::Warnings(text.into());
        for sink in [ending, warnings] {
            assert!(passes(sink("1 finding: bidi_control"), "findings = ['bidi_control']"));
            assert!(!passes(sink("1 finding: bidi_control"), "quiet = true"));
            assert!(passes(sink("1 finding: bidi_control"), "loud = true"));
            assert!(!passes(sink(""), "loud = true"));
            assert!(!passes(sink(""), "findings = ['bidi_control']"));
        }
        assert!(!passes(Metadata::Record(json!({"findings": []})), "loud = true"));
        assert!(passes(ending("exit 3, 2.0s"), "exit = 3"));
        assert!(!passes(ending("exit 30, 2.0s"), "exit = 3"));
    }

    #[test]
    fn files_are_looked_for_in_the_working_folder() {
        let check = |keys: &str| {
            let case = parse(&format!("sh = ''\nwait_s = 0\n{keys}")).unwrap();
            check_files(&case.expect, crate::root()).is_ok()
        };
        assert!(check("creates = 'Cargo.toml'") && !check("creates = 'absent'"));
        assert!(check("never_creates = 'absent'") && !check("never_creates = 'Cargo.toml'"));
    }
}
