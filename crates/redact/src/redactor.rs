//! The rules in force, and how a user changes them.

use std::ffi::OsString;
use std::fmt;
use std::sync::Arc;

use regex::Regex;
use ttyward_view::{SecretNumbers, pattern_fault};

use crate::engine::scanner::{Scanner, Secret};
use crate::engine::settings::{CustomRule, Settings};
use crate::matchers::environment;
use crate::rules;

/// Says where the secrets are. The default has the built-in rules and no known values.
///
/// Clones share their rules, and `Debug` shows no value or pattern.
#[derive(Clone, Default)]
pub struct Redactor {
    settings: Arc<Settings>,
    numbers: Option<SecretNumbers>,
}

/// Why a rule was refused. The messages are one line and quote nothing from the rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// The kind could not stand in a marker.
    #[error("a kind must be 1 to 40 characters of a-z, 0-9 and _")]
    InvalidKind,
    /// The pattern did not compile, for this reason.
    #[error("invalid pattern: {0}")]
    InvalidPattern(String),
    /// There is no such kind to disable.
    #[error("no rule has this kind")]
    UnknownKind,
}

impl Redactor {
    /// Also finds `value` as `known_value`: encoded, quoted, wrapped or shortened, and if it is
    /// JSON its secret fields. A value of fewer than 4 characters is ignored.
    #[must_use]
    pub fn known_value(mut self, value: &str) -> Self {
        let known = &mut self.edit().known;
        known.add(value);
        for field in environment::json_fields(value, true) {
            known.add(&field);
        }
        self
    }

    /// Adds as known values those variables that have a secret-looking name, and the passwords
    /// of URLs in any variable. Each must have 8 characters or more, and not be a plain word, a
    /// number or a path.
    #[must_use]
    pub fn environment(self, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        self.variables(variables, false)
    }

    /// The same for variables from a file of secrets, where a value that looks generated counts
    /// whatever its name.
    #[must_use]
    pub fn listed_variables(
        self,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        self.variables(variables, true)
    }

    fn variables(
        mut self,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
        is_listed: bool,
    ) -> Self {
        for (name, value) in variables {
            let value = value.to_string_lossy();
            for field in environment::json_fields(&value, is_listed) {
                self = self.known_value(&field);
            }
            for secret in environment::secrets(&name.to_string_lossy(), &value, is_listed) {
                // Bytes that are not UTF-8 reach us as markers, between the valid parts.
                for part in secret.split(char::REPLACEMENT_CHARACTER) {
                    self = self.known_value(part);
                }
                if let Some(plain) = environment::unescaped(secret) {
                    self = self.known_value(&plain);
                }
            }
        }
        self
    }

    /// Adds a rule. `pattern` is matched within a line, and the secret is its group named
    /// `secret`, or else the whole match.
    ///
    /// # Errors
    /// If `kind` is not 1 to 40 of `[a-z0-9_]`, or `pattern` is no regular expression.
    pub fn rule(mut self, kind: &str, pattern: &str) -> Result<Self, RuleError> {
        check_kind(kind)?;
        self.edit().custom.push(CustomRule::new(kind, compile(pattern)?));
        Ok(self)
    }

    /// Lets through any secret whose whole text matches `pattern`.
    ///
    /// # Errors
    /// If `pattern` is no regular expression.
    pub fn allow(mut self, pattern: &str) -> Result<Self, RuleError> {
        // Alone first: an unbalanced `)` could otherwise escape the anchors.
        compile(pattern)?;
        self.edit().allowed.push(compile(&format!(r"\A(?:{pattern})\z"))?);
        Ok(self)
    }

    /// Turns off a built-in kind, or one that [`rule`](Self::rule) has already added.
    ///
    /// # Errors
    /// If there is no such kind.
    pub fn disable(mut self, kind: &str) -> Result<Self, RuleError> {
        check_kind(kind)?;
        if !rules::is_built_in(kind) && !self.settings.custom.iter().any(|rule| *rule.kind == *kind)
        {
            return Err(RuleError::UnknownKind);
        }
        self.edit().disabled.push(kind.into());
        Ok(self)
    }

    /// Whether equal secrets get equal numbers in their markers, as in `⟦redacted: jwt#2⟧`.
    /// Each call starts the count anew, and later clones share it.
    #[must_use]
    pub fn numbered(self, is_numbered: bool) -> Self {
        Self { numbers: is_numbered.then(SecretNumbers::default), ..self }
    }

    /// The count, if secrets are numbered.
    pub fn numbers(&self) -> Option<&SecretNumbers> {
        self.numbers.as_ref()
    }

    /// The secrets in a whole text, in order.
    pub fn find(&self, text: &str) -> Vec<Secret> {
        let mut scanner = self.scanner().holding_back();
        let mut secrets = scanner.feed(text);
        secrets.extend(scanner.finish());
        secrets
    }

    /// Starts on a stream.
    pub fn scanner(&self) -> Scanner {
        Scanner::new(Arc::clone(&self.settings))
    }

    fn edit(&mut self) -> &mut Settings {
        Arc::make_mut(&mut self.settings)
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

fn check_kind(kind: &str) -> Result<(), RuleError> {
    let plain = kind.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    if plain && (1..=40).contains(&kind.len()) { Ok(()) } else { Err(RuleError::InvalidKind) }
}

fn compile(pattern: &str) -> Result<Regex, RuleError> {
    Regex::new(pattern).map_err(|error| RuleError::InvalidPattern(pattern_fault(&error).into()))
}
