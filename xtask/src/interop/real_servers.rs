//! Servers that people use must give the same results with and without the proxy.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Record;
use super::client::Setup;
use super::everything::same_reply;
use crate::product::{Output, Sandbox};
use crate::report::same_text;

const TEXT: &str = "naïve 語 👩‍💻\r\n\tlet token = next_token(input);\n";

/// A call's tool and arguments. One that starts with `!` must fail.
type Calls = Vec<(&'static str, Value)>;

pub(super) fn check(setup: &Setup, record: Record) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let work = sandbox.work().canonicalize()?;
    fs::write(work.join("notes.txt"), TEXT)?;
    fs::write(work.join("dot.png"), b"\x89PNG\r\n\x1a\n\0\x1b[8m")?;
    let commit = "git init -q && git add . && git -c user.name=A -c user.email=a@a.example commit -qm Start && echo more >>notes.txt";
    let made = Output::of(sandbox.command("sh").args(["-c", commit]))?;
    ensure!(made.code == 0, "{}", made.summary());

    let node = |name: &str| -> Vec<OsString> {
        let script = format!("node_modules/@modelcontextprotocol/server-{name}/dist/index.js");
        vec!["node".into(), setup.tools.path(&script).into()]
    };
    let python = |module: &str| vec![setup.tools.python().into(), "-m".into(), module.into()];
    // Each session has a working folder of its own, and so a memory of its own.
    let own_memory =
        ["sh", "-c", r#"MEMORY_FILE_PATH=$PWD/memory.jsonl exec "$@""#, "sh"].map(OsString::from);
    let servers = [
        ("filesystem", [node("filesystem"), vec![work.clone().into()]].concat(), filesystem(&work)),
        ("memory", [own_memory.into(), node("memory")].concat(), memory()),
        ("thinking", node("sequential-thinking"), thinking()),
        ("git", python("mcp_server_git"), git(&work)),
        ("time", python("mcp_server_time"), time()),
    ];
    for (name, server, calls) in servers {
        record(name, compare(setup, &server, calls));
    }
    Ok(())
}

fn compare(setup: &Setup, server: &[OsString], calls: Calls) -> Result<()> {
    let direct = &mut setup.connect(server)?;
    let proxied = &mut setup.connect_through_proxy(server)?;
    same_text(&direct.greeting.to_string(), &proxied.greeting.to_string())?;
    same_reply(direct, proxied, "tools/list", &json!({}), false)?;
    calls.into_iter().try_for_each(|(tool, arguments)| {
        let params = json!({"name": tool.trim_start_matches('!'), "arguments": arguments});
        same_reply(direct, proxied, "tools/call", &params, tool.starts_with('!'))
    })
}

fn filesystem(work: &Path) -> Calls {
    vec![
        ("read_text_file", json!({"path": work.join("notes.txt")})),
        ("read_media_file", json!({"path": work.join("dot.png")})),
        ("directory_tree", json!({"path": work})),
        (
            "edit_file",
            json!({"path": work.join("notes.txt"), "edits": [{"oldText": "語", "newText": "言"}], "dryRun": true}),
        ),
        ("!read_text_file", json!({"path": work.join("absent")})),
    ]
}

fn memory() -> Calls {
    vec![
        (
            "create_entities",
            json!({"entities": [{"name": "Zürich", "entityType": "city", "observations": [TEXT]}]}),
        ),
        ("search_nodes", json!({"query": "city"})),
        ("!add_observations", json!({"observations": [{"entityName": "absent", "contents": []}]})),
    ]
}

fn thinking() -> Calls {
    let thought =
        json!({"thought": TEXT, "thoughtNumber": 1, "totalThoughts": 2, "nextThoughtNeeded": true});
    vec![("sequentialthinking", thought), ("!sequentialthinking", json!({}))]
}

fn git(work: &Path) -> Calls {
    let mut calls = Vec::from(
        ["git_status", "git_diff_unstaged", "git_log"]
            .map(|tool| (tool, json!({"repo_path": work}))),
    );
    calls.push(("!git_show", json!({"repo_path": work, "revision": "absent"})));
    calls
}

fn time() -> Calls {
    let convert =
        |zone: &str| json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": zone});
    vec![("convert_time", convert("Asia/Tokyo")), ("!convert_time", convert("Nowhere"))]
}
