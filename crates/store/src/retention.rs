//! Removing what is too old or too much.

use std::collections::HashSet;
use std::fs::DirEntry;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::OptionalExtension;
use serde::Serialize;

use crate::{Store, StoreError, artifact, read, record};

/// A temporary file this old has no writer any more.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const DAY: u64 = 24 * 3600;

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
    /// Enforces retention, as each finished run does, and removes the files that a crash left.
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

    pub(crate) fn expire(&self) -> Result<Collected, StoreError> {
        let mut collected = Collected::default();
        if self.next_to_expire()?.is_some() {
            let mut unused = Vec::new();
            self.write(|| {
                while let Some(next) = self.next_to_expire()? {
                    match next {
                        Due::Raw(run) => {
                            unused.extend(self.expire_raw(run)?);
                            collected.expired_raw += 1;
                        }
                        Due::Text(run) => {
                            let bytes: i64 = self.db.query_row(
                                "DELETE FROM texts WHERE run = ? RETURNING bytes",
                                [run],
                                |row| row.get(0),
                            )?;
                            self.add_bytes(-bytes)?;
                            collected.expired_text += 1;
                        }
                        Due::Entry(seq) => {
                            let bytes: i64 = self.db.query_row(
                                "DELETE FROM entries WHERE seq = ? RETURNING bytes",
                                [seq],
                                |row| row.get(0),
                            )?;
                            self.add_bytes(-bytes)?;
                            collected.expired_entries += 1;
                        }
                    }
                }
                // Each step of the statement frees one page.
                self.db
                    .prepare("PRAGMA incremental_vacuum")?
                    .query_map([], |_| Ok(()))?
                    .try_for_each(|step| step)?;
                Ok(())
            })?;
            // Files go only once their rows are gone for good, and unless a new run took them up.
            self.write(|| {
                for artifact in &unused {
                    if self.artifact(&artifact.digest)?.is_none() {
                        _ = std::fs::remove_file(self.artifact_path(artifact));
                    }
                }
                Ok(())
            })?;
        }
        collected.stored_bytes = self.stored_bytes()?;
        Ok(collected)
    }

    fn stored_bytes(&self) -> Result<u64, StoreError> {
        Ok(self
            .db
            .query_row("SELECT bytes FROM settings", [], |row| row.get::<_, i64>(0))?
            .unsigned_abs())
    }

    fn next_to_expire(&self) -> Result<Option<Due>, StoreError> {
        let oldest = |sql: &str, due: fn(i64) -> Due| -> Result<Option<(i64, Due)>, StoreError> {
            Ok(self.db.query_row(sql, [], |row| Ok((row.get(0)?, due(row.get(1)?)))).optional()?)
        };
        let raw =
            oldest("SELECT stored_ms, run FROM raws ORDER BY stored_ms, run LIMIT 1", Due::Raw)?;
        let text =
            oldest("SELECT stored_ms, run FROM texts ORDER BY stored_ms, run LIMIT 1", Due::Text)?;
        let entry = oldest("SELECT stored_ms, seq FROM entries ORDER BY seq LIMIT 1", Due::Entry)?;
        let text = text.into_iter().chain(entry).min_by_key(|(stored, _)| *stored);
        let now = i128::from(Timestamp::now().as_millisecond());
        let outlived = |row: Option<(i64, Due)>, life: Option<Duration>| {
            row.zip(life)
                .filter(|((stored, _), life)| now - i128::from(*stored) >= life.as_millis() as i128)
                .map(|((_, due), _)| due)
        };
        let by_age = outlived(raw, self.retention.raw).or(outlived(text, self.retention.text));
        let cap = self.retention.max_bytes.unwrap_or(u64::MAX);
        if by_age.is_some() || self.stored_bytes()? <= cap {
            return Ok(by_age);
        }
        // Raw bytes go first, but old text must not leave new runs without any.
        let raw_bytes: f64 =
            self.db.query_row("SELECT total(bytes) FROM artifacts", [], |row| row.get(0))?;
        let [raw, text] = [raw, text].map(|row| row.map(|(_, due)| due));
        Ok(if raw_bytes > cap as f64 / 4.0 { raw.or(text) } else { text.or(raw) })
    }

    /// Enforces retention. On a full disk, the files that are due make room for that.
    pub fn enforce_retention(&self) -> Result<Collected, StoreError> {
        self.expire().or_else(|error| {
            let life = self.retention.raw.and_then(|life| i64::try_from(life.as_millis()).ok()).ok_or(error)?;
            let sql = "SELECT digest FROM artifacts WHERE NOT EXISTS
                       (SELECT 1 FROM raws WHERE (stdout = digest OR stderr = digest) AND stored_ms > ?)";
            self.write(|| {
                for digest in self.column::<String>(sql, [Timestamp::now().as_millisecond() - life])? {
                    self.artifact(&digest)?.iter().for_each(|due| _ = std::fs::remove_file(self.artifact_path(due)));
                }
                Ok(())
            })?;
            self.expire()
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
                    is_hex(digest, 64) && ["age", "b64"].contains(&kind)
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

#[derive(Clone, Copy)]
enum Due {
    Raw(i64),
    Text(i64),
    Entry(i64),
}
