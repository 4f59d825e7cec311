//! Claude Code: its settings, its shell, its hooks and its transcripts.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{
    Dialect, Event, HookFile, Permission, Protocol, Replacement, Shell, Tool, folder_or_home,
    is_json_lines,
};
use crate::SetupError;
use crate::doctor::{Check, other_store};
use crate::install::settings_in;
use crate::setup::{Part, Place, Plan, names_our_script, quote, user_shell_if};
use crate::shell::ShellCall;
use crate::transcript::{Seen, act, entry, items, note, prompt, strings, unknown_fields};

const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const SCRIPT: &str = "prefix";
/// Records that repeat others, or hold only the client's own prompts and counts.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch",
    "call-started", "cost-state", "file-history-snapshot", "last-prompt", "progress", "tools-used",
];

pub(super) const DIALECT: Dialect = Dialect {
    name: "claude",
    title: "Claude Code",
    covered: "the output of shell commands and MCP tools that succeed is cleaned",
    not_covered: "no hook may replace a failed command's output or an MCP error; those, file reads \
                  and web fetches get only a warning",
    gaps: &[(
        Part::Hooks,
        "an MCP error gets only a warning, unless its server is behind `ttyward mcp proxy`",
    )],

    user_folder,
    project_folder: ".claude",
    allows_comments: false,
    hook_path: "settings.json",
    hook_file: HookFile::Shared(|command, seconds| {
        format!(r#"{{"type": "command", "command": {command}, "timeout": {seconds}}}"#)
    }),
    set_up,
    obstacles,
    shell: Shell { limit: 29_000, log_limit: 24 << 10, recognise, imitate },

    protocol: Protocol::Common,
    events: &[
        ("PostToolUse", Event::Tool),
        ("PostToolUseFailure", Event::FailedTool),
        ("UserPromptSubmit", Event::Prompt),
        ("Stop", Event::TurnEnd),
    ],
    guard_event: "PreToolUse",
    permission: Permission::AskOrDeny,
    // Cursor loads these settings too, and speaks another protocol.
    foreign_key: Some("cursor_version"),
    tool: |name| match name {
        "Bash" | "PowerShell" | "BashOutput" | "TaskOutput" => Tool::Shell,
        "Read" | "Grep" => Tool::Read,
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => Tool::Edit,
        _ if name.starts_with("mcp__") => Tool::Mcp,
        _ => Tool::Other,
    },
    is_saved_output: |path| {
        path.contains("/tool-results/") || path.contains("/tasks/") && path.ends_with(".output")
    },
    model_part: None,
    claimed_exit_code: |text| text.lines().next()?.strip_prefix("Exit code "),
    replacement: Replacement::InPlace,
    refusal: "block",
    inlined_from,

    transcript_root: user_folder,
    transcript_folders: &[("projects", |path| {
        // Large results are kept in files of their own.
        is_json_lines(path) || path.parent().is_some_and(|folder| folder.ends_with("tool-results"))
    })],
    database: None,
    entries,
};

fn user_folder() -> Option<PathBuf> {
    folder_or_home("CLAUDE_CONFIG_DIR", ".claude")
}

fn set_up(plan: &mut Plan) -> Result<(), SetupError> {
    let Place { folder, scripts, project, .. } = plan.place.clone();
    // A project's shared settings must not name a script that only this machine has.
    let file = if project.is_some() { "settings.local.json" } else { "settings.json" };
    let script = scripts.join(SCRIPT);
    let replaced = plan.json_path(&folder.join(file), &["env", PREFIX], &script)?;
    let mut hidden = project.iter().flat_map(|project| settings(project));
    let shadowed =
        hidden.find_map(|(_, settings)| plan.users_own(settings["env"][PREFIX].as_str()?));
    let inherited = plan.inherited(PREFIX)?;
    let choice = match replaced.or(shadowed).or(inherited).filter(|prefix| !prefix.is_empty()) {
        // The client takes all before the last ` -` for the name of the program.
        Some(prefix) => {
            let (program, flags) = prefix.split_at(prefix.rfind(" -").unwrap_or(prefix.len()));
            format!("set -- {}{flags} \"$@\"", quote(program))
        }
        // Hooks and MCP servers have the project's folder, and are not written for zsh.
        None => user_shell_if("! $CLAUDE_PROJECT_DIR", "-c \"$@\""),
    };
    plan.shell_script(SCRIPT, &choice)?;
    plan.instructions(&folder.join("rules/ttyward.md"))
}

/// The settings that apply in `folder`, the strongest first.
fn settings(folder: &Path) -> Vec<(PathBuf, Value)> {
    let project =
        ["settings.local.json", "settings.json"].map(|it| folder.join(".claude").join(it));
    let user = user_folder().map(|user| user.join("settings.json"));
    project.into_iter().chain(user).map(|path| (path.clone(), settings_in(&path))).collect()
}

fn obstacles(_: &Place, folder: &Path) -> Vec<Check> {
    let settings = settings(folder);
    let first = |pointer: &str| {
        settings.iter().find_map(|(path, settings)| Some((path, settings.pointer(pointer)?)))
    };
    let mut found = Vec::new();
    if let Some((path, Value::String(prefix))) = first(&format!("/env/{PREFIX}"))
        && !names_our_script(prefix)
    {
        let problem = format!("{} sets another {PREFIX}", path.display());
        found.push(Check::broken(Part::Wrapper, problem, "run `ttyward setup claude --project`"));
    }
    if let Some((path, Value::Bool(true))) = first("/disableAllHooks") {
        let problem = format!("{} turns all hooks off", path.display());
        found.push(Check::broken(Part::Hooks, problem, "remove `disableAllHooks` there"));
    }
    found.extend(other_store(|name| first(&format!("/env/{name}"))?.1.as_str().map(PathBuf::from)));
    found
}

/// A tool's script is a preamble, then `eval 'COMMAND'`, then a `pwd` that lets `cd` last.
fn recognise(script: &str) -> ShellCall {
    let line = script.rsplit_once(" && pwd -P >| ").and_then(|(before, _)| {
        let before = before.strip_suffix(" < /dev/null").unwrap_or(before);
        before.match_indices("eval ").find_map(|(at, eval)| {
            let starts_command = at == 0 || before[..at].ends_with("&& ");
            let words = starts_command.then(|| shlex::split(&before[at + eval.len()..]))??;
            <[String; 1]>::try_from(words).ok()
        })
    });
    let is_hook_or_server = std::env::var_os("CLAUDE_PROJECT_DIR").is_some();
    match line {
        Some([line]) => ShellCall::Tool(line),
        None if !is_hook_or_server && script.contains("eval ") => ShellCall::Unfamiliar,
        None => ShellCall::Other,
    }
}

fn imitate(scripts: &Path, line: &str) -> Command {
    let mut command = Command::new(scripts.join(SCRIPT));
    command.arg(format!("true && eval {} < /dev/null && pwd -P >| /dev/null", quote(line)));
    command.env_remove("CLAUDE_PROJECT_DIR");
    command
}

/// News of a background job, and the output of a command that the user ran, come as prompts.
fn inlined_from(prompt: &str) -> Option<usize> {
    let tags = ["<task-notification>", "<bash-stdout>", "<local-command-stdout>"];
    tags.iter().filter_map(|tag| prompt.find(tag)).min()
}

/// A prompt is written when it is queued, and again when it is sent.
fn new_prompt(text: &Value, seen: &mut Seen) -> Vec<RawEntry> {
    let mut entries = prompt(&strings(text), inlined_from);
    entries.retain(|entry| seen.is_new("prompt", entry));
    entries
}

fn entries(record: &Value, seen: &mut Seen) -> Option<Vec<RawEntry>> {
    let content = record["message"].get("content");
    let is_own =
        ["uuid", "sessionId", "leafUuid", "messageId"].iter().any(|key| record.get(key).is_some());
    // The client also writes lines of type `user` itself, and so does an agent to its subagent.
    let flagged = |key: &str| record[key] == true;
    let author = match record["type"].as_str()? {
        "assistant" => Author::Agent,
        "user" if flagged("isMeta") || flagged("isCompactSummary") => Author::Tool,
        "user" if flagged("isSidechain") => Author::Agent,
        "user" => Author::User,
        "attachment" if is_own => {
            let attachment = &record["attachment"];
            return Some(match attachment["type"].as_str() {
                // These are the client's own prompts.
                Some("prompt_snapshot" | "skill_listing") => Vec::new(),
                Some("queued_command") => new_prompt(&attachment["prompt"], seen),
                _ => vec![entry(EntryKind::Observe, attachment)],
            });
        }
        "system" if is_own => return Some(vec![note(Author::Tool, &record["content"])]),
        "summary" if is_own => return Some(vec![note(Author::Agent, &record["summary"])]),
        "queue-operation" if is_own => return Some(new_prompt(&record["content"], seen)),
        kind if is_own && BOOKKEEPING.contains(&kind) => return Some(Vec::new()),
        _ => return None,
    };
    let block = |block: &Value| match block["type"].as_str() {
        Some("tool_use" | "server_tool_use") => vec![act(&block["name"], &block["input"])],
        Some("tool_result") => vec![entry(EntryKind::Observe, &block["content"])],
        Some("thinking") => vec![entry(EntryKind::Think, &block["thinking"])],
        Some("redacted_thinking") => Vec::new(),
        Some("text") | None if author == Author::User => new_prompt(block, seen),
        Some("text") | None => vec![note(author, block)],
        Some(_) => vec![entry(EntryKind::Observe, block)],
    };
    let blocks = items(content?);
    let results = blocks.iter().filter(|block| block["type"] == "tool_result");
    // `toolUseResult` is the client's own copy of a result.
    let unknown = [unknown_fields(record, &["message", "toolUseResult", "cwd"])]
        .into_iter()
        .chain(results.chain([&record["message"]]).map(|it| unknown_fields(it, &["content"])));
    Some(blocks.iter().flat_map(block).chain(unknown).collect())
}
