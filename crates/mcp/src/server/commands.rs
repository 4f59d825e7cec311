//! The tools that run commands and follow them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::task::spawn_blocking;
use ttyward::jobs::JobStatus;
use ttyward::{Key, Look, Marker, Terminal, TerminalError, Until, Waited};

use super::arguments::{Command, Handle, Nothing, Typing, Waiting};
use super::{Refusal, Reply, Server};

/// How often a wait reports progress.
const TICK: Duration = Duration::from_secs(1);
/// Nobody reads the reply to such a call, so it must take nothing that is new.
const CANCELLED: &str = "the call was cancelled";
const USUAL_WAIT: Duration = Duration::from_secs(30);

impl Server {
    pub(super) async fn run(&self, asked: Command, context: &RequestContext<RoleServer>) -> Reply {
        let terminal = match self.launch(&asked, false).await? {
            Ok(terminal) => terminal,
            Err(frame) => return Ok(frame),
        };
        let began = Instant::now();
        let mut patience = self.policy.handoff;
        let reply = loop {
            match watch(&terminal, Until::exit(), patience, began, context).await? {
                Some(waited)
                    if !waited.ended
                        && self.jobs.hand_over(&terminal, self.policy.max_terminals).await =>
                {
                    let next = format!(
                        "go on with terminal_wait and new: true, or terminal_stop, with terminal \"{}\"",
                        terminal.id()
                    );
                    let mut look = self.look(None, None);
                    look.history = true;
                    look.budget = self.policy.budget(asked.budget.as_ref())?;
                    break format!("{}{}\n", frame(terminal, look).await?, Marker::Words(&next));
                }
                // With no room for another handle, the call itself sees the command out.
                Some(waited) if !waited.ended => patience = TICK,
                _ => break self.end(terminal).await?,
            }
        };
        Ok(reply + &self.policy.note_on_budget(asked.budget.as_ref()))
    }

    pub(super) async fn start(
        &self,
        asked: Command,
        context: &RequestContext<RoleServer>,
    ) -> Reply {
        let terminal = match self.launch(&asked, true).await? {
            Ok(terminal) => terminal,
            Err(frame) => return Ok(frame),
        };
        if settle(&terminal, context).await?.is_none() {
            return self.end(terminal).await;
        }
        frame(terminal, self.look(None, None)).await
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
        settle(&terminal, context).await?.ok_or(CANCELLED)?;
        frame(terminal, self.look(asked.new, asked.brief)).await
    }

    pub(super) async fn wait(&self, asked: Waiting, context: &RequestContext<RoleServer>) -> Reply {
        let terminal = self.jobs.get(&asked.terminal)?;
        let mut look = self.look(asked.new, asked.brief);
        let until = Until::one_of(
            asked.text.as_deref(),
            asked.pattern.as_deref(),
            asked.exit == Some(true),
        )?;
        let timeout = asked.timeout.map_or(Ok(USUAL_WAIT), |time| time.time())?;
        let waited =
            watch(&terminal, until.only_new(look.only_new), timeout, Instant::now(), context)
                .await?;
        look.note = Some(Waited::note(waited.ok_or(CANCELLED)?.met));
        frame(terminal, look).await
    }

    pub(super) async fn snapshot(&self, asked: Handle) -> Reply {
        frame(self.jobs.get(&asked.terminal)?, self.look(asked.new, asked.brief)).await
    }

    pub(super) async fn stop(&self, asked: Handle) -> Reply {
        let terminal = self.jobs.get(&asked.terminal)?;
        let whole = self.end(Arc::clone(&terminal)).await?;
        let look = self.look(asked.new, asked.brief);
        if look.only_new { frame(terminal, look).await } else { Ok(whole) }
    }

    pub(super) fn list(&self, _: Nothing) -> String {
        JobStatus::table(&self.jobs.list())
    }

    fn look(&self, only_new: Option<bool>, brief: Option<bool>) -> Look {
        let mut look = Look::default();
        look.only_new = only_new == Some(true);
        look.brief = brief;
        look.budget = self.policy.budget;
        look
    }

    /// The running command, or the frame of one that could not start.
    async fn launch(
        &self,
        asked: &Command,
        is_terminal: bool,
    ) -> Result<Result<Arc<Terminal>, String>, Refusal> {
        let run = self.policy.describe(asked, is_terminal || asked.pty == Some(true))?;
        let _turn = self.jobs.launching.lock().await;
        self.jobs.check_room(is_terminal, self.policy.max_terminals)?;
        let terminal = match spawn_blocking(move || run.background()).await? {
            Err(TerminalError::NotStarted(envelope)) => {
                return Ok(Err(envelope.frame().to_string()));
            }
            started => Arc::new(started?),
        };
        self.jobs.add(Arc::clone(&terminal), is_terminal);
        Ok(Ok(terminal))
    }

    async fn end(&self, terminal: Arc<Terminal>) -> Reply {
        self.jobs.remove(&terminal);
        Ok(spawn_blocking(move || terminal.stop().frame().to_string()).await?)
    }
}

async fn frame(terminal: Arc<Terminal>, look: Look) -> Reply {
    Ok(spawn_blocking(move || terminal.look(&look)).await?)
}

async fn settle(
    terminal: &Arc<Terminal>,
    context: &RequestContext<RoleServer>,
) -> Result<Option<Waited>, Refusal> {
    watch(terminal, Until::settled(Terminal::QUIET), Terminal::SETTLING, Instant::now(), context)
        .await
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
