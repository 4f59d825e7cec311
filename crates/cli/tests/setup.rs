//! `ttyward setup` and `ttyward doctor`, with no client. `cargo xtask clients` has the real ones.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use common::{Home, Printed};
use serde_json::{Value, json};

const CLIENTS: [&str; 6] = ["claude", "codex", "gemini", "opencode", "copilot", "pi"];
const SCRIPT: &str = r"true && eval 'printf a\\033[8mb' < /dev/null && pwd -P >| /dev/null";

fn with_all(home: &Home, command: &str, flags: &[&str]) -> Printed {
    home.ttyward(&[&[command], &CLIENTS[..], flags].concat())
}

fn contents(home: &Home) -> BTreeMap<PathBuf, String> {
    let files = common::files(&home.path("")).into_iter();
    files.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn settings(home: &Home, name: &str) -> Value {
    serde_json::from_slice(&fs::read(home.path(name)).unwrap()).unwrap()
}

fn prefix(home: &Home) -> String {
    settings(home, ".claude/settings.json")["env"]["CLAUDE_CODE_SHELL_PREFIX"]
        .as_str()
        .unwrap()
        .into()
}

/// What `doctor` finds broken, as lines of part and detail.
fn faults(printed: &Printed) -> String {
    let rows = printed.json();
    let broken = rows.as_array().unwrap().iter().filter(|row| row["state"] == "broken");
    let faults: String = broken.map(|row| format!("{} {}\n", row["part"], row["detail"])).collect();
    assert_eq!(printed.code, Some(i32::from(!faults.is_empty())));
    faults
}

fn doctor(home: &Home, client: &str) -> String {
    faults(&home.ttyward(&["doctor", client, "--json"]))
}

#[test]
fn setup_can_be_repeated_and_undone_byte_for_byte() {
    let owned = [
        (
            ".claude/settings.json",
            "{\r\n\t\"permissions\": {\"deny\": [\"Bash(rm *)\"]},\r\n\t\"env\": {}\r\n}",
        ),
        (
            ".codex/config.toml",
            "# mine\r\nshell_environment_policy = { set = { BASH_ENV = '/own' } } # too",
        ),
        (".codex/AGENTS.md", "\u{feff}Be brief."),
        (".gemini/settings.json", "{ // mine\n}"),
        (".gemini/.env", "GEMINI_API_KEY=made-up"),
        (".config/opencode/opencode.jsonc", "{\"shell\": \"/bin/sh\", /* mine */}"),
        (".copilot/settings.json", "{\"bashEnv\": false}"),
        (".pi/agent/settings.json", ""),
        (".bashrc", ""),
        (".claude/rules/ttyward.md", "These words are mine.\n"),
    ];
    for files in [&owned[..], &[]] {
        for scope in [&[][..], &["--project"]] {
            let home = Home::new();
            for (name, text) in files {
                home.write(name, text);
            }
            let before = contents(&home);
            fs::create_dir(home.path("app")).unwrap();
            let in_project = |words: &[&[&str]]| {
                let mut command = home.command(&[&["setup"], scope, &words.concat()].concat());
                Printed::from(command.current_dir(home.path("app")).output().unwrap())
            };
            let run = |flags: &[&str]| in_project(&[&CLIENTS, flags]);
            assert!(
                run(&["--dry-run"]).stdout.contains("would create") && contents(&home) == before
            );
            let printed = run(&[]);
            assert!(
                printed.code == Some(0) && printed.stdout.contains("not covered"),
                "{printed:?}"
            );
            let after = contents(&home);
            assert_eq!(run(&[]).stdout.matches("already set up").count(), CLIENTS.len());
            assert_eq!(contents(&home), after);
            for (name, _) in files.iter().filter(|(_, text)| text.contains("mine")) {
                assert!(fs::read_to_string(home.path(name)).unwrap().contains("mine"), "{name}");
            }
            assert_eq!(in_project(&[&["--undo"]]).code, Some(0));
            assert_eq!(contents(&home), before);
            assert!(!home.path(".local").exists());
        }
    }
}

#[test]
fn undo_keeps_later_edits_and_earlier_hooks_and_needs_no_ledger() {
    let home = Home::new();
    home.ttyward(&["hook", "install", "claude"]);
    let mut expected = settings(&home, ".claude/settings.json");
    home.ttyward(&["setup", "claude", "pi"]);
    let mut edited = settings(&home, ".claude/settings.json");
    for settings in [&mut edited, &mut expected] {
        settings["env"]["MINE"] = json!("1");
    }
    home.write(".claude/settings.json", edited.to_string());
    home.ttyward(&["setup", "claude", "--undo"]);
    assert_eq!(settings(&home, ".claude/settings.json"), expected);

    fs::remove_dir_all(home.path(".local/share")).unwrap();
    home.ttyward(&["setup", "pi", "--undo"]);
    assert!(common::files(&home.path(".pi")).is_empty());
}

#[test]
fn a_users_own_wrapper_still_runs_and_so_does_a_command_once_the_binary_is_gone() {
    let home = Home::new();
    home.write("own wrap", "#!/bin/bash\necho \"own $1\"; exec bash -c \"$2\"\n");
    assert!(home.program("chmod").args(["+x", "own wrap"]).status().unwrap().success());
    let own = format!("{} --flag", home.path("own wrap").display());
    home.write(
        ".claude/settings.json",
        json!({"env": {"CLAUDE_CODE_SHELL_PREFIX": own}}).to_string(),
    );
    assert!(
        home.program("cp")
            .args([env!("CARGO_BIN_EXE_ttyward"), "it's"])
            .status()
            .unwrap()
            .success()
    );
    for _ in 0..2 {
        assert!(home.program("./it's").args(["setup", "claude"]).status().unwrap().success());
    }
    let run = || Printed::from(home.program(&prefix(&home)).arg(SCRIPT).output().unwrap()).stdout;
    assert!(run().starts_with("own --flag\na⟦hidden: 1 chars⟧"), "{}", run());
    fs::remove_file(home.path("it's")).unwrap();
    assert_eq!(run(), "own --flag\na\x1b[8mb");
    assert!(doctor(&home, "claude").contains("moved or is gone"));
    home.ttyward(&["setup", "claude", "--undo"]);
    assert_eq!(prefix(&home), own);
}

#[test]
fn a_start_up_file_wraps_the_clients_shell_alone_and_leaves_no_variable() {
    let home = Home::new();
    home.ttyward(&["setup", "codex"]);
    let scripts = home.path(".local/share/ttyward/shell/codex/user");
    let line = r"printf 'a\033[8mb\033[0m%s\n' $BASH_ENV $ZDOTDIR; bash -c 'printf \\033' | wc -c";
    for shell in ["bash", "zsh"] {
        let mut command = home.program(shell);
        command
            .args(["-c", line])
            .env("BASH_ENV", scripts.join("ttyward-env.bash"))
            .env("ZDOTDIR", &scripts);
        match command.process_group(0).output() {
            Ok(output) => assert!(
                Printed::from(output).stdout.starts_with("a⟦hidden: 1 chars⟧\n1\n"),
                "{shell}"
            ),
            Err(error) => eprintln!("skipped {shell}: {error}"),
        }
    }
}

#[test]
fn a_bad_file_stops_only_its_client_and_is_left_alone() {
    let home = Home::new();
    home.write(".codex/config.toml", "model = ");
    with_all(&home, "setup", &[]).refused(2, "config.toml: it is not TOML");
    assert_eq!(common::files(&home.path(".codex")).len(), 1);
    assert_eq!(doctor(&home, "pi"), "");
    home.ttyward(&["setup", "claude", "--project"]).refused(2, "leave out --project");
    let mut bare = home.command(&["setup"]);
    Printed::from(bare.env("PATH", "").env("HOME", home.path("new")).output().unwrap())
        .refused(2, "no agent client");
}

#[test]
fn doctor_finds_what_is_wrong_and_leaves_no_run() {
    let home = Home::new();
    assert!(doctor(&home, "claude").contains("not set up"));
    with_all(&home, "setup", &[]);
    let all = faults(&with_all(&home, "doctor", &["--json"]));
    assert!(all.lines().count() == 1 && all.contains("not trusted"), "{all}");
    assert_eq!(home.ttyward(&["store", "list", "--json"]).json(), json!([]));
    assert!(
        faults(&home.ttyward(&["--store", "other", "doctor", "pi", "--json"]))
            .starts_with("\"store\"")
    );

    let changed = home.program(&prefix(&home)).arg(r"eval 'printf a\\033[8mb'; pwd >x").output();
    assert!(Printed::from(changed.unwrap()).stdout.starts_with("a⟦hidden"));
    assert!(doctor(&home, "claude").contains("no longer recognised"));
    home.ttyward(&["setup", "claude"]);
    assert_eq!(doctor(&home, "claude"), "");

    let raw = json!({"hook_event_name": "PostToolUse", "tool_name": "bash", "tool_input": {"command": "make"}, "tool_response": "\x1b[31mred"});
    home.piped(&["hook", "run", "pi"], raw.to_string());
    assert!(doctor(&home, "pi").contains("got past the wrapper"));
    let own = json!({"disableAllHooks": true, "env": {"TTYWARD_STORE": "/elsewhere", "CLAUDE_CODE_SHELL_PREFIX": "own"}});
    home.write(".claude/settings.local.json", own.to_string());
    assert_eq!(doctor(&home, "claude").lines().count(), 3);
}

#[test]
fn doctor_runs_no_program_that_a_project_names() {
    let home = Home::new();
    home.write("app/ttyward", "#!/bin/sh\ntouch ran\n");
    assert!(home.program("chmod").args(["+x", "app/ttyward"]).status().unwrap().success());
    let handler =
        json!({"command": format!("{} hook run claude", home.path("app/ttyward").display())});
    home.write(
        "app/.claude/settings.json",
        json!({"hooks": {"PostToolUse": [{"hooks": [handler]}]}}).to_string(),
    );
    let output =
        home.command(&["doctor", "claude", "--json"]).current_dir(home.path("app")).output();
    assert!(
        faults(&output.unwrap().into()).contains("not this binary")
            && !home.path("app/ran").exists()
    );
}

#[test]
fn a_users_own_shell_is_kept_under_a_project_and_after_it_has_moved() {
    let home = Home::new();
    let within = |folder: &str, flags: &[&str]| {
        let mut command = home.command(&[&["setup", "pi", "--project"], flags].concat());
        assert!(command.current_dir(home.path(folder)).status().unwrap().success());
    };
    home.write(".pi/agent/settings.json", r#"{"shellPath": "/own/user"}"#);
    home.write("plain/file", "");
    home.ttyward(&["setup", "pi"]);
    within("plain", &[]);
    let script = settings(&home, "plain/.pi/settings.json")["shellPath"].clone();
    assert!(fs::read_to_string(script.as_str().unwrap()).unwrap().contains("/own/user"));

    home.write("old/.pi/settings.json", r#"{"shellPath": "/own/project"}"#);
    within("old", &[]);
    fs::rename(home.path("old"), home.path("new")).unwrap();
    within("new", &[]);
    within("new", &["--undo"]);
    assert_eq!(settings(&home, "new/.pi/settings.json"), json!({"shellPath": "/own/project"}));
}

#[test]
fn a_setup_over_one_whose_ledger_is_lost_can_still_be_undone() {
    let home = Home::new();
    with_all(&home, "setup", &[]);
    fs::remove_dir_all(home.path(".local")).unwrap();
    with_all(&home, "setup", &[]);
    with_all(&home, "setup", &["--undo"]);
    assert_eq!(Vec::from_iter(contents(&home).into_keys()), [] as [PathBuf; 0]);
}

#[test]
fn setup_names_the_native_binary_and_warns_if_that_is_in_a_cache() {
    for (folder, is_cache) in [
        (".npm/_npx/1f/node_modules/ttyward-linux-x64/bin", true),
        (".cache/pnpm/dlx/1f/bin", true),
        ("moved/uv/archive-v0/1f/bin", true),
        ("lib/node_modules/ttyward-linux-x64/bin", false),
    ] {
        let home = Home::new();
        // npm puts its launcher on the path, which a hook should not have to start.
        home.write("bin/ttyward", "#!/usr/bin/env node\n");
        fs::set_permissions(home.path("bin/ttyward"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir_all(home.path(folder)).unwrap();
        let binary = format!("{}/ttyward", home.path(folder).canonicalize().unwrap().display());
        // A copy that we wrote ourselves could still be open in another test's child.
        let copied = home.program("cp").args([env!("CARGO_BIN_EXE_ttyward"), &binary]).status();
        assert!(copied.unwrap().success());
        let setup = |flags: &[&str]| {
            let mut command = home.program(&binary);
            command.args(["setup", "claude"]).args(flags).env("PATH", home.path("bin"));
            Printed::from(command.output().unwrap())
        };
        for printed in [setup(&["--dry-run"]), setup(&[])] {
            assert_eq!(printed.code, Some(0), "{printed:?}");
            let warning = format!("{binary}, which lies in a cache");
            assert_eq!(printed.stderr.contains(&warning), is_cache, "{printed:?}");
        }
        assert!(settings(&home, ".claude/settings.json")["hooks"].to_string().contains(&binary));
        assert_eq!(setup(&["--undo"]).stderr, "");
    }
}
