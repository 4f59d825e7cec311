//! Numbered markers, and the secrets of a `.env` file.

mod common;

use common::Home;
use serde_json::json;

const CONFIG: &str = ".config/ttyward/config.toml";
const TWO: &str = "TOKEN=abc123x\nTOKEN=other-42\nAPI_KEY=abc123x\n";
const NUMBERED: &str = "TOKEN=⟦redacted: named_secret#1⟧\nTOKEN=⟦redacted: named_secret#2⟧\n\
    API_KEY=⟦redacted: named_secret#1⟧\n";

#[test]
fn equal_secrets_get_equal_numbers_on_request() {
    let home = Home::new();
    assert!(!home.piped(&["clean", "--redact"], TWO).stdout.contains('#'));
    home.write(CONFIG, "[redact]\nnumber = true\n");
    assert_eq!(home.piped(&["clean", "--redact"], TWO).stdout, NUMBERED);

    let json =
        r#"{"a":{"password":"abc123x"},"b":{"password":"other-42"},"c":{"password":"abc123x"}}"#;
    let cleaned = home.piped(&["clean", "--redact", "--input", "json"], json).json();
    assert_eq!(cleaned["a"], json!({"password": "⟦redacted: named_secret#1⟧"}));
    assert!(cleaned["a"] == cleaned["c"] && cleaned["a"] != cleaned["b"]);
}

#[test]
fn the_command_and_both_streams_share_their_numbers() {
    let home = Home::new();
    home.write(CONFIG, "[redact]\nnumber = true\n");
    home.write("two", TWO);
    let run = home.run(&[], "cat two; cat two >&2 # TOKEN=abc123x");
    assert_eq!([&run["stdout"]["text"], &run["stderr"]["text"]], [NUMBERED; 2]);
    assert!(run["command"].to_string().contains("named_secret#1"));
    assert_eq!(run["redactions"], json!({"named_secret": 7}));
}

#[test]
fn setup_turns_numbers_on_unless_the_config_says_no() {
    let home = Home::new();
    assert!(home.ttyward(&["setup", "claude"]).stdout.contains("equal numbers"));
    assert_eq!(home.piped(&["clean", "--redact"], TWO).stdout, NUMBERED);
    let payload = json!({
        "hook_event_name": "PostToolUse", "tool_name": "mcp__a__b", "tool_response": {"out": TWO},
    });
    let reply = || home.piped(&["hook", "run", "claude"], payload.to_string()).stdout;
    assert!(reply().contains("named_secret#2"));
    home.write(CONFIG, "[redact]\nnumber = false\n");
    assert!(reply().contains("named_secret⟧"));
}

#[test]
fn the_secrets_of_an_env_file_are_known() {
    let home = Home::new();
    let file = "\u{feff}# app\r\nexport DB_PASSWORD=\"dummy7 \\\"not-real9\" # old\r\nnot a line\r\n\
        SALT=Zx81kLq0Pw7mVb2N\r\nSMTP_PASS=a1$b2c3d4e5\r\nHOST=db-1.internal.example\r\nMODE=production\r\n";
    home.write(".env", file);
    let text = "dummy7 \"not-real9, Zx81kLq0Pw7mVb2N, a1$b2c3d4e5 at db-1.internal.example in production\n";
    let masked =
        "§, §, § at db-1.internal.example in production\n".replace('§', "⟦redacted: known_value⟧");
    assert_eq!(home.piped(&["clean", "--secrets-from", ".env"], text).stdout, masked);

    home.write("text", text);
    assert_eq!(home.run(&[], "cat text")["stdout"]["text"], text);
    home.write(CONFIG, "[redact]\nenv_files = ['.env', '.env.local']\n");
    assert_eq!(home.run(&[], "cat text")["stdout"]["text"], masked);
    home.ttyward(&["--secrets-from", "missing", "run", "--", "true"]).refused(125, "missing");
}

#[test]
fn a_projects_env_file_cannot_turn_the_config_off() {
    let home = Home::new();
    let rule = "rules = [{ kind = 'badge', pattern = 'badge [0-9]+' }]";
    home.write(CONFIG, format!("[redact]\nenv_files = ['large', 'doubling']\n{rule}\n"));
    home.write("large", "#".repeat(2 << 20));
    let doubling = (1..60).map(|n| format!("A{n}=${{A{0}}}${{A{0}}}\n", n - 1));
    home.write("doubling", format!("A0=x\n{}", String::from_iter(doubling)));
    let cleaned = home.piped(&["clean", "--redact"], "badge 12\n");
    assert_eq!(cleaned.stdout, "⟦redacted: badge⟧\n");
    assert!(cleaned.stderr.contains("cannot read the secrets in large"));
}
