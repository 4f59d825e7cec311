//! What a user has added to the built-in rules, and taken from them.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use fearless_simd::Level;
use regex::Regex;
use regex_syntax::hir::{Hir, literal::Extractor};

use crate::matchers::known::Known;

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) level: Level,
    pub(crate) known: Known,
    pub(crate) custom: Vec<CustomRule>,
    pub(crate) allowed: Vec<Regex>,
    pub(crate) disabled: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            level: Level::new(),
            known: Known::default(),
            custom: Vec::new(),
            allowed: Vec::new(),
            disabled: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct CustomRule {
    pub(crate) kind: Arc<str>,
    pub(crate) regex: Regex,
    /// Finds the lines that are worth matching, in many lines at once.
    pub(crate) screen: Option<Regex>,
}

impl CustomRule {
    pub(crate) fn new(kind: &str, regex: Regex) -> Self {
        Self { kind: kind.into(), screen: screen(regex.as_str()), regex }
    }
}

/// A pattern of the literals that every match of `pattern` begins with, if there are such.
fn screen(pattern: &str) -> Option<Regex> {
    let mut starts = Extractor::new().extract(&regex_syntax::parse(pattern).ok()?);
    starts.optimize_for_prefix_by_preference();
    let literal = |bytes: &[u8]| (!bytes.contains(&b'\n')).then(|| Hir::literal(bytes));
    let starts: Option<Vec<_>> =
        starts.literals()?.iter().map(|it| literal(it.as_bytes())).collect();
    Regex::new(&Hir::alternation(starts?).to_string()).ok()
}

/// A hash of a secret, with a key that lives and dies with this process.
pub(crate) fn fingerprint(secret: &str) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(secret)
}
