//! Lines of JSON-RPC, read and edited as text, so that what is not edited stays byte for byte.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;
use ttyward::json::{self, items, members, string};
use ttyward_host::streams::BlockingStream;

pub(crate) const MAX_LINE: usize = 16 << 20;

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const INTERNAL_ERROR: i32 = -32603;
/// Each level of a message is read again for the next, so the deepest are not looked into.
const MAX_DEPTH: usize = 16;
/// How much of each end of an overlong line is searched for its id.
const END: usize = 4096;
/// A line that is longer than this is taken for one with no end.
const ENDLESS: usize = 1 << 30;

pub(crate) enum Line {
    Whole(Vec<u8>),
    /// The start of a line, whose rest has not been read.
    TooLong(Vec<u8>),
    End,
}

pub(crate) fn read_line(from: &mut impl BufRead) -> Line {
    let mut line = Vec::new();
    match from.take(MAX_LINE as u64 + 1).read_until(b'\n', &mut line) {
        Ok(0) | Err(_) => Line::End,
        Ok(_) if line.pop_if(|last| *last == b'\n').is_none() && line.len() > MAX_LINE => {
            Line::TooLong(line)
        }
        Ok(_) => Line::Whole(line),
    }
}

/// Reads the rest of an overlong line. It gives an object with the short members that stood at either
/// end of the message, such as its id, or `None` if the line has no end.
pub(crate) fn skip_rest(start: &[u8], from: &mut impl BufRead) -> Option<String> {
    let (mut last, mut length) = (start[start.len().saturating_sub(END)..].to_vec(), start.len());
    while last.last() != Some(&b'\n') {
        last.drain(..last.len().saturating_sub(END));
        match from.take(1 << 16).read_until(b'\n', &mut last) {
            Ok(0) | Err(_) => break,
            Ok(more) => length += more,
        }
        if length > ENDLESS {
            return None;
        }
    }
    let (first, last) =
        (String::from_utf8_lossy(&start[..END.min(start.len())]), String::from_utf8_lossy(&last));
    let last = last[last.floor_char_boundary(last.len().saturating_sub(END))..].trim_end();
    let first = first.trim_start().strip_prefix('{').unwrap_or_default();
    let are_members = |members: &&str| json::check(&format!("{{{members}}}")).is_ok();
    let leading = first.rmatch_indices(',').map(|(at, _)| &first[..at]).find(are_members);
    let last = last.strip_suffix('}').unwrap_or_default();
    let trailing = last.match_indices(',').map(|(at, _)| &last[at + 1..]).find(are_members);
    Some(format!("{{{}}}", Vec::from_iter(leading.into_iter().chain(trailing)).join(",")))
}

/// Writes one whole line. A client that has gone closes our stdin too, which ends us.
pub(crate) fn to_client(line: String) {
    let _whole_line = io::stdout().lock();
    _ = BlockingStream::stdout().and_then(|mut stdout| write_line(&mut stdout, line));
}

pub(crate) fn write_line(to: &mut impl io::Write, mut line: String) -> io::Result<()> {
    line.push('\n');
    to.write_all(line.as_bytes())?;
    to.flush()
}

/// The line, if it is a JSON object, or an array with something in it.
pub(crate) fn parse(line: &[u8]) -> Option<String> {
    // Clients read bytes that are not UTF-8 in this way too.
    let text = String::from_utf8_lossy(line).into_owned();
    json::check(&text).ok()?;
    // Some readers end a line at CR, and would find a second message inside this one.
    let text = if text.trim_end().contains('\r') { text.replace('\r', " ") } else { text };
    (text.trim_start().starts_with('{') || is_array(&text) && items(&text).next().is_some())
        .then_some(text)
}

/// The one message of a line, or each of a batch.
pub(crate) fn messages(line: &str) -> impl Iterator<Item = &str> {
    (!is_array(line)).then_some(line).into_iter().chain(items(line))
}

fn is_array(json: &str) -> bool {
    json.trim_start().starts_with('[')
}

pub(crate) fn repeats(json: &str, key: &str) -> bool {
    members(json, key).nth(1).is_some()
}

/// One spelling for an id or a token.
pub(crate) fn identity(json: &str) -> String {
    string(json).map_or_else(|| json.to_owned(), |text| Value::from(text).to_string())
}

/// The place of the value that `path` leads to.
pub(crate) fn place_of(json: &str, path: &[&str]) -> Option<Range<usize>> {
    path.iter().try_fold(0..json.len(), |outer, key| {
        let inner = members(&json[outer.clone()], key).last()?;
        Some(outer.start + inner.start..outer.start + inner.end)
    })
}

/// `json` with each string that `change` gives a new text for. It gets the key above the string,
/// the object or array that holds it, and its text, in the order in which they stand.
pub(crate) fn map_strings(
    json: &str,
    change: &mut impl FnMut(&str, &str, &str) -> Option<String>,
) -> String {
    let (mut changed, mut copied) = (String::new(), 0);
    let mut waiting =
        vec![(Rc::<str>::from(""), 0..0, json.len() - json.trim_start().len()..json.len(), 0)];
    while let Some((key, holder, place, depth)) = waiting.pop() {
        let value = &json[place.clone()];
        if value.starts_with('"') {
            if let Some(new) = change(&key, &json[holder], &string(value).unwrap_or_default()) {
                changed.extend([&json[copied..place.start], &Value::from(new).to_string()]);
                copied = place.end;
            }
        } else if depth < MAX_DEPTH {
            let children = Vec::from_iter(
                json::children(value)
                    .filter(|it| value[it.value.clone()].starts_with(['"', '{', '['])),
            );
            waiting.extend(children.into_iter().rev().map(|child| {
                let key = string(&value[child.key]).map_or_else(|| Rc::clone(&key), Rc::from);
                (
                    key,
                    place.clone(),
                    place.start + child.value.start..place.start + child.value.end,
                    depth + 1,
                )
            }));
        }
    }
    changed + &json[copied..]
}

/// `message` with other items in the array at `path`.
pub(crate) fn with_items<'a>(
    message: &str,
    path: &[&str],
    items: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let Range { start, end } = place_of(message, path)?;
    let mut edited = format!("{}[", &message[..start]);
    for (index, item) in items.enumerate() {
        edited.extend([if index == 0 { "" } else { "," }, item]);
    }
    edited.extend(["]", &message[end..]]);
    is_array(&message[start..end]).then_some(edited)
}

pub(crate) fn error(id: &str, code: i32, message: &str) -> String {
    let error = serde_json::json!({"code": code, "message": format!("ttyward: {message}")});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

pub(crate) fn notice(text: &str) -> Value {
    serde_json::json!({"type": "text", "text": format!("ttyward: {text}")})
}

/// A failed tool result, which clients show to the model as they may not show an error.
pub(crate) fn refusal(id: &str, reason: &str) -> String {
    let result =
        serde_json::json!({"resultType": "complete", "isError": true, "content": [notice(reason)]});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}
