//! A second layer for the scan: something that scores text, such as a classifier.

use std::sync::{Mutex, PoisonError};

use ttyward_view::{Inert, one_line};

/// A classifier of 512 tokens reads about this much.
const WINDOW: usize = 1500;
/// Each window begins with this much of the one before, so that no sentence is only ever cut.
const OVERLAP: usize = 200;
const BATCH: usize = 16;

/// Scores windows of cleaned and masked text for prompt injection.
pub trait Detector: Send {
    /// A score from 0 to 1 for each window.
    fn score(&mut self, windows: &[&str]) -> Result<Vec<f64>, DetectorError>;

    /// The score from which a window is a hit.
    fn threshold(&self) -> f64 {
        0.5
    }
}

/// Why a detector gave no scores. The text is then reported as not scanned, never as clean.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DetectorError {
    /// Its deadline passed.
    #[error("it did not answer in time")]
    TimedOut,
    /// Something else went wrong.
    #[error("{0}")]
    Failed(Inert),
}

/// Cuts the text of one source after another into windows, and has them scored.
pub(super) struct Layer {
    /// The mutex is never locked. It keeps a scan `Sync`, whatever the detector is.
    detector: Mutex<Box<dyn Detector>>,
    /// The text that is in no window yet, and its first line.
    open: (String, u64),
    waiting: Vec<(String, u64)>,
    /// The first line and the score of each window that is a hit.
    hits: Vec<(u64, f64)>,
    /// After a failure it is not asked again.
    failure: Option<DetectorError>,
}

impl Layer {
    pub(super) fn new(detector: Box<dyn Detector>) -> Self {
        Self {
            detector: Mutex::new(detector),
            open: (String::new(), 1),
            waiting: Vec::new(),
            hits: Vec::new(),
            failure: None,
        }
    }

    /// Takes the next text of a file.
    pub(super) fn push(&mut self, text: &str) {
        let (mut open, mut line_no) = std::mem::take(&mut self.open);
        open += text;
        let mut rest = open.as_str();
        while rest.len() > WINDOW {
            self.add(&rest[..rest.floor_char_boundary(WINDOW)], line_no);
            let (done, next) = rest.split_at(rest.floor_char_boundary(WINDOW - OVERLAP));
            line_no += done.matches('\n').count() as u64;
            rest = next;
        }
        self.open = (rest.to_owned(), line_no);
    }

    /// Takes an entry of a trace, all of whose windows stand on one line.
    pub(super) fn push_entry(&mut self, mut text: &str, line_no: u64) {
        while text.len() > WINDOW {
            self.add(&text[..text.floor_char_boundary(WINDOW)], line_no);
            text = &text[text.floor_char_boundary(WINDOW - OVERLAP)..];
        }
        self.add(text, line_no);
    }

    /// Ends a source, and gives its hits and the failure that left some of it unscored.
    pub(super) fn finish(&mut self) -> (Vec<(u64, f64)>, Option<DetectorError>) {
        let (rest, line_no) = std::mem::replace(&mut self.open, (String::new(), 1));
        self.add(&rest, line_no);
        self.score_waiting();
        (std::mem::take(&mut self.hits), self.failure.clone())
    }

    fn add(&mut self, window: &str, line_no: u64) {
        if !window.trim().is_empty() {
            self.waiting.push((window.to_owned(), line_no));
        }
        if self.waiting.len() == BATCH {
            self.score_waiting();
        }
    }

    fn score_waiting(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        if waiting.is_empty() || self.failure.is_some() {
            return;
        }
        let detector = self.detector.get_mut().unwrap_or_else(PoisonError::into_inner);
        match detector.score(&Vec::from_iter(waiting.iter().map(|(text, _)| text.as_str()))) {
            Ok(scores)
                if scores.len() == waiting.len()
                    && scores.iter().all(|it| (0.0..=1.0).contains(it)) =>
            {
                let scored = waiting.iter().map(|(_, line_no)| *line_no).zip(scores);
                self.hits.extend(scored.filter(|(_, score)| *score >= detector.threshold()));
            }
            Ok(_) => {
                self.failure = Some(DetectorError::Failed(one_line(
                    "it did not give a score from 0 to 1 for each window",
                )))
            }
            Err(error) => self.failure = Some(error),
        }
    }
}

impl std::fmt::Debug for Layer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Layer").finish_non_exhaustive()
    }
}
