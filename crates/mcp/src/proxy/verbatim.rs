//! The places in a message where the protocol needs a string to stay as it is.

use ttyward::{JsonCleaner, json};

/// Whether a string must reach the client exactly. Paths start at the root of the message, so the
/// same key inside structured content earns nothing.
pub(super) fn round_trips(path: &[String], value: &str) -> bool {
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    // A client may show a task's id, so one with a control in it earns nothing.
    if path.last() == Some(&"taskId") && value.contains(char::is_control) {
        return false;
    }
    match path[..] {
        ["id"]
        | ["result", "nextCursor" | "requestState" | "taskId"]
        | ["result", "task", "taskId"]
        | ["result", "tasks", "[]", "taskId"]
        | ["params", "progressToken" | "requestId" | "taskId" | "elicitationId"]
        | ["params", "_meta", "progressToken"]
        | ["params" | "result", "_meta", "io.modelcontextprotocol/subscriptionId"] => true,
        // A sign-in page is opened for the user, and is never shown to the model.
        ["params", "url"]
        | ["result", "inputRequests", _, "params", "url"]
        | ["error", "data", "elicitations", "[]", "url"] => {
            (value.starts_with("https://") || value.starts_with("http://"))
                && value.bytes().all(|byte| byte.is_ascii_graphic())
        }
        ["result", "inputRequests", _, "params", "elicitationId"]
        | ["error", "data", "elicitations", "[]", "elicitationId"] => {
            !value.contains(char::is_control)
        }
        ["result", "inputRequests", _, "params", ref rest @ ..]
        | ["result" | "params", "result", ref rest @ ..]
        | ["result" | "params", ref rest @ ..] => {
            holds_binary(rest) && rest.last().is_some_and(|key| json::is_media(key, value))
        }
        _ => false,
    }
}

fn holds_binary(path: &[&str]) -> bool {
    match path {
        ["contents", "[]", "blob"] => true,
        ["content", "[]", block @ ..]
        | ["messages", "[]", "content", "[]", block @ ..]
        | ["messages", "[]", "content", block @ ..] => {
            matches!(block, ["data"] | ["resource", "blob"])
        }
        _ => false,
    }
}

/// Whether the keys of a tool, prompt or resource, and the names that a client sends back, are
/// inert. Once cleaned they would name something else.
pub(super) fn has_inert_names(item: &str) -> bool {
    let is_name = |path: &[String]| match path {
        [key] => matches!(key.as_str(), "name" | "uri" | "uriTemplate"),
        [outer, key] => outer == "resource" && key == "uri",
        [outer, _, key] => outer == "arguments" && key == "name",
        _ => false,
    };
    JsonCleaner::default()
        .clean_except(item.as_bytes(), |path, _| !is_name(path))
        .is_ok_and(|cleaned| !cleaned.changed)
}
