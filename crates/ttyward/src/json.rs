//! Cleaning every string in a JSON text, and nothing else in it.

use std::collections::BTreeMap;

use ttyward_view::{Encoding, Findings, Inert, Options, Removed, View, one_line};

use crate::pipeline::{Pipeline, Stages};
use crate::{Redactor, Scanner};

const MAX_FINDINGS: usize = 200;
const MAX_DEPTH: usize = 128;
/// The longest value that is searched together with its key, as in `"password": "…"`.
const MAX_LABELLED: usize = 4096;

/// Puts each string of a JSON text through the data view, redaction and the scan, with no budget.
///
/// All else stays byte for byte: shape, order, numbers and spacing, and strings that need no change.
///
/// ```
/// let cleaned = ttyward::JsonCleaner::default().clean(br#"{"n": 1.10, "out": "\u001b[31mred"}"#)?;
/// assert_eq!(cleaned.json, r#"{"n": 1.10, "out": "red"}"#);
/// # Ok::<(), ttyward::JsonError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct JsonCleaner {
    redactor: Option<Redactor>,
    scanner: Option<Scanner>,
}

/// A JSON text whose strings are inert.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CleanedJson {
    /// The text.
    pub json: String,
    /// It differs from the input.
    pub changed: bool,
    /// What was suspect. A line number counts within its string.
    pub findings: Findings,
    /// What was removed or replaced.
    pub removed: Removed,
    /// How many secrets of each kind were masked.
    pub redactions: BTreeMap<String, u64>,
    /// How many keys were not inert, and were replaced by `⟦withheld key N⟧`.
    pub withheld_keys: u64,
}

/// Why a text could not be cleaned as JSON.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// It is not one JSON value.
    #[error("it is not JSON: {0}")]
    Syntax(Inert),
    /// It is nested more than 128 deep.
    #[error("it is nested more than 128 deep")]
    TooDeep,
}

impl JsonCleaner {
    /// Masks the secrets that `redactor` finds.
    #[must_use]
    pub fn redact(self, redactor: Redactor) -> Self {
        Self { redactor: Some(redactor), ..self }
    }

    /// Scans for prompt injection. Hits become findings.
    #[must_use]
    pub fn scan(self, scanner: Scanner) -> Self {
        Self { scanner: Some(scanner), ..self }
    }

    /// Cleans one JSON value.
    pub fn clean(&self, json: &[u8]) -> Result<CleanedJson, JsonError> {
        self.clean_except(json, |_, _| false)
    }

    /// The same, but a string stays exact where `keep` says so, as one that must make a round trip.
    /// It gets the keys that lead to the string, with `[]` for each array, and the string.
    pub fn clean_except(
        &self,
        json: &[u8],
        keep: impl Fn(&[String], &str) -> bool,
    ) -> Result<CleanedJson, JsonError> {
        let syntax = |error: &dyn std::fmt::Display| JsonError::Syntax(one_line(error.to_string()));
        let mut rest = str::from_utf8(json).map_err(|error| syntax(&error))?;
        serde_json::from_str::<serde::de::IgnoredAny>(rest).map_err(|error| syntax(&error))?;
        let (mut cleaned, mut path) = (CleanedJson::default(), Vec::<String>::new());
        while let Some(at) = rest.find(['"', '{', '[', '}', ']']) {
            let len = if rest[at..].starts_with('"') { string_len(&rest[at..]) } else { 1 };
            let token = &rest[at..at + len];
            cleaned.json.push_str(&rest[..at]);
            rest = &rest[at + len..];
            let mut replacement = None;
            match token {
                "{" | "[" if path.len() == MAX_DEPTH => return Err(JsonError::TooDeep),
                "{" | "[" => path.push("[]".to_owned()),
                "}" | "]" => _ = path.pop(),
                _ if rest.trim_start().starts_with(':') => {
                    let key = decode(token);
                    replacement = self.string(&key, None, &mut cleaned).map(|_| {
                        cleaned.withheld_keys += 1;
                        format!("⟦withheld key {}⟧", cleaned.withheld_keys)
                    });
                    path.pop();
                    path.push(String::from_utf8_lossy(&key).into_owned());
                }
                _ => {
                    let value = decode(token);
                    if !keep(&path, &String::from_utf8_lossy(&value)) {
                        replacement = self.string(
                            &value,
                            path.iter().rfind(|key| *key != "[]").map(String::as_str),
                            &mut cleaned,
                        );
                    }
                }
            }
            cleaned.changed |= replacement.is_some();
            let quoted = replacement.map(|text| serde_json::Value::from(text).to_string());
            cleaned.json.push_str(quoted.as_deref().unwrap_or(token));
        }
        cleaned.json.push_str(rest);
        Ok(cleaned)
    }

    /// The cleaned form of a string, if that is different.
    fn string(&self, bytes: &[u8], key: Option<&str>, cleaned: &mut CleanedJson) -> Option<String> {
        let options = Options::new(View::Data).encoding(Encoding::UTF_8);
        let mut pipeline = Pipeline::new(&Stages {
            options,
            redactor: self.redactor.clone(),
            scanner: self.scanner.clone(),
            ..Stages::default()
        });
        let mut text = Inert::default();
        pipeline.feed(bytes, &mut |more| text.push(more));
        let summary = pipeline.finish(&mut |more| text.push(more));
        // A flood of strings must not grow the list without bound, nor crowd out a worse finding.
        let findings = summary.findings();
        let worst =
            |findings: &Findings| findings.list().iter().map(|finding| finding.severity).max();
        if cleaned.findings.list().len() < MAX_FINDINGS
            || worst(&findings) > worst(&cleaned.findings)
        {
            cleaned.findings.merge(findings, None);
        } else {
            cleaned.findings.leave_out(findings.list().len() as u64);
        }
        cleaned.removed = cleaned.removed + summary.record.removed;
        summary
            .redactions
            .into_iter()
            .for_each(|(kind, count)| *cleaned.redactions.entry(kind).or_default() += count);
        if let Some((redactor, key)) = self
            .redactor
            .as_ref()
            .zip(key)
            .filter(|(_, key)| key.len() + text.len() <= MAX_LABELLED && !text.contains('\n'))
        {
            let label = format!("\"{key}\": \"");
            let secrets: Vec<_> = redactor
                .find(&format!("{label}{text}\"\n"))
                .into_iter()
                .filter(|secret| secret.range.start >= label.len() as u64)
                .collect();
            secrets.iter().for_each(|secret| {
                *cleaned.redactions.entry(secret.kind.to_string()).or_default() += 1
            });
            text = text.redacted(secrets.iter().map(|secret| {
                (
                    secret.range.start as usize - label.len()
                        ..secret.range.end as usize - label.len(),
                    &*secret.kind,
                )
            }));
        }
        (text.as_bytes() != bytes).then(|| text.into())
    }
}

/// The length of the string token that `json` starts with.
fn string_len(json: &str) -> usize {
    let mut at = 1;
    while let Some(found) =
        json.as_bytes().get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if json.as_bytes()[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    json.len()
}

/// A string token's bytes. A lone surrogate becomes bytes that are not UTF-8, and so a marker.
fn decode(token: &str) -> Vec<u8> {
    struct Bytes;
    impl serde::de::Visitor<'_> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    serde::Deserializer::deserialize_bytes(&mut serde_json::Deserializer::from_str(token), Bytes)
        .unwrap_or_else(|_| token.into())
}
