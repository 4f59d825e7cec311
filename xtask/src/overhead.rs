//! Measures what the wrapper, a hook and the MCP proxy add to each tool call.

use std::env;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::peer::{Peer, tool_text};
use crate::product::{Output, Product, Sandbox};
use crate::report::{Tally, print_table};

const HOOK_ROUNDS: usize = 200;
const HOOK_BOUND_RATIO: f64 = 10.0;
const WRAPPER_BOUND_MS: f64 = 15.0;
const PROXY_ROUNDS: usize = 2000;
const PROXY_BOUND_MS: f64 = 1.0;
const OUTPUT_BYTES: usize = 4096;
const ANSWER: &str = "The sum of 2 and 3 is 5.";

pub(crate) fn run(product: &Product) -> Result<bool> {
    let mut tally = Tally::default();
    let mut rows =
        vec![["case", "baseline", "ttyward", "cost", "bound", ""].map(String::from).into()];
    let mut report = |name: &str, [baseline, ours]: [f64; 2], cost: f64, bound: f64, unit: &str| {
        let verdict = (|| {
            ensure!(cost < bound, "{cost:.2}{unit} reaches the bound of {bound}{unit}");
            Ok(())
        })();
        rows.push(vec![
            name.into(),
            format!("{baseline:.3} ms"),
            format!("{ours:.3} ms"),
            format!("{cost:.2}{unit}"),
            format!("{bound}{unit}"),
            tally.record(name, verdict),
        ]);
    };
    for (name, line) in
        [("wrapper, one line", "echo hi"), ("wrapper, 200 lines", "seq -f 'line %g' 200")]
    {
        let times @ [baseline, ours] = wrapper(product, line)?;
        report(name, times, ours - baseline, WRAPPER_BOUND_MS, " ms");
    }
    let times @ [baseline, ours] = hook(product)?;
    report("hook", times, ours / baseline, HOOK_BOUND_RATIO, "x");
    let times @ [baseline, ours] = guard(product)?;
    report("guard", times, ours / baseline, HOOK_BOUND_RATIO, "x");
    let times @ [baseline, ours] = proxy(product)?;
    report("proxy", times, ours - baseline, PROXY_BOUND_MS, " ms");
    print_table(&rows);
    Ok(tally.finish())
}

/// A command as Claude Code starts it, with and without the script of `setup`. The run is stored.
fn wrapper(product: &Product, line: &str) -> Result<[f64; 2]> {
    let sandbox = Sandbox::new()?;
    let setup = Output::of(sandbox.command(product.path()).args(["setup", "claude", "--project"]))?;
    ensure!(setup.code == 0, "{}", setup.summary());
    let settings = File::open(sandbox.work().join(".claude/settings.local.json"))?;
    let settings: Value = serde_json::from_reader(settings)?;
    let prefix =
        settings["env"]["CLAUDE_CODE_SHELL_PREFIX"].as_str().context("no wrapper is set")?;
    let script = format!("true && eval \"{line}\" < /dev/null && pwd -P >| /dev/null");
    let times = medians(HOOK_ROUNDS, |_| {
        let (plain, baseline) = timed(|| sandbox.command("bash").args(["-c", &script]).output());
        let (wrapped, ours) = timed(|| sandbox.command(prefix).arg(&script).output());
        ensure!(plain? == wrapped?, "the wrapper changed the output");
        Ok([baseline, ours])
    })?;
    let stored = Output::of(sandbox.command(product.path()).args(["show", "last", "--json"]))?;
    ensure!(stored.json()?["command"]["argv"][0] == line, "the command was not wrapped");
    Ok(times)
}

fn hook(product: &Product) -> Result<[f64; 2]> {
    let sandbox = Sandbox::new()?;
    let lines = (0..).map(|i| format!("test parser::tests::reads_record_{i} ... ok\n"));
    let clean: String =
        lines.flat_map(String::into_bytes).map(char::from).take(OUTPUT_BYTES).collect();
    let hook_on = |output: &str, round: usize| -> Result<Command> {
        let payload = json!({
            "session_id": "bench",
            "cwd": sandbox.work(),
            "hook_event_name": "PostToolUse",
            "tool_name": "Bash",
            "tool_use_id": format!("call_{round}"),
            "tool_input": {"command": "cargo test"},
            "tool_response": {"stdout": output, "stderr": "", "interrupted": false, "isImage": false},
        });
        let mut command = sandbox.command(product.path());
        let input = File::open(sandbox.input(payload.to_string().as_bytes())?)?;
        command.args(["hook", "run", "claude"]).stdin(input);
        Ok(command)
    };
    // A hook that ignored this payload would be fast and silent too.
    let reply = hook_on("a \x1b[8mMARKER\x1b[0m\n", HOOK_ROUNDS)?.output()?.stdout;
    let replaces = String::from_utf8_lossy(&reply).contains("updatedToolOutput");
    ensure!(replaces, "the hook does not act on the payload");

    medians(HOOK_ROUNDS, |round| {
        let baseline = silent(sandbox.command("timeout").args(["9", "true"]))?;
        Ok([baseline, silent(&mut hook_on(&clean, round)?)?])
    })
}

/// A call that is judged and let through, in a session that has read 1,000 pages of 500 new words.
fn guard(product: &Product) -> Result<[f64; 2]> {
    let sandbox = Sandbox::new()?;
    let hook = |payload| crate::guard::call_hook(product, &sandbox, payload);
    for page in 0..1000 {
        let text: String = (0..500).map(|word| format!("p{page}w{word} ")).collect();
        hook(json!({"hook_event_name": "PostToolUse", "tool_name": "WebFetch", "tool_response": text}))?.output()?;
    }
    let install = |package: &str| {
        let input = json!({"command": format!("npm install {package}")});
        hook(json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input}))
    };
    ensure!(
        !install("p1w1")?.output()?.stdout.is_empty(),
        "the guard has forgotten the first page"
    );
    medians(HOOK_ROUNDS, |_| {
        Ok([
            silent(sandbox.command("timeout").args(["9", "true"]))?,
            silent(&mut install("unseen")?)?,
        ])
    })
}

/// Waits without polling, which would cost as much as the command.
fn silent(command: &mut Command) -> Result<f64> {
    let (output, time) = timed(|| command.output());
    let output = output?;
    let is_silent = output.stdout.is_empty() && output.stderr.is_empty();
    ensure!(output.status.success() && is_silent, "{command:?} gave {output:?}");
    Ok(time)
}

fn proxy(product: &Product) -> Result<[f64; 2]> {
    let sandbox = Sandbox::new()?;
    let server = env::current_exe()?;
    let mut direct = Peer::mcp(sandbox.command(&server).arg("small-server"))?;
    let mut command = sandbox.command(product.path());
    command.args(["mcp", "proxy", "--name", "small", "--"]).arg(&server).arg("small-server");
    let mut proxied = Peer::mcp(&mut command)?;
    proxied.request("tools/list", &json!({}))?;

    let params = json!({"name": "add", "arguments": {"a": 2, "b": 3}});
    let call = |peer: &mut Peer| {
        let (result, time) = timed(|| peer.request("tools/call", &params));
        ensure!(tool_text(&result?)? == ANSWER, "the answer changed");
        Ok(time)
    };
    medians(PROXY_ROUNDS, |_| Ok([call(&mut direct)?, call(&mut proxied)?]))
}

/// An MCP server that does next to nothing, so that the proxy's share stands out.
pub(crate) fn small_server() -> Result<bool> {
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let result = match request["method"].as_str() {
            Some("initialize") => json!({
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "small", "version": "1"},
            }),
            Some("tools/list") => {
                json!({"tools": [{"name": "add", "inputSchema": {"type": "object"}}]})
            }
            Some("tools/call") => json!({"content": [{"type": "text", "text": ANSWER}]}),
            _ => continue,
        };
        let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        io::stdout().write_all(format!("{reply}\n").as_bytes())?;
    }
    Ok(true)
}

/// Each round times both sides, so that a change in load falls on both.
pub(crate) fn medians(
    rounds: usize,
    round: impl FnMut(usize) -> Result<[f64; 2]>,
) -> Result<[f64; 2]> {
    let samples = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|side| {
        let mut times: Vec<_> = samples.iter().map(|sample| sample[side]).collect();
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    }))
}

/// The outcome of `work`, and its time in milliseconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64() * 1000.0)
}
