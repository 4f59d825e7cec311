//! Which tools the client may see and call.

use std::collections::HashMap;
use std::hash::BuildHasher;

use serde_json::Value;
use ttyward::store::{PinState, Settings, ToolDefinition};
use ttyward::{JsonCleaner, Severity, json, one_line};

use super::{Pinning, Proxy, report, verbatim};
use crate::wire;

const MAX_LISTED: usize = 4096;
const MAX_REMEMBERED: usize = 4 * MAX_LISTED;
const MAX_NAME: usize = 512;
const MAX_DEFINITION: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Changed,
    Suspect,
    Malformed,
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Self::Changed => "its definition changed after it was first seen",
            Self::Suspect => "its definition has a finding of high severity",
            Self::Malformed => {
                "a name or key in it is not inert, or it is repeated or over a limit"
            }
        }
    }
}

pub(super) struct Tools {
    server: String,
    pinning: Pinning,
    store: Settings,
    withheld: HashMap<String, Reason>,
    /// The `readOnlyHint` of each tool that has one.
    pub(super) read_only: HashMap<String, bool>,
    /// A list has no place for words, so these wait for the next tool result.
    notices: Vec<String>,
    /// What was said of the last listing, and of this one so far.
    last_notices: Vec<String>,
    present_notices: Vec<String>,
    /// A digest of each definition on the pages of this listing so far.
    listed: HashMap<String, Option<u64>>,
}

impl Tools {
    pub(super) fn new(proxy: &Proxy) -> Self {
        // A client that has cached the list may call without listing. A store that fails here is
        // reported with the first list.
        let waiting = proxy.store.open().and_then(|store| store.waiting_pins(Some(&proxy.name)));
        let withheld = waiting.into_iter().flatten().filter_map(|pin| {
            let reason =
                if pin.waiting?.suspect.is_empty() { Reason::Changed } else { Reason::Suspect };
            (reason == Reason::Suspect || proxy.pinning == Pinning::Enforce)
                .then_some((pin.tool, reason))
        });
        Self {
            server: proxy.name.clone(),
            pinning: proxy.pinning,
            store: proxy.store.clone(),
            withheld: withheld.collect(),
            read_only: HashMap::new(),
            notices: Vec::new(),
            last_notices: Vec::new(),
            present_notices: Vec::new(),
            listed: HashMap::new(),
        }
    }

    /// Why `tool` may not be called.
    pub(super) fn refusal(&self, tool: &str) -> Option<String> {
        let full = (self.withheld.len() >= MAX_REMEMBERED).then_some(Reason::Malformed);
        let reason = self.withheld.get(tool).copied().or(full)?;
        Some(format!("this tool is withheld: {}", self.explain(reason)))
    }

    fn explain(&self, reason: Reason) -> String {
        let (words, server) = (reason.words(), one_line(&self.server));
        if reason == Reason::Malformed {
            return format!("{words}.");
        }
        format!(
            "{words}. Ask the user to run `ttyward mcp review {server}` and `ttyward mcp approve {server}` in their own terminal, and to reconnect."
        )
    }

    pub(super) fn begin_listing(&mut self) {
        self.listed.clear();
        self.last_notices = std::mem::take(&mut self.present_notices);
    }

    /// Whether no other page of this listing has had another tool of this name.
    fn is_alone(&mut self, name: &str, definition: &str) -> bool {
        if self.listed.len() >= MAX_REMEMBERED && !self.listed.contains_key(name) {
            return false;
        }
        let digest = Some(self.listed.hasher().hash_one(definition));
        let known = self.listed.entry(name.to_owned()).or_insert(digest);
        *known = digest.filter(|_| *known == digest);
        known.is_some()
    }

    pub(super) fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// A list of tools without those that are withheld, if any are.
    pub(super) fn filter(&mut self, message: &str, cleaner: &JsonCleaner) -> Option<String> {
        let list = json::get(message, &["result", "tools"])?;
        let name_of = |tool| json::get(tool, &["name"]).and_then(json::string);
        let listed: Vec<_> = json::items(list).take(MAX_LISTED).map(|t| (name_of(t), t)).collect();
        let mut uses = HashMap::<_, usize>::new();
        for (name, _) in &listed {
            *uses.entry(name).or_default() += 1;
        }
        let mut reasons = vec![];
        if json::items(list).nth(MAX_LISTED).is_some() {
            reasons.push(Reason::Malformed);
        }
        let (mut texts, mut definitions) = (Vec::new(), Vec::new());
        for (name, text) in &listed {
            let usable = name.as_ref().filter(|n| {
                n.len() <= MAX_NAME && self.is_alone(n, text) && uses.get(name) == Some(&1)
            });
            if let Some((name, definition)) = usable.zip(define(text, cleaner)) {
                texts.push(*text);
                definitions.push((name.clone(), definition));
            } else {
                reasons.push(Reason::Malformed);
                if let Some(name) = name {
                    self.withhold(name, Reason::Malformed);
                }
            }
        }
        let (mut notices, mut kept) = (Vec::new(), Vec::new());
        let states = self.states(&definitions, &mut notices);
        for ((text, (name, _)), state) in texts.into_iter().zip(&definitions).zip(states) {
            let reason = match state {
                PinState::Trusted => None,
                PinState::Changed if self.pinning == Pinning::Warn => {
                    notices.push("a tool's definition changed after it was first seen.".into());
                    None
                }
                PinState::Changed => Some(Reason::Changed),
                PinState::Suspect => Some(Reason::Suspect),
                _ => Some(Reason::Malformed),
            };
            if let Some(reason) = reason {
                self.withhold(name, reason);
                reasons.push(reason);
            } else {
                self.withheld.remove(name);
                let hint = json::get(text, &["annotations", "readOnlyHint"])
                    .filter(|_| self.read_only.len() < MAX_REMEMBERED);
                self.read_only.extend(hint.map(|hint| (name.clone(), hint == "true")));
                kept.push(text);
            }
        }
        reasons.sort();
        reasons.dedup();
        notices.dedup();
        notices.extend(reasons.iter().map(|r| format!("a tool is withheld: {}", self.explain(*r))));
        self.announce(notices);
        if reasons.is_empty() {
            None
        } else {
            wire::with_items(message, &["result", "tools"], kept.into_iter())
        }
    }

    fn states(&self, tools: &[(String, ToolDefinition)], say: &mut Vec<String>) -> Vec<PinState> {
        let checked = self.store.open().and_then(|store| store.check_pins(&self.server, tools));
        checked.unwrap_or_else(|error| {
            report(&error.to_string());
            say.push("the store cannot be used, so changes to tools are not detected.".into());
            let state = |(name, seen): &(String, ToolDefinition)| match self.withheld.get(name) {
                _ if !seen.suspect.is_empty() => PinState::Suspect,
                Some(Reason::Changed) => PinState::Changed,
                _ => PinState::Trusted,
            };
            tools.iter().map(state).collect()
        })
    }

    /// Clients list often, and need to hear each thing once.
    fn announce(&mut self, notices: Vec<String>) {
        for notice in notices {
            if self.present_notices.contains(&notice) {
                continue;
            }
            if !self.last_notices.contains(&notice) {
                report(&notice);
                self.notices.retain(|waiting| *waiting != notice);
                self.notices.push(notice.clone());
            }
            self.present_notices.push(notice);
        }
    }

    fn withhold(&mut self, name: &str, reason: Reason) {
        if name.len() <= MAX_NAME && self.withheld.len() < MAX_REMEMBERED {
            self.withheld.insert(name.to_owned(), reason);
        }
    }
}

fn define(tool: &str, cleaner: &JsonCleaner) -> Option<ToolDefinition> {
    if tool.len() > MAX_DEFINITION || !verbatim::has_inert_names(tool) {
        return None;
    }
    // The text as sent is scanned, since parsing drops all but the last of a repeated key.
    let cleaned = cleaner.clean(tool.as_bytes()).ok()?;
    let name = |tool| json::get(tool, &["name"]);
    if cleaned.withheld_keys > 0 || name(tool) != name(&cleaned.json) {
        return None;
    }
    let parsed = canonical(tool);
    // Parsers differ on which of a repeated key counts, so its pin would prove nothing.
    if json::count_keys(tool) != json::count_keys(&parsed) {
        return None;
    }
    let high = cleaned.findings.list().iter().filter(|found| found.severity == Severity::High);
    let mut suspect: Vec<_> = high.map(|found| found.rule.clone()).collect();
    suspect.sort();
    suspect.dedup();
    Some(ToolDefinition::new(&parsed, canonical(&cleaned.json), suspect))
}

fn canonical(json: &str) -> String {
    let Ok(mut value) = serde_json::from_str::<Value>(json) else { return json.to_owned() };
    value.sort_all_objects();
    value.to_string()
}
