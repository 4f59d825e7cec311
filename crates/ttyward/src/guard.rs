//! The guard of an agent session: its memory in the store's folder, and its holds in the trace.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ttyward_core::guard::MANIFESTS;
pub use ttyward_core::guard::{Call, GuardMode, Hold, Memory, words_of};
use ttyward_envelope::{Author, EntryKind, RawEntry};
use ttyward_host::git;
use ttyward_store::{Settings, StoreError};

use crate::host::ids;
use crate::{Redactor, Trace};

const FOLDER: &str = "guard";
const SESSIONS_LAST: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// What the wrapper saw belongs to no session, and so is forgotten once a project has rested.
const SHELL_LASTS: Duration = Duration::from_secs(2 * 60 * 60);
const MOST_BYTES: u64 = 32 << 20;
const MOST_OF_MANIFEST: u64 = 256 << 10;

/// A memory that outlasts this process.
#[derive(Clone, Debug)]
pub struct SavedMemory {
    path: PathBuf,
    lasts: Duration,
}

/// Why a memory could not be read or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GuardError {
    /// The store has no folder.
    #[error("the guard has no memory: {0}")]
    Store(#[from] StoreError),
    /// Its file could not be used.
    #[error("the guard cannot use its memory: {0}")]
    Io(#[from] io::Error),
}

impl SavedMemory {
    /// That of one session of a client.
    pub fn of_session(store: &Settings, session: &str) -> Result<Self, GuardError> {
        Self::named(store, &format!("session {session}"), SESSIONS_LAST)
    }

    /// That of the output which the wrapper has passed on in the project of `folder`.
    pub fn of_shell(store: &Settings, folder: &Path) -> Result<Self, GuardError> {
        let top = git::work_tree(folder).or_else(|| folder.canonicalize().ok()).unwrap_or_default();
        Self::named(store, &format!("shell {}", top.display()), SHELL_LASTS)
    }

    /// That of the values which the operator has allowed, for every session.
    pub fn of_operator(store: &Settings) -> Result<Self, GuardError> {
        Self::named(store, "operator", SESSIONS_LAST)
    }

    fn named(store: &Settings, name: &str, lasts: Duration) -> Result<Self, GuardError> {
        let folder = match store.lasting_folder() {
            Some(folder) => folder,
            None => store.open()?.folder().to_owned(),
        };
        Ok(Self { path: folder.join(FOLDER).join(&ids::sha256(name)[..32]), lasts })
    }

    /// It is empty if nothing was saved.
    pub fn load(&self) -> Result<Memory, GuardError> {
        match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Memory::default()),
            opened => {
                let file = opened?;
                file.lock_shared()?;
                Ok(self.read(&file)?)
            }
        }
    }

    /// Changes it, while other processes wait.
    pub fn update(&self, change: impl FnOnce(&mut Memory)) -> Result<(), GuardError> {
        if !self.path.exists() {
            self.make_folder()?;
        }
        let mut file =
            File::options().read(true).append(true).create(true).mode(0o600).open(&self.path)?;
        file.lock()?;
        let mut memory = self.read(&file)?;
        change(&mut memory);
        if memory.added().is_none() {
            file.set_len(0)?;
        }
        Ok(file.write_all(memory.added().unwrap_or(memory.bytes()))?)
    }

    fn read(&self, file: &File) -> io::Result<Memory> {
        let found = file.metadata()?;
        if found.modified()?.elapsed().is_ok_and(|age| age > self.lasts) {
            return Ok(Memory::default());
        }
        let mut bytes = Vec::with_capacity(found.len().min(MOST_BYTES) as usize + 1);
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
        Ok(Memory::from_bytes(bytes))
    }

    /// Each new memory also clears away those that have expired.
    fn make_folder(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        for other in folder.read_dir()?.flatten() {
            let changed = other.metadata().and_then(|found| found.modified());
            if changed.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > SESSIONS_LAST)) {
                _ = fs::remove_file(other.path());
            }
        }
        Ok(())
    }
}

/// The manifests from `folder` up to the top of its project, the programs that it has installed,
/// and its git config, which has its remotes. It is what [`Memory::judge`] asks for.
pub fn project_text(folder: &Path) -> String {
    let top = git::work_tree(folder).unwrap_or_else(|| folder.to_owned());
    let folder = folder.canonicalize().unwrap_or_else(|_| top.clone());
    let folders = folder
        .ancestors()
        .enumerate()
        .take_while(|(depth, it)| *depth == 0 || it.starts_with(&top));
    let manifests = folders.flat_map(|(_, folder)| MANIFESTS.iter().map(|name| folder.join(name)));
    let mut text = Vec::new();
    for path in manifests.chain([top.join(".git/config")]).filter(|path| path.is_file()) {
        _ = File::open(path).and_then(|file| file.take(MOST_OF_MANIFEST).read_to_end(&mut text));
        text.push(b'\n');
    }
    // `npx` runs these, and fetches nothing.
    for program in
        top.join("node_modules/.bin").read_dir().into_iter().flatten().flatten().take(4096)
    {
        text.extend(program.file_name().as_encoded_bytes().iter().chain(b"\n"));
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// Puts a hold in the trace of `folder`, where `stats` and the report count it.
pub fn record(
    hold: &Hold,
    outcome: &str,
    store: &Settings,
    folder: &Path,
    redactor: &Redactor,
) -> Result<(), StoreError> {
    let store = store.open()?.without_tidying();
    store.await_turn(|| true)?;
    let text = format!("ttyward {outcome}. {}", hold.explanation(redactor));
    Trace::of(folder).add_hold(&store, &RawEntry::new(EntryKind::Note, Author::Tool, text))
}

/// The receipt by which a hook tells the MCP server or proxy that it has judged a call with these
/// arguments. The hook knows what the user has said, and they do not.
pub fn receipt(arguments: &serde_json::Value) -> String {
    let mut arguments = arguments.clone();
    arguments.sort_all_objects();
    format!("the guard judged: {arguments}")
}
