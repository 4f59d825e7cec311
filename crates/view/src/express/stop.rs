//! The rarer things that the lane does: frames, links, suspect characters, new sequences.

use ttyward_grammar::{Csi, Event, Span, whole_sequence};

use super::frame;
use super::kernels::OVERREAD;
use super::known::Effect;
use super::lane::{Lane, Leave};
use crate::interpret::edits_line;
use crate::line::{is_blank, is_evident_redraw, looks_like_progress};
use crate::style::{Ink, Restyle};
use crate::{CrPolicy, WithheldKind};

/// What starts a frame right after a line is erased.
const FRAME_STARTS: [&[u8]; 3] = [b"\r", b"\x1b[G", b"\x1b[1G"];

impl Lane<'_> {
    /// Takes the stop that is next, and any frame that it starts up to its first text.
    pub(super) fn stop(&mut self) -> Result<(), Leave> {
        match self.bytes[self.read..] {
            [0xc2, 0x80..=0x9f, ..] => Err(Leave),
            [0xc2..=0xff, ..] => {
                let draft = &mut self.gear.draft;
                draft.suspects.push(draft.len - draft.start);
                Ok(())
            }
            _ => self.control().and_then(|()| self.start_frame()),
        }
    }

    /// Reads on until a frame that has begun prints, and so replaces the line, or the line ends.
    pub(super) fn start_frame(&mut self) -> Result<(), Leave> {
        while self.fresh {
            match self.bytes[self.read..] {
                _ if self.read >= self.limit() => return Err(Leave),
                [b'\t' | b' '..=b'~' | 0xc3..=0xff, ..] | [0xc2, 0xa0..=0xff, ..] => {
                    self.lose_frame()?;
                    self.fresh = false;
                }
                _ => self.control()?,
            }
        }
        Ok(())
    }

    fn control(&mut self) -> Result<(), Leave> {
        match self.bytes[self.read..] {
            [b'\n', ..] => self.end_line(0),
            [b'\r', b'\n', ..] => self.end_line(1),
            [b'\r', ..] => {
                self.new_frame()?;
                self.interpreter.writer.removed.carriage_return += 1;
                self.read += 1;
                Ok(())
            }
            _ => self.sequence(),
        }
    }

    fn end_line(&mut self, crs: usize) -> Result<(), Leave> {
        if self.label.is_some() || !self.gear.draft.needs_no_marker() {
            return Err(Leave);
        }
        self.read += crs;
        self.print(1);
        self.interpreter.writer.removed.carriage_return += crs as u64;
        self.interpreter.writer.line_no += 1;
        self.gear.draft.start = self.gear.draft.len;
        self.gear.draft.suspects.clear();
        (self.fresh, self.frame_source) = (false, self.offset + self.read as u64);
        Ok(())
    }

    fn new_frame(&mut self) -> Result<(), Leave> {
        if self.interpreter.policy != CrPolicy::Last {
            return Err(Leave);
        }
        self.fresh = true;
        Ok(())
    }

    /// Drops the frame, if it is a redraw whatever comes in its place.
    fn lose_frame(&mut self) -> Result<(), Leave> {
        let (draft, writer) = (&mut self.gear.draft, &mut self.interpreter.writer);
        let len = draft.frame().len();
        if len == 0 {
            return Ok(());
        }
        if self.label.is_some() || !draft.suspects.is_empty() {
            return Err(Leave);
        }
        draft.bytes[draft.len..][..OVERREAD].fill(0);
        let signs = self.gear.kernels.signs(&draft.bytes[draft.start..], len);
        let blank = !signs.surely_progress && is_blank(draft.frame());
        let quick = !signs.maybe_failure
            && (signs.surely_progress || looks_like_progress(&frame::text(draft.frame())));
        if !(blank || quick || is_evident_redraw(&frame::text(draft.frame()))) {
            return Err(Leave);
        }
        writer.removed.overwritten_frames += u64::from(!blank);
        if writer.trace {
            let map = writer.out.map.split_off(writer.out.text.len() + draft.start);
            if !blank {
                writer.withhold(WithheldKind::Redraw, frame::text(draft.frame()).into(), map);
            }
        }
        draft.drop_frame();
        self.frame_source = self.offset + self.read as u64;
        Ok(())
    }

    fn sequence(&mut self) -> Result<(), Leave> {
        let start = self.offset + self.read as u64;
        let (event, len) = whole_sequence(&self.bytes[self.read..], start).ok_or(Leave)?;
        match event {
            Event::Csi(csi) if csi.is_plain() && csi.final_byte == b'm' => {
                return self.restyle(&csi, len);
            }
            Event::Csi(csi) if edits_line(&csi) => {
                self.edit(&csi, len)?;
                self.interpreter.writer.removed.csi += 1;
            }
            _ => {
                if is_idle(&event) {
                    self.learn(len, Restyle::NONE, matches!(event, Event::Csi(_)));
                }
                self.pass(event, Span::at(start, len));
            }
        }
        self.read += len;
        if self.ink.hides() { Err(Leave) } else { Ok(()) }
    }

    fn restyle(&mut self, sgr: &Csi<'_>, len: usize) -> Result<(), Leave> {
        let known = self.bytes[self.read..].first_chunk().and_then(|it| self.gear.known.get(it));
        let restyle = known.map(|(effect, _)| effect.restyle).unwrap_or_else(|| {
            let restyle = Restyle::of(sgr);
            self.learn(len, restyle, true);
            restyle
        });
        self.ink = self.ink.after(restyle);
        self.interpreter.writer.removed.csi += 1;
        self.read += len;
        if self.ink.hides() { Err(Leave) } else { Ok(()) }
    }

    /// Applies the edits that touch either nothing or the whole frame.
    fn edit(&mut self, csi: &Csi<'_>, len: usize) -> Result<(), Leave> {
        match (csi.final_byte, csi.first()) {
            (b'G', 0 | 1) => self.new_frame(),
            (b'K', 0 | 2) if self.fresh => self.lose_frame(),
            (b'K', 0) => {
                // Only the sweep acts on what is learned, and it never runs in a fresh frame.
                self.learn(len, Restyle::NONE, true);
                Ok(())
            }
            (b'K', 2) => {
                let after = &self.bytes[self.read + len..];
                let restarts = self.interpreter.policy == CrPolicy::Last
                    && FRAME_STARTS.iter().any(|start| after.starts_with(start));
                if restarts || self.gear.draft.frame().is_empty() {
                    self.lose_frame()
                } else {
                    Err(Leave)
                }
            }
            _ => Err(Leave),
        }
    }

    /// Lets the interpreter act on an event that leaves the line alone.
    fn pass(&mut self, event: Event<'_>, span: Span) {
        self.audit_label();
        self.interpreter.pen.style = self.ink.style();
        self.interpreter.event(event, span);
        self.ink = Ink::of(self.interpreter.pen.style);
        self.label = self.interpreter.audit.in_link().then(|| self.gear.draft.frame().len());
    }

    /// Shows the audit what an open link has printed since it last looked.
    pub(super) fn audit_label(&mut self) {
        if let Some(start) = self.label.take() {
            self.interpreter.audit.text(&self.gear.draft.frame()[start..]);
        }
    }

    fn learn(&mut self, len: usize, restyle: Restyle, csi: bool) {
        if let Some(ahead) = self.bytes[self.read..].first_chunk() {
            self.gear.known.learn(ahead, len, Effect { restyle, csi: csi.into() });
        }
    }
}

/// Whether it is one of the common sequences that are only counted: a switch of character set, of
/// the cursor's visibility or of synchronized output.
fn is_idle(event: &Event<'_>) -> bool {
    match event {
        Event::Esc(esc) => esc.intermediates == b"(",
        Event::Csi(csi) => {
            matches!((csi.body, csi.final_byte), (b"?25" | b"?2026", b'h' | b'l'))
        }
        _ => false,
    }
}
