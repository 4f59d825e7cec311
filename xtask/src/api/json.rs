//! What the JSON schemas and the MCP tools' definitions promise.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Facts;
use crate::peer::Peer;
use crate::product::{Product, Sandbox};

/// Each value that holds no other, with its path. The items of an array share one path.
pub(super) fn leaves(value: &Value) -> Vec<(String, &Value)> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, it)| (format!(".{key}"), it)).collect(),
        Value::Array(items) => items.iter().map(|item| ("[]".to_owned(), item)).collect(),
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for (step, child) in children {
        let below = leaves(child);
        if below.is_empty() {
            all.push((step.clone(), child));
        }
        all.extend(below.into_iter().map(|(path, leaf)| (format!("{step}{path}"), leaf)));
    }
    all
}

/// All but the prose of a definition.
fn promises<'a>(name: &'a str, definition: &'a Value) -> impl Iterator<Item = String> {
    leaves(definition)
        .into_iter()
        .filter(|(path, _)| !path.ends_with(".description") && !path.contains(".default."))
        .map(move |(path, value)| format!("{name}{path} = {value}"))
}

pub(super) fn schema_facts() -> Result<Facts> {
    let mut facts = Facts::new();
    for name in ["run", "text"] {
        let schema = fs::read(crate::root().join(format!("docs/{name}.schema.json")))?;
        facts.extend(promises(name, &serde_json::from_slice(&schema)?));
    }
    Ok(facts)
}

pub(super) fn tool_facts(product: &Product) -> Result<Facts> {
    let sandbox = Sandbox::new()?;
    let mut server = Peer::mcp(sandbox.command(product.path()).args(["mcp", "serve"]))?;
    let listed = server.request("tools/list", &json!({}))?;
    let mut facts = Facts::new();
    for tool in listed["tools"].as_array().context("no tools are listed")? {
        let name = tool["name"].as_str().context("a tool has no name")?;
        facts.extend(promises(name, tool));
        // One more required argument would break every caller.
        facts.insert(format!("{name} requires exactly {}", tool["inputSchema"]["required"]));
    }
    Ok(facts)
}

#[test]
fn prose_is_no_promise() {
    let tool = json!({"description": "Runs", "a": {"enum": ["x", "y"], "b": {}}});
    let facts = Vec::from_iter(promises("run", &tool));
    assert_eq!(facts, ["run.a.b = {}", r#"run.a.enum[] = "x""#, r#"run.a.enum[] = "y""#]);
}
