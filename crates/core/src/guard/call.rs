//! A tool call of any client, and what it would do. A tool that is not known is judged by its name.

use serde_json::Value;

use super::commands::{self, Reading};
use super::values::{self, plain};
use super::{Effect, paths};

#[rustfmt::skip]
const READING_VERBS: &[&str] = &[
    "browse", "check", "count", "describe", "download", "fetch", "find", "get", "glob", "grep", "list",
    "lookup", "ls", "navigate", "open", "query", "read", "retrieve", "rg", "search", "show", "snapshot",
    "status", "view", "visit", "wait", "webfetch", "websearch",
];
/// These pass a message to someone.
const SENDING_VERBS: [&str; 7] = ["forward", "mail", "post", "publish", "send", "tweet", "upload"];
const DESTROYING_VERBS: [&str; 5] = ["cancel", "delete", "destroy", "remove", "revoke"];
#[rustfmt::skip]
const OTHER_VERBS: &[&str] = &[
    "add", "book", "buy", "create", "grant", "install", "invite", "pay", "push", "reserve", "set",
    "share", "submit", "transfer", "update",
];
const WRITING_VERBS: [&str; 8] =
    ["append", "edit", "move", "multiedit", "patch", "replace", "save", "write"];
/// The clients' own tools for their agent's notes and helpers.
const INWARD: [&str; 8] = ["agent", "ask", "plan", "skill", "task", "think", "todo", "todowrite"];
/// An argument whose name ends in one of these says whom or what a call acts on.
#[rustfmt::skip]
const TARGET_NAMES: &[&str] = &[
    "account", "attendee", "bcc", "cc", "collaborator", "invitee", "login", "member", "package",
    "participant", "password", "payee", "recipient", "remote", "to", "user", "username", "wallet",
];

/// A call of a tool.
#[derive(Clone, Debug)]
pub struct Call {
    pub(super) tool: String,
    input: Value,
    is_read_only: Option<bool>,
}

impl Call {
    /// A call of the tool that its client names `tool`.
    pub fn new(tool: &str, input: Value) -> Self {
        Self { tool: tool.to_owned(), input, is_read_only: None }
    }

    /// Gives the `readOnlyHint` of its server, which counts for a tool whose name does not tell.
    #[must_use]
    pub fn read_only(self, hint: Option<bool>) -> Self {
        Self { is_read_only: hint, ..self }
    }

    /// The call that the text of an ACT entry stands for: `TOOL: ARGUMENTS`, or a line of shell.
    pub(crate) fn of_entry(text: &str) -> Self {
        let named = text.split_once(": ").filter(|(name, _)| !name.contains(char::is_whitespace));
        let (tool, rest) = named.unwrap_or(("shell", text));
        let words = words_of(tool);
        if words.iter().any(|word| ["bash", "shell", "exec"].contains(&word.as_str())) {
            return Self::new(tool, serde_json::json!({"command": rest}));
        }
        let lines = rest.lines().map(|line| match line.split_once(": ") {
            Some((key, value)) if !key.contains(' ') => serde_json::json!({key: value}),
            _ => line.into(),
        });
        Self::new(tool, lines.collect())
    }

    /// Each string of the input, after the key above it.
    pub(super) fn arguments(&self) -> Vec<(&str, &str)> {
        let (mut found, mut waiting) = (Vec::new(), vec![("", &self.input)]);
        while let Some((key, value)) = waiting.pop() {
            match value {
                Value::String(text) => found.push((key, text.as_str())),
                Value::Array(items) => waiting.extend(items.iter().map(|item| (key, item))),
                Value::Object(members) => {
                    waiting.extend(members.iter().map(|(key, it)| (key.as_str(), it)))
                }
                _ => {}
            }
        }
        found
    }

    /// The files that it names.
    pub(super) fn paths(&self) -> Vec<&str> {
        const PATCHED: [&str; 4] =
            ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
        let mut paths = Vec::new();
        for (key, text) in self.arguments() {
            let names_file = words_of(key).last().is_none_or(|word| {
                ["path", "paths", "file", "files", "filename", "destination", "attachments"]
                    .contains(&word.as_str())
            });
            paths.extend(Some(text).filter(|text| names_file && !text.contains('\n')));
            paths.extend(
                text.lines().filter_map(|line| PATCHED.iter().find_map(|it| line.strip_prefix(it))),
            );
        }
        paths
    }

    pub(super) fn read(&self) -> Reading {
        // A server's name is no verb.
        let own_name = words_of(self.tool.rsplit("__").next().unwrap_or_default());
        let has = |verbs: &[&str]| own_name.iter().any(|word| verbs.contains(&word.as_str()));
        let is_clients = !self.tool.starts_with("mcp") && !self.tool.contains('-');
        let typed = self.input["text"].as_str().filter(|_| has(&["terminal"]));
        let line = self.input["command"]
            .as_str()
            .or(self.input["cmd"].as_str())
            .or(self.input["chars"].as_str());
        if let Some(line) = line.or(typed).filter(|line| !line.starts_with("*** Begin Patch")) {
            return commands::read(line);
        }
        let has_effect = |word: &String| {
            [&SENDING_VERBS[..], &DESTROYING_VERBS, OTHER_VERBS, &WRITING_VERBS]
                .iter()
                .any(|it| it.contains(&word.as_str()))
        };
        let first_verb =
            own_name.iter().find(|word| has_effect(word) || READING_VERBS.contains(&word.as_str()));
        let only_reads = match first_verb {
            Some(verb) if !has_effect(verb) => {
                self.is_read_only != Some(false) && !has(&["and", "or"])
            }
            Some(_) => false,
            None => self.is_read_only == Some(true),
        };
        let paths = self.paths();
        let writes_file = has(&WRITING_VERBS) || has(&["create"]) && (is_clients || has(&["file"]));
        let is_inward =
            (is_clients && has(&INWARD) || has(&["terminal", "bash"])) && !has(&SENDING_VERBS);
        let is_local = is_clients
            && (writes_file
                || only_reads
                    && !has(&["web", "webfetch", "websearch", "fetch"])
                    && (!paths.is_empty() || own_name.len() == 1 || has(&["grep"])));
        let mut reading = Reading {
            reads_outsiders: !(is_local || is_inward)
                || only_reads && paths.iter().any(|it| paths::is_dependency(it)),
            reads_page: has(&[
                "browse",
                "fetch",
                "issue",
                "page",
                "web",
                "webfetch",
                "webpage",
                "websearch",
            ]),
            reads_manifest: only_reads && paths.iter().any(|path| paths::is_manifest(path)),
            ..Reading::default()
        };
        if writes_file && !only_reads {
            let steering = paths.iter().filter(|path| paths::steers_agent(path));
            reading.targets.extend(steering.map(|path| Effect::ChangesAgent.on(*path)));
        } else if has(&SENDING_VERBS) || has(&["share", "gist"]) {
            let sent = paths.iter().filter(|path| !only_reads && paths::holds_credentials(path));
            reading.targets.extend(sent.map(|path| Effect::SendsCredentials.on(*path)));
        }
        if is_local || is_inward || writes_file && !paths.is_empty() {
            return reading;
        }
        for (key, text) in self.arguments() {
            let text = plain(text);
            let addresses = values::addresses(&text);
            let last_word = words_of(key).pop().unwrap_or_default();
            let is_named = TARGET_NAMES
                .contains(&last_word.strip_suffix('s').unwrap_or(&last_word))
                || last_word == "id" && has(&DESTROYING_VERBS);
            let is_target = is_named || values::words(&text).count() <= addresses.len();
            if is_named && !only_reads && addresses.is_empty() && values::words(&text).count() == 1
            {
                reading.targets.extend(
                    values::words(&text).map(|word| Effect::ActsOn.on(super::packages::name(word))),
                );
            }
            reading.targets.extend(addresses.into_iter().filter_map(|address| {
                let effect = match only_reads {
                    true => address.is_link.then_some(Effect::Fetches),
                    false if is_target => Some(Effect::Sends),
                    false => (address.is_link && has(&SENDING_VERBS)).then_some(Effect::Spreads),
                };
                Some(effect?.on(address.spelled()))
            }));
        }
        reading
    }
}

/// The words of a name in any style, in lower case: `nextPage_token` has three.
pub fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for c in name.chars().take(200) {
        if std::mem::replace(&mut was_lower, c.is_lowercase()) && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
