//! Puts our words into a message, where its client will pass them to the model.

use serde_json::{Value, json};
use ttyward::json;

use crate::wire;

/// `message` with `words` added, or `None` if it has no place for them. `answers` is the method that
/// it responds to.
pub(super) fn add(message: &str, answers: &str, words: &str) -> Option<String> {
    let block = wire::notice(words);
    let append = |path: &[&str], item: &Value| {
        let (item, items) = (item.to_string(), json::items(json::get(message, path)?));
        wire::with_items(message, path, items.chain([item.as_str()]))
    };
    let extend = |path: &[&str]| {
        let place = wire::place_of(message, path)?;
        let text = json::string(&message[place.clone()]).unwrap_or_default();
        let text = Value::from(format!("{text}\nttyward: {words}"));
        Some(format!("{}{text}{}", &message[..place.start], &message[place.end..]))
    };
    let in_result = match answers {
        "tools/call" | "tasks/result" | "tasks/get" => append(&["result", "content"], &block)
            .or_else(|| append(&["result", "result", "content"], &block))
            .or_else(|| extend(&["result", "error", "message"]))
            .or_else(|| extend(&["result", "statusMessage"])),
        "resources/read" => {
            let item =
                json!({"uri": "ttyward:notice", "mimeType": "text/plain", "text": block["text"]});
            append(&["result", "contents"], &item)
        }
        "prompts/get" => {
            append(&["result", "messages"], &json!({"role": "user", "content": block}))
        }
        "initialize" | "server/discover" => extend(&["result", "instructions"]),
        _ => None,
    };
    in_result.or_else(|| extend(&["error", "message"]))
}
