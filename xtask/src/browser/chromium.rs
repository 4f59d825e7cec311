//! One tab of headless Chromium, driven by the DevTools protocol over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use serde_json::{Value, json};

use crate::product::Sandbox;

const DEADLINE: Duration = Duration::from_secs(60);
const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // Even a page that fails the check must reach no host.
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

pub(super) struct Chromium {
    child: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    sent: u64,
    /// What has happened since the page was opened.
    pub(super) events: Vec<Value>,
    home: Sandbox,
}

impl Chromium {
    pub(super) fn start() -> Result<Self> {
        let home = Sandbox::new()?;
        let mut command = home.command("sh");
        // The protocol uses descriptors 3 and 4, which only a shell can set without `unsafe`.
        command.args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        command.arg(env::var_os("CHROMIUM").unwrap_or_else(|| "chromium".into())).args(FLAGS);
        command.arg(format!("--user-data-dir={}", home.work().display()));
        // Chromium refuses to start its sandbox as root.
        command.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let pipe = BufReader::new(child.stdout.take().context("no pipe")?);
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let messages =
                pipe.split(0).map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok());
            messages.map(|message| sender.send(message)).all(|sent| sent.is_ok())
        });
        let mut tab = Self { child, messages, session: None, sent: 0, events: Vec::new(), home };
        let target = tab
            .call("Target.createTarget", json!({"url": "about:blank"}))
            .context("cannot start `chromium`; install it, or name another in CHROMIUM")?;
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        tab.session = Some(tab.call("Target.attachToTarget", attach)?["sessionId"].take());
        for domain in ["Page", "Network", "Log"] {
            tab.call(&format!("{domain}.enable"), json!({}))?;
        }
        Ok(tab)
    }

    /// Opens `page` from a file, as its reader would.
    pub(super) fn open(&mut self, page: &[u8]) -> Result<()> {
        let path = self.home.work().join(format!("page-{}.html", self.sent));
        fs::write(&path, page)?;
        self.events.clear();
        self.call("Page.navigate", json!({"url": format!("file://{}", path.display())}))?;
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            self.events
                .push(self.messages.recv_timeout(DEADLINE).context("the page did not load")?);
        }
        Ok(())
    }

    pub(super) fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let mut reply = self
            .call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))?;
        ensure!(
            reply["exceptionDetails"].is_null(),
            "{expression}: {}",
            reply["result"]["description"]
        );
        Ok(reply["result"]["value"].take())
    }

    pub(super) fn emulate(&mut self, width: u32, scheme: &str) -> Result<()> {
        let screen =
            json!({"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen)?;
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", media).map(drop)
    }

    pub(super) fn screenshot(&mut self, path: &Path) -> Result<()> {
        let reply = self.call("Page.captureScreenshot", json!({"captureBeyondViewport": true}))?;
        let data = reply["data"].as_str().context("no picture")?;
        Ok(fs::write(path, base64::engine::general_purpose::STANDARD.decode(data)?)?)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.sent += 1;
        let mut request = json!({"id": self.sent, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.child
            .stdin
            .as_mut()
            .context("no pipe")?
            .write_all(format!("{request}\0").as_bytes())?;
        loop {
            let mut message = self.messages.recv_timeout(DEADLINE).context(method.to_owned())?;
            if message["id"] == self.sent {
                ensure!(message["error"].is_null(), "{method}: {}", message["error"]);
                return Ok(message["result"].take());
            }
            self.events.push(message);
        }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // A clean exit lets its helper processes leave the profile before that is removed.
        self.session = None;
        _ = self.call("Browser.close", json!({}));
        while self.messages.recv_timeout(Duration::from_secs(5)).is_ok() {}
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
