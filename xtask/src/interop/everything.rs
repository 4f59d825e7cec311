//! The reference server must look the same with and without the proxy.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Record;
use super::client::{Session, Setup, is_error};
use crate::report::same_text;

const SERVER: &str = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";

pub(super) fn check(setup: &Setup, record: Record) -> Result<()> {
    let server = ["node".into(), setup.tools.path(SERVER).into(), "stdio".into()];
    let direct = &mut setup.connect(&server)?;
    let proxied = &mut setup.connect_through_proxy(&server)?;
    record("greeting", same_text(&direct.greeting.to_string(), &proxied.greeting.to_string()));

    let mut compare = |name: &str, method: &str, params: Value, fails: bool| {
        record(name, same_reply(direct, proxied, method, &params, fails));
    };
    for method in ["tools/list", "resources/list", "prompts/list"] {
        compare(method, method, json!({}), false);
    }
    // Only tools that stay off the network and give the same answer each time.
    for (tool, arguments) in [
        ("echo", json!({"message": "naïve 語 👩‍💻 \"quoted\"\n\ttabbed ⟦bracketed⟧"})),
        ("get-sum", json!({"a": 0.1, "b": 1e21})),
        ("get-tiny-image", json!({})),
        ("get-annotated-message", json!({"messageType": "error", "includeImage": true})),
        ("get-resource-links", json!({"count": 3})),
        ("get-structured-content", json!({"location": "Chicago"})),
    ] {
        compare(tool, "tools/call", json!({"name": tool, "arguments": arguments}), false);
    }
    let prompt = json!({"name": "args-prompt", "arguments": {"city": "Zürich"}});
    compare("prompt", "prompts/get", prompt, false);
    let document = json!({"uri": "demo://resource/static/document/architecture.md"});
    compare("resource", "resources/read", document, false);
    compare("tool-error", "tools/call", json!({"name": "get-sum", "arguments": {}}), true);
    compare("protocol-error", "resources/read", json!({"uri": "demo://absent"}), true);
    record("progress", progress(proxied));
    Ok(())
}

pub(super) fn same_reply(
    direct: &mut Session,
    proxied: &mut Session,
    method: &str,
    params: &Value,
    fails: bool,
) -> Result<()> {
    let expected = direct.ask(method, params)?;
    // Two equal errors would otherwise pass for any request.
    ensure!(is_error(&expected) == fails, "without the proxy: {:?}", expected.to_string());
    same_text(&expected.to_string(), &proxied.ask(method, params)?.to_string())
}

fn progress(proxied: &mut Session) -> Result<()> {
    let arguments = json!({"duration": 0.9, "steps": 3});
    let reply = proxied.call("trigger-long-running-operation", &arguments)?;
    // The last step races with the result, with or without a proxy.
    let steps = &reply["progress"];
    ensure!(steps[0].as_f64() == Some(1.0) && steps[1].as_f64() == Some(2.0), "it was {steps}");
    Ok(())
}
