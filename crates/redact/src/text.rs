//! Lines, character classes and markers, as every matcher sees them.

use std::ops::Range;

use memchr::{memchr, memrchr};
use ttyward_view::Marker;

/// A value is judged by this much of it, which bounds the cost of a near miss.
pub(crate) const JUDGED: usize = 160;

/// Where in a line a secret is, and its kind.
pub(crate) type Found = (Range<usize>, &'static str);

/// One line without its line end, or the visible part of a very long one.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub(crate) bytes: &'a [u8],
    /// Where `bytes` begins in the searched text.
    pub(crate) start: usize,
    /// Where the next line begins, if this one has an LF.
    pub(crate) next: Option<usize>,
    /// The stream ends here, perhaps inside a secret.
    pub(crate) cut_short: bool,
}

impl<'a> Line<'a> {
    /// The line that holds `at`. `last` says that the stream ends with `text`.
    pub(crate) fn around(text: &'a [u8], at: usize, last: bool) -> Self {
        let start = memrchr(b'\n', &text[..at]).map_or(0, |lf| lf + 1);
        let lf = memchr(b'\n', &text[at..]).map(|lf| at + lf);
        let bytes = &text[start..lf.unwrap_or(text.len())];
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        Self { bytes, start, next: lf.map(|lf| lf + 1), cut_short: last && lf.is_none() }
    }

    /// The line before this one in `text`.
    pub(crate) fn previous(&self, text: &'a [u8]) -> Option<Self> {
        Some(Self::around(text, self.start.checked_sub(1)?, false))
    }

    /// The bytes from `at` on; none if that is past the end.
    pub(crate) fn rest(&self, at: usize) -> &'a [u8] {
        self.bytes.get(at..).unwrap_or_default()
    }

    pub(crate) fn stream_ends_at(&self, at: usize) -> bool {
        self.cut_short && at == self.bytes.len()
    }

    /// Turns a range of this line into one of the searched text.
    pub(crate) fn place(&self, range: Range<usize>) -> Range<usize> {
        self.start + range.start..self.start + range.end
    }
}

pub(crate) fn alnum(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
}

pub(crate) fn digit(byte: u8) -> bool {
    byte.is_ascii_digit()
}

pub(crate) fn word(byte: u8) -> bool {
    alnum(byte) || byte == b'_'
}

pub(crate) fn base64(byte: u8) -> bool {
    alnum(byte) || matches!(byte, b'+' | b'/' | b'=')
}

pub(crate) fn base64url(byte: u8) -> bool {
    word(byte) || byte == b'-'
}

pub(crate) fn dotted(byte: u8) -> bool {
    base64url(byte) || byte == b'.'
}

/// The characters of an opaque HTTP credential.
pub(crate) fn opaque(byte: u8) -> bool {
    dotted(byte) || base64(byte) || byte == b'~'
}

pub(crate) fn blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// How many bytes at the start are in `class`.
pub(crate) fn run_len(bytes: &[u8], class: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| class(byte)).count()
}

/// How many bytes at the end are in `class`.
pub(crate) fn run_len_back(bytes: &[u8], class: impl Fn(u8) -> bool) -> usize {
    bytes.iter().rev().take_while(|&&byte| class(byte)).count()
}

/// At most the first `most` bytes.
pub(crate) fn first_bytes(bytes: &[u8], most: usize) -> &[u8] {
    &bytes[..bytes.len().min(most)]
}

/// At most the last `most` bytes.
pub(crate) fn last_bytes(bytes: &[u8], most: usize) -> &[u8] {
    &bytes[bytes.len().saturating_sub(most)..]
}

/// Whether `bytes` starts with `prefix`, in any case.
pub(crate) fn begins_in_any_case(bytes: &[u8], prefix: &str) -> bool {
    first_bytes(bytes, prefix.len()).eq_ignore_ascii_case(prefix.as_bytes())
}

/// Whether `bytes` ends with `suffix`, in any case.
pub(crate) fn ends_in_any_case(bytes: &[u8], suffix: &str) -> bool {
    last_bytes(bytes, suffix.len()).eq_ignore_ascii_case(suffix.as_bytes())
}

/// Whether `bytes` holds `part`, in any case.
pub(crate) fn contains_in_any_case(bytes: &[u8], part: &str) -> bool {
    let part = part.as_bytes();
    bytes
        .windows(part.len())
        .any(|window| window[0] | 0x20 == part[0] | 0x20 && window.eq_ignore_ascii_case(part))
}

/// Whether `bytes` is one of the space-separated words of `list`, in any case.
pub(crate) fn is_one_of(bytes: &[u8], list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|word| word.eq_ignore_ascii_case(bytes))
}

/// A long list of words, with a filter that turns most other words away at once.
pub(crate) struct Words {
    list: &'static str,
    filter: [u64; 32],
}

impl Words {
    /// `list` is separated by spaces.
    pub(crate) const fn new(list: &'static str) -> Self {
        let (bytes, mut filter) = (list.as_bytes(), [0; 32]);
        let (mut start, mut at) = (0, 0);
        while at <= bytes.len() {
            if at == bytes.len() || bytes[at] == b' ' {
                filter[bytes[start] as usize % 32] |= Self::bit(at - start, bytes[at - 1]);
                start = at + 1;
            }
            at += 1;
        }
        Self { list, filter }
    }

    const fn bit(len: usize, last: u8) -> u64 {
        1 << ((len * 11 + last as usize % 32) % 64)
    }

    /// Whether `bytes` is one of the words, in any case.
    pub(crate) fn has(&self, bytes: &[u8]) -> bool {
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return false };
        self.filter[usize::from(first) % 32] & Self::bit(bytes.len(), last) != 0
            && is_one_of(bytes, self.list)
    }
}

/// `bytes` without the run of `class` at its end, of which at most 64 bytes are taken.
pub(crate) fn trim_end(bytes: &[u8], class: impl Fn(u8) -> bool) -> &[u8] {
    &bytes[..bytes.len() - run_len_back(last_bytes(bytes, 64), class)]
}

/// The run of `class` that `bytes` ends with, up to 64 bytes.
pub(crate) fn last_run(bytes: &[u8], class: impl Fn(u8) -> bool) -> &[u8] {
    &bytes[trim_end(bytes, class).len()..]
}

/// How many blanks `bytes` begins with, up to 64.
pub(crate) fn blanks(bytes: &[u8]) -> usize {
    run_len(first_bytes(bytes, 64), blank)
}

/// The length of the table's bar that `bytes` begins with, if it does.
pub(crate) fn bar(bytes: &[u8]) -> Option<usize> {
    ["|", "│", "┃", "║"].iter().find(|bar| bytes.starts_with(bar.as_bytes())).map(|bar| bar.len())
}

/// The length of the shell word or URL that `bytes` begins with.
pub(crate) fn bare(bytes: &[u8], stop: impl Fn(u8) -> bool) -> usize {
    let ends =
        |&at: &usize| bytes[at] <= b' ' || stop(bytes[at]) || starts_with_bracket(&bytes[at..]);
    (0..bytes.len()).find(ends).unwrap_or(bytes.len())
}

/// Whether a word may begin after `before`. An escape such as `\n` or `%3D` separates words.
pub(crate) fn at_boundary(before: &[u8]) -> bool {
    match before {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'7', _] => true,
        [.., b'\\', b'u', _, _, _, _] => true,
        [.., last] => !alnum(*last),
    }
}

/// Whether `bytes` starts with a marker's bracket.
pub(crate) fn starts_with_bracket(bytes: &[u8]) -> bool {
    let starts = |c: char| bytes.starts_with(c.encode_utf8(&mut [0; 4]).as_bytes());
    bytes.first().is_some_and(|first| !first.is_ascii())
        && (starts(Marker::OPEN) || starts(Marker::CLOSE))
}

/// Whether `at` lies inside one of the views' markers. Any other bracketed text is searched,
/// since the data view lets a literal bracket through.
pub(crate) fn in_marker(line: &[u8], at: usize) -> bool {
    let from = at.saturating_sub(Marker::LONGEST).min(line.len());
    Marker::around(first_bytes(&line[from..], 2 * Marker::LONGEST), at - from).is_some()
}
