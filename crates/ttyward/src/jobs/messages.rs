//! What a job's host is asked and answers, each as one line of JSON.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ttyward_envelope::{Envelope, RunId, State, Status};
use ttyward_view::{Budget, Inert, Marker, one_line};

use crate::Terminal;

const MAX_LINE: u64 = 256 << 20;
const LONGEST_COMMAND: usize = 200;

/// Something for a job to do, and how to answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// What to do.
    pub action: Action,
    /// Match and give only what has come since the last answer.
    pub only_new: bool,
    /// Whether routine lines are folded, if not as the job was started.
    pub brief: Option<bool>,
}

/// What a job can be asked to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Action {
    /// Type text and then keys, and let the screen settle.
    Send {
        /// It is typed as it is.
        text: String,
        /// Names of [keys](crate::Key).
        keys: Vec<String>,
    },
    /// Wait for one of these, or else for a settled screen.
    Wait {
        /// Text to appear.
        text: Option<String>,
        /// A regular expression to match.
        pattern: Option<String>,
        /// The program's end.
        exit: bool,
        /// The longest to wait.
        timeout: Duration,
    },
    /// Only answer.
    Snapshot,
    /// Stop the program.
    Stop,
}

/// What a job answers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// The job's id, which is its run's.
    pub terminal: RunId,
    /// A frame, for a model or a person.
    pub text: String,
    /// The program has ended.
    pub ended: bool,
    /// How it ended.
    pub status: Option<Status>,
    /// Whether a wait was met.
    pub met: Option<bool>,
}

/// A line of the list of jobs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobStatus {
    /// The job's id.
    pub terminal: RunId,
    /// Its command, masked, on one line.
    pub command: Inert,
    /// How long ago it started.
    pub age_ms: u64,
    /// How it stands, in words such as `still running` or `exit 1`.
    pub state: String,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    Request(Request),
    Status,
}

/// What later calls need to know of a job that has ended. Its text is in the store.
#[derive(Serialize, Deserialize)]
pub(super) struct Ending {
    pub(super) unread: Vec<std::ops::Range<u64>>,
    pub(super) budget_bytes: Option<usize>,
}

impl Request {
    /// A request that is answered with the whole screen.
    pub fn new(action: Action) -> Self {
        Self { action, only_new: false, brief: None }
    }
}

impl Answer {
    pub(super) fn of(run: &Envelope, text: String, met: Option<bool>) -> Self {
        let ended = run.state != State::Running;
        Self {
            terminal: run.run_id.clone(),
            text,
            ended,
            status: ended.then(|| run.status.clone()),
            met,
        }
    }
}

impl JobStatus {
    /// How `terminal` stands now.
    pub fn of(terminal: &Terminal) -> Self {
        let run = terminal.output_so_far(Budget::Bytes(0));
        let words = Vec::from_iter(run.command.argv.iter().map(Inert::as_str));
        let words = match words[..] {
            ["/bin/bash" | "/bin/sh", "-c", line] => line.to_owned(),
            _ => words.join(" "),
        };
        let command = Marker::clip(&words.replace(['\n', '\t'], " "), LONGEST_COMMAND);
        let reason = run.stop_reason().map(|reason| format!(", {reason}")).unwrap_or_default();
        Self {
            command: Inert::validate(command).unwrap_or_else(|_| one_line(&words)),
            age_ms: crate::run::recorder::age_ms(&run),
            state: run.outcome() + &reason,
            terminal: run.run_id,
        }
    }

    /// The jobs as lines of text.
    pub fn table(jobs: &[Self]) -> String {
        let line = |job: &Self| {
            format!("{}  {}s  {}  {}\n", job.terminal, job.age_ms / 1000, job.state, job.command)
        };
        if jobs.is_empty() {
            "no terminal is open\n".to_owned()
        } else {
            jobs.iter().map(line).collect()
        }
    }
}

pub(super) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// `None` means that the other end has gone.
pub(super) fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<Option<T>> {
    let mut line = String::new();
    from.take(MAX_LINE).read_line(&mut line)?;
    Ok(line.ends_with('\n').then(|| serde_json::from_str(&line)).transpose()?)
}
