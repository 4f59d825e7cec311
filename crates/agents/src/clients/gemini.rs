//! Gemini CLI: its settings, its hooks and its transcripts.

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{Dialect, Event, Replacement, Tool, is_json_lines};
use crate::transcript::{Seen, act, entry, items, lenient, note, strings, unknown_fields};

pub(super) const DIALECT: Dialect = Dialect {
    name: "gemini",
    title: "Gemini CLI",
    covered: "shell and MCP output is replaced for a secret or a finding of Medium or above",
    not_covered: "harmless controls stay, since a replacement looks like a failure; file reads and \
                  web fetches get only a warning",

    folder: ".gemini",
    folder_variable: None,
    settings_file: "settings.json",
    handler: |command, seconds| {
        let ms = seconds * 1000;
        format!(
            r#"{{"type": "command", "name": "ttyward", "command": {command}, "timeout": {ms}}}"#
        )
    },

    events: &[
        ("AfterTool", Event::Tool),
        ("BeforeAgent", Event::Prompt),
        ("AfterAgent", Event::TurnEnd),
    ],
    foreign_key: None,
    tool: |name| match name {
        "run_shell_command" => Tool::Shell,
        _ if name.starts_with("mcp_") => Tool::Mcp,
        _ => Tool::Other,
    },
    // The rest is for display.
    model_part: Some("llmContent"),
    claimed_exit_code: |text| text.lines().rev().find_map(|line| line.strip_prefix("Exit Code: ")),
    replacement: Replacement::AsRefusal(|json| strings(&lenient(&json))),
    refusal: "deny",

    transcript_folders: &[("tmp", |path| {
        let is_session = is_json_lines(path) || path.extension().is_some_and(|it| it == "json");
        is_session && path.iter().any(|part| part == "chats")
    })],
    entries,
};

/// A session is a log of messages and their rewrites. A message is written again each time it grows,
/// so only its new parts are given. Parts that were rewound or replaced stay, since the model did read
/// them.
fn entries(record: &Value, seen: &mut Seen) -> Option<Vec<RawEntry>> {
    let is_header = record.get("sessionId").is_some()
        && ["projectHash", "startTime", "messages"].iter().any(|key| record.get(key).is_some());
    match record.get("$set").or(is_header.then_some(record)) {
        Some(session) if session.get("messages").is_none() => {
            Some(vec![note(Author::Tool, record)])
        }
        Some(session) => {
            let of_message = |message| {
                message_entries(message, seen)
                    .unwrap_or_else(|| vec![entry(EntryKind::Observe, message)])
            };
            Some(items(&session["messages"]).iter().flat_map(of_message).collect())
        }
        None if record.get("$rewindTo").is_some() => Some(vec![note(Author::Tool, record)]),
        None => message_entries(record, seen),
    }
}

fn message_entries(message: &Value, seen: &mut Seen) -> Option<Vec<RawEntry>> {
    let (id, content) = (message["id"].as_str()?, message.get("content")?);
    let author = match message["type"].as_str()? {
        "user" => Author::User,
        "gemini" => Author::Agent,
        "info" | "error" | "warning" => Author::Tool,
        _ => return None,
    };
    let thought = |thought: &Value| {
        RawEntry::new(
            EntryKind::Think,
            Author::Agent,
            [&thought["subject"], &thought["description"]].map(strings).join(": "),
        )
    };
    let mut entries: Vec<RawEntry> = items(&message["thoughts"]).iter().map(thought).collect();
    // A tool's result may be a part of a message of type `user`.
    entries.extend(items(content).iter().map(|part| {
        if part.get("functionResponse").is_some() { result(part) } else { note(author, part) }
    }));
    for call in items(&message["toolCalls"]) {
        entries.push(act(&call["name"], &call["args"]));
        entries.extend(items(&call["result"]).iter().map(result));
        // The last three are what the client shows its user.
        let known = ["name", "args", "result", "resultDisplay", "displayName", "description"];
        entries.push(unknown_fields(call, &known));
    }
    entries.push(unknown_fields(message, &["content", "displayContent", "thoughts", "toolCalls"]));
    entries.retain(|entry| seen.is_new(id, entry));
    let at = message["timestamp"].as_str().and_then(|time| time.parse().ok());
    for entry in &mut entries {
        entry.at = at;
    }
    Some(entries)
}

fn result(part: &Value) -> RawEntry {
    entry(EntryKind::Observe, part["functionResponse"].get("response").unwrap_or(part))
}
