//! Bounds on text: what is kept of a stream, and what a reader gets of that.

mod assemble;
mod cut;
mod cuts;
mod keeper;
mod kept;
mod live;
mod search;
mod select;

pub use assemble::Focus;
pub use cuts::{Excerpt, Omitted, OmittedReason};
pub use keeper::Keeper;
pub use kept::Kept;
pub use live::LiveHead;
pub use select::{Baseline, Selection};

/// The most bytes of text that a reader gets, markers included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// All that was kept.
    Unlimited,
    /// At most this many bytes.
    Bytes(usize),
}

impl Default for Budget {
    fn default() -> Self {
        Self::Bytes(24 * 1024)
    }
}

impl Budget {
    /// The limit, if there is one.
    pub fn bytes(self) -> Option<usize> {
        match self {
            Self::Unlimited => None,
            Self::Bytes(bytes) => Some(bytes),
        }
    }

    /// Cuts stdout and stderr to this budget together. stderr is sure of two fifths, and what one
    /// stream leaves unused goes to the other.
    pub fn share(self, stdout: &Kept, stderr: &Kept, focus: Focus) -> (Excerpt, Excerpt) {
        let Self::Bytes(total) = self else {
            return (stdout.excerpt(self, focus), stderr.excerpt(self, focus));
        };
        let errors =
            stderr.excerpt(Self::Bytes(Self::stderr_share(total, stdout.full_size())), focus);
        (stdout.excerpt(Self::Bytes(total - errors.text.len()), focus), errors)
    }

    /// How much of `total` stderr may use, if stdout wants this much.
    fn stderr_share(total: usize, stdout_wants: usize) -> usize {
        (total / 5 * 2).max(total.saturating_sub(stdout_wants))
    }
}
