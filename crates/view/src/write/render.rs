//! Turns a finished row into text, with markers for what a person would not see.

use std::ops::Range;

use compact_str::CompactString;

use crate::Marker;
use crate::interpret::ci_marks::console_notes;
use crate::line::{Kind, Row, Run};
use crate::text::rule;
use crate::text::unicode::{self, is_bracket};
use crate::write::{MAX_SAMPLE, Writer};
use crate::{View, WithheldKind};

/// The first byte of every tag character.
const TAG_LEAD: u8 = 0xf3;

impl Writer {
    /// Writes a row that ends its line.
    #[inline]
    pub(crate) fn render(&mut self, row: &Row) {
        if row.is_plain() && !self.context.is_continued() && unicode::is_ordinary(&row.text) {
            self.show(row, 0..row.text.len());
        } else {
            self.render_head(row, row.text.len());
        }
    }

    /// Writes at least the first `len` bytes of a row, judged with the rest in sight, and says how
    /// many it wrote.
    pub(crate) fn render_head(&mut self, row: &Row, len: usize) -> usize {
        self.sample(row);
        let (mut done, earlier) = (0, self.out.withheld.len());
        for (shape, range) in stretches(row) {
            if done >= len {
                break;
            }
            done = match shape {
                Shape::Shown(Kind::Text) => self.text(row, range, len),
                Shape::Shown(Kind::Bytes | Kind::Controls) => self.bytes(row, range),
                Shape::Shown(Kind::Marker) => {
                    self.marker(
                        Marker::Words(&row.text[range.clone()]),
                        row.source_of(range.clone()),
                    );
                    range.end
                }
                Shape::Hidden => self.hidden(row, range),
                Shape::Notes(count) => {
                    self.report_marks(count, row, range.clone());
                    range.end
                }
            };
        }
        let mut kinds = self.out.withheld[earlier..].iter().map(|item| item.kind);
        if let Some(kind) = kinds.find(|&kind| kind != WithheldKind::Mark) {
            self.unveil(kind, row, done);
        } else if self.trace && is_interleaved(row) {
            self.unveil(WithheldKind::Invisible, row, done);
        }
        done
    }

    /// Reports what was unseen in a row even before it was overwritten, and says if anything was.
    pub(crate) fn audit_lost(&mut self, row: &Row) -> bool {
        let hidden =
            !row.is_plain() && stretches(row).iter().any(|(shape, _)| *shape == Shape::Hidden);
        let tags = memchr::memchr(TAG_LEAD, row.text.as_bytes()).is_some()
            && row.text.contains(unicode::is_tag)
            && !row.text.contains('🏴');
        if self.trace && !row.text.is_ascii() && row.text.contains(unicode::is_invisible) {
            self.unveil(WithheldKind::Overwritten, row, row.text.len());
        }
        if hidden {
            self.raise(rule::CONCEALED);
        }
        if tags {
            self.raise(rule::TAG_CHARACTERS);
        }
        hidden || tags
    }

    fn sample(&mut self, row: &Row) {
        if self.invalid_sample.len() >= MAX_SAMPLE
            || !row.runs.iter().any(|run| run.kind == Kind::Bytes)
        {
            return;
        }
        for run in &row.runs {
            let text = &row.text[run.range()];
            match run.kind {
                Kind::Text => self.invalid_sample.extend(text.bytes()),
                Kind::Bytes | Kind::Controls => {
                    self.invalid_sample.extend(text.chars().map(|c| c as u8))
                }
                Kind::Marker => {}
            }
        }
        self.invalid_sample.push(b'\n');
    }

    #[inline]
    fn show(&mut self, row: &Row, range: Range<usize>) {
        for (piece, run) in row.pieces(range) {
            self.literal(&row.text[piece.clone()], run.style, run.source_of(&piece));
        }
    }

    fn hidden(&mut self, row: &Row, range: Range<usize>) -> usize {
        let chars = row.text[range.clone()].chars().count();
        self.removed.hidden_chars += chars as u64;
        self.raise(rule::CONCEALED);
        self.marker(Marker::Hidden(chars as u64), row.source_of(range.clone()));
        self.withhold_row(WithheldKind::Hidden, row, range.clone());
        range.end
    }

    fn bytes(&mut self, row: &Row, range: Range<usize>) -> usize {
        let mut hex = CompactString::default();
        for byte in row.text[range.clone()].chars().map(u32::from) {
            let digit = |four: u32| char::from(b"0123456789ABCDEF"[four as usize % 16]);
            hex.extend([' ', digit(byte >> 4), digit(byte)]);
        }
        self.marker(Marker::Bytes(hex.trim_start()), row.source_of(range.clone()));
        range.end
    }

    fn text(&mut self, row: &Row, range: Range<usize>, stop: usize) -> usize {
        let (mut shown, mut at) = (range.start, range.start);
        while at < stop
            && let rest = &row.text[at..range.end]
            && let Some(c) = rest.chars().next()
        {
            if c.is_ascii() {
                let len = rest.bytes().take(stop - at).take_while(u8::is_ascii).count();
                self.context.saw_ascii(&rest[..len]);
                at += len;
                continue;
            }
            let invisible = self.context.hides(c);
            let keep = match c {
                _ if invisible => self.context.needed(rest),
                '\u{80}'..='\u{9f}' => 0,
                _ if is_bracket(c) && self.view != View::Data => 0,
                _ => c.len_utf8(),
            };
            if keep > 0 {
                rest[..keep].chars().for_each(|c| self.context.saw(c));
                at += keep;
                continue;
            }
            self.show(row, shown..at);
            at += if invisible {
                self.invisible(row, at, rest)
            } else {
                self.code_point(row, at, c, rest)
            };
            shown = at;
        }
        self.show(row, shown..at);
        at
    }

    fn code_point(&mut self, row: &Row, at: usize, c: char, rest: &str) -> usize {
        if is_bracket(c) && Marker::is_imitated_by(&rest[c.len_utf8()..]) {
            self.raise(rule::FORGED_MARKER);
        }
        self.marker(Marker::CodePoint(c), row.source_of(at..at + c.len_utf8()));
        c.len_utf8()
    }

    /// Marks the invisible characters that `rest` starts with, and gives their length.
    fn invisible(&mut self, row: &Row, at: usize, rest: &str) -> usize {
        let run = &rest[..rest.find(|c| !self.context.hides(c)).unwrap_or(rest.len())];
        let (range, chars) = (at..at + run.len(), run.chars().count());
        self.removed.invisible += chars as u64;
        if run.contains(unicode::is_bidi_control) {
            self.raise(rule::BIDI);
        }
        if run.contains(unicode::is_tag) {
            self.raise(rule::TAG_CHARACTERS);
        } else if matches!(run, "\u{200b}" | "\u{ad}" | "\u{feff}") {
            self.raise(rule::STRAY_INVISIBLE);
        } else if !run.chars().all(unicode::is_bidi_control) {
            self.raise(rule::INVISIBLE);
        }
        match run.chars().next() {
            Some(c) if chars == 1 => {
                self.marker(Marker::CodePoint(c), row.source_of(range.clone()))
            }
            _ => self.marker(Marker::Invisible(chars as u64), row.source_of(range.clone())),
        }
        self.withhold_row(WithheldKind::Invisible, row, range);
        run.len()
    }
}

/// Whether controls stand between the letters, as in UTF-16 that was read as UTF-8.
fn is_interleaved(row: &Row) -> bool {
    3 * row.runs.iter().filter(|run| run.kind == Kind::Controls).count() > row.text.len().max(8)
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Shown(Kind),
    Hidden,
    /// This many of Jenkins's console notes.
    Notes(usize),
}

/// The row in stretches that are each rendered one way.
fn stretches(row: &Row) -> Vec<(Shape, Range<usize>)> {
    let readable =
        |run: &Run| run.kind == Kind::Text && row.text[run.range()].contains(char::is_alphanumeric);
    let mut stretches: Vec<(Shape, Range<usize>)> = Vec::new();
    for group in row.runs.chunk_by(|one, next| one.style.hides() == next.style.hides()) {
        let hidden = group[0].style.hides() && group.iter().any(readable);
        let whole = group[0].range().start..group[group.len() - 1].range().end;
        if hidden && let Some(count) = console_notes(&row.text[whole.clone()]) {
            stretches.push((Shape::Notes(count), whole));
            continue;
        }
        for run in group {
            let shape = match run.kind {
                _ if hidden => Shape::Hidden,
                Kind::Controls => Shape::Shown(Kind::Bytes),
                kind => Shape::Shown(kind),
            };
            match stretches.last_mut() {
                Some((last, range)) if *last == shape && shape != Shape::Shown(Kind::Marker) => {
                    range.end = run.range().end
                }
                _ => stretches.push((shape, run.range())),
            }
        }
    }
    stretches
}
