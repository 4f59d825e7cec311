//! What a run yields: chunks while it lasts, and an outcome at its end.

use std::fmt;
use std::time::Duration;

use ttyward_envelope::{ChunkOrder, Containment, End, Status, Stream};

use crate::Retained;

/// The bytes of one read from the child. It may end inside a character or a sequence.
#[derive(Clone)]
pub struct Chunk {
    /// Where the bytes came from.
    pub stream: Stream,
    pub(crate) bytes: Box<[u8]>,
}

impl Chunk {
    /// The most bytes in one chunk.
    pub const MAX_BYTES: usize = 64 << 10;

    /// The bytes exactly as the child wrote them. Never empty.
    pub fn untrusted_bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut chunk = f.debug_struct("Chunk");
        chunk.field("stream", &self.stream).field("len", &self.bytes.len()).finish()
    }
}

/// Everything that the supervisor saw of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How the child ended, as far as that was seen.
    pub status: Status,
    /// The child's process id, if it is known.
    pub pid: Option<u32>,
    /// From the start until the child's exit, or until the run ended without one.
    pub duration: Duration,
    /// Which descendants a stop could reach.
    pub containment: Containment,
    /// The order in which output was read.
    pub order: ChunkOrder,
    /// The first signal that this process received and forwarded.
    pub interrupted_by: Option<i32>,
    /// Standard output, or both streams if they were merged or under a pty.
    pub stdout: Captured,
    /// Standard error. Empty, and at its end, if the streams were merged or under a pty.
    pub stderr: Captured,
}

/// What was read from one stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Captured {
    /// The number of bytes read.
    pub observed_bytes: u64,
    /// Whether the stream was read to its end.
    pub end: End,
    /// The SHA-256 of all the bytes read, in lower-case hex.
    pub sha256: String,
    /// The bytes that were kept.
    pub retained: Retained,
}
