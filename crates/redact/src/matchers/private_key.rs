//! PEM, OpenSSH and PGP private keys, on one line or many.

use std::ops::Range;

use memchr::memmem;

use crate::matchers::values::{is_placeholder, is_wordy};
use crate::text::{
    Line, alnum, base64, blank, contains_in_any_case, first_bytes, last_bytes, quote, run_len,
    run_len_back,
};

const DASHES: &[u8] = b"-----";
const HEADERS: [&str; 6] =
    ["Proc-Type: ", "DEK-Info: ", "Version: ", "Comment: ", "Hash: ", "Charset: "];
/// A run of base64 this long is key body, whatever stands around it.
const LONG: usize = 40;
/// How many headers and empty lines may come in a row.
const MOST_GAPS: u8 = 8;

/// A key whose BEGIN has been seen and whose END has not.
#[derive(Clone, Copy)]
pub(crate) struct OpenKey {
    /// The words before BEGIN. A log's or a listing's prefix has as many on every line.
    prefix_words: usize,
    /// A diff's `+`, which is also a base64 digit.
    added: bool,
    in_body: bool,
    /// Only the last line of a body is short.
    short_allowed: bool,
    gaps: u8,
    /// The last line was a header, which an empty line follows.
    after_header: bool,
    /// What stood around the last line of the key.
    frame: Frame,
}

/// The text on both sides of a key's line, as a log or a box repeats it.
#[derive(Clone, Copy)]
struct Frame {
    before: Side,
    after: Side,
}

#[derive(Clone, Copy)]
struct Side {
    words: usize,
    /// A hash of the word next to the key, which holds when the other fields vary.
    nearest: Option<u64>,
}

impl Side {
    fn new(words: usize, nearest: Option<&[u8]>) -> Self {
        let mix = |hash: u64, &byte: &u8| hash.wrapping_mul(257).wrapping_add(byte.into());
        Self { words, nearest: nearest.map(|word| word.iter().fold(0, mix)) }
    }

    fn fits(self, other: Self) -> bool {
        self.words == other.words || (self.nearest.is_some() && self.nearest == other.nearest)
    }
}

impl Frame {
    /// How far the nearest word is looked for.
    const NEAR: usize = 128;

    fn new(before: &[u8], after: &[u8]) -> Self {
        Self::counted(before, words(before), after, words(after))
    }

    fn counted(before: &[u8], left: usize, after: &[u8], right: usize) -> Self {
        Self {
            before: Side::new(left, each_word(last_bytes(before, Self::NEAR)).next_back()),
            after: Side::new(right, each_word(first_bytes(after, Self::NEAR)).next()),
        }
    }

    /// The base64 that stands in this frame on another line.
    fn content(self, bytes: &[u8]) -> Option<Range<usize>> {
        let (mut at, mut left, total) = (0, 0, words(bytes));
        while at < bytes.len() {
            let end = at + encoded(&bytes[at..]);
            let start = at + field_name(&bytes[at..end]);
            left += words(&bytes[at..start]);
            let inside = words(&bytes[start..end]);
            if inside > 0 {
                let right = total.saturating_sub(left + inside);
                let found = Self::counted(&bytes[..start], left, &bytes[end..], right);
                if self.before.fits(found.before) && self.after.fits(found.after) {
                    return Some(start..end);
                }
            }
            at = end + 1;
            left += inside;
        }
        None
    }
}

/// The length of the `name=` that a run of base64 begins with. Padding only comes last.
fn field_name(digits: &[u8]) -> usize {
    let name = run_len(digits, alnum);
    let named = name > 0 && matches!(digits[name..], [b'=', next, ..] if next != b'=');
    if named && name < 16 { name + 1 } else { 0 }
}

/// The length of a private key's label and closing dashes.
fn label(bytes: &[u8]) -> Option<usize> {
    let len = run_len(first_bytes(bytes, 48), |b| {
        b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' '
    });
    (contains_in_any_case(&bytes[..len], "PRIVATE KEY") && bytes[len..].starts_with(DASHES))
        .then_some(len + DASHES.len())
}

/// The length of the END line that `bytes` begins with.
fn end(bytes: &[u8]) -> Option<usize> {
    let rest = bytes.strip_prefix(b"-----END ")?;
    Some(bytes.len() - rest.len() + label(rest).unwrap_or(0))
}

fn each_word(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split(|&byte| !alnum(byte)).filter(|word| !word.is_empty())
}

fn words(bytes: &[u8]) -> usize {
    each_word(bytes).count()
}

/// Whether `bytes` is a name or a filler, such as code and documentation put after BEGIN.
fn is_stand_in(bytes: &[u8]) -> bool {
    bytes.iter().all(u8::is_ascii_alphabetic) && (is_wordy(bytes) || is_placeholder(bytes))
}

/// The first run of base64 that is too long to be a word, a hash or a path.
fn long_run(bytes: &[u8]) -> Option<Range<usize>> {
    let mut at = 0;
    while at < bytes.len() {
        let len = encoded(&bytes[at..]);
        let capitals = bytes[at..at + len].iter().filter(|b| b.is_ascii_uppercase()).count();
        if len >= LONG && capitals * 8 >= len {
            return Some(at + field_name(&bytes[at..at + len])..at + len);
        }
        at += len + 1;
    }
    None
}

/// The length of a run of base64, in which JSON may have escaped some digits.
fn encoded(bytes: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += run_len(&bytes[at..], base64);
        match bytes[at..] {
            [b'\\', b'/', ..] | [b'\\', b'u', b'0', b'0', ..] => at += 2,
            _ => return at,
        }
    }
}

/// The length of the blanks and escaped line ends that `bytes` begins with.
fn separator(bytes: &[u8]) -> usize {
    let mut at = 0;
    loop {
        let slashes = run_len(&bytes[at..], |byte| byte == b'\\');
        match bytes[at + slashes..] {
            [b'n' | b'r', ..] if slashes > 0 => at += slashes + 1,
            [b' ' | b'\t' | b'\r', ..] if slashes == 0 => at += 1,
            _ => return at,
        }
    }
}

/// The length of the key text that follows BEGIN on its line, when no END does.
fn inline_body(bytes: &[u8], cut_short: bool) -> usize {
    let (mut len, mut after_long) = (0, false);
    loop {
        let at = len + separator(&bytes[len..]);
        let rest = &bytes[at..];
        if let Some(header) = HEADERS.iter().find(|header| rest.starts_with(header.as_bytes())) {
            let value = |byte| alnum(byte) || matches!(byte, b',' | b'-' | b'.');
            len = at + header.len() + run_len(&rest[header.len()..], value);
            continue;
        }
        let piece = &rest[..encoded(rest)];
        if len == 0 && is_stand_in(piece) && !cut_short {
            return 0;
        }
        let long = piece.len() >= 16;
        let last = (after_long && !is_word(piece) && field_name(piece) == 0)
            || (cut_short && piece.len() == rest.len());
        if piece.is_empty() || !(long || last) {
            return len;
        }
        len = at + piece.len();
        after_long = long;
    }
}

fn is_word(bytes: &[u8]) -> bool {
    // Four base64 digits too often look like a word with a capital.
    let capital = usize::from(bytes.len() > 4 && bytes[0].is_ascii_uppercase());
    bytes.len() < 16 && bytes[capital..].iter().all(u8::is_ascii_lowercase)
}

/// Reads a key whose `BEGIN ` is `literal`: what to mask here, and whether more may follow.
pub(crate) fn begin(line: Line, literal: Range<usize>) -> (Option<Range<usize>>, Option<OpenKey>) {
    let (Some(prefix), Some(label)) =
        (line.bytes[..literal.start].strip_suffix(DASHES), label(line.rest(literal.end)))
    else {
        return (None, None);
    };
    let (start, body) = (prefix.len(), literal.end + label);
    let rest = line.rest(body);
    let dashes = memmem::find(rest, DASHES);
    let between = &rest[..dashes.unwrap_or(rest.len())];
    let len = inline_body(between, line.cut_short && dashes.is_none());
    let bare = len + separator(&between[len..]) == between.len();
    if let Some(end) = end(&rest[between.len()..])
        && ((bare && len > 0) || long_run(between).is_some())
    {
        return (Some(start..body + between.len() + end), None);
    }
    let open = dashes.is_none().then(|| OpenKey {
        prefix_words: words(last_bytes(prefix, 256)),
        added: prefix.ends_with(b"+"),
        in_body: len > 0,
        short_allowed: bare || len == 0,
        gaps: 0,
        after_header: false,
        frame: Frame::new(last_bytes(prefix, 1024), first_bytes(&rest[len..], 1024)),
    });
    ((len > 0 || starts_key(prefix, rest)).then_some(start..body + len), open)
}

/// Whether a BEGIN ends its line outside a comment. Code and documentation name it without a key.
fn starts_key(before: &[u8], after: &[u8]) -> bool {
    after.trim_ascii().is_empty()
        && !matches!(before.trim_ascii_start(), [b'/', b'/', ..] | [b'#' | b'*', ..])
}

impl OpenKey {
    /// Reads the next line: what to mask in it, and whether the key is still open.
    pub(crate) fn next(&mut self, line: Line) -> (Option<Range<usize>>, bool) {
        let bytes = line.bytes;
        if let Some(at) = memmem::find(bytes, b"-----END ") {
            let before = &bytes[..at];
            let short = self.in_body && words(before) != self.frame.before.words;
            let body = long_run(before).or_else(|| self.last_run(before).filter(|_| short));
            let body = body.filter(|run| !self.is_empty(&bytes[..run.end]));
            let stop = at + end(&bytes[at..]).unwrap_or(0);
            let alone = self.in_body.then_some(at);
            return (body.map(|run| run.start).or(alone).map(|start| start..stop), false);
        }
        if memmem::find(bytes, b"-----BEGIN").is_some() {
            return (None, false);
        }
        let is_body = |run: &Range<usize>| self.in_body || !is_stand_in(&bytes[run.clone()]);
        if let Some(run) = long_run(bytes).filter(is_body) {
            self.frame = Frame::new(&bytes[..run.start], &bytes[run.end..]);
            self.in_body = true;
            self.short_allowed = true;
            self.gaps = 0;
            let end = run.end + inline_body(&bytes[run.end..], line.cut_short);
            return (Some(self.without_sign(bytes, run.start)..end), true);
        }
        self.gaps += 1;
        let open = self.gaps < MOST_GAPS;
        let header = |header: &&str| memmem::find(bytes, header.as_bytes()).is_some();
        let is_header = !self.in_body && HEADERS.iter().any(header);
        let after_header = std::mem::replace(&mut self.after_header, is_header) && !self.in_body;
        if is_header || (after_header && self.framed(bytes).is_none_or(|run| run.len() < 16)) {
            return (None, open);
        }
        let framed = self.framed(bytes);
        if framed.is_none() && self.is_empty(bytes) {
            self.short_allowed &= !self.in_body;
            return (None, open);
        }
        let Some(run) = framed.or_else(|| self.last_run(bytes)) else { return (None, false) };
        let enough = run.len() >= 16 || line.stream_ends_at(run.end);
        if !self.in_body && (!enough || is_stand_in(&bytes[run.clone()])) {
            return (None, false);
        }
        let checksum = run.len() == 5 && bytes[run.start] == b'=';
        if !(self.short_allowed || checksum) {
            return (None, false);
        }
        // Some tools wrap a body narrowly.
        self.short_allowed = run.len() >= 16;
        self.in_body = true;
        self.gaps = if self.short_allowed { 0 } else { self.gaps };
        (Some(run), open)
    }

    /// The base64 that stands where the last line's did.
    fn framed(&self, bytes: &[u8]) -> Option<Range<usize>> {
        let run = self.frame.content(bytes)?;
        let run = self.without_sign(bytes, run.start)..run.end;
        // Whole groups of base64 may spell a word by chance.
        let whole = run.len().is_multiple_of(4) && run.end < bytes.len();
        (whole || !is_word(&bytes[run.clone()])).then_some(run)
    }

    /// Whether a line holds its prefix and suffix at most.
    fn is_empty(&self, bytes: &[u8]) -> bool {
        let count = words(bytes);
        let last = last_bytes(bytes, run_len_back(bytes, base64));
        let numbering = last.len() < 4 || last.iter().all(u8::is_ascii_digit);
        let Frame { before, after } = self.frame;
        count == 0
            || (after.words > 0 && count == before.words + after.words)
            || (count == self.prefix_words && numbering)
    }

    fn without_sign(&self, bytes: &[u8], start: usize) -> usize {
        start + usize::from(self.added && bytes.get(start) == Some(&b'+'))
    }

    /// The base64 that ends a line, if only the usual prefix stands before it.
    fn last_run(&self, bytes: &[u8]) -> Option<Range<usize>> {
        let closing = |byte| blank(byte) || quote(byte) || b",;\\$)".contains(&byte);
        let bytes = bytes.strip_suffix(b" +").unwrap_or(bytes);
        let bytes = &bytes[..bytes.len() - run_len_back(bytes, closing)];
        let bytes = bytes.strip_suffix(b"\\n").unwrap_or(bytes);
        let bytes = bytes.strip_suffix(b"\\r").unwrap_or(bytes);
        let start = self.without_sign(bytes, bytes.len() - run_len_back(bytes, base64));
        let prefix = words(&bytes[..start]);
        ((prefix == 0 || prefix == self.prefix_words) && !is_word(&bytes[start..]))
            .then_some(start..bytes.len())
    }
}
