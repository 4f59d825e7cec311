//! The table of commands that are running, or that have ended and can still be asked about.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ttyward::Terminal;
use ttyward::jobs::JobStatus;

use super::Refusal;

/// How many `run` calls may be in flight.
const MAX_RUNS: usize = 32;
/// How many jobs that have ended keep their handle, and how many that were reaped their reason.
const MAX_ENDED: usize = 16;

#[derive(Default)]
pub(super) struct Jobs {
    table: Mutex<Table>,
    /// It is held from the count of jobs until a new one is in the table, so a burst cannot pass a cap.
    pub(super) launching: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Table {
    jobs: BTreeMap<String, Job>,
    reaped: VecDeque<(String, Duration)>,
}

struct Job {
    terminal: Arc<Terminal>,
    /// If not, a `run` call is still waiting for it.
    has_handle: bool,
}

impl Table {
    fn open(&self) -> usize {
        self.jobs.values().filter(|job| job.has_handle && !job.terminal.has_ended()).count()
    }
}

impl Jobs {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, handle: &str) -> Result<Arc<Terminal>, Refusal> {
        let table = self.table();
        if let Some((_, idle)) = table.reaped.iter().find(|(id, _)| id == handle) {
            return Err(Refusal(format!(
                "there is no such terminal any more: it was stopped after {idle:?} with no output, \
                 no call and no `show`; `show` has its output under the same id"
            )));
        }
        let job = table.jobs.get(handle).filter(|job| job.has_handle);
        let job = job.ok_or(
            "there is no such terminal; if it has ended, `show` has its output under the same id",
        )?;
        Ok(Arc::clone(&job.terminal))
    }

    /// Whether there is room for a terminal, or else for a `run`.
    pub(super) fn check_room(&self, is_terminal: bool, most: usize) -> Result<(), Refusal> {
        let table = self.table();
        if is_terminal && table.open() >= most {
            Err(Refusal(format!("{most} terminals are open, which is the most; stop one first")))
        } else if !is_terminal
            && table.jobs.values().filter(|job| !job.has_handle).count() >= MAX_RUNS
        {
            Err(Refusal(format!("{MAX_RUNS} commands are running, which is the most")))
        } else {
            Ok(())
        }
    }

    pub(super) fn add(&self, terminal: Arc<Terminal>, has_handle: bool) {
        self.table().jobs.insert(terminal.id().to_string(), Job { terminal, has_handle });
    }

    pub(super) fn remove(&self, terminal: &Terminal) {
        self.table().jobs.remove(terminal.id().as_str());
    }

    /// Makes a job one that its handle reaches, if there is room.
    pub(super) async fn hand_over(&self, terminal: &Terminal, most: usize) -> bool {
        let _turn = self.launching.lock().await;
        let mut table = self.table();
        table.open() < most
            && table.jobs.get_mut(terminal.id().as_str()).map(|job| job.has_handle = true).is_some()
    }

    /// The jobs that have a handle, oldest first.
    pub(super) fn list(&self) -> Vec<JobStatus> {
        let mut jobs = Vec::from_iter(self.with_handles().iter().map(|it| JobStatus::of(it)));
        jobs.sort_by_key(|job| std::cmp::Reverse(job.age_ms));
        jobs
    }

    /// Stops the jobs that are idle, and forgets those that ended long ago. It blocks meanwhile.
    pub(super) fn expire(&self, idle: Duration) {
        let mut ended = 0;
        let mut newest_first = self.with_handles();
        newest_first.sort_by_cached_key(|terminal| JobStatus::of(terminal).age_ms);
        for terminal in newest_first {
            // Beside the table and us, it is held by any call that is using it.
            let is_idle = Arc::strong_count(&terminal) <= 2 && terminal.is_idle_for(idle);
            if terminal.has_ended() {
                ended += 1;
                if is_idle || ended > MAX_ENDED {
                    self.remove(&terminal);
                }
            } else if is_idle {
                terminal.stop_as_idle();
                let mut table = self.table();
                table.jobs.remove(terminal.id().as_str());
                table.reaped.push_front((terminal.id().to_string(), idle));
                table.reaped.truncate(MAX_ENDED);
            }
        }
    }

    pub(super) fn stop_all(&self) {
        let jobs = std::mem::take(&mut self.table().jobs);
        std::thread::scope(|scope| {
            for job in jobs.values() {
                _ = scope.spawn(|| job.terminal.stop())
            }
        });
    }

    fn with_handles(&self) -> Vec<Arc<Terminal>> {
        let table = self.table();
        table
            .jobs
            .values()
            .filter(|job| job.has_handle)
            .map(|job| Arc::clone(&job.terminal))
            .collect()
    }
}
