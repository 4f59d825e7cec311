//! Finds what a name labels: `NAME=value`, `"name": "value"`, `--name value` and their kin.

use crate::matchers::extent::{LONGEST_NAME, between_items, header_value, opening};
use crate::matchers::names::{self, Name, is_shouted};
use crate::matchers::place::{Place, Tie};
use crate::matchers::records::{self, Awaited};
use crate::matchers::tables::Column;
use crate::matchers::{http, urls};
use crate::text::{
    Found, JUDGED, Line, Words, bar, base64url, blank, blanks, contains_in_any_case, dotted,
    ends_in_any_case, first_bytes, is_one_of, last_bytes, last_run, quote, run_len, trim_end, word,
};

/// Words after which a name and a blank set a variable.
static SETTERS: Words = Words::new("env setenv setx set config");

/// What a name labels.
#[derive(Default)]
pub(crate) struct Labelled {
    /// Its value, and the one that replaces it in `"old" -> "new"`.
    pub(crate) secrets: [Option<Found>; 2],
    /// How far the line was read.
    pub(crate) read_to: usize,
    /// Its value may be on a later line.
    pub(crate) awaited: Option<Awaited>,
    /// It is the name of a pair whose value may be on an earlier line.
    pub(crate) pair: Option<Name>,
    /// It may head a column.
    pub(crate) column: Option<Column>,
}

impl Labelled {
    pub(crate) fn of((found, read_to): (Option<Found>, usize)) -> Self {
        Self { secrets: [found, None], read_to, ..Self::default() }
    }
}

/// A name in its line.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub(crate) before: &'a [u8],
    pub(crate) name: &'a [u8],
    pub(crate) after: &'a [u8],
}

impl<'a> Label<'a> {
    /// The name that holds `at`, if what follows could tie it to a value.
    pub(crate) fn around(line: Line<'a>, at: usize) -> Option<Self> {
        let end = at + run_len(first_bytes(line.rest(at), LONGEST_NAME), base64url);
        let after = line.rest(end);
        if after.first().is_some_and(|next| !b"=: \t\"'\\>,]</[|?".contains(next)) {
            return None;
        }
        let mut start = trim_end(&line.bytes[..=at], base64url).len().min(at + 1).min(end);
        if start < at && line.bytes[..start].ends_with(b"\\") {
            start += 1;
        }
        let (before, name) = line.bytes[..end].split_at(start);
        Some(Self { before, name, after })
    }

    pub(crate) fn end(&self) -> usize {
        self.before.len() + self.name.len()
    }

    fn is_header(&self) -> bool {
        ends_in_any_case(self.name, "authorization")
    }

    fn class(&self) -> Option<Name> {
        match (self.before.last(), self.name) {
            (Some(b'?' | b'&'), b"key") => Some(Name::Doubtful),
            (Some(b';'), b"PWD" | b"pwd") | (Some(b' '), b"pass") if self.is_option() => {
                Some(Name::Password)
            }
            (_, b"login") if self.before.ends_with(b"sonar.") => Some(Name::Secret),
            _ if self.is_header() => Some(Name::Secret),
            _ => names::classify(self.name),
        }
    }

    /// Whether this is ODBC's `;PWD=` or OpenSSL's `-passin pass:`.
    fn is_option(&self) -> bool {
        let flag = last_run(trim_end(self.before, blank), base64url);
        self.before.ends_with(b";") || (flag.starts_with(b"-pass") && self.after.starts_with(b":"))
    }

    /// Reads what lies between the name and its value, and gives its length.
    pub(crate) fn tie(&self) -> Option<(Tie, usize)> {
        let Self { before, name, after } = *self;
        let is_quoted = trim_end(before, dotted).last().copied().is_some_and(quote);
        let mut at = if is_quoted { opening(after).len() } else { 0 };
        at += usize::from(after.get(at) == Some(&b']') && (at > 0 || after.starts_with(b"] =>")));
        let closed = at;
        at += blanks(&after[at..]);
        let flag = name.starts_with(b"-");
        let is_tag = trim_end(before, |byte| dotted(byte) || byte == b':').ends_with(b"<");
        let (tie, len) = match after[at..] {
            [b'=', b'=' | b'~', ..] if at > 0 || !is_shouted(name) => return None,
            [b':', b':', b'=', ..] => (Tie::Spaced, 3),
            [b':', b':', b':', b'=', ..] => (Tie::Spaced, 4),
            [b':', b':', ..] => return None,
            [b'=', b'>', ..] if before.ends_with(b"[") => (Tie::Colon, 2),
            [b'=', b'>', ..] | [b':' | b'?', b'=', ..] if at > 0 || !is_shouted(name) => {
                (Tie::Spaced, 2)
            }
            [b':' | b'?', b'=', ..] => (Tie::Spaced, 2),
            [b'=', ..] if at > 0 => (Tie::Spaced, 1),
            [b'=', ..] => {
                let listed = matches!(before.last(), Some(b'?' | b'&' | b';' | b':'));
                let setting = flag || listed || is_shouted(name) || is_property_flag(before);
                return Some((if setting { Tie::Setting } else { Tie::Tight }, 1));
            }
            _ if let Some(len) = type_len(&after[at..]).filter(|_| closed == 0) => {
                (Tie::Spaced, len)
            }
            [b':', ..] if name == b"pass" && self.is_option() => return Some((Tie::Flag, 1)),
            [b':', next, ..] if closed > 0 || blank(next) || quote(next) => (Tie::Colon, 1),
            [b':'] => (Tie::Colon, 1),
            [b':', _, ..] if at == 0 && !is_located(before) => (Tie::Joined, 1),
            [b'>', ..] if at == 0 && is_tag && !before.ends_with(b"P<") => (Tie::Colon, 1),
            [b',', ..] if closed > 0 => {
                return Some((if flag { Tie::Flag } else { Tie::Listed }, between_items(after)?));
            }
            _ if let Some(len) = bar(&after[at..]) => (Tie::Apart, len),
            [next, ..] if flag && closed == 0 && at == 1 && next != b'-' => (Tie::Flag, 0),
            [] if flag && trim_end(before, blank).ends_with(b"-") => (Tie::Flag, 0),
            [_, ..] if at > closed && !flag => self.spoken_tie(&after[at..]),
            _ => return None,
        };
        Some((tie, at + len + blanks(&after[at + len..])))
    }

    /// The tie of a name that a blank follows, and then `rest`.
    fn spoken_tie(&self, rest: &[u8]) -> (Tie, usize) {
        let Self { before, name, .. } = *self;
        let previous = last_run(trim_end(before, blank), word);
        let is_statement =
            || is_one_of(previous, "with login encrypted") && !opening(rest).is_empty();
        if (SETTERS.has(previous) && is_shouted(name) && name.contains(&b'_')) || is_statement() {
            (Tie::Flag, 0)
        } else if name.starts_with(b"aws_") || name == b"_authToken" || is_netrc(before, name) {
            (Tie::Tight, 0)
        } else if rest.starts_with(b"is") {
            // "Your password is: …", and "A password is generated for root@localhost: …".
            let clause = first_bytes(rest, LONGEST_NAME).windows(2).position(|two| two == b": ");
            let is_told = |len: &usize| *len == 2 || rest.starts_with(b"is generated ");
            match clause.filter(is_told) {
                Some(len) => (Tie::Flag, len + 1),
                None => (Tie::Blank, if rest.starts_with(b"is ") { 2 } else { 0 }),
            }
        } else {
            (Tie::Blank, 0)
        }
    }
}

/// The secrets that `label` names.
pub(crate) fn find(line: Line, label: Label) -> Option<Labelled> {
    let class = label.class()?;
    if label.after.starts_with(b"/") {
        return Some(Labelled::of((urls::named_segment(line, label, class), label.end())));
    }
    let tie = label.tie();
    if tie.is_none_or(|(tie, _)| matches!(tie, Tie::Listed | Tie::Blank))
        && let Some(pair) = records::pair(line, label, class)
    {
        return Some(pair);
    }
    let column = Column::headed_by(label, class);
    let Some((tie, gap)) = tie else { return Some(Labelled { column, ..Labelled::default() }) };
    let at = label.end() + gap;
    if let Some(nested) = records::nested(line, at, class, tie) {
        return Some(Labelled { column, ..nested });
    }
    if label.is_header() {
        let is_loose = matches!(tie, Tie::Blank | Tie::Listed | Tie::Apart);
        let found = http::authorization(line, header_value(line, at), is_loose);
        return Some(Labelled::of((found, at)));
    }
    if tie == Tie::Listed && opening(line.rest(at)).is_empty() {
        return None;
    }
    let place = |tie| Place::new(class, tie, label.name, label.before);
    let (old, end) = place(tie).read(line, at);
    let arrow = end + opening(line.rest(end)).len();
    let changed = line.rest(arrow).starts_with(b" -> ") || line.rest(arrow).starts_with(b" => ");
    let new = (changed && !opening(line.rest(arrow + 4)).is_empty()).then(|| {
        // What replaces a secret is one too.
        place(if old.is_some() { Tie::Setting } else { tie }).read(line, arrow + 4).0
    });
    Some(Labelled { secrets: [old, new.flatten()], read_to: end, column, ..Labelled::default() })
}

/// The length of the type and `=` between a variable's name and its string, as in `: &str =`.
fn type_len(bytes: &[u8]) -> Option<usize> {
    let start = usize::from(bytes.starts_with(b":"));
    let in_type = |byte| word(byte) || b" &'[]<>?*".contains(&byte);
    let len = start + run_len(first_bytes(&bytes[start..], 24), in_type);
    let rest = bytes[len..].strip_prefix(b"= ")?;
    (len > start && !opening(rest).is_empty()).then_some(len + 1)
}

/// Whether a name after `before` ends a flag such as `-Dapp.password`.
fn is_property_flag(before: &[u8]) -> bool {
    before.ends_with(b".") && last_run(before, dotted).starts_with(b"-")
}

/// Whether a name after `before` is part of a path, a URL, an ARN or a shell's expansion.
fn is_located(before: &[u8]) -> bool {
    let before = last_bytes(before, JUDGED);
    before.ends_with(b"/")
        || before.ends_with(b"${")
        || (before.ends_with(b":") && contains_in_any_case(before, "arn:"))
}

fn is_netrc(before: &[u8], name: &[u8]) -> bool {
    name == b"password" && contains_in_any_case(last_bytes(before, LONGEST_NAME), " login ")
}
