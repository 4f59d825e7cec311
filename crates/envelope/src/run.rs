//! The record of one run.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ttyward_view::{Budget, Excerpt, Inert, Kept, Selection, Size, Stream, View};

use crate::{
    ChunkOrder, Containment, Evidence, Limits, Mode, Replies, Risk, RunId, SpawnFailure, Status,
    StoppedBy, StreamRecord,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum RunSchema {
    #[serde(rename = "ttyward.run/1")]
    V1,
}

/// What a run did. The child's words are only in the `text` of `stdout` and `stderr`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Envelope {
    /// The name and version of this format.
    schema: RunSchema,
    /// The run's identity.
    pub run_id: RunId,
    /// How far the output can be trusted.
    pub trust: Trust,
    /// Who observed the run.
    pub origin: Origin,
    /// Whether this record is complete.
    pub state: State,
    /// What was run.
    pub command: CommandRecord,
    /// How the output was connected.
    pub mode: Mode,
    /// When the run began.
    pub started_at: Timestamp,
    /// How long it took.
    pub duration_ms: u64,
    /// How it ended.
    pub status: Status,
    /// The view that the text is in.
    pub view: View,
    /// Standard output, or all output if the mode has one stream.
    pub stdout: StreamRecord,
    /// Standard error.
    pub stderr: StreamRecord,
    /// What was suspect.
    #[serde(flatten)]
    pub risk: Risk,
    /// How many secrets of each kind were masked, in the text and in the command.
    pub redactions: BTreeMap<String, u64>,
    /// What the store has of the run.
    pub evidence: Evidence,
    /// The limits in force, if the run was supervised.
    pub limits: Option<Limits>,
    /// The most bytes of text that both streams together may have here.
    pub budget_bytes: Option<u64>,
    /// Routine lines were folded in the text here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub brief: bool,
    /// How many bytes of text the caller got when the run ended, if ttyward gave it any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given_bytes: Option<u64>,
    /// Which descendants a stop could reach, if a child was started.
    pub containment: Option<Containment>,
    /// The order in which output was read.
    pub order: ChunkOrder,
    /// The decision that authorised the run. It says nothing of the output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision_id: Option<String>,
    /// The last size of the terminal, or that of the screen view.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    /// The replies that a child on a terminal was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replies: Option<Replies>,
    /// The child's process id, on the machine where it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    /// What a bundle said of the run, if it came in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged: Option<MergedFrom>,
}

/// What a bundle said of a run. Nothing vouches for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MergedFrom {
    /// The name of the bundle's source.
    pub source: Inert,
    /// Who is said to have observed the run.
    pub origin: Origin,
    /// How it is said to have ended.
    pub status: Status,
}

impl MergedFrom {
    /// What `source` says.
    pub fn new(source: Inert, origin: Origin, status: Status) -> Self {
        Self { source, origin, status }
    }
}

/// How far output can be trusted. Nothing raises it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trust {
    /// It is what a program printed, and no more.
    #[default]
    Untrusted,
}

/// Who observed a run. Only the supervisor observes a status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// ttyward ran the command itself.
    Supervisor,
    /// A sandbox left the record in a folder.
    Spool,
    /// An agent client ran the tool, and its hook passed on the output.
    Hook,
    /// An MCP server behind the proxy sent it.
    Proxy,
    /// Another store had it, and a bundle brought it.
    Bundle,
}

/// Whether a run's record is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// The run is going on.
    Running,
    /// The record is complete.
    Finished,
    /// The supervisor died before it could complete the record.
    Incomplete,
}

/// A command, in the line view and as far as the privacy policy allows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CommandRecord {
    /// The program and its arguments.
    pub argv: Vec<Inert>,
    /// The file that the program's name led to.
    pub executable: Option<Inert>,
    /// The working folder.
    pub cwd: Option<Inert>,
    /// The command was longer than a limit, and its end is missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

impl Envelope {
    /// The record of a run that has just begun.
    pub fn new(
        run_id: RunId,
        origin: Origin,
        command: CommandRecord,
        started_at: Timestamp,
    ) -> Self {
        Self {
            schema: RunSchema::V1,
            run_id,
            trust: Trust::Untrusted,
            origin,
            state: State::Running,
            command,
            mode: Mode::default(),
            started_at,
            duration_ms: 0,
            status: Status::default(),
            view: View::default(),
            stdout: StreamRecord::default(),
            stderr: StreamRecord::default(),
            risk: Risk::default(),
            redactions: BTreeMap::new(),
            evidence: Evidence::default(),
            limits: None,
            budget_bytes: None,
            brief: false,
            given_bytes: None,
            containment: None,
            order: ChunkOrder::default(),
            decision_id: None,
            size: None,
            replies: None,
            pid: None,
            merged: None,
        }
    }

    /// Gives both streams the lines of `text` that `selection` chooses within `budget`.
    pub fn select_text(&mut self, text: &[Kept; 2], budget: Budget, selection: &Selection) {
        let excerpts = selection.excerpts(text.each_ref(), budget, &self.risk.findings);
        self.set_text(excerpts, budget, selection);
    }

    /// Gives both streams the excerpts that `selection` chose within `budget`.
    pub fn set_text(
        &mut self,
        [stdout, stderr]: [Excerpt; 2],
        budget: Budget,
        selection: &Selection,
    ) {
        let stored = self.evidence.text == crate::Availability::Kept;
        self.stdout.set_excerpt(stdout, stored);
        self.stderr.set_excerpt(stderr, stored);
        self.budget_bytes = budget.bytes().map(|bytes| bytes as u64);
        self.brief = selection.is_brief();
    }

    /// The status that was seen here, or for a merged run the one that its source claims.
    pub fn reported_status(&self) -> &Status {
        self.merged.as_ref().map_or(&self.status, |merged| &merged.status)
    }

    /// How many bytes were read from both streams.
    pub fn printed_bytes(&self) -> u64 {
        self.stdout.observed_bytes.saturating_add(self.stderr.observed_bytes)
    }

    /// The streams that a reader would look at: stdout, and stderr if it had any bytes.
    pub fn used_streams(&self) -> &'static [Stream] {
        if self.stderr.observed_bytes > 0 { &Stream::BOTH } else { &[Stream::Stdout] }
    }

    /// One of the two streams.
    pub fn stream(&self, stream: Stream) -> &StreamRecord {
        match stream {
            Stream::Stdout => &self.stdout,
            Stream::Stderr => &self.stderr,
        }
    }

    /// One of the two streams, to fill in.
    pub fn stream_mut(&mut self, stream: Stream) -> &mut StreamRecord {
        match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        }
    }

    /// The code that a wrapper should exit with: the child's, 128 plus its signal, 124 after a
    /// limit, 126 or 127 if it could not start, and otherwise 125. It is 0 only after a success.
    pub fn exit_code(&self) -> u8 {
        let Status { exit_code, signal, stopped_by, spawn_failure, interrupted_by, .. } =
            self.status;
        let code = match (spawn_failure, stopped_by) {
            (Some(SpawnFailure::NotFound), _) => Some(127),
            (Some(SpawnFailure::NotExecutable), _) => Some(126),
            (Some(SpawnFailure::Setup), _) => None,
            (None, None) => exit_code.or(signal.map(|signal| 128 + signal)),
            (None, Some(StoppedBy::Cancelled)) => interrupted_by
                .or(signal)
                .map(|signal| 128 + signal)
                .or(exit_code.filter(|&code| code != 0)),
            (None, Some(_)) => Some(124),
        };
        code.and_then(|code| u8::try_from(code).ok()).unwrap_or(125)
    }
}
