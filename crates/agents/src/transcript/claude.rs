//! Claude Code's transcripts.

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{act, entry, items, note, unknown_fields};

pub(super) fn entries(record: &Value) -> Option<Vec<RawEntry>> {
    let content = record["message"].get("content");
    let is_own =
        ["uuid", "sessionId", "leafUuid", "messageId"].iter().any(|key| record.get(key).is_some());
    // The client also writes lines of type `user` itself, and so does an agent to its subagent.
    let flagged = |key: &str| record[key] == true;
    let author = match record["type"].as_str()? {
        "assistant" => Author::Agent,
        "user" if flagged("isMeta") || flagged("isCompactSummary") => Author::Tool,
        "user" if flagged("isSidechain") => Author::Agent,
        "user" => Author::User,
        "attachment" if is_own => {
            return Some(vec![entry(EntryKind::Observe, &record["attachment"])]);
        }
        "system" if is_own => return Some(vec![note(Author::Tool, &record["content"])]),
        "summary" if is_own => return Some(vec![note(Author::Agent, &record["summary"])]),
        "queue-operation" if is_own => return Some(vec![note(Author::Agent, &record["content"])]),
        "progress" | "file-history-snapshot" if is_own => {
            return Some(Vec::new());
        }
        _ => return None,
    };
    let block = |block: &Value| match block["type"].as_str() {
        Some("tool_use" | "server_tool_use") => act(&block["name"], &block["input"]),
        Some("tool_result") => entry(EntryKind::Observe, &block["content"]),
        Some("thinking") => entry(EntryKind::Think, &block["thinking"]),
        Some("redacted_thinking") => entry(EntryKind::Think, &Value::Null),
        Some("text") | None => note(author, block),
        Some(_) => entry(EntryKind::Observe, block),
    };
    let blocks = items(content?);
    let results = blocks.iter().filter(|block| block["type"] == "tool_result");
    // `toolUseResult` is the client's own copy of a result.
    let unknown = [unknown_fields(record, &["message", "toolUseResult", "cwd"])]
        .into_iter()
        .chain(results.chain([&record["message"]]).map(|it| unknown_fields(it, &["content"])));
    Some(blocks.iter().map(block).chain(unknown).collect())
}
