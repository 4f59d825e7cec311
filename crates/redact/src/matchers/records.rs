//! Values that stand apart from their name: in another field of a record, or on another line.

use crate::matchers::assignment::{Label, Labelled};
use crate::matchers::extent::{header_value, opening};
use crate::matchers::http;
use crate::matchers::names::Name;
use crate::matchers::place::{Place, Tie};
use crate::matchers::values::is_chosen;
use crate::text::{
    Found, Line, alnum, bare, blank, blanks, dotted, ends_in_any_case, first_bytes, is_one_of,
    last_bytes, last_run, quote, run_len, run_len_back, trim_end,
};

/// How far the fields of one record may lie apart, on one line and in lines.
const RECORD_BYTES: usize = 240;
const RECORD_LINES: u8 = 5;

/// A value that a later line may hold.
#[derive(Clone, Copy)]
pub(crate) enum Awaited {
    /// It is all of the next line.
    Item(Name, Tie),
    /// It is the `value` field on one of this many lines.
    Field(Name, u8),
}

impl Awaited {
    /// Reads the next line: what to mask in it, and whether the value may still come.
    pub(crate) fn next(&mut self, line: Line) -> (Option<Found>, bool) {
        let indent = blanks(line.bytes);
        let is_item = line.rest(indent).starts_with(b"- ");
        match *self {
            Self::Item(class, tie) => {
                if let Field::Value(label) = field(line, indent, indent + 2) {
                    return (read(line, label, class).0, false);
                }
                let at = indent + if is_item { 2 } else { 0 };
                let rest = line.rest(at + opening(line.rest(at)).len());
                let is_other = rest.starts_with(b"-") || line.bytes.contains(&b':');
                let place = Place::new(class, tie, b"", b"");
                (place.read(line, at).0.filter(|_| !is_other), false)
            }
            Self::Field(..) if is_item => (None, false),
            Self::Field(class, left) => match field(line, 0, RECORD_BYTES) {
                Field::Value(label) => (read(line, label, class).0, false),
                Field::End => (None, false),
                Field::None => {
                    *self = Self::Field(class, left - 1);
                    (None, left > 1 && !line.bytes.is_empty())
                }
            },
        }
    }
}

enum Field<'a> {
    Value(Label<'a>),
    /// The record ends, or the next one begins.
    End,
    None,
}

/// The first `value` field that begins in `from..to`.
fn field(line: Line<'_>, from: usize, to: usize) -> Field<'_> {
    let mut at = from;
    while at < to.min(line.bytes.len()) {
        let (before, rest) = line.bytes.split_at(at);
        let (name, after) = rest.split_at(run_len(first_bytes(rest, 64), alnum));
        let label = Label { before, name, after };
        let is_tied =
            || label.tie().is_some_and(|(tie, _)| !matches!(tie, Tie::Blank | Tie::Listed));
        let is_plist = name == b"string" && before.ends_with(b"<");
        if (is_plist || is_one_of(name, "value parametervalue default secretstring")) && is_tied() {
            return Field::Value(label);
        }
        if matches!(rest, [b'}' | b')', ..] | [b'/', b'>', ..])
            || (is_name_field(name) && is_tied())
        {
            return Field::End;
        }
        at += name.len().max(1);
    }
    Field::None
}

fn is_name_field(name: &[u8]) -> bool {
    is_one_of(name, "name key parameterkey parametername optionname")
}

fn read(line: Line, label: Label, class: Name) -> (Option<Found>, usize) {
    let at = label.end() + label.tie().map_or(0, |(_, gap)| gap);
    let (found, end) = Place::new(class, Tie::Colon, label.name, label.before).read(line, at);
    let header = || http::authorization(line, header_value(line, at), true);
    (found.or_else(|| header().filter(|_| class == Name::Secret)), end)
}

/// Reads the record in which `label` is the text of a `name` field.
pub(crate) fn pair(line: Line, label: Label, class: Name) -> Option<Labelled> {
    let syntax = |byte| blank(byte) || quote(byte) || byte == b'\\';
    let key = trim_end(trim_end(label.before, |byte| dotted(byte) || byte == b'/'), syntax);
    let key = key.strip_suffix(b":").or(key.strip_suffix(b"=")).or(key.strip_suffix(b">"))?;
    let key = last_run(trim_end(key, syntax), alnum);
    if !ends_in_any_case(key, "name") && !ends_in_any_case(key, "key") {
        return None;
    }
    // `<entry key="password">VALUE</entry>`
    if let [b'"' | b'\'', b'>', _, ..] = label.after {
        let place = Place::new(class, Tie::Colon, label.name, label.before);
        return Some(Labelled::of(place.read(line, label.end() + 2)));
    }
    Some(record(line, label.end(), class))
}

/// Reads the record in which `"sensitive": true` or `SecureString` stands around `at`.
pub(crate) fn marked(line: Line, at: usize) -> Option<Labelled> {
    let label = Label::around(line, at)?;
    let is_true = || {
        let value = label.tie().map(|(_, gap)| &label.after[gap..]);
        value.is_some_and(|value| value.starts_with(b"true"))
    };
    let is_marked = label.name == b"SecureString" || (label.name == b"sensitive" && is_true());
    (is_marked && label.before.ends_with(b"\"")).then(|| record(line, label.end(), Name::Marked))
}

/// Looks on both sides of `at` for the value of its record.
fn record(line: Line, at: usize, class: Name) -> Labelled {
    let later = field(line, at, at + RECORD_BYTES);
    if let Field::Value(label) = later {
        return Labelled::of(read(line, label, class));
    }
    let before = last_bytes(&line.bytes[..at], RECORD_BYTES);
    let start = at - run_len_back(before, |byte| !b"{}(<".contains(&byte));
    if let Field::Value(label) = field(line, start, at) {
        return Labelled::of((read(line, label, class).0, at));
    }
    let is_open = matches!(later, Field::None) && line.bytes.len() <= at + RECORD_BYTES;
    Labelled {
        awaited: is_open.then_some(Awaited::Field(class, RECORD_LINES)),
        pair: (start == 0 && !line.bytes.trim_ascii_start().starts_with(b"-")).then_some(class),
        read_to: at,
        ..Labelled::default()
    }
}

/// Reads a value at `at` that is a record, or that goes on in the next line.
pub(crate) fn nested(line: Line, at: usize, class: Name, tie: Tie) -> Option<Labelled> {
    let awaited = match (line.rest(at).trim_ascii_end(), tie) {
        (b"", Tie::Flag) => Awaited::Item(class, Tie::Flag),
        (b"" | b"|" | b"|-" | b">" | b">-", Tie::Colon | Tie::Spaced) => {
            Awaited::Item(class, Tie::Apart)
        }
        (b"{", Tie::Colon | Tie::Spaced | Tie::Blank) => Awaited::Field(class, RECORD_LINES),
        ([b'{', b'"' | b'\'' | b' ' | b'\\', ..], _) => {
            let Field::Value(label) = field(line, at, at + RECORD_BYTES) else { return None };
            return Some(Labelled::of(read(line, label, class)));
        }
        _ => return None,
    };
    Some(Labelled { awaited: Some(awaited), read_to: at, ..Labelled::default() })
}

/// The `value` field that `line` begins a record with, if a name that comes later could make it secret.
fn leading_value(line: Line<'_>) -> Option<Label<'_>> {
    let indent = blanks(line.bytes);
    let is_open = line.bytes.ends_with(b",") || line.rest(indent).starts_with(b"- ");
    (is_open && line.bytes.len() <= RECORD_BYTES).then_some(())?;
    let Field::Value(label) = field(line, indent, indent + 3) else { return None };
    let value = line.rest(header_value(line, label.end() + label.tie()?.1));
    is_chosen(&value[..bare(value, quote)]).then_some(label)
}

/// The line of a value whose record may go on after `last`, which is that line or the next.
pub(crate) fn open_value<'a>(text: &'a [u8], last: Line<'a>) -> Option<Line<'a>> {
    let goes_on = last.bytes.len() <= RECORD_BYTES
        && last.bytes.ends_with(b"\",")
        && matches!(field(last, 0, RECORD_BYTES), Field::None);
    let line = if goes_on { last.previous(text)? } else { last };
    leading_value(line).map(|_| line)
}

/// The secret in a line that [`open_value`] gave.
pub(crate) fn earlier_value(line: Line, class: Name) -> Option<Found> {
    read(line, leading_value(line)?, class).0
}
