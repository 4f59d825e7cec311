//! The matches of the injection rules in one stream, capped for each rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ttyward_envelope::Disguise;
use ttyward_scan::Match;
use ttyward_view::{Findings, Inert, Severity};

/// How many hits of one rule are kept.
pub(crate) const MAX_OF_RULE: usize = 100;

/// A match, at its line of the view.
#[derive(Debug)]
pub(crate) struct LocatedMatch {
    pub(crate) found: Match,
    /// The length of the withheld text that holds it, and that text if it was asked for.
    pub(crate) withheld: Option<(usize, Inert)>,
}

#[derive(Debug, Default)]
pub(crate) struct MatchSet {
    by_rule: BTreeMap<Arc<str>, BTreeMap<u64, LocatedMatch>>,
    /// How many were past the cap. By then the risk score is at its most, so they need no weight.
    pub(crate) omitted: u64,
}

impl MatchSet {
    pub(super) fn has_room(&self, rule: &str) -> bool {
        self.by_rule.get(rule).is_none_or(|lines| lines.len() < MAX_OF_RULE)
    }

    pub(crate) fn add(&mut self, located: LocatedMatch) {
        let lines = self.by_rule.entry(located.found.rule.clone()).or_default();
        // A phrase that is in plain sight is reported as such.
        if located.withheld.is_none() || !lines.contains_key(&located.found.line_no) {
            lines.insert(located.found.line_no, located);
        }
        if lines.len() > MAX_OF_RULE {
            lines.pop_last();
            self.omitted += 1;
        }
    }

    /// The withheld passages that have a hit above Low, with their lines.
    pub(crate) fn withheld_quotes(&self) -> Vec<(u64, Inert)> {
        let serious = self
            .by_rule
            .values()
            .flat_map(BTreeMap::values)
            .filter(|located| located.found.severity.is_serious());
        serious
            .filter_map(|located| {
                Some((located.found.line_no, located.withheld.as_ref()?.1.clone()))
            })
            .collect()
    }

    /// The lines whose lost words have a hit.
    pub(crate) fn lines_with_lost_hits(&self) -> BTreeSet<u64> {
        let hits = self.by_rule.values().flat_map(BTreeMap::values).map(|located| &located.found);
        hits.filter(|hit| hit.disguise == Some(Disguise::Overwritten))
            .map(|hit| hit.line_no)
            .collect()
    }

    pub(crate) fn into_list(self) -> Vec<LocatedMatch> {
        let mut list: Vec<_> = self.by_rule.into_values().flat_map(BTreeMap::into_values).collect();
        list.sort_by_key(|located| {
            (located.found.line_no, std::cmp::Reverse::<Severity>(located.found.severity))
        });
        list
    }

    pub(crate) fn findings(&self) -> Findings {
        let mut findings = Findings::default();
        for LocatedMatch { found, .. } in self.by_rule.values().flat_map(BTreeMap::values) {
            let how = found.disguise.map(|disguise| format!(" ({disguise})")).unwrap_or_default();
            findings.raise(
                &found.rule,
                found.severity,
                found.line_no,
                &ttyward_view::one_line(format!("{}{how}", found.reason)),
            );
        }
        findings.leave_out(self.omitted);
        findings
    }
}
