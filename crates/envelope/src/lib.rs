//! The records of ttyward: what a run did, in fields that its output cannot forge.
//!
//! Each record serialises to the JSON that the CLI prints, and has a JSON Schema. This crate does
//! no I/O.
//!
//! ```
//! use ttyward_envelope::{CommandRecord, Envelope, Origin, RunId};
//!
//! let id: RunId = "7f3a9c21d4e8".parse()?;
//! let run = Envelope::new(id, Origin::Supervisor, CommandRecord::default(), jiff::Timestamp::UNIX_EPOCH);
//! assert!(run.frame().to_string().starts_with("⟦run 7f3a9c21d4e8: untrusted output⟧\n"));
//! # Ok::<(), ttyward_envelope::InvalidId>(())
//! ```

#![forbid(unsafe_code)]

mod claim;
mod decision;
mod evidence;
mod frame;
mod id;
mod limits;
mod message;
mod run;
mod scan;
mod status;
mod text;
mod trace;

pub use claim::{Check, Citation, Claim};
pub use decision::{Channel, Decision, Ruling, Verdict};
pub use evidence::{Availability, Evidence, EvidenceFailure, RawGap};
pub use frame::{Frame, counted};
pub use id::{InvalidId, RunId};
pub use jiff::Timestamp;
pub use limits::{Limits, OnLimit};
pub use message::{Delivery, Message};
pub use run::{CommandRecord, Envelope, MergedFrom, Origin, State, Trust};
pub use scan::{Cause, Disguise, Hit, Note, ScanReport};
pub use status::{
    ChunkOrder, Containment, End, Mode, Observed, Replies, SpawnFailure, Status, StoppedBy,
};
pub use text::{Risk, StreamRecord, TextRecord};
pub use trace::{Author, EntryKind, RawEntry, TraceEntry};
pub use ttyward_view::Stream;

/// The time now. A clock past the year 9999 reads as 1970, at which nothing that is stored expires.
pub fn now() -> Timestamp {
    Timestamp::try_from(std::time::SystemTime::now()).unwrap_or(Timestamp::UNIX_EPOCH)
}
