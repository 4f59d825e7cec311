//! The ends of a range, as people write them.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::args::units;

const EXPECTED: &str = "expected a date such as 2026-01-31, a timestamp such as 2026-01-31T09:00:00Z, or an age such as 7d";

pub(crate) fn start(text: &str) -> Result<Timestamp, &'static str> {
    parse(text.trim(), ttyward::envelope::now()).ok_or(EXPECTED)
}

/// The first instant after the range, so that a bare date includes its day.
pub(crate) fn end(text: &str) -> Result<Timestamp, &'static str> {
    let is_date = text.parse::<Date>().is_ok() && !text.contains(['T', 't', ' ']);
    let day = SignedDuration::from_hours(if is_date { 24 } else { 0 });
    start(text)?.checked_add(day).map_err(|_| EXPECTED)
}

fn parse(text: &str, now: Timestamp) -> Option<Timestamp> {
    let civil = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    // An age needs its unit here: `2026` is more likely a year than a count of seconds.
    let age = || units::time(text).ok().filter(|_| text.parse::<f64>().is_err());
    text.parse().ok().or_else(civil).or_else(|| now.checked_sub(age()?).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_timestamps_and_ages_are_read_in_utc() {
        let now = "2026-01-08T00:00:00Z".parse().unwrap();
        for text in ["2026-01-01", "2026-01-01 00:00", "2026-01-01T02:00:00+02:00", "7d", "1w"] {
            assert_eq!(parse(text, now).unwrap().to_string(), "2026-01-01T00:00:00Z", "{text}");
        }
        for bad in ["", "2026", "2026-02-30", "soon", "-1d", "7000000d"] {
            assert_eq!(parse(bad, now), None, "{bad}");
        }
    }

    #[test]
    fn only_a_bare_date_includes_its_day() {
        assert_eq!(end("2026-01-31"), start("2026-02-01"));
        assert_eq!(end("2026-01-31T00:00"), start("2026-01-31"));
    }
}
