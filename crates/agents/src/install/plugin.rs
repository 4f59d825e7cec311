//! The one file of a plugin: the code that calls our hook, and then the client's own part.

use serde_json::Value;

use crate::setup::INSTRUCTIONS;

const HOOK: &str = include_str!("../../plugins/hook.mts");
const COMMAND: &str = "const COMMAND = ";

pub(crate) fn text(own_part: &str, command: &str) -> String {
    let hook = HOOK
        // A client takes each export for a plugin.
        .replace("export ", "")
        .replace(r#"string = "";"#, &format!("string = {};", Value::from(INSTRUCTIONS)))
        .replace(r#""ttyward hook run CLIENT""#, &Value::from(command).to_string());
    let (_import, own_part) = own_part.split_once('\n').unwrap_or_default();
    format!("// Written by ttyward, which replaces or removes this whole file.\n{hook}{own_part}")
}

pub(crate) fn command(text: &str) -> Option<String> {
    let json = text.lines().find_map(|line| line.strip_prefix(COMMAND)?.strip_suffix(';'))?;
    serde_json::from_str(json).ok()
}
