//! A child process that trades lines of JSON, and the MCP handshake on top of that.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::report::excerpt;

const REPLY_DEADLINE: Duration = Duration::from_secs(40);
const EXIT_DEADLINE: Duration = Duration::from_secs(10);

pub(crate) struct Peer {
    child: Child,
    lines: Receiver<io::Result<String>>,
    stderr: NamedTempFile,
    last_id: u64,
}

impl Peer {
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        let stderr = NamedTempFile::new()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.reopen()?);
        let mut child = command.process_group(0).spawn().context("cannot start the peer")?;
        let stdout = BufReader::new(child.stdout.take().context("no stdout pipe")?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line)));
        Ok(Self { child, lines, stderr, last_id: 0 })
    }

    /// Starts an MCP server and shakes hands with it.
    pub(crate) fn mcp(command: &mut Command) -> Result<Self> {
        let mut peer = Self::start(command)?;
        let hello = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "xtask", "version": "1"},
        });
        peer.request("initialize", &hello)?;
        peer.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(peer)
    }

    /// The result of a JSON-RPC request, which must be the next message.
    pub(crate) fn request(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        let mut reply = self.receive()?;
        let succeeded = reply["id"] == id && reply["result"].is_object();
        ensure!(succeeded, "{method} gave {}", excerpt(&reply.to_string()));
        Ok(reply["result"].take())
    }

    pub(crate) fn send(&mut self, message: &Value) -> Result<()> {
        let stdin = self.child.stdin.as_mut().context("stdin is closed")?;
        stdin.write_all(format!("{message}\n").as_bytes()).with_context(|| self.last_words())
    }

    pub(crate) fn receive(&mut self) -> Result<Value> {
        let line = self.lines.recv_timeout(REPLY_DEADLINE).with_context(|| self.last_words())??;
        serde_json::from_str(&line).with_context(|| format!("not JSON: {}", excerpt(&line)))
    }

    pub(crate) fn stderr(&self) -> Vec<u8> {
        fs::read(self.stderr.path()).unwrap_or_default()
    }

    /// Closes stdin, which must end the peer, and returns its exit code.
    pub(crate) fn finish(&mut self) -> Result<i32> {
        drop(self.child.stdin.take());
        let ended = eventually(EXIT_DEADLINE, || !matches!(self.child.try_wait(), Ok(None)));
        ensure!(ended, "still running {EXIT_DEADLINE:?} after stdin closed");
        let status = self.child.wait()?;
        status.code().with_context(|| format!("ended with {status}"))
    }

    fn last_words(&self) -> String {
        let stderr = self.stderr();
        let tail = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(600)..]);
        format!("no reply, and stderr ends with {tail:?}")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Until the child is reaped, its id cannot have passed to another group.
        if self.finish().is_err()
            && let (Ok(None), Ok(id)) = (self.child.try_wait(), self.child.id().try_into())
        {
            let _ = killpg(Pid::from_raw(id), Signal::SIGKILL);
            let _ = self.child.wait();
        }
    }
}

/// Whether `condition` comes true within `limit`.
pub(crate) fn eventually(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > limit {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}

/// The text of a successful result of one of ttyward's tools.
pub(crate) fn tool_text(result: &Value) -> Result<String> {
    let quoted = || excerpt(&result["content"].to_string());
    ensure!(result["isError"] != true, "the tool failed: {}", quoted());
    // Some clients would show the model that in place of the text.
    ensure!(result["structuredContent"].is_null(), "the result has structuredContent");
    ensure!(result["content"][1].is_null(), "more than one block: {}", quoted());
    Ok(result["content"][0]["text"].as_str().with_context(quoted)?.into())
}
