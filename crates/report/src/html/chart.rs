//! The geometry of the charts, in percent, so that they fit any width and their text keeps its size.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::SignedDuration;
use jiff::civil::Date;

use super::range::{Counts, RangeReport, day};

const MAX_COLUMNS: i64 = 62;
const MAX_BARS: usize = 25;

/// The amounts to stack, each with its CSS class.
pub(super) type Parts = Vec<(&'static str, u64)>;

/// One part of a stacked bar.
pub(super) struct Segment {
    pub(super) class: &'static str,
    pub(super) start: f64,
    pub(super) size: f64,
}

/// A day, or several where the range is long.
pub(super) struct Period {
    pub(super) label: String,
    pub(super) counts: Counts,
}

/// A chart with a stacked column for each period.
pub(super) struct Columns {
    pub(super) title: String,
    pub(super) legend: Vec<&'static str>,
    /// The value at the top. It is even, so that the middle is whole too.
    pub(super) scale: u64,
    pub(super) width: f64,
    pub(super) columns: Vec<Column>,
}

pub(super) struct Column {
    pub(super) x: f64,
    pub(super) tooltip: String,
    pub(super) segments: Vec<Segment>,
}

/// A chart with a row for each name, the most severe first.
pub(super) struct Bars<'a> {
    pub(super) rows: Vec<(&'a str, Counts, Vec<Segment>)>,
    pub(super) omitted: usize,
}

pub(super) fn by_severity(counts: &Counts) -> Parts {
    vec![
        ("High", counts.high),
        ("Medium", counts.medium),
        ("Low", counts.low),
        ("Info", counts.info),
    ]
}

pub(super) fn by_outcome(counts: &Counts) -> Parts {
    vec![("Failed", counts.failed_runs), ("Other", counts.runs - counts.failed_runs)]
}

/// In kB, rounded up.
pub(super) fn by_bytes(counts: &Counts) -> Parts {
    vec![
        ("Given", counts.given_bytes.div_ceil(1000)),
        ("Saved", counts.saved_bytes().div_ceil(1000)),
    ]
}

pub(super) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

fn stack(parts: Parts, scale: u64) -> Vec<Segment> {
    let mut below = 0;
    let segment = |(class, amount)| {
        let start = percent(below, scale);
        below += amount;
        Segment { class, start, size: percent(amount, scale) }
    };
    parts.into_iter().filter(|(_, amount)| *amount > 0).map(segment).collect()
}

/// The periods of a report, empty ones included, and how many days each has.
pub(super) fn periods(report: &RangeReport) -> (Vec<Period>, i64) {
    let days = |from: Date, to: Date| to.duration_since(from).as_hours() / 24;
    let later = |from: Date, days: i64| from.saturating_add(SignedDuration::from_hours(24 * days));
    let (Some(&earliest), Some(&latest)) =
        (report.by_day.keys().next(), report.by_day.keys().next_back())
    else {
        return (Vec::new(), 1);
    };
    let end = report.until.checked_sub(SignedDuration::from_nanos(1)).unwrap_or(report.until);
    let asked = (day(report.since).min(earliest), day(end).max(latest));
    // A long range would squeeze what happened into a corner.
    let (first, last) =
        if days(asked.0, asked.1) < MAX_COLUMNS { asked } else { (earliest, latest) };
    let step = days(first, last) / MAX_COLUMNS + 1;
    let period = |index: i64| {
        let start = later(first, index * step);
        let end = later(start, step - 1).min(last);
        let mut counts = Counts::default();
        report.by_day.range(start..=end).for_each(|(_, day)| counts.add(day));
        let label = if start == end { start.to_string() } else { format!("{start} to {end}") };
        Period { label, counts }
    };
    ((0..=days(first, last) / step).map(period).collect(), step)
}

impl Columns {
    pub(super) fn new(title: String, periods: &[Period], parts: fn(&Counts) -> Parts) -> Self {
        let sum = |period: &Period| parts(&period.counts).iter().map(|part| part.1).sum::<u64>();
        let most = periods.iter().map(sum).max().unwrap_or(0).max(1);
        let scale = most.next_multiple_of(10u64.pow(most.ilog10()).max(2));
        let slot = percent(1, periods.len() as u64);
        let width = (slot * 0.72).min(8.0);
        let column = |(at, period): (usize, &Period)| Column {
            x: slot * at as f64 + (slot - width) / 2.0,
            tooltip: format!("{}: {}", period.label, sum(period)),
            segments: stack(parts(&period.counts), scale),
        };
        Self {
            title,
            legend: parts(&Counts::default()).into_iter().map(|part| part.0).collect(),
            scale,
            width,
            columns: periods.iter().enumerate().map(column).collect(),
        }
    }
}

impl<'a> Bars<'a> {
    pub(super) fn new(groups: &'a BTreeMap<String, Counts>) -> Self {
        let mut groups: Vec<_> = groups.iter().collect();
        groups.sort_by_key(|(_, n)| Reverse((n.high, n.medium, n.low, n.info, n.entries)));
        let omitted = groups.len().saturating_sub(MAX_BARS);
        groups.truncate(MAX_BARS);
        let scale = groups.iter().map(|(_, counts)| counts.findings()).max().unwrap_or(0);
        let row = |(name, counts): (&'a String, &Counts)| {
            (name.as_str(), *counts, stack(by_severity(counts), scale))
        };
        Self { rows: groups.into_iter().map(row).collect(), omitted }
    }
}
