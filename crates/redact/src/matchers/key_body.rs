//! Lines of a private key that have no BEGIN before them.

use std::ops::Range;

use crate::text::{
    Line, alnum, base64, blanks, digit, first_bytes, is_one_of, run_len, run_len_back,
};

/// The body of an RSA key of 8,192 bits has 100 lines.
const MOST_LINES: usize = 120;
/// What may stand before the base64 of a line, such as its number or a time.
const LONGEST_PREFIX: usize = 64;
/// The widths at which encoders wrap.
const WIDTHS: [usize; 3] = [64, 70, 76];

/// The base64 that ends `line`, after a blank or nothing.
fn ending(line: Line) -> Option<Range<usize>> {
    let bytes = line.bytes;
    (bytes.len() <= LONGEST_PREFIX + 76).then_some(())?;
    let start = bytes.len() - run_len_back(bytes, base64);
    let is_apart = bytes[..start].last().is_none_or(|byte| b" \t-:".contains(byte));
    (is_apart && start <= LONGEST_PREFIX && start < bytes.len()).then_some(start..bytes.len())
}

/// Whether `line` is a full line of random base64.
fn is_full(line: Line) -> bool {
    let is_body = |run: &[u8]| {
        let count = |class: fn(&u8) -> bool| run.iter().filter(|byte| class(byte)).count();
        WIDTHS.contains(&run.len())
            && count(u8::is_ascii_uppercase) >= 8
            && count(u8::is_ascii_lowercase) > 0
    };
    line.bytes.len() >= WIDTHS[0] && ending(line).is_some_and(|run| is_body(&line.bytes[run]))
}

/// The lines up to `last` that would be a key's body if its END came next, from the last backwards.
pub(crate) fn before_end<'a>(
    text: &'a [u8],
    last: Line<'a>,
) -> impl Iterator<Item = (Line<'a>, Range<usize>)> {
    let is_short = |run: Range<usize>| {
        run.len() <= 76
            && last
                .previous(text)
                .is_some_and(|it| is_full(it) && ending(it).is_some_and(|it| it.start == run.start))
    };
    let first = (is_full(last) || ending(last).is_some_and(is_short)).then_some(last);
    let lines = std::iter::successors(first, |line| line.previous(text).filter(|&it| is_full(it)));
    lines.take(MOST_LINES).filter_map(|line| Some((line, ending(line)?)))
}

/// Base64 that goes on from the line before.
#[derive(Clone, Copy)]
pub(crate) struct Continued {
    kind: &'static str,
    /// The length of each line but the last.
    width: usize,
}

impl Continued {
    /// What may follow a token that has `range` of its line.
    pub(crate) fn after(line: Line, range: &Range<usize>, kind: &'static str) -> Option<Self> {
        let is_wrapped = range.end == line.bytes.len() && WIDTHS.contains(&range.len());
        (is_wrapped && !line.bytes.ends_with(b"=")).then_some(Self { kind, width: range.len() })
    }

    /// What follows PuTTY's `Private-Lines: N`, whose blank ends at `at`.
    pub(crate) fn putty(line: Line, at: usize, kind: &'static str) -> Option<Self> {
        let is_count = run_len(first_bytes(line.rest(at), 4), digit) == line.rest(at).len();
        (is_count && line.bytes[..at].ends_with(b"Private-Lines: "))
            .then_some(Self { kind, width: 64 })
    }

    /// Reads the next line: what to mask in it, and whether more may follow.
    pub(crate) fn next(self, line: Line) -> (Option<(Range<usize>, &'static str)>, bool) {
        let is_alone = |run: &Range<usize>| run.start == blanks(line.bytes) || run.len() >= 24;
        let run = ending(line)
            .filter(|run| is_alone(run) && run.len() <= self.width && run.len() % 2 == 0);
        let goes_on = run.as_ref().is_some_and(|run| run.len() == self.width);
        (run.map(|run| (run, self.kind)), goes_on)
    }
}

/// The numbers of a private key, as `openssl pkey -text` lists them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dump {
    in_private_part: bool,
}

impl Dump {
    /// Reads the next line: what to mask in it, and whether more may follow.
    pub(crate) fn next(&mut self, line: Line) -> (Option<Range<usize>>, bool) {
        let start = blanks(line.bytes);
        let rest = line.rest(start);
        if start > 0 && rest.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b':') {
            return (self.in_private_part.then_some(start..line.bytes.len()), true);
        }
        let name = &rest[..run_len(rest, alnum)];
        self.in_private_part =
            is_one_of(name, "priv privateexponent prime1 prime2 exponent1 exponent2 coefficient");
        (None, self.in_private_part || is_one_of(name, "modulus publicexponent pub"))
    }
}
