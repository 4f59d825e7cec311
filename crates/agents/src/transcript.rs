//! Turns the records of each client's transcript into entries.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Read};

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward::json;

use crate::Client;

/// The longest line or document that is parsed. A longer one is scanned in pieces, as text.
pub(crate) const MAX_RECORD: u64 = 16 << 20;

/// Reads the records of one transcript, of any client.
#[derive(Default)]
pub(crate) struct Reader {
    seen: Seen,
}

/// The entries that a transcript has given, for a client that writes them more than once.
#[derive(Default)]
pub(crate) struct Seen {
    hasher: RandomState,
    hashes: HashSet<u64>,
}

impl Seen {
    pub(crate) fn is_new(&mut self, message_id: &str, entry: &RawEntry) -> bool {
        let parts = (message_id, entry.kind as u8, entry.text.expose_untrusted());
        self.hashes.insert(self.hasher.hash_one(parts))
    }
}

impl Reader {
    /// The entries in a record, or `None` if it is not understood.
    pub(crate) fn entries(&mut self, record: &Value) -> Option<Vec<RawEntry>> {
        let read = |client: &Client| (client.dialect().entries)(record, &mut self.seen);
        let mut entries = Client::ALL.iter().find_map(read)?;
        entries.retain(|entry| !entry.text.expose_untrusted().is_empty());
        let at = record["timestamp"].as_str().and_then(|time| time.parse().ok());
        for entry in &mut entries {
            entry.at = entry.at.or(at);
        }
        Some(entries)
    }
}

/// Calls `each` with every line and its number. An overlong line comes in pieces.
pub(crate) fn lines(mut input: impl BufRead, mut each: impl FnMut(u64, &[u8])) -> io::Result<()> {
    let (mut line, mut line_no) = (Vec::new(), 1);
    loop {
        line.clear();
        let read = input.by_ref().take(MAX_RECORD).read_until(b'\n', &mut line);
        if !line.is_empty() {
            each(line_no, &line);
        }
        if read? == 0 {
            return Ok(());
        }
        line_no += u64::from(line.ends_with(b"\n"));
    }
}

/// Every string in `value`, a line each, but for media and for those that only say what a part is.
pub(crate) fn strings(value: &Value) -> String {
    let mut all = Vec::new();
    collect_strings(value, &mut all);
    all.join("\n")
}

fn collect_strings<'a>(value: &'a Value, into: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => into.push(text),
        Value::Array(items) => {
            for item in items {
                collect_strings(item, into);
            }
        }
        Value::Object(fields) => {
            let is_prose = |key: &&str| key.contains(|c: char| !c.is_ascii_graphic());
            into.extend(fields.keys().map(String::as_str).filter(is_prose));
            let media_type = value["media_type"].as_str().or(value["mimeType"].as_str());
            let holds_media = media_type.is_some_and(|kind| !kind.starts_with("text/"));
            for (key, field) in fields {
                let is_skipped = field.as_str().is_some_and(|text| {
                    let is_label = key == "type" && text.len() < 24 && !text.contains(' ');
                    is_label || (holds_media && json::is_media(key, text))
                });
                if !is_skipped {
                    collect_strings(field, into);
                }
            }
        }
        _ => {}
    }
}

/// A lone surrogate or deep nesting is valid JSON that no `Value` holds. It becomes text.
pub(crate) fn lenient(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| {
        let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        json::unescape_leniently(inner.unwrap_or(text)).into()
    })
}

pub(crate) fn entry(kind: EntryKind, value: &Value) -> RawEntry {
    RawEntry::new(kind, kind.usual_author(), strings(value))
}

pub(crate) fn note(author: Author, value: &Value) -> RawEntry {
    RawEntry::new(EntryKind::Note, author, strings(value))
}

/// A tool call. The words of a command that is given as a list stay on one line.
pub(crate) fn act(name: &Value, arguments: &Value) -> RawEntry {
    let field = |value: &Value| {
        if value.is_array() { strings(value).replace('\n', " ") } else { strings(value) }
    };
    let fields = arguments.as_object().map_or_else(
        || vec![field(arguments)],
        |fields| fields.values().map(field).filter(|text| !text.is_empty()).collect(),
    );
    RawEntry::new(
        EntryKind::Act,
        Author::Agent,
        format!("{}: {}", name.as_str().unwrap_or("tool"), fields.join("\n")),
    )
}

/// The prose in the fields of `value` that are not `known`, as a tool's words. A client may rename
/// or add a field, and so may a file that only resembles a transcript.
pub(crate) fn unknown_fields(value: &Value, known: &[&str]) -> RawEntry {
    let fields = value.as_object().into_iter().flatten();
    let texts =
        fields.filter(|(key, _)| !known.contains(&key.as_str())).map(|(_, value)| strings(value));
    let prose = texts.filter(|text| text.contains(|c: char| c != '\n' && !c.is_ascii_graphic()));
    RawEntry::new(EntryKind::Observe, Author::Tool, Vec::from_iter(prose).join("\n"))
}

/// The items of an array, or a lone value as one item.
pub(crate) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        lone => std::slice::from_ref(lone),
    }
}
