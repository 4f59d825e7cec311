//! Where a store is, and opening it.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ttyward_envelope::Envelope;
use ttyward_view::Kept;

use crate::{Retention, Store, StoreError, artifact, record, schema};

/// Which store to use, and how long it keeps things.
///
/// The default is `TTYWARD_STORE`, or else the user's state folder, or where that cannot be
/// written a private temporary folder.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    folder: Option<PathBuf>,
    retention: Retention,
    after_each_run: Option<Listener>,
}

type AfterRun = dyn Fn(&Store, &Envelope, &[Kept; 2]) + Send + Sync + RefUnwindSafe;

#[derive(Clone)]
pub(crate) struct Listener(pub(crate) Arc<AfterRun>);

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Listener")
    }
}

impl Settings {
    /// The store in `folder`.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..Self::default() }
    }

    /// The same retention, for the store in `folder`.
    #[must_use]
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Sets how long things are kept.
    #[must_use]
    pub fn retention(self, retention: Retention) -> Self {
        Self { retention, ..self }
    }

    /// Has `listener` called with the record and the text of each run that [finishes](Store::finish).
    #[must_use]
    pub fn after_each_run(
        self,
        listener: impl Fn(&Store, &Envelope, &[Kept; 2]) + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self { after_each_run: Some(Listener(Arc::new(listener))), ..self }
    }

    /// The folder that was named, here or by `TTYWARD_STORE`.
    pub fn named(&self) -> Option<PathBuf> {
        self.folder.clone().or_else(|| {
            std::env::var_os("TTYWARD_STORE").filter(|path| !path.is_empty()).map(PathBuf::from)
        })
    }

    /// The folder that was named, or else the user's own: never the temporary one.
    pub fn lasting_folder(&self) -> Option<PathBuf> {
        self.named().or_else(ttyward_host::folders::state)
    }

    /// The folder that [`open`](Self::open) uses, which is made if it is missing.
    pub fn find_folder(&self) -> Result<PathBuf, StoreError> {
        match self.named() {
            Some(folder) => make_folder(&folder)
                .and_then(|()| std::path::absolute(&folder))
                .map_err(StoreError::io(&folder)),
            None => state_folder().map_or_else(|| private_folder_in(&std::env::temp_dir()), Ok),
        }
    }

    /// Opens the store, and creates it on first use.
    pub fn open(&self) -> Result<Store, StoreError> {
        let folder = self.find_folder()?;
        // A full disk must not keep anyone from reading the store, or from making room in it.
        let (db, is_alone) = match schema::connect(&folder) {
            Err(StoreError::DiskFull) => {
                (schema::connect_alone(&folder).map_err(|_| StoreError::DiskFull)?, true)
            }
            shared => (shared?, false),
        };
        for name in [artifact::FOLDER, record::RUNNING] {
            // A store that cannot be written can still be read.
            _ = make_folder(&folder.join(name));
        }
        let after_each_run = self.after_each_run.clone();
        Ok(Store { db, is_alone, folder, retention: self.retention, tidies: true, after_each_run })
    }
}

fn state_folder() -> Option<PathBuf> {
    let folder = ttyward_host::folders::state()?;
    make_folder(&folder).ok()?;
    // Some sandboxes allow what the mode bits allow and refuse the write itself.
    private_file().create(true).open(folder.join(schema::LOCK)).ok().map(|_| folder)
}

/// This user's private folder under a `temporary` one, which is made on first use.
pub fn private_folder_in(temporary: &Path) -> Result<PathBuf, StoreError> {
    let user = rustix::process::geteuid().as_raw();
    let folder = temporary.join(format!("ttyward-{user}"));
    let found = make_folder(&folder)
        .and_then(|()| folder.symlink_metadata())
        .map_err(StoreError::io(&folder))?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        return Err(StoreError::io(&folder)(io::Error::other(
            "it is not a private folder of this user",
        )));
    }
    Ok(folder)
}

fn make_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        Ok(())
    } else if folder.exists() {
        Err(io::ErrorKind::NotADirectory.into())
    } else {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)
    }
}

/// Makes a folder private if it is about to become a store and holds nothing else.
pub(crate) fn claim_if_empty(folder: &Path) {
    let shared = folder.metadata().is_ok_and(|found| found.mode() & 0o1000 != 0);
    if !shared && folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        _ = std::fs::set_permissions(folder, Permissions::from_mode(0o700));
    }
}

pub(crate) fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.write(true).mode(0o600);
    options
}
