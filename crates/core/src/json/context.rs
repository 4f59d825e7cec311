//! Finds the secrets that only their neighbours give away: a value by its key, a pair's value by its
//! name, a flag's by the flag, and the lines of a private key by the first.
//!
//! Each string value is written as a line, as it would stand in pretty JSON, and these lines are
//! searched as one text. The lines of a private key are searched apart, since other members may stand
//! between them, as in a log whose every line is an object.

use std::ops::Range;

use ttyward_redact::{NAMED_SECRET, PRIVATE_KEY, Redactor, Scanner, Secret};
use ttyward_view::{Marker, Piece};

use crate::fields::place_in_part;

/// How much of a value stands in its line.
const MAX_VALUE: usize = 4096;
/// How much of a key is repeated for each item of its array.
const MAX_NAME: usize = 64;
/// How deep the objects are whose lines are still indented further.
const MAX_INDENT: usize = 16;
const BEGIN: &str = "-----BEGIN ";

/// A secret, at its place in the string with this index.
pub(super) struct Found {
    pub(super) string: usize,
    pub(super) range: Range<usize>,
    pub(super) secret: Secret,
}

/// What stands before a value.
#[derive(Clone, Copy)]
pub(super) enum Label<'a> {
    /// Its own key.
    Key(&'a str),
    /// The key above the array that it is an item of.
    KeyAbove(&'a str),
}

/// A string, of which only the head stands in its line.
struct Value {
    string: usize,
    /// The head's place in the lines.
    in_lines: Range<usize>,
    /// The place in the string from the head's start to the last character that is no blank.
    in_string: Range<usize>,
}

pub(super) struct ContextSearch {
    labelled: Lines,
    of_private_key: Lines,
    /// The name under which a private key has begun and not yet ended, numbers aside.
    private_key_name: Option<String>,
    /// The last item, if it was a flag such as `--token`.
    flag: String,
    /// How many objects are open.
    depth: usize,
}

impl ContextSearch {
    pub(super) fn new(redactor: &Redactor) -> Self {
        Self {
            labelled: Lines::new(redactor.scanner().holding_back(), "\",\n"),
            of_private_key: Lines::new(redactor.scanner(), "\"\n"),
            private_key_name: None,
            flag: String::new(),
            depth: 0,
        }
    }

    /// An object begins, as the value of `key` if that is not empty.
    pub(super) fn open(&mut self, key: &str) {
        let line = if key.is_empty() { ["", "", "{\n"] } else { ["\"", last_name(key), "\": {\n"] };
        self.indented().lines.extend(line);
        self.depth += 1;
    }

    pub(super) fn close(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        self.indented().lines.push_str("}\n");
    }

    /// The member `"sensitive": true`, with which Terraform marks a value.
    pub(super) fn mark_sensitive(&mut self) {
        self.indented().lines.push_str("\"sensitive\": true,\n");
    }

    /// How much text waits to be searched.
    pub(super) fn waiting(&self) -> usize {
        self.labelled.lines.len()
    }

    fn indented(&mut self) -> &mut Lines {
        self.labelled.lines.extend(std::iter::repeat_n(' ', self.depth.min(MAX_INDENT)));
        &mut self.labelled
    }

    pub(super) fn add(&mut self, string: usize, label: Label<'_>, text: &str) {
        let head = head(text);
        let value = &text[head.clone()];
        self.indented();
        let is_flags_value = || !value.starts_with('-') && !value.contains(' ');
        let opening = match label {
            Label::KeyAbove(_) if !self.flag.is_empty() && is_flags_value() => {
                ["", &self.flag, " "]
            }
            Label::KeyAbove(key) => ["\"", last_name(key), "\": "],
            Label::Key(key) => ["\"", key, "\": "],
        };
        self.labelled.add(string, opening, text, head.clone());
        self.flag.clear();
        if matches!(label, Label::KeyAbove(_)) && is_flag(value) {
            self.flag.push_str(value);
        }

        let (Label::Key(key) | Label::KeyAbove(key)) = label;
        let name = || last_name(key).trim_end_matches(|c: char| c.is_ascii_digit());
        if value.len() > BEGIN.len() && value.contains(BEGIN) {
            self.private_key_name = Some(name().to_owned());
        }
        if self.private_key_name.as_deref().is_some_and(|open| open == name()) {
            self.of_private_key.add(string, [""; 3], text, head);
            if text.contains("-----END ") {
                self.private_key_name = None;
            }
        }
    }

    /// Searches the lines that were added since the last call.
    pub(super) fn search(&mut self, found: &mut Vec<Found>) {
        self.labelled.search(found, |kind| kind != PRIVATE_KEY);
        self.of_private_key.search(found, |kind| kind == PRIVATE_KEY);
    }
}

/// Strings, each as a line of one text.
struct Lines {
    scanner: Scanner,
    /// What follows each value.
    closing: &'static str,
    /// How much the scanner has read.
    read: u64,
    lines: String,
    values: Vec<Value>,
}

impl Lines {
    fn new(scanner: Scanner, closing: &'static str) -> Self {
        Self { scanner, closing, read: 0, lines: String::new(), values: Vec::new() }
    }

    fn add(&mut self, string: usize, opening: [&str; 3], text: &str, head: Range<usize>) {
        self.lines.extend(opening);
        self.lines.push('"');
        self.values.push(Value {
            string,
            in_lines: self.lines.len()..self.lines.len() + head.len(),
            in_string: head.start..text.trim_ascii_end().len().max(head.end),
        });
        // A quote inside the value would end it early, and leave the rest of a secret in clear.
        for (index, part) in text[head].split('"').enumerate() {
            self.lines.extend([if index > 0 { "'" } else { "" }, part]);
        }
        self.lines.push_str(self.closing);
    }

    fn search(&mut self, found: &mut Vec<Found>, is_wanted: fn(&str) -> bool) {
        let mut secrets = self.scanner.feed(&self.lines);
        if self.scanner.settled() < self.read + self.lines.len() as u64 {
            // These strings are about to be written, and an empty line releases what is held back.
            self.lines.push('\n');
            secrets.extend(self.scanner.feed("\n"));
        }
        for secret in secrets.into_iter().filter(|it| is_wanted(&it.kind)) {
            let Range { start, end } = place_in_part(&secret, self.read);
            let at = self.values.partition_point(|value| value.in_lines.end <= start);
            let Some(value) = self.values.get(at).filter(|value| value.in_lines.start < end) else {
                continue;
            };
            let head = &value.in_lines;
            let is_whole_head = start <= head.start && head.end <= end;
            let range = if is_whole_head && &*secret.kind == NAMED_SECRET {
                // The key names all of its value.
                value.in_string.clone()
            } else {
                let in_string =
                    |at: usize| value.in_string.start + at.clamp(head.start, head.end) - head.start;
                in_string(start)..in_string(end)
            };
            found.push(Found { string: value.string, range, secret });
        }
        self.read += self.lines.len() as u64;
        self.lines.clear();
        self.values.clear();
    }
}

/// The first stretch of `text` that has no line end and no marker.
fn head(text: &str) -> Range<usize> {
    let mut start = 0;
    let text = if text.len() > MAX_VALUE { Marker::head(text, MAX_VALUE) } else { text };
    for piece in Marker::split(text) {
        match piece {
            // The string's own search has found a secret, and what follows is not part of it.
            Piece::Marker(Marker::Redacted(_), _) => break,
            Piece::Marker(_, spelled) => start += spelled.len(),
            Piece::Text(words) => {
                let rest = words.trim_start_matches(['\n', '\r']);
                start += words.len() - rest.len();
                if !rest.is_empty() {
                    let line_end = memchr::memchr2(b'\n', b'\r', rest.as_bytes());
                    return start..start + line_end.unwrap_or(rest.len());
                }
            }
            _ => break,
        }
    }
    start..start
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
    assert!(search.labelled.lines.len() < 2 * MAX_NAME, "{}", search.labelled.lines);
}
