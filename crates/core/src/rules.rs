//! The rules in force, and the tables of a config file that change them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use ttyward_redact::Redactor;
use ttyward_scan::{Rule, Scanner};
use ttyward_view::{Inert, one_line};

/// How many secrets of each kind were masked.
pub type Redactions = BTreeMap<String, u64>;

pub(crate) fn add_redactions(total: &mut Redactions, more: Redactions) {
    for (kind, count) in more {
        *total.entry(kind).or_default() += count;
    }
}

/// What is looked for in text. The default is nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rules {
    /// Finds the secrets to mask.
    pub redactor: Option<Redactor>,
    /// Finds prompt injection.
    pub scanner: Option<Scanner>,
}

impl Rules {
    /// Rules that mask and scan.
    pub fn new(redactor: Redactor, scanner: Scanner) -> Self {
        Self { redactor: Some(redactor), scanner: Some(scanner) }
    }

    /// Rules that only mask.
    pub fn masking(redactor: Redactor) -> Self {
        Self { redactor: Some(redactor), scanner: None }
    }

    /// These rules, with those of `others` that they lack.
    pub(crate) fn or(self, others: Self) -> Self {
        Self {
            redactor: self.redactor.or(others.redactor),
            scanner: self.scanner.or(others.scanner),
        }
    }
}

/// Why rules could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RulesError {
    /// A rule for secrets, in the named place, is wrong.
    #[error("{0}: {1}")]
    Redact(Inert, ttyward_redact::RuleError),
    /// A rule of the scan, in the named place, is wrong.
    #[error("{0}: {1}")]
    Scan(Inert, ttyward_scan::RuleError),
}

/// The table `[redact]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RedactConfig {
    rules: Vec<SecretRule>,
    allow: Vec<String>,
    disable: Vec<String>,
    /// Whether equal secrets get equal numbers. Unset, they do for a client that is set up.
    pub number: Option<bool>,
    /// The `.env` files whose secrets are known values. Reading them is left to the caller.
    #[serde(alias = "env-files")]
    pub env_files: Vec<PathBuf>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct SecretRule {
    kind: String,
    pattern: String,
}

/// A pattern may spell out a secret.
impl std::fmt::Debug for SecretRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SecretRule").field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl RedactConfig {
    /// The built-in rules, as the table changes them.
    pub fn redactor(&self) -> Result<Redactor, RulesError> {
        let at = |place: String| move |error| RulesError::Redact(one_line(place), error);
        let mut redactor = Redactor::default().numbered(self.number == Some(true));
        for SecretRule { kind, pattern } in &self.rules {
            redactor = redactor.rule(kind, pattern).map_err(at(format!("rule `{kind}`")))?;
        }
        for pattern in &self.allow {
            redactor = redactor.allow(pattern).map_err(at("`allow`".into()))?;
        }
        for kind in &self.disable {
            redactor = redactor.disable(kind).map_err(at(format!("`disable`, kind `{kind}`")))?;
        }
        Ok(redactor)
    }
}

/// The table `[scan]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScanConfig {
    rules: Vec<Rule>,
    silence: Vec<String>,
    /// The command of a second layer.
    pub detector: Option<CommandLine>,
    /// How long it may take for one batch of windows, its start included.
    #[serde(alias = "detector-timeout")]
    pub detector_timeout: Option<String>,
    /// The score from which a window is a hit.
    #[serde(alias = "detector-threshold")]
    pub detector_threshold: Option<f64>,
}

/// A command in a config file.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a command, as a string or a list of words")]
#[non_exhaustive]
pub enum CommandLine {
    /// Words with blanks between them, which may be quoted as for a shell.
    Line(String),
    /// The program and its arguments.
    Words(Vec<String>),
}

impl ScanConfig {
    /// The built-in rules, as the table changes them.
    pub fn scanner(&self) -> Result<Scanner, RulesError> {
        let at = |place: String| move |error| RulesError::Scan(one_line(place), error);
        let mut scanner = Scanner::default();
        for rule in &self.rules {
            scanner = scanner.rule(rule.clone()).map_err(at(format!("rule `{}`", rule.name)))?;
        }
        for name in &self.silence {
            scanner = scanner.silence(name).map_err(at(format!("`silence`, rule `{name}`")))?;
        }
        Ok(scanner)
    }
}
