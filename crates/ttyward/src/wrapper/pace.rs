//! When the next installment of a running command is due, and how large it may be.
//!
//! All installments share the client's limit. While there is room, text goes out as soon as the
//! command pauses. Once it is short, they are small and further apart, since a job in the background
//! must still be seen to live.

use std::time::{Duration, Instant};

use ttyward_view::{Budget, Selection};

/// The longest that text waits while there is room, and once there is none.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT_WITH_NO_ROOM: Duration = Duration::from_secs(20);
/// Passes and progress wait this long for others to be folded with.
const ROUTINE_WAIT: Duration = Duration::from_secs(10);
/// More held text than this is not looked at to see whether it is routine.
const MOST_ROUTINE: usize = 64 << 10;
const SMALLEST: usize = 1 << 10;
/// The end of a command has its verdict, so it gets this much whatever came before.
const SMALLEST_LAST: usize = 4 << 10;
/// Room for our note.
const RESERVE: usize = 400;

pub(super) struct Pace {
    limit: usize,
    /// A terminal is typed at and read again and again, so it gets quick answers and its room back.
    is_terminal: bool,
    /// What was given, less what has been forgiven with time.
    spent: usize,
    last_given: Instant,
    /// When the output began that is not given yet, and when its latest came.
    waiting: Option<(Instant, Instant)>,
    /// The finished lines that are not given yet, until they are too many.
    held: Option<String>,
    /// The latest output ended inside a line.
    may_be_prompt: bool,
    is_postponed: bool,
}

impl Pace {
    pub(super) fn new(limit: usize, is_terminal: bool) -> Self {
        Self {
            limit: limit.saturating_sub(RESERVE),
            is_terminal,
            spent: 0,
            last_given: Instant::now(),
            waiting: None,
            held: Some(String::new()),
            may_be_prompt: false,
            is_postponed: false,
        }
    }

    pub(super) fn note_output(&mut self, bytes: &[u8]) {
        let now = Instant::now();
        self.waiting = Some((self.waiting.map_or(now, |(first, _)| first), now));
        self.may_be_prompt = !bytes.ends_with(b"\n");
        self.is_postponed = false;
    }

    pub(super) fn hold(&mut self, text: &str) {
        self.held = self.held.take().filter(|held| held.len() + text.len() <= MOST_ROUTINE);
        if let Some(held) = &mut self.held {
            held.push_str(text);
        }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let (first, latest) = self.waiting?;
        let pause = Duration::from_millis(if self.is_terminal { 50 } else { 250 });
        Some(if self.is_postponed {
            (first + ROUTINE_WAIT).min(latest + LONGEST_WAIT)
        } else if self.room() > self.limit / 4 {
            (latest + pause).min(first + LONGEST_WAIT)
        } else {
            let paused = (latest + 4 * pause).max(self.last_given + LONGEST_WAIT);
            paused.min(first + LONGEST_WAIT_WITH_NO_ROOM)
        })
    }

    /// Puts off an installment that is due, if all of it is routine.
    pub(super) fn postpones(&mut self, selection: &Selection) -> bool {
        let is_fresh = self.waiting.is_some_and(|(first, _)| first.elapsed() < ROUTINE_WAIT);
        let is_routine = |held: &String| !held.is_empty() && selection.is_routine(held);
        self.is_postponed = !self.is_postponed
            && is_fresh
            && !self.may_be_prompt
            && self.held.as_ref().is_some_and(is_routine);
        self.is_postponed
    }

    /// With `is_behind`, something is still to be shown even if no more output comes.
    pub(super) fn note_given(&mut self, bytes: usize, is_behind: bool) {
        let now = Instant::now();
        self.spent = self.limit - self.room() + bytes;
        self.last_given = now;
        self.waiting = is_behind.then_some((now, now));
        self.held = Some(String::new());
        self.is_postponed = false;
    }

    /// For text that needs no cut.
    pub(super) fn ample_budget(&self) -> Budget {
        Budget::Bytes(self.room().max(SMALLEST))
    }

    /// For text that is cut anyway, which leaves room for what comes later.
    pub(super) fn scant_budget(&self) -> Budget {
        Budget::Bytes((self.room() / 2).max(SMALLEST))
    }

    pub(super) fn last_budget(&self) -> Budget {
        Budget::Bytes(self.room().max(SMALLEST_LAST))
    }

    fn room(&self) -> usize {
        let bytes_each_second = if self.is_terminal { 1000 } else { 20 };
        let forgiven = self.last_given.elapsed().as_secs() as usize * bytes_each_second;
        self.limit.saturating_sub(self.spent.saturating_sub(forgiven))
    }
}
