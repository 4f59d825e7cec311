//! Codex CLI: its settings, its hooks and its transcripts.

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{Dialect, Event, Replacement, Tool, is_json_lines};
use crate::transcript::{Seen, act, entry, lenient, note, unknown_fields};

pub(super) const DIALECT: Dialect = Dialect {
    name: "codex",
    title: "Codex CLI",
    covered: "shell and MCP output is replaced for a secret or a finding of Medium or above",
    not_covered: "harmless controls stay, since a replacement looks like a failure; some shell calls \
                  fire no hook; no hook runs until you trust it in /hooks",

    folder: ".codex",
    folder_variable: Some("CODEX_HOME"),
    settings_file: "hooks.json",
    handler: |command, seconds| {
        format!(r#"{{"type": "command", "command": {command}, "timeout": {seconds}}}"#)
    },

    events: &[
        ("PostToolUse", Event::Tool),
        ("UserPromptSubmit", Event::Prompt),
        ("Stop", Event::TurnEnd),
    ],
    foreign_key: None,
    tool: |name| match name {
        "Bash" | "PowerShell" => Tool::Shell,
        _ if name.starts_with("mcp__") => Tool::Mcp,
        _ => Tool::Other,
    },
    model_part: None,
    claimed_exit_code: |_| None,
    // An MCP result keeps its structure, as JSON.
    replacement: Replacement::AsRefusal(|json| match lenient(&json) {
        Value::String(text) => text,
        _ => json,
    }),
    refusal: "block",

    transcript_folders: &[("sessions", is_json_lines), ("archived_sessions", is_json_lines)],
    entries,
};

fn entries(record: &Value, _: &mut Seen) -> Option<Vec<RawEntry>> {
    let payload = record.get("payload")?;
    match record["type"].as_str()? {
        "response_item" => {}
        "compacted" => return Some(vec![note(Author::Tool, &payload["message"])]),
        // Events repeat the response items.
        "session_meta" | "turn_context" | "event_msg" => return Some(Vec::new()),
        _ => return None,
    }
    let mut entries = match payload["type"].as_str()? {
        "function_call" => vec![act(&payload["name"], &unwrapped(&payload["arguments"]))],
        "custom_tool_call" => vec![act(&payload["name"], &payload["input"])],
        "local_shell_call" | "web_search_call" => vec![act(&payload["type"], &payload["action"])],
        "function_call_output" | "custom_tool_call_output" => {
            vec![entry(EntryKind::Observe, &unwrapped(&payload["output"]))]
        }
        "reasoning" => {
            ["summary", "content"].map(|key| entry(EntryKind::Think, &payload[key])).into()
        }
        // Developer and system messages are the operator's configuration.
        "message" => vec![note(
            if payload["role"] == "assistant" { Author::Agent } else { Author::User },
            &payload["content"],
        )],
        _ => return None,
    };
    let known = ["name", "arguments", "input", "action", "output", "summary", "content"];
    entries.extend([unknown_fields(payload, &known), unknown_fields(record, &["payload"])]);
    Some(entries)
}

/// The JSON object in a string, or else the value itself.
fn unwrapped(value: &Value) -> Value {
    let inner = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    inner
        .filter(|inner| {
            inner.get("output").is_some()
                || inner.get("command").is_some()
                || inner.get("cmd").is_some()
        })
        .unwrap_or_else(|| value.clone())
}
