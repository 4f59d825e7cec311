//! Passing runs, to compare a failed one with.

use ttyward_envelope::{Availability, RunId};
use ttyward_view::{Baseline, Inert};

use crate::{Project, Store, StoreError};

/// How many of a project's newest runs are looked through.
const MAX_SEARCHED: u32 = 2000;

impl Store {
    /// The newest run of `argv` in `project`, other than `except`, that passed and still has its text.
    pub fn last_pass(
        &self,
        project: &Project,
        argv: &[Inert],
        except: Option<&RunId>,
    ) -> Result<Option<RunId>, StoreError> {
        let is_pass = |run: &RunId| {
            // A damaged record is one run that cannot be used, and no more.
            self.envelope(run).is_ok_and(|run| {
                run.status.success()
                    && run.evidence.text == Availability::Kept
                    && run.command.argv == argv
            })
        };
        let runs = self.own_runs(project, if argv.is_empty() { 0 } else { MAX_SEARCHED })?;
        Ok(runs.into_iter().find(|run| Some(run) != except && is_pass(run)))
    }

    /// The lines that a run printed on either stream.
    pub fn baseline(&self, run: &RunId) -> Result<Baseline, StoreError> {
        let mut baseline = Baseline::default();
        for kept in &self.text(run)? {
            baseline.add_kept(kept);
        }
        Ok(baseline)
    }
}
