//! The lines of kept text, each with its form.

use std::ops::Range;

use super::form::Form;
use super::likeness::Likeness;
use super::prefix;
use crate::excerpt::kept::Place;
use crate::excerpt::{Kept, cut};

/// A longer line is read in parts of this size at most, so that an excerpt can hold some of it.
pub(super) const MAX_PART: usize = 700;

/// A line, or a part of a long one.
pub(super) struct Line<'a> {
    /// As it stands, with its LF.
    pub(super) text: &'a str,
    pub(super) start: Place,
    pub(super) form: Form,
    pub(super) likeness: Likeness,
    /// How many blanks come after its prefixes.
    pub(super) indent: u8,
    /// The first character after those, or 0.
    pub(super) first: u8,
    /// How many tabs, and commas with no blank after them, part its fields.
    pub(super) separators: u8,
    /// It ends or starts as source code does.
    pub(super) is_code: bool,
    /// It has a few words, and no columns or fields.
    pub(super) is_sentence: bool,
}

impl<'a> Line<'a> {
    pub(super) fn new(text: &'a str, start: Place) -> Self {
        let uncoloured = prefix::without_colours(text);
        let indented = prefix::words(&uncoloured);
        let words = indented.trim_ascii_start();
        let (mut form, rule) = Form::of(words);
        let is_code = is_code(words);
        let is_weak = matches!(form, Form::Suspect | Form::Warning);
        // In the middle of a long line, what looks like the start or the end of one is neither.
        if is_code && is_weak || !start.starts_line && !form.is_grave() {
            form = Form::Plain;
        }
        Self {
            text,
            start,
            form,
            likeness: Likeness::of(words, form, rule),
            indent: (indented.len() - words.len()).try_into().unwrap_or(u8::MAX),
            first: words.first().copied().unwrap_or(0),
            separators: separators(words),
            is_code,
            is_sentence: !is_code && is_sentence(words),
        }
    }

    pub(super) fn span(&self) -> Range<u64> {
        self.start.offset..self.start.offset + self.text.len() as u64
    }

    /// Whether nothing lies between this line and `next`.
    pub(super) fn touches(&self, next: &Self) -> bool {
        self.span().end == next.start.offset
    }

    /// Whether it goes on from the line before, as the body of a failure does.
    pub(super) fn continues(&self) -> bool {
        let is_body = matches!(self.form, Form::Call | Form::Detail | Form::Blank);
        !self.form.is_routine() && (is_body || self.indent > 0 || !self.start.starts_line)
    }
}

/// Each line of `kept`, with the forms that only a line's neighbours give.
pub(super) fn read(kept: &Kept, part_len: usize) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for piece in &kept.pieces {
        let mut start = piece.start;
        for text in parts(&piece.text, part_len) {
            lines.push(Line::new(text, start));
            start = start.after(text);
        }
    }
    let counts_failures = lines.iter().any(|line| line.form == Form::FailedTotal);
    let names_failures =
        lines.iter().any(|line| matches!(line.form, Form::Failure | Form::Numbered));
    let mut last_call: Option<u8> = None;
    let mut is_in_traceback = false;
    for line in lines.iter_mut().filter(|line| line.start.starts_line) {
        match (line.form, last_call) {
            (Form::Numbered, _) if counts_failures => line.form = Form::Failure,
            (Form::Tally, _) if counts_failures && names_failures => line.form = Form::Progress,
            (Form::Call, _) => {}
            // The source code under a call.
            (_, Some(indent)) if line.indent > indent && !line.form.is_routine() => {
                line.form = Form::Call;
                continue;
            }
            // A traceback that ends with its latest call then names the exception, in any words.
            (Form::Plain | Form::Suspect, Some(_)) if is_in_traceback => line.form = Form::Error,
            _ => {}
        }
        last_call = (line.form == Form::Call).then_some(line.indent);
        if last_call.is_none() {
            is_in_traceback = line.text.contains("most recent call last");
        }
    }
    mark_diffs(&mut lines);
    lines
}

/// The unchanged lines of a failure's diff may quote a pass, and are none.
fn mark_diffs(lines: &mut [Line<'_>]) {
    let mut margin: Option<u8> = None;
    for line in lines.iter_mut().filter(|line| line.form != Form::Blank) {
        if matches!(line.first, b'+' | b'-') && line.indent > 0 && line.text.trim() != "---" {
            margin = Some(line.indent);
        } else if margin.is_none_or(|margin| line.indent <= margin) {
            margin = None;
        } else if line.form.is_routine() {
            line.form = Form::Detail;
        }
    }
}

/// Each line of `text`, and a long one in parts.
pub(super) fn parts(mut text: &str, part_len: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = text.len().min(part_len);
        let len = match memchr::memchr(b'\n', &text.as_bytes()[..most]) {
            Some(at) => at + 1,
            None if most == text.len() => most,
            None => Some(cut::floor(text, most))
                .filter(|&len| len > 0)
                .unwrap_or_else(|| cut::ceil(text, most)),
        };
        let (part, rest) = text.split_at(len);
        text = rest;
        (len > 0).then_some(part)
    })
}

fn is_code(words: &[u8]) -> bool {
    const STARTS: [&str; 12] = [
        "//", "/*", "def ", "class ", "import ", "return ", "raise ", "if ", "for ", "self.",
        "except ", "#include",
    ];
    matches!(words.last(), Some(b';' | b'{' | b'}' | b'(' | b','))
        || STARTS.iter().any(|start| words.starts_with(start.as_bytes()))
}

fn separators(words: &[u8]) -> u8 {
    let is_separator =
        |(first, next): (u8, u8)| (first == b'\t') | (first == b',') & (next != b' ');
    pairs(words)
        .map(|pair| u32::from(is_separator(pair)))
        .sum::<u32>()
        .try_into()
        .unwrap_or(u8::MAX)
}

fn is_sentence(words: &[u8]) -> bool {
    let is_word =
        |word: &&[u8]| word.len() > 1 && word[..word.len() - 1].iter().all(u8::is_ascii_alphabetic);
    let parts_fields = |(first, next): (u8, u8)| {
        matches!(first, b'\t' | b'|' | b';') | (first == if next == b' ' { b' ' } else { b',' })
    };
    !pairs(words).fold(false, |any, pair| any | parts_fields(pair))
        && words.split(|&byte| byte == b' ').filter(is_word).nth(2).is_some()
}

/// Each byte with the next, in a form that the compiler tests by vector.
fn pairs(bytes: &[u8]) -> impl Iterator<Item = (u8, u8)> {
    bytes.iter().copied().zip(bytes.get(1..).unwrap_or_default().iter().copied())
}
