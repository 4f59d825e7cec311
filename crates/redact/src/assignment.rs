//! Values that are known by their label: `NAME=value`, `"name": "value"`, `--name value`.
//!
//! The same words fill source code, so the more a place looks like code, the more the value
//! has to look like a secret.

use std::ops::Range;

use crate::names::{self, Name, is_shouted, spells};
use crate::text::{
    Line, alnum, base64, base64url, blank, bracket, dotted, ends, head, opaque, quote, run,
    run_back, tail, word,
};
use crate::values::{self, has_digit, is_generated, is_plain_word, names_a_secret};
use crate::{http, rules};

const LONGEST_NAME: usize = 64;
/// A value is judged by this much of it, which bounds the cost of a near miss.
const JUDGED: usize = 160;

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    /// `NAME=value`, `--name=value` or `?name=value`, which no code is written as.
    Setting,
    /// `--name value`, which may also be help or prose.
    Flag,
    /// `name=value`: a log field or a keyword argument.
    Tight,
    /// `name = value`.
    Spaced,
    /// `name: value` or `<name>value`.
    Colon,
}

/// A value's place, and what ends it.
struct Value<'a> {
    rest: &'a [u8],
    /// The quote that opened it, with the backslashes before it.
    opening: &'a [u8],
}

/// The secret labelled by the name that holds `at`.
pub(crate) fn find(line: Line, at: usize) -> Option<(Range<usize>, &'static str)> {
    let name_end = at + run(head(line.rest(at), LONGEST_NAME), base64url);
    let after = line.rest(name_end);
    if !matches!(after.first()?, b'=' | b':' | b' ' | b'\t' | b'"' | b'\'' | b'\\' | b'>') {
        return None;
    }
    let mut name_start = at - run_back(tail(&line.bytes[..at], LONGEST_NAME), base64url);
    if name_start < at && line.bytes[..name_start].ends_with(b"\\") {
        name_start += 1;
    }
    let (before, name) = line.bytes[..name_end].split_at(name_start);
    let (tie, gap) = tie(before, name, after)?;
    let opening = opening(line.rest(name_end + gap));
    let start = name_end + gap + opening.len();
    if ends(name, "authorization") {
        return http::authorization(line, start);
    }
    let class = names::classify(name)?;
    let opening = &opening[run(opening, alnum)..];
    let value = Value { rest: line.rest(start), opening };
    let seen = &value.rest[..value.len(JUDGED)];
    // A value that begins with a blank is the text after a quoted prompt.
    if seen.first().is_none_or(|&byte| blank(byte)) || values::is_placeholder(seen) {
        return None;
    }
    let kind = vendor(name, seen).or_else(|| {
        let place = Place { class, tie, name, before, quoted: !opening.is_empty() };
        place.holds_secret(seen, &value.rest[seen.len()..]).then_some(rules::NAMED_SECRET)
    })?;
    Some((start..start + value.len(usize::MAX), kind))
}

/// Reads what lies between a name and its value, and gives its length.
fn tie(before: &[u8], name: &[u8], after: &[u8]) -> Option<(Tie, usize)> {
    let spaces = |at: usize| run(head(&after[at..], LONGEST_NAME), blank);
    let mut at = if before.last().copied().is_some_and(quote) { opening(after).len() } else { 0 };
    at += usize::from(at > 0 && after.get(at) == Some(&b']'));
    let closed = at;
    at += spaces(at);
    let flag = name.starts_with(b"-");
    let (tie, len) = match after[at..] {
        [b'=', b'=' | b'~', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (Tie::Spaced, 2),
        [b'=', ..] if at > 0 => (Tie::Spaced, 1),
        [b'=', ..] => {
            let listed = matches!(before.last(), Some(b'?' | b'&' | b';' | b':'));
            let setting = flag || listed || is_shouted(name);
            return Some((if setting { Tie::Setting } else { Tie::Tight }, 1));
        }
        // With nothing between, it is a path, an ARN or an image's tag.
        [b':', next, ..] if closed > 0 || blank(next) || quote(next) => (Tie::Colon, 1),
        [b'>', ..] if at == 0 && before.ends_with(b"<") && !before.ends_with(b"P<") => {
            (Tie::Colon, 1)
        }
        [next, ..] if flag && closed == 0 && at == 1 && next != b'-' => (Tie::Flag, 0),
        // As `aws configure set` and `.netrc` have it.
        _ if closed == 0 && at > 0 && is_spoken(before, name) => (Tie::Tight, 0),
        _ => return None,
    };
    Some((tie, at + len + spaces(at + len)))
}

fn is_spoken(before: &[u8], name: &[u8]) -> bool {
    name.starts_with(b"aws_")
        || (name == b"password" && crate::text::holds(tail(before, LONGEST_NAME), " login "))
}

/// The quote that `bytes` begins with, if any, as in `"`, `b'` or `\"`.
fn opening(bytes: &[u8]) -> &[u8] {
    let lead = match bytes {
        [b'b' | b'u' | b'r', ..] => 1,
        _ => run(head(bytes, 7), |byte| byte == b'\\'),
    };
    if bytes.get(lead).copied().is_some_and(quote) { &bytes[..=lead] } else { &[] }
}

impl Value<'_> {
    fn len(&self, most: usize) -> usize {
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
        if bracket(rest) || !self.opening.is_empty() {
            return bracket(rest) || rest.starts_with(self.opening);
        }
        let closing = |byte| quote(byte) || matches!(byte, b',' | b';' | b')' | b']' | b'}');
        let field = |next: &[u8]| {
            let name = run(head(next, LONGEST_NAME), dotted);
            name > 0 && next.get(name) == Some(&b'=')
        };
        match rest {
            [b' ' | b'\t' | b'\r', ..] | [b'\\', b'n' | b'r' | b'"', ..] | [b'<', b'/', ..] => true,
            [b'&' | b';' | b',', next @ ..] if field(next) => true,
            [b'"' | b'\'', b',' | b':' | b'>' | b'/' | b'.', ..] => true,
            [first, ..] if closing(*first) => {
                let next = &rest[run(head(rest, 8), closing)..];
                next.first().is_none_or(|&byte| blank(byte) || byte == b'\\') || bracket(next)
            }
            _ => false,
        }
    }
}

/// The kinds that have no prefix, but a label and a form of their own.
fn vendor(name: &[u8], value: &[u8]) -> Option<&'static str> {
    let encoded = |least: usize| value.len() >= least && value.iter().all(|&byte| base64(byte));
    let named = |suffixes: &[&str]| suffixes.iter().any(|suffix| spells(name, suffix));
    if encoded(40) && named(&["secretaccesskey", "awssecretkey"]) {
        Some(rules::AWS_SECRET_KEY)
    } else if encoded(100) && named(&["sessiontoken", "securitytoken"]) {
        Some(rules::AWS_SESSION_TOKEN)
    } else if encoded(86) && named(&["accountkey", "storagekey"]) {
        Some(rules::AZURE_STORAGE_KEY)
    } else if name == b"_authToken" && value.len() >= 20 && value.iter().all(|&b| opaque(b)) {
        Some(rules::NPM_TOKEN)
    } else if matches!(name, b"auth" | b"_auth") && encoded(8) && http::is_login(value) {
        Some(rules::DOCKER_AUTH)
    } else {
        None
    }
}

/// All that is known of a value before reading it.
struct Place<'a> {
    class: Name,
    tie: Tie,
    name: &'a [u8],
    before: &'a [u8],
    quoted: bool,
}

impl Place<'_> {
    fn holds_secret(&self, value: &[u8], after: &[u8]) -> bool {
        let password = self.class == Name::Password;
        if values::is_path(value) || values::is_url(value) || value.starts_with(b"arn:") {
            return false;
        }
        let constant = self.tie != Tie::Setting && values::is_constant(value);
        if constant || (!self.quoted && values::is_code(value)) {
            return false;
        }
        // What follows makes it an argument, a field or a statement.
        let in_code = !self.quoted && matches!(after.first(), Some(b',' | b')' | b';' | b']'));
        if in_code && self.tie != Tie::Setting {
            let credential = value.len() >= 16 && value.iter().all(|&byte| opaque(byte));
            return credential && has_digit(value) && is_generated(value);
        }
        if is_generated(value) && (has_digit(value) || !names_a_secret(value)) {
            return self.class != Name::Doubtful || (value.len() >= 20 && has_digit(value));
        }
        if self.class == Name::Doubtful || (names_a_secret(value) && self.is_a_name(value)) {
            return false;
        }
        if values::is_number(value) {
            let least = if password { 4 } else { 12 };
            return value.len() >= least && !matches!(self.tie, Tie::Spaced | Tie::Tight);
        }
        let capitals = value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
        match self.tie {
            Tie::Setting | Tie::Flag if capitals && self.name.starts_with(b"-") => false,
            Tie::Setting if value.len() < 4 => self.name.starts_with(b"-"),
            Tie::Setting => !in_code || after.starts_with(b";") || is_chosen(value),
            Tie::Flag => password || !is_plain_word(value),
            _ if self.quoted => self.is_literal_secret(value),
            _ if values::is_reference(value) => {
                let data = self.tie != Tie::Spaced && ends_line(after) && !value.contains(&b'.');
                password && data && has_digit(value)
            }
            Tie::Tight => is_chosen(value) && (password || value.len() >= 8),
            _ => ends_line(after) && self.is_literal_secret(value),
        }
    }

    /// Whether a value that mentions a secret is a name or a prompt, and not `supersecret1`.
    fn is_a_name(&self, value: &[u8]) -> bool {
        match self.tie {
            Tie::Setting | Tie::Flag => values::is_reference(value) && !has_digit(value),
            Tie::Colon => !has_digit(value) || (!self.quoted && values::is_type(value)),
            _ => !has_digit(value) || value.iter().all(|&byte| word(byte)) && !self.quoted,
        }
    }

    fn is_literal_secret(&self, value: &[u8]) -> bool {
        let password = self.class == Name::Password;
        if is_chosen(value) {
            return value.len() >= if password { 6 } else { 10 };
        }
        // Plain words count only in data, where they cannot be a variable or a message.
        let indent = run_back(tail(self.before, LONGEST_NAME), |byte| blank(byte) || byte == b'-');
        let data =
            self.tie == Tie::Colon && (indent == self.before.len() || self.before.ends_with(b"\""));
        let words = |&byte: &u8| byte.is_ascii_lowercase() || matches!(byte, b'-' | b' ');
        password && data && value.len() >= 8 && value.iter().all(words)
    }
}

/// Letters with digits or symbols, as a person or a password rule would have it.
fn is_chosen(value: &[u8]) -> bool {
    let symbol = |byte: &u8| b"!@#$%^&*+~".contains(byte);
    value.iter().any(u8::is_ascii_alphabetic)
        && (has_digit(value) || value.iter().skip(1).any(symbol))
        && !value.iter().any(|byte| matches!(byte, b' ' | b'\\'))
}

fn ends_line(after: &[u8]) -> bool {
    let after = &after[run(head(after, LONGEST_NAME), blank)..];
    matches!(after, [] | [b'#' | b'<' | b'\\' | b'"', ..]) || bracket(after)
}
