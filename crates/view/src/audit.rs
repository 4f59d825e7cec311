//! Counts sequences and reports those that ask a terminal for more than display.

use ttyward_grammar::{ControlString, Csi, Esc, Span, StringKind};

use crate::link::Link;
use crate::output::Fit;
use crate::writer::Writer;
use crate::{SourceMap, WithheldKind, rule};

#[derive(Default)]
pub(crate) struct Audit {
    link: Link,
}

impl Audit {
    #[inline]
    pub(crate) fn in_link(&self) -> bool {
        self.link.is_open()
    }

    #[inline]
    pub(crate) fn text(&mut self, text: &[u8]) {
        if self.link.is_open() {
            self.link.print(text);
        }
    }

    /// Judges the part of a link's label that is on the line that ends.
    #[inline]
    pub(crate) fn line_end(&mut self, writer: &mut Writer) {
        if self.link.is_open() && self.link.take_mismatch() {
            writer.raise(rule::LINK_MISMATCH);
        }
    }

    pub(crate) fn malformed(writer: &mut Writer) {
        writer.removed.malformed += 1;
        writer.raise(rule::MALFORMED);
    }

    pub(crate) fn esc(esc: &Esc<'_>, span: Span, writer: &mut Writer) {
        if esc.malformed {
            Self::malformed(writer);
        } else {
            writer.removed.esc += 1;
        }
        if esc.intermediates.is_empty() && esc.final_byte == b'Z' {
            query("ESC Z", span, writer);
        }
    }

    #[inline]
    pub(crate) fn csi(csi: &Csi<'_>, span: Span, writer: &mut Writer) {
        if csi.malformed {
            Self::malformed(writer);
        } else {
            writer.removed.csi += 1;
        }
        if is_query(csi) {
            query(
                &format!("CSI {}{}", csi.body.escape_ascii(), char::from(csi.final_byte)),
                span,
                writer,
            );
        }
    }

    pub(crate) fn string(&mut self, string: &ControlString<'_>, writer: &mut Writer) {
        let removed = &mut writer.removed;
        *match string.kind {
            _ if !string.terminated => &mut removed.unterminated,
            StringKind::Osc => &mut removed.osc,
            StringKind::Dcs => &mut removed.dcs,
            StringKind::Apc => &mut removed.apc,
            StringKind::Pm => &mut removed.pm,
            StringKind::Sos => &mut removed.sos,
        } += 1;
        if !string.terminated {
            writer.raise(rule::UNTERMINATED);
        }
        match string.osc() {
            Some((0..=2, _)) => writer.raise(rule::TITLE),
            // 5522 and the `Copy` commands are other terminals' ways to the clipboard.
            Some((52 | 5522, _)) => writer.raise(rule::CLIPBOARD),
            Some((1337, command)) if command.starts_with(b"Copy") => writer.raise(rule::CLIPBOARD),
            Some((8, arguments)) => {
                self.line_end(writer);
                self.link.open(arguments);
            }
            Some((_, arguments)) if arguments.ends_with(b"?") => writer.raise(rule::QUERY),
            None if string.kind == StringKind::Dcs
                && matches!(string.payload, [b'$' | b'+', b'q', ..]) =>
            {
                writer.raise(rule::QUERY)
            }
            _ => {}
        }
        if writer.trace && !string.payload.is_empty() {
            // One byte for each invalid byte keeps the text in step with its source.
            let mut text = String::with_capacity(string.payload.len());
            for chunk in string.payload.utf8_chunks() {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().map(|_| '?'));
            }
            let mut map = SourceMap::default();
            map.push(0, text.len(), string.payload_span, Fit::Literal);
            writer.withhold(WithheldKind::Payload(string.kind), text, map);
        }
    }
}

#[inline]
pub(crate) fn is_query(csi: &Csi<'_>) -> bool {
    match csi.final_byte {
        b'c' | b'n' | b'x' => csi.intermediates().is_empty(),
        b'p' => csi.intermediates() == b"$",
        b'q' => csi.marker() == Some(b'>'),
        b'u' | b'm' | b'S' => csi.marker() == Some(b'?'),
        b't' => matches!(csi.first(), 11..=21),
        b'y' => csi.intermediates() == b"*",
        _ => false,
    }
}

fn query(name: &str, span: Span, writer: &mut Writer) {
    writer.raise(rule::QUERY);
    if writer.trace {
        let mut map = SourceMap::default();
        map.push(0, name.len(), span, Fit::Whole);
        writer.withhold(WithheldKind::Query, name.to_owned(), map);
    }
}
