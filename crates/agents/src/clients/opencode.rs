//! opencode: its settings, its shell, our plugin for it, and its transcripts.

use std::path::{Path, PathBuf};

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};

use super::{
    Dialect, Event, HookFile, Permission, Protocol, Replacement, Shell, Tool, folder_or_home,
};
use crate::SetupError;
use crate::doctor::Check;
use crate::install::{plugin, settings_in};
use crate::setup::{Part, Place, Plan, STAND_IN, names_our_script, stand_in_with};
use crate::shell::ShellCall;
use crate::transcript::{Seen, act, entry, note};

/// Its files of settings, the strongest first.
const SETTINGS: [&str; 2] = ["opencode.jsonc", "opencode.json"];

pub(super) const DIALECT: Dialect = Dialect {
    name: "opencode",
    title: "opencode",
    covered: "the output of shell commands and MCP tools is cleaned, also when they fail",
    not_covered: "long output is cut before the plugin sees it; file reads and web fetches get only \
                  a warning",
    gaps: &[],

    user_folder: || Some(folder_or_home("XDG_CONFIG_HOME", ".config")?.join("opencode")),
    project_folder: ".opencode",
    allows_comments: true,
    hook_path: "plugins/ttyward.ts",
    hook_file: HookFile::Own {
        text: |command| plugin::text(include_str!("../../plugins/opencode.mts"), command),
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
        "bash" => Tool::Shell,
        "read" | "grep" => Tool::Read,
        "edit" | "write" | "apply_patch" => Tool::Edit,
        // A server's tool is called SERVER_TOOL.
        _ if name.contains('_') => Tool::Mcp,
        _ => Tool::Other,
    },
    is_saved_output: |path| path.contains("/opencode/tool-output/"),
    model_part: None,
    claimed_exit_code: |_| None,
    replacement: Replacement::InPlace,
    refusal: "block",
    // The plugin sends only what the user typed.
    inlined_from: |_| None,

    transcript_root: || folder_or_home("XDG_DATA_HOME", ".local/share"),
    transcript_folders: &[("opencode", |path| path.ends_with("opencode/opencode.db"))],
    database: Some((
        "opencode.db",
        "SELECT part.session_id, '{\"message\":' || message.data || ',\"part\":' || part.data || '}'
         FROM part JOIN message ON message.id = part.message_id
         ORDER BY part.session_id, message.time_created, part.id",
    )),
    entries,
};

fn set_up(plan: &mut Plan) -> Result<(), SetupError> {
    let Place { folder, scripts, project, .. } = plan.place.clone();
    let files = SETTINGS.map(|name| folder.join(name));
    let file = files.iter().find(|file| file.exists()).unwrap_or(&files[1]);
    let script = scripts.join(STAND_IN);
    let replaced = plan.json_path(file, &["shell"], &script)?;
    if plan.is_undo() {
        // The other file may have been made since.
        plan.json_path(&files[1], &["shell"], &script)?;
    }
    let hidden = project.into_iter().flat_map(|project| [Some(project), (DIALECT.user_folder)()]);
    let hidden = hidden.flatten().find_map(|folder| plan.users_own(&shell_in(&folder)?.1));
    plan.stand_in(replaced.or(hidden), true)
}

/// The file in `folder` that sets a shell, and that shell.
fn shell_in(folder: &Path) -> Option<(PathBuf, String)> {
    SETTINGS.map(|name| folder.join(name)).into_iter().find_map(|file| {
        let shell = settings_in(&file)["shell"].as_str()?.to_owned();
        Some((file, shell))
    })
}

fn obstacles(place: &Place, folder: &Path) -> Vec<Check> {
    let folders = [folder.join(DIALECT.project_folder), folder.to_owned()];
    let other = folders
        .iter()
        .find_map(|it| shell_in(it))
        .filter(|(_, shell)| place.project.is_none() && !names_our_script(shell));
    Vec::from_iter(other.map(|(file, _)| {
        let problem = format!("{} sets another shell", file.display());
        Check::broken(Part::Wrapper, problem, "run `ttyward setup opencode --project`")
    }))
}

/// A record is what the query above makes of one part of a message.
fn entries(record: &Value, _: &mut Seen) -> Option<Vec<RawEntry>> {
    let part = record.get("part")?;
    let author = match record["message"]["role"].as_str()? {
        // The client adds the files that a prompt names as such parts.
        _ if part["synthetic"] == true => Author::Tool,
        "user" => Author::User,
        _ => Author::Agent,
    };
    Some(match part["type"].as_str()? {
        "text" => vec![note(author, &part["text"])],
        "reasoning" => vec![entry(EntryKind::Think, &part["text"])],
        "tool" => {
            let state = &part["state"];
            let results = ["output", "error"].map(|key| entry(EntryKind::Observe, &state[key]));
            [act(&part["tool"], &state["input"])].into_iter().chain(results).collect()
        }
        "step-start" | "step-finish" | "snapshot" | "patch" | "file" | "compaction" => Vec::new(),
        _ => return None,
    })
}
