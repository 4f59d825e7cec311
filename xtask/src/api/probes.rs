//! The exit code of each command in `fixtures/api/probes.txt`, and the fields of its JSON.

use std::fs;

use anyhow::{Context, Result};
use regex::Regex;
use serde_json::Value;

use super::Facts;
use super::json::leaves;
use crate::product::{Output, Product, Sandbox};

pub(super) fn facts(product: &Product) -> Result<Facts> {
    let fixtures = crate::root().join("fixtures");
    let probes = fs::read_to_string(fixtures.join("api/probes.txt"))?;
    let sandbox = Sandbox::new()?;
    // A report's keys are the days on which the probes ran.
    let day = Regex::new(r"\d{4}-\d\d-\d\d")?;
    let mut facts = Facts::new();
    for line in probes.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        // With no terminal, the operator's commands refuse and do not ask.
        let mut shell = sandbox.command("setsid");
        shell.args(["--wait", "bash", "-c"]);
        shell.arg(format!("ttyward() {{ \"$TTYWARD\" \"$@\"; }}\n{line}"));
        shell.env("TTYWARD", product.path()).env("FIXTURES", &fixtures);
        let output = Output::of(&mut shell).context(line.to_owned())?;
        facts.insert(format!("{line} | exits {}", output.code));
        for (path, value) in leaves(&output.json().unwrap_or_default()) {
            let path = day.replace(&path, "DAY");
            let kind = match value {
                Value::String(name) if path.ends_with(".schema") => name,
                Value::String(_) => "a string",
                Value::Number(_) => "a number",
                Value::Bool(_) => "true or false",
                _ => "there",
            };
            facts.insert(format!("{line} | {path} is {kind}"));
        }
    }
    Ok(facts)
}
