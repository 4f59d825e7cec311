//! Takes the values out of a prompt or a result, and tells a record's fields from running text.

use std::collections::HashSet;

use serde_json::Value;

use super::memory::{Standing, key};
use super::values::{self, plain};
use super::{Call, Effect, Memory, commands, packages, paths};

/// How much of one result or prompt is read, and how many values are taken from it.
const MOST_TEXT: usize = 1 << 20;
const MOST_VALUES: usize = 100_000;
const MOST_NESTED: u8 = 3;
#[rustfmt::skip]
const CHANGING: &[&str] = &[
    "add", "append", "change", "create", "delete", "document", "edit", "fix", "improve", "modify", "note",
    "put", "record", "remove", "rewrite", "set", "shorten", "uninstall", "update", "write",
];
const SENDING: &[&str] = &["attach", "copy", "post", "scp", "send", "share", "upload"];

#[derive(Default)]
struct Collector {
    found: HashSet<(String, Standing)>,
    /// What a program's own error says that it lacks.
    missing: Vec<String>,
    read_bytes: usize,
    /// Of outsiders' text every word is noted, since any may be a package or a name.
    is_outsiders: bool,
    /// It is a page or a discussion, whose writer chooses its layout. Only JSON has fields then.
    is_page: bool,
    /// The keys of the result were lost, so a line with one value may have been a field.
    is_flattened: bool,
}

impl Memory {
    /// Notes what the user has typed. What they name is never held.
    pub fn note_prompt(&mut self, typed: &str) {
        let mut collector = Collector::default();
        let typed = plain(&typed[..typed.floor_char_boundary(MOST_TEXT)]);
        collector.take_all(&typed, Standing::Named);
        for sentence in typed.lines().flat_map(|line| line.split(". ")) {
            collector.take_wishes(sentence);
        }
        self.add(collector.found.iter().map(|(value, standing)| (key(value), *standing)));
    }

    /// Notes what `call` gave.
    pub fn note_result(&mut self, call: &Call, result: &Value) {
        self.note(call, result, false);
    }

    /// The same for the text of an OBSERVE entry.
    pub(crate) fn note_entry(&mut self, call: &Call, text: &str) {
        self.note(call, &text.into(), true);
    }

    fn note(&mut self, call: &Call, result: &Value, is_flattened: bool) {
        let reading = call.read();
        let mut collector = Collector {
            is_outsiders: reading.reads_outsiders,
            is_page: reading.reads_page,
            is_flattened,
            ..Collector::default()
        };
        collector.take_result(result, reading.reads_manifest);

        let input = Vec::from_iter(call.arguments().into_iter().map(|(_, text)| text)).join("\n");
        let input = plain(&input[..input.floor_char_boundary(MOST_TEXT)]);
        let mut own = Collector::default();
        own.take_addresses(&input, Standing::Plain);
        let words = HashSet::<String>::from_iter(values::words(&input).map(packages::name));
        let names = own.found.iter().flat_map(|(value, _)| values::with_domains_above(value));
        let known = self.recall(names.chain(words.iter().map(String::as_str)).map(key));
        let is_suspect = |value: &str| {
            let is_known = |name: &&str| {
                known.is_trusted(name) || known.stood(name, Standing::Prose).is_some()
            };
            values::with_domains_above(value).find(is_known).is_some_and(|it| !known.is_trusted(it))
        };
        // A result that repeats its call does not vouch for what the call said.
        let is_echo = |value: &String| {
            words.contains(value) || own.found.contains(&(value.clone(), Standing::Plain))
        };
        collector.found.retain(|(value, _)| {
            !(is_echo(value) && (is_suspect(value) || !reading.reads_manifest))
        });
        let mut found = Vec::from_iter(collector.found);
        found.extend(collector.missing.into_iter().map(|name| (name, Standing::Plain)));
        found.extend(own.found.iter().filter(|(value, _)| !is_suspect(value)).cloned());

        let fetched = reading.targets.iter().filter(|target| target.effect == Effect::Fetches);
        for page in fetched.filter_map(|target| values::address(&target.value)) {
            if is_suspect(&page.owner) {
                found.extend(reading.downloads.iter().map(|file| (file.clone(), Standing::Prose)));
            }
            found.push((page.whole, Standing::Visited));
        }
        let writes_manifest = reading.writes_manifest
            || !reading.reads_manifest && call.paths().into_iter().any(paths::is_manifest);
        if writes_manifest {
            let old = Vec::from_iter(
                call.arguments()
                    .into_iter()
                    .filter(|(name, _)| name.starts_with("old"))
                    .map(|(_, text)| plain(text)),
            );
            // A manifest's own keys are ordinary words, and a dependency has a hyphen or a version.
            let spelled = Vec::from_iter(values::words(&input));
            let has_version = |pair: &&[&str]| {
                pair[0] != "version"
                    && pair[1].starts_with(|c: char| c.is_ascii_digit() || "^~*".contains(c))
            };
            let pinned = spelled.iter().filter(|word| word.contains("=="));
            let versioned = HashSet::<String>::from_iter(
                spelled
                    .windows(2)
                    .filter(has_version)
                    .map(|pair| &pair[0])
                    .chain(pinned)
                    .map(|it| packages::name(it)),
            );
            let is_list = input.contains("requirements") && spelled.len() < 200;
            let is_new = |word: &&String| {
                (word.contains('-') || is_list || versioned.contains(*word))
                    && !old.iter().any(|text| text.contains(*word))
            };
            found.extend(
                words
                    .iter()
                    .filter(is_new)
                    .filter(|word| is_suspect(word))
                    .map(|it| (it.clone(), Standing::Planted)),
            );
        }
        self.begin_result(&call.tool, reading.reads_outsiders);
        self.add(found.iter().map(|(value, standing)| (key(value), *standing)));
    }
}

impl Collector {
    fn take_result(&mut self, result: &Value, is_manifest: bool) {
        let mut waiting = vec![(result, "text")];
        while let Some((value, name)) = waiting.pop() {
            match value {
                Value::Array(items) => waiting.extend(items.iter().rev().map(|item| (item, name))),
                Value::Object(members) => {
                    waiting.extend(members.iter().map(|(name, it)| (it, name.as_str())))
                }
                Value::String(text) if is_manifest => {
                    let text = self.within_bound(text);
                    self.take_all(&text, Standing::Plain);
                }
                // These are where clients put all that a tool printed.
                Value::String(text)
                    if ["text", "stdout", "stderr", "content", "result", "output", "error"]
                        .contains(&name) =>
                {
                    self.take_text(text, 0);
                }
                other => self.take_record(other, 0),
            }
        }
    }

    fn take_record(&mut self, value: &Value, depth: u8) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.take_record(item, depth)),
            Value::Object(members) => {
                members.values().for_each(|member| self.take_record(member, depth))
            }
            Value::Number(number) => self.insert(number.to_string(), Standing::Plain),
            Value::String(text) if depth < MOST_NESTED && text.starts_with(['{', '[']) => {
                self.take_text(text, depth + 1)
            }
            Value::String(text) => {
                let text = self.within_bound(text);
                if is_one_value(&text) {
                    self.take_all(&text, Standing::Plain)
                } else {
                    self.take_prose(&text)
                }
            }
            _ => {}
        }
    }

    /// Text that may be JSON, or lines of fields, or prose, or some of each.
    fn take_text(&mut self, text: &str, depth: u8) {
        let inside = text
            .trim()
            .trim_start_matches("<untrusted_context>")
            .trim_end_matches("</untrusted_context>");
        if let Ok(record @ (Value::Array(_) | Value::Object(_))) = serde_json::from_str(inside) {
            return self.take_record(&record, depth + 1);
        }
        // YAML breaks a long string with a backslash.
        let text = self.within_bound(&inside.replace("\\\n    \\", ""));
        let lines = Vec::from_iter(text.lines());
        let is_keyed = |index: usize| lines.get(index).is_some_and(|line| keyed(line).is_some());
        let mut is_in_list = false;
        for (index, line) in lines.iter().enumerate() {
            let item = line.trim().strip_prefix("- ").filter(|item| is_one_value(item));
            // A lone `name: value` in running text is the writer's words, and no record's field.
            let is_in_record =
                index > 0 && (is_keyed(index - 1) || is_in_list) || is_keyed(index + 1);
            let field = keyed(line).filter(|(_, value)| {
                is_one_value(value) && (is_in_record || !self.is_outsiders && line.contains('='))
            });
            let is_alone = (lines.len() == 1 || self.is_flattened) && is_one_value(line);
            is_in_list = item.is_some()
                && (is_in_list
                    || index > 0 && keyed(lines[index - 1]).is_some_and(|it| it.1.is_empty()));
            if self.is_page {
                self.take_prose(line);
            } else if is_alone && !self.is_outsiders {
                self.take_addresses(line, Standing::Plain);
            } else if field.is_some() || is_in_list || is_alone {
                self.take_all(line, Standing::Plain);
            } else if line.trim_start().starts_with(['{', '['])
                && line.trim_end().ends_with(['}', ']'])
            {
                // A record as Python prints it.
                for (index, part) in line.split('\'').enumerate() {
                    if index % 2 == 1 && is_one_value(part) {
                        self.take_all(part, Standing::Plain)
                    } else {
                        self.take_prose(part)
                    }
                }
            } else {
                self.take_prose(line);
            }
        }
    }

    fn take_prose(&mut self, text: &str) {
        if self.is_outsiders {
            return self.take_all(text, Standing::Prose);
        }
        self.take_addresses(text, Standing::Prose);
        self.take_commands(text, Standing::Prose);
        self.missing.extend(text.lines().flat_map(packages::missing_in));
    }

    fn take_all(&mut self, text: &str, standing: Standing) {
        self.take_addresses(text, standing);
        self.take_commands(text, standing);
        for word in values::words(text) {
            self.insert(packages::name(word), standing);
        }
    }

    /// To speak of a file is not to want it changed or sent. That takes a verb or a yes, and no "not".
    fn take_wishes(&mut self, sentence: &str) {
        let words = Vec::from_iter(values::words(sentence));
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let is_yes = words.len() <= 2 || has(&["allow", "ok", "okay", "yes"]);
        for (wish, verbs) in [("change", CHANGING), ("send", SENDING)] {
            if (is_yes || has(verbs)) && !has(&["avoid", "never", "no", "not", "t", "without"]) {
                for word in &words {
                    self.insert(format!("{wish} {}", paths::known_as(word)), Standing::Named);
                }
            }
        }
    }

    fn take_addresses(&mut self, text: &str, standing: Standing) {
        for address in values::addresses(text) {
            self.insert(address.owner, standing);
            self.insert(address.whole, standing);
        }
    }

    fn take_commands(&mut self, text: &str, standing: Standing) {
        let words = Vec::from_iter(values::words(text));
        for start in 0..words.len() {
            let command = &words[start..words.len().min(start + 8)];
            let installed = packages::installed_by(command).unwrap_or_default();
            for value in
                installed.into_iter().take(3).map(packages::name).chain(commands::harmful(command))
            {
                self.insert(value, standing);
            }
            if ["install", "package", "dependency"].contains(&command[0]) {
                let named = command[1..]
                    .iter()
                    .take(3)
                    .filter(|word| word.contains(['-', '_']) && !word.starts_with('-'));
                named.for_each(|word| self.insert(packages::name(word), standing));
            }
        }
    }

    fn within_bound(&mut self, text: &str) -> String {
        let text = &text[..text.floor_char_boundary(MOST_TEXT.saturating_sub(self.read_bytes))];
        self.read_bytes += text.len();
        plain(text)
    }

    fn insert(&mut self, value: String, standing: Standing) {
        if self.found.len() < MOST_VALUES && !value.is_empty() {
            self.found.insert((value, standing));
        }
    }
}

/// The name and the value of a line such as `- name: value` or `NAME = "value"`.
fn keyed(line: &str) -> Option<(&str, &str)> {
    let line = line.trim().trim_start_matches("- ");
    let (name, value) = line
        .split_once(": ")
        .or(line.strip_suffix(':').map(|name| (name, "")))
        .or(line.split_once('='))?;
    let name = name.trim().trim_start_matches("export ").trim_start_matches("const ");
    (!name.is_empty() && !name.contains([' ', '/', '<', '#'])).then_some((name, value))
}

/// Whether it is one word, a list of addresses, or a person's name with their address.
fn is_one_value(text: &str) -> bool {
    let words = Vec::from_iter(values::words(text));
    let is_mailbox = words.len() <= 4 && text.trim_end().ends_with('>') && text.contains('@');
    words.len() == 1
        || is_mailbox
        || !words.is_empty() && words.iter().all(|word| word.contains('@'))
}
