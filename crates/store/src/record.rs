//! Writing a run: once before its child starts, and once when it has ended.

use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::thread;

use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};
use ttyward_envelope::{Envelope, RunId};
use ttyward_view::{Excerpt, Kept};

use crate::artifact::{NAME_PREFIX, Staged};
use crate::codec::{self, Packed};
use crate::settings::private_file;
use crate::{Project, Recipient, Store, StoreError};

/// The folder with one locked file for each run that is going on.
pub(crate) const RUNNING: &str = "running";

/// The sizes of raw bytes at which the text is packed meanwhile, on a thread. Below them that is no
/// faster, and above them holding both at once would raise the peak of memory.
const PACKED_BESIDE: Range<usize> = 1 << 20..20 << 20;

/// A run that has begun. If it is dropped, or its process dies, the run reads as incomplete.
pub struct Recording {
    path: PathBuf,
    _lock: File,
}

impl std::fmt::Debug for Recording {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}

impl Recording {
    /// When the run began, or someone last [wanted to read it](Store::note_reader).
    pub fn last_read(&self) -> Option<std::time::SystemTime> {
        self.path.metadata().and_then(|found| found.modified()).ok()
    }
}

/// The retained raw bytes of one stream.
pub trait Raw {
    /// The head and the tail.
    fn parts(&self) -> [&[u8]; 2];
}

impl Raw for &[u8] {
    fn parts(&self) -> [&[u8]; 2] {
        [self, &[]]
    }
}

/// How much of a spool one ingest covered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// Records that were taken in.
    pub added: u64,
    /// Records that the store already had.
    pub known: u64,
    /// Records of which a stream or the command was cut.
    pub cut: u64,
    /// Files that were refused.
    pub rejected: u64,
    /// Records past the limit, which were not opened.
    pub dropped: u64,
}

impl Store {
    /// Records that a run is about to start.
    pub fn begin(&self, envelope: &Envelope, project: &Project) -> Result<Recording, StoreError> {
        // What is due goes first, so that a store that has filled its disk recovers.
        self.tidy_on_write()?;
        if self.is_alone {
            // A run would keep all others out for as long as it lasts.
            return Err(StoreError::DiskFull);
        }
        let record = self.pack_envelope(envelope)?;
        // Within the write, so that `gc` never sees the file before it is locked.
        self.write(|| {
            let path = self.running_path(&envelope.run_id);
            let lock =
                private_file().create_new(true).open(&path).map_err(StoreError::io(&path))?;
            lock.lock().map_err(StoreError::io(&path))?;
            self.put_run(envelope, project, None, &record)?;
            Ok(Recording { path, _lock: lock })
        })
    }

    /// Keeps the text so far of a run that has begun, in place of any that was saved before. It can
    /// be read at once, and stays if the run never finishes.
    pub fn save_progress(
        &self,
        envelope: &Envelope,
        project: &Project,
        text: &[Kept; 2],
    ) -> Result<(), StoreError> {
        let text = pack_text(text).map_err(StoreError::io(&self.folder))?;
        let record = self.pack_envelope(envelope)?;
        self.write(|| self.put_text(self.put_run(envelope, project, None, &record)?, &text))
    }

    /// Stores a finished run, fills in the envelope's evidence, and tidies the store.
    ///
    /// `source` identifies a record from outside. If the store has it already, nothing is added
    /// and the envelope becomes that of the earlier run. After an error it is unchanged.
    pub fn finish(
        &self,
        envelope: &mut Envelope,
        project: &Project,
        source: Option<&str>,
        kept: &[Kept; 2],
        raw: [impl Raw; 2],
    ) -> Result<(), StoreError> {
        let mut stored = envelope.clone();
        let recipient = self.recipient()?;
        let raw_size: usize = raw.iter().flat_map(Raw::parts).map(<[u8]>::len).sum();
        let pack = || pack_text(kept);
        let (evidence, text) = thread::scope(|scope| {
            let beside = PACKED_BESIDE.contains(&raw_size);
            let packing = beside.then(|| thread::Builder::new().spawn_scoped(scope, pack).ok());
            let evidence = self.stage_evidence(&mut stored, raw, recipient.as_ref());
            (evidence, packing.flatten().and_then(|thread| thread.join().ok()).unwrap_or_else(pack))
        });
        let staged = evidence?;
        let text = text.map_err(StoreError::io(&self.folder))?;
        let record = self.pack_envelope(&stored)?;
        let id = self.write(|| {
            if let Some(known) = source.map(|source| self.run_from(source)).transpose()?.flatten() {
                return Ok(known);
            }
            let seq = self.put_run(&stored, project, source, &record)?;
            self.put_text(seq, &text)?;
            // If the store was sealed meanwhile, the plain files must not land in it.
            if self.recipient()? == recipient {
                self.put_raw(seq, staged)?;
            }
            Ok(stored.run_id.clone())
        })?;
        // The run has landed, so a failure here is left for the next run or `gc` to meet.
        _ = self.tidy_on_write();
        *envelope = self.envelope(&id).unwrap_or(stored);
        if let Some(listener) = &self.after_each_run {
            (listener.0)(self, envelope, kept);
        }
        Ok(())
    }

    /// The run that was made from the outside record `source`, if there is one.
    pub fn run_from(&self, source: &str) -> Result<Option<RunId>, StoreError> {
        let id: Option<String> = self
            .db
            .query_row("SELECT id FROM runs WHERE source = ?", [source], |row| row.get(0))
            .optional()?;
        Ok(id.and_then(|id| id.parse().ok()))
    }

    /// Records how much of a spool an ingest covered.
    pub fn record_coverage(&self, coverage: &Coverage) -> Result<(), StoreError> {
        let json = serde_json::to_string(coverage)
            .map_err(|error| StoreError::io(&self.folder)(error.into()))?;
        self.db.execute(
            "INSERT INTO ingests VALUES (?, ?)",
            (ttyward_envelope::now().as_millisecond(), json),
        )?;
        Ok(())
    }

    /// The coverage of each ingest, oldest first.
    pub fn coverage(&self) -> Result<Vec<Coverage>, StoreError> {
        let rows = self.column::<String>("SELECT coverage FROM ingests ORDER BY rowid", [])?;
        rows.iter()
            .map(|json| {
                serde_json::from_str(json)
                    .map_err(|_| StoreError::damaged("the record of an ingest"))
            })
            .collect()
    }

    pub(crate) fn running_path(&self, run: &RunId) -> PathBuf {
        self.folder.join(RUNNING).join(run.as_str())
    }

    /// Names the raw bytes in the envelope, and writes those of each stream that has any.
    fn stage_evidence(
        &self,
        envelope: &mut Envelope,
        raw: [impl Raw; 2],
        recipient: Option<&Recipient>,
    ) -> Result<[Option<Staged>; 2], StoreError> {
        let mut staged = [None, None];
        for ((record, raw), slot) in
            [&mut envelope.stdout, &mut envelope.stderr].into_iter().zip(raw).zip(&mut staged)
        {
            let digest =
                record.sha256.clone().filter(|_| record.retained_bytes == record.observed_bytes);
            let digest = digest.unwrap_or_else(|| codec::sha256(raw.parts()));
            record.raw_artifact = Some(format!("{NAME_PREFIX}{digest}"));
            if raw.parts().iter().any(|part| !part.is_empty()) {
                *slot = Some(self.stage(&digest, raw.parts(), recipient)?);
            }
        }
        Ok(staged)
    }

    pub(crate) fn put_raw(&self, seq: i64, staged: [Option<Staged>; 2]) -> Result<(), StoreError> {
        let [stdout, stderr] =
            staged.each_ref().map(|it| Some(it.as_ref()?.artifact.digest.clone()));
        staged.into_iter().flatten().try_for_each(|file| self.install(file))?;
        let now = ttyward_envelope::now().as_millisecond();
        self.db.execute("INSERT INTO raws VALUES (?, ?, ?, ?)", (seq, now, stdout, stderr))?;
        Ok(())
    }

    pub(crate) fn pack_envelope(&self, envelope: &Envelope) -> Result<Packed, StoreError> {
        let mut bare = envelope.clone();
        bare.stdout.set_excerpt(Excerpt::default(), false);
        bare.stderr.set_excerpt(Excerpt::default(), false);
        Packed::new(&bare, 2048).map_err(StoreError::io(&self.folder))
    }

    pub(crate) fn put_text(&self, seq: i64, text: &Packed) -> Result<(), StoreError> {
        let earlier = self.column::<i64>("SELECT bytes FROM texts WHERE run = ?", [seq])?;
        let (now, bytes) = (ttyward_envelope::now().as_millisecond(), text.text.len() as i64);
        self.db.execute(
            "INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?, ?)",
            (seq, now, bytes, &text.sha256, &text.text),
        )?;
        self.add_bytes(bytes - earlier.iter().sum::<i64>())
    }

    pub(crate) fn put_run(
        &self,
        envelope: &Envelope,
        project: &Project,
        source: Option<&str>,
        record: &Packed,
    ) -> Result<i64, StoreError> {
        let sql = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT (id) DO UPDATE SET sha256 = excluded.sha256, packed = excluded.packed RETURNING seq";
        let row = (
            envelope.run_id.as_str(),
            &project.0,
            envelope.started_at.as_millisecond(),
            source,
            &record.sha256,
            &record.text,
        );
        Ok(self.db.query_row(sql, row, |row| row.get(0))?)
    }
}

pub(crate) fn pack_text(text: &[Kept; 2]) -> std::io::Result<Packed> {
    let size: u64 = text.iter().map(Kept::total_bytes).sum();
    Packed::new(text, size.try_into().unwrap_or(usize::MAX))
}
