//! Decoding, and the short cuts that spare common input the state machine.

use crate::machine::{Machine, Unit};
use crate::text::Vectors;
use crate::{Event, Span, whole_sequence};

/// Which bytes open a sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// ESC does. C1 codes are common in mis-decoded text, so C1 CSI does only before a digit or
    /// `?`, and C1 OSC only before digits and `;`.
    #[default]
    Modern,
    /// ESC and every C1 code do, as in an 8-bit terminal.
    EightBit,
    /// None does: ESC is a control like any other.
    Flat,
}

/// Turns a stream of bytes into [`Event`]s.
#[derive(Clone, Default)]
pub struct Parser {
    machine: Machine,
    /// The start of a character whose other bytes have not come yet.
    partial: [u8; 4],
    partial_len: usize,
    vectors: Vectors,
}

impl std::fmt::Debug for Parser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parser").finish_non_exhaustive()
    }
}

impl Parser {
    /// A parser at the start of a stream.
    pub fn new(syntax: Syntax) -> Self {
        Self { machine: Machine::new(syntax), ..Self::default() }
    }

    /// Reads the next bytes of a UTF-8 stream.
    pub fn feed(&mut self, bytes: &[u8], sink: &mut impl FnMut(Event<'_>, Span)) {
        let mut rest = self.complete_partial(bytes, sink);
        while !rest.is_empty() {
            let error = match simdutf8::compat::from_utf8(rest) {
                Ok(text) => return self.feed_str(text, sink),
                Err(error) => error,
            };
            let (valid, after) = rest.split_at(error.valid_up_to());
            self.feed_str(simdutf8::basic::from_utf8(valid).unwrap_or_default(), sink);
            let Some(invalid) = error.error_len() else {
                self.partial[..after.len()].copy_from_slice(after);
                self.partial_len = after.len();
                return;
            };
            after[..invalid].iter().for_each(|&byte| self.feed_invalid(byte, sink));
            rest = &after[invalid..];
        }
    }

    /// Reads a character that the caller decoded from `source_len` bytes of another encoding.
    pub fn feed_char(
        &mut self,
        c: char,
        source_len: usize,
        sink: &mut impl FnMut(Event<'_>, Span),
    ) {
        self.machine.step(Unit::Char(c), source_len, sink);
    }

    /// Reads a byte that the caller could not decode.
    pub fn feed_invalid(&mut self, byte: u8, sink: &mut impl FnMut(Event<'_>, Span)) {
        self.machine.step(Unit::Byte(byte), 1, sink);
    }

    /// Moves past `len` bytes of whole events that the caller read by itself, while the parser was
    /// not [open](Self::is_open).
    pub fn skip(&mut self, len: usize) {
        self.machine.skip(len);
    }

    /// Ends the stream, and reports whatever was still open.
    pub fn finish(&mut self, sink: &mut impl FnMut(Event<'_>, Span)) {
        self.abandon_partial(sink);
        self.machine.finish(sink);
    }

    /// How many bytes of input have been reported in events.
    pub fn reported(&self) -> u64 {
        self.machine.reported()
    }

    /// Whether the input so far stops inside a sequence or a character.
    pub fn is_open(&self) -> bool {
        self.partial_len > 0 || !self.machine.in_ground()
    }

    fn complete_partial<'a>(
        &mut self,
        mut bytes: &'a [u8],
        sink: &mut impl FnMut(Event<'_>, Span),
    ) -> &'a [u8] {
        while self.partial_len > 0
            && let Some((&byte, rest)) = bytes.split_first()
        {
            self.partial[self.partial_len] = byte;
            let candidate = self.partial;
            match str::from_utf8(&candidate[..=self.partial_len]) {
                Ok(text) => {
                    self.partial_len = 0;
                    self.feed_str(text, sink);
                }
                Err(error) if error.error_len().is_none() => self.partial_len += 1,
                Err(_) => {
                    self.abandon_partial(sink);
                    break;
                }
            }
            bytes = rest;
        }
        bytes
    }

    fn abandon_partial(&mut self, sink: &mut impl FnMut(Event<'_>, Span)) {
        let (partial, len) = (self.partial, std::mem::take(&mut self.partial_len));
        partial[..len].iter().for_each(|&byte| self.feed_invalid(byte, sink));
    }

    fn feed_str(&mut self, mut text: &str, sink: &mut impl FnMut(Event<'_>, Span)) {
        while let Some(c) = text.chars().next() {
            let whole = if self.machine.in_ground() { self.whole_event(text) } else { None };
            let len = match whole {
                Some((event, len)) => {
                    sink(event, self.machine.skip(len));
                    len
                }
                None => {
                    self.machine.step(Unit::Char(c), c.len_utf8(), sink);
                    c.len_utf8()
                }
            };
            text = &text[len..];
        }
    }

    /// The run of text or the common sequence that `text` starts with, and its length.
    #[inline]
    fn whole_event<'a>(&self, text: &'a str) -> Option<(Event<'a>, usize)> {
        match *text.as_bytes().first()? {
            0x1b if self.machine.syntax() != Syntax::Flat => {
                whole_sequence(text.as_bytes(), self.reported())
            }
            byte @ (0..=8 | 0x0b..0x20) => Some((Event::Control(byte), 1)),
            _ => {
                let len = self.vectors.text_len(text);
                (len > 0).then(|| (Event::Text(&text[..len]), len))
            }
        }
    }
}
