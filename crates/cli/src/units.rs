//! Sizes and times as people write them.

use std::time::Duration;

use ttyward::Budget;

/// A limit that `none` turns off.
#[derive(Clone, Copy)]
pub(crate) struct Limit<T>(pub(crate) Option<T>);

pub(crate) fn is_off(text: &str) -> bool {
    ["none", "off"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

pub(crate) fn size(text: &str) -> Result<u64, &'static str> {
    let size = text.trim().parse::<bytesize::ByteSize>();
    size.map(|size| size.as_u64()).map_err(|_| "expected a size such as 4096, 64KiB or 20MB")
}

pub(crate) fn time(text: &str) -> Result<Duration, &'static str> {
    let time = match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds.clamp(f64::MIN, 1e15)).ok(),
        Err(_) => text.trim().parse::<jiff::Span>().ok().and_then(|span| {
            span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
        }),
    };
    time.ok_or("expected a time such as 90, 500ms, 1.5s, 10m, 1h30m or 7d")
}

pub(crate) fn count(text: &str) -> Result<u32, &'static str> {
    if is_off(text) {
        Ok(u32::MAX)
    } else {
        text.parse().map_err(|_| "expected a number, or `none`")
    }
}

pub(crate) fn size_limit(text: &str) -> Result<Limit<u64>, &'static str> {
    if is_off(text) { Ok(Limit(None)) } else { size(text).map(Some).map(Limit) }
}

/// As with `timeout`, zero turns it off too.
pub(crate) fn time_limit(text: &str) -> Result<Limit<Duration>, &'static str> {
    if is_off(text) {
        Ok(Limit(None))
    } else {
        time(text).map(|time| Limit((!time.is_zero()).then_some(time)))
    }
}

pub(crate) fn budget(text: &str) -> Result<Budget, &'static str> {
    Ok(size_limit(text)?.0.map_or(Budget::Unlimited, |bytes| {
        Budget::Bytes(usize::try_from(bytes).unwrap_or(usize::MAX))
    }))
}

/// `A:B`, where either end may be left out, or one number for both.
pub(crate) fn range(text: &str) -> Result<(Option<u64>, Option<u64>), &'static str> {
    let (start, end) = text.split_once([':', '-']).unwrap_or((text, text));
    let number = |text: &str| {
        (!text.is_empty())
            .then(|| text.trim().parse::<u64>())
            .transpose()
            .map_err(|_| "expected a range such as 40:60, 40: or :60")
    };
    match (number(start)?, number(end)?) {
        (Some(start), Some(end)) if start > end => Err("the range ends before it starts"),
        range => Ok(range),
    }
}

pub(crate) fn lines(text: &str) -> Result<std::ops::RangeInclusive<u64>, &'static str> {
    match range(text)? {
        (Some(0), _) | (_, Some(0)) => Err("lines are numbered from 1"),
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
