//! Carries messages both ways, and sees that each request gets one answer.

use std::collections::HashMap;
use std::io::{self, BufRead};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ttyward::json;
use ttyward_host::streams::BlockingStream;

use super::guard::Guard;
use super::wire::{self, Line};
use super::{Proxy, report};

pub(super) const MAX_PENDING: usize = 4096;
const MAX_ID: usize = 1024;
const MAX_FAULTS: usize = 100;
const INVALID_REQUEST: i32 = -32600;
const INTERNAL_ERROR: i32 = -32603;
const PARSE_ERROR: i32 = -32700;

struct Request {
    method: String,
    progress_token: Option<String>,
    heard: Instant,
}

#[derive(Default)]
struct Pending {
    requests: HashMap<String, Request>,
    /// Why the server is gone.
    down: Option<String>,
}

pub(super) struct Relay {
    guard: Mutex<Guard>,
    pending: Mutex<Pending>,
    /// Bytes that wait for the server to read them.
    queued: AtomicUsize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn to_client(line: String) {
    // A client that has gone closes our stdin too, which ends the proxy.
    let _whole_line = io::stdout().lock();
    _ = BlockingStream::stdout().and_then(|mut stdout| wire::write_line(&mut stdout, line));
}

impl Relay {
    pub(super) fn new(proxy: &Proxy) -> Self {
        Self { guard: Guard::new(proxy).into(), pending: Mutex::default(), queued: 0.into() }
    }

    /// Never waits for the server, so that it always sees the client leave.
    pub(super) fn read_client(&self, mut from: impl BufRead, server: &SyncSender<String>) {
        loop {
            match wire::read_line(&mut from) {
                Line::End => return,
                Line::TooLong => {
                    to_client(wire::error("null", INVALID_REQUEST, "the request is over 16 MiB"));
                    _ = from.skip_until(b'\n');
                }
                Line::Whole(line) if line.trim_ascii().is_empty() => {}
                Line::Whole(line) => match wire::parse(line) {
                    Some(line) => {
                        for message in wire::messages(&line) {
                            if let Err(Some(answer)) = self.send(message, server) {
                                to_client(answer);
                            }
                        }
                    }
                    None => to_client(wire::error("null", PARSE_ERROR, "this is not JSON-RPC")),
                },
            }
        }
    }

    /// The error is our own answer, if the message needs one.
    fn send(&self, message: &str, server: &SyncSender<String>) -> Result<(), Option<String>> {
        let method = json::get(message, &["method"]).and_then(json::string).unwrap_or_default();
        let id = json::get(message, &["id"]).filter(|_| !method.is_empty()).map(wire::identity);
        let fail = |code, why: &str| id.as_ref().map(|id| wire::error(id, code, why));
        if method == "tools/call"
            && let Some(reason) = lock(&self.guard).refusal(message)
        {
            return Err(id.map(|id| wire::refusal(&id, &reason)));
        }
        let mut pending = lock(&self.pending);
        if let Some(reason) = &pending.down {
            return Err(fail(INTERNAL_ERROR, reason));
        }
        if method == "notifications/cancelled"
            && let Some(cancelled) = json::get(message, &["params", "requestId"])
        {
            pending.requests.remove(&wire::identity(cancelled));
        }
        if let Some(id) = &id {
            if id.len().max(method.len()) > MAX_ID || pending.requests.contains_key(id) {
                return Err(fail(
                    INVALID_REQUEST,
                    "the id is in use, or it or the method is too long",
                ));
            } else if pending.requests.len() >= MAX_PENDING {
                return Err(fail(INTERNAL_ERROR, "too many requests are waiting for the server"));
            }
        }
        let backlog = self.queued.fetch_add(message.len(), Ordering::Relaxed);
        if backlog > wire::MAX_LINE || server.try_send(message.to_owned()).is_err() {
            self.queued.fetch_sub(message.len(), Ordering::Relaxed);
            return Err(fail(INTERNAL_ERROR, "the server is not reading its input"));
        }
        if let Some(id) = id {
            let token = json::get(message, &["params", "_meta", "progressToken"]);
            let progress_token = token.filter(|token| token.len() <= MAX_ID).map(wire::identity);
            pending.requests.insert(id, Request { method, progress_token, heard: Instant::now() });
        }
        Ok(())
    }

    pub(super) fn write_server(&self, mut to: impl io::Write, lines: Receiver<String>) {
        for line in lines {
            let len = line.len();
            // A server that is gone is reported with its exit status, which says more.
            _ = wire::write_line(&mut to, line);
            self.queued.fetch_sub(len, Ordering::Relaxed);
        }
    }

    /// Reads until the output ends, or gives the reason to stop the server.
    pub(super) fn read_server(&self, mut from: impl BufRead) -> Option<&'static str> {
        let mut faults = 0;
        while faults < MAX_FAULTS {
            let line = match wire::read_line(&mut from) {
                Line::End => return None,
                Line::TooLong => return Some("wrote a line of over 16 MiB, and was stopped"),
                Line::Whole(line) if line.trim_ascii().is_empty() => continue,
                Line::Whole(line) => wire::parse(line),
            };
            if line.is_some_and(|line| wire::messages(&line).all(|one| self.receive(one))) {
                faults = 0;
                continue;
            }
            let reason = "the server wrote a line that is not JSON-RPC; it may still have acted on the request";
            if faults == 0 {
                report(reason);
            }
            faults += 1;
            self.fail(reason, |_| true);
        }
        Some("kept writing lines that are not JSON-RPC, and was stopped")
    }

    /// It is false if this is no message, or one that clients could read in different ways.
    fn receive(&self, message: &str) -> bool {
        let [id, method, result, error] =
            ["id", "method", "result", "error"].map(|key| json::get(message, &[key]));
        if method.is_some() == result.or(error).is_some()
            || ["id", "result"].iter().any(|key| wire::repeats(message, key))
            || result.is_some_and(|result| wire::repeats(result, "tools"))
        {
            return false;
        }
        let id = id.filter(|id| method.is_none() && *id != "null").map(wire::identity);
        let mut answers = String::new();
        if let Some(id) = &id {
            // A late or stray answer is dropped: a lax client might match it to a list of tools.
            let Some(request) = lock(&self.pending).requests.remove(id) else { return true };
            answers = request.method;
        } else if result.is_some() {
            return false;
        } else if let Some(token) = json::get(message, &["params", "progressToken"]) {
            let token = Some(wire::identity(token));
            let mut pending = lock(&self.pending);
            let alive = pending.requests.values_mut().filter(|one| one.progress_token == token);
            alive.for_each(|request| request.heard = Instant::now());
        }
        let passed = lock(&self.guard).pass(message, &answers);
        match (passed, id) {
            (Ok(line), _) => to_client(line),
            (Err(error), Some(id)) => {
                let reason = format!("the server's answer was withheld: {error}");
                to_client(wire::error(&id, INTERNAL_ERROR, &reason));
            }
            (Err(error), None) => report(&format!("a server's message was withheld: {error}")),
        }
        true
    }

    /// Fails and cancels the requests that have been silent for `timeout`.
    pub(super) fn expire(&self, timeout: Duration, server: &SyncSender<String>) {
        let reason = format!("the server did not answer within {timeout:?}");
        // A subscription stays open for as long as the client wants it.
        let late =
            |one: &Request| one.heard.elapsed() >= timeout && one.method != "subscriptions/listen";
        for id in self.fail(&reason, late) {
            let cancel = format!(
                r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#
            );
            _ = self.send(&cancel, server);
        }
    }

    /// Fails every request, now and from now on.
    pub(super) fn close(&self, reason: &str) {
        lock(&self.pending).down = Some(reason.to_owned());
        self.fail(reason, |_| true);
    }

    fn fail(&self, reason: &str, which: impl Fn(&Request) -> bool) -> Vec<String> {
        let failed: Vec<_> = lock(&self.pending)
            .requests
            .extract_if(|_, one| which(one))
            .map(|(id, _)| id)
            .collect();
        for id in &failed {
            to_client(wire::error(id, INTERNAL_ERROR, reason));
        }
        failed
    }
}
