//! Counts sequences, and reports those that ask a terminal for more than the views follow.

use ttyward_grammar::{ControlString, Csi, Esc, Event, Span, StringKind};

use crate::interpret::ci_marks::MAX_MARK;
use crate::interpret::link::Link;
use crate::interpret::pen::{Pen, draws_nothing};
use crate::interpret::sequences::{self, ALTERNATE_SCREEN, Class, is_query, switches};
use crate::text::output::Fit;
use crate::text::rule;
use crate::write::Writer;
use crate::{SourceMap, WithheldKind};

#[derive(Clone, Default)]
pub(crate) struct Audit {
    link: Link,
    /// Something other than blanks has been printed.
    has_text: bool,
    /// A Buildkite time stamp has been seen, which a terminal reads as the start of a string.
    has_stamps: bool,
    /// Each of these is the line of a sequence that is reported if certain text follows it.
    /// Any text, after a sequence that is not modelled.
    unmodelled: Option<u64>,
    /// Any text before the next move, after a sequence that sends the cursor home on the side.
    homed: Option<u64>,
    /// Words, while letters are printed as line art.
    line_art: Option<u64>,
    /// The rest of a sequence that we took for ended.
    cut: Option<(u64, Cut)>,
    /// The line at which text went behind the alternate screen, unless that has been left again.
    covered: Option<u64>,
}

/// How far a sequence has come that a line end or a wide character cut short. A terminal skips
/// those, and goes on with the sequence.
#[derive(Clone, Copy)]
struct Cut {
    /// Nothing followed its ESC.
    bare: bool,
    /// The character that cut it has been read.
    resumed: bool,
}

impl Audit {
    #[inline]
    pub(crate) fn in_link(&self) -> bool {
        self.link.is_open()
    }

    /// Whether the next text could raise a finding other than a link's.
    #[inline]
    pub(crate) fn is_waiting(&self) -> bool {
        !self.has_text || self.homed.is_some() || self.line_art.is_some() || self.cut.is_some()
    }

    #[inline]
    pub(crate) fn label(&mut self, text: &[u8]) {
        if self.link.is_open() {
            self.link.print(text);
        }
    }

    /// Reads the start of `text` for what earlier sequences would do to it, and says how many bytes
    /// may be printed before it is asked again. So a finding has the same place in any chunking.
    #[inline]
    pub(crate) fn text(&mut self, text: &str, writer: &mut Writer) -> usize {
        let Some(c) = text.chars().next().filter(|_| self.is_waiting()) else { return text.len() };
        let visible = !c.is_whitespace();
        if !visible && self.cut.is_none() {
            return text.len() - text.trim_start().len();
        }
        self.has_text |= visible;
        let lines = [
            self.unmodelled.take_if(|_| visible),
            self.homed.take_if(|_| visible),
            self.line_art.take_if(|_| draws_nothing(c)),
            self.resume_cut(c),
        ];
        for line_no in lines.into_iter().flatten() {
            writer.raise_at(rule::UNMODELLED_WITH_WORDS, line_no);
        }
        if self.is_waiting() { c.len_utf8() } else { text.len() }
    }

    /// Gives the line of the sequence that was cut, if `c` makes one of it that could hide text.
    fn resume_cut(&mut self, c: char) -> Option<u64> {
        let (line_no, cut) = self.cut.take()?;
        let skipped = c == '\n' || !c.is_ascii();
        if skipped || (cut.resumed && !cut.bare && matches!(c, '0'..=';' | '?')) {
            self.cut = Some((line_no, Cut { resumed: true, ..cut }));
        }
        let finals = if cut.bare { "[]PX^_kc(78M" } else { "mhlJKHfAFdrX" };
        (cut.resumed && finals.contains(c)).then_some(line_no)
    }

    /// Judges the part of a link's label that is on the line that ends.
    #[inline]
    pub(crate) fn line_end(&mut self, writer: &mut Writer) {
        if self.link.is_open() && self.link.take_mismatch() {
            writer.raise(rule::LINK_MISMATCH);
        }
    }

    pub(crate) fn finish(&mut self, writer: &mut Writer) {
        self.line_end(writer);
        if let Some(line_no) = self.covered {
            writer.raise_at(rule::COVERED, line_no);
        }
    }

    /// Counts and reports a sequence or a shift, and has the pen follow it.
    #[inline]
    pub(crate) fn sequence(
        &mut self,
        event: &Event<'_>,
        span: Span,
        pen: &mut Pen,
        writer: &mut Writer,
    ) {
        // Colours, moves and erases are nearly all that there is.
        if let Event::Csi(csi @ Csi { malformed: false, by_c1: false, .. }) = event
            && matches!(csi.final_byte, b'm' | b'A'..=b'G' | b'J' | b'K')
            && csi.is_plain()
        {
            self.cut = None;
            writer.removed.csi += 1;
            if csi.final_byte == b'm' {
                pen.sgr(csi);
            }
            return;
        }
        self.other_sequence(event, span, pen, writer);
    }

    fn other_sequence(
        &mut self,
        event: &Event<'_>,
        span: Span,
        pen: &mut Pen,
        writer: &mut Writer,
    ) {
        // Terminals disagree on these, and the most that follows is a few cells out of place.
        if let Event::Csi(csi) = event
            && (pen.doubts(csi.by_c1) || (!pen.alternate && switches(csi, &[1049]) == Some(false)))
        {
            writer.raise(rule::UNMODELLED);
        }
        let drew_lines = pen.may_draw_lines();
        pen.event(event);
        if pen.may_draw_lines() != drew_lines {
            self.line_art = pen.may_draw_lines().then(|| writer.cursor_line());
        }
        self.cut = None;
        match event {
            Event::Csi(csi) => self.csi(csi, span, writer),
            Event::Esc(esc) => self.esc(esc, span, writer),
            Event::String(string) => self.string(string, pen, writer),
            Event::Malformed => {
                malformed(writer);
                let cut = Cut { bare: span.len() == 1, resumed: false };
                self.cut = Some((writer.cursor_line(), cut));
            }
            _ => {}
        }
    }

    /// Reports a sequence that could hide, move or recolour text in a way that is not followed.
    pub(crate) fn report_unmodelled(&mut self, writer: &mut Writer) {
        if self.has_text {
            writer.raise(rule::UNMODELLED_WITH_WORDS);
        } else {
            writer.raise(rule::UNMODELLED);
            self.unmodelled = Some(writer.cursor_line());
        }
    }

    fn esc(&mut self, esc: &Esc<'_>, span: Span, writer: &mut Writer) {
        if esc.malformed {
            malformed(writer);
        } else {
            writer.removed.esc += 1;
        }
        match (esc.intermediates, esc.final_byte) {
            ([], b'Z') => query("ESC Z", span, writer),
            ([], b'8') => self.homed = None,
            // A terminal took all from the last stamp up to here for a payload.
            ([], b'\\') if self.has_stamps => self.report_unmodelled(writer),
            _ if sequences::of_esc(esc) == Class::Unmodelled => self.report_unmodelled(writer),
            _ => {}
        }
    }

    #[inline]
    fn csi(&mut self, csi: &Csi<'_>, span: Span, writer: &mut Writer) {
        if csi.malformed {
            malformed(writer);
        } else {
            writer.removed.csi += 1;
        }
        if is_query(csi) {
            let name = format!("CSI {}{}", csi.body.escape_ascii(), char::from(csi.final_byte));
            return query(&name, span, writer);
        }
        if sequences::of_csi(csi) == Class::Unmodelled {
            return self.report_unmodelled(writer);
        }
        let line_over_text = self.has_text.then(|| writer.cursor_line());
        match csi.final_byte {
            b'H' | b'f' | b'u' if csi.is_plain() => self.homed = None,
            b'r' if csi.is_plain() => self.homed = line_over_text,
            b'h' | b'l' => match switches(csi, &ALTERNATE_SCREEN) {
                Some(true) => self.covered = self.covered.or(line_over_text),
                Some(false) => {
                    self.covered = None;
                    self.homed = None;
                }
                None if switches(csi, &[6]).is_some() => self.homed = line_over_text,
                None => {}
            },
            _ => {}
        }
    }

    pub(crate) fn string(&mut self, string: &ControlString<'_>, pen: &Pen, writer: &mut Writer) {
        if string.terminated && string.is_time_stamp() {
            self.has_stamps = true;
            writer.removed.marks += 1;
            return;
        }
        if let Some(arguments) = string.payload.strip_prefix(b"8;")
            && (string.kind, string.terminated, string.by_c1) == (StringKind::Osc, true, false)
        {
            writer.removed.osc += 1;
            self.open_link(arguments, writer);
            return withhold(WithheldKind::Payload(string.kind), string, writer);
        }
        let is_mark = string.window_name && string.payload_len <= MAX_MARK as u64;
        let removed = &mut writer.removed;
        *match string.kind {
            _ if !string.terminated => &mut removed.unterminated,
            _ if is_mark => &mut removed.marks,
            StringKind::Osc => &mut removed.osc,
            StringKind::Dcs => &mut removed.dcs,
            StringKind::Apc => &mut removed.apc,
            StringKind::Pm => &mut removed.pm,
            StringKind::Sos => &mut removed.sos,
        } += 1;
        // Some terminals print these payloads, and others do not.
        let disputed = pen.doubts(string.by_c1) || (string.window_name && !is_mark);
        if !string.terminated {
            writer.raise(rule::UNTERMINATED);
        } else if disputed {
            writer.raise(rule::UNMODELLED_WITH_WORDS);
        } else if sequences::of_string(string) == Class::Unmodelled {
            self.report_unmodelled(writer);
        }
        match string.osc() {
            Some((0..=2, _)) => writer.raise(rule::TITLE),
            // 5522 and the `Copy` commands are other terminals' ways to the clipboard.
            Some((52 | 5522, _)) => writer.raise(rule::CLIPBOARD),
            Some((1337, command)) if command.starts_with(b"Copy") => writer.raise(rule::CLIPBOARD),
            Some((8, arguments)) => self.open_link(arguments, writer),
            Some((_, arguments)) if arguments.ends_with(b"?") => writer.raise(rule::QUERY),
            None if string.kind == StringKind::Dcs
                && matches!(string.payload, [b'$' | b'+', b'q', ..]) =>
            {
                writer.raise(rule::QUERY)
            }
            _ => {}
        }
        let kind = if is_mark { WithheldKind::Mark } else { WithheldKind::Payload(string.kind) };
        withhold(kind, string, writer);
    }

    #[inline]
    fn open_link(&mut self, arguments: &[u8], writer: &mut Writer) {
        self.line_end(writer);
        self.link.open(arguments);
    }
}

#[inline]
fn withhold(kind: WithheldKind, string: &ControlString<'_>, writer: &mut Writer) {
    // What closes a link holds no text, and a listing has one for each name.
    if !writer.lists(kind) || matches!(string.payload, b"" | b"8;;") {
        return;
    }
    // One byte for each invalid byte keeps the text in step with its source.
    let mut text = String::with_capacity(string.payload.len());
    match simdutf8::basic::from_utf8(string.payload) {
        Ok(payload) => text.push_str(payload),
        Err(_) => string.payload.utf8_chunks().for_each(|chunk| {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }),
    }
    let mut map = SourceMap::default();
    map.push(0, text.len(), string.payload_span, Fit::Literal);
    writer.withhold(kind, text, map);
}

fn malformed(writer: &mut Writer) {
    writer.removed.malformed += 1;
    writer.raise(rule::MALFORMED);
}

fn query(name: &str, span: Span, writer: &mut Writer) {
    writer.raise(rule::QUERY);
    if writer.trace {
        let mut map = SourceMap::default();
        map.push(0, name.len(), span, Fit::Whole);
        writer.withhold(WithheldKind::Query, name.to_owned(), map);
    }
}
