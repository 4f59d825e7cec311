//! What the parser reports.

use std::fmt;

use crate::Params;

/// A half-open range of input bytes, counted from the start of the stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The first byte.
    pub start: u64,
    /// One past the last byte.
    pub end: u64,
}

impl Span {
    /// The span of `len` bytes from `start`.
    #[inline]
    pub fn at(start: u64, len: usize) -> Self {
        Self { start, end: start + len as u64 }
    }

    /// How many bytes it covers.
    #[inline]
    pub fn len(self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    /// Whether it covers nothing.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The smallest span that covers both.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// One piece of the input. Its `Debug` form shows no content.
///
/// The list is closed: every byte of any input falls under one of these.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// Characters, among which the only controls are tab and LF.
    Text(&'a str),
    /// Any other C0 control, or DEL.
    Control(u8),
    /// A character from U+0080 to U+009F that opened no sequence.
    C1(u8),
    /// A byte that is no part of a character and opened no sequence.
    Invalid(u8),
    /// An escape sequence that reached its final byte.
    Esc(Esc<'a>),
    /// A control sequence that reached its final byte.
    Csi(Csi<'a>),
    /// A control string, terminated or not.
    String(ControlString<'a>),
    /// An escape or control sequence that was cancelled or cut short.
    Malformed,
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text(_) => "Text",
            Self::Control(_) => "Control",
            Self::C1(_) => "C1",
            Self::Invalid(_) => "Invalid",
            Self::Esc(_) => "Esc",
            Self::Csi(_) => "Csi",
            Self::String(_) => "String",
            Self::Malformed => "Malformed",
        })
    }
}

/// ESC, intermediates and a final byte.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Esc<'a> {
    /// Bytes from 0x20 to 0x2f.
    pub intermediates: &'a [u8],
    /// The byte that names the function.
    pub final_byte: u8,
    /// It held a control or was too long.
    pub malformed: bool,
}

impl fmt::Debug for Esc<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Esc").finish_non_exhaustive()
    }
}

/// CSI, parameters, intermediates and a final byte.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Csi<'a> {
    /// The bytes between the introducer and the final byte, without any controls.
    pub body: &'a [u8],
    /// The byte that names the function.
    pub final_byte: u8,
    /// It held a control or a misplaced parameter, or was too long.
    pub malformed: bool,
    /// It held a misplaced parameter, so a terminal does not act on it.
    pub ignored: bool,
    /// A C1 code opened it, which many terminals print or skip.
    pub by_c1: bool,
}

impl fmt::Debug for Csi<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Csi").finish_non_exhaustive()
    }
}

impl<'a> Csi<'a> {
    /// The private marker that leads the parameters: one of `<`, `=`, `>` and `?`.
    #[inline]
    pub fn marker(&self) -> Option<u8> {
        self.body.first().copied().filter(|byte| (b'<'..=b'?').contains(byte))
    }

    /// The bytes from 0x20 to 0x2f before the final byte.
    #[inline]
    pub fn intermediates(&self) -> &'a [u8] {
        &self.body[self.params_end()..]
    }

    /// Whether it is a standard function: no marker, no intermediates, nothing misplaced.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.ignored && self.marker().is_none() && self.intermediates().is_empty()
    }

    /// The parameters, parsed as they are read.
    #[inline]
    pub fn params(&self) -> Params<'a> {
        Params::new(&self.body[usize::from(self.marker().is_some())..self.params_end()])
    }

    /// The first parameter, or 0 if there is none.
    #[inline]
    pub fn first(&self) -> u16 {
        self.params().next().map_or(0, |param| param.value())
    }

    #[inline]
    fn params_end(&self) -> usize {
        self.body.iter().rposition(|&byte| byte >= 0x30).map_or(0, |last| last + 1)
    }
}

/// OSC, DCS, APC, PM or SOS, with its payload.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ControlString<'a> {
    /// Which introducer opened it.
    pub kind: StringKind,
    /// The first [`MAX_PAYLOAD`](crate::MAX_PAYLOAD) bytes of the payload.
    pub payload: &'a [u8],
    /// Where the kept payload lies in the input.
    pub payload_span: Span,
    /// The size of the whole payload.
    pub payload_len: u64,
    /// It ended at ST, or as an OSC or a [time stamp](Self::is_time_stamp) at BEL.
    pub terminated: bool,
    /// A C1 code opened it, which many terminals print or skip.
    pub by_c1: bool,
    /// `ESC k` opened it, as the window's name in screen and tmux. Its kind is then APC, which
    /// those two also take for a title.
    pub window_name: bool,
}

impl fmt::Debug for ControlString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ControlString").finish_non_exhaustive()
    }
}

impl<'a> ControlString<'a> {
    /// Whether it is the APC with which Buildkite stamps a line, such as `bk;t=1700000000123`.
    pub fn is_time_stamp(&self) -> bool {
        self.kind == StringKind::Apc && !self.window_name && is_time_stamp(self.payload)
    }

    /// The number and the rest of an OSC's payload.
    pub fn osc(&self) -> Option<(u16, &'a [u8])> {
        if self.kind != StringKind::Osc {
            return None;
        }
        // Terminals skip controls here, so they must not hide the number from us.
        let mut number = None;
        let mut rest = self.payload;
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match byte {
                b';' => break,
                b'0'..=b'9' => number = Some(crate::params::push_digit(number.unwrap_or(0), byte)),
                0..0x20 => {}
                _ => return None,
            }
        }
        Some((number?, rest))
    }
}

/// The most bytes in the payload of a time stamp.
pub(crate) const MAX_TIME_STAMP: usize = 48;

/// `bk`, and then a time, a difference in time, or both.
pub(crate) fn is_time_stamp(payload: &[u8]) -> bool {
    let is_field = |field: &[u8]| {
        let number = field.strip_prefix(b"t=").or_else(|| field.strip_prefix(b"dt="));
        number.is_some_and(|digits| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
    };
    let fields = payload.strip_prefix(b"bk;").filter(|_| payload.len() <= MAX_TIME_STAMP);
    fields.is_some_and(|fields| fields.split(|&byte| byte == b';').all(is_field))
}

/// The five kinds of control string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringKind {
    /// Operating system command.
    Osc,
    /// Device control string.
    Dcs,
    /// Application program command.
    Apc,
    /// Privacy message.
    Pm,
    /// Start of string.
    Sos,
}

impl StringKind {
    /// The kind's mnemonic, such as `OSC`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Osc => "OSC",
            Self::Dcs => "DCS",
            Self::Apc => "APC",
            Self::Pm => "PM",
            Self::Sos => "SOS",
        }
    }

    pub(crate) fn opened_by(final_byte: u8) -> Option<Self> {
        Some(match final_byte {
            b']' => Self::Osc,
            b'P' => Self::Dcs,
            b'_' | b'k' => Self::Apc,
            b'^' => Self::Pm,
            b'X' => Self::Sos,
            _ => return None,
        })
    }
}
