//! Builds our plugin for each client. It has the hooks that the binary installs, and finds the binary
//! on `PATH`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::product::{Output, Product, Sandbox};

/// Each client, where `hook install --project` puts its hooks, and where its plugin has them.
const HOOKS: [(&str, &str, &str); 6] = [
    ("claude", ".claude/settings.json", "hooks/hooks.json"),
    ("codex", ".codex/hooks.json", "hooks/hooks.json"),
    ("gemini", ".gemini/settings.json", "hooks/hooks.json"),
    ("opencode", ".opencode/plugins/ttyward.ts", "ttyward.ts"),
    ("copilot", ".github/hooks/ttyward.json", "hooks.json"),
    ("pi", ".pi/extensions/ttyward.ts", "ttyward.ts"),
];

/// Leaves a folder for each client in `out`.
pub(crate) fn build(product: &Product, out: &Path) -> Result<()> {
    let sandbox = Sandbox::new()?;
    // A copy has a path that needs no quotes, and so can be found again in the hooks.
    let binary = sandbox.work().canonicalize()?.join("ttyward");
    fs::copy(product.path(), &binary)?;
    for (client, installed, packaged) in HOOKS {
        let output =
            Output::of(sandbox.command(&binary).args(["hook", "install", client, "--project"]))?;
        ensure!(output.code == 0, "{client}: {}", output.summary());
        let hooks = fs::read_to_string(sandbox.work().join(installed))?;
        let hooks = hooks.replace(&*binary.to_string_lossy(), "ttyward");
        ensure!(
            hooks.contains(&format!("\"ttyward hook run {client}\"")),
            "{installed} has no hook"
        );
        let manifests =
            manifests(client).into_iter().map(|(name, json)| (name, format!("{json:#}\n")));
        for (name, text) in manifests.chain([(packaged, hooks)]) {
            let path = out.join(client).join(name);
            fs::create_dir_all(path.parent().context("no folder")?)?;
            fs::write(path, text)?;
        }
    }
    Ok(())
}

fn manifests(client: &str) -> Vec<(&'static str, Value)> {
    let about = |key: &str, value: Value| {
        json!({
            "name": "ttyward",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Cleans and records what tools return. It needs `ttyward` on PATH.",
            key: value,
        })
    };
    let servers = json!({"ttyward": {"command": "ttyward", "args": ["mcp", "serve"]}});
    let owner = json!({"name": "ttyward"});
    match client {
        "claude" | "codex" => vec![
            (".claude-plugin/plugin.json", about("author", owner.clone())),
            (
                ".claude-plugin/marketplace.json",
                json!({"name": "ttyward", "owner": owner, "plugins": [{"name": "ttyward", "source": "./"}]}),
            ),
            (".mcp.json", json!({"mcpServers": servers})),
        ],
        "gemini" => vec![("gemini-extension.json", about("mcpServers", servers))],
        "copilot" => vec![("plugin.json", about("hooks", "hooks.json".into()))],
        "pi" => vec![("package.json", about("pi", json!({"extensions": ["./ttyward.ts"]})))],
        _ => Vec::new(),
    }
}
