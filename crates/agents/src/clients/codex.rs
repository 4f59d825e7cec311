//! Codex CLI: its settings, its shell, its hooks and its transcripts.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, getpgrp, getpid, getppid};
use serde_json::Value;
use toml_edit::DocumentMut;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{
    Dialect, Event, HookFile, Permission, Protocol, Replacement, Shell, Tool, folder_or_home,
    is_json_lines,
};
use crate::SetupError;
use crate::doctor::{Check, other_store};
use crate::install::text_in;
use crate::setup::{BASH_ENV, Part, Place, Plan, bash_with_start_up};
use crate::shell::ShellCall;
use crate::transcript::{Seen, act, entry, items, note, prompt, strings, unknown_fields};

const POLICY: &str = "shell_environment_policy";
/// A shell with this in its script only restores a snapshot, and then becomes the command's shell.
const SNAPSHOT: &str = "__CODEX_SNAPSHOT";

pub(super) const DIALECT: Dialect = Dialect {
    name: "codex",
    title: "Codex CLI",
    covered: "shell and MCP output is replaced for a secret or a finding of Medium or above",
    not_covered: "harmless controls stay, since a replacement looks like a failure; a running command \
                  and an MCP error fire no hook; no hook runs until you trust it in /hooks",
    gaps: &[
        (
            Part::Wrapper,
            "a command for which the model names a shell other than bash or zsh gets only the hook",
        ),
        (Part::Hooks, "MCP results are cleaned only while the hooks are trusted in /hooks"),
        (Part::Hooks, "an MCP error fires no hook, so only `ttyward mcp proxy` can clean it"),
    ],

    user_folder,
    project_folder: ".codex",
    allows_comments: false,
    hook_path: "hooks.json",
    hook_file: HookFile::Shared(|command, seconds| {
        format!(r#"{{"type": "command", "command": {command}, "timeout": {seconds}}}"#)
    }),
    set_up,
    obstacles,
    // Its limit depends on the model, and is 10,000 bytes for one that it does not know.
    shell: Shell { limit: 39_000, log_limit: 8 << 10, recognise, imitate },

    protocol: Protocol::Common,
    events: &[
        ("PostToolUse", Event::Tool),
        ("UserPromptSubmit", Event::Prompt),
        ("Stop", Event::TurnEnd),
    ],
    guard_event: "PreToolUse",
    permission: Permission::Deny,
    foreign_key: None,
    tool: |name| match name {
        "Bash" | "PowerShell" => Tool::Shell,
        _ if name.starts_with("mcp__") => Tool::Mcp,
        _ => Tool::Other,
    },
    // It reads files with its shell.
    is_saved_output: |_| false,
    model_part: None,
    claimed_exit_code: |_| None,
    replacement: Replacement::AsRefusal {
        // An MCP result keeps its structure, as JSON.
        text_of: |response| response.as_str().map_or_else(|| response.to_string(), str::to_owned),
        budget: 8 << 10,
    },
    refusal: "block",
    inlined_from,

    transcript_root: user_folder,
    transcript_folders: &[("sessions", is_json_lines), ("archived_sessions", is_json_lines)],
    database: None,
    entries,
};

fn user_folder() -> Option<PathBuf> {
    folder_or_home("CODEX_HOME", ".codex")
}

/// It has no setting for its shell, but one for variables that make a shell read a file first.
fn set_up(plan: &mut Plan) -> Result<(), SetupError> {
    let Place { folder, scripts, project, .. } = plan.place.clone();
    let config = folder.join("config.toml");
    let mut own_value = |name: &str, path: &Path| {
        let replaced = plan.toml(&config, &[POLICY, "set", name], &path.to_string_lossy())?;
        Ok::<_, SetupError>(replaced.or(plan.inherited(name)?))
    };
    let variables = [
        ("BASH_ENV", own_value("BASH_ENV", &scripts.join(BASH_ENV))?),
        ("ZDOTDIR", own_value("ZDOTDIR", &scripts)?),
    ];
    // In the sandbox bash cannot tell that its stdin is no socket. If it is also the outermost shell,
    // it takes itself for a remote one, and skips BASH_ENV.
    plan.toml(&config, &[POLICY, "set", "SHLVL"], "1")?;
    plan.bash_start_up(&format!("$BASH_EXECUTION_STRING != *{SNAPSHOT}*"), &variables)?;
    plan.zsh_start_up(&format!("$ZSH_EXECUTION_STRING != *{SNAPSHOT}*"), &variables)?;
    plan.instructions(&project.unwrap_or(folder).join("AGENTS.md"))
}

fn obstacles(place: &Place, _: &Path) -> Vec<Check> {
    let read = |folder: &Path| {
        text_in(&folder.join("config.toml")).parse::<DocumentMut>().unwrap_or_default()
    };
    let (config, user) =
        (read(&place.folder), user_folder().map(|it| read(&it)).unwrap_or_default());
    let mut found = Vec::new();
    let hooks = place.folder.join(DIALECT.hook_path);
    let states = user.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
    let is_trusted = states.into_iter().flat_map(|states| states.iter()).any(|(key, state)| {
        key.starts_with(&format!("{}:post_tool_use:", hooks.display()))
            && state.get("trusted_hash").is_some()
    });
    if !is_trusted {
        let fix = "start codex, and trust ttyward's hooks in /hooks";
        found.push(Check::broken(Part::Hooks, "Codex skips a hook that is not trusted", fix));
    }
    let policy = |key: &str| config.get(POLICY)?.get(key);
    if let Some(allowed) = policy("include_only").and_then(|list| list.as_array())
        && !allowed.is_empty()
        && !allowed.iter().any(|name| matches!(name.as_str(), Some("BASH_ENV" | "*")))
    {
        let problem = format!("{POLICY}.include_only drops the wrapper's variables");
        found.push(Check::broken(Part::Wrapper, problem, "add BASH_ENV, SHLVL and ZDOTDIR to it"));
    }
    found.extend(other_store(|name| policy("set")?.get(name)?.as_str().map(PathBuf::from)));
    found
}

/// The client gives a command a process group, or a sandbox, of its own. Any other shell was started
/// by a login profile, which will read its output.
fn recognise(script: &str) -> ShellCall {
    if getpgrp() == getpid() || getppid().is_some_and(Pid::is_init) {
        ShellCall::Tool(script.to_owned())
    } else {
        ShellCall::Other
    }
}

fn imitate(scripts: &Path, line: &str) -> Command {
    let mut command = bash_with_start_up(scripts, line);
    command.process_group(0);
    command
}

fn inlined_from(prompt: &str) -> Option<usize> {
    let starts = [
        "# AGENTS.md instructions",
        "<user_instructions>",
        "<skill>",
        "<user_shell_command>",
        "<hook_prompt",
    ];
    starts.iter().any(|start| prompt.trim_start().starts_with(start)).then_some(0)
}

fn entries(record: &Value, _: &mut Seen) -> Option<Vec<RawEntry>> {
    let payload = record.get("payload")?;
    match record["type"].as_str()? {
        "response_item" => {}
        "compacted" => return Some(vec![note(Author::Tool, &payload["message"])]),
        // Events repeat the response items, and the rest is the client's own state.
        "session_meta" | "turn_context" | "event_msg" | "world_state" | "token_usage_record" => {
            return Some(Vec::new());
        }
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
        "message" if payload["role"] == "assistant" => {
            vec![note(Author::Agent, &payload["content"])]
        }
        // Developer and system messages are the operator's configuration.
        "message" => {
            let parts = items(&payload["content"]).iter();
            parts.flat_map(|part| prompt(&strings(part), inlined_from)).collect()
        }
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
