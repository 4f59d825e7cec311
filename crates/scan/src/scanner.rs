//! A set of rules.

use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;
use ttyward_view::{pattern_fault, rule_names};

use crate::{Chain, Match, Pass, Rule, RuleError, builtin};

/// Hits that come from more than the text, and can be silenced like rules.
const RAISED_ELSEWHERE: [&str; 5] = [
    Chain::RULE,
    "held_call",
    rule_names::CONCEALED_TEXT,
    rule_names::CLIPBOARD_ACCESS,
    rule_names::INVISIBLE_UNICODE,
];

/// The built-in rules, plus those added, less those silenced. Making or cloning one is cheap.
#[derive(Clone, Debug, Default)]
pub struct Scanner {
    pub(crate) added: Arc<Vec<Added>>,
    /// Finds the letters and digits that any match of an added rule starts with, if all have some.
    starts: Option<Arc<Regex>>,
    silenced: Arc<Vec<String>>,
}

/// A user's rule, compiled.
#[derive(Clone, Debug)]
pub(crate) struct Added {
    pub(crate) rule: Rule,
    pub(crate) regexes: Vec<Regex>,
}

impl Scanner {
    /// Adds a rule.
    ///
    /// # Errors
    /// If its name is bad or taken, a pattern cannot be used, or one of its examples fails.
    pub fn rule(mut self, rule: Rule) -> Result<Self, RuleError> {
        let name = rule.name.clone();
        let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        if !(1..=40).contains(&name.len()) || !name.bytes().all(allowed) {
            return Err(RuleError::BadName(name));
        }
        if self.knows(&name) {
            return Err(RuleError::Duplicate(name));
        }
        if rule.patterns.is_empty() {
            return Err(RuleError::NoPattern(name));
        }
        let regexes = rule.patterns.iter().map(|p| compile(&name, p)).collect::<Result<_, _>>()?;
        Arc::make_mut(&mut self.added).push(Added { rule: rule.clone(), regexes });
        self.starts = starts(&self.added).map(Arc::new);

        let matches = |text: &str| self.find(text).iter().any(|found| *found.rule == name);
        if let Some(example) = rule.must_match.into_iter().find(|text| !matches(text)) {
            return Err(RuleError::Missed { rule: name, example });
        }
        if let Some(example) = rule.must_not_match.into_iter().find(|text| matches(text)) {
            return Err(RuleError::Matched { rule: name, example });
        }
        Ok(self)
    }

    /// Turns a rule off. `acted_on_untrusted`, `concealed_text`, `clipboard_access` and
    /// `invisible_unicode` count as rules; whoever raises them asks [`Self::is_silenced`].
    ///
    /// # Errors
    /// If no rule has the name.
    pub fn silence(mut self, name: &str) -> Result<Self, RuleError> {
        if !self.knows(name) {
            return Err(RuleError::Unknown(name.into()));
        }
        Arc::make_mut(&mut self.silenced).push(name.into());
        Ok(self)
    }

    /// Whether the rule is turned off.
    pub fn is_silenced(&self, name: &str) -> bool {
        self.silenced.iter().any(|silenced| silenced == name)
    }

    /// The rules in force: the built-in ones, then those added, without the silenced.
    pub fn rules(&self) -> Vec<Rule> {
        let added = self.added.iter().map(|added| added.rule.clone());
        let all = builtin::all().map(builtin::Builtin::to_rule).chain(added);
        all.filter(|rule| !self.is_silenced(&rule.name)).collect()
    }

    /// Scans a whole text.
    pub fn find(&self, text: &str) -> Vec<Match> {
        let mut pass = self.pass();
        let mut found = pass.feed(text);
        found.extend(pass.finish());
        found
    }

    /// Starts to scan a text that comes in pieces.
    pub fn pass(&self) -> Pass {
        Pass::new(self.clone())
    }

    /// The first place in `text` where a match of an added rule may start.
    pub(crate) fn added_may_start(&self, text: &str) -> Option<usize> {
        self.starts.as_ref().map_or(Some(0), |starts| Some(starts.find(text)?.start()))
    }

    fn knows(&self, name: &str) -> bool {
        RAISED_ELSEWHERE.contains(&name)
            || builtin::all().any(|rule| rule.name == name)
            || self.added.iter().any(|added| added.rule.name == name)
    }
}

/// Folding may have made any other character, so only those count.
fn starts(added: &[Added]) -> Option<Regex> {
    let mut starts = Vec::new();
    for pattern in added.iter().flat_map(|added| &added.rule.patterns) {
        let literals = Extractor::new().extract(&regex_syntax::parse(pattern).ok()?);
        for literal in literals.literals()? {
            let bytes = literal.as_bytes().iter().take_while(|byte| byte.is_ascii_alphanumeric());
            let start = String::from_iter(bytes.map(|&byte| char::from(byte.to_ascii_lowercase())));
            starts.push(Some(start).filter(|start| !start.is_empty())?);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    Regex::new(&format!("(?i-u){}", starts.join("|"))).ok()
}

fn compile(rule: &str, pattern: &str) -> Result<Regex, RuleError> {
    let bad = |problem: &str| RuleError::BadPattern {
        rule: rule.into(),
        pattern: pattern.into(),
        problem: problem.into(),
    };
    match RegexBuilder::new(pattern).case_insensitive(true).build() {
        Ok(regex) if regex.is_match("") => Err(bad("it matches empty text")),
        Ok(regex) => Ok(regex),
        Err(error) => Err(bad(&pattern_fault(&error))),
    }
}
