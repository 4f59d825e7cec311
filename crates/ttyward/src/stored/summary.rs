//! Checking a summary against a store.

use ttyward_core::SummarySources;
use ttyward_envelope::{Citation, Decision, RunId, Verdict};
use ttyward_scan::Problem;
use ttyward_store::{Project, Store, StoreError};
use ttyward_view::{Inert, one_line};

/// The problems in a summary or a memory file, which may be UTF-8 or UTF-16 with a BOM. With a
/// project, only its runs can be cited.
///
/// Words that are concealed or split by invisible characters are checked too, as a model that reads
/// the file would see them.
pub fn check_summary(
    summary: &[u8],
    store: &Store,
    within: Option<&Project>,
) -> Result<Vec<Problem>, StoreError> {
    let sources = Stored { store, within, decisions: store.decisions()? };
    Ok(ttyward_core::check_summary(summary, &sources))
}

struct Stored<'a> {
    store: &'a Store,
    within: Option<&'a Project>,
    decisions: Vec<Decision>,
}

impl SummarySources for Stored<'_> {
    fn lines(
        &self,
        run: &RunId,
        citations: &[Citation],
        found: &mut dyn FnMut(&Citation, Result<Inert, Inert>),
    ) {
        let why = |error: &StoreError| one_line(error.to_string());
        let in_reach = self.within.map(|project| self.store.resolve_within(run.as_str(), project));
        let quoter = in_reach.transpose().and_then(|_| self.store.quoter(run));
        for citation in citations {
            let quoter = quoter.as_ref().map_err(why);
            found(citation, quoter.and_then(|quote| quote(citation).map_err(|error| why(&error))));
        }
    }

    /// A run that a hook or a spool reported may have no status, which contradicts nothing.
    fn failure(&self, run: &RunId) -> Option<Inert> {
        let run = self.store.envelope(run).ok()?;
        let status = run.reported_status();
        let has_failed =
            status.exit_code.or(status.claimed_exit_code).is_some_and(|code| code != 0)
                || status.signal.is_some()
                || status.stopped_by.is_some()
                || status.spawn_error.is_some();
        has_failed.then(|| one_line(run.stop_reason().map_or_else(|| run.outcome(), str::to_owned)))
    }

    fn verdict(&self, decision_id: &str) -> Option<Verdict> {
        let decision =
            self.decisions.iter().find(|decision| decision.decision_id == decision_id)?;
        Some(decision.ruling.verdict)
    }
}
