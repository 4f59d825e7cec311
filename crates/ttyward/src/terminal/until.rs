//! What a host can wait for on a terminal.

use std::time::Duration;

use regex::{Regex, RegexBuilder};
use ttyward_view::pattern_fault;

use super::{Snapshot, TerminalError};

/// What to wait for.
#[derive(Clone, Debug)]
pub struct Until(pub(super) Awaited);

#[derive(Clone, Debug)]
pub(super) struct Awaited {
    pub(super) condition: Condition,
    pub(super) only_new: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Text(String),
    Pattern(Regex),
    Settled(Duration),
    Exit,
}

/// How a wait ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Waited {
    /// What was waited for happened. If not, the time ran out or the program ended.
    pub met: bool,
    /// The program has ended.
    pub ended: bool,
    /// The screen at that moment.
    pub snapshot: Snapshot,
}

impl Waited {
    /// Whether it was met, in words for the last line of a frame.
    pub fn note(met: bool) -> &'static str {
        if met { "the wait was met" } else { "the wait was not met" }
    }
}

impl Until {
    /// `text` is on the screen, or has scrolled off since the last input. Its trailing blanks do
    /// not count, as the screen's are trimmed.
    pub fn text(text: &str) -> Self {
        Self::of(Condition::Text(text.trim_end().to_owned()))
    }

    /// The same for a regular expression, in which `^` and `$` match at each row.
    pub fn pattern(pattern: &str) -> Result<Self, TerminalError> {
        let regex = RegexBuilder::new(pattern).multi_line(true).build();
        regex
            .map(|regex| Self::of(Condition::Pattern(regex)))
            .map_err(|error| TerminalError::Pattern(pattern_fault(&error)))
    }

    /// There has been no output and no input for this long, and no sequence is open.
    pub fn settled(quiet: Duration) -> Self {
        Self::of(Condition::Settled(quiet))
    }

    /// The program has ended.
    pub fn exit() -> Self {
        Self::of(Condition::Exit)
    }

    /// Counts only what has come since the last [`look`](super::Terminal::look) or frame, and never
    /// the echo of what was typed. A screen is then settled only once it has something new.
    #[must_use]
    pub fn only_new(self, only_new: bool) -> Self {
        Self(Awaited { only_new, ..self.0 })
    }

    /// The one of these that is given, or else a settled screen.
    pub fn one_of(
        text: Option<&str>,
        pattern: Option<&str>,
        exit: bool,
    ) -> Result<Self, TerminalError> {
        match (text, pattern, exit) {
            (Some(text), None, false) => Ok(Self::text(text)),
            (None, Some(pattern), false) => Self::pattern(pattern),
            (None, None, true) => Ok(Self::exit()),
            (None, None, false) => Ok(Self::settled(super::Terminal::QUIET)),
            _ => Err(TerminalError::ManyConditions),
        }
    }

    fn of(condition: Condition) -> Self {
        Self(Awaited { condition, only_new: false })
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        match &self.0.condition {
            Condition::Text(wanted) => text.contains(wanted),
            Condition::Pattern(regex) => regex.is_match(text),
            Condition::Settled(_) | Condition::Exit => false,
        }
    }
}
