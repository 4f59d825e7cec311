//! The tools that run commands, and the table of those that go on between calls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::task::spawn_blocking;
use ttyward::{Budget, Key, Marker, Terminal, TerminalError, Until, Waited};

use super::arguments::{Command, Handle, Typing, Waiting};
use super::{Refusal, Reply, Server};

/// How often a wait reports progress.
const TICK: Duration = Duration::from_secs(1);
/// How long a screen must stay the same to count as settled, and how long to wait for that.
const QUIET: Duration = Duration::from_millis(300);
const SETTLING: Duration = Duration::from_secs(2);
/// How many `run` calls may be in flight.
const MAX_RUNS: usize = 32;

#[derive(Default)]
pub(super) struct Jobs(Mutex<BTreeMap<String, Job>>);

struct Job {
    terminal: Arc<Terminal>,
    /// When a call last used it, once the caller has its handle.
    used: Option<Instant>,
}

impl Jobs {
    fn table(&self) -> MutexGuard<'_, BTreeMap<String, Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, handle: &str) -> Result<Arc<Terminal>, Refusal> {
        let mut table = self.table();
        let job = table.get_mut(handle).filter(|job| job.used.is_some());
        let job = job.ok_or("there is no such terminal; if it has ended or expired, `show` has its output under the same id")?;
        job.used = Some(Instant::now());
        Ok(Arc::clone(&job.terminal))
    }

    /// Makes a job one that its handle reaches, if there is room.
    fn hand_over(&self, terminal: &Terminal, most: usize) -> bool {
        let mut table = self.table();
        if open(&table) >= most {
            return false;
        }
        table.get_mut(terminal.id().as_str()).map(|job| job.used = Some(Instant::now())).is_some()
    }

    /// Dropping a terminal stops its program. One that a call is waiting on is in use.
    pub(super) fn expire(&self, idle: Duration) {
        self.table().retain(|_, job| {
            Arc::strong_count(&job.terminal) > 1
                || job.used.is_some_and(|used| used.elapsed() < idle)
        });
    }

    pub(super) fn stop_all(&self) {
        let jobs = std::mem::take(&mut *self.table());
        std::thread::scope(|scope| {
            for job in jobs.values() {
                _ = scope.spawn(|| job.terminal.stop())
            }
        });
    }
}

fn open(table: &BTreeMap<String, Job>) -> usize {
    table.values().filter(|job| job.used.is_some() && !job.terminal.has_ended()).count()
}

impl Server {
    pub(super) async fn run(&self, asked: Command, context: &RequestContext<RoleServer>) -> Reply {
        let terminal = match self.launch(&asked, asked.pty.unwrap_or(false)).await? {
            Ok(terminal) => terminal,
            Err(frame) => return Ok(frame),
        };
        let began = Instant::now();
        let mut patience = self.policy.handoff;
        loop {
            match watch(&terminal, Until::exit(), patience, began, context).await? {
                Some(waited)
                    if !waited.ended
                        && self.jobs.hand_over(&terminal, self.policy.max_terminals) =>
                {
                    let budget = self.policy.budget(asked.budget.as_ref())?;
                    return self.describe(terminal, true, budget, None).await;
                }
                // With no room for another handle, the call itself sees the command out.
                Some(waited) if !waited.ended => patience = TICK,
                _ => return self.end(terminal).await,
            }
        }
    }

    pub(super) async fn start(
        &self,
        asked: Command,
        context: &RequestContext<RoleServer>,
    ) -> Reply {
        let most = self.policy.max_terminals;
        let full =
            || Refusal(format!("{most} terminals are open, which is the most; stop one first"));
        if open(&self.jobs.table()) >= most {
            return Err(full());
        }
        let terminal = match self.launch(&asked, true).await? {
            Ok(terminal) => terminal,
            Err(frame) => return Ok(frame),
        };
        if !self.jobs.hand_over(&terminal, most) {
            return self.end(terminal).await.and(Err(full()));
        }
        match watch(&terminal, Until::settled(QUIET), SETTLING, Instant::now(), context).await? {
            Some(_) => self.describe(terminal, false, self.policy.budget, None).await,
            None => self.end(terminal).await,
        }
    }

    pub(super) async fn send(&self, asked: Typing, context: &RequestContext<RoleServer>) -> Reply {
        let terminal = self.jobs.get(&asked.terminal)?;
        let keys = asked
            .keys
            .iter()
            .flatten()
            .map(|name| name.parse())
            .collect::<Result<Vec<Key>, _>>()?;
        asked.text.iter().try_for_each(|text| terminal.send(text))?;
        keys.iter().try_for_each(|key| terminal.press(key))?;
        watch(&terminal, Until::settled(QUIET), SETTLING, Instant::now(), context).await?;
        self.describe(terminal, false, self.policy.budget, None).await
    }

    pub(super) async fn wait(&self, asked: Waiting, context: &RequestContext<RoleServer>) -> Reply {
        let terminal = self.jobs.get(&asked.terminal)?;
        let until = match (asked.text, asked.pattern, asked.exit.unwrap_or(false)) {
            (Some(text), None, false) => Until::text(&text),
            (None, Some(pattern), false) => Until::pattern(&pattern)?,
            (None, None, true) => Until::exit(),
            (None, None, false) => Until::settled(QUIET),
            _ => return Err("give one of `text`, `pattern` and `exit`".into()),
        };
        let timeout =
            asked.timeout.map(|time| time.time()).transpose()?.unwrap_or(Duration::from_secs(30));
        let waited = watch(&terminal, until, timeout, Instant::now(), context).await?;
        let is_met = waited.is_some_and(|waited| waited.met);
        let outcome = if is_met { "the wait was met" } else { "the wait was not met" };
        // The terminal's idle time starts again now, so that a long wait does not count towards it.
        _ = self.jobs.get(&asked.terminal);
        self.describe(terminal, false, self.policy.budget, Some(outcome)).await
    }

    pub(super) async fn snapshot(&self, asked: Handle) -> Reply {
        self.describe(self.jobs.get(&asked.terminal)?, false, self.policy.budget, None).await
    }

    pub(super) async fn stop(&self, asked: Handle) -> Reply {
        self.end(self.jobs.get(&asked.terminal)?).await
    }

    /// The running command, or the frame of one that could not start.
    async fn launch(
        &self,
        asked: &Command,
        pty: bool,
    ) -> Result<Result<Arc<Terminal>, String>, Refusal> {
        let run = self.policy.describe(asked, pty)?;
        if self.jobs.table().values().filter(|job| job.used.is_none()).count() >= MAX_RUNS {
            return Err(Refusal(format!("{MAX_RUNS} commands are running, which is the most")));
        }
        let terminal = match spawn_blocking(move || run.background()).await? {
            Err(TerminalError::NotStarted(envelope)) => {
                return Ok(Err(envelope.frame().to_string()));
            }
            started => Arc::new(started?),
        };
        self.jobs
            .table()
            .insert(terminal.id().to_string(), Job { terminal: Arc::clone(&terminal), used: None });
        Ok(Ok(terminal))
    }

    async fn end(&self, terminal: Arc<Terminal>) -> Reply {
        self.jobs.table().remove(terminal.id().as_str());
        Ok(spawn_blocking(move || terminal.stop().frame().to_string()).await?)
    }

    /// The screen, or the output so far of a command that has none or where `history` asks for it.
    async fn describe(
        &self,
        terminal: Arc<Terminal>,
        history: bool,
        budget: Budget,
        note: Option<&'static str>,
    ) -> Reply {
        let id = terminal.id().clone();
        let mut text = spawn_blocking(move || terminal.frame(history, budget, note)).await?;
        if history {
            let next = format!("go on with terminal_wait or terminal_stop, with terminal \"{id}\"");
            text += &format!("{}\n", Marker::Words(&next));
        }
        Ok(text)
    }
}

/// Waits, and reports progress if the client asked for it. It gives `None` if the call is cancelled.
async fn watch(
    terminal: &Arc<Terminal>,
    until: Until,
    timeout: Duration,
    call_began: Instant,
    context: &RequestContext<RoleServer>,
) -> Result<Option<Waited>, Refusal> {
    let began = Instant::now();
    loop {
        let (terminal, until, slice) = (
            Arc::clone(terminal),
            until.clone(),
            timeout.saturating_sub(began.elapsed()).min(TICK),
        );
        let waited = tokio::select! {
            waited = spawn_blocking(move || terminal.wait(&until, slice)) => waited?,
            () = context.ct.cancelled() => return Ok(None),
        };
        if waited.met || waited.ended || began.elapsed() >= timeout {
            return Ok(Some(waited));
        }
        if let Some(token) = context.meta.get_progress_token() {
            let seconds = call_began.elapsed().as_secs_f64();
            _ = context
                .peer
                .notify_progress(
                    ProgressNotificationParam::new(token, seconds)
                        .with_message(format!("running for {seconds:.0}s")),
                )
                .await;
        }
    }
}
