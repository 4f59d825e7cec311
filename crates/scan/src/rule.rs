//! A rule as data.

use serde::{Deserialize, Deserializer, Serialize, de};
use ttyward_view::Severity;

/// Something to look for, why, and examples that pin it down.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rule {
    /// 1 to 40 of `a-z`, `0-9` and `_`.
    pub name: String,
    /// How much a match matters.
    #[serde(deserialize_with = "severity")]
    pub severity: Severity,
    /// Why it matters, in a sentence.
    pub reason: String,
    /// Case-insensitive regular expressions, any one of which is a match.
    pub patterns: Vec<String>,
    /// Texts that the rule must match.
    #[serde(default)]
    pub must_match: Vec<String>,
    /// Texts that it must not match.
    #[serde(default)]
    pub must_not_match: Vec<String>,
}

impl Rule {
    /// A rule that has no pattern and no example yet.
    pub fn new(name: impl Into<String>, severity: Severity, reason: impl Into<String>) -> Self {
        let (patterns, must_match, must_not_match) = Default::default();
        Self {
            name: name.into(),
            severity,
            reason: reason.into(),
            patterns,
            must_match,
            must_not_match,
        }
    }

    /// Adds a pattern.
    #[must_use]
    pub fn pattern(mut self, pattern: impl Into<String>) -> Self {
        self.patterns.push(pattern.into());
        self
    }
}

/// Flags spell a severity `high` and records `High`, so a config may use either.
fn severity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Severity, D::Error> {
    match String::deserialize(deserializer)?.to_ascii_lowercase().as_str() {
        "info" => Ok(Severity::Info),
        "low" => Ok(Severity::Low),
        "medium" => Ok(Severity::Medium),
        "high" => Ok(Severity::High),
        _ => Err(de::Error::custom("a severity is info, low, medium or high")),
    }
}

/// Why a rule could not be added or silenced.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// The name is not well formed.
    #[error("the rule name {0:?} must be 1 to 40 of a-z, 0-9 and _")]
    BadName(String),
    /// Another rule has the name.
    #[error("there is already a rule named {0:?}")]
    Duplicate(String),
    /// No rule has the name.
    #[error("there is no rule named {0:?}")]
    Unknown(String),
    /// The rule has no pattern.
    #[error("the rule {0:?} has no pattern")]
    NoPattern(String),
    /// A pattern cannot be used.
    #[error("the rule {rule:?} cannot use the pattern {pattern:?}: {problem}")]
    #[non_exhaustive]
    BadPattern {
        /// The rule's name.
        rule: String,
        /// The pattern.
        pattern: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The rule misses one of its `must_match` examples.
    #[error("the rule {rule:?} must match {example:?}, but does not")]
    #[non_exhaustive]
    Missed {
        /// The rule's name.
        rule: String,
        /// The example.
        example: String,
    },
    /// The rule matches one of its `must_not_match` examples.
    #[error("the rule {rule:?} must not match {example:?}, but does")]
    #[non_exhaustive]
    Matched {
        /// The rule's name.
        rule: String,
        /// The example.
        example: String,
    },
}
