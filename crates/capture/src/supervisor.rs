//! The life of a run: watch, stop if need be, drain, report.

use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};
use ttyward_envelope::{Limits, Status, StoppedBy};

use crate::child::Child;
use crate::forward::Subscription;
use crate::input::{Input, Terminal};
use crate::launch::{Launched, launch};
use crate::meter::{Meter, Verdict, after};
use crate::output::{Output, Progress, Queued};
use crate::stdin::Feeder;
use crate::sys::{self, Exit};
use crate::{Command, Outcome, SpawnError};

/// The wait after KILL, which a stuck file system or a debugger can delay without end.
const KILL_WAIT: Duration = Duration::from_secs(2);
/// How often a stop looks for descendants that outlived the child.
const SURVIVOR_CHECK: Duration = Duration::from_millis(20);
/// How often a keeper is continued, in case the child suspended its parent.
const NUDGE: Duration = Duration::from_millis(250);

/// What the caller's side can ask for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    Stop,
    /// This process received a signal.
    Signal(i32),
}

enum Event {
    Deadline,
    /// Stop, beginning with this signal.
    Cancel(i32),
    /// The child exited, or its keeper did.
    Child,
    Read(Progress),
    Nothing,
}

pub(crate) struct Supervisor {
    child: Child,
    output: Output,
    feeder: Option<Feeder>,
    terminal: Option<Terminal>,
    inbox: mpsc::Receiver<Request>,
    signals: Option<Subscription>,
    limits: Limits,
    meter: Meter,
    started: Instant,
    next_nudge: Option<Instant>,
    exited_after: Option<Duration>,
    interrupted_by: Option<i32>,
    status: Status,
}

impl Supervisor {
    pub(crate) fn launch(
        command: Command,
        queue: mpsc::UnboundedSender<Queued>,
        inbox: mpsc::Receiver<Request>,
        signals: Option<Subscription>,
    ) -> Result<Self, SpawnError> {
        let (limits, started) = (command.limits.clone(), Instant::now());
        let next_nudge = command.guard.then_some(started + NUDGE);
        let Launched { child, pipes, feeder, terminal } = launch(command)?;
        Ok(Self {
            child,
            output: Output::new(pipes, limits.retain, queue),
            feeder,
            terminal,
            inbox,
            signals,
            meter: Meter::new(limits.clone(), started),
            limits,
            started,
            next_nudge,
            exited_after: None,
            interrupted_by: None,
            status: Status::default(),
        })
    }

    pub(crate) fn input(&self) -> Option<Input> {
        self.terminal.as_ref().map(Terminal::input)
    }

    pub(crate) async fn run(mut self, report: oneshot::Sender<Outcome>) {
        let stop_with = match self.watch().await {
            Some(signal) => Some(signal),
            None if self.status.left_running => None,
            None => self.drain().await,
        };
        if let Some(signal) = stop_with {
            self.stop(signal).await;
            self.drain().await;
        }
        self.conclude(report).await;
    }

    /// Enforces the limits until the child exits. Gives the signal to stop it with, if any.
    async fn watch(&mut self) -> Option<i32> {
        loop {
            let verdict = match self.next(self.meter.deadline()).await {
                Event::Deadline => self.meter.check_time(Instant::now(), self.output.waiting() > 0),
                Event::Read(Progress { bytes, stalled }) => {
                    self.meter.excuse(stalled, || bytes + self.output.waiting());
                    self.meter.count(Instant::now(), bytes, self.output.observed())
                }
                Event::Cancel(signal) => return self.stopping(StoppedBy::Cancelled, signal),
                // Without its keeper, the child's status is lost and so is the hold on its tree.
                Event::Child if self.child.lost_keeper() => {
                    return self.stopping(StoppedBy::Cancelled, libc::SIGTERM);
                }
                Event::Child => return self.judge_last_output(),
                Event::Nothing => None,
            };
            match verdict {
                Some(Verdict::Stop(reason)) => return self.stopping(reason, libc::SIGTERM),
                Some(Verdict::Return) => {
                    self.status.stopped_by = Some(StoppedBy::OutputLimit);
                    self.status.left_running = true;
                    return None;
                }
                None => {}
            }
        }
    }

    /// Holds what the child left in the pipes to the limits, so that a quick exit cannot dodge them.
    fn judge_last_output(&mut self) -> Option<i32> {
        self.meter.excuse(self.output.stalled(), || self.output.waiting());
        let bytes = self.output.sweep();
        match self.meter.count(Instant::now(), bytes, self.output.observed())? {
            Verdict::Stop(reason) => self.stopping(reason, libc::SIGTERM),
            Verdict::Return => {
                self.status.stopped_by = Some(StoppedBy::OutputLimit);
                None
            }
        }
    }

    fn stopping(&mut self, reason: StoppedBy, signal: i32) -> Option<i32> {
        self.status.stopped_by.get_or_insert(reason);
        Some(signal)
    }

    /// Sends `signal`, waits out the grace unless all are gone sooner, and kills what is left.
    async fn stop(&mut self, signal: i32) {
        self.child.signal(signal);
        // A suspended process does not run its handler.
        self.child.signal(libc::SIGCONT);
        let kill_at = after(Instant::now(), self.limits.kill_grace);
        let mut check_at = Instant::now();
        loop {
            let deadline = if self.child.exit().is_some() { check_at } else { kill_at };
            match self.next(deadline.min(kill_at)).await {
                Event::Deadline if Instant::now() >= kill_at || !self.child.has_survivors() => {
                    break;
                }
                Event::Deadline => check_at = Instant::now() + SURVIVOR_CHECK,
                // A later signal is passed on, but does not restart the grace.
                Event::Cancel(signal) => self.child.signal(signal),
                _ => {}
            }
        }

        // Always sent: a search for survivors can miss one that is just forking.
        self.child.kill();
        let give_up = Instant::now() + KILL_WAIT;
        while !self.child.is_over() && !matches!(self.next(give_up).await, Event::Deadline) {}
        self.status.left_running = self.child.exit().is_none();
        self.output.sweep();
    }

    /// Reads until EOF or the drain deadline. Gives a signal if a stop is asked for meanwhile.
    async fn drain(&mut self) -> Option<i32> {
        // What the child wrote has been swept up, and no EOF can come while we hold its terminal.
        self.terminal = None;
        let until = after(Instant::now(), self.limits.drain);
        while !self.output.pipes.all_closed() {
            match self.next(until).await {
                Event::Deadline => break,
                Event::Cancel(signal) => return self.stopping(StoppedBy::Cancelled, signal),
                // The child is gone, so a flood from its background jobs only ends the reading.
                Event::Read(_) if self.past_max_output() => break,
                _ => {}
            }
        }
        self.output.sweep();
        None
    }

    fn past_max_output(&self) -> bool {
        self.limits.max_output.is_some_and(|most| self.output.observed().iter().sum::<u64>() > most)
    }

    /// Waits for whatever happens first. Output is read on the way.
    async fn next(&mut self, deadline: Instant) -> Event {
        // The clock is read on every pass, so that endless output cannot starve a deadline.
        let now = Instant::now();
        if now >= deadline {
            return Event::Deadline;
        }
        if self.next_nudge.is_some_and(|due| now >= due) {
            self.child.nudge_keeper();
            self.next_nudge = Some(now + NUDGE);
        }
        let wake = self.next_nudge.map_or(deadline, |nudge| nudge.min(deadline));
        tokio::select! {
            biased;
            () = self.child.changed() => {
                self.exited_after.get_or_insert(self.started.elapsed());
                Event::Child
            }
            Some(request) = self.inbox.recv() => match request {
                Request::Signal(signal) => {
                    self.interrupted_by.get_or_insert(signal);
                    Event::Cancel(signal)
                }
                Request::Stop if self.child.was_signalled() => Event::Nothing,
                Request::Stop => Event::Cancel(libc::SIGTERM),
            },
            progress = self.output.read() => Event::Read(progress),
            () = tokio::time::sleep_until(wake.into()) => Event::Nothing,
        }
    }

    /// Reports the outcome, then looks after whatever outlives the run.
    async fn conclude(mut self, report: oneshot::Sender<Outcome>) {
        drop(self.signals);
        drop(self.terminal);
        while let Ok(request) = self.inbox.try_recv() {
            if let Request::Signal(signal) = request {
                self.interrupted_by.get_or_insert(signal);
            }
        }
        match self.child.exit() {
            Some(Exit::Code(code)) => self.status.exit_code = Some(code),
            Some(Exit::Signal(signal)) => {
                self.status.signal = Some(signal);
                self.status.signal_name = sys::name_of(signal).map(str::to_owned);
            }
            Some(Exit::Unknown) | None => {}
        }
        let duration = self.exited_after.unwrap_or_else(|| self.started.elapsed());
        let containment = self.child.containment();
        // A child that is left running still gets the rest of its input.
        let _feeder = self.feeder.filter(|_| self.status.left_running);
        let ([stdout, stderr], order, pipes) = self.output.finish();
        let keeper_reads = self.child.release(pipes.all_closed()).await;

        let (status, interrupted_by) = (self.status, self.interrupted_by);
        let outcome =
            Outcome { status, duration, containment, order, interrupted_by, stdout, stderr };
        let _ = report.send(outcome);

        let pipes = (!keeper_reads).then_some(pipes);
        let discard = async {
            if let Some(pipes) = pipes {
                pipes.discard().await;
            }
        };
        tokio::join!(discard, self.child.reap());
    }
}
