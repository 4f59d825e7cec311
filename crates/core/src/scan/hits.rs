//! Turns matches and findings into the hits of a report.

use ttyward_envelope::{Disguise, Hit};
use ttyward_view::{Finding, Inert, Marker, Severity, one_line, rule_names};

use super::Scan;
use crate::StreamReport;
use crate::pipeline::matches::LocatedMatch;

impl Scan {
    fn hit(&self, LocatedMatch { found, withheld }: LocatedMatch) -> Hit {
        let mut hit = Hit::new(
            one_line(&*found.rule),
            found.severity,
            one_line(&*found.reason),
            found.line_no,
        );
        hit.hidden_by = found.disguise;
        let (matched, line) = match withheld {
            // The encoded text may hold a secret that no rule would know in that form.
            None if found.disguise == Some(Disguise::Base64) && !self.reveal => {
                let marker = Marker::Hidden(found.matched.chars().count() as u64).to_string();
                (marker.clone(), marker)
            }
            None => (found.matched, found.line),
            Some((_, revealed)) if self.reveal => {
                let again =
                    self.scanner.find(&revealed).into_iter().find(|again| again.rule == found.rule);
                again.map_or_else(
                    || (revealed.to_string(), revealed.to_string()),
                    |again| (again.matched, again.line),
                )
            }
            Some((chars, _)) => {
                let marker = Marker::Hidden(chars as u64).to_string();
                (marker.clone(), marker)
            }
        };
        hit.matched = quote(&matched);
        hit.line = quote(&line);
        hit
    }

    /// The hit for a finding that has no text to quote.
    pub(super) fn hit_of(&self, finding: &Finding) -> Option<Hit> {
        let mut hit = Hit::new(
            one_line(&finding.rule),
            finding.severity,
            one_line(&finding.message),
            finding.line_no,
        );
        hit.hidden_by = match finding.rule.as_str() {
            rule_names::CONCEALED_TEXT => Some(Disguise::Concealed),
            rule_names::CLIPBOARD_ACCESS => Some(Disguise::ControlString),
            rule_names::INVISIBLE_UNICODE => Some(Disguise::TagCharacters),
            _ => None,
        };
        (!self.scanner.is_silenced(&finding.rule)).then_some(hit)
    }

    /// The hits in a stream: those of the rules, and hidden text whatever it says.
    pub(super) fn hits(&mut self, summary: StreamReport) -> Vec<Hit> {
        self.report.hits_omitted += summary.matches.omitted;
        let hidden = summary
            .view_findings
            .list()
            .iter()
            .filter(|finding| finding.severity == Severity::High)
            .filter_map(|finding| self.hit_of(finding));
        let mut hits: Vec<Hit> = summary
            .matches
            .into_list()
            .into_iter()
            .map(|located| self.hit(located))
            .chain(hidden)
            .collect();
        hits.sort_by_key(|hit| hit.line_no);
        hits
    }
}

/// A slice of cleaned text, on one line.
pub(super) fn quote(text: &str) -> Inert {
    Inert::validate(text.trim().replace(['\t', '\n', '\r'], " ")).unwrap_or_else(|_| one_line(text))
}
