//! Values that are known to be secret: whole, encoded, wrapped over lines, or shortened.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::engine::settings::fingerprint;
use crate::formats;
use crate::matchers::encodings::{base64_core, json_forms, markup_forms, quoted_forms, url_forms};
use crate::matchers::grams::{GRAM, Grams, gram};
use crate::matchers::values::{begins_with_ellipsis, has_digit, is_generated, is_wordy};
use crate::text::{
    Line, alnum, at_boundary, base64, base64url, blank, first_bytes, run_len, trim_end, word,
};

const SHORTEST: usize = GRAM;
/// A line of a value, or a part cut off by a wrap, an ellipsis or the stream's end, counts from
/// this length.
const PART: usize = 8;
/// A part counts from this length whatever stands around it.
const LONG_PART: usize = 12;
/// So long a match counts whatever follows, which bounds the cost of a near miss.
const CERTAIN: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Known {
    needles: Vec<Needle>,
    anchors: BTreeSet<Anchor>,
    grams: Grams,
}

#[derive(Clone)]
struct Needle {
    bytes: Box<[u8]>,
    form: Form,
    /// Of the value that it is a form of.
    fingerprint: u64,
}

#[derive(Clone, Copy)]
enum Form {
    /// The value itself. Its parts count too, beyond the prefix that all tokens of its kind have.
    Plain { prefix: usize },
    /// Escaped, or a value with a structure whose parts are not secret.
    Whole,
    /// Whether the digit on each side holds some bits of the value.
    Base64 { before: bool, after: bool },
}

/// A place in a needle from which it is compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Anchor {
    gram: u32,
    needle: usize,
    offset: usize,
}

/// A needle that reached the end of a line and may go on in the next.
#[derive(Clone, Copy)]
pub(crate) struct Wrapped {
    needle: usize,
    offset: usize,
}

pub(crate) struct Match {
    pub(crate) range: Range<usize>,
    /// A part has none, since it may be all of another value.
    pub(crate) fingerprint: Option<u64>,
    pub(crate) wrapped: Option<Wrapped>,
}

fn common(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn any_base64(byte: u8) -> bool {
    base64(byte) || base64url(byte)
}

/// Whether `bytes` holds nothing but blanks and the frame of a box.
fn is_margin(bytes: &[u8]) -> bool {
    bytes.len() <= 256
        && bytes.iter().all(|&byte| blank(byte) || b"|\\".contains(&byte) || !byte.is_ascii())
}

/// Whether a part of a value could not be other text by chance.
fn is_telling(part: &[u8]) -> bool {
    let part = first_bytes(part, 32);
    let distinct = part.iter().fold(0_u128, |seen, byte| seen | 1 << (byte % 128)).count_ones();
    distinct >= 5
        && part.iter().any(u8::is_ascii_alphabetic)
        && (has_digit(part) || !is_wordy(part))
}

/// Whether a value made of words is only part of a longer word at `range`.
fn is_inside_word(line: Line, range: Range<usize>) -> bool {
    let (before, value) = (&line.bytes[..range.start], &line.bytes[range.clone()]);
    let follows_flag = matches!(before, [.., b' ', b'-', _]);
    let is_joined = line.rest(range.end).first().copied().is_some_and(word)
        || ((!at_boundary(before) || before.ends_with(b"_")) && !follows_flag);
    is_joined
        && value.iter().all(|&byte| byte.is_ascii_alphabetic() || b"_- .".contains(&byte))
        && is_wordy(value)
        && !is_generated(value)
}

impl Known {
    pub(crate) fn add(&mut self, value: &str) {
        if value.chars().count() < SHORTEST {
            return;
        }
        let trimmed = Some(value.trim()).filter(|v| v.chars().count() >= SHORTEST).unwrap_or(value);
        let lines = || trimmed.lines().map(str::trim);
        let least = if lines().any(|line| line.len() >= PART) { PART } else { SHORTEST };
        // The armour of a key is the same for every key, and for none of them secret.
        let plain: Vec<&str> = if trimmed.contains('\n') {
            lines().filter(|line| line.len() >= least && !line.starts_with("-----")).collect()
        } else {
            vec![trimmed]
        };
        let fingerprint = fingerprint(trimmed);
        let mut escaped = Vec::new();
        if !trimmed.bytes().all(base64url) {
            let encoders = [url_forms, json_forms, quoted_forms, markup_forms];
            escaped.extend(encoders.iter().flat_map(|encode| encode(trimmed)));
        }
        escaped.retain(|form| form != trimmed && !form.contains('\n'));
        escaped.sort_unstable();
        escaped.dedup();
        for text in plain {
            let has_structure = ["://", "\":", ": "].iter().any(|syntax| text.contains(syntax));
            let prefix = formats::prefix_len(text.as_bytes());
            self.push(
                text,
                if has_structure { Form::Whole } else { Form::Plain { prefix } },
                fingerprint,
            );
        }
        for text in escaped {
            self.push(&text, Form::Whole, fingerprint);
        }
        for shift in 0..3 {
            let core = base64_core(trimmed.as_bytes(), shift);
            let after = !(shift + trimmed.len()).is_multiple_of(3);
            let form = Form::Base64 { before: shift > 0, after };
            if core.contains(['+', '/']) {
                self.push(&core.replace('+', "-").replace('/', "_"), form, fingerprint);
            }
            self.push(&core, form, fingerprint);
        }
    }

    fn push(&mut self, text: &str, form: Form, fingerprint: u64) {
        let bytes = text.as_bytes();
        // The second anchor finds a value whose first line held too little to be noticed, and the
        // third one whose start is left out.
        let is_long = bytes.len() >= 2 * PART;
        let second = (is_long && !matches!(form, Form::Whole)).then_some(PART - 1);
        let third =
            (bytes.len() > PART && matches!(form, Form::Plain { .. })).then(|| bytes.len() - PART);
        for offset in [Some(0), second, third].into_iter().flatten() {
            let Some(gram) = gram(&bytes[offset..]) else { continue };
            self.grams.add(&bytes[offset..]);
            self.anchors.insert(Anchor { gram, needle: self.needles.len(), offset });
        }
        self.needles.push(Needle { bytes: bytes.into(), form, fingerprint });
    }

    /// Calls `visit` with the places in `starts` where an anchor may be, in order.
    pub(crate) fn each_place(
        &self,
        text: &[u8],
        starts: Range<usize>,
        mut visit: impl FnMut(usize),
    ) {
        self.grams.each_place(text, starts, |at| {
            if self.anchors_at(&text[at..]).next().is_some() {
                visit(at);
            }
        });
    }

    fn anchors_at(&self, text: &[u8]) -> impl Iterator<Item = &Anchor> {
        let from = |gram| self.anchors.range(Anchor { gram, needle: 0, offset: 0 }..);
        let same = move |gram| from(gram).take_while(move |anchor| anchor.gram == gram);
        gram(text).into_iter().flat_map(same)
    }

    /// The longest match with an anchor at `at` that goes on past `covered`.
    pub(crate) fn find(&self, line: Line, at: usize, covered: usize) -> Option<Match> {
        // Inside a match, only a short needle is worth comparing at every byte.
        let worthwhile = |anchor: &&Anchor| {
            let len = self.needles[anchor.needle].bytes.len() - anchor.offset;
            at >= covered || (at + len > covered && len <= CERTAIN)
        };
        let anchors = self.anchors_at(line.rest(at)).filter(worthwhile);
        let matches = anchors.filter_map(|anchor| self.check(line, at, anchor));
        matches.max_by_key(|found| (found.range.end, found.range.len()))
    }

    fn check(&self, line: Line, at: usize, anchor: &Anchor) -> Option<Match> {
        let needle = &self.needles[anchor.needle];
        let (skipped, wanted) = needle.bytes.split_at(anchor.offset);
        let len = common(line.rest(at), wanted);
        (len >= wanted.len().min(PART)).then_some(())?;
        let earlier = line.bytes[..at].iter().rev().zip(skipped.iter().rev());
        let back = earlier.take_while(|(a, b)| a == b).count();
        let mut range = at - back..at + len;
        let part = anchor.offset - back..anchor.offset + len;
        let has_start = part.start == 0;
        let is_cut = line.stream_ends_at(range.end);
        let reaches_end = len >= wanted.len().min(CERTAIN) || is_cut;
        let counts = match needle.form {
            Form::Plain { .. } if has_start && reaches_end => !is_inside_word(line, range.clone()),
            Form::Plain { prefix } => needle.part_counts(part, prefix, line, range.clone()),
            Form::Whole => reaches_end,
            Form::Base64 { before, .. } => {
                let earlier = &line.bytes[..range.start];
                let has_edge =
                    before && has_start && earlier.last().copied().is_some_and(any_base64);
                range.start -= usize::from(has_edge);
                (reaches_end || range.end == line.bytes.len())
                    && (anchor.offset == 0 || earlier.last().is_none_or(|&byte| blank(byte)))
            }
        };
        let reached = Wrapped { needle: anchor.needle, offset: anchor.offset + len };
        counts.then(|| self.close(line, range, reached, has_start))
    }

    /// Goes on with a wrapped needle at the start of `line`.
    pub(crate) fn resume(&self, line: Line, wrapped: Wrapped) -> Option<Match> {
        let wanted = &self.needles[wrapped.needle].bytes[wrapped.offset..];
        let is_start =
            |&at: &usize| line.bytes.get(at) == wanted.first() || !is_margin(&line.bytes[at..=at]);
        let start = (0..line.bytes.len()).find(is_start)?;
        let len = common(line.rest(start), wanted);
        if len < wanted.len() && (len == 0 || !is_margin(line.rest(start + len))) {
            return None;
        }
        let reached = Wrapped { offset: wrapped.offset + len, ..wrapped };
        Some(self.close(line, start..start + len, reached, false))
    }

    /// Adds the last digit and the padding of base64, and notes if the next line has more.
    fn close(
        &self,
        line: Line,
        mut range: Range<usize>,
        reached: Wrapped,
        has_start: bool,
    ) -> Match {
        let needle = &self.needles[reached.needle];
        let has_edge = matches!(needle.form, Form::Base64 { after: true, .. });
        let is_whole = reached.offset == needle.bytes.len();
        let rest = line.rest(range.end);
        if is_whole && has_edge && rest.first().copied().is_some_and(any_base64) {
            range.end += 1 + run_len(first_bytes(&rest[1..], 2), |byte| byte == b'=');
        }
        let wrapped = ((!is_whole || has_edge) && is_margin(rest)).then_some(reached);
        Match { range, fingerprint: (has_start && is_whole).then_some(needle.fingerprint), wrapped }
    }
}

impl Needle {
    /// Whether `part` of this needle gives too much of it away, where it has `range` of `line`.
    fn part_counts(
        &self,
        part: Range<usize>,
        prefix: usize,
        line: Line,
        range: Range<usize>,
    ) -> bool {
        let (before, after) = (&line.bytes[..range.start], line.rest(range.end));
        let own = &self.bytes[part.start.max(prefix).min(part.end)..part.end];
        let is_shortened = begins_with_ellipsis(after.trim_ascii_start())
            || after.starts_with(b"***")
            || ["...", "…", "***"]
                .iter()
                .any(|gap| trim_end(before, blank).ends_with(gap.as_bytes()));
        let is_wrapped = (part.end < self.bytes.len() && is_margin(after))
            || (part.start > 0 && is_margin(before));
        let splits_word = |at: usize| {
            at > 0 && self.bytes.get(at - 1..=at).is_some_and(|two| two.iter().all(|&it| alnum(it)))
        };
        if is_telling(own) {
            own.len() >= if is_shortened || is_wrapped { PART } else { LONG_PART }
        } else {
            own.len() >= LONG_PART
                && is_wordy(first_bytes(own, 32))
                && (is_shortened
                    || (is_wrapped
                        && (splits_word(part.start) || splits_word(part.end) || own.len() >= 20)))
        }
    }
}
