//! Lines of JSON-RPC, read and edited as text, so that what is not edited stays byte for byte.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

pub(super) const MAX_LINE: usize = 16 << 20;

pub(super) enum Line {
    Whole(Vec<u8>),
    TooLong,
    End,
}

pub(super) fn read_line(from: &mut impl BufRead) -> Line {
    let mut line = Vec::new();
    match from.take(MAX_LINE as u64 + 1).read_until(b'\n', &mut line) {
        Ok(0) | Err(_) => Line::End,
        Ok(_) if line.pop_if(|last| *last == b'\n').is_none() && line.len() > MAX_LINE => {
            Line::TooLong
        }
        Ok(_) => Line::Whole(line),
    }
}

pub(super) fn write_line(to: &mut impl io::Write, mut line: String) -> io::Result<()> {
    line.push('\n');
    to.write_all(line.as_bytes())?;
    to.flush()
}

/// The line, if it is a JSON object or array.
pub(super) fn parse(line: Vec<u8>) -> Option<String> {
    let text = String::from_utf8(line).ok()?;
    serde_json::from_str::<IgnoredAny>(&text).ok()?;
    // Some readers end a line at CR, and would find a second message inside this one.
    let text = if text.trim_end().contains('\r') { text.replace('\r', " ") } else { text };
    text.trim_start().starts_with(['{', '[']).then_some(text)
}

/// The one message of a line, or each of a batch.
pub(super) fn messages(line: &str) -> impl Iterator<Item = &str> {
    (!is_array(line)).then_some(line).into_iter().chain(items(line))
}

fn is_array(json: &str) -> bool {
    json.trim_start().starts_with('[')
}

/// The places of an array's items, or of an object's keys and values in turn.
fn spans(json: &str, opening: char) -> impl Iterator<Item = Range<usize>> {
    let mut rest = json.trim_start().strip_prefix(opening).unwrap_or_default();
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let start = json.len() - rest.len();
        rest = rest.get(values.byte_offset()..)?;
        Some(start..json.len() - rest.len())
    })
}

pub(super) fn items(json: &str) -> impl Iterator<Item = &str> {
    spans(json, '[').map(|span| &json[span])
}

fn members(json: &str, key: &str) -> impl Iterator<Item = Range<usize>> {
    let mut spans = spans(json, '{');
    std::iter::from_fn(move || spans.next().zip(spans.next()))
        .filter(move |(name, _)| string(&json[name.clone()]).is_some_and(|name| name == key))
        .map(|(_, value)| value)
}

/// The value that `path` leads to. Of repeated keys the last counts, as it does for clients.
pub(super) fn get<'a>(json: &'a str, path: &[&str]) -> Option<&'a str> {
    path.iter().try_fold(json, |json, key| members(json, key).last().map(|span| &json[span]))
}

pub(super) fn repeats(json: &str, key: &str) -> bool {
    members(json, key).nth(1).is_some()
}

pub(super) fn string(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

/// One spelling for an id or a token.
pub(super) fn identity(json: &str) -> String {
    string(json).map_or_else(|| json.to_owned(), |text| Value::from(text).to_string())
}

/// `message` with other items in the array `result.KEY`.
pub(super) fn with_items<'a>(
    message: &str,
    key: &str,
    items: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let result = members(message, "result").last()?;
    let list = members(&message[result.clone()], key).last()?;
    let (start, end) = (result.start + list.start, result.start + list.end);
    let mut edited = format!("{}[", &message[..start]);
    for (index, item) in items.enumerate() {
        edited.extend([if index == 0 { "" } else { "," }, item]);
    }
    edited.extend(["]", &message[end..]]);
    is_array(&message[start..end]).then_some(edited)
}

pub(super) fn error(id: &str, code: i32, message: &str) -> String {
    let error = json!({"code": code, "message": format!("ttyward: {message}")});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

pub(super) fn notice(text: &str) -> Value {
    json!({"type": "text", "text": format!("ttyward: {text}")})
}

/// A failed tool result, which clients show to the model as they may not show an error.
pub(super) fn refusal(id: &str, reason: &str) -> String {
    let result = json!({"resultType": "complete", "isError": true, "content": [notice(reason)]});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}
