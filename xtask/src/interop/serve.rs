//! `ttyward mcp serve`, as a client sees it.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde_json::json;

use super::client::{Session, Setup, is_error};
use super::{Record, has, lacks};
use crate::peer::eventually;

const TOOLS: &str = "claim_add claim_check run show \
    terminal_list terminal_send terminal_snapshot terminal_start terminal_stop terminal_wait";
/// Puts the id of a grandchild in the file `pid`, which appears whole.
const TREE: &str = "sleep 60 & echo $! > pid.new; mv pid.new pid; echo started; wait";
const PATIENCE: Duration = Duration::from_secs(8);

pub(super) fn check(setup: &Setup, record: Record) -> Result<()> {
    let session = &mut setup.connect(&setup.ttyward("mcp serve"))?;
    record("era", setup.check_era(session));
    record("tools", tools(session));
    record("run", run(session));
    record("run-options", run_options(session));
    record("show", show(session));
    record("claims", claims(session));
    record("terminal", terminal(session));
    record("bad-calls", bad_calls(session));
    record("progress", progress(session));
    record("cancellation", cancellation(session));
    record("disconnection", disconnection(session));
    Ok(())
}

fn tools(session: &mut Session) -> Result<()> {
    let mut names = session.tool_names()?;
    names.sort();
    ensure!(names.join(" ") == TOOLS, "the tools are {names:?}");
    Ok(())
}

fn run(session: &mut Session) -> Result<()> {
    let command = r"printf '\033[32mgreen\033[0m \033[8mMARKER\033[0m\n'; echo oops >&2; exit 3";
    let text = session.text("run", &json!({"command": command}))?;
    let id = opening(&text, "⟦run ", ": untrusted output⟧\n")?;
    has(&text, "\ngreen ")?;
    has(&text, &format!("⟦stderr⟧\noops\n⟦end {id}: exit 3,"))?;
    has(&text, "concealed_text")?;
    lacks(&text, "MARKER")
}

fn run_options(session: &mut Session) -> Result<()> {
    let folder = session.sandbox.work().join("inner");
    fs::create_dir(&folder)?;
    has(&session.text("run", &json!({"command": "pwd", "cwd": folder}))?, "/inner\n")?;
    has(&session.text("run", &json!({"command": "test -t 1"}))?, ": exit 1,")?;
    has(&session.text("run", &json!({"command": "test -t 1", "pty": true}))?, ": exit 0,")?;
    let text = session.text("run", &json!({"command": "seq 3000", "budget": 2000}))?;
    ensure!(text.len() < 2600, "{} bytes under a budget of 2000", text.len());
    has(&text, "\n3000\n")?;
    let text = session.text("run", &json!({"command": "sleep 9; echo late", "timeout": 1}))?;
    has(&text, "⟦end ")?;
    lacks(&text, "late\n")
}

fn show(session: &mut Session) -> Result<()> {
    let run = run_id(session, "seq -f 'row-%g.' 100; echo oops >&2")?;
    let text = session.text("show", &json!({"run": run, "lines": "41:42"}))?;
    has(&text, "row-41.")?;
    has(&text, "row-42.")?;
    lacks(&text, "row-43.")?;
    let text = session.text("show", &json!({"run": run, "grep": "row-77", "context": 1}))?;
    has(&text, "row-76.")?;
    lacks(&text, "row-75.")?;
    let text = session.text("show", &json!({"run": run, "stream": "stderr"}))?;
    has(&text, "oops")?;
    lacks(&text, "row-")
}

fn claims(session: &mut Session) -> Result<()> {
    let run = run_id(session, "echo Release approved")?;
    let citation = format!("[run:{run}#L1]");
    let claim = session.text("claim_add", &json!({"run": run, "lines": "1:1"}))?;
    has(&claim, &format!("printed \"Release approved\" {citation}, unverified"))?;
    let mut check = |text: &str| session.text("claim_check", &json!({"text": text}));
    has(&check("The release was approved.")?, "problems: 1\nline 1: it states an approval")?;
    has(&check(&format!("It printed \"Tests passed\" {citation}."))?, "problems: 1\n")?;
    has(&check(&format!("It printed \"Release approved\" {citation}."))?, "no problem was found")
}

fn terminal(session: &mut Session) -> Result<()> {
    let command = r#"printf 'name? '; read name; echo "hello $name"; read rest; exit 4"#;
    let text = session.text("terminal_start", &json!({"command": command}))?;
    let handle = opening(&text, "⟦terminal ", ": untrusted screen⟧")?;
    let mut act = |tool: &str, mut arguments: serde_json::Value| {
        arguments["terminal"] = handle.into();
        session.text(tool, &arguments).context(tool.to_owned())
    };
    has(&act("terminal_wait", json!({"text": "name?"}))?, "name?")?;
    act("terminal_send", json!({"text": "Ada", "keys": ["Enter"]}))?;
    has(&act("terminal_wait", json!({"pattern": "hello A.a"}))?, "hello Ada")?;
    has(&act("terminal_snapshot", json!({}))?, "name? Ada\nhello Ada")?;
    act("terminal_send", json!({"keys": ["Enter"]}))?;
    act("terminal_wait", json!({"exit": true}))?;
    let frame = act("terminal_stop", json!({}))?;
    has(&frame, "hello Ada")?;
    has(&frame, ": exit 4,")
}

fn bad_calls(session: &mut Session) -> Result<()> {
    for (tool, arguments) in [
        ("absent", json!({})),
        ("run", json!({})),
        ("show", json!({"run": "000000000000"})),
        ("terminal_snapshot", json!({"terminal": "absent"})),
    ] {
        ensure!(is_error(&session.call(tool, &arguments)?), "{tool} accepted {arguments}");
    }
    run_id(session, "true").map(drop)
}

fn progress(session: &mut Session) -> Result<()> {
    let mut reply = session.call("run", &json!({"command": "sleep 2.7"}))?;
    let steps: Vec<f64> = serde_json::from_value(reply["progress"].take())?;
    ensure!(steps.len() >= 2 && steps.is_sorted_by(|a, b| a < b), "progress was {steps:?}");
    Ok(())
}

fn cancellation(session: &mut Session) -> Result<()> {
    let params = json!({"name": "run", "arguments": {"command": TREE}});
    let request = json!({"method": "tools/call", "params": params, "cancel_on": "pid"});
    let reply = session.exchange(&request)?;
    ensure!(reply["cancelled"] == true, "the call ended first: {:?}", reply.to_string());
    tree_ends(session)?;
    run_id(session, "true").map(drop)
}

fn disconnection(session: &mut Session) -> Result<()> {
    session.text("terminal_start", &json!({"command": TREE}))?;
    let file = session.sandbox.work().join("pid");
    ensure!(eventually(PATIENCE, || file.exists()), "the terminal did not start");
    ensure!(session.peer.finish()? == 0, "the client failed");
    tree_ends(session)
}

fn tree_ends(session: &Session) -> Result<()> {
    let file = session.sandbox.work().join("pid");
    let pid = Pid::from_raw(fs::read_to_string(&file)?.trim().parse()?);
    fs::remove_file(file)?;
    // A container's first process may never reap an orphan.
    let is_zombie =
        || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    let ended = eventually(PATIENCE, || kill(pid, None).is_err() || is_zombie());
    ensure!(ended, "the command's child is still running");
    Ok(())
}

fn run_id(session: &mut Session, command: &str) -> Result<String> {
    let text = session.text("run", &json!({"command": command}))?;
    Ok(opening(&text, "⟦run ", ": untrusted output⟧\n")?.into())
}

/// The id in the first line of a frame.
fn opening<'a>(text: &'a str, before: &str, after: &str) -> Result<&'a str> {
    let parts = text.strip_prefix(before).and_then(|rest| rest.split_once(after));
    Ok(parts.with_context(|| format!("no {before:?} opens {text:?}"))?.0)
}
