//! What the model is told of each tool.

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::Policy;

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// It reads what ttyward already has.
    Reads,
    /// It adds a record to the store, once.
    Records,
    /// It can do whatever the user can.
    Anything,
    /// It ends a program.
    Stops,
}

fn tool(
    name: &'static str,
    effect: Effect,
    description: &str,
    required: &[&str],
    properties: Value,
) -> Tool {
    let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let destructive = matches!(effect, Effect::Anything | Effect::Stops);
    let hints = ToolAnnotations::from_raw(
        None,
        Some(effect == Effect::Reads),
        Some(destructive),
        Some(!destructive),
        Some(effect == Effect::Anything),
    );
    Tool::new(name, description.to_owned(), schema.as_object().cloned().unwrap_or_default())
        .with_annotations(hints)
}

pub(super) fn list(policy: &Policy) -> Vec<Tool> {
    let string = |description: &str| json!({"type": "string", "description": description});
    let command = match &policy.allow[..] {
        [] => string("A shell line"),
        allowed => {
            string(&format!("One of {} with its arguments; there is no shell", allowed.join(", ")))
        }
    };
    let (cwd, run, terminal) =
        (string("The folder"), string("A run's id, or last"), string("The handle"));
    let (lines, stream) =
        (string("A range such as 40:60"), json!({"type": "string", "enum": ["stdout", "stderr"]}));
    let (timeout, budget) = (
        json!({"type": "number", "description": "Seconds"}),
        json!({"type": "integer", "description": "The most bytes of text"}),
    );
    let (flag, text) = (json!({"type": "boolean"}), json!({"type": "string"}));
    let new =
        json!({"type": "boolean", "description": "Set it: only what came since the last reply"});
    let handle = json!({"terminal": terminal, "new": new, "brief": flag});
    let brief = json!({"type": "boolean", "description": "Fold passing tests, progress and repeats. Use it for tests, builds and installs"});
    let running = format!(
        "Run a command and get its cleaned output and true exit status. cd and export do not last. After {}s it gives the output so far and a terminal handle.",
        policy.handoff.as_secs()
    );
    vec![
        tool(
            "run",
            Effect::Anything,
            &running,
            &["command"],
            json!({"command": command, "cwd": cwd, "timeout": timeout, "budget": budget, "brief": brief, "pty": flag,
                "merge": flag, "stdin": text, "env": {"type": "object", "additionalProperties": text}, "description": text}),
        ),
        tool(
            "show",
            Effect::Reads,
            "Read omitted lines of a run, or search its output, with no rerun. It may still be running.",
            &["run"],
            json!({"run": run, "lines": lines, "bytes": string("A range, for a long line"), "grep": string("A regular expression"), "context": {"type": "integer"}, "tail": {"type": "integer"}, "stream": stream, "budget": budget, "brief": flag}),
        ),
        tool(
            "claim_add",
            Effect::Records,
            "Get a citation for what a run printed.",
            &["run", "lines"],
            json!({"run": run, "lines": lines, "stream": stream}),
        ),
        tool(
            "claim_check",
            Effect::Reads,
            "Check a summary for printed claims that it states as facts.",
            &["text"],
            json!({"text": string("The summary")}),
        ),
        tool(
            "terminal_start",
            Effect::Anything,
            "Start an interactive or long program on a terminal, and get its screen and handle.",
            &["command"],
            json!({"command": command, "cwd": cwd, "timeout": timeout, "size": string("COLSxROWS"), "description": text}),
        ),
        tool(
            "terminal_send",
            Effect::Anything,
            "Type text and then keys, and get the screen.",
            &["terminal"],
            json!({"terminal": terminal, "new": new, "brief": flag, "text": text, "keys": {"type": "array", "items": string("Enter, Tab, Escape, Up, C-c and so on")}}),
        ),
        tool(
            "terminal_wait",
            Effect::Reads,
            "Wait for text, a pattern, the exit, or else a settled screen. With new, old output and your own typing do not match.",
            &["terminal"],
            json!({"terminal": terminal, "new": new, "brief": flag, "text": text, "pattern": string("A regular expression"), "exit": flag, "timeout": timeout}),
        ),
        tool(
            "terminal_snapshot",
            Effect::Reads,
            "Get the screen, or the output so far.",
            &["terminal"],
            handle.clone(),
        ),
        tool(
            "terminal_stop",
            Effect::Stops,
            "Stop the program, and get its output and exit status.",
            &["terminal"],
            handle,
        ),
        tool("terminal_list", Effect::Reads, "List the open terminals.", &[], json!({})),
    ]
}
