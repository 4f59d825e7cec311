//! What a screen model needs in order to be a view: decoding, counts, findings and markers.
//!
//! `ttyward-screen` is built on this. The model decides where text goes, and only a [`Page`] turns
//! it into [`Inert`](crate::Inert) text.

use ttyward_grammar::{Event, Span};

use crate::audit::{self, Audit};
use crate::encoding::Decoder;
use crate::line::{Editor, Kind, Row, is_redraw};
use crate::style::{Pen, Style};
use crate::writer::Writer;
use crate::{Options, Output, Report, View, WithheldKind, rule};

/// A model of a terminal.
pub trait Device {
    /// Acts on an event, which has been counted and audited.
    fn event(&mut self, event: Event<'_>, span: Span, page: &mut Page);

    /// How many lines the device holds above its cursor.
    fn lines_above_cursor(&self) -> u64;
}

/// Decodes and parses a stream for a [`Device`].
pub struct Reader {
    decoder: Decoder,
    /// Where the device writes.
    pub page: Page,
}

impl Reader {
    /// A reader at the start of a stream.
    pub fn new(options: &Options) -> Self {
        Self {
            decoder: Decoder::new(options.encoding, options.syntax()),
            page: Page::new(options.trace),
        }
    }

    /// Reads the next bytes.
    pub fn feed(&mut self, bytes: &[u8], device: &mut impl Device) {
        self.decoder.feed(bytes, &mut |event, span| self.page.pass(event, span, device));
    }

    /// Ends the input.
    pub fn end(&mut self, device: &mut impl Device) {
        self.decoder.finish(&mut |event, span| self.page.pass(event, span, device));
        self.page.audit.line_end(&mut self.page.events);
    }

    /// How many bytes have become events.
    pub fn reported(&self) -> u64 {
        self.decoder.reported()
    }

    /// What was learned about the whole stream.
    pub fn report(mut self) -> Report {
        self.page.events.findings.merge(self.page.text.findings, None);
        self.page.events.removed = self.page.events.removed + self.page.text.removed;
        self.page.events.report(&self.decoder, None)
    }
}

/// Characters from a screen, with their sources.
#[derive(Default)]
pub struct Passage(Row);

impl Passage {
    /// Appends text, in which any control but LF becomes a space.
    #[inline]
    pub fn push(&mut self, text: &str, hidden: bool, source: Span) {
        let style = Style { conceal: hidden, ..Style::default() };
        if text.bytes().fold(false, |any, byte| any | (byte < 0x20) | (byte == 0x7f)) {
            return self.0.push(
                &text.replace(|c: char| c.is_ascii_control() && c != '\n', " "),
                Kind::Text,
                style,
                source,
            );
        }
        self.0.push(text, Kind::Text, style, source);
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Whether it has no text.
    pub fn is_empty(&self) -> bool {
        self.0.text.is_empty()
    }

    /// Whether losing it hides nothing, given that the screen now shows `now`.
    pub fn is_redraw(&self, now: &Passage) -> bool {
        is_redraw("", &self.0.text, &now.0.text)
    }
}

/// The text of a screen view.
pub struct Page {
    text: Writer,
    editor: Editor,
    /// Events are audited as they come, long before their lines are written.
    events: Writer,
    audit: Audit,
    pen: Pen,
}

impl Page {
    /// An empty page. With `trace`, its output has a source map and the withheld text.
    pub fn new(trace: bool) -> Self {
        let writer = || Writer::new(&Options::new(View::Screen).trace(trace));
        Self {
            text: writer(),
            editor: Editor::default(),
            events: writer(),
            audit: Audit::default(),
            pen: Pen::default(),
        }
    }

    /// Whether its output has a source map.
    pub fn traces(&self) -> bool {
        self.text.trace
    }

    /// Whether text that is printed now is concealed.
    #[inline]
    pub fn conceals(&self) -> bool {
        self.pen.style.hides()
    }

    /// The number of the line that is being written.
    pub fn line_no(&self) -> u64 {
        self.text.line_no
    }

    /// Continues the line.
    pub fn write(&mut self, passage: &Passage) {
        for run in &passage.0.runs {
            self.editor.print(
                &passage.0.text[run.range()],
                Kind::Text,
                run.style,
                run.source,
                &mut self.text,
            );
        }
    }

    /// Ends the line.
    pub fn end_line(&mut self) {
        self.editor.finish_line(&mut self.text);
        self.text.line_end("\n", Span::default());
    }

    /// Offers a line that the text shows in pieces, for a search for secrets.
    pub fn rejoin(&mut self, line: &Passage) {
        if self.text.trace {
            self.text.unveil(WithheldKind::Redraw, &line.0, line.0.text.len());
        }
    }

    /// Reports text that was erased or overwritten on a line.
    pub fn lose(&mut self, lost: &Passage, kind: WithheldKind, line_no: u64) {
        self.events.line_no = line_no;
        self.events.report_loss(&lost.0, kind);
    }

    /// Counts a row that scrolled off and is not wanted.
    pub fn drop_row(&mut self) {
        self.events.removed.scrolled_rows += 1;
    }

    /// Reports that a terminal would have cleared its scrollback.
    pub fn keep_scrollback(&mut self) {
        self.events.line_no = self.text.line_no;
        self.events.raise(rule::SCROLLBACK_KEPT);
    }

    /// Reports an edit that a limit kept from being applied.
    pub fn skip_edit(&mut self) {
        self.events.raise(rule::EDIT_SKIPPED);
    }

    /// Reports an invisible character that a limit kept off the screen.
    pub fn drop_invisible(&mut self) {
        self.events.removed.invisible += 1;
        self.events.raise(rule::INVISIBLE);
    }

    /// The first raw byte behind the part of the line that is held.
    pub fn earliest_source(&self) -> Option<u64> {
        self.editor.earliest_source()
    }

    /// Forgets the output so far.
    pub fn clear(&mut self) {
        self.text.out.clear();
    }

    /// The output since the last [`clear`](Self::clear).
    pub fn output(&mut self) -> &Output {
        self.text.out.withheld.append(&mut self.events.out.withheld);
        self.text.out.unveiled.append(&mut self.events.out.unveiled);
        &self.text.out
    }

    #[inline]
    fn pass(&mut self, event: Event<'_>, span: Span, device: &mut impl Device) {
        let may_raise = match event {
            Event::Text(text) => self.audit.in_link() && text.contains('\n'),
            Event::Csi(csi) => csi.malformed || audit::is_query(&csi),
            Event::Control(byte) => byte == 0,
            _ => true,
        };
        if may_raise {
            self.events.line_no = self.text.line_no + device.lines_above_cursor();
        }
        let writer = &mut self.events;
        match event {
            Event::Text(text) if self.audit.in_link() => {
                for line in text.split_inclusive('\n') {
                    self.audit.text(line.as_bytes());
                    if line.ends_with('\n') {
                        self.audit.line_end(writer);
                    }
                }
            }
            Event::Text(_) => {}
            Event::Control(b'\r') => writer.removed.carriage_return += 1,
            Event::Control(code) | Event::C1(code) => {
                writer.removed.control += 1;
                if code == 0 {
                    writer.raise(rule::BINARY);
                }
            }
            Event::Invalid(byte) => writer.note_invalid(byte),
            Event::Esc(esc) => {
                Audit::esc(&esc, span, writer);
                self.pen.esc(&esc);
            }
            Event::Csi(csi) => {
                Audit::csi(&csi, span, writer);
                self.pen.csi(&csi);
            }
            Event::String(string) => self.audit.string(&string, writer),
            Event::Malformed => Audit::malformed(writer),
        }
        device.event(event, span, self);
    }
}
