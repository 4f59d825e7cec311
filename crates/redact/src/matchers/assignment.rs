//! Values that are known by their label: `NAME=value`, `"name": "value"`, `--name value`.
//!
//! The same words fill source code, so the more a place looks like code, the more the value
//! has to look like a secret.

use std::ops::Range;

use crate::matchers::http;
use crate::matchers::names::{self, Name, is_shouted, spells};
use crate::matchers::values::{self, has_digit, is_generated, is_plain_word, names_a_secret};
use crate::rules;
use crate::text::{
    Line, alnum, base64, base64url, blank, contains_in_any_case, dotted, ends_in_any_case,
    first_bytes, is_one_of, last_bytes, opaque, quote, run_len, run_len_back, starts_with_bracket,
    word,
};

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
    /// `name:value`, which may also be a path, an ARN or an image's tag.
    Joined,
}

/// A value's place, and what ends it.
struct Value<'a> {
    rest: &'a [u8],
    /// The quote that opened it, with the backslashes before it.
    opening: &'a [u8],
    /// It is a field among others, with no blank to part them.
    joined: bool,
}

type Found = (Range<usize>, &'static str);

/// What a name labels.
#[derive(Default)]
pub(crate) struct Labelled {
    /// Its value, and the one that replaces it in `"old" -> "new"`.
    pub(crate) secrets: [Option<Found>; 2],
    /// It is the `name` of a pair whose `value` may be on the next line.
    pub(crate) pending: Option<Name>,
}

/// The secrets labelled by the name that holds `at`.
pub(crate) fn find(line: Line, at: usize) -> Option<Labelled> {
    let name_end = at + run_len(first_bytes(line.rest(at), LONGEST_NAME), base64url);
    let after = line.rest(name_end);
    if after.first().is_some_and(|next| !b"=: \t\"'\\>,".contains(next)) {
        return None;
    }
    let mut name_start = at - run_len_back(last_bytes(&line.bytes[..at], LONGEST_NAME), base64url);
    if name_start < at && line.bytes[..name_start].ends_with(b"\\") {
        name_start += 1;
    }
    let (before, name) = line.bytes[..name_end].split_at(name_start);
    let Some((tie, gap)) = tie(before, name, after) else { return pair(line, before, name) };
    let at = name_end + gap;
    if ends_in_any_case(name, "authorization") {
        let found = http::authorization(line, header_value(line, at));
        return Some(Labelled { secrets: [found, None], pending: None });
    }
    let place = Place { class: names::classify(name)?, tie, name, before, quoted: false };
    let (old, end) = place.read(line, at);
    let arrow = end + opening(line.rest(end)).len();
    let changed = line.rest(arrow).starts_with(b" -> ") || line.rest(arrow).starts_with(b" => ");
    let new = (changed && !opening(line.rest(arrow + 4)).is_empty()).then(|| {
        // What replaces a secret is one too.
        let tie = if old.is_some() { Tie::Setting } else { tie };
        Place { tie, ..place }.read(line, arrow + 4).0
    });
    Some(Labelled { secrets: [old, new.flatten()], pending: None })
}

/// Reads `"name": "NAME", "value": "VALUE"`, in JSON, YAML or a dumped structure.
fn pair(line: Line, before: &[u8], name: &[u8]) -> Option<Labelled> {
    let syntax = |byte| blank(byte) || quote(byte) || byte == b'\\';
    let key = &before[..before.len() - run_len_back(last_bytes(before, 8), syntax)];
    let key = key.strip_suffix(b":").or_else(|| key.strip_suffix(b"="))?;
    let key = &key[..key.len() - run_len_back(last_bytes(key, 8), syntax)];
    if !ends_in_any_case(key, "name") && !ends_in_any_case(key, "key") {
        return None;
    }
    let header = ends_in_any_case(name, "authorization");
    let class = if header { Name::Secret } else { names::classify(name)? };
    let at = before.len() + name.len();
    let at = at + run_len(first_bytes(line.rest(at), 16), |byte| syntax(byte) || byte == b',');
    let pending = (at == line.bytes.len()).then_some(class);
    Some(Labelled { secrets: [paired_value(line, at, class), None], pending })
}

/// The secret in a `value` field at `at`, whose pair has a name of this class.
pub(crate) fn paired_value(line: Line, at: usize, class: Name) -> Option<Found> {
    let lead = |byte| blank(byte) || quote(byte) || b"+-\\".contains(&byte);
    let at = at + run_len(first_bytes(line.rest(at), LONGEST_NAME), lead);
    let (before, rest) = line.bytes.split_at(at);
    let (name, after) = rest.split_at(run_len(first_bytes(rest, LONGEST_NAME), alnum));
    if !is_one_of(name, "value parametervalue") {
        return None;
    }
    let (_, gap) = tie(before, name, after)?;
    let at = at + name.len() + gap;
    let place = Place { class, tie: Tie::Colon, name, before, quoted: false };
    place.read(line, at).0.or_else(|| http::authorization(line, header_value(line, at)))
}

/// Where the text of a header's value begins, past any list, wrapper and quote at `at`.
pub(crate) fn header_value(line: Line, at: usize) -> usize {
    let at = at + wrappers(line.rest(at), true);
    at + opening(line.rest(at)).len() + usize::from(line.rest(at).starts_with(b"["))
}

/// The length of what stands before a wrapped string, as in `Some("` or `["`.
fn wrappers(bytes: &[u8], lists: bool) -> usize {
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

/// Reads what lies between a name and its value, and gives its length.
fn tie(before: &[u8], name: &[u8], after: &[u8]) -> Option<(Tie, usize)> {
    let spaces = |at: usize| run_len(first_bytes(&after[at..], LONGEST_NAME), blank);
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
        [b':', next, ..] if closed > 0 || blank(next) || quote(next) => (Tie::Colon, 1),
        [b':', _, ..] if at == 0 && !is_located(before) => (Tie::Joined, 1),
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

/// Whether a name after `before` is part of a path, a URL, an ARN or a shell's expansion.
fn is_located(before: &[u8]) -> bool {
    let before = last_bytes(before, JUDGED);
    before.ends_with(b"/")
        || before.ends_with(b"${")
        || (before.ends_with(b":") && contains_in_any_case(before, "arn:"))
}

fn is_spoken(before: &[u8], name: &[u8]) -> bool {
    name.starts_with(b"aws_")
        || (name == b"password"
            && contains_in_any_case(last_bytes(before, LONGEST_NAME), " login "))
}

/// The quote that `bytes` begins with, if any, as in `"`, `b'` or `\"`.
fn opening(bytes: &[u8]) -> &[u8] {
    let lead = match bytes {
        [b'b' | b'u' | b'r', ..] => 1,
        _ => run_len(first_bytes(bytes, 7), |byte| byte == b'\\'),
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
#[derive(Clone, Copy)]
struct Place<'a> {
    class: Name,
    tie: Tie,
    name: &'a [u8],
    before: &'a [u8],
    quoted: bool,
}

impl Place<'_> {
    /// Reads the value at `at`: the secret if it is one, and how far it was read.
    fn read(mut self, line: Line, at: usize) -> (Option<Found>, usize) {
        let at = at + wrappers(line.rest(at), matches!(self.tie, Tie::Colon | Tie::Joined));
        let opening = opening(line.rest(at));
        let start = at + opening.len();
        let opening = &opening[run_len(opening, alnum)..];
        self.quoted = !opening.is_empty();
        let value = Value { rest: line.rest(start), opening, joined: self.tie == Tie::Joined };
        let (seen, after) = value.rest.split_at(value.len(JUDGED));
        // A value that begins with a blank is the text after a quoted prompt.
        if seen.first().is_none_or(|&byte| blank(byte)) || values::is_placeholder(seen) {
            return (None, start + seen.len());
        }
        let kind = vendor(self.name, seen)
            .or_else(|| self.holds_secret(seen, after).then_some(rules::NAMED_SECRET));
        let end = start + if kind.is_some() { value.len(usize::MAX) } else { seen.len() };
        (kind.map(|kind| (start..end, kind)), end)
    }

    fn holds_secret(&self, value: &[u8], after: &[u8]) -> bool {
        let password = self.class == Name::Password;
        if values::is_path(value) || values::is_url(value) || value.starts_with(b"arn:") {
            return false;
        }
        let constant = self.tie != Tie::Setting && values::is_constant(value);
        if constant || (!self.quoted && values::is_code(value)) {
            return false;
        }
        if self.tie == Tie::Joined {
            let random = value.iter().all(|&byte| opaque(byte)) && values::is_random(value);
            let named = values::is_reference(value) || values::is_type(value);
            let syntax = value.iter().any(|byte| b":=<({[|".contains(byte));
            let chosen = password && value.len() >= 6 && is_chosen(value) && !named && !syntax;
            return chosen || (random && self.class != Name::Doubtful);
        }
        if self.tie != Tie::Setting && self.is_a_label(value) {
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
        if (self.quoted || (self.tie == Tie::Colon && ends_line(after)))
            && values::is_random(value)
            && !names_a_secret(value)
        {
            return true;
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

    /// Whether `value` is what a stored secret is called, or a lexer's token.
    fn is_a_label(&self, value: &[u8]) -> bool {
        let lexed = self.quoted && ends_in_any_case(self.name, "token") && !names_a_secret(value);
        (lexed && values::is_numbered_word(value) && !values::is_random(value))
            || (names::may_refer(self.name) && values::is_resource(value))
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
        let indent =
            run_len_back(last_bytes(self.before, LONGEST_NAME), |byte| blank(byte) || byte == b'-');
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
    let after = &after[run_len(first_bytes(after, LONGEST_NAME), blank)..];
    matches!(after, [] | [b'#' | b'<' | b'\\' | b'"', ..]) || starts_with_bracket(after)
}
