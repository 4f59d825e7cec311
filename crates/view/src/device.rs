//! What a screen model needs in order to be a view: decoding, counts, findings and markers.
//!
//! `ttyward-screen` is built on this. The model decides where text goes, and only a [`Page`] turns
//! it into [`Inert`](crate::Inert) text.

use ttyward_grammar::{Event, Span};

use crate::encoding::Decoder;
use crate::interpret::audit::Audit;
pub use crate::interpret::ci_marks::{MAX_MARK, is_mark_byte, mark_at_end};
use crate::interpret::pen::Pen;
use crate::interpret::style::Style;
use crate::interpret::take;
pub use crate::line::Weight;
use crate::line::{Editor, Kind, Row, Shown, is_evident_redraw, looks_like_progress};
use crate::text::rule;
use crate::write::Writer;
pub use crate::write::allowance::Allowance;
use crate::{Options, Output, Report, View, WithheldKind};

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

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

impl Reader {
    /// A reader at the start of a stream.
    pub fn new(options: &Options) -> Self {
        Self { decoder: Decoder::new(options.encoding, options.syntax()), page: Page::new(options) }
    }

    /// Reads the next bytes.
    pub fn feed(&mut self, bytes: &[u8], device: &mut impl Device) {
        self.decoder.feed(bytes, &mut |event, span| self.page.pass(event, span, device));
    }

    /// Ends the input.
    pub fn end(&mut self, device: &mut impl Device) {
        self.decoder.finish(&mut |event, span| self.page.pass(event, span, device));
        self.page.audit.finish(&mut self.page.events);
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

impl std::fmt::Debug for Passage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Passage").finish_non_exhaustive()
    }
}

impl Passage {
    /// Appends text, in which any control but LF becomes a space.
    #[inline]
    pub fn push(&mut self, text: &str, hidden: bool, source: Span) {
        let style = Style::default().concealed(hidden);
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

    /// Whether losing it hides nothing, whatever takes its place.
    pub fn is_evident_redraw(&self) -> bool {
        is_evident_redraw(&self.0.text)
    }

    /// What a person missed when it was lost, given that the screen now shows `now`.
    pub fn weigh(&self, now: &Passage) -> Weight {
        Shown::new(&now.0.text).weigh("", &self.0.text)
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

impl std::fmt::Debug for Page {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Page").finish_non_exhaustive()
    }
}

impl Page {
    /// An empty page. Of `options`, `trace`, `list_lost` and `eight_bit` apply.
    pub fn new(options: &Options) -> Self {
        let mut screen = options.clone();
        screen.view = View::Screen;
        let writer = || Writer::new(&screen);
        Self {
            text: writer(),
            editor: Editor::default(),
            events: writer(),
            audit: Audit::default(),
            pen: Pen::new(options.eight_bit),
        }
    }

    /// Whether its output has a source map.
    pub fn traces(&self) -> bool {
        self.text.trace
    }

    /// Whether text that is printed now is concealed.
    #[inline]
    pub fn conceals(&self) -> bool {
        self.pen.style().hides()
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

    /// What the page would give if `write` were called on it and the text then ended, with no line end
    /// added. The page itself stays as it is.
    pub fn preview(&self, write: impl FnOnce(&mut Self)) -> Output {
        let empty = Self::new(&Options::default().trace(self.traces()));
        let mut draft = Self { editor: self.editor.clone(), ..empty };
        write(&mut draft);
        draft.editor.finish_line(&mut draft.text);
        draft.output().clone()
    }

    /// Offers a line that the text shows in pieces, for a search for secrets.
    pub fn rejoin(&mut self, line: &Passage) {
        if self.text.trace {
            self.text.unveil(WithheldKind::Redraw, &line.0, line.0.text.len());
        }
    }

    /// Reports text that was erased or overwritten on a line.
    pub fn lose(&mut self, lost: &Passage, weight: Weight, kind: WithheldKind, line_no: u64) {
        self.events.line_no = line_no;
        self.events.report_loss(&lost.0, weight, kind);
    }

    /// Lists text that a full-screen program replaced. That is what such a program is for, so it
    /// raises nothing, unless the text was concealed.
    pub fn repaint(&mut self, lost: &Passage, line_no: u64) {
        self.events.line_no = line_no;
        self.events.report_repaint(&lost.0);
    }

    /// Reports that the screen was cleared while it showed `text`, which the view keeps.
    pub fn note_clear(&mut self, text: &Passage) {
        self.events.line_no = self.text.line_no;
        self.events.report_clear(&text.0.text);
    }

    /// Reports that `text` scrolled away, where some terminals keep it in no scrollback.
    pub fn note_dropped(&mut self, text: &Passage) {
        self.events.line_no = self.text.line_no;
        self.events.report_dropped(&text.0.text);
    }

    /// Reports that autowrap was off, and a letter of `row` fell off its end.
    pub fn note_clipped(&mut self, row: &Passage, line_no: u64) {
        if !looks_like_progress(&row.0.text) {
            self.events.raise_at(rule::CLIPPED, line_no);
        }
    }

    /// Counts the mark of a CI service, which has been taken off the screen.
    pub fn remove_mark(&mut self, mark: &Passage, line_no: u64) {
        self.events.line_no = line_no;
        self.events.report_marks(1, &mark.0, 0..mark.0.text.len());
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
    fn pass(&mut self, event: Event<'_>, mut span: Span, device: &mut impl Device) {
        let Event::Text(mut text) = event else { return self.audit_and_pass(event, span, device) };
        while !text.is_empty() {
            let len = self.audit.text(text, &mut self.events);
            let (part, source) = take(&mut text, &mut span, len);
            self.audit_and_pass(Event::Text(part), source, device);
        }
    }

    #[inline]
    fn audit_and_pass(&mut self, event: Event<'_>, span: Span, device: &mut impl Device) {
        let may_raise = match event {
            Event::Text(text) => self.audit.in_link() && text.contains('\n'),
            Event::Csi(csi) => {
                csi.malformed
                    || csi.by_c1
                    || !csi.is_plain()
                    || !b"mKABCDGH".contains(&csi.final_byte)
            }
            Event::Control(byte) => matches!(byte, 0 | 0x0e),
            _ => true,
        };
        if may_raise {
            self.events.line_no = self.text.line_no + device.lines_above_cursor();
        }
        let writer = &mut self.events;
        match event {
            Event::Text(text) if self.audit.in_link() => {
                for line in text.split_inclusive('\n') {
                    self.audit.label(line.as_bytes());
                    if line.ends_with('\n') {
                        self.audit.line_end(writer);
                    }
                }
            }
            Event::Text(_) => {}
            Event::Control(b'\r') => writer.removed.carriage_return += 1,
            Event::Control(code) | Event::C1(code) => {
                writer.removed.control += 1;
                match code {
                    0 => writer.raise(rule::BINARY),
                    0x0e | 0x0f => self.audit.sequence(&event, span, &mut self.pen, writer),
                    _ => {}
                }
            }
            Event::Invalid(byte) => writer.note_invalid(byte),
            _ => self.audit.sequence(&event, span, &mut self.pen, writer),
        }
        device.event(event, span, self);
    }
}
