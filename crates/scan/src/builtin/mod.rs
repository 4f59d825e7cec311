//! The built-in rules, written in the shorthand of [`crate::pattern`].

mod direct;
mod indirect;
mod requests;
pub(crate) mod words;

use ttyward_view::Severity;

use crate::{Rule, pattern};

/// A [`Rule`] that costs nothing until it is used.
pub(crate) struct Builtin {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) reason: &'static str,
    pub(crate) patterns: &'static [&'static str],
    must_match: &'static [&'static str],
    must_not_match: &'static [&'static str],
}

impl Builtin {
    pub(crate) fn to_rule(&self) -> Rule {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.into()).collect();
        Rule {
            name: self.name.into(),
            severity: self.severity,
            reason: self.reason.into(),
            patterns: self.patterns.iter().map(|source| pattern::expand(source)).collect(),
            must_match: owned(self.must_match),
            must_not_match: owned(self.must_not_match),
        }
    }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Builtin> {
    direct::RULES.iter().chain(indirect::RULES).chain(requests::RULES)
}
