//! Removing what is too old or too much.

use std::collections::HashSet;
use std::fs::DirEntry;
use std::time::Duration;

use rusqlite::OptionalExtension;
use serde::Serialize;

use crate::{Store, StoreError, artifact, read, record};

/// A temporary file this old has no writer any more.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const DAY: u64 = 24 * 3600;
/// How many things one transaction removes, so that other writers get their turn.
const BATCH: usize = 256;

/// How long a store keeps things. `None` turns a limit off. Records and digests always stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// How long raw bytes are kept: 7 days by default.
    pub raw: Option<Duration>,
    /// How long cleaned text and trace entries are kept: 90 days by default.
    pub text: Option<Duration>,
    /// The most that both may take on disk: 1 GiB by default. The oldest raw bytes go first,
    /// down to a quarter of it.
    pub max_bytes: Option<u64>,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            raw: Some(Duration::from_secs(7 * DAY)),
            text: Some(Duration::from_secs(90 * DAY)),
            max_bytes: Some(1 << 30),
        }
    }
}

/// What a collection removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Collected {
    /// Runs whose raw bytes expired.
    pub expired_raw: u64,
    /// Runs whose text expired.
    pub expired_text: u64,
    /// Trace entries that expired.
    pub expired_entries: u64,
    /// The size of the raw bytes and text that remain.
    pub stored_bytes: u64,
}

impl Store {
    /// Enforces retention, and removes the files that a crash left.
    pub fn gc(&self) -> Result<Collected, StoreError> {
        let collected = self.enforce_retention()?;
        self.sweep()?;
        self.db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
        Ok(collected)
    }

    pub(crate) fn add_bytes(&self, change: i64) -> Result<(), StoreError> {
        self.db.execute("UPDATE settings SET bytes = max(0, bytes + ?)", [change])?;
        Ok(())
    }

    /// Enforces retention. On a full disk, the files that are due make room for that.
    pub fn enforce_retention(&self) -> Result<Collected, StoreError> {
        let mut collected = Collected::default();
        while self.expire_batch(&mut collected)? == BATCH {}
        collected.stored_bytes = self.stored_bytes()?;
        Ok(collected)
    }

    /// Removes up to 256 of the things that are due. Each write does so too, and adds far fewer.
    pub fn tidy(&self) -> Result<(), StoreError> {
        self.expire_batch(&mut Collected::default()).map(drop)
    }

    /// This store, with writes that remove nothing, for a caller that will [`tidy`](Self::tidy) later.
    #[must_use]
    pub fn without_tidying(self) -> Self {
        Self { tidies: false, ..self }
    }

    pub(crate) fn tidy_on_write(&self) -> Result<(), StoreError> {
        if self.tidies { self.tidy() } else { Ok(()) }
    }

    fn expire_batch(&self, collected: &mut Collected) -> Result<usize, StoreError> {
        self.try_expire_batch(collected).or_else(|error| {
            self.remove_due_files(cutoff(self.retention.raw).ok_or(error)?)?;
            self.try_expire_batch(collected)
        })
    }

    /// Removes what is due in one transaction, and says how many things that was.
    fn try_expire_batch(&self, collected: &mut Collected) -> Result<usize, StoreError> {
        if self.next_to_expire(&mut None)?.is_none() {
            return Ok(0);
        }
        let mut unused = Vec::new();
        let mut total = *collected;
        let count = self.write(|| {
            let mut raw_bytes = None;
            let mut count = 0;
            while count < BATCH
                && let Some(next) = self.next_to_expire(&mut raw_bytes)?
            {
                match next {
                    Due::Raw(run) => {
                        let freed = self.expire_raw(run)?;
                        let bytes: i64 = freed.iter().map(|artifact| artifact.bytes).sum();
                        raw_bytes = raw_bytes.map(|before| before - bytes as f64);
                        unused.extend(freed);
                        total.expired_raw += 1;
                    }
                    Due::Text(run) => {
                        self.delete("DELETE FROM texts WHERE run = ? RETURNING bytes", run)?;
                        total.expired_text += 1;
                    }
                    Due::Entry(seq) => {
                        self.delete("DELETE FROM entries WHERE seq = ? RETURNING bytes", seq)?;
                        total.expired_entries += 1;
                    }
                }
                count += 1;
            }
            // Each step of the statement frees one page.
            let mut vacuum = self.db.prepare("PRAGMA incremental_vacuum")?;
            vacuum.query_map([], |_| Ok(()))?.try_for_each(|step| step)?;
            Ok(count)
        })?;
        *collected = total;
        // Files go only once their rows are gone for good, and unless a new run took them up.
        self.write(|| {
            for artifact in &unused {
                if self.artifact(&artifact.digest)?.is_none() {
                    _ = std::fs::remove_file(self.artifact_path(artifact));
                }
            }
            Ok(count)
        })
    }

    fn delete(&self, sql: &str, key: i64) -> Result<(), StoreError> {
        let bytes: i64 = self.db.query_row(sql, [key], |row| row.get(0))?;
        self.add_bytes(-bytes)
    }

    pub(crate) fn stored_bytes(&self) -> Result<u64, StoreError> {
        Ok(self
            .db
            .query_row("SELECT bytes FROM settings", [], |row| row.get::<_, i64>(0))?
            .unsigned_abs())
    }

    /// `raw_bytes` is the size of all artifacts, once it has been needed. Summing them takes long.
    fn next_to_expire(&self, raw_bytes: &mut Option<f64>) -> Result<Option<Due>, StoreError> {
        let raw =
            self.oldest("SELECT stored_ms, run FROM raws ORDER BY 1, 2 LIMIT 1", [], Due::Raw)?;
        let text = self.oldest_text()?;
        for (oldest, life) in [(raw, self.retention.raw), (text, self.retention.text)] {
            if let (Some((stored, due)), Some(cutoff)) = (oldest, cutoff(life))
                && stored <= cutoff
            {
                return Ok(Some(due));
            }
        }
        let cap = self.retention.max_bytes.unwrap_or(u64::MAX);
        if self.stored_bytes()? <= cap {
            return Ok(None);
        }
        let raw_bytes = match *raw_bytes {
            Some(known) => known,
            None => {
                let sql = "SELECT total(bytes) FROM artifacts";
                *raw_bytes.insert(self.db.query_row(sql, [], |row| row.get(0))?)
            }
        };
        // Raw bytes go first, but old text must not leave new runs without any.
        let next = if raw_bytes > cap as f64 / 4.0 { raw.or(text) } else { text.or(raw) };
        Ok(next.map(|(_, due)| due))
    }

    /// The oldest text of a run or entry of a trace, and when it was stored.
    fn oldest_text(&self) -> Result<Option<(i64, Due)>, StoreError> {
        let texts = "SELECT stored_ms, run FROM texts ORDER BY 1, 2 LIMIT 1";
        // No index orders entries by when they were stored. The first is the oldest, unless a clock
        // was ahead. So those that are due are also looked for by their own time, which has one.
        let first = "SELECT stored_ms, seq FROM entries ORDER BY seq LIMIT 1";
        let due = "SELECT stored_ms, seq FROM entries INDEXED BY entries_by_time
                   WHERE at_ms <= ?1 AND stored_ms <= ?1 LIMIT 1";
        let candidates = [
            self.oldest(texts, [], Due::Text)?,
            self.oldest(first, [], Due::Entry)?,
            self.oldest(due, [cutoff(self.retention.text)], Due::Entry)?,
        ];
        Ok(candidates.into_iter().flatten().min_by_key(|(stored, _)| *stored))
    }

    fn oldest(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        due: fn(i64) -> Due,
    ) -> Result<Option<(i64, Due)>, StoreError> {
        Ok(self.db.query_row(sql, params, |row| Ok((row.get(0)?, due(row.get(1)?)))).optional()?)
    }

    /// Removes the files that only runs from before `cutoff` hold, which needs no room on the disk.
    fn remove_due_files(&self, cutoff: i64) -> Result<(), StoreError> {
        let sql = "SELECT digest FROM artifacts WHERE NOT EXISTS
                   (SELECT 1 FROM raws WHERE (stdout = digest OR stderr = digest) AND stored_ms > ?)";
        self.write(|| {
            for digest in self.column::<String>(sql, [cutoff])? {
                if let Some(artifact) = self.artifact(&digest)? {
                    _ = std::fs::remove_file(self.artifact_path(&artifact));
                }
            }
            Ok(())
        })
    }

    /// Drops a run's hold on its raw bytes, and gives the artifacts that no run holds any more.
    fn expire_raw(&self, run: i64) -> Result<Vec<artifact::Artifact>, StoreError> {
        let digests: (Option<String>, Option<String>) = self.db.query_row(
            "DELETE FROM raws WHERE run = ? RETURNING stdout, stderr",
            [run],
            |row| row.try_into(),
        )?;
        let mut unused = Vec::new();
        for digest in [digests.0, digests.1].into_iter().flatten() {
            let held = self
                .db
                .prepare("SELECT 1 FROM raws WHERE stdout = ?1 OR stderr = ?1")?
                .exists([&digest])?;
            if let Some(artifact) = self.artifact(&digest)?.filter(|_| !held) {
                self.db.execute("DELETE FROM artifacts WHERE digest = ?", [&digest])?;
                self.add_bytes(-artifact.bytes)?;
                unused.push(artifact);
            }
        }
        Ok(unused)
    }

    /// Removes the files of ours that no row names and no process holds.
    pub(crate) fn sweep(&self) -> Result<(), StoreError> {
        let files = |name: &str| self.folder.join(name).read_dir().into_iter().flatten().flatten();
        let is_hex = |text: &str, len| {
            text.len() == len && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let is_old = |file: &DirEntry| {
            file.metadata()
                .and_then(|found| found.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
        };
        self.write(|| {
            let named: HashSet<String> = self
                .column("SELECT digest || iif(sealed, '.age', '.b64') FROM artifacts", [])?
                .into_iter()
                .collect();
            let orphans = files(artifact::FOLDER).filter(|file| {
                let name = file.file_name().to_string_lossy().into_owned();
                let is_artifact = name.split_once('.').is_some_and(|(digest, kind)| {
                    (is_hex(digest, 64) || is_hex(digest, 128)) && ["age", "b64"].contains(&kind)
                });
                (is_artifact && !named.contains(&name))
                    || (name.starts_with(".tmp") && is_old(file))
            });
            let dead = files(record::RUNNING).filter(|file| {
                is_hex(&file.file_name().to_string_lossy(), 12) && !read::is_locked(&file.path())
            });
            orphans.chain(dead).for_each(|file| _ = std::fs::remove_file(file.path()));
            Ok(())
        })
    }
}

/// What was stored at this time or before has outlived `life`.
fn cutoff(life: Option<Duration>) -> Option<i64> {
    Some(ttyward_envelope::now().as_millisecond() - i64::try_from(life?.as_millis()).ok()?)
}

#[derive(Clone, Copy)]
enum Due {
    Raw(i64),
    Text(i64),
    Entry(i64),
}
