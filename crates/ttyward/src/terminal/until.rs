//! What a host can wait for on a terminal.

use std::time::Duration;

use regex::{Regex, RegexBuilder};
use ttyward_view::pattern_fault;

use super::{Snapshot, TerminalError};

/// What to wait for.
#[derive(Clone, Debug)]
pub struct Until(pub(super) Condition);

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

impl Until {
    /// `text` is on the screen, or has scrolled off since the last input. Its trailing blanks do
    /// not count, as the screen's are trimmed.
    pub fn text(text: &str) -> Self {
        Self(Condition::Text(text.trim_end().to_owned()))
    }

    /// The same for a regular expression, in which `^` and `$` match at each row.
    pub fn pattern(pattern: &str) -> Result<Self, TerminalError> {
        let regex = RegexBuilder::new(pattern).multi_line(true).build();
        regex
            .map(|regex| Self(Condition::Pattern(regex)))
            .map_err(|error| TerminalError::Pattern(pattern_fault(&error)))
    }

    /// There has been no output and no input for this long, and no sequence is open.
    pub fn settled(quiet: Duration) -> Self {
        Self(Condition::Settled(quiet))
    }

    /// The program has ended.
    pub fn exit() -> Self {
        Self(Condition::Exit)
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        match &self.0 {
            Condition::Text(wanted) => text.contains(wanted),
            Condition::Pattern(regex) => regex.is_match(text),
            Condition::Settled(_) | Condition::Exit => false,
        }
    }
}
