//! Bounds on text: what is kept of a stream, and what a reader gets of that.

mod cut;
mod errors;
mod excerpt;
mod keeper;
mod kept;
mod search;

pub use excerpt::{Excerpt, Focus, Omitted};
pub use keeper::Keeper;
pub use kept::Kept;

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
        let errors = stderr.excerpt(
            Self::Bytes((total / 5 * 2).max(total.saturating_sub(stdout.full_size()))),
            focus,
        );
        (stdout.excerpt(Self::Bytes(total - errors.text.len()), focus), errors)
    }

    /// How many bytes of whole lines from the start of a stream may be shown before its size is
    /// known: every excerpt under [`share`](Self::share) begins with them, if they were kept.
    #[doc(hidden)]
    pub fn assured_head(self) -> usize {
        self.bytes()
            .map_or(usize::MAX, |total| (total / 5 * 2).saturating_sub(excerpt::LONGEST_MARKER) / 4)
    }
}
