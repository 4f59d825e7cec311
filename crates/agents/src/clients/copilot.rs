//! GitHub Copilot CLI: its settings, its shell, its hooks and its transcripts.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward_host::folders;

use super::{
    Dialect, Event, HookFile, Permission, Protocol, Replacement, Shell, Tool, folder_or_home,
};
use crate::SetupError;
use crate::doctor::Check;
use crate::install::{TIMEOUT_SECONDS, settings_in};
use crate::setup::{BASH_ENV, Part, Place, Plan, bash_with_start_up};
use crate::shell::ShellCall;
use crate::transcript::{Seen, act, entry, note, unknown_fields};

/// Only the shell of a tool has this variable.
const SESSION: &str = "COPILOT_AGENT_SESSION_ID";
const EVENTS: &[(&str, Event)] = &[
    ("postToolUse", Event::Tool),
    ("postToolUseFailure", Event::FailedTool),
    ("userPromptSubmitted", Event::Prompt),
    ("agentStop", Event::TurnEnd),
];

pub(super) const DIALECT: Dialect = Dialect {
    name: "copilot",
    title: "Copilot CLI",
    covered: "the output of shell commands, and of MCP tools that succeed, is cleaned",
    not_covered: "concealed words in shell output arrive as plain ones; MCP errors, file reads and web \
                  fetches get only a warning",
    gaps: &[(
        Part::Hooks,
        "an MCP error gets only a warning, unless its server is behind `ttyward mcp proxy`",
    )],

    user_folder,
    project_folder: ".github",
    allows_comments: true,
    hook_path: "hooks/ttyward.json",
    hook_file: HookFile::Own {
        text: |command| {
            let handlers =
                json!([{"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS}]);
            let hooks =
                Value::from_iter(DIALECT.all_events().map(|(event, _)| (event, handlers.clone())));
            format!("{:#}\n", json!({"version": 1, "hooks": hooks}))
        },
        command: |text| {
            let file: Value = serde_json::from_str(text).ok()?;
            file["hooks"]["postToolUse"][0]["bash"].as_str().map(str::to_owned)
        },
    },
    set_up,
    obstacles,
    shell: Shell {
        limit: 19_000,
        log_limit: 16 << 10,
        recognise: |script| ShellCall::Tool(script.to_owned()),
        imitate,
    },

    protocol: Protocol::Flat {
        names: &[
            ("session_id", "sessionId"),
            ("tool_name", "toolName"),
            ("tool_input", "toolArgs"),
            ("tool_response", "toolResult"),
            ("transcript_path", "transcriptPath"),
        ],
        events: &[
            ("toolResult", "postToolUse"),
            ("error", "postToolUseFailure"),
            ("prompt", "userPromptSubmitted"),
            ("stopReason", "agentStop"),
            ("toolName", "preToolUse"),
        ],
    },
    events: EVENTS,
    guard_event: "preToolUse",
    permission: Permission::AskOrDeny,
    foreign_key: None,
    tool: |name| match name {
        "bash" | "read_bash" | "write_bash" | "stop_bash" | "powershell" => Tool::Shell,
        "view" | "grep" | "rg" => Tool::Read,
        "create" | "edit" | "apply_patch" => Tool::Edit,
        // A server's tool is called SERVER-TOOL.
        _ if name.contains('-') => Tool::Mcp,
        _ => Tool::Other,
    },
    is_saved_output: |path| path.contains("copilot-tool-output"),
    model_part: Some("textResultForLlm"),
    claimed_exit_code: |_| None,
    replacement: Replacement::InPlace,
    refusal: "block",
    inlined_from: |prompt| prompt.find("<system_notification>"),

    transcript_root: user_folder,
    transcript_folders: &[("session-state", |path| path.ends_with("events.jsonl"))],
    database: None,
    entries,
};

fn user_folder() -> Option<PathBuf> {
    folder_or_home("COPILOT_HOME", ".copilot")
}

/// It can be told to pass BASH_ENV on, but not to set it. A function of the user's shell does that.
fn set_up(plan: &mut Plan) -> Result<(), SetupError> {
    let Place { folder, project, .. } = plan.place.clone();
    if project.is_some() {
        plan.gap("the wrapper, which no project can set: run `ttyward setup copilot` too");
        return Ok(());
    }
    plan.launcher()?;
    plan.json(&folder.join("settings.json"), &["bashEnv"], &true.into())?;
    plan.gap("the wrapper, unless you start copilot by name from a new bash or zsh");
    let variables = [("BASH_ENV", plan.inherited("BASH_ENV")?)];
    // An MCP server may have the variable too, and is told apart by the requests on its stdin.
    let is_tool = format!(
        "${{{SESSION}-}} && ! ${{COPILOT_HOOK_DIR-}} && ! -S /dev/stdin && ! -p /dev/stdin"
    );
    plan.bash_start_up(&is_tool, &variables)?;
    plan.instructions(&folder.join("copilot-instructions.md"))
}

fn obstacles(place: &Place, _: &Path) -> Vec<Check> {
    let path = place.folder.join("settings.json");
    let mut found = Vec::new();
    if settings_in(&path)["disableAllHooks"] == true {
        let problem = format!("{} turns all hooks off", path.display());
        found.push(Check::broken(Part::Hooks, problem, "remove `disableAllHooks` there"));
    }
    if folders::named_by("SHELL").is_some_and(|it| !it.ends_with("bash") && !it.ends_with("zsh")) {
        let fix = format!("start copilot with BASH_ENV={}", place.scripts.join(BASH_ENV).display());
        found.push(Check::broken(Part::Wrapper, "your shell is not bash or zsh", &fix));
    }
    found
}

fn imitate(scripts: &Path, line: &str) -> Command {
    let mut command = bash_with_start_up(scripts, line);
    command.env(SESSION, "doctor").env_remove("COPILOT_HOOK_DIR");
    command
}

fn entries(record: &Value, _: &mut Seen) -> Option<Vec<RawEntry>> {
    let data = record.get("data").filter(|_| record.get("parentId").is_some())?;
    let kind = record["type"].as_str()?;
    Some(match kind {
        // With a source, it is the client or a hook that speaks.
        "user.message" if data["source"].as_str().is_some_and(|source| source != "user") => {
            vec![note(Author::Tool, &data["content"])]
        }
        "user.message" => vec![note(Author::User, &data["content"])],
        "assistant.message" => {
            vec![
                entry(EntryKind::Think, &data["reasoningText"]),
                note(Author::Agent, &data["content"]),
            ]
        }
        "tool.execution_start" => vec![act(&data["toolName"], &data["arguments"])],
        "tool.execution_complete" => [&data["result"]["content"], &data["error"]]
            .map(|it| entry(EntryKind::Observe, it))
            .into(),
        // The client's own prompt, and copies of what other records hold.
        "system.message" | "hook.start" | "hook.end" => Vec::new(),
        _ if kind.contains('.') => vec![unknown_fields(data, &[])],
        _ => return None,
    })
}
