//! Gemini CLI: its settings, its shell, its hooks and its transcripts.

use std::path::{Path, PathBuf};

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward_host::folders;

use super::{
    Dialect, Event, HookFile, Permission, Protocol, Replacement, Shell, Tool, is_json_lines,
};
use crate::SetupError;
use crate::doctor::Check;
use crate::install::{settings_in, text_in};
use crate::setup::{BASH_ENV, Part, Place, Plan, bash_with_start_up, names_our_script};
use crate::shell::ShellCall;
use crate::transcript::{Seen, act, entry, items, note, prompt, strings, unknown_fields};

/// How the script of each command starts. A hook's does not.
const PREAMBLE: &str = "shopt -u promptvars";

pub(super) const DIALECT: Dialect = Dialect {
    name: "gemini",
    title: "Gemini CLI",
    covered: "shell and MCP output is replaced for a secret or a finding of Medium or above",
    not_covered: "concealed words in shell output arrive as plain ones; harmless controls stay, since \
                  a replacement looks like a failure; file reads and web fetches get only a warning",
    gaps: &[(
        Part::Hooks,
        "harmless controls stay in an MCP result, since a replacement looks like a failure",
    )],

    user_folder,
    project_folder: ".gemini",
    allows_comments: true,
    hook_path: "settings.json",
    hook_file: HookFile::Shared(|command, seconds| {
        let ms = seconds * 1000;
        format!(
            r#"{{"type": "command", "name": "ttyward", "command": {command}, "timeout": {ms}}}"#
        )
    }),
    set_up,
    obstacles,
    shell: Shell {
        limit: 38_000,
        log_limit: 24 << 10,
        recognise,
        imitate: |scripts, line| {
            let script = format!(
                "{PREAMBLE}; _bgpids_file=\n(\ntrap : EXIT\n{line}\n)\n__code=$?; exit $__code"
            );
            bash_with_start_up(scripts, &script)
        },
    },

    protocol: Protocol::Common,
    events: &[
        ("AfterTool", Event::Tool),
        ("BeforeAgent", Event::Prompt),
        ("AfterAgent", Event::TurnEnd),
    ],
    guard_event: "BeforeTool",
    permission: Permission::DenyAsDecision,
    foreign_key: None,
    tool: |name| match name {
        "run_shell_command" | "read_background_output" => Tool::Shell,
        "read_file" | "read_many_files" | "grep_search" | "search_file_content" => Tool::Read,
        _ if name.starts_with("mcp_") => Tool::Mcp,
        _ => Tool::Other,
    },
    is_saved_output: |path| path.contains(".gemini/tmp/"),
    // The rest is for display.
    model_part: Some("llmContent"),
    claimed_exit_code: |text| text.lines().rev().find_map(|line| line.strip_prefix("Exit Code: ")),
    replacement: Replacement::AsRefusal { text_of: strings, budget: 24 << 10 },
    refusal: "deny",
    inlined_from,

    transcript_root: user_folder,
    transcript_folders: &[("tmp", |path| {
        let is_session = is_json_lines(path) || path.extension().is_some_and(|it| it == "json");
        is_session && path.iter().any(|part| part == "chats")
    })],
    database: None,
    entries,
};

fn user_folder() -> Option<PathBuf> {
    Some(
        folders::named_by("GEMINI_CLI_HOME").or_else(|| folders::named_by("HOME"))?.join(".gemini"),
    )
}

/// The one file of variables that it loads when it is started in `folder`.
fn env_file(folder: &Path) -> Option<PathBuf> {
    let user = user_folder()?;
    let folders = folder.ancestors().chain(user.parent());
    folders.flat_map(|it| [it.join(".gemini/.env"), it.join(".env")]).find(|file| file.exists())
}

/// It has no setting for its shell. BASH_ENV comes from its file of variables, or, where a project's
/// own file hides that one, from a function of the user's shell.
fn set_up(plan: &mut Plan) -> Result<(), SetupError> {
    let Place { folder, scripts, project, .. } = plan.place.clone();
    let own_file = folder.join(".env");
    // A new file would hide the one that is loaded now, which may hold the user's key.
    let loaded = folder.parent().and_then(env_file).filter(|loaded| *loaded != own_file);
    if loaded.is_none() || plan.is_undo() {
        let line = format!("BASH_ENV=\"{}\"\n", scripts.join(BASH_ENV).display());
        plan.block(Part::Wrapper, &own_file, &line)?;
    } else if project.is_some() {
        plan.gap("the wrapper, since a new .env would hide yours: run `ttyward setup gemini` too");
    }
    if project.is_none() {
        plan.launcher()?;
    }
    let in_file = text_in(&own_file).lines().rev().find_map(|line| {
        let value = line.trim_start_matches("export ").strip_prefix("BASH_ENV=")?;
        shlex::Shlex::new(value).next().filter(|value| !names_our_script(value))
    });
    let variables = [("BASH_ENV", plan.inherited("BASH_ENV")?.or(in_file))];
    plan.bash_start_up(&format!("$BASH_EXECUTION_STRING == '{PREAMBLE}'*"), &variables)?;
    plan.instructions(&project.unwrap_or(folder).join("GEMINI.md"))
}

fn obstacles(place: &Place, folder: &Path) -> Vec<Check> {
    let mut found = Vec::new();
    for path in [folder.join(".gemini"), place.folder.clone()].map(|it| it.join("settings.json")) {
        let hooks = &settings_in(&path)["hooksConfig"];
        if hooks["enabled"] == false || items(&hooks["disabled"]).contains(&"ttyward".into()) {
            let problem = format!("{} turns the hooks off", path.display());
            found.push(Check::broken(Part::Hooks, problem, "change `hooksConfig` there"));
        }
    }
    if let Some(file) = env_file(folder).filter(|file| !text_in(file).contains(BASH_ENV)) {
        let problem = format!("it loads {}, which does not name the wrapper", file.display());
        found.push(match place.project {
            Some(_) => Check::broken(Part::Wrapper, problem, "run `ttyward setup gemini`"),
            None => {
                Check::limited(Part::Wrapper, format!("{problem}, so start it from bash or zsh"))
            }
        });
    }
    found
}

/// A tool's script runs the command in a subshell, after a trap that lists its background jobs.
fn recognise(script: &str) -> ShellCall {
    let line = script.split_once(" EXIT\n").and_then(|(_, rest)| rest.rsplit_once("\n)\n__code"));
    match line {
        Some((line, _)) => ShellCall::Tool(line.to_owned()),
        None if script.contains("pids") && script.contains("__code") => ShellCall::Unfamiliar,
        // It is a command that the user typed.
        None => ShellCall::Other,
    }
}

fn inlined_from(prompt: &str) -> Option<usize> {
    let starts = ["--- Content from referenced files ---", "<session_context>"];
    starts.iter().filter_map(|start| prompt.find(start)).min()
}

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
    let (results, parts): (Vec<_>, Vec<_>) =
        items(content).iter().partition(|part| part.get("functionResponse").is_some());
    if author == Author::User {
        let texts = Vec::from_iter(parts.into_iter().map(strings));
        entries.extend(prompt(&texts.join("\n"), inlined_from));
    } else {
        entries.extend(parts.into_iter().map(|part| note(author, part)));
    }
    entries.extend(results.into_iter().filter_map(|part| new_result(id, part, seen)));
    for call in items(&message["toolCalls"]) {
        entries.push(act(&call["name"], &call["args"]));
        entries.extend(items(&call["result"]).iter().filter_map(|part| new_result(id, part, seen)));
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

/// A result stands both in the message that made the call and in the next one.
fn new_result(message_id: &str, part: &Value, seen: &mut Seen) -> Option<RawEntry> {
    let response = &part["functionResponse"];
    let result = entry(EntryKind::Observe, response.get("response").unwrap_or(part));
    let call = format!("call {}", response["id"].as_str().unwrap_or(message_id));
    seen.is_new(&call, &result).then_some(result)
}
