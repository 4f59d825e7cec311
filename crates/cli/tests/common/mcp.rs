//! A client of `mcp serve`, over its real stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::Home;

pub(crate) struct Client {
    pub(crate) server: Child,
    replies: BufReader<ChildStdout>,
    pub(crate) id: u64,
}

impl Client {
    pub(crate) fn new(home: &Home, flags: &[&str]) -> Self {
        Self::of(&mut home.command(&[&["mcp", "serve"], flags].concat()))
    }

    pub(crate) fn of(server: &mut Command) -> Self {
        let mut server = server.stdin(Stdio::piped()).spawn().unwrap();
        let mut client =
            Self { replies: BufReader::new(server.stdout.take().unwrap()), server, id: 0 };
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        client.receive();
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub(crate) fn write(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) {
        self.id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params}));
    }

    pub(crate) fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub(crate) fn try_call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let result = &self.receive()["result"];
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.stdin.take();
        self.server.wait().unwrap();
    }
}

/// The id of the run or terminal that a reply opens with.
pub(crate) fn id_in(text: &str) -> String {
    text.split([' ', ':']).nth(1).unwrap().to_owned()
}
