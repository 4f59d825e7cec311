//! One job, driven through the MCP tools or through `ttyward terminal`, so that a test is written once.

use serde_json::{Value, json};

use super::Home;
use super::mcp::{Client, id_in};

pub(crate) struct Job<'a> {
    home: &'a Home,
    client: Option<Client>,
    pub(crate) id: String,
    /// Every reply so far.
    pub(crate) given: String,
}

/// Runs `test` on a job of each kind, in a home that `prepare` has filled.
pub(crate) fn both_ways(prepare: impl Fn(&Home), line: &str, test: impl Fn(&Home, &mut Job<'_>)) {
    for over_mcp in [true, false] {
        let home = Home::new();
        prepare(&home);
        let mut client = over_mcp.then(|| Client::new(&home, &[]));
        let given = match &mut client {
            Some(client) => client.call("terminal_start", json!({"command": line})),
            None => home.ttyward(&["terminal", "start", "-c", line]).stdout,
        };
        eprintln!("over MCP: {over_mcp}");
        test(&home, &mut Job { home: &home, client, id: id_in(&given), given });
    }
}

impl Job<'_> {
    /// Calls a tool, or the command of the same name with a flag for each argument.
    #[track_caller]
    pub(crate) fn call(&mut self, name: &str, mut arguments: Value) -> String {
        let reply = if let Some(client) = &mut self.client {
            let (tool, key) = if name == "show" {
                (name.into(), "run")
            } else {
                (format!("terminal_{name}"), "terminal")
            };
            arguments[key] = json!(self.id);
            client.call(&tool, arguments)
        } else {
            let mut command = self.home.command(if name == "show" { &[] } else { &["terminal"] });
            command.args([name, &self.id]);
            for (key, value) in arguments.as_object().unwrap() {
                match (&**key, value) {
                    ("text", Value::String(text)) if name == "send" => command.arg(text),
                    (_, Value::String(text)) => command.arg(format!("--{key}={text}")),
                    (_, Value::Bool(_)) => command.arg(format!("--{key}")),
                    _ => command.arg(format!("--{key}={value}")),
                };
            }
            let printed = super::Printed::from(command.output().unwrap());
            assert_eq!(
                printed.code,
                Some(printed.stdout.contains("was not met").into()),
                "{printed:?}"
            );
            printed.stdout + &printed.stderr
        };
        self.given += &reply;
        reply
    }

    /// Waits for new text that matches, unless `reply` has it, and gives both replies.
    #[track_caller]
    pub(crate) fn and_then(&mut self, reply: &str, pattern: &str) -> String {
        if regex::Regex::new(&format!("(?m){pattern}")).unwrap().is_match(reply) {
            return reply.to_owned();
        }
        let more = self.call("wait", json!({"new": true, "pattern": pattern, "timeout": 60}));
        assert!(more.contains("the wait was met"), "{pattern}: {}", self.given);
        format!("{reply}{more}")
    }

    #[track_caller]
    pub(crate) fn first(&mut self, pattern: &str) -> String {
        self.and_then(&self.given.clone(), pattern)
    }

    #[track_caller]
    pub(crate) fn send(&mut self, text: &str, pattern: &str) -> String {
        let reply = self.call("send", json!({"new": true, "text": text}));
        self.and_then(&reply, pattern)
    }

    /// Whether what has come by now matches.
    pub(crate) fn is_met(&mut self, text: &str) -> bool {
        self.call("wait", json!({"new": true, "text": text, "timeout": 0})).contains("was met")
    }

    pub(crate) fn list(&mut self) -> String {
        match &mut self.client {
            Some(client) => client.call("terminal_list", json!({})),
            None => self.home.ttyward(&["terminal", "list"]).stdout,
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        if self.client.is_none() {
            self.home.ttyward(&["terminal", "stop", &self.id]);
        }
    }
}
