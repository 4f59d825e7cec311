//! Passes this process's signals to the runs that asked for them.

use std::io::{self, PipeReader, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::mpsc::{self, Receiver, Sender};

use super::calls;
use crate::supervisor::Request;

const FORWARDED: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

struct Registry {
    dispatching: bool,
    runs: Vec<Sender<Request>>,
    handlers: Vec<calls::Handler>,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> =
        Mutex::new(Registry { dispatching: false, runs: Vec::new(), handlers: Vec::new() });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Signals reach a run while this lives. The last one to go restores the earlier handlers.
pub(crate) struct Subscription(Sender<Request>);

pub(crate) fn subscribe(run: Sender<Request>) -> io::Result<Subscription> {
    let mut registry = registry();
    if !registry.dispatching {
        let signals = calls::signal_pipe()?;
        std::thread::Builder::new().name("ttyward-signals".into()).spawn(|| dispatch(signals))?;
        registry.dispatching = true;
    }
    if registry.runs.is_empty() {
        let wanted = FORWARDED.into_iter().filter(|&signal| !calls::is_ignored(signal));
        registry.handlers = wanted.map(calls::Handler::install).collect();
    }
    registry.runs.push(run.clone());
    Ok(Subscription(run))
}

/// While this lives, INT, TERM, HUP and QUIT are noted and do not end the process, so that a program
/// can still report a run that has ended.
pub struct HeldSignals {
    signals: Receiver<Request>,
    _subscription: Subscription,
}

impl std::fmt::Debug for HeldSignals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HeldSignals").finish_non_exhaustive()
    }
}

impl HeldSignals {
    /// Starts to hold them.
    ///
    /// # Errors
    /// If there is no descriptor or thread to spare.
    pub fn new() -> io::Result<Self> {
        let (sender, signals) = mpsc::channel(1);
        Ok(Self { signals, _subscription: subscribe(sender)? })
    }

    /// Whether one has come.
    pub fn any(&self) -> bool {
        !self.signals.is_empty()
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut registry = registry();
        registry.runs.retain(|run| !run.same_channel(&self.0));
        if registry.runs.is_empty() {
            registry.handlers.clear();
        }
    }
}

fn dispatch(mut signals: PipeReader) {
    let mut byte = [0];
    while signals.read_exact(&mut byte).is_ok() {
        let signal = i32::from(byte[0]);
        let registry = registry();
        if registry.runs.is_empty() {
            // It arrived as the last run ended, so it belongs to the restored handler.
            calls::kill(calls::own_pid(), signal);
        }
        for run in &registry.runs {
            let _ = run.try_send(Request::Signal(signal));
        }
    }
}
