//! What the child reads.

use std::fmt;
use std::path::PathBuf;

/// What the child reads. It is never given our terminal's descriptor, which it could write to.
///
/// Under a pty the input is typed, and followed by the EOF character.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stdin {
    /// The null device: a prompt sees the end of input at once. Under a pty, nothing is typed.
    #[default]
    Null,
    /// A file, FIFO or device. A relative path is taken from our folder, not the child's.
    File(PathBuf),
    /// These bytes, then the end of input.
    Bytes(Vec<u8>),
    /// Our own stdin.
    Forward,
}

impl fmt::Debug for Stdin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("Null"),
            Self::File(path) => f.debug_tuple("File").field(path).finish(),
            Self::Bytes(bytes) => write!(f, "Bytes({} bytes)", bytes.len()),
            Self::Forward => f.write_str("Forward"),
        }
    }
}
