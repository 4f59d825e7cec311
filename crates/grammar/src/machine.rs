//! The state machine, which reads one character or invalid byte at a time.

use crate::event::is_time_stamp;
use crate::{ControlString, Csi, Esc, Event, MAX_PARAMS, MAX_PAYLOAD, Span, StringKind, Syntax};

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;
const C1_CSI: u8 = 0x9b;
const C1_ST: u8 = 0x9c;
const C1_OSC: u8 = 0x9d;

/// The most digits between a C1 OSC and its `;`.
const MAX_OSC_DIGITS: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Char(char),
    Byte(u8),
}

impl Unit {
    fn ascii(self) -> Option<u8> {
        match self {
            Self::Char(c) if c.is_ascii() => Some(c as u8),
            _ => None,
        }
    }

    fn c1(self) -> Option<u8> {
        match self {
            Self::Char(c @ '\u{80}'..='\u{9f}') => Some(c as u8),
            Self::Byte(byte @ 0x80..=0x9f) => Some(byte),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Ground,
    /// After a C1 code that opens a sequence only if the right bytes follow.
    Tentative(u8),
    Escape,
    Csi,
    String(StringKind),
    /// After an ESC in a string, which starts at this offset.
    StringEscape(StringKind, u64),
}

/// What is known of the open sequence.
#[derive(Clone, Copy, Default)]
struct Open {
    start: u64,
    by_c1: bool,
    window_name: bool,
    malformed: bool,
    ignored: bool,
    overlong: bool,
    payload_span: Span,
    payload_len: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Machine {
    syntax: Syntax,
    state: State,
    offset: u64,
    open: Open,
    /// The parameters or payload of the open sequence.
    kept: Vec<u8>,
    /// What was read in the tentative state, to report as it is if no sequence opens.
    held: Vec<(Unit, Span)>,
}

impl Machine {
    pub(crate) fn new(syntax: Syntax) -> Self {
        Self { syntax, ..Self::default() }
    }

    pub(crate) fn syntax(&self) -> Syntax {
        self.syntax
    }

    #[inline]
    pub(crate) fn in_ground(&self) -> bool {
        matches!(self.state, State::Ground)
    }

    pub(crate) fn reported(&self) -> u64 {
        if self.in_ground() { self.offset } else { self.open.start }
    }

    /// Moves past `len` bytes, and gives their span.
    #[inline]
    pub(crate) fn skip(&mut self, len: usize) -> Span {
        let span = Span::at(self.offset, len);
        self.offset = span.end;
        span
    }

    pub(crate) fn step(&mut self, unit: Unit, len: usize, sink: &mut impl FnMut(Event<'_>, Span)) {
        let span = self.skip(len);
        self.read(unit, span, sink);
    }

    pub(crate) fn finish(&mut self, sink: &mut impl FnMut(Event<'_>, Span)) {
        match self.state {
            State::Ground => {}
            State::Tentative(_) => self.release_held(sink),
            State::Escape | State::Csi => self.abort(self.offset, sink),
            State::String(kind) => self.end_string(kind, self.offset, false, sink),
            State::StringEscape(kind, escape) => {
                self.end_string(kind, escape, false, sink);
                sink(Event::Malformed, Span { start: escape, end: self.offset });
            }
        }
    }

    fn read(&mut self, unit: Unit, span: Span, sink: &mut impl FnMut(Event<'_>, Span)) {
        match self.state {
            State::Ground => self.ground(unit, span, sink),
            State::Tentative(code) => self.tentative(code, unit, span, sink),
            State::Escape | State::Csi => self.sequence(unit, span, sink),
            State::String(kind) => self.string(kind, unit, span, sink),
            State::StringEscape(kind, _) if unit.ascii() == Some(b'\\') => {
                self.end_string(kind, span.end, true, sink)
            }
            State::StringEscape(kind, escape) => {
                self.end_string(kind, escape, false, sink);
                self.begin(State::Escape, escape);
                self.sequence(unit, span, sink);
            }
        }
    }

    fn begin(&mut self, state: State, start: u64) {
        self.state = state;
        self.open = Open { start, ..Open::default() };
        self.kept.clear();
    }

    fn ground(&mut self, unit: Unit, span: Span, sink: &mut impl FnMut(Event<'_>, Span)) {
        match (self.syntax, unit.ascii(), unit.c1()) {
            (Syntax::Modern | Syntax::EightBit, Some(ESC), _) => {
                self.begin(State::Escape, span.start)
            }
            (Syntax::Modern, _, Some(code @ (C1_CSI | C1_OSC))) => {
                self.begin(State::Tentative(code), span.start);
                self.held.push((unit, span));
            }
            (Syntax::EightBit, _, Some(code)) => {
                self.begin(State::Escape, span.start);
                self.open_by_c1(code, span.end, sink);
            }
            _ => report_alone(unit, span, sink),
        }
    }

    fn open_by_c1(&mut self, code: u8, end: u64, sink: &mut impl FnMut(Event<'_>, Span)) {
        self.open.by_c1 = true;
        self.escape(code - 0x40, end, sink);
    }

    fn tentative(
        &mut self,
        code: u8,
        unit: Unit,
        span: Span,
        sink: &mut impl FnMut(Event<'_>, Span),
    ) {
        let digits = self.held.len() - 1;
        let opens = match (code, unit.ascii()) {
            (C1_OSC, Some(b'0'..=b'9')) if digits < MAX_OSC_DIGITS => {
                return self.held.push((unit, span));
            }
            (C1_OSC, Some(b';')) => digits > 0,
            (C1_CSI, Some(b'0'..=b'9' | b'?')) => true,
            _ => false,
        };
        if opens {
            self.open_by_c1(code, self.held[0].1.end, sink);
            for index in 1..self.held.len() {
                let (digit, digit_span) = self.held[index];
                self.read(digit, digit_span, sink);
            }
            self.held.clear();
        } else {
            self.release_held(sink);
        }
        self.read(unit, span, sink);
    }

    fn release_held(&mut self, sink: &mut impl FnMut(Event<'_>, Span)) {
        self.state = State::Ground;
        self.held.drain(..).for_each(|(unit, span)| report_alone(unit, span, sink));
    }

    fn sequence(&mut self, unit: Unit, span: Span, sink: &mut impl FnMut(Event<'_>, Span)) {
        match unit.ascii() {
            None | Some(ESC | b'\n') => {
                self.abort(span.start, sink);
                self.ground(unit, span, sink);
            }
            Some(CAN | SUB) => self.abort(span.end, sink),
            Some(0..0x20 | 0x7f) => self.open.malformed = true,
            Some(byte) if self.state == State::Escape => self.escape(byte, span.end, sink),
            Some(byte) => self.csi(byte, span.end, sink),
        }
    }

    fn abort(&mut self, end: u64, sink: &mut impl FnMut(Event<'_>, Span)) {
        self.state = State::Ground;
        sink(Event::Malformed, Span { start: self.open.start, end });
    }

    fn escape(&mut self, byte: u8, end: u64, sink: &mut impl FnMut(Event<'_>, Span)) {
        let bare = self.kept.is_empty();
        if byte < 0x30 {
            self.keep_param(byte);
        } else if bare && byte == b'[' {
            self.state = State::Csi;
        } else if bare && let Some(kind) = StringKind::opened_by(byte) {
            self.state = State::String(kind);
            self.open.window_name = byte == b'k';
            self.open.payload_span = Span::at(end, 0);
        } else {
            self.state = State::Ground;
            let esc =
                Esc { intermediates: &self.kept, final_byte: byte, malformed: self.open.malformed };
            sink(Event::Esc(esc), Span { start: self.open.start, end });
        }
    }

    fn csi(&mut self, byte: u8, end: u64, sink: &mut impl FnMut(Event<'_>, Span)) {
        if byte < 0x40 {
            let misplaced =
                self.kept.last().is_some_and(|&last| byte >= b'<' || (byte >= 0x30 && last < 0x30));
            self.open.ignored |= misplaced;
            return self.keep_param(byte);
        }
        self.state = State::Ground;
        let Open { start, malformed, ignored, by_c1, .. } = self.open;
        let malformed = malformed || ignored;
        let csi = Csi { body: &self.kept, final_byte: byte, malformed, ignored, by_c1 };
        sink(Event::Csi(csi), Span { start, end });
    }

    /// Terminals read any number of leading zeros. So once a sequence is too long they are
    /// dropped, and padding cannot push a parameter out of our sight.
    fn keep_param(&mut self, byte: u8) {
        if self.kept.len() == MAX_PARAMS && !self.open.overlong {
            self.open.overlong = true;
            self.open.malformed = true;
            for earlier in std::mem::take(&mut self.kept) {
                self.keep_param(earlier);
            }
        }
        let leads = self.kept.last().is_none_or(|last| !last.is_ascii_digit());
        if self.kept.len() < MAX_PARAMS && !(self.open.overlong && leads && byte == b'0') {
            self.kept.push(byte);
        }
    }

    fn string(
        &mut self,
        kind: StringKind,
        unit: Unit,
        span: Span,
        sink: &mut impl FnMut(Event<'_>, Span),
    ) {
        let takes_c1 = self.open.by_c1 || self.syntax == Syntax::EightBit;
        match unit.ascii() {
            Some(BEL) if self.ends_at_bel(kind) => self.end_string(kind, span.end, true, sink),
            Some(CAN | SUB) => self.end_string(kind, span.end, false, sink),
            Some(ESC) => self.state = State::StringEscape(kind, span.start),
            Some(b'\n') if self.open.window_name || self.open.payload_len >= MAX_PAYLOAD as u64 => {
                self.end_string(kind, span.start, false, sink);
                self.ground(unit, span, sink);
            }
            None if takes_c1 && unit.c1() == Some(C1_ST) => {
                self.end_string(kind, span.end, true, sink)
            }
            _ => match unit {
                Unit::Char(c) => self.keep_payload(c.encode_utf8(&mut [0; 4]).as_bytes(), span),
                Unit::Byte(byte) => self.keep_payload(&[byte], span),
            },
        }
    }

    fn ends_at_bel(&self, kind: StringKind) -> bool {
        match kind {
            StringKind::Osc => true,
            StringKind::Apc => !self.open.window_name && is_time_stamp(&self.kept),
            _ => false,
        }
    }

    fn keep_payload(&mut self, bytes: &[u8], span: Span) {
        self.open.payload_len += bytes.len() as u64;
        if self.open.payload_len <= MAX_PAYLOAD as u64 {
            self.kept.extend_from_slice(bytes);
            self.open.payload_span.end = span.end;
        }
    }

    fn end_string(
        &mut self,
        kind: StringKind,
        end: u64,
        terminated: bool,
        sink: &mut impl FnMut(Event<'_>, Span),
    ) {
        self.state = State::Ground;
        let Open { start, payload_span, payload_len, by_c1, window_name, .. } = self.open;
        let string = ControlString {
            kind,
            payload: &self.kept,
            payload_span,
            payload_len,
            terminated,
            by_c1,
            window_name,
        };
        sink(Event::String(string), Span { start, end });
    }
}

fn report_alone(unit: Unit, span: Span, sink: &mut impl FnMut(Event<'_>, Span)) {
    match unit {
        Unit::Byte(byte) => sink(Event::Invalid(byte), span),
        Unit::Char(c @ '\u{80}'..='\u{9f}') => sink(Event::C1(c as u8), span),
        Unit::Char(c) if c.is_ascii_control() && c != '\t' && c != '\n' => {
            sink(Event::Control(c as u8), span)
        }
        Unit::Char(c) => sink(Event::Text(c.encode_utf8(&mut [0; 4])), span),
    }
}
