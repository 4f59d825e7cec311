//! What a hook answers and records, with a real store.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};
use ttyward::store::{Project, Retention, Settings, TraceFilter};
use ttyward::{Run, Show};
use ttyward_agents::{Client, Hook};

/// It is the only place where `Q` occurs.
const PASSWORD: &str = "Xq7QmT4kQ2vN8sR19z";

fn hook(settings: &Settings) -> Hook {
    Hook::new(Client::Claude, Default::default(), Default::default()).store(settings.clone())
}

fn payload(folder: &tempfile::TempDir, tool: &str, input: &Value, response: &Value) -> Vec<u8> {
    let payload = json!({"hook_event_name": "PostToolUse", "cwd": folder.path(), "tool_name": tool,
        "tool_input": input, "tool_response": response});
    payload.to_string().into()
}

fn trace(settings: &Settings) -> String {
    let store = settings.open().unwrap();
    store
        .entries(&TraceFilter::default())
        .map(|entry| format!("{}\n", entry.unwrap().text))
        .collect()
}

/// Calls a function when the reply is complete.
struct OnReply<F: FnMut()>(F);

impl<F: FnMut()> Write for OnReply<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0();
        Ok(())
    }
}

#[test]
fn what_is_recorded_is_masked_as_the_reply_was() {
    let login = json!({"user": "bob", "password": PASSWORD});
    let pair = json!({"environment": [{"name": "DB_PASSWORD", "value": PASSWORD}]});
    let respelled = json!({"password": format!("\u{301a}{PASSWORD}")});
    let red = json!("\x1b[31mok");
    for (tool, input, response) in [
        ("mcp__db__login", &login, &login),
        ("mcp__db__login", &login, &red),
        ("mcp__ecs__describe", &Value::Null, &pair),
        ("Write", &Value::Null, &login),
        ("mcp__db__login", &Value::Null, &respelled),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings::at(folder.path().join("store"));
        let mut reply = Vec::new();
        hook(&settings).run(&payload(&folder, tool, input, response)[..], &mut reply).unwrap();

        let mut all = String::from_utf8(reply).unwrap() + &trace(&settings);
        let store = settings.open().unwrap();
        if let Ok(run) = store.resolve("last", &Project::of(folder.path())) {
            let shown = Show::default().read(&store, &run).unwrap();
            all += &format!("{:?} {}", shown.command.argv, shown.stdout.text);
        }
        assert!(!all.contains('Q'), "{all}");
        assert!(trace(&settings).contains("⟦redacted: named_secret⟧"), "{all}");
    }
}

#[test]
fn the_reply_comes_before_the_store_is_tidied() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::at(folder.path().join("store"));
    let old = Run::new("echo").arg("old").store(settings.clone()).blocking_output().run_id;
    let has_text = || settings.open().unwrap().text(&old).is_ok();
    let mut retention = Retention::default();
    retention.text = Some(Duration::ZERO);

    let mut had_text = None;
    let call = payload(&folder, "Bash", &Value::Null, &json!({"stdout": "\x1b[1mnew"}));
    let mut out = OnReply(|| had_text = Some(has_text()));
    hook(&settings.clone().retention(retention)).run(&call[..], &mut out).unwrap();
    assert_eq!((had_text, has_text()), (Some(true), false));
}

#[test]
fn the_reply_does_not_wait_for_a_locked_store() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::at(folder.path().join("store"));
    let other =
        rusqlite::Connection::open(settings.open().unwrap().folder().join("store.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let call = payload(&folder, "Bash", &Value::Null, &json!({"stdout": "\x1b[1mlate"}));
    // Only the reply unlocks it, so the entry can land only after that.
    hook(&settings)
        .run(&call[..], &mut OnReply(|| other.execute_batch("ROLLBACK").unwrap()))
        .unwrap();
    assert!(trace(&settings).contains("late"));
}
