//! The review of one stored run.

use std::fmt;

use serde::Serialize;
use ttyward::envelope::RunId;
use ttyward::store::{Store, StoreError};
use ttyward::view::{Focus, Kept};
use ttyward::{Budget, Envelope, Inert, Stream};

use super::run_page::RunPage;
use crate::Explanation;

/// The default bounds. A row costs a browser far more than its bytes, so rows have their own.
const MAX_BYTES: usize = 512 * 1024;
const MAX_ROWS: usize = 10_000;
/// How much of a line is quoted beside its finding, when the text leaves the line out.
const MAX_QUOTED: usize = 1024;

/// A run's record and text, with its findings in place.
#[derive(Clone, Debug, Serialize)]
pub struct RunReport {
    schema: &'static str,
    pub(super) run: Envelope,
    /// How many lines stdout and stderr have, uncut.
    #[serde(skip)]
    pub(super) total_lines: [u64; 2],
    pub(super) cut_lines: Vec<CutLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) revealed: Option<Vec<Explanation>>,
}

/// A line that has a finding and that the budget cut.
#[derive(Clone, Debug, Serialize)]
pub(super) struct CutLine {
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
            revealed: None,
        };
        if let Some(text) = &text {
            report.total_lines = text.each_ref().map(Kept::total_lines);
            report.fit(text, budget);
            report.quote_cut_lines(text);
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

    fn fit(&mut self, [stdout, stderr]: &[Kept; 2], chosen: Option<Budget>) {
        let run = &mut self.run;
        let focus = if run.status.success() { Focus::Ends } else { Focus::Errors };
        let mut bytes = MAX_BYTES;
        loop {
            let budget = chosen.unwrap_or(Budget::Bytes(bytes));
            let (out, err) = budget.share(stdout, stderr, focus);
            if chosen.is_some() || out.text.lines().count() + err.text.lines().count() <= MAX_ROWS {
                run.stdout.set_excerpt(out, true);
                run.stderr.set_excerpt(err, true);
                run.budget_bytes = budget.bytes().map(|bytes| bytes as u64);
                return;
            }
            bytes = bytes * 3 / 4;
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
                self.cut_lines.push(CutLine { stream, line_no, text });
            }
        }
    }
}
