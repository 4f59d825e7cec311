//! Where a labelled value begins and ends: its wrappers, its quotes, and the syntax after it.

use crate::matchers::values::is_wordy;
use crate::text::{
    Line, alnum, bar, bare, blank, blanks, dotted, first_bytes, is_one_of, quote, run_len,
    starts_with_bracket,
};

pub(crate) const LONGEST_NAME: usize = 64;

/// A value's place, and what ends it.
pub(crate) struct Value<'a> {
    pub(crate) rest: &'a [u8],
    /// The quote that opened it, with the backslashes before it.
    pub(crate) opening: &'a [u8],
    /// It is a field among others, with no blank to part them.
    pub(crate) joined: bool,
}

impl Value<'_> {
    pub(crate) fn len(&self, most: usize) -> usize {
        let limit = self.rest.len().min(most);
        let mut at = 0;
        while at < limit && !self.ends_before(&self.rest[at..]) {
            let escape = self.opening.len() == 1 && matches!(self.rest[at..], [b'\\', 0..0x80, ..]);
            at += 1 + usize::from(escape);
        }
        at
    }

    /// Passwords hold punctuation, so it ends a bare value only where it reads as syntax.
    fn ends_before(&self, rest: &[u8]) -> bool {
        if starts_with_bracket(rest) || !self.opening.is_empty() {
            return starts_with_bracket(rest) || rest.starts_with(self.opening);
        }
        let closing = |byte| quote(byte) || matches!(byte, b',' | b';' | b')' | b']' | b'}');
        let field = |next: &[u8]| {
            let name = run_len(first_bytes(next, LONGEST_NAME), dotted);
            name > 0 && next.get(name) == Some(&b'=')
        };
        match rest {
            [b' ' | b'\t' | b'\r', ..] | [b'\\', b'n' | b'r' | b'"', ..] | [b'<', b'/', ..] => true,
            [first, ..] if self.joined && closing(*first) => true,
            [b'&' | b';' | b',', next @ ..] if field(next) => true,
            [b'"' | b'\'', b',' | b':' | b'>' | b'/' | b'.', ..] => true,
            [first, ..] if closing(*first) => {
                let next = &rest[run_len(first_bytes(rest, 8), closing)..];
                next.first().is_none_or(|&byte| blank(byte) || byte == b'\\')
                    || starts_with_bracket(next)
            }
            _ => false,
        }
    }
}

/// Where the text of a header's value begins, past any list, wrapper and quote at `at`.
pub(crate) fn header_value(line: Line, at: usize) -> usize {
    let at = at + wrappers(line.rest(at), true);
    at + opening(line.rest(at)).len() + usize::from(line.rest(at).starts_with(b"["))
}

/// The length of what stands before a wrapped string, as in `Some("` or `["`.
pub(crate) fn wrappers(bytes: &[u8], lists: bool) -> usize {
    const WRAPPERS: &str = "Some Ok Just Optional Optional.of String String::from Secret \
        Secret::new SecretStr SecretString SecretString::from SecretString::new Owned Borrowed \
        Cow::Borrowed Zeroizing aws.String";
    let mut at = 0;
    for _ in 0..3 {
        let rest = &bytes[at..];
        let name =
            run_len(first_bytes(rest, 24), |byte| alnum(byte) || matches!(byte, b':' | b'.'));
        at += match rest[name..] {
            [b'(' | b'[', ..] if name > 0 && is_one_of(&rest[..name], WRAPPERS) => name + 1,
            _ if lists && rest.starts_with(b"[]string{") => 9,
            [b'[', ..] if lists && name == 0 => 1,
            _ => break,
        };
        at += run_len(first_bytes(&bytes[at..], 2), blank);
    }
    if opening(&bytes[at..]).is_empty() { 0 } else { at }
}

/// The length of a variable and the operator before its default string, as in `env.TOKEN || "`.
pub(crate) fn fallback(bytes: &[u8]) -> usize {
    let name = run_len(first_bytes(bytes, LONGEST_NAME), dotted);
    let is_operator = matches!(bytes.get(name..name + 4), Some(b" || " | b" ?? " | b" or "));
    if is_operator && !opening(&bytes[name + 4..]).is_empty() { name + 4 } else { 0 }
}

/// The quote that `bytes` begins with, if any, as in `"`, `b'` or `\"`.
pub(crate) fn opening(bytes: &[u8]) -> &[u8] {
    let lead = match bytes {
        [b'b' | b'u' | b'r', ..] => 1,
        _ => run_len(first_bytes(bytes, 7), |byte| byte == b'\\'),
    };
    if bytes.get(lead).copied().is_some_and(quote) { &bytes[..=lead] } else { &[] }
}

/// The length of a bare value in which any symbol may stand. Only a field with a real name ends it.
pub(crate) fn unbroken(bytes: &[u8]) -> usize {
    let run = &bytes[..bare(bytes, |byte| byte == b'"')];
    let begins_field = |&at: &usize| {
        let name = || &run[at + 1..][..run_len(first_bytes(&run[at + 1..], LONGEST_NAME), dotted)];
        b"&;,".contains(&run[at])
            && run.get(at + 1 + name().len()) == Some(&b'=')
            && is_field(name())
    };
    let ends =
        |at: &usize| begins_field(at) || matches!(run[*at..], [b'\\', b'n', ..] | [b'<', b'/', ..]);
    (0..run.len()).find(ends).unwrap_or(run.len())
}

fn is_field(name: &[u8]) -> bool {
    (name.len() > 3 && is_wordy(name)) || is_one_of(name, "uid pwd ssl sslmode")
}

/// Whether nothing but a comment, a tag or a table's bar comes after a value.
pub(crate) fn ends_line(after: &[u8]) -> bool {
    let after = &after[blanks(after)..];
    matches!(after, [] | [b'#' | b'<' | b'\\' | b'"', ..])
        || starts_with_bracket(after)
        || bar(after).is_some()
}

/// The length of what parts two quoted items of a list, as in `', '`, without the second's quote.
pub(crate) fn between_items(bytes: &[u8]) -> Option<usize> {
    let closed = opening(bytes).len();
    let next = bytes[closed..].strip_prefix(b",").filter(|_| closed > 0)?;
    Some(closed + 1 + blanks(next))
}
