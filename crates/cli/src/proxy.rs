//! `mcp proxy`, and the operator's review and approval of the tools that it withholds.

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context as _, ensure};
use clap::{Args, Subcommand};
use ttyward::envelope::Verdict;
use ttyward::one_line;
use ttyward::store::{Pin, ToolDefinition};
use ttyward_mcp::proxy::{Pinning, Proxy};

use crate::context::Context;
use crate::operator::Request;
use crate::{args, units};

const PINNINGS: &[(&str, Pinning, &str)] = &[
    ("enforce", Pinning::Enforce, "Withhold it until it is approved"),
    ("warn", Pinning::Warn, "Pass it, with a notice"),
];

#[derive(Subcommand)]
pub(crate) enum ProxyCommand {
    /// Stand between an MCP client and a server: clean what it sends, and pin its tools
    Proxy(ProxyArgs),
    /// Show the tools that wait for approval (operator only)
    Review {
        /// Only those of this server
        name: Option<String>,
    },
    /// Trust the tools that `review` has shown (operator only)
    Approve {
        /// The server's name
        name: String,
        /// Only this tool
        tool: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct ProxyArgs {
    /// The name to keep this server's pins under
    #[arg(long, value_parser = name)]
    name: String,
    /// What to do with a clean tool that has changed
    #[arg(long, value_name = "POLICY", default_value = "enforce", value_parser = args::choice(PINNINGS), ignore_case = true)]
    pin: Pinning,
    /// Mask this variable's value too, whatever its name
    #[arg(long, value_name = "NAME")]
    secret_env: Vec<String>,
    /// How long a request may go without an answer or progress, or `none`
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = units::time_limit)]
    timeout: units::Limit<Duration>,
    /// The server's program and arguments
    #[arg(last = true, required = true)]
    server: Vec<OsString>,
}

/// The name appears in commands that we suggest, so it must need no quoting.
fn name(text: &str) -> Result<String, &'static str> {
    let plain = text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    (plain && text.len() <= 64 && text.starts_with(char::is_alphanumeric))
        .then(|| text.to_owned())
        .ok_or("expected a short name of letters and digits, with `.`, `_` or `-` between them")
}

pub(crate) fn run(command: ProxyCommand, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        ProxyCommand::Proxy(args) => proxy(args, context),
        ProxyCommand::Review { name } => review(name.as_deref(), context),
        ProxyCommand::Approve { name, tool } => approve(&name, tool.as_deref(), context),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn proxy(args: ProxyArgs, context: &Context) -> anyhow::Result<()> {
    let (program, rest) = args.server.split_first().context("give the server after `--`")?;
    let mut server = Command::new(program);
    server.args(rest);
    let mut proxy = Proxy::new(args.name);
    (proxy.pinning, proxy.timeout, proxy.store) = (args.pin, args.timeout.0, context.store.clone());
    (proxy.redactor, proxy.scanner) = (context.redactor(&args.secret_env), context.scanner.clone());
    Ok(proxy.run(server)?)
}

fn review(name: Option<&str>, context: &Context) -> anyhow::Result<()> {
    let whose = name.map_or("every MCP server".into(), |name| format!("MCP server {name}"));
    let request = Request::new(format!("show the withheld tools of {whose}"), None)?;
    let store = context.store.open()?;
    let pins = store.waiting_pins(name)?;
    if pins.is_empty() {
        return Ok(context.output.text("no tool waits for approval\n")?);
    }
    request.confirm(&store)?;
    for pin in &pins {
        context.output.text(difference(pin))?;
        if !store.mark_pin_reviewed(pin)? {
            context.output.notice("that tool has just changed again; review it once more");
        }
    }
    Ok(())
}

/// The new definition in full, with `+` on what is new, after the lines that have gone.
fn difference(pin: &Pin) -> String {
    let (old, new) = (lines(pin.trusted.as_ref()), lines(pin.waiting.as_ref()));
    let state = if pin.trusted.is_some() { "changed" } else { "never trusted" };
    let mut text = format!("{} / {}: {state}\n", one_line(&pin.server), one_line(&pin.tool));
    for rule in pin.waiting.iter().flat_map(|definition| &definition.suspect) {
        text += &format!("  high finding: {}\n", one_line(rule));
    }
    if old == new {
        text += "  the change is in text that cleaning removes or masks\n";
    }
    let (in_old, in_new): (HashSet<_>, HashSet<_>) = (old.iter().collect(), new.iter().collect());
    let gone = old.iter().filter(|line| !in_new.contains(line)).map(|line| ('-', line));
    let now = new.iter().map(|line| (if in_old.contains(line) { ' ' } else { '+' }, line));
    text.extend(gone.chain(now).map(|(sign, line)| format!("{sign} {}\n", one_line(line))));
    text
}

/// One line for each value, with its path, so that a value that has moved shows as changed.
fn lines(definition: Option<&ToolDefinition>) -> Vec<String> {
    fn walk(path: &str, value: &serde_json::Value, lines: &mut Vec<String>) {
        match value.as_object().filter(|members| !members.is_empty() && path.len() < 200) {
            Some(members) => members.iter().for_each(|(key, value)| {
                walk(&format!("{path}.{}", key.escape_debug()), value, lines);
            }),
            None => lines.push(format!("{path}: {value}")),
        }
    }
    let mut lines = Vec::new();
    if let Some(definition) = definition {
        match serde_json::from_str(&definition.json) {
            Ok(value) => walk("", &value, &mut lines),
            Err(_) => lines.push(definition.json.clone()),
        }
    }
    lines
}

fn approve(name: &str, tool: Option<&str>, context: &Context) -> anyhow::Result<()> {
    // Refuses a child before it learns anything.
    Request::new(String::new(), None)?;
    let store = context.store.open()?;
    let mut pins = store.waiting_pins(Some(name))?;
    pins.retain(|pin| tool.is_none_or(|tool| pin.tool == tool));
    ensure!(!pins.is_empty(), "no such tool of `{name}` waits for approval");
    ensure!(
        pins.iter().all(|pin| pin.reviewed),
        "a definition has not been shown yet; run `ttyward mcp review {name}` first"
    );
    let described = pins.iter().filter_map(|pin| {
        Some(format!("{:?} (sha256 {:.12})", pin.tool, pin.waiting.as_ref()?.digest))
    });
    let action = format!("trust {} of MCP server {name}", Vec::from_iter(described).join(", "));
    Request::new(action, None)?.ruling(Verdict::Approve).confirm(&store)?;
    for pin in &pins {
        ensure!(store.approve_pin(pin)?, "a tool changed again; run `ttyward mcp review {name}`");
        context.output.text(format!("approved {} / {}\n", one_line(name), one_line(&pin.tool)))?;
    }
    Ok(())
}
