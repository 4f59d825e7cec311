//! Carries messages both ways, and sees that each request gets one answer.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ttyward::guard::Call;
use ttyward::{Budget, Clean, Options, View, json};

use super::content::Content;
use super::{Proxy, report, report_inert};
use crate::provenance::{Held, Provenance};
use crate::wire::{self, INTERNAL_ERROR, INVALID_REQUEST, Line, PARSE_ERROR, to_client};

pub(super) const MAX_PENDING: usize = 4096;
const MAX_ID: usize = 1024;
/// How many stray lines in a row are logged, and how many show that no message will ever come.
const MOST_LOGGED: usize = 100;
const MOST_STRAY: usize = 100_000;
/// These stay open for as long as the client wants, or as a task takes.
const LONG_LIVED: [&str; 2] = ["subscriptions/listen", "tasks/result"];
/// A client may ask a person before it answers these.
const FOR_A_PERSON: [&str; 2] = ["elicitation/create", "sampling/createMessage"];

struct Request {
    method: String,
    progress_token: Option<String>,
    heard: Instant,
    is_first_page: bool,
    /// For the guard, if it is on.
    call: Option<Call>,
}

#[derive(Default)]
struct Pending {
    requests: HashMap<String, Request>,
    /// The server's requests that are waiting for a person.
    questions: HashSet<String>,
    /// Why the server is gone.
    down: Option<String>,
}

impl Pending {
    /// The time that the client took is not the server's.
    fn end_question(&mut self, id: &str) {
        if self.questions.remove(&wire::identity(id)) {
            self.requests.values_mut().for_each(|request| request.heard = Instant::now());
        }
    }
}

pub(super) struct Relay {
    content: Mutex<Content>,
    pending: Mutex<Pending>,
    /// Bytes that wait for the server to read them.
    queued: AtomicUsize,
    has_heard_client: AtomicBool,
    stray_cleaner: Clean,
    provenance: Provenance,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Relay {
    pub(super) fn new(proxy: &Proxy) -> Self {
        let stray_cleaner = Clean::new(Options::new(View::Line)).redact(proxy.redactor.clone());
        Self {
            content: Content::new(proxy).into(),
            pending: Mutex::default(),
            queued: 0.into(),
            provenance: Provenance::new(proxy.guard, &proxy.store, &proxy.redactor),
            has_heard_client: false.into(),
            stray_cleaner: stray_cleaner.budget(Budget::Bytes(1024)).digest(false),
        }
    }

    /// Whether a line of the client's has been passed on or answered.
    pub(super) fn has_heard_client(&self) -> bool {
        self.has_heard_client.load(Ordering::Relaxed)
    }

    /// Never waits for the server, so that it always sees the client leave.
    pub(super) fn read_client(&self, mut from: impl BufRead, server: &SyncSender<String>) {
        loop {
            match wire::read_line(&mut from) {
                Line::End => return,
                Line::TooLong(start) => {
                    let ends = wire::skip_rest(&start, &mut from).unwrap_or_default();
                    let id = json::get(&ends, &["id"]).unwrap_or("null");
                    let answer = wire::error(id, INVALID_REQUEST, "the message is over 16 MiB");
                    // If it answered the server, the error goes there in its place.
                    if lock(&self.pending).questions.contains(&wire::identity(id))
                        && json::get(&ends, &["method"]).is_none()
                    {
                        _ = self.send(&answer, server);
                    } else {
                        to_client(answer);
                    }
                }
                Line::Whole(line) if line.trim_ascii().is_empty() => {}
                Line::Whole(line) => match wire::parse(&line) {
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
            self.has_heard_client.store(true, Ordering::Relaxed);
        }
    }

    /// The error is our own answer, if the message needs one.
    fn send(&self, message: &str, server: &SyncSender<String>) -> Result<(), Option<String>> {
        let method = json::get(message, &["method"]).and_then(json::string).unwrap_or_default();
        let id = json::get(message, &["id"]).filter(|_| !method.is_empty()).map(wire::identity);
        let fail = |code, why: &str| id.as_ref().map(|id| wire::error(id, code, why));
        let is_judged = self.provenance.is_on() && method == "tools/call";
        let call = is_judged.then(|| lock(&self.content).call_in(message));
        match call
            .as_ref()
            .and_then(|(call, arguments)| self.provenance.judge(call, arguments, ".".as_ref()))
        {
            Some(Held::Denied(why)) => return Err(id.map(|id| wire::refusal(&id, &why))),
            Some(Held::Warned(why)) => lock(&self.content).tell(why),
            None => {}
        }
        let restored = lock(&self.content).restore(message);
        let message = restored.as_deref().unwrap_or(message);
        if method == "tools/call"
            && let Some(reason) = lock(&self.content).refusal(message)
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
        if let Some(answered) = json::get(message, &["id"]).filter(|_| method.is_empty()) {
            pending.end_question(answered);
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
            let cursor =
                json::get(message, &["params", "cursor"]).filter(|cursor| *cursor != "null");
            let is_first_page = method == "tools/list" && cursor.is_none();
            pending.requests.insert(
                id,
                Request {
                    method,
                    progress_token,
                    heard: Instant::now(),
                    is_first_page,
                    call: call.map(|(call, _)| call),
                },
            );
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
        let mut stray = 0;
        while stray < MOST_STRAY {
            let line = match wire::read_line(&mut from) {
                Line::End => return None,
                Line::TooLong(start) => {
                    let Some(ends) = wire::skip_rest(&start, &mut from) else {
                        return Some(
                            "wrote a line of over 16 MiB that had no end, and was stopped",
                        );
                    };
                    self.drop_message(
                        &ends,
                        "the server's message is over 16 MiB, and was dropped",
                    );
                    continue;
                }
                Line::Whole(line) if line.trim_ascii().is_empty() => continue,
                Line::Whole(line) => line,
            };
            let parsed = wire::parse(&line).unwrap_or_default();
            let received = wire::messages(&parsed)
                .filter(|one| is_message(one))
                .map(|one| self.receive(one))
                .count();
            stray = if received == 0 { stray + 1 } else { 0 };
            if (1..=MOST_LOGGED).contains(&stray) {
                let more = if stray == MOST_LOGGED { ", as are any that follow it" } else { "" };
                let text = self.stray_cleaner.bytes(line.trim_ascii_end()).stream.text;
                report_inert(&format!(
                    "a line that is not JSON-RPC was dropped{more}: {}",
                    text.replace('\n', " ")
                ));
            }
        }
        Some("kept writing lines that are not JSON-RPC, and was stopped")
    }

    /// Fails the one request that `message` may have answered.
    fn drop_message(&self, message: &str, why: &str) {
        report(why);
        let is_answer =
            json::get(message, &["method"]).is_none() || json::get(message, &["result"]).is_some();
        for id in json::members(message, "id").filter(|_| is_answer) {
            let id = wire::identity(&message[id]);
            if lock(&self.pending).requests.remove(&id).is_some() {
                to_client(wire::error(
                    &id,
                    INTERNAL_ERROR,
                    &format!("{why}; it may still have acted on the request"),
                ));
            }
        }
    }

    fn receive(&self, message: &str) {
        let [id, method, result, error] =
            ["id", "method", "result", "error"].map(|key| json::get(message, &[key]));
        let id = id.filter(|id| *id != "null").map(wire::identity);
        if method.is_some() && result.or(error).is_some()
            || ["id", "result"].iter().any(|key| wire::repeats(message, key))
            || result.is_some_and(|result| id.is_none() || wire::repeats(result, "tools"))
        {
            return self.drop_message(
                message,
                "the server's message could be read in two ways, and was dropped",
            );
        }
        let (mut answers, mut call) = (String::new(), None);
        if method.is_none()
            && let Some(id) = &id
        {
            // A late or stray answer is dropped: a lax client might match it to a list of tools.
            let Some(request) = lock(&self.pending).requests.remove(id) else { return };
            if request.is_first_page {
                lock(&self.content).begin_listing();
            }
            answers = request.method;
            call = request.call;
        }
        let passed = lock(&self.content).pass(message, &answers);
        let has_text =
            ["resources/read", "prompts/get", "tasks/get", "tasks/result"].contains(&&*answers);
        let call = call.or_else(|| {
            (has_text && self.provenance.is_on())
                .then(|| Call::new(&format!("mcp__{answers}"), ().into()))
        });
        if let (Some(call), Ok(passed)) = (call, &passed) {
            self.provenance.note_result(&call, &passed.parse().unwrap_or_default());
        }
        if let Some(method) = method.and_then(json::string).filter(|_| passed.is_ok()) {
            self.note_sign_of_life(message, &method, id.clone());
        }
        match (passed, id.filter(|_| method.is_none())) {
            (Ok(line), _) => to_client(line),
            (Err(error), Some(id)) => {
                let reason = format!("the server's answer was withheld: {error}");
                to_client(wire::error(&id, INTERNAL_ERROR, &reason));
            }
            (Err(error), None) => report(&format!("a server's message was withheld: {error}")),
        }
    }

    /// Takes note of a request or a notification of the server's.
    fn note_sign_of_life(&self, message: &str, method: &str, id: Option<String>) {
        let mut pending = lock(&self.pending);
        if let Some(id) =
            id.filter(|id| id.len() <= MAX_ID && pending.questions.len() < MAX_PENDING)
        {
            if FOR_A_PERSON.contains(&method) {
                pending.questions.insert(id);
            }
        } else if method == "notifications/cancelled"
            && let Some(id) = json::get(message, &["params", "requestId"])
        {
            pending.end_question(id);
            let id = wire::identity(id);
            pending
                .requests
                .retain(|known, one| *known != id || one.method != "subscriptions/listen");
        } else if let Some(token) = json::get(message, &["params", "progressToken"]) {
            let token = Some(wire::identity(token));
            let alive = pending.requests.values_mut().filter(|one| one.progress_token == token);
            alive.for_each(|request| request.heard = Instant::now());
        }
    }

    /// Fails and cancels the requests that have been silent for `timeout`.
    pub(super) fn expire(&self, timeout: Duration, server: &SyncSender<String>) {
        let reason = format!("the server did not answer within {timeout:?}");
        if !lock(&self.pending).questions.is_empty() {
            return;
        }
        let late =
            |one: &Request| one.heard.elapsed() >= timeout && !LONG_LIVED.contains(&&*one.method);
        // The protocol forbids cancelling this one.
        self.fail(&reason, |one| late(one) && one.method == "initialize");
        for id in self.fail(&reason, |one| late(one) && one.method != "initialize") {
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

/// A line of a log may be JSON too, and may even have an id or a method.
fn is_message(json: &str) -> bool {
    let has = |key| json::get(json, &[key]).is_some();
    let is_call = has("method") && (has("jsonrpc") || has("params") || has("id"));
    is_call || has("id") && (has("result") || has("error"))
}
