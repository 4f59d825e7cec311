//! Parsers for flags that take an amount, or `none`.

use std::time::Duration;

use ttyward::Budget;
use ttyward::units::UnitError;
pub(crate) use ttyward::units::{is_off, lines, range, size, time};

/// A limit that `none` turns off.
#[derive(Clone, Copy)]
pub(crate) struct Limit<T>(pub(crate) Option<T>);

pub(crate) fn count(text: &str) -> Result<u32, &'static str> {
    if is_off(text) {
        Ok(u32::MAX)
    } else {
        text.parse().map_err(|_| "expected a number, or `none`")
    }
}

pub(crate) fn size_limit(text: &str) -> Result<Limit<u64>, UnitError> {
    if is_off(text) { Ok(Limit(None)) } else { size(text).map(Some).map(Limit) }
}

/// As with `timeout`, zero turns it off too.
pub(crate) fn time_limit(text: &str) -> Result<Limit<Duration>, UnitError> {
    if is_off(text) {
        Ok(Limit(None))
    } else {
        time(text).map(|time| Limit((!time.is_zero()).then_some(time)))
    }
}

pub(crate) fn budget(text: &str) -> Result<Budget, UnitError> {
    Ok(size_limit(text)?.0.map_or(Budget::Unlimited, |bytes| {
        Budget::Bytes(usize::try_from(bytes).unwrap_or(usize::MAX))
    }))
}
