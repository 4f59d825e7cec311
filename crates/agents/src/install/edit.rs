//! Adds our handlers to the text of a settings file, and takes them out again.
//!
//! Every client nests them alike: `hooks`, an event, a list of groups, `hooks`, a list of handlers.
//! `None` means that the file has another shape.

use serde_json::Value;

use super::json_edit::{Container, JsonText};
use crate::Client;

/// How our handlers are known: by "ttyward" in their program, or by the path of the binary.
#[derive(Clone, Debug)]
pub(super) struct Ours {
    pub(super) client: Client,
    pub(super) program: Option<String>,
}

/// Our handler's command, and the containers that lead to it, each with the index to follow.
struct Found {
    command: String,
    path: [(Container, usize); 4],
}

pub(super) fn command(text: &str, ours: &Ours, event: &str) -> Option<String> {
    find(text, ours, event).map(|found| found.command)
}

pub(super) fn add(
    text: &mut JsonText,
    ours: &Ours,
    event: &str,
    command: &str,
    handler: &str,
) -> Option<()> {
    // Flags that the user added stay. A handler whose program has moved is written anew.
    if find(text, ours, event).is_some_and(|found| found.command.starts_with(command)) {
        return Some(());
    }
    remove(text, ours, event);
    let hooks = Container::root(text)?.member_or_new(text, "hooks", "{}")?;
    let groups = hooks.member_or_new(text, event, "[]")?;
    groups.append(text, &format!(r#"{{"hooks": [{handler}]}}"#));
    Some(())
}

/// Removes our handlers, and the containers that held nothing else.
pub(super) fn remove(text: &mut JsonText, ours: &Ours, event: &str) {
    while let Some(Found { path: [root, hooks, groups, handlers], .. }) = find(text, ours, event) {
        let shared = [handlers, groups, hooks].into_iter().find(|(at, _)| at.holds_more(text));
        let (container, index) = shared.unwrap_or(root);
        container.remove(text, index);
    }
}

fn find(text: &str, ours: &Ours, event: &str) -> Option<Found> {
    let member = |of: &Container, key: &str, open: char| {
        let index = of.find(text, key)?;
        Some((Container::at(text, of.children[index].value.start, open)?, index))
    };
    let root = Container::root(text)?;
    let (hooks, in_root) = member(&root, "hooks", '{')?;
    let (groups, in_hooks) = member(&hooks, event, '[')?;
    let (command, in_groups, handlers) =
        groups.children.iter().enumerate().find_map(|(in_groups, group)| {
            let group = Container::at(text, group.value.start, '{')?;
            let (handlers, _) = member(&group, "hooks", '[')?;
            let (index, command) =
                handlers.children.iter().enumerate().find_map(|(at, child)| {
                    Some((at, own_command(&text[child.value.clone()], ours)?))
                })?;
            Some((command, in_groups, (handlers, index)))
        })?;
    let path = [(root, in_root), (hooks, in_hooks), (groups, in_groups), handlers];
    Some(Found { command, path })
}

/// The command line of a handler that runs our hook, whether it has `args` or not.
fn own_command(handler: &str, ours: &Ours) -> Option<String> {
    let handler: Value = serde_json::from_str(handler).ok()?;
    let args = handler["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let line = [handler["command"].as_str()?].into_iter().chain(args).collect::<Vec<_>>().join(" ");
    let (program, _) = line.split_once(&format!(" hook run {}", ours.client.name()))?;
    let is_ours =
        program.contains("ttyward") || shlex::split(program)?.first() == ours.program.as_ref();
    // A line that does more than run us is the user's own, and is never rewritten.
    (is_ours && !is_compound(&line)).then_some(line)
}

/// Whether a shell would find an operator in `line`. One in a quoted path is none.
fn is_compound(line: &str) -> bool {
    let mut quote = None;
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => _ = chars.next(),
            (_, '`') | (None, ';' | '|' | '&' | '<' | '>' | '\n') => return true,
            (None, '\'' | '"') => quote = Some(c),
            _ => {}
        }
    }
    false
}
