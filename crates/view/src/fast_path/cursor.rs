//! One pass of the fast path: from taking the open line to handing it back.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use ttyward_grammar::Span;

use super::draft;
use super::kernels::{self, OVERREAD};
use super::{Buffers, FIRST_WINDOW, WINDOW};
use crate::View;
use crate::interpret::Interpreter;
use crate::interpret::style::Style;
use crate::line::Kind;
use crate::text::output::Fit;

/// The next byte is one for the interpreter.
pub(super) struct Fallback;

pub(super) struct Cursor<'a> {
    pub(super) bytes: &'a [u8],
    /// The place of `bytes` in the stream.
    pub(super) offset: u64,
    pub(super) read: usize,
    pub(super) buffers: &'a mut Buffers,
    pub(super) interpreter: &'a mut Interpreter,
    pub(super) style: Style,
    /// A frame has begun, and has not printed yet. The draft holds the one before it.
    pub(super) fresh: bool,
    /// Where, from the frame's start, the label of the open link starts.
    pub(super) label: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub(super) fn enter(
        bytes: &'a [u8],
        offset: u64,
        buffers: &'a mut Buffers,
        interpreter: &'a mut Interpreter,
    ) -> Self {
        buffers.draft.source = interpreter.rows.earliest_source().unwrap_or(offset);
        let Interpreter { rows, writer, pen, .. } = &mut *interpreter;
        let (row, fresh) = rows.editor().open_line();
        buffers.draft.bytes[..row.text.len()].copy_from_slice(row.text.as_bytes());
        buffers.draft.len = row.text.len();
        for run in &row.runs {
            writer.paint_from(run.range().start, run.style);
            if writer.trace {
                let start = writer.out.text.len() + run.range().start;
                writer.out.map.push(start, run.range().len(), run.source, Fit::Literal);
            }
        }
        writer.paint_from(row.text.len(), pen.style());
        let (style, fresh) = (pen.style(), std::mem::take(fresh));
        row.clear();
        Self { bytes, offset, read: 0, buffers, interpreter, style, fresh, label: None }
    }

    /// Goes as far as it can, and says how many bytes that was.
    pub(super) fn run(mut self) -> usize {
        dispatch!(self.buffers.level, simd => self.windows(simd));
        self.hand_back();
        self.read
    }

    #[inline(always)]
    fn windows<S: Simd>(&mut self, simd: S) {
        let mut size = FIRST_WINDOW;
        while self.window(simd, size).is_ok() {
            self.buffers.draft.flush(&mut self.interpreter.writer.out.text.0);
            size = WINDOW.min(2 * size);
        }
    }

    /// Notes the style for what is added to the draft from now on.
    #[inline(always)]
    pub(super) fn paint(&mut self) {
        self.interpreter.writer.paint_from(self.buffers.draft.len, self.style);
    }

    /// The last frame that was printed over.
    pub(super) fn covered(&mut self) -> &mut String {
        &mut self.interpreter.rows.editor().losses.covered
    }

    /// Inside a link, or over an earlier frame, even a line end is for the interpreter.
    pub(super) fn ends_lines(&mut self) -> bool {
        self.label.is_none() && self.covered().is_empty()
    }

    /// The fast path reads no event from here on, so that it may always look ahead.
    pub(super) fn limit(&self) -> usize {
        self.bytes.len() - OVERREAD
    }

    #[inline(always)]
    fn window<S: Simd>(&mut self, simd: S, size: usize) -> Result<(), Fallback> {
        self.start_frame(simd)?;
        self.copy_plain_lines(simd);
        let start = self.read;
        if start >= self.limit() || self.buffers.draft.len >= WINDOW {
            return Err(Fallback);
        }
        let Buffers { window, draft, .. } = &mut *self.buffers;
        window.fill(simd, &self.bytes[start..], size.min(self.bytes.len() - OVERREAD - start));
        window.ascii &= draft.frame().is_ascii();
        let mut next = 0;
        loop {
            next = match (self.interpreter.writer.trace, self.interpreter.writer.view) {
                (true, View::Color) => self.sweep::<S, true, true>(simd, start, next)?,
                (false, View::Color) => self.sweep::<S, false, true>(simd, start, next)?,
                (true, _) => self.sweep::<S, true, false>(simd, start, next)?,
                (false, _) => self.sweep::<S, false, false>(simd, start, next)?,
            };
            if next == self.buffers.window.count {
                break;
            }
            self.control(simd)?;
            self.start_frame(simd)?;
            next += 1;
            if self.buffers.window.is_lone_cr(next) {
                self.skip_frames(simd);
            }
        }
        if self.read == start { Err(Fallback) } else { Ok(()) }
    }

    /// Copies lines of plain ASCII straight to the output.
    #[inline(always)]
    fn copy_plain_lines<S: Simd>(&mut self, simd: S) {
        while self.read < self.limit() {
            let ahead = &self.bytes[self.read..self.limit().min(self.read + 2 * WINDOW)];
            let (len, lines) = simd.vectorize(
                #[inline(always)]
                || kernels::plain_blocks(simd, ahead),
            );
            let Some(last) = memchr::memrchr(b'\n', &ahead[..len]) else { return };
            if !self.ends_lines() || !self.buffers.draft.frame().is_ascii() {
                return;
            }
            let draft = &mut self.buffers.draft;
            let writer = &mut self.interpreter.writer;
            draft.start = draft.len;
            draft.flush(&mut writer.out.text.0);
            let source = Span::at(self.offset + self.read as u64, last + 1);
            writer.literal(&draft::text(&ahead[..=last]), self.style, source);
            writer.line_no += lines;
            self.read = self.read + last + 1;
            draft.source = source.end;
        }
    }

    fn hand_back(&mut self) {
        self.audit_label();
        let Interpreter { rows, writer, pen, .. } = &mut *self.interpreter;
        let draft = &mut self.buffers.draft;
        draft.flush(&mut writer.out.text.0);
        let (row, fresh) = rows.editor().open_line();
        let text = draft::text(draft.frame());
        let written = writer.out.text.len();
        let mut push = |part: Range<usize>, source| {
            row.push(
                &text[part.clone()],
                Kind::Text,
                writer.styles.at(written + part.start),
                source,
            );
        };
        if writer.trace {
            for part in writer.out.map.split_off(written).segments {
                push(part.start..part.start + part.len, part.source);
            }
        } else {
            let source = Span { start: draft.source, end: self.offset + self.read as u64 };
            let mut start = 0;
            for end in writer.styles.changes_after(written).chain([text.len()]) {
                push(std::mem::replace(&mut start, end)..end, source);
            }
        }
        *fresh = self.fresh;
        pen.set_style(self.style);
        draft.drop_frame();
    }
}
