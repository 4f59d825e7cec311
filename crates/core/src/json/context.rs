//! Finds the secrets that only their neighbours give away: a value by its key, a pair's value by its
//! name, a flag's by the flag, and the lines of a private key by the first.
//!
//! Each string value is written as a line, as it would stand in pretty JSON, and these lines are
//! searched as one text.

use std::ops::Range;
use std::sync::Arc;

use ttyward_redact::{Redactor, Scanner};

use crate::fields::place_in_part;

/// How much of a value stands in its line.
const MAX_VALUE: usize = 4096;
/// How much of a key is repeated for each item of its array.
const MAX_NAME: usize = 64;

/// A secret, at its place in the string with this index.
pub(super) struct Found {
    pub(super) string: usize,
    pub(super) range: Range<usize>,
    pub(super) kind: Arc<str>,
}

/// What stands before a value.
#[derive(Clone, Copy)]
pub(super) enum Label<'a> {
    /// Its own key.
    Key(&'a str),
    /// The key above the array that it is an item of.
    KeyAbove(&'a str),
}

pub(super) struct ContextSearch {
    scanner: Scanner,
    /// How much the scanner has read.
    read: u64,
    lines: String,
    /// The index of each string, and its place in `lines`.
    places: Vec<(usize, Range<usize>)>,
    /// The last item, if it was a flag such as `--token`.
    flag: String,
}

impl ContextSearch {
    pub(super) fn new(redactor: &Redactor) -> Self {
        Self {
            scanner: redactor.scanner(),
            read: 0,
            lines: String::new(),
            places: Vec::new(),
            flag: String::new(),
        }
    }

    pub(super) fn add(&mut self, string: usize, label: Label<'_>, text: &str) {
        let head = &text[..text.floor_char_boundary(MAX_VALUE)];
        let value = &head[..memchr::memchr2(b'\n', b'\r', head.as_bytes()).unwrap_or(head.len())];
        match label {
            Label::KeyAbove(_) if !self.flag.is_empty() && !value.starts_with('-') => {
                self.lines.extend([&self.flag, " \""]);
            }
            Label::KeyAbove(key) => self.lines.extend(["\"", last_name(key), "\": \""]),
            Label::Key(key) => self.lines.extend(["\"", key, "\": \""]),
        }
        self.places.push((string, self.lines.len()..self.lines.len() + value.len()));
        // A quote inside the value would end it early, and leave the rest of a secret in clear.
        for (index, part) in value.split('"').enumerate() {
            self.lines.extend([if index > 0 { "'" } else { "" }, part]);
        }
        self.lines.push_str("\"\n");

        self.flag.clear();
        if matches!(label, Label::KeyAbove(_)) && is_flag(value) {
            self.flag.push_str(value);
        }
    }

    /// Searches the lines that were added since the last call.
    pub(super) fn search(&mut self, found: &mut Vec<Found>) {
        for secret in self.scanner.feed(&self.lines) {
            let Range { start, end } = place_in_part(&secret, self.read);
            let at = self.places.partition_point(|(_, place)| place.end <= start);
            if let Some((string, place)) =
                self.places.get(at).filter(|(_, place)| place.start < end)
            {
                let range = start.saturating_sub(place.start)..end.min(place.end) - place.start;
                found.push(Found { string: *string, range, kind: secret.kind });
            }
        }
        self.read += self.lines.len() as u64;
        self.lines.clear();
        self.places.clear();
    }
}

/// The first line of a private key also starts with dashes, and is none.
fn is_flag(value: &str) -> bool {
    let name = value.strip_prefix("--");
    value.len() <= MAX_NAME && name.is_some_and(|name| name.starts_with(char::is_alphanumeric))
}

/// The name that a key ends with. Only this is read again for each item, however long the key.
fn last_name(key: &str) -> &str {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-. ".contains(byte);
    &key[key.len() - key.bytes().rev().take(MAX_NAME).take_while(is_in_name).count()..]
}

#[test]
fn a_long_key_is_not_read_again_for_each_item() {
    let mut search = ContextSearch::new(&Redactor::default());
    for key in ["token=".repeat(680), "token_".repeat(680)] {
        search.add(0, Label::KeyAbove(&key), "value");
    }
    assert!(search.lines.len() < 2 * MAX_NAME, "{}", search.lines);
}
