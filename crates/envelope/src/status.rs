//! What the supervisor saw of a child.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use ttyward_view::{Inert, Stream};

/// How a run ended. Each field is a separate fact.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    /// The child's exit code, if the supervisor saw it exit.
    pub exit_code: Option<i32>,
    /// The signal that ended the child, if the supervisor saw one.
    pub signal: Option<i32>,
    /// That signal's name on the system where it ran, such as `SIGSEGV`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal_name: Option<String>,
    /// Why the supervisor ended the run early.
    pub stopped_by: Option<StoppedBy>,
    /// Why the child could not start, in words.
    pub spawn_error: Option<Inert>,
    /// Why the child could not start, as a kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spawn_failure: Option<SpawnFailure>,
    /// The supervisor returned while the child was still running.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub left_running: bool,
    /// The exit code that someone other than the supervisor reported. Nothing vouches for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claimed_exit_code: Option<i32>,
    /// The signal to ttyward that cancelled the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrupted_by: Option<i32>,
}

impl Status {
    /// Whether the child was seen to exit with 0 before anything stopped it.
    pub fn success(&self) -> bool {
        self.exit_code == Some(0) && self.stopped_by.is_none()
    }
}

/// Why the supervisor ended a run early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StoppedBy {
    /// It ran too long.
    Timeout,
    /// It printed nothing for too long.
    IdleTimeout,
    /// It printed too much.
    OutputLimit,
    /// It printed too fast.
    RateLimit,
    /// The caller asked, or ttyward got a signal.
    Cancelled,
}

/// Why a child could not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SpawnFailure {
    /// There is no such program.
    NotFound,
    /// The program exists and cannot be executed.
    NotExecutable,
    /// Something around the program failed: its folder, its input, a pipe.
    Setup,
}

/// How a stream ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum End {
    /// Every writer closed it.
    Eof,
    /// Reading stopped while it was open, so its count and digest are partial.
    Cutoff,
}

/// How the child's output was connected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// One pipe for each stream.
    #[default]
    Pipes,
    /// One pipe for both streams, reported as `stdout`.
    Merged,
    /// A terminal, whose output is reported as `stdout`.
    Pty,
}

/// The replies to a child's queries on a terminal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Replies {
    /// How many were sent, by the name of the query.
    pub sent: std::collections::BTreeMap<String, u64>,
    /// How many were allowed and not sent, as they came too fast.
    pub dropped: u64,
}

/// Which of the child's descendants a stop could reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Containment {
    /// Those that stayed in its process group.
    ProcessGroup,
    /// All of them, in any group or session.
    Tree,
}

/// The order in which output was read, which may differ from the order in which it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChunkOrder {
    /// The first stretches of output. Neighbours are from different streams.
    pub chunks: Vec<Observed>,
    /// There were more stretches than the list holds.
    pub truncated: bool,
}

/// Bytes read from one stream with none from the other between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Observed {
    /// Where they came from.
    pub stream: Stream,
    /// How many there were.
    pub bytes: u64,
}

impl ChunkOrder {
    /// The most stretches that are listed.
    pub const MAX_CHUNKS: usize = 32;

    /// Notes that `bytes` were just read from `stream`.
    pub fn record(&mut self, stream: Stream, bytes: u64) {
        let full = self.chunks.len() == Self::MAX_CHUNKS;
        match self.chunks.last_mut() {
            Some(last) if last.stream == stream && !self.truncated => last.bytes += bytes,
            _ if full => self.truncated = true,
            _ => self.chunks.push(Observed { stream, bytes }),
        }
    }
}
