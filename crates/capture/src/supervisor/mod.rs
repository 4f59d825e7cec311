//! The life of a run: watch, stop if need be, drain, report.

mod meter;
mod output;
mod retained;

use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};
use ttyward_envelope::{Limits, Status, StoppedBy};

use self::meter::{Meter, Verdict, after};
use self::output::{Output, Progress};
pub(crate) use self::output::{Queued, Tally};
pub use self::retained::Retained;
use crate::sys::{self, Child, Exit, Feeder, Launched, Subscription, Terminal};
use crate::{Input, Outcome};

/// The wait after KILL, which a stuck file system or a debugger can delay without end.
const KILL_WAIT: Duration = Duration::from_secs(2);
/// How often a stop looks for descendants that outlived the child.
const SURVIVOR_CHECK: Duration = Duration::from_millis(20);
/// How often a reaper is continued, in case the child suspended its parent.
const NUDGE: Duration = Duration::from_millis(250);

/// What the caller's side can ask for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    Stop,
    /// This process received a signal.
    Signal(i32),
}

/// How a child is first asked to end.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Termination {
    Usual,
    /// With a signal that this process received.
    Forwarded(i32),
}

/// How a child is to be looked after.
pub(crate) struct Terms {
    pub(crate) limits: Limits,
    pub(crate) has_reaper: bool,
    /// What the child has started does not outlive it.
    pub(crate) ends_its_group: bool,
}

enum Event {
    Deadline,
    Cancel(Termination),
    /// The child exited, or its reaper did.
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
    ends_its_group: bool,
    meter: Meter,
    started: Instant,
    next_nudge: Option<Instant>,
    exited_after: Option<Duration>,
    interrupted_by: Option<i32>,
    status: Status,
}

impl Supervisor {
    pub(crate) fn new(
        Launched { child, pipes, feeder, terminal }: Launched,
        Terms { limits, has_reaper, ends_its_group }: Terms,
        started: Instant,
        queue: mpsc::UnboundedSender<Queued>,
        inbox: mpsc::Receiver<Request>,
        signals: Option<Subscription>,
    ) -> Self {
        Self {
            child,
            output: Output::new(pipes, limits.retain, queue),
            feeder,
            terminal,
            inbox,
            signals,
            meter: Meter::new(limits.clone(), started),
            limits,
            ends_its_group,
            started,
            next_nudge: has_reaper.then_some(started + NUDGE),
            exited_after: None,
            interrupted_by: None,
            status: Status::default(),
        }
    }

    pub(crate) fn input(&self) -> Option<Input> {
        self.terminal.as_ref().map(Terminal::input)
    }

    pub(crate) async fn run(mut self, report: oneshot::Sender<Outcome>) {
        let stop_with = match self.watch().await {
            Some(how) => Some(how),
            None if self.status.left_running => None,
            None if self.ends_its_group => Some(Termination::Usual),
            None => self.drain().await,
        };
        if let Some(how) = stop_with {
            self.stop(how).await;
            self.drain().await;
        }
        self.conclude(report).await;
    }

    /// Enforces the limits until the child exits. Says how to stop it, if that is needed.
    async fn watch(&mut self) -> Option<Termination> {
        loop {
            let verdict = match self.next(self.meter.deadline()).await {
                Event::Deadline => self.meter.check_time(Instant::now(), self.output.waiting() > 0),
                Event::Read(Progress { bytes, stalled }) => {
                    self.meter.excuse(stalled, || bytes + self.output.waiting());
                    self.meter.count(Instant::now(), bytes, self.output.observed())
                }
                Event::Cancel(how) => return self.stopping(StoppedBy::Cancelled, how),
                // Without its reaper, the child's status is lost and so is the hold on its tree.
                Event::Child if self.child.lost_reaper() => {
                    return self.stopping(StoppedBy::Cancelled, Termination::Usual);
                }
                Event::Child => return self.judge_last_output(),
                Event::Nothing => None,
            };
            match verdict {
                Some(Verdict::Stop(reason)) => return self.stopping(reason, Termination::Usual),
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
    fn judge_last_output(&mut self) -> Option<Termination> {
        self.meter.excuse(self.output.stalled(), || self.output.waiting());
        let bytes = self.output.sweep();
        match self.meter.count(Instant::now(), bytes, self.output.observed())? {
            Verdict::Stop(reason) => self.stopping(reason, Termination::Usual),
            Verdict::Return => {
                self.status.stopped_by = Some(StoppedBy::OutputLimit);
                None
            }
        }
    }

    fn stopping(&mut self, reason: StoppedBy, how: Termination) -> Option<Termination> {
        self.status.stopped_by.get_or_insert(reason);
        Some(how)
    }

    /// Asks all to end, waits out the grace unless all are gone sooner, and kills what is left.
    async fn stop(&mut self, how: Termination) {
        self.child.terminate(how);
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
                Event::Cancel(how) => self.child.terminate_again(how),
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

    /// Reads until EOF or the drain deadline. Says how to stop, if a stop is asked for meanwhile.
    async fn drain(&mut self) -> Option<Termination> {
        // What the child wrote has been swept up, and no EOF can come while we hold its terminal.
        self.terminal = None;
        let until = after(Instant::now(), self.limits.drain);
        while !self.output.pipes.all_closed() {
            match self.next(until).await {
                Event::Deadline => break,
                Event::Cancel(how) => return self.stopping(StoppedBy::Cancelled, how),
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
            self.child.nudge_reaper();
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
                    Event::Cancel(Termination::Forwarded(signal))
                }
                Request::Stop if self.child.was_signalled() => Event::Nothing,
                Request::Stop => Event::Cancel(Termination::Usual),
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
                self.status.signal_name = sys::signal_name(signal).map(str::to_owned);
            }
            Some(Exit::Unknown) | None => {}
        }
        let duration = self.exited_after.unwrap_or_else(|| self.started.elapsed());
        let (pid, containment) = (Some(self.child.id()), self.child.containment());
        // A child that is left running still gets the rest of its input.
        let _feeder = self.feeder.filter(|_| self.status.left_running);
        let ([stdout, stderr], order, pipes) = self.output.finish();
        let reaper_reads = self.child.release(pipes.all_closed()).await;

        let (status, interrupted_by) = (self.status, self.interrupted_by);
        let outcome =
            Outcome { status, pid, duration, containment, order, interrupted_by, stdout, stderr };
        let _ = report.send(outcome);

        let pipes = (!reaper_reads).then_some(pipes);
        let discard = async {
            if let Some(pipes) = pipes {
                pipes.discard().await;
            }
        };
        tokio::join!(discard, self.child.reap());
    }
}
