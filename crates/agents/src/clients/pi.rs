//! pi: its settings, its shell, our extension for it, and its transcripts.

use std::path::{Path, PathBuf};

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{
    Dialect, Event, HookFile, Permission, Protocol, Replacement, Shell, Tool, folder_or_home,
    is_json_lines,
};
use crate::SetupError;
use crate::doctor::Check;
use crate::install::{plugin, settings_in};
use crate::setup::{Part, Place, Plan, STAND_IN, names_our_script, stand_in_with};
use crate::shell::ShellCall;
use crate::transcript::{Seen, act, entry, items, note, prompt, strings, unknown_fields};

pub(super) const DIALECT: Dialect = Dialect {
    name: "pi",
    title: "pi",
    covered: "the output of shell commands and MCP tools is cleaned, also when they fail",
    not_covered: "long output is cut before the extension sees it; file reads get only a warning",
    gaps: &[],

    user_folder,
    project_folder: ".pi",
    allows_comments: false,
    hook_path: "extensions/ttyward.ts",
    hook_file: HookFile::Own {
        text: |command| plugin::text(include_str!("../../plugins/pi.mts"), command),
        command: plugin::command,
    },
    set_up,
    obstacles,
    shell: Shell {
        limit: 48_000,
        log_limit: 24 << 10,
        recognise: |script| ShellCall::Tool(script.to_owned()),
        imitate: stand_in_with,
    },

    protocol: Protocol::Common,
    events: &[("PostToolUse", Event::Tool), ("UserPromptSubmit", Event::Prompt)],
    guard_event: "PreToolUse",
    permission: Permission::Deny,
    foreign_key: None,
    tool: |name| match name {
        "bash" | "powershell" => Tool::Shell,
        "read" | "grep" => Tool::Read,
        "edit" | "write" => Tool::Edit,
        _ if name.starts_with("mcp") => Tool::Mcp,
        _ => Tool::Other,
    },
    is_saved_output: |path| path.contains("/pi-bash-"),
    model_part: None,
    claimed_exit_code: |_| None,
    replacement: Replacement::InPlace,
    refusal: "block",
    inlined_from,

    transcript_root: user_folder,
    transcript_folders: &[("sessions", is_json_lines)],
    database: None,
    entries,
};

fn user_folder() -> Option<PathBuf> {
    folder_or_home("PI_CODING_AGENT_DIR", ".pi/agent")
}

fn set_up(plan: &mut Plan) -> Result<(), SetupError> {
    let Place { folder, scripts, project, .. } = plan.place.clone();
    let settings = folder.join("settings.json");
    let replaced = plan.json_path(&settings, &["shellPath"], &scripts.join(STAND_IN))?;
    let hidden = project.and(user_folder()).and_then(|user| plan.users_own(&shell_in(&user)?));
    plan.stand_in(replaced.or(hidden), false)
}

fn shell_in(folder: &Path) -> Option<String> {
    settings_in(&folder.join("settings.json"))["shellPath"].as_str().map(str::to_owned)
}

fn obstacles(_: &Place, folder: &Path) -> Vec<Check> {
    let shell = shell_in(&folder.join(DIALECT.project_folder));
    Vec::from_iter(shell.filter(|shell| !names_our_script(shell)).map(|_| {
        let problem = "this project's settings have another shellPath";
        Check::broken(Part::Wrapper, problem, "run `ttyward setup pi --project`")
    }))
}

fn inlined_from(prompt: &str) -> Option<usize> {
    ["<file name=", "<skill name="].iter().filter_map(|tag| prompt.find(tag)).min()
}

fn entries(record: &Value, _: &mut Seen) -> Option<Vec<RawEntry>> {
    let message = &record["message"];
    match record["type"].as_str()? {
        "session" if record.get("cwd").is_some() => return Some(Vec::new()),
        _ if record.get("parentId").is_none() => return None,
        "message" => {}
        _ => return Some(vec![unknown_fields(record, &[])]),
    }
    let block = |block: &Value| match block["type"].as_str() {
        Some("toolCall") => act(&block["name"], &block["arguments"]),
        Some("thinking") => entry(EntryKind::Think, &block["thinking"]),
        _ => note(Author::Agent, block),
    };
    let content = &message["content"];
    let mut entries = match message["role"].as_str()? {
        // It holds the client's own prompt.
        "system" => return Some(Vec::new()),
        "user" => prompt(&strings(content), inlined_from),
        "assistant" => items(content).iter().map(block).collect(),
        _ => vec![entry(EntryKind::Observe, content)],
    };
    // The last two are copies of a result, for display and for scripts.
    entries.push(unknown_fields(message, &["content", "details", "structuredContent"]));
    Some(entries)
}
