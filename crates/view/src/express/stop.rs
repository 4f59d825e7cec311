//! The rarer things that the lane does: frames, links and new sequences.

use fearless_simd::Simd;
use ttyward_grammar::{Csi, Event, Span, whole_sequence};

use super::draft;
use super::kernels::{self, OVERREAD};
use super::known::{Ahead, Effect};
use super::lane::{Lane, Leave};
use super::sweep::starts_wide_text;
use super::tally::Tally;
use crate::interpret::edits_line;
use crate::line::{is_blank, is_evident_redraw, looks_like_progress};
use crate::style::{Ink, Restyle};
use crate::{CrPolicy, WithheldKind, rule};

/// What starts a frame right after a line is erased.
const FRAME_STARTS: [&[u8]; 3] = [b"\r", b"\x1b[G", b"\x1b[1G"];

impl Lane<'_> {
    /// Reads on until a frame that has begun prints, and so replaces the line, or the line ends.
    #[inline(always)]
    pub(super) fn start_frame<S: Simd>(&mut self, simd: S) -> Result<(), Leave> {
        while self.fresh {
            match &self.bytes[self.read..] {
                _ if self.read >= self.limit() => return Err(Leave),
                [b'\n', ..] | [b'\r', b'\n', ..] => self.fresh = false,
                ahead if starts_text(ahead) => {
                    self.lose_frame(simd)?;
                    self.fresh = false;
                }
                _ => self.control(simd)?,
            }
        }
        Ok(())
    }

    /// Takes the lone CR or the sequence that is next.
    #[inline(always)]
    pub(super) fn control<S: Simd>(&mut self, simd: S) -> Result<(), Leave> {
        match self.bytes[self.read..] {
            [0x1b, ..] => self.sequence(simd),
            [b'\r', next, ..] if next != b'\n' => {
                self.new_frame()?;
                self.interpreter.writer.removed.carriage_return += 1;
                self.read += 1;
                Ok(())
            }
            _ => Err(Leave),
        }
    }

    fn new_frame(&mut self) -> Result<(), Leave> {
        if self.interpreter.policy != CrPolicy::Last {
            return Err(Leave);
        }
        self.fresh = true;
        Ok(())
    }

    /// Drops the frame, if it is a redraw whatever comes in its place.
    #[inline(always)]
    fn lose_frame<S: Simd>(&mut self, simd: S) -> Result<(), Leave> {
        if self.gear.draft.frame().is_empty() {
            return Ok(());
        }
        simd.vectorize(
            #[inline(always)]
            || self.lose_text(simd),
        )
    }

    #[inline(always)]
    fn lose_text<S: Simd>(&mut self, simd: S) -> Result<(), Leave> {
        let (draft, writer) = (&mut self.gear.draft, &mut self.interpreter.writer);
        let len = draft.frame().len();
        if self.label.is_some() || !draft.suspects.is_empty() {
            return Err(Leave);
        }
        draft.bytes[draft.len..][..OVERREAD].fill(0);
        let signs = kernels::signs(simd, &draft.bytes[draft.start..], len);
        let blank = !signs.surely_progress && is_blank(draft.frame());
        let quick = !signs.maybe_failure
            && (signs.surely_progress || looks_like_progress(&draft::text(draft.frame())));
        if !(blank || quick || is_evident_redraw(&draft::text(draft.frame()))) {
            return Err(Leave);
        }
        writer.removed.overwritten_frames += u64::from(!blank);
        if writer.trace {
            let map = writer.out.map.split_off(writer.out.text.len() + draft.start);
            if !blank {
                writer.withhold(WithheldKind::Redraw, draft::text(draft.frame()).into(), map);
            }
        }
        draft.drop_frame();
        self.gear.draft.source = self.offset + self.read as u64;
        Ok(())
    }

    #[inline(always)]
    fn sequence<S: Simd>(&mut self, simd: S) -> Result<(), Leave> {
        let ahead: &Ahead = self.bytes[self.read..].first_chunk().ok_or(Leave)?;
        match *ahead {
            [_, b'[', last @ (b'A' | b'G' | b'K'), ..] => return self.edit(simd, last, 0, 3),
            [_, b'[', digit @ b'0'..=b'9', last @ (b'A' | b'G' | b'K'), ..] => {
                return self.edit(simd, last, digit - b'0', 4);
            }
            _ => {}
        }
        match self.gear.known.get(simd, ahead) {
            Some((effect, len)) => {
                effect.tally.report(&mut self.interpreter.writer);
                (self.ink, self.read) = (self.ink.after(effect.restyle), self.read + len);
            }
            None => self.unknown_sequence()?,
        }
        if self.ink.hides() { Err(Leave) } else { Ok(()) }
    }

    /// Applies the moves and erases of a redraw, which touch either nothing or the whole frame.
    #[inline(always)]
    fn edit<S: Simd>(&mut self, simd: S, last: u8, number: u8, len: usize) -> Result<(), Leave> {
        match (last, number) {
            (b'A', _) => self.interpreter.writer.raise(rule::SCREEN_REWRITE),
            (b'G', 0 | 1) => self.new_frame()?,
            (b'K', 0 | 2) if self.fresh || self.gear.draft.frame().is_empty() => {
                self.lose_frame(simd)?
            }
            // Only the sweep acts on this, and it never runs in a fresh frame.
            (b'K', 0) => self.learn(len, Restyle::NONE, Tally::CSI),
            (b'K', 2) if self.starts_frame(self.read + len) => self.lose_frame(simd)?,
            _ => return Err(Leave),
        }
        self.interpreter.writer.removed.csi += 1;
        self.read += len;
        Ok(())
    }

    fn starts_frame(&self, at: usize) -> bool {
        self.interpreter.policy == CrPolicy::Last
            && FRAME_STARTS.iter().any(|start| self.bytes[at..].starts_with(start))
    }

    #[inline(never)]
    fn unknown_sequence(&mut self) -> Result<(), Leave> {
        let start = self.offset + self.read as u64;
        let (event, len) = whole_sequence(&self.bytes[self.read..], start).ok_or(Leave)?;
        match event {
            Event::Csi(csi) if edits_line(&csi) => return Err(Leave),
            Event::Csi(csi) if csi.is_plain() && csi.final_byte == b'm' => {
                self.learn(len, Restyle::of(&csi), Tally::CSI)
            }
            Event::Esc(esc) if esc.intermediates == b"(" => {
                self.learn(len, Restyle::NONE, Tally::ESC)
            }
            // The cursor's visibility and synchronized output.
            Event::Csi(Csi { body: b"?25" | b"?2026", final_byte: b'h' | b'l', .. }) => {
                self.learn(len, Restyle::NONE, Tally::CSI)
            }
            _ => {}
        }
        self.pass(event, Span::at(start, len));
        self.read += len;
        Ok(())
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

    fn learn(&mut self, len: usize, restyle: Restyle, tally: Tally) {
        if let Some(ahead) = self.bytes[self.read..].first_chunk() {
            self.gear.known.learn(ahead, len, Effect { restyle, tally });
        }
    }
}

/// Whether `bytes` start with something that prints.
#[inline(always)]
pub(super) fn starts_text(bytes: &[u8]) -> bool {
    matches!(bytes, [b'\t' | b' '..=b'~', ..]) || starts_wide_text(bytes)
}
