//! Sizes, times and ranges as people write them.

use std::ops::RangeInclusive;
use std::time::Duration;

/// What was expected in place of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnitError {
    /// A size.
    #[error("expected a size such as 4096, 64KiB or 20MB")]
    Size,
    /// A time.
    #[error("expected a time such as 90, 500ms, 1.5s, 10m, 1h30m or 7d")]
    Time,
    /// A range.
    #[error("expected a range such as 40:60, 40: or :60")]
    Range,
    /// A range in order.
    #[error("the range ends before it starts")]
    Backwards,
    /// A line's number.
    #[error("lines are numbered from 1")]
    LineZero,
}

/// Whether it is a word that turns a limit off.
pub fn is_off(text: &str) -> bool {
    ["none", "off"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A number of bytes, with or without a unit.
pub fn size(text: &str) -> Result<u64, UnitError> {
    let size = text.trim().parse::<bytesize::ByteSize>().map_err(|_| UnitError::Size)?;
    Ok(size.as_u64())
}

/// A number of seconds, or a time with units.
pub fn time(text: &str) -> Result<Duration, UnitError> {
    /// A longer time could not be added to a clock's.
    const MOST_SECONDS: f64 = 1e12;
    if let Ok(seconds) = text.trim().parse::<f64>() {
        // Unlike `min`, `clamp` keeps NaN, which is then refused.
        let seconds = seconds.clamp(f64::MIN, MOST_SECONDS);
        return Duration::try_from_secs_f64(seconds).map_err(|_| UnitError::Time);
    }
    let span = text.trim().parse::<jiff::Span>().map_err(|_| UnitError::Time)?;
    let time = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours());
    time.ok().and_then(|time| time.try_into().ok()).ok_or(UnitError::Time)
}

/// `A:B`, where either end may be left out, or one number for both.
pub fn range(text: &str) -> Result<(Option<u64>, Option<u64>), UnitError> {
    let (start, end) = text.split_once([':', '-']).unwrap_or((text, text));
    let number = |text: &str| match text.trim() {
        "" => Ok(None),
        digits => digits.parse().map(Some).map_err(|_| UnitError::Range),
    };
    match (number(start)?, number(end)?) {
        (Some(start), Some(end)) if start > end => Err(UnitError::Backwards),
        range => Ok(range),
    }
}

/// A [`range`] of lines. With no end, it ends at `u64::MAX`.
pub fn lines(text: &str) -> Result<RangeInclusive<u64>, UnitError> {
    match range(text)? {
        (Some(0), _) | (_, Some(0)) => Err(UnitError::LineZero),
        (first, last) => Ok(first.unwrap_or(1)..=last.unwrap_or(u64::MAX)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_units() {
        let sizes = ["4096", "64KiB", "64kib", "20MB", "1.5 GiB"].map(size);
        assert_eq!(sizes, [4096, 65536, 65536, 20_000_000, 3 << 29].map(Ok));
        assert!(["", "-1", "12 parsecs", "KiB"].iter().all(|bad| size(bad).is_err()));
    }

    #[test]
    fn times_take_units() {
        let times = ["90", "0.25", "500ms", "1.5s", "1h30m", "7d"].map(time);
        assert_eq!(
            times,
            [90_000, 250, 500, 1500, 5_400_000, 604_800_000].map(Duration::from_millis).map(Ok)
        );
        assert!(["", "-1", "-2s", "NaN", "soon", "1 month"].iter().all(|bad| time(bad).is_err()));
    }
}
