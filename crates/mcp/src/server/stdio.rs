//! The client's lines, in and out. rmcp's own transport has no limits, and drops a bad line unanswered.

use std::collections::HashSet;
use std::io::{self, BufReader};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::mpsc;
use ttyward::json;
use ttyward_host::streams::BlockingStream;

use crate::wire::{self, INVALID_REQUEST, Line, PARSE_ERROR};

/// No more is read while this many requests wait for their answer to be written.
const MOST_UNANSWERED: usize = 256;

pub(super) struct Stdio {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    unanswered: Arc<Unanswered>,
    /// It keeps the writes in order, and each off the runtime's thread.
    turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Unanswered {
    ids: Mutex<HashSet<String>>,
    fewer: Condvar,
    /// The last wait for room was in vain, though the client was reading.
    is_stuck: AtomicBool,
    is_writing: AtomicBool,
}

impl Unanswered {
    fn ids(&self) -> MutexGuard<'_, HashSet<String>> {
        self.ids.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for room while answers are coming or the client is not reading. Long calls make none, and
    /// must not keep us from seeing a cancellation or the client's end.
    fn add(&self, id: String) -> Result<(), &'static str> {
        let mut ids = self.ids();
        while ids.len() >= MOST_UNANSWERED {
            if self.is_stuck.load(Relaxed) {
                return Err("too many requests are waiting");
            }
            let waited = self.fewer.wait_timeout(ids, Duration::from_secs(3));
            let (after, timeout) = waited.unwrap_or_else(PoisonError::into_inner);
            self.is_stuck.store(timeout.timed_out() && !self.is_writing.load(Relaxed), Relaxed);
            ids = after;
        }
        ids.insert(id).then_some(()).ok_or("the id is in use")
    }

    fn remove(&self, id: &str) {
        self.ids().remove(&wire::identity(id));
        self.is_stuck.store(false, Relaxed);
        self.fewer.notify_all();
    }
}

impl Stdio {
    /// A thread reads the input. If a fault ends that, it is set before the transport closes.
    pub(super) fn start(fault: Arc<OnceLock<&'static str>>) -> io::Result<Self> {
        let ((sender, incoming), unanswered) = (mpsc::channel(1), Arc::<Unanswered>::default());
        let (mut stdin, own) = (BufReader::new(BlockingStream::stdin()?), Arc::clone(&unanswered));
        thread::Builder::new().spawn(move || {
            loop {
                match wire::read_line(&mut stdin) {
                    Line::End => return,
                    Line::TooLong(_) => {
                        _ = fault.set("a request is longer than 16 MiB");
                        return;
                    }
                    Line::Whole(line) if line.trim_ascii().is_empty() => {}
                    Line::Whole(line) => match wire::parse(&line) {
                        Some(line) => {
                            for message in
                                wire::messages(&line).filter_map(|it| understand(it, &own))
                            {
                                _ = sender.blocking_send(message);
                            }
                        }
                        None => wire::to_client(wire::error(
                            "null",
                            PARSE_ERROR,
                            "this is not JSON-RPC",
                        )),
                    },
                }
            }
        })?;
        Ok(Self { incoming, unanswered, turn: Arc::default() })
    }
}

/// What is not understood is answered here, unless it is a notification.
fn understand(message: &str, unanswered: &Unanswered) -> Option<ClientJsonRpcMessage> {
    let (id, method) = (json::get(message, &["id"]), json::get(message, &["method"]));
    let refuse = |code, why: &str| {
        let is_id = |id: &&str| json::string(id).is_some() || id.parse::<i64>().is_ok();
        if id.is_some() || method.is_none() {
            wire::to_client(wire::error(id.filter(is_id).unwrap_or("null"), code, why));
        }
        None
    };
    let parsed = match serde_json::from_str::<ClientJsonRpcMessage>(message) {
        Ok(ClientJsonRpcMessage::Notification(_)) if id.is_some() => {
            return refuse(INVALID_REQUEST, "an id must be a string or a whole number");
        }
        Ok(parsed) => parsed,
        Err(error) if error.is_data() => return refuse(INVALID_REQUEST, "this is no request"),
        Err(_) => return refuse(PARSE_ERROR, "this has a lone surrogate, or is nested too deep"),
    };
    if let Some(id) = id.filter(|_| method.is_some()) {
        if let Err(why) = unanswered.add(wire::identity(id)) {
            return refuse(INVALID_REQUEST, why);
        }
    } else if let Some(cancelled) = json::get(message, &["params", "requestId"]) {
        unanswered.remove(cancelled);
    }
    Some(parsed)
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (turn, unanswered) = (Arc::clone(&self.turn), Arc::clone(&self.unanswered));
        let line = serde_json::to_string(&message);
        async move {
            let (line, turn) = (line?, turn.lock_owned().await);
            let write = move || {
                // A client may use the id again as soon as it has the answer.
                json::get(&line, &["id"]).inspect(|id| unanswered.remove(id));
                unanswered.is_writing.store(true, Relaxed);
                wire::to_client(line);
                unanswered.is_writing.store(false, Relaxed);
                drop(turn);
            };
            Ok(tokio::task::spawn_blocking(write).await?)
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
