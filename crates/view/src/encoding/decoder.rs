//! Settles the encoding, and feeds the parser so that its spans count raw bytes.

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use ttyward_grammar::{Event, Parser, Span, Syntax};

use super::{Choice, OemPage, guess};

/// How much input a guess is made from.
const GUESS_WINDOW: usize = 64 * 1024;
/// How much of the start is kept, to recognise UTF-16 that was not declared.
const HEAD: usize = 1024;

pub(crate) struct Decoder {
    parser: Parser,
    state: State,
    /// Input that waits for the encoding to be settled.
    held: Vec<u8>,
    head: Vec<u8>,
}

enum State {
    Unsettled(Choice),
    Utf8,
    Oem(OemPage),
    Other(Transcoder),
}

impl State {
    fn of(encoding: &'static Encoding) -> Self {
        if encoding == UTF_8 {
            return Self::Utf8;
        }
        let decoder = encoding.new_decoder_without_bom_handling();
        Self::Other(Transcoder { decoder, pending: Vec::new() })
    }
}

impl Decoder {
    pub(crate) fn new(encoding: super::Encoding, syntax: Syntax) -> Self {
        Self {
            parser: Parser::new(syntax),
            state: State::Unsettled(encoding.0),
            held: Vec::new(),
            head: Vec::new(),
        }
    }

    /// The name of the encoding that the input is read in.
    pub(crate) fn encoding(&self) -> &'static str {
        match &self.state {
            State::Other(transcoder) => transcoder.decoder.encoding().name(),
            State::Oem(page) => page.name,
            _ => UTF_8.name(),
        }
    }

    /// How many raw bytes have become events.
    pub(crate) fn reported(&self) -> u64 {
        self.parser.reported()
    }

    pub(crate) fn head(&self) -> &[u8] {
        &self.head
    }

    /// The place in the stream, if that is UTF-8 and all of it so far has become events.
    pub(crate) fn between_utf8_events(&self) -> Option<u64> {
        (matches!(self.state, State::Utf8) && !self.parser.is_open()).then(|| self.reported())
    }

    /// Moves past whole events that were read elsewhere.
    pub(crate) fn skip(&mut self, bytes: &[u8]) {
        self.keep_head(bytes);
        self.parser.skip(bytes.len());
    }

    fn keep_head(&mut self, bytes: &[u8]) {
        self.head.extend_from_slice(&bytes[..bytes.len().min(HEAD - self.head.len())]);
    }

    pub(crate) fn feed(&mut self, mut bytes: &[u8], sink: &mut impl FnMut(Event<'_>, Span)) {
        self.keep_head(bytes);
        while let State::Unsettled(choice) = self.state {
            let wanted = match choice {
                Choice::Guess => GUESS_WINDOW,
                _ if matches!(self.head[..], [0xfe | 0xff, ..]) => 2,
                _ => 1,
            };
            let (taken, rest) = bytes.split_at(bytes.len().min(wanted - self.held.len()));
            self.held.extend_from_slice(taken);
            bytes = rest;
            if self.held.len() < wanted {
                return;
            }
            // ASCII reads the same in whatever is guessed later, so the window starts after it.
            let ascii =
                if choice == Choice::Guess { guess::plain_ascii_len(&self.held) } else { 0 };
            if ascii > GUESS_WINDOW / 2 {
                self.parser.feed(&self.held[..ascii], sink);
                self.held.drain(..ascii);
            } else {
                self.settle(choice, false, sink);
            }
        }
        self.decode(bytes, sink);
    }

    pub(crate) fn finish(&mut self, sink: &mut impl FnMut(Event<'_>, Span)) {
        if let State::Unsettled(choice) = self.state {
            self.settle(choice, true, sink);
        }
        if let State::Other(transcoder) = &mut self.state {
            transcoder.step(&[], &mut self.parser, sink);
        }
        self.parser.finish(sink);
    }

    fn settle(&mut self, choice: Choice, at_end: bool, sink: &mut impl FnMut(Event<'_>, Span)) {
        let by_bom =
            Encoding::for_bom(&self.head[..self.head.len().min(2)]).map(|(encoding, _)| encoding);
        self.state = match choice {
            Choice::Declared(declared) if declared == UTF_16LE || declared == UTF_16BE => {
                State::of(by_bom.unwrap_or(declared))
            }
            Choice::Declared(declared) => State::of(declared),
            Choice::Oem(page) => State::Oem(page),
            Choice::Unicode => State::of(by_bom.unwrap_or(UTF_8)),
            Choice::Guess => State::of(by_bom.unwrap_or_else(|| guess::guess(&self.held, at_end))),
        };
        let held = std::mem::take(&mut self.held);
        self.decode(&held, sink);
    }

    fn decode(&mut self, bytes: &[u8], sink: &mut impl FnMut(Event<'_>, Span)) {
        match &mut self.state {
            State::Other(transcoder) => {
                bytes.chunks(1).for_each(|byte| transcoder.step(byte, &mut self.parser, sink))
            }
            State::Oem(page) => {
                for &byte in bytes {
                    match page.decode(byte) {
                        Some(c) => self.parser.feed_char(c, 1, sink),
                        None => self.parser.feed_invalid(byte, sink),
                    }
                }
            }
            _ => self.parser.feed(bytes, sink),
        }
    }
}

/// Decodes a byte at a time, which is the only way to learn each character's size.
struct Transcoder {
    decoder: encoding_rs::Decoder,
    /// Bytes that the decoder has read and no event covers yet.
    pending: Vec<u8>,
}

impl Transcoder {
    /// Reads one byte, or none at the end of the stream.
    fn step(
        &mut self,
        mut input: &[u8],
        parser: &mut Parser,
        sink: &mut impl FnMut(Event<'_>, Span),
    ) {
        let last = input.is_empty();
        loop {
            let mut units = [0; 8];
            let (result, read, written) =
                self.decoder.decode_to_utf16_without_replacement(input, &mut units, last);
            self.pending.extend_from_slice(&input[..read]);
            input = &input[read..];
            let (invalid, after) = match result {
                DecoderResult::Malformed(invalid, after) => {
                    (usize::from(invalid), usize::from(after))
                }
                _ => (0, 0),
            };
            let invalid_end = self.pending.len().saturating_sub(after);
            let mut valid = invalid_end.saturating_sub(invalid);
            let invalid = valid..invalid_end;
            for c in char::decode_utf16(units[..written].iter().copied()).flatten() {
                parser.feed_char(c, std::mem::take(&mut valid), sink);
            }
            if !invalid.is_empty() {
                // A switch of character set that led to no character shows with the invalid bytes.
                self.pending[invalid.start - valid..invalid.end]
                    .iter()
                    .for_each(|&byte| parser.feed_invalid(byte, sink));
            }
            if written > 0 || !invalid.is_empty() {
                self.pending.drain(..invalid_end);
            }
            if result == DecoderResult::InputEmpty {
                return;
            }
        }
    }
}
