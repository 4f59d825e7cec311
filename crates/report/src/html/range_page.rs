//! What the template of a range's page is given.

use askama::Template;

use super::RangeReport;
use super::chart::{self, Bars, Columns, Period};
use super::range::Counts;
use crate::words::counted;

#[derive(Template)]
#[template(path = "range.html")]
pub(super) struct RangePage<'a> {
    report: &'a RangeReport,
    notices: Vec<String>,
    traces: String,
    periods: Vec<Period>,
    timelines: [Columns; 3],
    /// What a row of each chart is, and the chart.
    groups: [(&'static str, Bars<'a>); 2],
}

impl<'a> RangePage<'a> {
    pub(super) fn new(report: &'a RangeReport) -> Self {
        let (periods, days) = chart::periods(report);
        let unit = if days == 1 { "by day".to_owned() } else { format!("per {days} days") };
        Self {
            report,
            notices: notices(report),
            traces: counted(report.by_trace.len() as u64, "trace"),
            timelines: [
                Columns::new(format!("Runs {unit}"), &periods, chart::by_outcome),
                Columns::new(format!("kB of output {unit}"), &periods, chart::by_bytes),
                Columns::new(format!("Findings {unit}"), &periods, chart::by_severity),
            ],
            periods,
            groups: [("rule", Bars::new(&report.by_rule)), ("trace", Bars::new(&report.by_trace))],
        }
    }
}

/// The runs and entries of a group, in words.
fn records(counts: &Counts) -> String {
    let runs = counted(counts.runs, "run");
    let entries =
        format!("{} {}", counts.entries, if counts.entries == 1 { "entry" } else { "entries" });
    match (counts.runs, counts.entries) {
        (_, 0) => runs,
        (0, _) => entries,
        _ => format!("{entries}, {runs}"),
    }
}

fn notices(report: &RangeReport) -> Vec<String> {
    let mut notices = Vec::new();
    if report.damaged > 0 {
        let records = counted(report.damaged, "damaged record");
        notices.push(format!("This page leaves out {records}. Run `ttyward store verify`."));
    }
    if report.total.findings_omitted > 0 {
        let findings = counted(report.total.findings_omitted, "finding");
        notices.push(format!("The counts leave out {findings} past the cap of a run or an entry."));
    }
    if report.truncated {
        notices.push(
            "There was too much to count apart, so the charts add up to less than the totals."
                .to_owned(),
        );
    }
    notices
}
