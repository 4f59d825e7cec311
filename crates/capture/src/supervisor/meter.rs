//! Decides when a limit has been passed. It does no I/O and reads no clock.

use std::time::{Duration, Instant};

use ttyward_envelope::{Limits, OnLimit, StoppedBy};

/// The period over which `max_rate` is counted.
const WINDOW: Duration = Duration::from_secs(1);
/// A pause in reading this long may bunch slow output into what looks like a burst.
const LONG_STALL: Duration = Duration::from_millis(100);
/// Longer times are cut to this, which no run reaches and no clock overflows on.
const FOREVER: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

pub(crate) fn after(start: Instant, time: Duration) -> Instant {
    start + time.min(FOREVER)
}

/// What a passed limit calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Stop(StoppedBy),
    Return,
}

pub(crate) struct Meter {
    limits: Limits,
    started: Instant,
    last_active: Instant,
    /// When the current rate window opened, and the bytes counted in it.
    window: Option<(Instant, u64)>,
    /// Bytes that piled up while we were not reading, which the rate leaves out.
    excused: u64,
}

impl Meter {
    pub(crate) fn new(limits: Limits, started: Instant) -> Self {
        Self { limits, started, last_active: started, window: None, excused: 0 }
    }

    /// When [`Meter::check_time`] is due next.
    pub(crate) fn deadline(&self) -> Instant {
        self.timeout().min(self.idle_timeout())
    }

    fn timeout(&self) -> Instant {
        after(self.started, self.limits.timeout.unwrap_or(FOREVER))
    }

    fn idle_timeout(&self) -> Instant {
        after(self.last_active, self.limits.idle_timeout.unwrap_or(FOREVER))
    }

    /// `unread` says that output is waiting: then it is the consumer that is idle, not the child.
    pub(crate) fn check_time(&mut self, now: Instant, unread: bool) -> Option<Verdict> {
        if unread {
            self.last_active = now;
        }
        if now >= self.timeout() {
            return Some(Verdict::Stop(StoppedBy::Timeout));
        }
        (now >= self.idle_timeout()).then_some(Verdict::Stop(StoppedBy::IdleTimeout))
    }

    /// Notes that reading paused for `stall`, during which `backlog` bytes piled up.
    pub(crate) fn excuse(&mut self, stall: Duration, backlog: impl FnOnce() -> u64) {
        if let Some(rate) = self.limits.max_rate.filter(|_| stall >= LONG_STALL) {
            let allowed = (rate as f64 * stall.as_secs_f64()) as u64;
            self.excused = self.excused.saturating_add(allowed).min(backlog());
        }
    }

    /// Counts `bytes` that were just read, which brought the streams' totals to `observed`.
    pub(crate) fn count(
        &mut self,
        now: Instant,
        bytes: u64,
        observed: [u64; 2],
    ) -> Option<Verdict> {
        if bytes == 0 {
            return None;
        }
        self.last_active = now;
        let excused = self.excused.min(bytes);
        self.excused -= excused;
        let (opened, before) =
            self.window.filter(|&(opened, _)| now < opened + WINDOW).unwrap_or((now, 0));
        let in_window = before + bytes - excused;
        self.window = Some((opened, in_window));

        let past_retain = observed.iter().any(|&bytes| bytes > self.limits.retain);
        if self.limits.max_output.is_some_and(|most| observed[0] + observed[1] > most) {
            Some(Verdict::Stop(StoppedBy::OutputLimit))
        } else if self.limits.max_rate.is_some_and(|most| in_window > most) {
            Some(Verdict::Stop(StoppedBy::RateLimit))
        } else {
            match self.limits.on_limit {
                OnLimit::Stop if past_retain => Some(Verdict::Stop(StoppedBy::OutputLimit)),
                OnLimit::Return if past_retain => Some(Verdict::Return),
                _ => None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOO_FAST: Option<Verdict> = Some(Verdict::Stop(StoppedBy::RateLimit));

    fn meter(change: impl FnOnce(&mut Limits)) -> (Meter, Instant) {
        let (mut limits, start) = (Limits::default(), Instant::now());
        change(&mut limits);
        (Meter::new(limits, start), start)
    }

    #[test]
    fn the_rate_is_counted_anew_each_second() {
        let (mut meter, start) = meter(|limits| limits.max_rate = Some(100));
        assert_eq!(meter.count(start, 100, [100, 0]), None);
        assert_eq!(meter.count(start + WINDOW, 100, [200, 0]), None);
        assert_eq!(meter.count(start + WINDOW * 3 / 2, 1, [200, 1]), TOO_FAST);
    }

    #[test]
    fn a_stall_excuses_only_what_the_rate_allowed_meanwhile() {
        for (backlog, verdict) in [(600, None), (601, TOO_FAST)] {
            let (mut meter, start) = meter(|limits| limits.max_rate = Some(100));
            meter.excuse(WINDOW * 5, || backlog);
            assert_eq!(meter.count(start + WINDOW * 5, backlog, [backlog, 0]), verdict);
        }
    }

    #[test]
    fn output_moves_the_idle_deadline() {
        let (mut meter, start) = meter(|limits| limits.idle_timeout = Some(WINDOW * 2));
        meter.count(start + WINDOW, 1, [1, 0]);
        assert_eq!(meter.check_time(start + WINDOW * 2, false), None);
        let verdict = meter.check_time(start + WINDOW * 3, false);
        assert_eq!(verdict, Some(Verdict::Stop(StoppedBy::IdleTimeout)));
    }
}
