//! Cleaning every string in a JSON text, and nothing else in it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::de::IgnoredAny;
use ttyward_redact::{Redactor, RuleError};
use ttyward_scan::Scanner;
use ttyward_view::{Findings, Inert, Marker, Options, Piece, Removed, Untrusted, View, one_line};

use super::context::Label;
use super::escapes;
use super::strings::Strings;
use super::tokens::{Token, Tokens};
use crate::Rules;

const MAX_DEPTH: usize = 128;
const MAX_NESTING: u8 = 4;
/// How many brackets of a string that open no JSON are tried, as each try may read to its end.
const MAX_FALSE_STARTS: usize = 16;
/// A shorter part of a secret would match ordinary text.
const SHORTEST_PART: usize = 6;
/// What stands for an array in a path.
const ARRAY: &str = "[]";

/// Puts each string of a JSON text through the data view, redaction and the scan, with no budget.
///
/// All else stays byte for byte: shape, order, numbers and spacing, and strings that need no change.
/// A secret is also known by its key and by the strings before it, as it would be in text.
///
/// ```
/// let cleaned = ttyward_core::JsonCleaner::default().clean(br#"{"n": 1.10, "out": "\u001b[31mred"}"#)?;
/// assert_eq!(cleaned.json, r#"{"n": 1.10, "out": "red"}"#);
/// # Ok::<(), ttyward_core::JsonError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct JsonCleaner {
    rules: Rules,
    /// The data view, unless it is set.
    options: Option<Options>,
    /// How many layers of JSON inside strings are cleaned too.
    nesting: u8,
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
    /// The text of the secrets of each kind that were masked outside a view.
    secrets: Untrusted<BTreeMap<String, BTreeSet<String>>>,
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

impl JsonError {
    pub(super) fn syntax(error: impl std::fmt::Display) -> Self {
        Self::Syntax(one_line(error.to_string()))
    }
}

impl CleanedJson {
    /// `redactor`, with the secrets that were masked here as rules of their kind. A copy of these
    /// strings in another form has lost their keys, and with this it is still masked as they were.
    ///
    /// # Errors
    /// If the secrets are too many for a rule. Such a copy must then not be kept.
    pub fn teach(&self, mut redactor: Redactor) -> Result<Redactor, RuleError> {
        for (kind, secrets) in self.secrets.expose_untrusted() {
            // Backwards, so that no secret comes after its own start and is masked only in part.
            let patterns = Vec::from_iter(secrets.iter().rev().map(|secret| regex::escape(secret)));
            redactor = redactor.rule(kind, &patterns.join("|"))?;
        }
        Ok(redactor)
    }

    pub(super) fn take_secrets_of(&mut self, other: &Self) {
        let mut secrets = std::mem::take(&mut self.secrets).into_untrusted();
        for (kind, more) in other.secrets.expose_untrusted() {
            secrets.entry(kind.clone()).or_default().extend(more.iter().cloned());
        }
        self.secrets = Untrusted::new(secrets);
    }

    pub(super) fn note_secret(&mut self, kind: &str, secret: &str) {
        *self.redactions.entry(kind.to_owned()).or_default() += 1;
        let mut secrets = std::mem::take(&mut self.secrets).into_untrusted();
        let of_kind = secrets.entry(kind.to_owned()).or_default();
        of_kind.insert(secret.to_owned());
        // Another view may spell markers, line ends and rare characters in its own way.
        for piece in Marker::split(secret) {
            if let Piece::Text(text) = piece {
                let parts = text.split(|c: char| !c.is_ascii_graphic() && !c.is_alphanumeric());
                of_kind.extend(parts.filter(|part| part.len() >= SHORTEST_PART).map(str::to_owned));
            }
        }
        self.secrets = Untrusted::new(secrets);
    }
}

impl JsonCleaner {
    /// Masks and scans by those that `rules` has.
    #[must_use]
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules: rules.or(self.rules), ..self }
    }

    /// Masks the secrets that `redactor` finds.
    #[must_use]
    pub fn redact(mut self, redactor: Redactor) -> Self {
        self.rules.redactor = Some(redactor);
        self
    }

    /// Scans for prompt injection. Hits become findings.
    #[must_use]
    pub fn scan(mut self, scanner: Scanner) -> Self {
        self.rules.scanner = Some(scanner);
        self
    }

    /// Puts the values through another view. Keys stay in the data view.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options: Some(options), ..self }
    }

    /// Also cleans JSON that stands inside a string, whose escapes a reader would decode. It is not
    /// for the contents of files, where such JSON is to be written back as it was.
    #[must_use]
    pub fn nested(self) -> Self {
        Self { nesting: MAX_NESTING, ..self }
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
        let json = str::from_utf8(json).map_err(JsonError::syntax)?;
        super::check(json)?;
        let mut strings = self.strings(json);
        self.walk(json, 0..json.len(), &mut strings, keep)?;
        Ok(strings.finish(json.len()))
    }

    /// Cleans values that follow one another, as in JSON Lines. Each ends with an LF, and has no CR.
    /// After an error, the result has those that came before it.
    pub fn clean_values(&self, json: &str) -> (CleanedJson, Result<(), JsonError>) {
        let mut strings = self.strings(json);
        let mut end = 0;
        let walked = values(json).try_for_each(|value| {
            let value = value?;
            self.walk(json, value.clone(), &mut strings, |_, _| false)?;
            end = value.end;
            Ok(())
        });
        let mut cleaned = strings.finish(end);
        let mut lines = String::with_capacity(cleaned.json.len());
        for value in values(&cleaned.json).map_while(Result::ok) {
            // Between its strings, JSON has no control but a CR as white space.
            lines.extend(cleaned.json[value].trim_ascii().split('\r'));
            lines.push('\n');
        }
        cleaned.json = lines;
        (cleaned, walked)
    }

    fn strings<'a>(&'a self, json: &'a str) -> Strings<'a> {
        Strings::new(json, &self.rules, self.options.as_ref().unwrap_or(&Options::new(View::Data)))
    }

    /// Gives `strings` each key and string of the value at `place`.
    fn walk(
        &self,
        json: &str,
        place: Range<usize>,
        strings: &mut Strings<'_>,
        keep: impl Fn(&[String], &str) -> bool,
    ) -> Result<(), JsonError> {
        let mut path: Vec<String> = Vec::new();
        let mut follows_key = false;
        strings.start_value();
        for (token, within) in Tokens::new(&json[place.clone()]) {
            let span = place.start + within.start..place.start + within.end;
            match token {
                Token::Object | Token::Array if path.len() == MAX_DEPTH => {
                    return Err(JsonError::TooDeep);
                }
                Token::Object | Token::Array => {
                    if let Some(context) = strings.context().filter(|_| token == Token::Object) {
                        context
                            .open(path.last().filter(|_| follows_key).map_or("", String::as_str));
                    }
                    path.push(ARRAY.to_owned());
                }
                Token::Close => {
                    path.pop();
                    if &json[span] == "}" {
                        strings.close_object();
                    }
                }
                Token::Key => {
                    let key = escapes::decode(&json[span.clone()]);
                    strings.add(span, &key, None);
                    if let Some(last) = path.last_mut() {
                        last.clear();
                        last.push_str(&String::from_utf8_lossy(&key));
                    }
                }
                Token::String => {
                    let value = escapes::decode(&json[span.clone()]);
                    if !keep(&path, &String::from_utf8_lossy(&value)) {
                        let key = path.iter().rfind(|key| *key != ARRAY).map_or("", String::as_str);
                        let label =
                            if follows_key { Label::Key(key) } else { Label::KeyAbove(key) };
                        match self.with_inner_json_cleaned(&value, strings) {
                            Some(cleaned) => strings.add_changed(span, cleaned.as_bytes(), label),
                            None => strings.add(span, &value, Some(label)),
                        }
                    }
                }
                Token::Scalar => {
                    let is_mark =
                        &json[span] == "true" && path.last().is_some_and(|key| key == "sensitive");
                    if let Some(context) = strings.context().filter(|_| is_mark) {
                        context.mark_sensitive();
                    }
                }
            }
            follows_key = token == Token::Key;
        }
        Ok(())
    }

    /// `value` with each JSON value in it cleaned, if that changes any.
    fn with_inner_json_cleaned(&self, value: &[u8], strings: &mut Strings<'_>) -> Option<String> {
        let nesting = self.nesting.checked_sub(1)?;
        let text = String::from_utf8_lossy(value);
        // Only these escapes spell a control, or hide a secret's spelling.
        if !["\\u", "\\r", "\\b", "\\f"].iter().any(|escape| text.contains(escape)) {
            return None;
        }
        // The scan reads the result along with the other strings.
        let mut inner = Self { nesting, ..self.clone() };
        inner.rules.scanner = None;
        let (mut cleaned, mut rest, mut false_starts) = (String::new(), &*text, 0);
        while false_starts < MAX_FALSE_STARTS
            && let Some(start) = rest.find(['{', '['])
        {
            let end = values(&rest[start..]).next().and_then(Result::ok).map(|it| start + it.end);
            let json = end.and_then(|end| inner.clean(&rest.as_bytes()[start..end]).ok());
            let Some((end, json)) = end.zip(json) else {
                false_starts += 1;
                cleaned += &rest[..=start];
                rest = &rest[start + 1..];
                continue;
            };
            cleaned.extend([&rest[..start], &json.json]);
            strings.count(json);
            rest = &rest[end..];
        }
        cleaned += rest;
        (cleaned != text).then_some(cleaned)
    }
}

/// The place of each value with the blanks before it, up to the first error.
fn values(json: &str) -> impl Iterator<Item = Result<Range<usize>, JsonError>> {
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
    std::iter::from_fn(move || {
        let start = values.byte_offset();
        Some(values.next()?.map(|_| start..values.byte_offset()).map_err(JsonError::syntax))
    })
}
