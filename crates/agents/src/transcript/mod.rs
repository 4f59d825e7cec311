//! Turns the records of each client's transcript into entries.

mod claude;
mod codex;
mod gemini;
pub(crate) mod timed;

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

/// Reads the records of one transcript, of any client.
#[derive(Default)]
pub(crate) struct Reader {
    gemini: gemini::Replay,
}

impl Reader {
    /// The entries in a record, or `None` if it is not understood.
    pub(crate) fn entries(&mut self, record: &Value) -> Option<Vec<RawEntry>> {
        let mut entries = codex::entries(record)
            .or_else(|| claude::entries(record))
            .or_else(|| self.gemini.entries(record))?;
        entries.retain(|entry| !entry.text.expose_untrusted().is_empty());
        let at = record["timestamp"].as_str().and_then(|time| time.parse().ok());
        entries.iter_mut().for_each(|entry| entry.at = entry.at.or(at));
        Some(entries)
    }
}

/// Every string in `value`, a line each, but for those that only say what a part is.
pub(crate) fn strings(value: &Value) -> String {
    fn collect<'a>(value: &'a Value, into: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => into.push(text),
            Value::Array(items) => items.iter().for_each(|item| collect(item, into)),
            Value::Object(fields) => {
                let is_media = ["media_type", "mimeType"].iter().any(|key| {
                    fields
                        .get(*key)
                        .and_then(Value::as_str)
                        .is_some_and(|kind| !kind.starts_with("text/"))
                });
                into.extend(
                    fields
                        .keys()
                        .map(String::as_str)
                        .filter(|key| key.contains(|c: char| !c.is_ascii_graphic())),
                );
                let is_label = |key: &str, value: &Value| {
                    key == "type"
                        && value.as_str().is_some_and(|name| name.len() < 24 && !name.contains(' '))
                };
                let wanted = fields
                    .iter()
                    .filter(|(key, value)| !(is_label(key, value) || (is_media && *key == "data")));
                wanted.for_each(|(_, value)| collect(value, into));
            }
            _ => {}
        }
    }
    let mut all = Vec::new();
    collect(value, &mut all);
    all.join("\n")
}

/// JSON that does not parse, with its escapes decoded, so that what they spell is judged.
pub(crate) fn unescaped(json: &[u8]) -> Vec<u8> {
    let (text, mut units) = (String::from_utf8_lossy(json), Vec::new());
    let mut rest = text.as_ref();
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (unit, len) = match escape.as_bytes().first() {
            Some(b'u')
                if let Some(unit) =
                    escape.get(1..5).and_then(|hex| u16::from_str_radix(hex, 16).ok()) =>
            {
                (unit, 5)
            }
            Some(&letter)
                if let Some(at) = br#"nrtb"/\"#.iter().position(|&known| known == letter) =>
            {
                (b"\n\r\t\x08\"/\\"[at].into(), 1)
            }
            _ => (b'\\'.into(), 0),
        };
        units.push(unit);
        rest = &escape[len..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units).into()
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
fn unknown_fields(value: &Value, known: &[&str]) -> RawEntry {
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
