//! Finding runs, and reading their records and text.

use std::fs::{File, TryLockError};

use rusqlite::types::FromSql;
use rusqlite::{OptionalExtension, Params};
use ttyward_envelope::{Availability, Envelope, RunId, State};
use ttyward_view::{Kept, one_line};

use crate::codec::Packed;
use crate::{Project, Store, StoreError};

impl Store {
    /// The run that `name` means: an id, a unique prefix, or `last` for the project's newest. That
    /// is a merged run only where the project has none of its own.
    pub fn resolve(&self, name: &str, project: &Project) -> Result<RunId, StoreError> {
        if name == "last" {
            return match self.own_runs(project, 1)?.pop() {
                Some(own) => Ok(own),
                None => self.runs(Some(project), 1)?.pop().ok_or(StoreError::NoRuns),
            };
        }
        let prefix = name.to_ascii_lowercase();
        let sql = "SELECT id FROM runs WHERE id >= ?1 AND id < ?1 || 'g' AND substr(id, 1, length(?1)) = ?1 AND ?1 != '' LIMIT 2";
        match &self.ids(sql, [&prefix])?[..] {
            [] => Err(StoreError::UnknownRun(one_line(name))),
            [id] => Ok(id.clone()),
            _ => Err(StoreError::AmbiguousRun(one_line(name))),
        }
    }

    /// The same, among one project's runs only.
    pub fn resolve_within(&self, name: &str, project: &Project) -> Result<RunId, StoreError> {
        let run = self.resolve(name, project)?;
        let ours = self
            .db
            .prepare("SELECT 1 FROM runs WHERE id = ? AND project = ?")?
            .exists((run.as_str(), &project.0))?;
        if ours { Ok(run) } else { Err(StoreError::UnknownRun(one_line(name))) }
    }

    /// The newest runs, of one project or of all, newest first.
    pub fn runs(&self, project: Option<&Project>, limit: u32) -> Result<Vec<RunId>, StoreError> {
        match project {
            Some(project) => self.ids(
                "SELECT id FROM runs WHERE project = ? ORDER BY seq DESC LIMIT ?",
                (&project.0, limit),
            ),
            None => self.ids("SELECT id FROM runs ORDER BY seq DESC LIMIT ?", [limit]),
        }
    }

    /// The runs that started in a stretch of time, of one project or of all, oldest first.
    pub fn runs_during(
        &self,
        project: Option<&Project>,
        during: std::ops::Range<jiff::Timestamp>,
    ) -> Result<Vec<RunId>, StoreError> {
        let sql = "SELECT id FROM runs WHERE (?1 IS NULL OR project = ?1) AND started_ms >= ?2 AND started_ms < ?3 ORDER BY seq";
        self.ids(
            sql,
            (
                project.map(|project| &project.0),
                during.start.as_millisecond(),
                during.end.as_millisecond(),
            ),
        )
    }

    /// A run's envelope, with no text, and with its state and evidence as they are now.
    pub fn envelope(&self, run: &RunId) -> Result<Envelope, StoreError> {
        let envelope = self.stored_envelope(run)?;
        if envelope.state != State::Running || is_locked(&self.running_path(run)) {
            return Ok(envelope);
        }
        // It may have finished since it was read.
        let mut envelope = self.stored_envelope(run)?;
        if envelope.state == State::Running {
            envelope.state = State::Incomplete;
        }
        Ok(envelope)
    }

    /// What was kept of a run's cleaned stdout and stderr.
    pub fn text(&self, run: &RunId) -> Result<[Kept; 2], StoreError> {
        match self.envelope(run)?.evidence.text {
            Availability::NotKept => Err(StoreError::Unfinished(run.clone())),
            _ => self
                .stored_text(run)?
                .ok_or_else(|| StoreError::Expired { what: "text", run: run.clone() }),
        }
    }

    pub(crate) fn stored_text(&self, run: &RunId) -> Result<Option<[Kept; 2]>, StoreError> {
        let sql =
            "SELECT sha256, packed FROM texts WHERE run = (SELECT seq FROM runs WHERE id = ?)";
        let packed = self.db.query_row(sql, [run.as_str()], Packed::from_row).optional()?;
        packed
            .map(|packed| {
                packed.unpack().ok_or_else(|| StoreError::damaged(format!("the text of run {run}")))
            })
            .transpose()
    }

    fn stored_envelope(&self, run: &RunId) -> Result<Envelope, StoreError> {
        let sql = "SELECT sha256, packed,
                          EXISTS (SELECT 1 FROM texts WHERE run = seq),
                          EXISTS (SELECT 1 FROM raws WHERE run = seq),
                          EXISTS (SELECT 1 FROM raws JOIN artifacts ON digest IN (stdout, stderr) WHERE run = seq AND sealed)
                   FROM runs WHERE id = ?";
        let row = self.db.query_row(sql, [run.as_str()], |row| {
            Ok((Packed::from_row(row)?, row.get(2)?, row.get(3)?, row.get(4)?))
        });
        let (packed, text, raw, sealed) =
            row.optional()?.ok_or_else(|| StoreError::UnknownRun(one_line(run.as_str())))?;
        let mut envelope: Envelope = packed
            .unpack()
            .ok_or_else(|| StoreError::damaged(format!("the record of run {run}")))?;
        if envelope.state == State::Finished {
            let availability = |kept| if kept { Availability::Kept } else { Availability::Expired };
            envelope.evidence.text = availability(text);
            envelope.evidence.raw = availability(raw);
            envelope.evidence.sealed = sealed;
            let names_raw =
                envelope.stdout.raw_artifact.is_some() || envelope.stderr.raw_artifact.is_some();
            if envelope.merged.is_some() && !names_raw {
                envelope.evidence.raw = Availability::NotKept;
            }
        } else if text {
            envelope.evidence.text = Availability::Kept;
        }
        Ok(envelope)
    }

    pub(crate) fn column<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Vec<T>, StoreError> {
        Ok(self.db.prepare(sql)?.query_map(params, |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn ids(&self, sql: &str, params: impl Params) -> Result<Vec<RunId>, StoreError> {
        self.column::<String>(sql, params)?
            .iter()
            .map(|id| id.parse().map_err(|_| StoreError::damaged("the id of a run")))
            .collect()
    }
}

/// Whether a live supervisor holds the file.
pub(crate) fn is_locked(path: &std::path::Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
