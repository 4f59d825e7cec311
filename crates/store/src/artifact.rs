//! Raw bytes, in files named by their digest.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read};
use std::path::PathBuf;

use rusqlite::OptionalExtension;
use tempfile::TempPath;
use ttyward_envelope::{Availability, RunId, Stream};
use ttyward_view::Untrusted;

use crate::codec::{self, Measured};
use crate::{Identity, Recipient, Store, StoreError};

pub(crate) const FOLDER: &str = "raw";
/// What comes before the digest in an envelope's `raw_artifact`.
pub(crate) const NAME_PREFIX: &str = "restricted:sha256:";
/// The most that sealed bytes from a bundle may unpack to. No merge could check that.
const MOST_CARRIED: u64 = 1 << 30;

/// A row of the `artifacts` table.
pub(crate) struct Artifact {
    pub(crate) digest: String,
    pub(crate) sealed: bool,
    pub(crate) bytes: i64,
    pub(crate) file_sha256: String,
}

/// An artifact's file, before it has its name.
pub(crate) struct Staged {
    pub(crate) artifact: Artifact,
    file: TempPath,
}

type StagedWriter = BufWriter<Measured<File>>;

impl Artifact {
    pub(crate) fn file_name(&self) -> String {
        format!("{}.{}", self.digest, if self.sealed { "age" } else { "b64" })
    }
}

impl Store {
    /// The raw bytes that were retained of one stream: its head, and its tail after any
    /// [gap](ttyward_envelope::RawGap).
    ///
    /// They hold live controls and unmasked secrets, and are for an operator, never for a model.
    pub fn raw_bytes(
        &self,
        run: &RunId,
        stream: Stream,
        identity: Option<&Identity>,
    ) -> Result<Untrusted<Vec<u8>>, StoreError> {
        let envelope = self.envelope(run)?;
        match envelope.evidence.raw {
            Availability::Kept => {}
            Availability::Expired => {
                return Err(StoreError::Expired { what: "raw bytes", run: run.clone() });
            }
            _ if envelope.merged.is_some() => return Err(StoreError::NotCarried(run.clone())),
            _ => return Err(StoreError::Unfinished(run.clone())),
        }
        let record = envelope.stream(stream);
        if record.retained_bytes == 0 {
            return Ok(Untrusted::default());
        }
        let digest = record
            .raw_artifact
            .as_deref()
            .and_then(|name| name.strip_prefix(NAME_PREFIX))
            .unwrap_or_default();
        let artifact = self
            .artifact(digest)?
            .ok_or_else(|| StoreError::damaged(format!("the evidence of run {run}")))?;
        self.read_artifact(&artifact, identity).map(Untrusted::new)
    }

    pub(crate) fn artifact(&self, digest: &str) -> Result<Option<Artifact>, StoreError> {
        let found = self.db.query_row(
            "SELECT sealed, bytes, file_sha256 FROM artifacts WHERE digest = ?",
            [digest],
            |row| {
                Ok(Artifact {
                    digest: digest.to_owned(),
                    sealed: row.get(0)?,
                    bytes: row.get(1)?,
                    file_sha256: row.get(2)?,
                })
            },
        );
        // The digest becomes a file name, so one from a damaged row must not lead elsewhere.
        Ok(found.optional()?.filter(|_| digest.bytes().all(|byte| byte.is_ascii_hexdigit())))
    }

    pub(crate) fn artifact_path(&self, artifact: &Artifact) -> PathBuf {
        self.folder.join(FOLDER).join(artifact.file_name())
    }

    pub(crate) fn read_artifact(
        &self,
        artifact: &Artifact,
        identity: Option<&Identity>,
    ) -> Result<Vec<u8>, StoreError> {
        let path = self.artifact_path(artifact);
        let file = BufReader::new(File::open(&path).map_err(StoreError::io(&path))?);
        let mut bytes = Vec::new();
        let read = match (artifact.sealed, identity) {
            (false, _) => codec::decode(file).and_then(|mut plain| plain.read_to_end(&mut bytes)),
            (true, None) => return Err(StoreError::Sealed),
            (true, Some(identity)) => {
                let most = if artifact.digest.len() > 64 { MOST_CARRIED } else { u64::MAX };
                identity.decrypt(file)?.and_then(|plain| plain.take(most).read_to_end(&mut bytes))
            }
        };
        // The name of sealed bytes from a bundle goes on after their digest.
        let intact = read.is_ok() && artifact.digest.starts_with(&codec::sha256([&bytes[..]]));
        if intact {
            Ok(bytes)
        } else {
            Err(StoreError::damaged(format!("the artifact {}", artifact.digest)))
        }
    }

    /// Writes `parts` to a file with a temporary name. With a recipient, none of it is written in the clear.
    pub(crate) fn stage(
        &self,
        digest: &str,
        parts: [&[u8]; 2],
        recipient: Option<&Recipient>,
    ) -> Result<Staged, StoreError> {
        let size = parts[0].len() + parts[1].len();
        let fill = |to: &mut dyn io::Write| parts.iter().try_for_each(|part| to.write_all(part));
        self.stage_file(digest, recipient.is_some(), |out| match recipient {
            Some(recipient) => recipient.encrypt(out, size, fill),
            None => codec::encode(out, size, fill),
        })
    }

    pub(crate) fn stage_file(
        &self,
        digest: &str,
        sealed: bool,
        fill: impl FnOnce(StagedWriter) -> io::Result<StagedWriter>,
    ) -> Result<Staged, StoreError> {
        let folder = self.folder.join(FOLDER);
        let write = || {
            let (file, path) = tempfile::NamedTempFile::new_in(&folder)?.into_parts();
            let out = fill(BufWriter::with_capacity(1 << 16, Measured::new(file)))?;
            let Measured { hasher, bytes, .. } =
                out.into_inner().map_err(io::IntoInnerError::into_error)?;
            let artifact = Artifact {
                digest: digest.to_owned(),
                sealed,
                bytes: bytes as i64,
                file_sha256: codec::hex(hasher),
            };
            Ok(Staged { artifact, file: path })
        };
        write().map_err(StoreError::io(&folder))
    }

    /// Gives a staged file its name, within a write. A crash before the commit leaves a file that
    /// no row names, which `gc` removes.
    pub(crate) fn install(&self, Staged { artifact, file }: Staged) -> Result<(), StoreError> {
        let earlier = self.artifact(&artifact.digest)?;
        let path = self.artifact_path(&artifact);
        // Replacing a sound file would leave its row wrong if this write were never committed.
        if earlier
            .as_ref()
            .is_some_and(|earlier| earlier.sealed == artifact.sealed && self.file_matches(earlier))
        {
            return Ok(());
        }
        file.persist(&path).map_err(|failure| StoreError::io(&path)(failure.error))?;
        let row = (&artifact.digest, artifact.sealed, artifact.bytes, &artifact.file_sha256);
        self.db.execute("INSERT OR REPLACE INTO artifacts VALUES (?, ?, ?, ?)", row)?;
        self.add_bytes(artifact.bytes - earlier.map_or(0, |earlier| earlier.bytes))
    }

    pub(crate) fn file_matches(&self, artifact: &Artifact) -> bool {
        let mut measured = Measured::new(io::sink());
        let read = File::open(self.artifact_path(artifact))
            .and_then(|mut file| io::copy(&mut file, &mut measured));
        read.is_ok() && codec::hex(measured.hasher) == artifact.file_sha256
    }
}
