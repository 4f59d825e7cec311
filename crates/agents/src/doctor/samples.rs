//! Sends a harmless sample of hostile output through the wrapper and through a hook.

use std::io::{Seek, Write};
use std::process::Command;

use serde_json::{Value, json};

use crate::Client;
use crate::clients::Tool;
use crate::setup::Place;

const SHOWN: &str = "shown";
const CONCEALED: &str = "concealed-sample";
/// Each client's name for its shell tool is among these.
const SHELL_TOOLS: [&str; 3] = ["Bash", "bash", "run_shell_command"];
const EXIT_CODE: i32 = 3;

pub(super) fn through_wrapper(place: &Place) -> Result<(), String> {
    let line = format!(r"printf '{SHOWN}\033[8m{CONCEALED}\033[0m\n'; exit {EXIT_CODE}");
    judge((place.client.dialect().shell.imitate)(&place.scripts, &line), EXIT_CODE)
}

pub(super) fn through_hook(client: Client, program: &str) -> Result<(), String> {
    let dialect = client.dialect();
    let text = Value::from(format!("{SHOWN}\x1b[8m{CONCEALED}\x1b[0m\n"));
    let tool = SHELL_TOOLS.into_iter().find(|name| (dialect.tool)(name) == Tool::Shell);
    let payload = json!({
        "hook_event_name": dialect.events[0].0,
        dialect.protocol.name_of("tool_name"): tool,
        dialect.protocol.name_of("tool_response"): dialect.model_part.map_or(text.clone(), |part| json!({part: text})),
    });
    let input = tempfile::tempfile().and_then(|mut file| {
        write!(file, "{payload}")?;
        file.rewind().map(|()| file)
    });
    let mut command = Command::new(program);
    command.args(["hook", "run", client.name()]).stdin(input.map_err(|error| error.to_string())?);
    judge(command, 0)
}

fn judge(mut command: Command, exit_code: i32) -> Result<(), String> {
    let cannot = |error| format!("a sample could not be sent: {error}");
    let scratch = tempfile::tempdir().map_err(cannot)?;
    // With another folder for data, the sample leaves no note of its store.
    command.env("TTYWARD_STORE", scratch.path()).env("XDG_DATA_HOME", scratch.path());
    let output = command.output().map_err(cannot)?;
    let text = String::from_utf8_lossy(&output.stdout);
    if output.status.code() != Some(exit_code) {
        Err(format!("a sample that exits {exit_code} ended with {}", output.status))
    } else if !text.contains(SHOWN) || text.contains(CONCEALED) {
        Err("a hostile sample was not cleaned".to_owned())
    } else {
        Ok(())
    }
}
