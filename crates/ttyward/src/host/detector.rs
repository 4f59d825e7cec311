//! A detector that is another program, which speaks JSON Lines.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use ttyward_core::{CommandLine, Detector, DetectorError, ScanConfig, units};
use ttyward_view::one_line;

const LONGEST_ANSWER: u64 = 64 << 10;

/// A program that gets `{"id": 0, "text": "…"}` on each line, and answers each with
/// `{"id": 0, "score": 0.9}`. It starts when it is first needed.
#[derive(Clone, Debug)]
pub struct DetectorProgram {
    words: Vec<String>,
    timeout: Duration,
    threshold: f64,
}

struct Running {
    program: DetectorProgram,
    started: Option<Started>,
    next_id: usize,
}

struct Started {
    child: std::process::Child,
    questions: Sender<String>,
    answers: Receiver<String>,
}

#[derive(Deserialize)]
struct Answer {
    id: Option<usize>,
    score: f64,
}

impl DetectorProgram {
    pub(super) fn configured(table: &ScanConfig) -> Result<Option<Self>, String> {
        let words = match &table.detector {
            Some(CommandLine::Line(line)) => shlex::split(line).unwrap_or_default(),
            Some(CommandLine::Words(words)) => words.clone(),
            _ => return Ok(None),
        };
        let timeout = units::time(table.detector_timeout.as_deref().unwrap_or("60s"));
        let timeout = timeout.map_err(|error| format!("`detector_timeout`: {error}"))?;
        let threshold = table.detector_threshold.unwrap_or(0.5);
        if words.is_empty() {
            return Err("`detector` names no program".into());
        } else if !(0.0..=1.0).contains(&threshold) {
            return Err("`detector_threshold` must be from 0 to 1".into());
        }
        Ok(Some(Self { words, timeout, threshold }))
    }

    /// The program as a detector. Dropping that ends it.
    pub fn detector(&self) -> impl Detector + use<> {
        Running { program: self.clone(), started: None, next_id: 0 }
    }

    /// Threads do the reading and the writing, since either may block for good.
    fn start(&self) -> std::io::Result<Started> {
        let mut command = Command::new(&self.words[0]);
        let mut child = command
            .args(&self.words[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let ((questions, asked), (answered, answers)) =
            (mpsc::channel::<String>(), mpsc::sync_channel(0));
        if let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) {
            thread::Builder::new().spawn(move || {
                asked.iter().try_for_each(|line| stdin.write_all(line.as_bytes()))
            })?;
            thread::Builder::new().spawn(move || {
                let mut stdout = BufReader::new(stdout);
                let next = || {
                    let mut line = String::new();
                    (stdout.by_ref().take(LONGEST_ANSWER).read_line(&mut line).ok()? > 0)
                        .then_some(line)
                };
                std::iter::from_fn(next).try_for_each(|line| answered.send(line))
            })?;
        }
        Ok(Started { child, questions, answers })
    }
}

impl Detector for Running {
    fn threshold(&self) -> f64 {
        self.program.threshold
    }

    fn score(&mut self, windows: &[&str]) -> Result<Vec<f64>, DetectorError> {
        let failed = |why: String| DetectorError::Failed(one_line(why));
        let started = match &mut self.started {
            Some(started) => started,
            none => none.insert(
                self.program
                    .start()
                    .map_err(|error| failed(format!("it could not start: {error}")))?,
            ),
        };
        let (began, first) = (Instant::now(), self.next_id);
        self.next_id += windows.len();
        for (id, text) in (first..).zip(windows) {
            _ = started
                .questions
                .send(format!("{}\n", serde_json::json!({"id": id, "text": text})));
        }
        let next_score = |id: usize| {
            let line =
                started.answers.recv_timeout(self.program.timeout.saturating_sub(began.elapsed()));
            let line = line.map_err(|error| match error {
                RecvTimeoutError::Timeout => DetectorError::TimedOut,
                RecvTimeoutError::Disconnected => failed("it ended before it had answered".into()),
            })?;
            let answer = serde_json::from_str::<Answer>(&line)
                .ok()
                .filter(|it| it.id.is_none_or(|it| it == id));
            answer
                .map(|it| it.score)
                .ok_or_else(|| failed("it did not answer with the next id and a score".into()))
        };
        (first..self.next_id).map(next_score).collect()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
