//! Gives the grammar's events their meaning in the readable, color, data and line views.

use ttyward_grammar::{ControlString, Csi, Esc, Event, Span};

use crate::audit::Audit;
use crate::line::{Editor, Kind, Move};
use crate::style::{Pen, Style};
use crate::writer::Writer;
use crate::{CrPolicy, Options, View, rule, unicode};

/// The most CRs that wait to see whether an LF follows.
const MAX_WAITING_CRS: usize = 4096;

pub(crate) struct Interpreter {
    pub(crate) writer: Writer,
    pub(crate) editor: Editor,
    pub(crate) audit: Audit,
    pub(crate) policy: CrPolicy,
    pub(crate) pen: Pen,
    /// CRs that are a line end if an LF follows.
    waiting_crs: Vec<Span>,
    /// A frame of this line has already been written as a line of its own.
    split: bool,
    /// Nothing has been printed yet, so a BOM would lead the text.
    at_start: bool,
    /// The final byte of an ISO 2022 switch to a multi-byte character set, if one was seen.
    pub(crate) multibyte_set: Option<u8>,
}

impl Interpreter {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            writer: Writer::new(options),
            editor: Editor::default(),
            audit: Audit::default(),
            policy: options.cr,
            pen: Pen::default(),
            waiting_crs: Vec::new(),
            split: false,
            at_start: true,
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
            Event::Csi(csi) => self.csi(&csi, span),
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
            Event::Esc(esc) => self.esc(&esc, span),
            Event::String(string) => self.string(&string, span),
            Event::Malformed => Audit::malformed(&mut self.writer),
        }
    }

    pub(crate) fn finish(&mut self) {
        self.apply_crs();
        self.audit.line_end(&mut self.writer);
        self.editor.finish_line(&mut self.writer);
        self.writer.paint(Style::default());
    }

    /// The first raw byte that may still become text.
    pub(crate) fn earliest_source(&self) -> Option<u64> {
        self.editor.earliest_source()
    }

    pub(crate) fn conceals(&self) -> bool {
        self.pen.style.hides()
    }

    /// Whether nothing is pending that the express lane would not know of.
    pub(crate) fn is_at_ease(&self) -> bool {
        let busy = self.at_start || self.split || self.conceals() || self.audit.in_link();
        !busy
            && self.waiting_crs.is_empty()
            && !self.writer.context.is_continued()
            && self.editor.is_simple()
    }

    fn may_precede_lf(&self, event: &Event<'_>) -> bool {
        match event {
            Event::Text(text) => text.starts_with('\n'),
            Event::Control(b'\r') => {
                self.writer.view != View::Data && self.waiting_crs.len() < MAX_WAITING_CRS
            }
            Event::Csi(csi) => csi.final_byte == b'm' && csi.is_plain(),
            _ => false,
        }
    }

    #[inline]
    fn text(&mut self, mut text: &str, mut span: Span) {
        if std::mem::take(&mut self.at_start) && text.starts_with('\u{feff}') {
            let (bom, source) = take(&mut text, &mut span, '\u{feff}'.len_utf8());
            match self.writer.view {
                View::Data => self.writer.literal(bom, self.pen.style, source),
                _ => self.writer.removed.bom += 1,
            }
        }
        if self.writer.view == View::Line {
            self.writer.removed.control += text.matches(['\t', '\n']).count() as u64;
            return self.print(&text.replace(['\t', '\n'], " "), Kind::Text, span);
        }
        let mut tried_bulk = false;
        while let Some(len) = memchr::memchr(b'\n', text.as_bytes()) {
            let (line, source) = take(&mut text, &mut span, len);
            self.print(line, Kind::Text, source);
            self.line_feed(take(&mut text, &mut span, 1).1);
            if !std::mem::replace(&mut tried_bulk, true) {
                self.copy_whole_lines(&mut text, &mut span);
            }
        }
        self.print(text, Kind::Text, span);
    }

    /// Writes the whole lines that `text` starts with at once, if none needs a closer look.
    fn copy_whole_lines(&mut self, text: &mut &str, span: &mut Span) {
        let Some(last) = memchr::memrchr(b'\n', text.as_bytes()) else { return };
        let styled = if self.writer.view == View::Color {
            self.pen.style != Style::default()
        } else {
            self.pen.style.hides()
        };
        if !styled && !self.audit.in_link() && unicode::is_ordinary(&text[..last]) {
            let (lines, source) = take(text, span, last + 1);
            self.writer.literal(lines, self.pen.style, source);
            self.writer.line_no += memchr::memchr_iter(b'\n', lines.as_bytes()).count() as u64;
        }
    }

    #[inline]
    fn print(&mut self, text: &str, kind: Kind, span: Span) {
        self.at_start = false;
        self.audit.text(text.as_bytes());
        self.editor.print(text, kind, self.pen.style, span, &mut self.writer);
    }

    fn print_char(&mut self, code: u8, kind: Kind, span: Span) {
        self.print(char::from(code).encode_utf8(&mut [0; 2]), kind, span);
    }

    #[inline]
    fn line_feed(&mut self, span: Span) {
        let cr = self.waiting_crs.first().copied();
        self.waiting_crs.clear();
        if std::mem::take(&mut self.split) && self.editor.is_empty() {
            // What was erased is judged only now.
            self.editor.release(&mut self.writer);
            if !self.editor.has_losses() {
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
        self.editor.finish_line(&mut self.writer);
        self.writer.line_end(end, span);
    }

    fn control(&mut self, byte: u8, span: Span) {
        let view = self.writer.view;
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
            0x08 if view != View::Data => self.editor.shift(Move::Backspace),
            0x07 | 0x0e | 0x0f => {}
            _ => self.print_char(byte, Kind::Controls, span),
        }
    }

    fn apply_crs(&mut self) {
        for index in 0..self.waiting_crs.len() {
            let span = self.waiting_crs[index];
            if self.writer.view == View::Data {
                self.writer.removed.carriage_return += 1;
                self.print("\r", Kind::Controls, span);
            } else {
                self.new_frame(span);
            }
        }
        self.waiting_crs.clear();
    }

    fn new_frame(&mut self, span: Span) {
        match self.policy {
            CrPolicy::Last => self.editor.new_frame(),
            CrPolicy::Newline if self.editor.is_empty() => self.editor.release(&mut self.writer),
            CrPolicy::Newline => {
                self.end_line("\n", span);
                self.split = true;
            }
            CrPolicy::Escape => {
                self.at_start = false;
                self.editor.release(&mut self.writer);
                self.writer.marker(format_args!("x0D"), span);
            }
        }
    }

    #[inline]
    fn csi(&mut self, csi: &Csi<'_>, span: Span) {
        Audit::csi(csi, span, &mut self.writer);
        self.pen.csi(csi);
        if !csi.is_plain() {
            return self.private_csi(csi);
        }
        let count = || usize::from(csi.first().max(1));
        match csi.final_byte {
            _ if self.writer.view == View::Data && edits_line(csi) => {
                self.writer.raise(rule::SCREEN_REWRITE)
            }
            b'C' | b'a' => self.editor.shift(Move::Right(count())),
            b'D' => self.editor.shift(Move::Left(count())),
            b'G' | b'`' if count() > 1 => self.editor.shift(Move::To(count() - 1)),
            b'G' | b'`' if self.policy == CrPolicy::Escape && self.editor.is_empty() => {
                self.editor.release(&mut self.writer)
            }
            b'G' | b'`' => self.new_frame(span),
            b'K' => self.editor.erase(csi.first(), &mut self.writer),
            b'X' => self.editor.erase_ahead(count(), &mut self.writer),
            b'J' => {
                // Clearing the whole screen hides earlier lines too, and they are shown.
                if csi.first() < 2 {
                    self.editor.erase(csi.first(), &mut self.writer);
                }
                self.writer.raise(rule::SCREEN_REWRITE);
            }

            b'@' | b'A' | b'B' | b'E' | b'F' | b'H' | b'L' | b'M' | b'P' | b'S' | b'T' | b'Z'
            | b'b' | b'd' | b'e' | b'f' | b'u' => {
                self.writer.raise(rule::SCREEN_REWRITE);
            }
            _ => {}
        }
    }

    fn private_csi(&mut self, csi: &Csi<'_>) {
        let leaves_screen = csi.final_byte == b'l'
            && csi.params().any(|mode| matches!(mode.value(), 47 | 1047..=1049));
        if !csi.ignored && (leaves_screen || matches!(csi.final_byte, b'J' | b'K')) {
            self.writer.raise(rule::SCREEN_REWRITE);
        }
    }

    fn esc(&mut self, esc: &Esc<'_>, span: Span) {
        Audit::esc(esc, span, &mut self.writer);
        self.pen.esc(esc);
        match (esc.intermediates, esc.final_byte) {
            ([], b'8' | b'c' | b'D' | b'E' | b'M') | ([b'#'], b'8') => {
                self.writer.raise(rule::SCREEN_REWRITE)
            }
            ([b'$', ..], set) => self.multibyte_set = Some(set),
            _ => {}
        }
    }

    fn string(&mut self, string: &ControlString<'_>, span: Span) {
        self.audit.string(string, &mut self.writer);
        if !string.terminated {
            self.at_start = false;
            let words =
                format!("unterminated {}: {} bytes", string.kind.name(), string.payload_len);
            self.editor.print(&words, Kind::Marker, Style::default(), span, &mut self.writer);
        }
    }
}

/// Whether it moves within the line or erases in it.
#[inline]
pub(crate) fn edits_line(csi: &Csi<'_>) -> bool {
    matches!(csi.final_byte, b'C' | b'a' | b'D' | b'G' | b'`' | b'K' | b'J' | b'X')
        && csi.is_plain()
}

/// Splits `len` bytes off a text and its span. Text that is split is UTF-8 in its source too.
#[inline]
fn take<'a>(text: &mut &'a str, span: &mut Span, len: usize) -> (&'a str, Span) {
    let source = if len == text.len() { *span } else { Span::at(span.start, len) };
    let (head, rest) = text.split_at(len);
    (*text, span.start) = (rest, source.end);
    (head, source)
}
