//! Speaks to a server through an official client, so that each check is written once.
//!
//! A driver in `xtask/interop` connects and prints `{version, instructions}`. It then answers each
//! line `{method, params, cancel_on?}` with `{result, progress}`, `{error}` or `{cancelled}`.
//! `cancel_on` names a file: the request is cancelled once that exists.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::tools::Tools;
use crate::inert::{self, Alphabet};
use crate::peer::{Peer, tool_text};
use crate::product::{Product, Sandbox};

pub(super) struct Client {
    pub(super) name: &'static str,
    is_python: bool,
    /// `auto` tries discovery first, and falls back to the handshake.
    mode: &'static str,
    version: &'static str,
}

pub(super) const CLIENTS: [Client; 4] = [
    Client { name: "python-handshake", is_python: true, mode: "legacy", version: "2025-11-25" },
    Client { name: "python-2026", is_python: true, mode: "auto", version: "2026-07-28" },
    Client { name: "node-handshake", is_python: false, mode: "legacy", version: "2025-11-25" },
    Client { name: "node-2026", is_python: false, mode: "auto", version: "2026-07-28" },
];

pub(super) struct Setup<'a> {
    pub(super) product: &'a Product,
    pub(super) tools: &'a Tools,
    pub(super) client: &'a Client,
}

pub(super) struct Session {
    // Dropped first, so that the server ends before its folders go.
    pub(super) peer: Peer,
    pub(super) sandbox: Sandbox,
    pub(super) greeting: Value,
}

impl Setup<'_> {
    pub(super) fn connect(&self, server: &[OsString]) -> Result<Session> {
        let sandbox = Sandbox::new()?;
        let (program, driver) = if self.client.is_python {
            (self.tools.python(), "src/driver.py")
        } else {
            ("node".into(), "out/driver.mjs")
        };
        let mut command = sandbox.command(program);
        command.arg(self.tools.path(driver)).arg(self.client.mode).args(server);
        let mut peer = Peer::start(&mut command)?;
        let greeting = peer.receive()?;
        Ok(Session { peer, sandbox, greeting })
    }

    pub(super) fn connect_through_proxy(&self, server: &[OsString]) -> Result<Session> {
        self.connect(&[&self.ttyward("mcp proxy --name upstream --"), server].concat())
    }

    pub(super) fn ttyward(&self, arguments: &str) -> Vec<OsString> {
        let program = self.product.path().into();
        [program].into_iter().chain(arguments.split(' ').map(OsString::from)).collect()
    }

    /// Without this, a silent fallback would test one era twice.
    pub(super) fn check_era(&self, session: &Session) -> Result<()> {
        let agreed = &session.greeting["version"];
        ensure!(agreed == self.client.version, "the version is {agreed}");
        Ok(())
    }
}

impl Session {
    pub(super) fn exchange(&mut self, request: &Value) -> Result<Value> {
        self.peer.send(request)?;
        self.peer.receive()
    }

    pub(super) fn ask(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.exchange(&json!({"method": method, "params": params}))
    }

    pub(super) fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value> {
        self.ask("tools/call", &json!({"name": tool, "arguments": arguments}))
    }

    /// The text that one of ttyward's tools gives, which must be inert.
    pub(super) fn text(&mut self, tool: &str, arguments: &Value) -> Result<String> {
        let reply = self.call(tool, arguments)?;
        ensure!(reply["error"].is_null(), "{tool} gave {:?}", reply["error"]);
        let text = tool_text(&reply["result"])?;
        inert::check(text.as_bytes(), Alphabet::Text)?;
        Ok(text)
    }

    pub(super) fn tool_names(&mut self) -> Result<Vec<String>> {
        let reply = self.ask("tools/list", &json!({}))?;
        ensure!(reply["error"].is_null(), "tools/list gave {:?}", reply["error"]);
        let tools = reply["result"]["tools"].as_array().into_iter().flatten();
        Ok(tools.filter_map(|tool| tool["name"].as_str().map(String::from)).collect())
    }
}

/// Whether the client saw an error, of the protocol or of the tool.
pub(super) fn is_error(reply: &Value) -> bool {
    reply["error"].is_string() || reply["result"]["isError"] == true
}
