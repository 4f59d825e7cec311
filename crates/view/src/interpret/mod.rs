//! Gives the grammar's events their meaning in the readable, color, data and line views.

pub(crate) mod audit;
pub(crate) mod ci_marks;
mod functions;
pub(crate) mod link;
pub(crate) mod pen;
pub(crate) mod sequences;
pub(crate) mod style;

use ttyward_grammar::{ControlString, Event, Span};

use crate::Marker;
use crate::interpret::audit::Audit;
use crate::interpret::pen::{Pen, line_art};
use crate::interpret::style::Style;
use crate::line::columns::advance;
use crate::line::{Edit, Kind, Move, split_source};
use crate::rows::Rows;
use crate::text::rule;
use crate::text::unicode;
use crate::write::Writer;
use crate::{CrPolicy, Options, View};

/// The most CRs that wait to see whether an LF follows.
const MAX_WAITING_CRS: usize = 4096;

#[derive(Clone)]
pub(crate) struct Interpreter {
    pub(crate) writer: Writer,
    pub(crate) rows: Rows,
    pub(crate) audit: Audit,
    pub(crate) policy: CrPolicy,
    pub(crate) pen: Pen,
    /// CRs that are a line end if an LF follows.
    waiting_crs: Vec<Span>,
    /// A frame of this line has already been written as a line of its own.
    split: bool,
    /// Nothing has been printed yet, so a BOM would lead the text.
    at_start: bool,
    /// For how many more line ends the input is taken for binary, or for UTF-16 that was not declared.
    /// A CR or a backspace may then be half of a letter, so it edits nothing.
    binary_for: u8,
    /// The final byte of an ISO 2022 switch to a multi-byte character set, if one was seen.
    pub(crate) multibyte_set: Option<u8>,
}

impl Interpreter {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            writer: Writer::new(options),
            rows: Rows::new(options),
            audit: Audit::default(),
            policy: options.cr,
            pen: Pen::new(options.eight_bit),
            waiting_crs: Vec::new(),
            split: false,
            at_start: true,
            binary_for: 0,
            multibyte_set: None,
        }
    }

    #[inline]
    pub(crate) fn event(&mut self, event: Event<'_>, span: Span) {
        if !self.waiting_crs.is_empty() && !self.may_precede_lf(&event) {
            self.apply_crs();
        }
        match event {
            Event::Text(text) => self.text(text, span),
            Event::Control(byte) => self.control(byte, span),
            Event::C1(code) => {
                self.writer.removed.control += 1;
                if self.writer.view != View::Line {
                    self.print_char(code, Kind::Text, span);
                }
            }
            Event::Invalid(byte) => {
                self.writer.note_invalid(byte);
                self.print_char(byte, Kind::Bytes, span);
            }
            _ => self.sequence(&event, span),
        }
    }

    pub(crate) fn finish(&mut self) {
        self.apply_crs();
        self.audit.finish(&mut self.writer);
        self.rows.finish(&mut self.writer);
    }

    pub(crate) fn conceals(&self) -> bool {
        self.pen.style().hides()
    }

    /// Whether nothing is pending that the fast path would not know of.
    pub(crate) fn can_enter_fast_path(&self) -> bool {
        let busy = self.at_start || self.split || self.audit.in_link();
        !busy
            && self.takes_text_as_it_is()
            && self.waiting_crs.is_empty()
            && !self.writer.context.is_continued()
            && self.rows.is_simple()
    }

    fn takes_text_as_it_is(&self) -> bool {
        self.binary_for == 0 && self.pen.is_ordinary() && !self.audit.is_waiting()
    }

    fn may_precede_lf(&self, event: &Event<'_>) -> bool {
        let edits = self.writer.view != View::Data;
        match event {
            Event::Text(text) => text.starts_with('\n'),
            Event::Control(b'\r') => edits && self.waiting_crs.len() < MAX_WAITING_CRS,
            Event::Control(0) => edits,
            Event::Csi(csi) => csi.final_byte == b'm' && csi.is_plain(),
            _ => false,
        }
    }

    #[inline]
    fn text(&mut self, mut text: &str, mut span: Span) {
        if std::mem::take(&mut self.at_start) && text.starts_with('\u{feff}') {
            let (bom, source) = take(&mut text, &mut span, '\u{feff}'.len_utf8());
            match self.writer.view {
                View::Data => self.writer.literal(bom, self.pen.style(), source),
                _ => self.writer.removed.bom += 1,
            }
        }
        if self.writer.view == View::Line {
            self.writer.removed.control += text.matches(['\t', '\n']).count() as u64;
            return self.print(&text.replace(['\t', '\n'], " "), Kind::Text, span);
        }
        while !text.is_empty() {
            let len = self.audit.text(text, &mut self.writer);
            let (part, source) = take(&mut text, &mut span, len);
            self.lines(part, source);
        }
    }

    #[inline]
    fn lines(&mut self, mut text: &str, mut span: Span) {
        let mut tried_bulk = false;
        while let Some(len) = memchr::memchr(b'\n', text.as_bytes()) {
            let (line, source) = take(&mut text, &mut span, len);
            self.print(line, Kind::Text, source);
            self.line_feed(take(&mut text, &mut span, 1).1);
            if self.rows.passes_through() && !std::mem::replace(&mut tried_bulk, true) {
                self.copy_whole_lines(&mut text, &mut span);
            }
        }
        self.print(text, Kind::Text, span);
    }

    /// Writes the whole lines that `text` starts with at once, if none needs a closer look.
    fn copy_whole_lines(&mut self, text: &mut &str, span: &mut Span) {
        let Some(last) = memchr::memrchr(b'\n', text.as_bytes()) else { return };
        let style = self.pen.style();
        if self.takes_text_as_it_is()
            && !self.audit.in_link()
            && self.rows.is_simple()
            && self.rows.editor().appends()
            && unicode::is_ordinary(&text[..last])
        {
            let (lines, source) = take(text, span, last + 1);
            self.writer.literal(lines, style, source);
            self.writer.line_no += memchr::memchr_iter(b'\n', lines.as_bytes()).count() as u64;
        }
    }

    #[inline]
    fn print(&mut self, mut text: &str, kind: Kind, mut span: Span) {
        self.at_start = false;
        self.audit.label(text.as_bytes());
        let style = self.pen.style();
        if !(self.pen.draws_lines() || self.pen.inserts) || self.writer.view == View::Data {
            return self.rows.print(text, kind, style, span, &mut self.writer);
        }
        while let Some(mut c) = text.chars().next() {
            let (_, source) = take(&mut text, &mut span, c.len_utf8());
            if self.pen.draws_lines() && kind == Kind::Text {
                c = line_art(c);
            }
            let mut bytes = [0; 4];
            let glyph = c.encode_utf8(&mut bytes);
            if self.pen.inserts && c != '\t' {
                self.rows.edit(Edit::Insert(advance(0, glyph, kind)), &mut self.writer);
            }
            self.rows.print(glyph, kind, style, source, &mut self.writer);
        }
    }

    fn print_char(&mut self, code: u8, kind: Kind, span: Span) {
        self.print(char::from(code).encode_utf8(&mut [0; 2]), kind, span);
    }

    fn print_marker(&mut self, marker: Marker<'_>, span: Span) {
        self.at_start = false;
        let words = marker.words().to_string();
        self.rows.print(&words, Kind::Marker, Style::default(), span, &mut self.writer);
    }

    #[inline]
    fn line_feed(&mut self, span: Span) {
        let cr = self.waiting_crs.first().copied();
        self.waiting_crs.clear();
        self.binary_for = self.binary_for.saturating_sub(1);
        if std::mem::take(&mut self.split) && self.rows.editor().is_empty() {
            // What was erased is judged only now.
            let editor = self.rows.editor();
            editor.conclude(&mut self.writer);
            if !editor.losses.has_marker() {
                return;
            }
        }
        match cr {
            Some(cr) if self.writer.view == View::Data => self.end_line("\r\n", cr.join(span)),
            _ => self.end_line("\n", span),
        }
    }

    #[inline]
    fn end_line(&mut self, end: &str, span: Span) {
        self.audit.line_end(&mut self.writer);
        self.rows.line_feed(end, span, &mut self.writer);
    }

    /// Ends the line where a terminal would not, so that an LF right after it adds none.
    fn split_line(&mut self, span: Span) {
        if self.rows.editor().is_empty() {
            self.rows.editor().conclude(&mut self.writer);
        } else {
            self.end_line("\n", span);
            self.split = true;
        }
    }

    fn control(&mut self, byte: u8, span: Span) {
        let view = self.writer.view;
        self.writer.offset = span.end;
        match byte {
            b'\r' if view == View::Data => {}
            b'\r' => self.writer.removed.carriage_return += 1,
            _ => self.writer.removed.control += 1,
        }
        if byte == 0 {
            self.writer.raise(rule::BINARY);
        }
        match byte {
            b'\r' if view == View::Line => self.print(" ", Kind::Text, span),
            _ if view == View::Line => {}
            b'\r' => self.waiting_crs.push(span),
            0 if view != View::Data => self.nul(span),
            0x08 if view != View::Data && self.binary_for == 0 => {
                self.rows.shift(Move::Backspace, &mut self.writer);
            }
            0x0e | 0x0f => {
                self.audit.sequence(&Event::Control(byte), span, &mut self.pen, &mut self.writer);
            }
            0x07 => {}
            _ => self.print_char(byte, Kind::Controls, span),
        }
    }

    /// A terminal prints nothing for NUL, so it gets a marker only where that overwrites nothing.
    fn nul(&mut self, span: Span) {
        if self.waiting_crs.is_empty() && self.rows.editor().appends() {
            // In UTF-16, the NUL of one line's LF may be all that the next line has.
            self.binary_for = 2;
            self.print_char(0, Kind::Controls, span);
        }
    }

    fn apply_crs(&mut self) {
        for index in 0..self.waiting_crs.len() {
            let span = self.waiting_crs[index];
            if self.writer.view == View::Data {
                self.writer.removed.carriage_return += 1;
                self.print("\r", Kind::Controls, span);
            } else if self.binary_for > 0 && self.policy == CrPolicy::Last {
                self.print("\r", Kind::Controls, span);
            } else if self.rows.editor().remove_mark(&mut self.writer) {
                // A terminal would erase the text before the mark too, and that is often the error.
                self.split_line(span);
                self.rows.editor().new_frame();
            } else {
                if self.pen.at_prompt && !self.pen.alternate {
                    self.rows.learn_width_from_prompt();
                }
                self.new_frame(span);
            }
        }
        self.waiting_crs.clear();
    }

    fn new_frame(&mut self, span: Span) {
        match self.policy {
            CrPolicy::Last => self.rows.new_frame(&mut self.writer),
            CrPolicy::Newline => self.split_line(span),
            CrPolicy::Escape => {
                self.at_start = false;
                self.rows.editor().release(&mut self.writer);
                self.writer.marker(Marker::Bytes("0D"), span);
            }
        }
    }

    #[inline]
    fn sequence(&mut self, event: &Event<'_>, span: Span) {
        self.writer.offset = span.end;
        let was_alternate = self.pen.alternate;
        self.audit.sequence(event, span, &mut self.pen, &mut self.writer);
        match event {
            Event::Csi(csi) if csi.final_byte == b'm' || csi.ignored => return,
            Event::Csi(csi) => self.csi(csi, was_alternate, span),
            Event::Esc(esc) => self.esc(esc, span),
            Event::String(string) => self.string(string, span),
            _ => {}
        }
        self.rows.clips = self.pen.clips;
        self.writer.full_screen = self.pen.alternate;
        self.rows.bound_text(&mut self.writer);
    }

    fn string(&mut self, string: &ControlString<'_>, span: Span) {
        if !string.terminated {
            self.print_marker(Marker::Unterminated(string.kind.name(), string.payload_len), span);
        } else if self.pen.doubts(string.by_c1) && string.payload.contains(&b'\n') {
            // A terminal that knows no C1 codes shows these lines.
            let chars = String::from_utf8_lossy(string.payload).chars().count();
            self.writer.removed.hidden_chars += chars as u64;
            self.print_marker(Marker::Hidden(chars as u64), span);
        }
    }
}

/// Splits `len` bytes off a text and its span.
#[inline]
pub(crate) fn take<'a>(text: &mut &'a str, span: &mut Span, len: usize) -> (&'a str, Span) {
    let (source, head);
    (source, *span) = split_source(*span, text.len(), len);
    (head, *text) = text.split_at(len);
    (head, source)
}
