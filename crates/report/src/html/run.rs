//! The review of one stored run.

use std::fmt;

use serde::Serialize;
use ttyward::envelope::{RunId, State};
use ttyward::store::{Store, StoreError};
use ttyward::view::{Excerpt, Focus, Kept};
use ttyward::{Budget, Envelope, Inert, Selection, Stream};

use super::run_page::RunPage;
use crate::Explanation;

/// The default bounds. A row costs a browser far more than its bytes, so rows have their own.
const MAX_BYTES: usize = 512 * 1024;
const MAX_ROWS: usize = 10_000;
/// How much of a line is quoted beside its finding, when the text leaves the line out.
const MAX_QUOTED: usize = 1024;
/// The size of the excerpt that a failed run's page opens on, and how many failures it links to.
const CAUSE_BYTES: usize = 4096;
const MAX_FAILURES: usize = 50;
const MAX_FAILURE_NAME: usize = 300;

/// A run's record and text, with its findings in place.
#[derive(Clone, Debug, Serialize)]
pub struct RunReport {
    schema: &'static str,
    pub(super) run: Envelope,
    /// How many lines stdout and stderr have, uncut.
    #[serde(skip)]
    pub(super) total_lines: [u64; 2],
    /// The lines that have a finding and that the budget cut.
    pub(super) cut_lines: Vec<QuotedLine>,
    /// The line that names each failure of a run that failed.
    pub(super) failures: Vec<QuotedLine>,
    /// The weightiest lines of each stream of such a run.
    #[serde(skip)]
    pub(super) cause: [Excerpt; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) revealed: Option<Vec<Explanation>>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct QuotedLine {
    pub(super) stream: Stream,
    pub(super) line_no: u64,
    pub(super) text: Inert,
}

impl RunReport {
    /// Reads a run. With no `budget`, its text is cut to 512 KiB and 10,000 lines. A run whose text
    /// has expired or was never stored gives its record alone.
    pub fn read(store: &Store, run: &RunId, budget: Option<Budget>) -> Result<Self, StoreError> {
        let text = match store.text(run) {
            Err(StoreError::Expired { .. } | StoreError::Unfinished(_)) => None,
            text => Some(text?),
        };
        let mut report = Self {
            schema: "ttyward.report.run/1",
            run: store.envelope(run)?,
            total_lines: [0; 2],
            cut_lines: Vec::new(),
            failures: Vec::new(),
            cause: Default::default(),
            revealed: None,
        };
        if let Some(text) = &text {
            report.total_lines = text.each_ref().map(Kept::total_lines);
            report.fit(text, budget);
            report.quote_cut_lines(text);
            if report.run.state == State::Finished && !report.run.reported_status().success() {
                report.find_cause(text);
            }
        }
        Ok(report)
    }

    /// The run's record, with the text that the report shows.
    pub fn envelope(&self) -> &Envelope {
        &self.run
    }

    /// Adds the withheld text. The report is then for an operator, and not for a model.
    pub fn reveal(&mut self, explanations: Vec<Explanation>) {
        self.revealed = Some(explanations);
    }

    /// The report as one self-contained page.
    pub fn html(&self) -> impl fmt::Display {
        RunPage::new(self)
    }

    fn fit(&mut self, text: &[Kept; 2], chosen: Option<Budget>) {
        let run = &mut self.run;
        let mut bytes = MAX_BYTES;
        loop {
            run.select_text(text, chosen.unwrap_or(Budget::Bytes(bytes)), &Selection::default());
            let rows = run.stdout.text.lines().count() + run.stderr.text.lines().count();
            if chosen.is_some() || rows <= MAX_ROWS {
                return;
            }
            bytes = (bytes * MAX_ROWS / rows).min(bytes * 9 / 10);
        }
    }

    fn find_cause(&mut self, text: &[Kept; 2]) {
        for (stream, kept) in Stream::BOTH.into_iter().zip(text) {
            for line_no in kept.failures(MAX_FAILURES - self.failures.len()) {
                let line = kept.lines(line_no..=line_no);
                let text = line.excerpt(Budget::Bytes(MAX_FAILURE_NAME), Focus::Start).text;
                self.failures.push(QuotedLine { stream, line_no, text });
            }
        }
        // A short text is its own cause.
        if text.iter().map(Kept::total_bytes).sum::<u64>() > CAUSE_BYTES as u64 {
            let (brief, budget) = (Selection::default().brief(true), Budget::Bytes(CAUSE_BYTES));
            self.cause = brief.excerpts(text.each_ref(), budget, &self.run.risk.findings);
        }
    }

    fn quote_cut_lines(&mut self, [stdout, stderr]: &[Kept; 2]) {
        let findings = self.run.risk.findings.iter();
        let mut places: Vec<_> =
            findings.filter_map(|finding| Some((finding.stream?, finding.line_no))).collect();
        places.sort_unstable();
        places.dedup();
        for (stream, line_no) in places {
            let cuts = &self.run.stream(stream).omitted;
            if cuts.iter().any(|cut| (cut.first_line..=cut.last_line).contains(&line_no)) {
                let kept = if stream == Stream::Stdout { stdout } else { stderr };
                let line = kept.lines(line_no..=line_no);
                let text = line.excerpt(Budget::Bytes(MAX_QUOTED), Focus::Ends).text;
                self.cut_lines.push(QuotedLine { stream, line_no, text });
            }
        }
    }
}
