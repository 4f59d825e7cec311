//! Decoding, and the short cuts that spare common input the state machine.

use crate::machine::{Machine, Unit};
use crate::{Csi, Event, MAX_PARAMS, Span};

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

    /// The run of text or the ordinary CSI that `text` starts with, and its length.
    #[inline]
    fn whole_event<'a>(&self, text: &'a str) -> Option<(Event<'a>, usize)> {
        let bytes = text.as_bytes();
        let Some(rest) = bytes.strip_prefix(b"\x1b[") else {
            let len = text_len(bytes);
            return (len > 0).then(|| (Event::Text(&text[..len]), len));
        };
        let marker = usize::from(matches!(rest.first(), Some(b'<'..=b'?')));
        let params = rest[marker..].iter().take(MAX_PARAMS - marker);
        let len = marker + params.take_while(|byte| matches!(byte, b'0'..=b';')).count();
        let final_byte = *rest.get(len)?;
        let csi = Csi { body: &rest[..len], final_byte, malformed: false, ignored: false };
        (matches!(final_byte, 0x40..=0x7e) && self.machine.syntax() != Syntax::Flat)
            .then_some((Event::Csi(csi), len + 3))
    }
}

/// Whether `byte` is a control other than tab and LF, or leads a character that may be C1.
#[inline]
fn may_end_text(byte: u8) -> bool {
    ((byte < 0x20) & (byte != b'\t') & (byte != b'\n')) | (byte == 0x7f) | (byte == 0xc2)
}

#[inline]
fn text_len(bytes: &[u8]) -> usize {
    const BLOCK: usize = 16;
    let mut at = 0;
    loop {
        // Without an early exit, the test of a block compiles to vector instructions.
        while let Some(block) = bytes[at..].first_chunk::<BLOCK>()
            && !block.iter().fold(false, |any, &byte| any | may_end_text(byte))
        {
            at += BLOCK;
        }
        at += bytes[at..].iter().take_while(|&&byte| !may_end_text(byte)).count();
        match bytes[at..] {
            [0xc2, 0xa0..=0xbf, ..] => at += 2,
            _ => return at,
        }
    }
}
