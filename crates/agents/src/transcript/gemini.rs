//! Gemini CLI's sessions, which are a log of messages and their rewrites.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{act, entry, items, note, strings, unknown_fields};

/// A message is written again each time it grows, so only its new parts are given. Parts that were
/// rewound or replaced stay, since the model did read them.
#[derive(Default)]
pub(super) struct Replay {
    hasher: RandomState,
    seen: HashSet<u64>,
}

impl Replay {
    pub(super) fn entries(&mut self, record: &Value) -> Option<Vec<RawEntry>> {
        let is_header = record.get("sessionId").is_some()
            && ["projectHash", "startTime", "messages"].iter().any(|key| record.get(key).is_some());
        match record.get("$set").or(is_header.then_some(record)) {
            Some(session) if session.get("messages").is_none() => {
                Some(vec![note(Author::Tool, record)])
            }
            Some(session) => Some(
                items(&session["messages"])
                    .iter()
                    .flat_map(|message| {
                        self.message(message)
                            .unwrap_or_else(|| vec![entry(EntryKind::Observe, message)])
                    })
                    .collect(),
            ),
            None if record.get("$rewindTo").is_some() => Some(vec![note(Author::Tool, record)]),
            None => self.message(record),
        }
    }

    fn message(&mut self, message: &Value) -> Option<Vec<RawEntry>> {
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
        entries
            .push(unknown_fields(message, &["content", "displayContent", "thoughts", "toolCalls"]));
        entries.retain(|entry| {
            self.seen.insert(self.hasher.hash_one((
                id,
                entry.kind as u8,
                entry.text.expose_untrusted(),
            )))
        });
        let at = message["timestamp"].as_str().and_then(|time| time.parse().ok());
        entries.iter_mut().for_each(|entry| entry.at = at);
        Some(entries)
    }
}

fn result(part: &Value) -> RawEntry {
    entry(EntryKind::Observe, part["functionResponse"].get("response").unwrap_or(part))
}
