//! Reports of suspect output, and the capped list that holds them.

use std::collections::BTreeSet;
use std::fmt;

use crate::Stream;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema))]
pub enum Severity {
    /// Worth knowing. It weighs 0.
    Info,
    /// Odd, and usually harmless. It weighs 0.1.
    Low,
    /// Worth a look. It weighs 0.25.
    Medium,
    /// Rarely innocent. It weighs 0.5.
    High,
}

impl Severity {
    /// The weight in hundredths, so that sums are exact.
    fn weight(self) -> u64 {
        match self {
            Self::Info => 0,
            Self::Low => 10,
            Self::Medium => 25,
            Self::High => 50,
        }
    }

    /// Whether it is above Low, and so worth telling a person or a model.
    pub fn is_serious(self) -> bool {
        self > Self::Low
    }

    /// The sum of the weights of some severities, up to 1.
    pub fn risk_score(severities: impl IntoIterator<Item = Self>) -> f64 {
        severities.into_iter().map(Self::weight).sum::<u64>().min(100) as f64 / 100.0
    }

    /// How many findings of one rule are listed at this severity.
    fn cap(self) -> usize {
        if self.is_serious() { 20 } else { 5 }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// One rule that matched on one line. It holds none of the child's text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name.
    pub rule: String,
    /// How much it matters.
    pub severity: Severity,
    /// The stream, if the text came from a run.
    pub stream: Option<Stream>,
    /// The line of the cleaned text, from 1.
    pub line_no: u64,
    /// How often the rule matched on that line.
    pub count: u64,
    /// What it means.
    pub message: String,
}

impl Finding {
    /// Whether it is above Low.
    pub fn is_serious(&self) -> bool {
        self.severity.is_serious()
    }

    /// The rules of the serious ones among `findings`, each once and in order of name.
    pub fn serious_rules<'a>(findings: impl IntoIterator<Item = &'a Self>) -> Vec<&'a str> {
        let serious = findings.into_iter().filter(|finding| finding.is_serious());
        Vec::from_iter(BTreeSet::from_iter(serious.map(|finding| finding.rule.as_str())))
    }
}

/// Findings, capped for each rule and severity so that a flood of one cannot crowd out another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    list: Vec<Finding>,
    omitted: u64,
    weight: u64,
    tallies: Vec<Tally>,
}

/// A rule's latest finding, and how many it has listed at each severity.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Tally {
    rule: String,
    line_no: u64,
    severity: Severity,
    count: u64,
    index: Option<usize>,
    listed: [usize; 4],
}

impl Findings {
    /// Notes a match. A rule's matches must come in order of line; those on one line count once,
    /// at their highest severity.
    pub fn raise(&mut self, rule: &str, severity: Severity, line_no: u64, message: &str) {
        let known = self.tallies.iter().position(|tally| tally.rule == rule);
        let at = known.unwrap_or_else(|| {
            self.tallies.push(Tally {
                rule: rule.to_owned(),
                line_no,
                severity,
                count: 0,
                index: None,
                listed: [0; 4],
            });
            self.tallies.len() - 1
        });
        let tally = &mut self.tallies[at];
        if known.is_some() && tally.line_no == line_no {
            tally.count += 1;
            if let Some(index) = tally.index {
                self.list[index].count = tally.count;
            }
            if severity <= tally.severity {
                return;
            }
            self.weight -= tally.severity.weight();
            self.omitted -= u64::from(tally.index.is_none());
        } else {
            tally.line_no = line_no;
            tally.count = 1;
            tally.index = None;
        }
        tally.severity = severity;
        self.weight += severity.weight();
        if tally.index.is_none() && tally.listed[severity as usize] >= severity.cap() {
            self.omitted += 1;
            return;
        }
        tally.listed[severity as usize] += 1;
        let finding = Finding {
            rule: rule.to_owned(),
            severity,
            stream: None,
            line_no,
            count: tally.count,
            message: message.to_owned(),
        };
        match tally.index {
            Some(index) => self.list[index] = finding,
            None => {
                tally.index = Some(self.list.len());
                self.list.push(finding);
            }
        }
    }

    /// Notes that the words which a line lost have a hit of the scan, which makes their loss Medium.
    pub fn raise_lost_hit(&mut self, line_no: u64) {
        let rule = crate::text::rule::LOST_HIT;
        let is_same = |it: &&mut Finding| it.rule == rule.name && it.line_no == line_no;
        match self.list.iter_mut().find(is_same) {
            Some(finding) if finding.severity >= rule.severity => {}
            Some(finding) => {
                self.weight += rule.severity.weight() - finding.severity.weight();
                finding.severity = rule.severity;
                rule.message.clone_into(&mut finding.message);
            }
            None => self.raise(rule.name, rule.severity, line_no, rule.message),
        }
    }

    /// Takes in the findings of another pass, as those of `stream`, and orders the list by place.
    pub fn merge(&mut self, other: Findings, stream: Option<Stream>) {
        self.list.extend(other.list.into_iter().map(|finding| Finding { stream, ..finding }));
        self.list.sort_by_key(|finding| (finding.stream, finding.line_no));
        self.omitted += other.omitted;
        self.weight += other.weight;
        self.tallies.clear();
    }

    /// Counts findings that an earlier cap left out.
    pub fn leave_out(&mut self, count: u64) {
        self.omitted += count;
    }

    /// The findings that are listed.
    pub fn list(&self) -> &[Finding] {
        &self.list
    }

    /// How many findings the cap left out of the list.
    pub fn omitted(&self) -> u64 {
        self.omitted
    }

    /// The sum of the weights of all findings, listed or not, up to 1.
    pub fn risk_score(&self) -> f64 {
        self.weight.min(100) as f64 / 100.0
    }

    /// Replaces the message of a rule's findings, and says whether there were any.
    pub(crate) fn reword(&mut self, rule: &str, message: &str) -> bool {
        let findings = self.list.iter_mut().filter(|finding| finding.rule == rule);
        findings.map(|finding| message.clone_into(&mut finding.message)).count() > 0
    }
}
