//! The records of ttyward.

mod limits;
mod status;

pub use limits::{Limits, OnLimit};
pub use status::{ChunkOrder, Containment, End, Mode, Observed, SpawnFailure, Status, StoppedBy};
pub use stream::Stream;

mod stream {
    /// One of a child's two output streams.
    #[derive(
        Clone,
        Copy,
        Debug,
        PartialEq,
        Eq,
        Hash,
        PartialOrd,
        Ord,
        serde::Serialize,
        serde::Deserialize,
        schemars::JsonSchema,
    )]
    #[serde(rename_all = "snake_case")]
    pub enum Stream {
        /// Standard output.
        Stdout,
        /// Standard error.
        Stderr,
    }
}
