//! Claude Code: its settings, its hooks and its transcripts.

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{Dialect, Event, Replacement, Tool, is_json_lines};
use crate::transcript::{Seen, act, entry, items, note, unknown_fields};

pub(super) const DIALECT: Dialect = Dialect {
    name: "claude",
    title: "Claude Code",
    covered: "the output of shell commands and MCP tools that succeed is cleaned",
    not_covered: "no hook may replace a failed command's output or an MCP error; those, file reads \
                  and web fetches get only a warning",

    folder: ".claude",
    folder_variable: Some("CLAUDE_CONFIG_DIR"),
    settings_file: "settings.json",
    handler: |command, seconds| {
        format!(r#"{{"type": "command", "command": {command}, "timeout": {seconds}}}"#)
    },

    events: &[
        ("PostToolUse", Event::Tool),
        ("PostToolUseFailure", Event::FailedTool),
        ("UserPromptSubmit", Event::Prompt),
        ("Stop", Event::TurnEnd),
    ],
    // Cursor loads these settings too, and speaks another protocol.
    foreign_key: Some("cursor_version"),
    tool: |name| match name {
        "Bash" | "PowerShell" => Tool::Shell,
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => Tool::Edit,
        _ if name.starts_with("mcp__") => Tool::Mcp,
        _ => Tool::Other,
    },
    model_part: None,
    claimed_exit_code: |text| text.lines().next()?.strip_prefix("Exit code "),
    replacement: Replacement::InPlace,
    refusal: "block",

    transcript_folders: &[("projects", |path| {
        // Large results are kept in files of their own.
        is_json_lines(path) || path.parent().is_some_and(|folder| folder.ends_with("tool-results"))
    })],
    entries,
};

fn entries(record: &Value, _: &mut Seen) -> Option<Vec<RawEntry>> {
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
