//! The server's life: its start, the threads on its pipes, and its end.

use std::io::{self, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use tokio::signal::unix::{SignalKind, signal};
use ttyward::{Clean, Options, View, one_line};

use super::relay::{MAX_PENDING, Relay};
use super::{Proxy, ProxyError};

const TICK: Duration = Duration::from_millis(50);
const GRACE: Duration = Duration::from_secs(1);

enum Event {
    ClientLeft,
    Signalled,
    OutputEnded,
}

/// A server in a process group of its own, which ends with this value.
struct Server {
    child: Child,
    readers: Vec<JoinHandle<()>>,
    fault: Arc<OnceLock<&'static str>>,
    reaped: bool,
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().spawn(work)
}

fn wait_until(limit: Duration, done: impl Fn() -> bool) {
    let began = Instant::now();
    while !done() && began.elapsed() < limit {
        thread::sleep(Duration::from_millis(2));
    }
}

pub(super) fn run(proxy: &Proxy, command: Command) -> Result<(), ProxyError> {
    let relay = Arc::new(Relay::new(proxy));
    let (events, inbox) = mpsc::sync_channel(4);
    let (lines, queue) = mpsc::sync_channel(MAX_PENDING);
    watch_signals(events.clone()).map_err(ProxyError::Setup)?;
    let program = one_line(command.get_program().as_encoded_bytes());
    let server = Server::start(proxy, command, &relay, queue, events.clone()).map_err(|error| {
        let reason = format!("the server `{program}` could not start: {error}");
        relay.close(&reason);
        reason
    });
    // Only the client's thread owns the queue, so the server's input closes when the client's does.
    let lines = Arc::new(lines);
    if let Some(timeout) = proxy.timeout {
        let (relay, lines) = (relay.clone(), Arc::downgrade(&lines));
        spawn(move || {
            while lines.upgrade().map(|lines| relay.expire(timeout, &lines)).is_some() {
                thread::sleep((timeout / 10).clamp(TICK, GRACE));
            }
        })
        .map_err(ProxyError::Setup)?;
    }
    let client = relay.clone();
    spawn(move || {
        client.read_client(io::stdin().lock(), &lines);
        _ = events.send(Event::ClientLeft);
    })
    .map_err(ProxyError::Setup)?;
    let reason = match server.and_then(|server| server.supervise(&inbox, &relay)) {
        Ok(()) => return Ok(()),
        Err(reason) => reason,
    };
    // The client hears why on each request, which tells it more than a closed pipe would.
    _ = inbox.iter().find(|event| !matches!(event, Event::OutputEnded));
    Err(ProxyError::Server(one_line(reason)))
}

fn watch_signals(events: SyncSender<Event>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let entered = runtime.enter();
    let mut terminate = signal(SignalKind::terminate())?;
    let (mut interrupt, mut hangup) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?);
    drop(entered);
    spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
                _ = hangup.recv() => {}
            }
        });
        _ = events.send(Event::Signalled);
    })
    .map(drop)
}

impl Server {
    fn start(
        proxy: &Proxy,
        mut command: Command,
        relay: &Arc<Relay>,
        queue: Receiver<String>,
        events: SyncSender<Event>,
    ) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(0).spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let mut server = Self { child, readers: Vec::new(), fault: Arc::default(), reaped: false };
        let (Some(stdin), Some(stdout), Some(mut stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (writer, reader, fault) = (relay.clone(), relay.clone(), server.fault.clone());
        spawn(move || writer.write_server(stdin, queue))?;
        server.readers.push(spawn(move || {
            let mut stdout = BufReader::with_capacity(64 << 10, stdout);
            if let Some(reason) = reader.read_server(&mut stdout) {
                _ = fault.set(reason);
            }
            _ = events.send(Event::OutputEnded);
        })?);
        let clean = Clean::new(Options::new(View::Data)).digest(false);
        let clean = clean.redact(proxy.redactor.clone()).scan(proxy.scanner.clone());
        server.readers.push(spawn(move || {
            let mut log = clean.writer(io::stderr());
            if io::copy(&mut stderr, &mut log).is_err() {
                // The server must not block or die because nobody reads our stderr.
                _ = io::copy(&mut stderr, &mut io::sink());
            }
            let findings = log.finish().map(|record| record.risk.findings).unwrap_or_default();
            for found in findings.iter().filter(|found| found.severity > ttyward::Severity::Low) {
                super::report(&format!(
                    "the server's stderr, line {}: {}",
                    found.line_no, found.rule
                ));
            }
        })?);
        Ok(server)
    }

    /// Returns once the server is gone. The error says why, if the client was still there.
    fn supervise(mut self, inbox: &Receiver<Event>, relay: &Arc<Relay>) -> Result<(), String> {
        let event = loop {
            match inbox.recv_timeout(4 * TICK) {
                Ok(event) => break event,
                // Its own child may hold the pipe open.
                Err(_) if self.has_exited() => break Event::OutputEnded,
                Err(_) => {}
            }
        };
        if !matches!(event, Event::Signalled) && self.fault.get().is_none() {
            wait_until(GRACE, || self.has_exited());
        }
        let status = self.stop();
        wait_until(GRACE, || self.readers.iter().all(JoinHandle::is_finished));
        let reason = match self.fault.get() {
            Some(fault) => format!("the server {fault}"),
            None => format!("the server ended ({status})"),
        };
        // A client that has stopped reading must not keep us alive.
        let (relay, said) = (relay.clone(), reason.clone());
        if let Ok(closing) = spawn(move || relay.close(&said)) {
            wait_until(GRACE, || closing.is_finished());
        }
        if matches!(event, Event::OutputEnded) { Err(reason) } else { Ok(()) }
    }

    /// It does not reap, so the group's id stays ours to signal.
    fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), options), Ok(None))
    }

    fn stop(&mut self) -> String {
        if !std::mem::replace(&mut self.reaped, true) {
            let group = Pid::from_child(&self.child);
            _ = kill_process_group(group, Signal::TERM);
            wait_until(GRACE / 2, || self.has_exited());
            _ = kill_process_group(group, Signal::KILL);
            _ = self.child.kill();
        }
        self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}
