//! Reading a stored run's cleaned text again.

use std::ops::{Range, RangeInclusive};

use regex::Regex;
use ttyward_envelope::{Availability, Envelope, RunId, State};
use ttyward_store::{Store, StoreError};
use ttyward_view::{Budget, Excerpt, Focus, Inert, Kept, Selection, Stream};

use crate::run::recorder::age_ms;

/// Which of a stored run's text to give. The default is both streams, within 24 KiB.
///
/// ```
/// use ttyward::store::Settings;
///
/// let folder = tempfile::tempdir()?;
/// let settings = Settings::at(folder.path());
/// let run = ttyward::Run::new("seq").args(["100000"]).store(settings.clone()).blocking_output();
/// let again = ttyward::Show::default().lines(50_000..=50_001).read(&settings.open()?, &run.run_id)?;
/// assert_eq!(again.stdout.text, "50000\n50001\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Show {
    stream: Option<Stream>,
    lines: Option<RangeInclusive<u64>>,
    bytes: Option<Range<u64>>,
    search: Option<(Regex, usize)>,
    tail: Option<u64>,
    budget: Budget,
    selection: Selection,
}

/// Why text could not be given.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ShowError {
    /// The pattern is not a regular expression.
    #[error("bad pattern: {0}")]
    Pattern(Inert),
    /// The range starts after the last line.
    #[error("{stream} has only {lines} lines")]
    #[non_exhaustive]
    PastTheEnd {
        /// The stream that was asked for.
        stream: Stream,
        /// How many lines it has.
        lines: u64,
    },
    /// The store failed, or no longer has the text.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Show {
    /// Gives one stream only.
    pub fn stream(self, stream: Stream) -> Self {
        Self { stream: Some(stream), ..self }
    }

    /// Gives these lines, numbered as in the `omitted` markers. Unless a stream is named they are
    /// stdout's, or stderr's if stdout is empty.
    pub fn lines(self, lines: RangeInclusive<u64>) -> Self {
        Self { lines: Some(lines), ..self }
    }

    /// Gives these bytes of the chosen lines, to page through a line that is longer than the budget.
    pub fn bytes(self, bytes: Range<u64>) -> Self {
        Self { bytes: Some(bytes), lines: self.lines.or(Some(1..=u64::MAX)), ..self }
    }

    /// Gives the lines that match a regular expression and `context` lines around each, all with
    /// their numbers.
    pub fn grep(self, pattern: &str, context: usize) -> Result<Self, ShowError> {
        let pattern = Regex::new(pattern)
            .map_err(|error| ShowError::Pattern(ttyward_view::pattern_fault(&error)))?;
        Ok(Self { search: Some((pattern, context)), ..self })
    }

    /// Gives the last `lines` lines of each stream, or of the chosen lines.
    pub fn tail(self, lines: u64) -> Self {
        Self { tail: Some(lines), ..self }
    }

    /// Sets how lines are chosen where no range, tail or search chooses them.
    pub fn select(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Caps the text.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// The run's envelope, with the chosen text. A run that has not finished has what was saved so far.
    pub fn read(&self, store: &Store, run: &RunId) -> Result<Envelope, ShowError> {
        let mut envelope = store.envelope(run)?;
        if envelope.state == State::Running {
            envelope.duration_ms = age_ms(&envelope);
        }
        if envelope.evidence.text == Availability::NotKept {
            return Ok(envelope);
        }
        let mut text = store.text(run)?;
        let only_stderr = text[0].total_bytes() == 0 && text[1].total_bytes() > 0;
        let chosen = self.stream.or(self
            .lines
            .as_ref()
            .map(|_| if only_stderr { Stream::Stderr } else { Stream::Stdout }));
        for (stream, kept) in Stream::BOTH.into_iter().zip(&mut text) {
            if chosen.is_some_and(|chosen| chosen != stream) {
                *kept = Kept::default();
            } else if let Some(lines) = &self.lines {
                if *lines.start() > kept.total_lines().max(1) {
                    return Err(ShowError::PastTheEnd { stream, lines: kept.total_lines() });
                }
                *kept = kept.lines(lines.clone());
                if let Some(bytes) = &self.bytes {
                    *kept = kept.bytes(bytes.clone());
                }
            }
            if let Some(tail) = self.tail {
                let last = kept.total_lines();
                *kept = kept.lines(last.saturating_sub(tail) + 1..=last);
            }
        }
        let [stdout, stderr] = match (&self.search, &self.lines) {
            (Some((pattern, context)), _) => self.search(&text, pattern, *context),
            _ if self.tail.is_some() => self.budget.share(&text[0], &text[1], Focus::Ends).into(),
            (None, Some(_)) => text.each_ref().map(|kept| kept.excerpt(self.budget, Focus::Start)),
            (None, None) => {
                envelope.select_text(&text, self.budget, &self.selection);
                return Ok(envelope);
            }
        };
        envelope.stdout.set_excerpt(stdout, true);
        envelope.stderr.set_excerpt(stderr, true);
        envelope.budget_bytes = self.budget.bytes().map(|bytes| bytes as u64);
        Ok(envelope)
    }

    /// If the run is going, asks its supervisor to save what it has read by now, and waits for that
    /// for up to two seconds.
    pub fn await_latest(store: &Store, run: &RunId) {
        let running = || store.envelope(run).ok().filter(|run| run.state == State::Running);
        let Some(asked_at) = running().map(|run| age_ms(&run)) else { return };
        store.note_reader(run);
        for _ in 0..100 {
            if running().is_none_or(|saved| saved.duration_ms > asked_at) {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    /// Whether `shown`, which [`read`](Self::read) gave, is a search in which no line matched.
    pub fn found_nothing(&self, shown: &Envelope) -> bool {
        let has_match = |stream| {
            let record = shown.stream(stream);
            // Each match starts with its number, unless the budget had no room for it.
            record.text.lines().any(|line| line.starts_with(|c: char| c.is_ascii_digit()))
                || record.omitted.iter().any(|cut| cut.stored)
        };
        self.search.is_some()
            && shown.evidence.text == Availability::Kept
            && !Stream::BOTH.into_iter().any(has_match)
    }

    /// Each stream is sure of half of the budget, and gets what the other leaves.
    fn search(&self, text: &[Kept; 2], pattern: &Regex, context: usize) -> [Excerpt; 2] {
        let total = self.budget.bytes().unwrap_or(usize::MAX);
        let search = |kept: &Kept, room| {
            kept.search(
                |line| pattern.find(line).map(|found| found.start()),
                context,
                Budget::Bytes(room),
            )
        };
        let stderr = search(&text[1], total / 2);
        let stdout = search(&text[0], total - stderr.text.len());
        let stderr = if stderr.omitted.is_empty() {
            stderr
        } else {
            search(&text[1], total - stdout.text.len())
        };
        [stdout, stderr]
    }
}
