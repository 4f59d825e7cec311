//! One stint in the lane: from taking the open line to handing it back.

use ttyward_grammar::Span;

use super::frame::{self, STRIDE, has_long_mark_run};
use super::kernels::OVERREAD;
use super::{FIRST_WINDOW, Gear, WINDOW};
use crate::interpret::Interpreter;
use crate::output::Fit;
use crate::style::Ink;

/// The most plain text that is checked before it is copied, so that it is still in the first cache.
const PLAIN_STEP: usize = 16 * 1024;

/// The next byte is one for the interpreter.
pub(super) struct Leave;

pub(super) struct Lane<'a> {
    pub(super) bytes: &'a [u8],
    /// The place of `bytes` in the stream.
    pub(super) offset: u64,
    pub(super) read: usize,
    pub(super) gear: &'a mut Gear,
    pub(super) interpreter: &'a mut Interpreter,
    pub(super) ink: Ink,
    /// A frame has begun, and has not printed yet. The draft holds the one before it.
    pub(super) fresh: bool,
    /// Where, from the frame's start, the label of the open link starts.
    pub(super) label: Option<usize>,
    /// No byte of the frame comes from before this place in the stream.
    pub(super) frame_source: u64,
}

impl<'a> Lane<'a> {
    pub(super) fn enter(
        bytes: &'a [u8],
        offset: u64,
        gear: &'a mut Gear,
        interpreter: &'a mut Interpreter,
    ) -> Self {
        let frame_source = interpreter.earliest_source().unwrap_or(offset);
        let Interpreter { editor, writer, pen, .. } = &mut *interpreter;
        let (row, fresh) = editor.open_line();
        gear.draft.bytes[..row.text.len()].copy_from_slice(row.text.as_bytes());
        gear.draft.len = row.text.len();
        for run in row.runs.iter().filter(|_| writer.trace) {
            let start = writer.out.text.len() + run.range().start;
            writer.out.map.push(start, run.range().len(), run.source, Fit::Literal);
        }
        let (ink, fresh) = (Ink::of(pen.style), std::mem::take(fresh));
        row.clear();
        Self { bytes, offset, read: 0, gear, interpreter, ink, fresh, label: None, frame_source }
    }

    /// Goes as far as it can, and says how many bytes that was.
    pub(super) fn run(mut self, stops: &mut [u16]) -> usize {
        let mut size = FIRST_WINDOW;
        while self.window(size, stops).is_ok() {
            self.gear.draft.flush(&mut self.interpreter.writer.out.text.0);
            size = WINDOW.min(2 * size);
        }
        self.hand_back();
        self.read
    }

    /// The lane reads no event from here on, so that it may always look ahead.
    pub(super) fn limit(&self) -> usize {
        self.bytes.len() - OVERREAD
    }

    fn window(&mut self, size: usize, stops: &mut [u16]) -> Result<(), Leave> {
        self.start_frame()?;
        self.copy_plain_lines();
        let start = self.read;
        if start >= self.limit() || self.gear.draft.len > WINDOW {
            return Err(Leave);
        }
        let mut end = self.limit().min(start + size);
        end -= self.bytes[start..=end].iter().rev().take_while(|&&byte| byte & 0xc0 == 0x80).count().min(end - start);
        let mut index = self.gear.kernels.index(&self.bytes[start..], end - start, stops);
        let mut stops = &stops[..index.stops];
        if !index.ascii && simdutf8::basic::from_utf8(&self.bytes[start..end]).is_err() {
            let valid = str::from_utf8(&self.bytes[start..end]).err().map(|bad| bad.valid_up_to());
            end = start + valid.unwrap_or(0);
            stops = &stops[..stops.partition_point(|&stop| start + usize::from(stop) < end)];
        }
        index.ascii &= self.gear.draft.frame().is_ascii();
        while !stops.is_empty() {
            stops = match self.interpreter.writer.trace {
                true => self.sweep::<true>(start, stops, index.ascii),
                false => self.sweep::<false>(start, stops, index.ascii),
            };
            if let Some((_, rest)) = stops.split_first() {
                self.stop()?;
                stops = rest;
            }
        }
        if self.read < end {
            self.print(end - self.read);
        }
        if self.read == start { Err(Leave) } else { Ok(()) }
    }

    /// Takes the commonest stops: line ends and known sequences. Gives the stops from the first
    /// other one on, with the text before it in the draft.
    #[inline(never)]
    fn sweep<'s, const TRACE: bool>(
        &mut self,
        base: usize,
        stops: &'s [u16],
        ascii: bool,
    ) -> &'s [u16] {
        let Gear { known, draft, .. } = &mut *self.gear;
        let writer = &mut self.interpreter.writer;
        let (bytes, offset, flushed) = (self.bytes, self.offset, writer.out.text.len());
        let (mut read, mut len, mut ink) = (self.read, draft.len, self.ink);
        let (mut sequences, mut csis) = (0, 0);
        let doubtful = !draft.suspects.is_empty() || self.label.is_some();
        let mut rest = stops;
        while let [stop, later @ ..] = rest {
            let at = base + usize::from(*stop);
            let Some(run) = at.checked_sub(read) else {
                rest = later;
                continue;
            };
            copy(&bytes[read..], run, &mut draft.bytes[len..]);
            if TRACE {
                let source = Span::at(offset + read as u64, run);
                writer.out.map.push(flushed + len, run, source, Fit::Literal);
            }
            (read, len) = (at, len + run);
            let Some(ahead) = bytes[at..].first_chunk() else { break };
            if ahead[0] == 0x1b {
                let Some((effect, size)) = known.get(ahead) else { break };
                let next = ink.after(effect.restyle);
                if next.hides() {
                    break;
                }
                (ink, read) = (next, at + size);
                (sequences, csis) = (sequences + 1, csis + effect.csi);
            } else {
                let cr = usize::from(ahead[0] == b'\r');
                if ahead[cr] != b'\n'
                    || doubtful
                    || (!ascii && has_long_mark_run(&draft.bytes[draft.start..len]))
                {
                    break;
                }
                draft.bytes[len] = b'\n';
                if TRACE {
                    let source = Span::at(offset + (at + cr) as u64, 1);
                    writer.out.map.push(flushed + len, 1, source, Fit::Literal);
                }
                (read, len) = (at + cr + 1, len + 1);
                (draft.start, self.frame_source) = (len, offset + read as u64);
                writer.removed.carriage_return += cr as u64;
                writer.line_no += 1;
            }
            rest = later;
        }
        (self.read, draft.len, self.ink) = (read, len, ink);
        writer.removed.csi += csis;
        writer.removed.esc += sequences - csis;
        rest
    }

    /// Copies lines of plain ASCII straight to the output.
    fn copy_plain_lines(&mut self) {
        while self.read < self.limit() {
            let ahead = &self.bytes[self.read..self.limit().min(self.read + PLAIN_STEP)];
            let (len, lines) = self.gear.kernels.plain_blocks(ahead);
            let draft = &mut self.gear.draft;
            let Some(last) = memchr::memrchr(b'\n', &ahead[..len]) else { return };
            if self.label.is_some() || !draft.frame().is_ascii() {
                return;
            }
            let writer = &mut self.interpreter.writer;
            draft.start = draft.len;
            draft.flush(&mut writer.out.text.0);
            let source = Span::at(self.offset + self.read as u64, last + 1);
            writer.literal(&frame::text(&ahead[..=last]), Default::default(), source);
            writer.line_no += lines;
            (self.read, self.frame_source) = (self.read + last + 1, source.end);
        }
    }

    /// Moves the next `len` bytes to the draft.
    pub(super) fn print(&mut self, len: usize) {
        let (draft, writer) = (&mut self.gear.draft, &mut self.interpreter.writer);
        copy(&self.bytes[self.read..], len, &mut draft.bytes[draft.len..]);
        if writer.trace {
            let source = Span::at(self.offset + self.read as u64, len);
            writer.out.map.push(writer.out.text.len() + draft.len, len, source, Fit::Literal);
        }
        (self.read, draft.len) = (self.read + len, draft.len + len);
    }

    fn hand_back(&mut self) {
        self.audit_label();
        let Interpreter { editor, writer, pen, .. } = &mut *self.interpreter;
        let draft = &mut self.gear.draft;
        draft.flush(&mut writer.out.text.0);
        let (row, fresh) = editor.open_line();
        let text = frame::text(draft.frame());
        if writer.trace {
            for part in writer.out.map.split_off(writer.out.text.len()).segments {
                row.push_text(&text[part.start..part.start + part.len], part.source);
            }
        } else {
            let end = self.offset + self.read as u64;
            row.push_text(&text, Span { start: self.frame_source, end });
        }
        (*fresh, pen.style) = (self.fresh, self.ink.style());
        draft.drop_frame();
    }
}

/// Copies `len` bytes, and up to a stride more.
#[inline(always)]
fn copy(from: &[u8], len: usize, to: &mut [u8]) {
    to[..STRIDE].copy_from_slice(&from[..STRIDE]);
    if len > STRIDE {
        to[STRIDE..len].copy_from_slice(&from[STRIDE..len]);
    }
}
