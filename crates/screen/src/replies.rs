//! Replies to queries. Each has a fixed form, so nothing that the child wrote comes back to it.

use std::fmt;

/// The most replies that wait to be taken.
const MAX_WAITING: usize = 256;

/// A query that can be answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Query {
    /// `CSI 6 n`: where the cursor is.
    CursorPosition,
    /// `CSI c` and `CSI > c`: what kind of terminal this is.
    DeviceAttributes,
    /// `CSI 5 n`: whether the terminal is well.
    Status,
    /// `CSI 18 t`: how large the screen is.
    Size,
}

impl Query {
    /// The queries that programs commonly wait on.
    pub const USUAL: [Self; 3] = [Self::CursorPosition, Self::DeviceAttributes, Self::Status];

    /// Its name, such as `cursor_position`.
    pub fn name(self) -> &'static str {
        match self {
            Self::CursorPosition => "cursor_position",
            Self::DeviceAttributes => "device_attributes",
            Self::Status => "status",
            Self::Size => "size",
        }
    }
}

/// An answer for the child's input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// What it answers.
    pub query: Query,
    /// The sequence to send.
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Replies {
    pub(crate) allowed: Vec<Query>,
    waiting: Vec<Reply>,
    dropped: u64,
}

impl Replies {
    pub(crate) fn answer(&mut self, query: Query, body: fmt::Arguments<'_>) {
        match self.waiting.len() {
            _ if !self.allowed.contains(&query) => {}
            MAX_WAITING => self.dropped += 1,
            _ => self.waiting.push(Reply { query, bytes: format!("\x1b[{body}").into_bytes() }),
        }
    }

    pub(crate) fn take(&mut self) -> (Vec<Reply>, u64) {
        (std::mem::take(&mut self.waiting), std::mem::take(&mut self.dropped))
    }
}
