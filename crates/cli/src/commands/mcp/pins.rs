//! The operator's review and approval of the tools that the proxy withholds.

use std::collections::HashSet;

use anyhow::ensure;
use ttyward::envelope::Verdict;
use ttyward::one_line;
use ttyward::store::{Pin, ToolDefinition};

use crate::context::Context;
use crate::operator::{Request, refuse_a_child};

pub(super) fn review(name: Option<&str>, context: &Context) -> anyhow::Result<()> {
    let whose = name.map_or("every MCP server".into(), |name| format!("MCP server {name}"));
    let request = Request::new(format!("show the withheld tools of {whose}"), None)?;
    let store = context.config.store.open()?;
    let pins = store.waiting_pins(name)?;
    if pins.is_empty() {
        return Ok(context.output.text("no tool waits for approval\n")?);
    }
    request.confirm(&store)?;
    for pin in &pins {
        context.output.text(difference(pin))?;
        if !store.mark_pin_reviewed(pin)? {
            context.output.notice("that tool has just changed again; review it once more");
        }
    }
    Ok(())
}

/// The new definition in full, with `+` on what is new, after the lines that have gone.
fn difference(pin: &Pin) -> String {
    let (old, new) = (lines(pin.trusted.as_ref()), lines(pin.waiting.as_ref()));
    let state = if pin.trusted.is_some() { "changed" } else { "never trusted" };
    let mut text = format!("{} / {}: {state}\n", one_line(&pin.server), one_line(&pin.tool));
    for rule in pin.waiting.iter().flat_map(|definition| &definition.suspect) {
        text += &format!("  high finding: {}\n", one_line(rule));
    }
    if old == new {
        text += "  the change is in text that cleaning removes or masks\n";
    }
    let (in_old, in_new): (HashSet<_>, HashSet<_>) = (old.iter().collect(), new.iter().collect());
    let gone = old.iter().filter(|line| !in_new.contains(line)).map(|line| ('-', line));
    let now = new.iter().map(|line| (if in_old.contains(line) { ' ' } else { '+' }, line));
    text.extend(gone.chain(now).map(|(sign, line)| format!("{sign} {}\n", one_line(line))));
    text
}

/// One line for each value, with its path, so that a value that has moved shows as changed.
fn lines(definition: Option<&ToolDefinition>) -> Vec<String> {
    fn walk(path: &str, value: &serde_json::Value, lines: &mut Vec<String>) {
        match value.as_object().filter(|members| !members.is_empty() && path.len() < 200) {
            Some(members) => members.iter().for_each(|(key, value)| {
                walk(&format!("{path}.{}", key.escape_debug()), value, lines);
            }),
            None => lines.push(format!("{path}: {value}")),
        }
    }
    let mut lines = Vec::new();
    if let Some(definition) = definition {
        match serde_json::from_str(&definition.json) {
            Ok(value) => walk("", &value, &mut lines),
            Err(_) => lines.push(definition.json.clone()),
        }
    }
    lines
}

pub(super) fn approve(name: &str, tool: Option<&str>, context: &Context) -> anyhow::Result<()> {
    // This comes first, so that a child learns nothing from the other errors.
    refuse_a_child()?;
    let store = context.config.store.open()?;
    let mut pins = store.waiting_pins(Some(name))?;
    pins.retain(|pin| tool.is_none_or(|tool| pin.tool == tool));
    ensure!(!pins.is_empty(), "no such tool of `{name}` waits for approval");
    ensure!(
        pins.iter().all(|pin| pin.reviewed),
        "a definition has not been shown yet; run `ttyward mcp review {name}` first"
    );
    let described = pins.iter().filter_map(|pin| {
        Some(format!("{:?} (sha256 {:.12})", pin.tool, pin.waiting.as_ref()?.digest))
    });
    let action = format!("trust {} of MCP server {name}", Vec::from_iter(described).join(", "));
    Request::new(action, None)?.ruling(Verdict::Approve).confirm(&store)?;
    for pin in &pins {
        ensure!(store.approve_pin(pin)?, "a tool changed again; run `ttyward mcp review {name}`");
        context.output.text(format!("approved {} / {}\n", one_line(name), one_line(&pin.tool)))?;
    }
    Ok(())
}
