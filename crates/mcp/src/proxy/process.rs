//! The threads between the client and the server, and what happens when either ends.
//!
//! The server itself runs under `ttyward-capture`, which stops it and its process group.

use std::io::{self, BufReader, Write};
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use ttyward::envelope::Status;
use ttyward::view::CiCommands;
use ttyward::{Clean, Limits, Options, Rules, Stopper, View, one_line};
use ttyward_capture::Running;
use ttyward_host::streams::BlockingStream;

use super::relay::{MAX_PENDING, Relay};
use super::{Proxy, ProxyError, report};

/// The most often that requests are checked for their timeout.
const TICK: Duration = Duration::from_millis(50);
/// How long each step of the end is waited for.
const GRACE: Duration = Duration::from_secs(1);
/// How long a server has after its stdin closes, and again after TERM, as the official clients give.
const TIME_TO_END: Duration = Duration::from_secs(2);

enum Event {
    ClientLeft,
    Signalled,
    /// The server's output has ended, or is no longer read for this reason.
    OutputEnded(Option<&'static str>),
    ServerEnded(Status),
    RequestsFailed,
}

/// What has happened so far.
#[derive(Default)]
struct Lifecycle {
    client_left: bool,
    signalled: bool,
    output_ended: bool,
    fault: Option<&'static str>,
    status: Option<Status>,
    requests_failed: bool,
}

struct Events {
    sender: Sender<Event>,
    inbox: Receiver<Event>,
    seen: Lifecycle,
}

impl Events {
    fn wait(&mut self, limit: Duration, until: fn(&Lifecycle) -> bool) {
        let began = Instant::now();
        while !until(&self.seen)
            && let Ok(event) = self.inbox.recv_timeout(limit.saturating_sub(began.elapsed()))
        {
            match event {
                Event::ClientLeft => self.seen.client_left = true,
                Event::Signalled => self.seen.signalled = true,
                Event::OutputEnded(fault) => {
                    self.seen.output_ended = true;
                    self.seen.fault = fault;
                }
                Event::ServerEnded(status) => self.seen.status = Some(status),
                Event::RequestsFailed => self.seen.requests_failed = true,
            }
        }
    }

    /// Does `work` on a thread, and tells of its end.
    fn spawn(&self, work: impl FnOnce() -> Event + Send + 'static) -> io::Result<()> {
        let sender = self.sender.clone();
        spawn(move || _ = sender.send(work()))
    }
}

impl Lifecycle {
    fn is_asked_to_end(&self) -> bool {
        self.client_left || self.signalled
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().spawn(work).map(drop)
}

pub(super) fn run(proxy: &Proxy, command: Command) -> Result<(), ProxyError> {
    let relay = Arc::new(Relay::new(proxy));
    let (sender, inbox) = mpsc::channel();
    let mut events = Events { sender, inbox, seen: Lifecycle::default() };
    let (lines, queue) = mpsc::sync_channel(MAX_PENDING);
    watch_signals(&events).map_err(ProxyError::Setup)?;
    let program = one_line(command.get_program().as_encoded_bytes());
    let server = start(proxy, command, &relay, queue, &events).map_err(|error| {
        let reason = format!("the server `{program}` could not start: {error}");
        relay.close(&reason);
        reason
    });
    // Only the client's thread owns the queue, so the server's input closes when the client's does.
    let lines = Arc::new(lines);
    if let Some(timeout) = proxy.timeout {
        let (relay, lines) = (relay.clone(), Arc::downgrade(&lines));
        spawn(move || {
            while let Some(lines) = lines.upgrade() {
                relay.expire(timeout, &lines);
                // Held through the sleep, it would keep the server's input open.
                drop(lines);
                thread::sleep((timeout / 10).clamp(TICK, GRACE));
            }
        })
        .map_err(ProxyError::Setup)?;
    }
    let client = relay.clone();
    let sender = events.sender.clone();
    let stdin = BlockingStream::stdin().map_err(ProxyError::Setup)?;
    let read_client = move || {
        client.read_client(BufReader::new(stdin), &lines);
        // This is told before the queue closes, so the server's end is not taken for a failure.
        _ = sender.send(Event::ClientLeft);
    };
    spawn(read_client).map_err(ProxyError::Setup)?;
    let Err(reason) = server.and_then(|server| await_server_end(&server, &mut events, &relay))
    else {
        return Ok(());
    };
    // A client whose first request is on its way learns more from an answer than from a closed pipe.
    let began = Instant::now();
    while !relay.has_heard_client() && !events.seen.is_asked_to_end() && began.elapsed() < 2 * GRACE
    {
        events.wait(TICK, Lifecycle::is_asked_to_end);
    }
    Err(ProxyError::Server(one_line(reason)))
}

fn watch_signals(events: &Events) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let entered = runtime.enter();
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
    drop(entered);
    events.spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
                _ = hangup.recv() => {}
                _ = quit.recv() => {}
            }
        });
        Event::Signalled
    })
}

/// Stops the server when it is dropped, too.
struct Server(Stopper);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.stop();
    }
}

fn start(
    proxy: &Proxy,
    command: Command,
    relay: &Arc<Relay>,
    queue: Receiver<String>,
    events: &Events,
) -> io::Result<Server> {
    let mut limits = Limits::default();
    limits.timeout = None;
    limits.max_output = None;
    limits.retain = 0;
    limits.kill_grace = TIME_TO_END;
    let (running, pipes) = Running::server(command, limits).map_err(io::Error::other)?;
    let server = Server(running.stopper());

    let writer = Arc::clone(relay);
    spawn(move || writer.write_server(pipes.stdin, queue))?;
    let reader = Arc::clone(relay);
    let stdout = BufReader::with_capacity(64 << 10, pipes.stdout);
    events.spawn(move || Event::OutputEnded(reader.read_server(stdout)))?;
    let proxy = proxy.clone();
    events.spawn(move || Event::ServerEnded(pass_log(running, &proxy)))?;
    Ok(server)
}

/// Cleans the server's stderr into ours for as long as it runs.
fn pass_log(mut running: Running, proxy: &Proxy) -> Status {
    let rules = Rules::new(proxy.redactor.clone(), proxy.scanner.clone());
    let clean = Clean::new(Options::new(View::Data)).rules(rules).digest(false);
    let mut log = clean.writer(Log(proxy.ci_service.map(CiCommands::of)));
    while let Some(chunk) = running.blocking_next() {
        // The server must not block or die because nobody reads our stderr.
        _ = log.write_all(chunk.untrusted_bytes());
    }
    let findings = log.finish().map(|record| record.risk.findings).unwrap_or_default();
    for found in findings.iter().filter(|found| found.is_serious()) {
        report(&format!("the server's stderr, line {}: {}", found.line_no, found.rule));
    }
    running.blocking_finish().status
}

/// Our stderr. It takes whole pieces of text.
struct Log(Option<CiCommands>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let text = self.0.as_mut().map_or(text.clone(), |commands| commands.disarm(&text).into());
        io::stderr().write_all(text.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns once the server is gone. The error says why, if the client was still there.
fn await_server_end(
    server: &Server,
    events: &mut Events,
    relay: &Arc<Relay>,
) -> Result<(), String> {
    events.wait(Duration::MAX, |seen| {
        seen.is_asked_to_end() || seen.output_ended || seen.status.is_some()
    });
    let was_asked = events.seen.is_asked_to_end();
    events
        .wait(TIME_TO_END, |seen| seen.status.is_some() || seen.signalled || seen.fault.is_some());
    server.0.stop();
    events.wait(TIME_TO_END + GRACE, |seen| seen.status.is_some() && seen.output_ended);
    let reason = match (events.seen.fault, &events.seen.status) {
        (Some(fault), _) => format!("the server {fault}"),
        (_, Some(Status { exit_code: Some(code), .. })) => {
            format!("the server ended (exit status: {code})")
        }
        (_, Some(Status { signal: Some(signal), signal_name, .. })) => {
            let name = signal_name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            format!("the server ended (signal: {signal}{name})")
        }
        _ => "the server ended".to_owned(),
    };
    // A client that has stopped reading must not keep us alive.
    let (relay, said) = (Arc::clone(relay), reason.clone());
    let fail_requests = move || {
        relay.close(&said);
        Event::RequestsFailed
    };
    if events.spawn(fail_requests).is_ok() {
        events.wait(GRACE, |seen| seen.requests_failed);
    }
    if was_asked { Ok(()) } else { Err(reason) }
}
