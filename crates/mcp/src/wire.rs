//! Lines of JSON-RPC, read and edited as text, so that what is not edited stays byte for byte.

use std::io::{self, BufRead, Read};

use serde_json::Value;
use ttyward::json::{self, items, members, string};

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
    json::check(&text).ok()?;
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

pub(super) fn repeats(json: &str, key: &str) -> bool {
    members(json, key).nth(1).is_some()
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
    let error = serde_json::json!({"code": code, "message": format!("ttyward: {message}")});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

pub(super) fn notice(text: &str) -> Value {
    serde_json::json!({"type": "text", "text": format!("ttyward: {text}")})
}

/// A failed tool result, which clients show to the model as they may not show an error.
pub(super) fn refusal(id: &str, reason: &str) -> String {
    let result =
        serde_json::json!({"resultType": "complete", "isError": true, "content": [notice(reason)]});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}
