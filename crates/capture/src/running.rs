//! The caller's side of a run.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;
use std::{fmt, io, thread};

use tokio::sync::{mpsc, oneshot};
use ttyward_envelope::{Containment, Limits};

use crate::supervisor::{Queued, Request, Supervisor, Tally, Terms};
use crate::sys::{self, Launched};
use crate::{Chunk, Command, Input, Outcome, SpawnError};

/// Requests that may wait for the supervisor. One is enough to start the stop.
const WAITING_REQUESTS: usize = 8;

/// A child under supervision.
///
/// Limits are enforced on a thread of the run's own, whether or not this value is polled, and the
/// futures work under any executor. Dropping it stops the tree, without waiting for that.
#[must_use = "dropping it stops the child"]
pub struct Running {
    chunks: mpsc::UnboundedReceiver<Queued>,
    outcome: oneshot::Receiver<Outcome>,
    stopper: Stopper,
    input: Option<Input>,
}

/// The caller's ends of a server's input and output.
#[derive(Debug)]
#[non_exhaustive]
pub struct ServerPipes {
    /// What the server reads.
    pub stdin: io::PipeWriter,
    /// What it writes.
    pub stdout: io::PipeReader,
}

impl Running {
    /// Supervises a server that the caller talks to on its stdin and stdout. The command keeps its
    /// own environment and settings, and gets a process group that ends with it. The chunks and the
    /// limits are those of its stderr.
    ///
    /// # Errors
    /// If it could not start.
    pub fn server(
        command: std::process::Command,
        limits: Limits,
    ) -> Result<(Self, ServerPipes), SpawnError> {
        let terms = Terms { limits, has_reaper: false, ends_its_group: true };
        Self::supervise(move || sys::launch_server(command), terms, false)
    }

    pub(crate) fn start(command: Command) -> Result<Self, SpawnError> {
        let limits = command.limits.clone();
        let terms = Terms { limits, has_reaper: command.guard, ends_its_group: false };
        let forwards_signals = command.forward_signals;
        let launch = move || Ok((sys::launch(command)?, ()));
        Ok(Self::supervise(launch, terms, forwards_signals)?.0)
    }

    /// Calls `launch` on the supervisor's thread, and gives back what it has for the caller.
    fn supervise<T: Send + 'static>(
        launch: impl FnOnce() -> Result<(Launched, T), SpawnError> + Send + 'static,
        terms: Terms,
        forwards_signals: bool,
    ) -> Result<(Self, T), SpawnError> {
        let (queue, chunks) = mpsc::unbounded_channel();
        let (report, outcome) = oneshot::channel();
        let (requests, inbox) = mpsc::channel(WAITING_REQUESTS);
        let (launched, launching) = oneshot::channel();
        // Handlers come first, so that no signal finds a child and nobody to pass it on.
        let signals = forwards_signals.then(|| sys::subscribe(requests.clone()));
        let signals = signals.transpose()?;

        thread::Builder::new().name("ttyward-run".into()).spawn(move || {
            let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime,
                Err(error) => return drop(launched.send(Err(error.into()))),
            };
            runtime.block_on(async {
                let started = Instant::now();
                match launch() {
                    Ok((child, for_caller)) => {
                        let supervisor =
                            Supervisor::new(child, terms, started, queue, inbox, signals);
                        let _ = launched.send(Ok((supervisor.input(), for_caller)));
                        supervisor.run(report).await;
                    }
                    Err(error) => drop(launched.send(Err(error))),
                }
            });
        })?;

        let (input, for_caller) = block_on(launching)
            .map_err(|_| io::Error::other("the supervisor's thread ended"))??;
        Ok((Self { chunks, outcome, stopper: Stopper { requests }, input }, for_caller))
    }

    /// The next chunk of output, or `None` once the run has ended. Cancel-safe.
    ///
    /// Only a few chunks are queued, so a child is held up until its output is taken.
    pub async fn next(&mut self) -> Option<Chunk> {
        self.chunks.recv().await.map(|queued| queued.chunk)
    }

    /// Like [`Running::next`], but blocks the thread.
    pub fn blocking_next(&mut self) -> Option<Chunk> {
        block_on(self.next())
    }

    /// A handle that stops this run from elsewhere.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// A handle that types into the child's terminal, if it has one.
    pub fn input(&self) -> Option<Input> {
        self.input.clone()
    }

    /// Waits for the run to end. Chunks not taken yet are skipped, but still counted and retained.
    pub async fn finish(mut self) -> Outcome {
        self.chunks.close();
        while self.next().await.is_some() {}
        (&mut self.outcome).await.unwrap_or_else(|_| nothing_known())
    }

    /// Like [`Running::finish`], but blocks the thread.
    pub fn blocking_finish(self) -> Outcome {
        block_on(self.finish())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}

impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").finish_non_exhaustive()
    }
}

/// Stops a run from any thread.
#[derive(Clone, Debug)]
pub struct Stopper {
    requests: mpsc::Sender<Request>,
}

impl Stopper {
    /// Starts the stop and returns at once. It does nothing if the run is stopping or has ended.
    pub fn stop(&self) {
        let _ = self.requests.try_send(Request::Stop);
    }
}

/// The outcome if the run's thread died: no status, and both streams cut off.
fn nothing_known() -> Outcome {
    let cut_off = || Tally::new(0).finish(ttyward_envelope::End::Cutoff);
    Outcome {
        status: Default::default(),
        pid: None,
        duration: Default::default(),
        containment: Containment::ProcessGroup,
        order: Default::default(),
        interrupted_by: None,
        stdout: cut_off(),
        stderr: cut_off(),
    }
}

/// Waits for a future by parking the thread. Tokio's own ways to block panic inside a runtime.
fn block_on<F: Future>(future: F) -> F::Output {
    struct Unpark(thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    // Inside a task, a spent budget would wait for the very scheduler that is blocked here.
    let mut future = pin!(tokio::task::unconstrained(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}
