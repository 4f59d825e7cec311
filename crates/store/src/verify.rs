//! Checking a store against its digests.

use std::collections::HashSet;

use serde::Serialize;
use ttyward_envelope::{Availability, RunId};
use ttyward_view::{Inert, one_line};

use crate::{Store, StoreError, TraceFilter, artifact};

/// What a check covered, and what it found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// How many runs were checked.
    pub runs: u64,
    /// How many files of raw bytes were checked.
    pub artifacts: u64,
    /// How many decisions were checked.
    pub decisions: u64,
    /// What is wrong, a line each.
    pub problems: Vec<Inert>,
}

impl Verified {
    fn note<T>(&mut self, result: Result<T, StoreError>) -> Option<T> {
        result.map_err(|error| self.problems.push(one_line(error.to_string()))).ok()
    }
}

impl Store {
    /// Checks the database, the chain of decisions, the claims, the traces and every run. `progress` gets the number of
    /// runs that are done, and their total.
    pub fn verify(&self, mut progress: impl FnMut(u64, u64)) -> Result<Verified, StoreError> {
        let mut verified = Verified::default();
        let faults = verified
            .note(self.column::<String>("PRAGMA integrity_check(20)", []))
            .unwrap_or_default();
        verified.problems.extend(
            faults
                .iter()
                .filter(|fault| *fault != "ok")
                .map(|fault| one_line(format!("the database is damaged: {fault}"))),
        );
        verified.decisions =
            verified.note(self.decisions()).map_or(0, |decisions| decisions.len() as u64);
        self.entries(&TraceFilter::default()).for_each(|entry| _ = verified.note(entry));
        verified.note(self.claims(None));
        let runs = verified.note(self.runs(None, u32::MAX)).unwrap_or_default();
        let mut seen = HashSet::new();
        for run in &runs {
            self.check_run(run, &mut seen, &mut verified);
            progress(verified.runs, runs.len() as u64);
        }
        Ok(verified)
    }

    /// Checks one run's record, text and raw bytes. Sealed bytes are checked as they lie encrypted.
    pub fn verify_run(&self, run: &RunId) -> Verified {
        let mut verified = Verified::default();
        self.check_run(run, &mut HashSet::new(), &mut verified);
        verified
    }

    fn check_run(&self, run: &RunId, seen: &mut HashSet<String>, verified: &mut Verified) {
        verified.runs += 1;
        let Some(envelope) = verified.note(self.envelope(run)) else { return };
        verified.note(self.stored_text(run));
        let streams = [&envelope.stdout, &envelope.stderr]
            .into_iter()
            .filter(|record| record.retained_bytes > 0);
        for digest in streams
            .filter_map(|record| record.raw_artifact.as_ref()?.strip_prefix(artifact::NAME_PREFIX))
        {
            if envelope.evidence.raw == Availability::Kept && seen.insert(digest.to_owned()) {
                verified.artifacts += 1;
                // A collection or a seal may be at work, so a failure is confirmed with writers held off.
                let again = || {
                    self.write(|| {
                        if self.envelope(run)?.evidence.raw == Availability::Kept {
                            self.check_artifact(run, digest)
                        } else {
                            Ok(())
                        }
                    })
                };
                verified.note(
                    self.check_artifact(run, digest).or_else(|error| again().map_err(|_| error)),
                );
            }
        }
    }

    fn check_artifact(&self, run: &RunId, digest: &str) -> Result<(), StoreError> {
        let sound = self.artifact(digest)?.is_some_and(|artifact| {
            self.file_matches(&artifact)
                && (artifact.sealed || self.read_artifact(&artifact, None).is_ok())
        });
        if sound {
            Ok(())
        } else {
            Err(StoreError::damaged(format!("the raw evidence of run {run} ({digest})")))
        }
    }
}
