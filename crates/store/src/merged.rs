//! Runs and claims that another store made. Nothing of them may take the place of our own.

use std::fs;
use std::io::Write;

use ttyward_envelope::{Availability, Claim, Envelope, Origin, RunId, State, Stream, TraceEntry};
use ttyward_view::{Kept, Untrusted};

use crate::artifact::{NAME_PREFIX, Staged};
use crate::record::pack_text;
use crate::{Project, Recipient, Store, StoreError, codec};

/// What comes before a digest in the `source` of a merged run.
const SOURCE_PREFIX: &str = "bundle:";

/// The retained raw bytes of one stream, as they go from store to store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CarriedRaw {
    /// As the child wrote them.
    Plain(Untrusted<Vec<u8>>),
    /// Encrypted, in age's armor.
    Sealed(Untrusted<String>),
}

impl Store {
    /// The raw bytes of one stream, if it has any. Sealed ones stay so. Plain ones are for an
    /// operator, as those of [`raw_bytes`](Self::raw_bytes) are.
    pub fn raw_to_carry(
        &self,
        run: &Envelope,
        stream: Stream,
    ) -> Result<Option<CarriedRaw>, StoreError> {
        let name = run.stream(stream).raw_artifact.as_deref();
        let digest = name.and_then(|name| name.strip_prefix(NAME_PREFIX)).unwrap_or_default();
        let is_kept = run.evidence.raw == Availability::Kept;
        let Some(artifact) = self.artifact(digest)?.filter(|_| is_kept) else { return Ok(None) };
        let path = self.artifact_path(&artifact);
        Ok(Some(match artifact.sealed {
            true => CarriedRaw::Sealed(Untrusted::new(
                fs::read_to_string(&path).map_err(StoreError::io(&path))?,
            )),
            false => CarriedRaw::Plain(Untrusted::new(self.read_artifact(&artifact, None)?)),
        }))
    }

    /// Whether the store has the run that `envelope` is a record of, as its own or from a bundle.
    ///
    /// # Errors
    /// [`StoreError::IdTaken`] if it has another run with that id.
    pub fn has_run_of(&self, envelope: &Envelope) -> Result<bool, StoreError> {
        match self.envelope(&envelope.run_id) {
            Err(StoreError::UnknownRun(_)) => Ok(false),
            Ok(ours) if source_of(&ours) == source_of(envelope) => Ok(true),
            Ok(_) => Err(StoreError::IdTaken(envelope.run_id.clone())),
            Err(error) => Err(error),
        }
    }

    /// Adds a run that has been cleaned again and marked as merged, and says whether it was new.
    /// Plain raw bytes must have the digest that its record names.
    pub fn add_merged(
        &self,
        mut envelope: Envelope,
        project: &Project,
        text: Option<&[Kept; 2]>,
        raw: [Option<CarriedRaw>; 2],
    ) -> Result<bool, StoreError> {
        envelope.origin = Origin::Bundle;
        let recipient = self.recipient()?;
        let staged = self.stage_carried(&mut envelope, raw, recipient.as_ref())?;
        let text = text.map(pack_text).transpose().map_err(StoreError::io(&self.folder))?;
        let record = self.pack_envelope(&envelope)?;
        let packed: usize = text.iter().chain([&record]).map(|it| it.text.len()).sum();
        self.check_room(packed as u64 + size_of_files(&staged))?;
        self.write(|| {
            if self.has_run_of(&envelope)? {
                return Ok(false);
            }
            let seq = self.put_run(&envelope, project, Some(&source_of(&envelope)), &record)?;
            text.iter().try_for_each(|text| self.put_text(seq, text))?;
            if staged.iter().any(Option::is_some) && self.recipient()? == recipient {
                self.put_raw(seq, staged)?;
            }
            Ok(true)
        })
    }

    /// Gives raw bytes to a run that was merged without any. `carried` is its record in the later
    /// bundle, which names them.
    pub fn add_merged_raw(
        &self,
        carried: &Envelope,
        project: &Project,
        raw: [Option<CarriedRaw>; 2],
    ) -> Result<(), StoreError> {
        let (mut run, recipient) = (self.envelope(&carried.run_id)?, self.recipient()?);
        for stream in Stream::BOTH {
            let (ours, name) = (run.stream_mut(stream), &carried.stream(stream).raw_artifact);
            // If all bytes were retained, the first bundle has already said what their digest is.
            let is_whole = ours.retained_bytes == ours.observed_bytes;
            let known = ours.sha256.as_ref().filter(|_| is_whole);
            ours.raw_artifact = known.map(|it| format!("{NAME_PREFIX}{it}")).or(name.clone());
        }
        let staged = self.stage_carried(&mut run, raw, recipient.as_ref())?;
        let record = self.pack_envelope(&run)?;
        self.check_room(size_of_files(&staged))?;
        self.write(|| {
            if self.awaits_raw(&run.run_id)? && self.recipient()? == recipient {
                self.put_raw(self.put_run(&run, project, None, &record)?, staged)?;
            }
            Ok(())
        })
    }

    /// Whether `run` was merged without raw bytes.
    pub fn awaits_raw(&self, run: &RunId) -> Result<bool, StoreError> {
        let run = self.envelope(run)?;
        let is_finished = run.state == State::Finished;
        Ok(is_finished && run.merged.is_some() && run.evidence.raw == Availability::NotKept)
    }

    /// Writes each stream's raw bytes, and names in `envelope` only those that came.
    fn stage_carried(
        &self,
        envelope: &mut Envelope,
        raw: [Option<CarriedRaw>; 2],
        recipient: Option<&Recipient>,
    ) -> Result<[Option<Staged>; 2], StoreError> {
        let mut staged = [None, None];
        for (stream, raw) in Stream::BOTH.into_iter().zip(raw) {
            let name = envelope.stream_mut(stream).raw_artifact.take().unwrap_or_default();
            let digest =
                name.strip_prefix(NAME_PREFIX).and_then(|it| it.get(..64)).unwrap_or_default();
            let damaged =
                || StoreError::damaged(format!("the evidence of run {}", envelope.run_id));
            let file = match raw {
                None => continue,
                Some(CarriedRaw::Plain(bytes)) => {
                    let parts = [&bytes.expose_untrusted()[..], &[]];
                    (codec::sha256(parts) == digest).then_some(()).ok_or_else(damaged)?;
                    self.stage(digest, parts, recipient)?
                }
                Some(CarriedRaw::Sealed(armor)) => {
                    self.stage_sealed(digest, armor.expose_untrusted())?.ok_or_else(damaged)?
                }
            };
            envelope.stream_mut(stream).raw_artifact =
                Some(format!("{NAME_PREFIX}{}", file.artifact.digest));
            staged[stream as usize] = Some(file);
        }
        Ok(staged)
    }

    /// Nobody here can check what sealed bytes hold, so their file's own digest is part of their name.
    /// They can then never stand for the bytes of a run of ours.
    fn stage_sealed(&self, digest: &str, armor: &str) -> Result<Option<Staged>, StoreError> {
        let is_armor = armor.starts_with("-----BEGIN AGE ENCRYPTED FILE-----")
            && armor.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n'));
        if !is_armor || hex::decode(digest).map_or(true, |bytes| bytes.len() != 32) {
            return Ok(None);
        }
        let name = format!("{digest}{}", codec::sha256([armor.as_bytes()]));
        self.stage_file(&name, true, |mut file| file.write_all(armor.as_bytes()).map(|()| file))
            .map(Some)
    }

    /// A function that adds a claim about `run`, without its checks, and says whether it was new. Its
    /// quote is taken from the run's text. Where there is none it stays, if the run `came_with_it`.
    pub fn claim_merger<'a>(
        &'a self,
        run: &RunId,
        came_with_it: bool,
    ) -> Result<impl Fn(Claim) -> Result<bool, StoreError> + use<'a>, StoreError> {
        let (quoter, run) = (self.quoter(run)?, self.envelope(run)?);
        Ok(move |Claim { citation, quote, recorded_at, .. }| {
            let id = crate::claims::claim_id(&citation);
            if self.claim_by_id(&id)?.is_some() {
                return Ok(false);
            }
            if run.origin != Origin::Bundle || citation.run_id != run.run_id {
                return Err(StoreError::NotItsRun(citation.run_id));
            }
            let quote = match quoter(&citation) {
                Err(StoreError::Expired { .. }) if came_with_it => quote,
                lines => lines?,
            };
            if quote.len() > crate::claims::MAX_QUOTE {
                return Err(StoreError::QuoteTooLong);
            }
            self.check_room(quote.len() as u64)?;
            let sha256 = run.stream(citation.stream).sha256.clone();
            self.put_claim(Claim::new(id, citation, quote, sha256, recorded_at)).map(|_| true)
        })
    }

    /// Adds an entry of another store's, where it had `its_id`, and says whether it was new.
    pub fn add_merged_entry(
        &self,
        project: &Project,
        entry: &TraceEntry,
        its_id: &str,
    ) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM entries WHERE project = ? AND id IN (?, ?)";
        if self.db.prepare(sql)?.exists((&project.0, its_id, &entry.entry_id))? {
            return Ok(false);
        }
        self.check_room(2 * entry.text.len() as u64)?;
        self.add_entry(project, entry)
    }

    /// What is merged must not push out our own evidence, nor fill the disk with records, which
    /// retention does not count.
    fn check_room(&self, bytes: u64) -> Result<(), StoreError> {
        let number = |name| self.db.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
        let database = u64::from(number("page_count")?) * u64::from(number("page_size")?);
        let used = self.stored_bytes()?.max(database);
        let fits = self.retention.max_bytes.is_none_or(|most| used + bytes <= most);
        fits.then_some(()).ok_or(StoreError::NoRoom)
    }

    /// A project's newest runs that were not merged, newest first.
    pub(crate) fn own_runs(&self, project: &Project, limit: u32) -> Result<Vec<RunId>, StoreError> {
        let sql = "SELECT id FROM runs WHERE project = ?2 AND (source IS NULL OR source NOT LIKE ?1 || '%')
                   ORDER BY seq DESC LIMIT ?3";
        self.ids(sql, (SOURCE_PREFIX, &project.0, limit))
    }

    /// A project's merged runs, oldest first.
    pub fn merged_runs(&self, project: &Project) -> Result<Vec<RunId>, StoreError> {
        let sql = "SELECT id FROM runs WHERE source > ?1 AND source < ?1 || 'g' AND project = ?2 ORDER BY seq";
        self.ids(sql, (SOURCE_PREFIX, &project.0))
    }
}

/// What a run is known by, whichever stores it has passed through.
fn source_of(run: &Envelope) -> String {
    let known_by = format!("{} {}", run.run_id, run.started_at);
    format!("{SOURCE_PREFIX}{}", codec::sha256([known_by.as_bytes()]))
}

fn size_of_files(staged: &[Option<Staged>]) -> u64 {
    staged.iter().flatten().map(|file| file.artifact.bytes.unsigned_abs()).sum()
}
