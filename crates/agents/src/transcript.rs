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
    each_string(value).join("\n")
}

pub(crate) fn each_string(value: &Value) -> Vec<&str> {
    let mut all = Vec::new();
    collect_strings(value, &mut all);
    all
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

/// The user's words in a prompt, and apart from them what the client put there.
pub(crate) fn prompt(text: &str, inlined_from: fn(&str) -> Option<usize>) -> Vec<RawEntry> {
    let (typed, inlined) = text.split_at(inlined_from(text).unwrap_or(text.len()));
    [(EntryKind::Note, Author::User, typed), (EntryKind::Observe, Author::Tool, inlined)]
        .into_iter()
        .filter(|(_, _, text)| !text.trim().is_empty())
        .map(|(kind, author, text)| RawEntry::new(kind, author, text))
        .collect()
}

/// A tool call. A command comes first, on one line even if it is a list of words. Of several
/// arguments, each other one has its name.
pub(crate) fn act(name: &Value, arguments: &Value) -> RawEntry {
    let text_of = |value: &Value| {
        if value.is_array() { strings(value).replace('\n', " ") } else { strings(value) }
    };
    let mut fields: Vec<(&str, String)> = match arguments.as_object() {
        Some(fields) => fields.iter().map(|(key, value)| (key.as_str(), text_of(value))).collect(),
        None => vec![("", text_of(arguments))],
    };
    fields.retain(|(_, text)| !text.is_empty());
    let is_command = |key: &str| matches!(key, "command" | "cmd");
    fields.sort_by_key(|(key, _)| !is_command(key));
    let is_alone = fields.len() == 1;
    let lines = Vec::from_iter(fields.into_iter().map(|(key, text)| {
        if is_alone || is_command(key) { text } else { format!("{key}: {text}") }
    }));
    let name = name.as_str().unwrap_or("tool");
    RawEntry::new(EntryKind::Act, Author::Agent, format!("{name}: {}", lines.join("\n")))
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
