//! The rarer things that the fast path does: frames, links and new sequences.

use fearless_simd::Simd;
use ttyward_grammar::{Csi, Esc, Event, Span, whole_sequence};

use super::cache::{Ahead, Effect};
use super::cursor::{Cursor, Fallback};
use super::draft;
use super::kernels::{self, OVERREAD};
use super::sweep::starts_wide_text;
use super::tally::Tally;
use crate::interpret::Interpreter;
use crate::interpret::ci_marks::mark_at_end;
use crate::interpret::sequences::{self, Class};
use crate::interpret::style::StyleDelta;
use crate::line::{is_blank, is_display, is_evident_redraw};
use crate::rows::padding;
use crate::{CrPolicy, WithheldKind};

/// What starts a frame right after a line is erased.
const FRAME_STARTS: [&[u8]; 3] = [b"\r", b"\x1b[G", b"\x1b[1G"];

/// How a frame is lost.
#[derive(Clone, Copy, PartialEq)]
enum Loss {
    PrintedOver,
    Erased,
}

impl Cursor<'_> {
    /// Reads on until a frame that has begun prints, and so replaces the line, or the line ends.
    #[inline(always)]
    pub(super) fn start_frame<S: Simd>(&mut self, simd: S) -> Result<(), Fallback> {
        while self.fresh {
            match &self.bytes[self.read..] {
                _ if self.read >= self.limit() => return Err(Fallback),
                [b'\n', ..] | [b'\r', b'\n', ..] => self.fresh = false,
                ahead if starts_text(ahead) => {
                    self.lose_frame(simd, Loss::PrintedOver)?;
                    self.fresh = false;
                }
                _ => self.control(simd)?,
            }
        }
        Ok(())
    }

    /// Takes the lone CR or the sequence that is next.
    #[inline(always)]
    pub(super) fn control<S: Simd>(&mut self, simd: S) -> Result<(), Fallback> {
        match self.bytes[self.read..] {
            [0x1b, ..] => self.sequence(simd),
            [b'\r', next, ..] if next != b'\n' => {
                if let Some(start) = mark_at_end(self.buffers.draft.frame()) {
                    self.remove_mark(start)?;
                }
                self.new_frame()?;
                self.interpreter.writer.removed.carriage_return += 1;
                self.read += 1;
                Ok(())
            }
            _ => Err(Fallback),
        }
    }

    fn new_frame(&mut self) -> Result<(), Fallback> {
        if !self.takes_frames() {
            return Err(Fallback);
        }
        self.fresh = true;
        Ok(())
    }

    /// Where the width is known, a frame may have wrapped.
    pub(super) fn takes_frames(&self) -> bool {
        self.interpreter.policy == CrPolicy::Last && self.interpreter.rows.width().is_none()
    }

    /// Drops the frame, if it is a redraw whatever comes in its place.
    #[inline(always)]
    fn lose_frame<S: Simd>(&mut self, simd: S, loss: Loss) -> Result<(), Fallback> {
        if self.buffers.draft.frame().is_empty() {
            return Ok(());
        }
        simd.vectorize(
            #[inline(always)]
            || self.lose_text(simd, loss),
        )
    }

    #[inline(always)]
    fn lose_text<S: Simd>(&mut self, simd: S, loss: Loss) -> Result<(), Fallback> {
        let (draft, writer) = (&mut self.buffers.draft, &mut self.interpreter.writer);
        let len = draft.frame().len();
        if self.label.is_some() || !draft.suspects.is_empty() {
            return Err(Fallback);
        }
        draft.bytes[draft.len..][..OVERREAD].fill(0);
        let signs = kernels::signs(simd, &draft.bytes[draft.start..], len);
        let blank = !signs.surely_progress && is_blank(draft.frame());
        let quick = !signs.maybe_failure
            && (signs.surely_progress || is_display(&draft::text(draft.frame())));
        if !(blank || quick || is_evident_redraw(&draft::text(draft.frame()))) {
            return Err(Fallback);
        }
        let text = draft::text(draft.frame());
        match loss {
            Loss::Erased if padding::find(&text).is_some() => return Err(Fallback),
            Loss::Erased => {}
            Loss::PrintedOver => {
                text.as_ref().clone_into(&mut self.interpreter.rows.editor().losses.covered);
            }
        }
        writer.removed.overwritten_frames += u64::from(!blank);
        if writer.trace {
            let map = writer.out.map.split_off(writer.out.text.len() + draft.start);
            if !blank {
                writer.withhold(WithheldKind::Redraw, draft::text(draft.frame()).into(), map);
            }
        }
        self.drop_frame();
        Ok(())
    }

    fn drop_frame(&mut self) {
        self.buffers.draft.drop_frame();
        self.buffers.draft.source = self.offset + self.read as u64;
        self.paint();
    }

    /// Takes a frame that is all one mark of a CI service off the line, at the CR after it.
    #[inline(never)]
    fn remove_mark(&mut self, start: usize) -> Result<(), Fallback> {
        // Anything else after the CR may make a line end of it.
        let after = &self.bytes[self.read + 1..];
        let is_applied =
            starts_text(after) || after.starts_with(b"\x1b[0K") || after.starts_with(b"\x1b[K");
        if start > 0 || self.fresh || self.label.is_some() || !is_applied || !self.takes_frames() {
            return Err(Fallback);
        }
        self.covered().clear();
        let (draft, writer) = (&self.buffers.draft, &mut self.interpreter.writer);
        writer.removed.marks += 1;
        let map = writer.out.map.split_off(writer.out.text.len() + draft.start);
        if writer.lists(WithheldKind::Mark) {
            writer.withhold(WithheldKind::Mark, draft::text(draft.frame()).into(), map);
        }
        self.drop_frame();
        Ok(())
    }

    #[inline(always)]
    fn sequence<S: Simd>(&mut self, simd: S) -> Result<(), Fallback> {
        let ahead: &Ahead = self.bytes[self.read..].first_chunk().ok_or(Fallback)?;
        match *ahead {
            [_, b'[', last @ (b'G' | b'K'), ..] => return self.edit(simd, last, 0, 3),
            [_, b'[', digit @ b'0'..=b'9', last @ (b'G' | b'K'), ..] => {
                return self.edit(simd, last, digit - b'0', 4);
            }
            [_, b']', ..] => return self.unknown_sequence(),
            _ => {}
        }
        match self.buffers.cache.get(simd, ahead) {
            Some((effect, len)) => {
                self.report(effect.tally);
                self.style = self.style.after(effect.delta);
                self.read += len;
            }
            None => self.unknown_sequence()?,
        }
        self.paint();
        if self.style.hides() { Err(Fallback) } else { Ok(()) }
    }

    /// Applies the moves and erases of a redraw, which touch either nothing or the whole frame.
    #[inline(always)]
    fn edit<S: Simd>(&mut self, simd: S, last: u8, number: u8, len: usize) -> Result<(), Fallback> {
        match (last, number) {
            (b'G', 0 | 1) => self.new_frame()?,
            (b'K', 0 | 2) if self.fresh || self.buffers.draft.frame().is_empty() => {
                self.erase_frame(simd)?
            }
            // Only the sweep acts on this, and it never runs in a fresh frame.
            (b'K', 0) => self.learn(len, StyleDelta::NONE, Tally::ERASE),
            (b'K', 2) if self.starts_frame(self.read + len) => self.erase_frame(simd)?,
            _ => return Err(Fallback),
        }
        if last == b'K' {
            self.covered().clear();
        }
        self.interpreter.writer.removed.csi += 1;
        self.read += len;
        Ok(())
    }

    #[inline(always)]
    fn erase_frame<S: Simd>(&mut self, simd: S) -> Result<(), Fallback> {
        if self.interpreter.rows.width().is_some() {
            return Err(Fallback);
        }
        self.lose_frame(simd, Loss::Erased)
    }

    fn starts_frame(&self, at: usize) -> bool {
        self.takes_frames() && FRAME_STARTS.iter().any(|start| self.bytes[at..].starts_with(start))
    }

    #[inline(never)]
    fn unknown_sequence(&mut self) -> Result<(), Fallback> {
        let start = self.offset + self.read as u64;
        let (event, len) = whole_sequence(&self.bytes[self.read..], start).ok_or(Fallback)?;
        match event {
            Event::Csi(csi) if csi.is_plain() && csi.final_byte == b'm' => {
                let (delta, false) = StyleDelta::of(&csi) else { return Err(Fallback) };
                self.learn(len, delta, Tally::CSI)
            }
            Event::Esc(Esc { intermediates: b"(", final_byte: b'B', .. }) => {
                self.learn(len, StyleDelta::NONE, Tally::ESC)
            }
            // The cursor's visibility and synchronized output.
            Event::Csi(Csi { body: b"?25" | b"?2026", final_byte: b'h' | b'l', .. }) => {
                self.learn(len, StyleDelta::NONE, Tally::CSI)
            }
            Event::Csi(csi) if sequences::of_csi(&csi) == Class::Harmless => {}
            Event::Esc(esc) if sequences::of_esc(&esc) == Class::Harmless => {}
            Event::String(_) => {}
            _ => return Err(Fallback),
        }
        self.pass(event, Span::at(start, len));
        self.read += len;
        Ok(())
    }

    /// Lets the interpreter act on an event that leaves the line alone.
    fn pass(&mut self, event: Event<'_>, span: Span) {
        self.audit_label();
        if let Event::String(string) = event {
            // A listing may have two of these for each name, and a whole one only needs its audit.
            let Interpreter { audit, pen, writer, .. } = &mut *self.interpreter;
            writer.offset = span.end;
            audit.string(&string, pen, writer);
        } else {
            self.interpreter.pen.set_style(self.style);
            self.interpreter.event(event, span);
            self.style = self.interpreter.pen.style();
        }
        self.label = self.interpreter.audit.in_link().then(|| self.buffers.draft.frame().len());
    }

    /// Shows the audit what an open link has printed since it last looked.
    pub(super) fn audit_label(&mut self) {
        if let Some(start) = self.label.take() {
            self.interpreter.audit.label(&self.buffers.draft.frame()[start..]);
        }
    }

    fn learn(&mut self, len: usize, delta: StyleDelta, tally: Tally) {
        if let Some(ahead) = self.bytes[self.read..].first_chunk() {
            self.buffers.cache.learn(ahead, len, Effect { delta, tally });
        }
    }
}

/// Whether `bytes` start with something that prints.
#[inline(always)]
pub(super) fn starts_text(bytes: &[u8]) -> bool {
    matches!(bytes, [b' '..=b'~', ..]) || starts_wide_text(bytes)
}
