//! Keeps a wrapped run where its reader can find what was cut. Whatever fails, the command goes on.
//!
//! A sandbox forbids the store. The cleaned text then goes to a temporary file, which is no evidence:
//! the command could change it.

use std::fs;
use std::time::{Duration, Instant};

use ttyward_capture::Retained;
use ttyward_envelope::Envelope;
use ttyward_store::{Project, Recording, Store, StoreError, private_folder_in};
use ttyward_view::{Kept, one_line};

use super::{ShellWrapper, whole};
use crate::run::archive::Evidence;

/// How often the text of a running command is saved, unless some of it was cut.
const BETWEEN_SAVES: Duration = Duration::from_secs(1);
const MOST_FILES: usize = 50;

pub(super) struct RunSaver<'a> {
    wrapper: &'a ShellWrapper,
    begun: Option<(Store, Recording)>,
    last_save: Option<Instant>,
    is_stored: bool,
}

impl<'a> RunSaver<'a> {
    pub(super) fn new(wrapper: &'a ShellWrapper) -> Self {
        Self { wrapper, begun: None, last_save: None, is_stored: false }
    }

    /// Saves the text so far. If some `is_cut`, it says where that can be read.
    pub(super) fn progress(
        &mut self,
        run: &Envelope,
        text: &[Kept; 2],
        is_cut: bool,
    ) -> Option<String> {
        if !is_cut && self.last_save.is_some_and(|last| last.elapsed() < BETWEEN_SAVES) {
            return None;
        }
        self.last_save = Some(Instant::now());
        let project = Project::current();
        if self.begun.is_none() {
            self.begun = self.open().and_then(|store| {
                let recording = store.begin(run, &project).ok()?;
                Some((store, recording))
            });
        }
        self.is_stored = self.begun.as_ref().is_some_and(|(store, _)| {
            await_short_turn(store).and_then(|()| store.save_progress(run, &project, text)).is_ok()
        });
        is_cut.then(|| self.advice_on_rest(run, text)).flatten()
    }

    /// The same for a run that has ended.
    pub(super) fn finish(
        &mut self,
        mut run: Envelope,
        text: &[Kept; 2],
        raw: &Retained,
        is_cut: bool,
    ) -> Option<String> {
        let (store, _recording) = self.begun.take().unzip();
        self.is_stored = store.or_else(|| self.open()).is_some_and(|store| {
            let raw = [Evidence(raw), Evidence(&Retained::default())];
            await_short_turn(&store)
                .and_then(|()| store.finish(&mut run, &Project::current(), None, text, raw))
                .is_ok()
        });
        is_cut.then(|| self.advice_on_rest(&run, text)).flatten()
    }

    /// Lets a hook know by `note` that the run is flagged and stored.
    pub(super) fn vouch_for(&self, note: &str) {
        if let Some(settings) = self.wrapper.store.as_ref().filter(|_| self.is_stored) {
            settings.vouch_for(note);
        }
    }

    fn open(&self) -> Option<Store> {
        let settings = self.wrapper.store.clone()?;
        let store = settings.lasting_folder().map(|folder| settings.folder(folder))?.open().ok()?;
        await_short_turn(&store).is_ok().then_some(store)
    }

    fn advice_on_rest(&self, run: &Envelope, text: &[Kept; 2]) -> Option<String> {
        if self.is_stored {
            let show = format!("{} show {}", self.wrapper.own_name, run.run_id);
            return Some(format!("see `{show}` with --lines A:B or --grep RE"));
        }
        let folder = private_folder_in(&self.wrapper.temporary).ok()?.join("output");
        fs::create_dir_all(&folder).ok()?;
        let mut files = Vec::from_iter(folder.read_dir().ok()?.flatten());
        files.sort_by_cached_key(|file| file.metadata().and_then(|found| found.modified()).ok());
        for old in files.iter().rev().skip(MOST_FILES) {
            _ = fs::remove_file(old.path());
        }
        let path = folder.join(format!("{}.txt", run.run_id));
        let new = tempfile::NamedTempFile::new_in(&folder).ok()?;
        fs::write(&new, whole(&text[0]).as_str()).ok()?;
        new.persist(&path).ok()?;
        Some(format!("the whole text is in {}", one_line(path.as_os_str().as_encoded_bytes())))
    }
}

/// The agent is waiting, so a store that another process has locked gets only a short wait.
fn await_short_turn(store: &Store) -> Result<(), StoreError> {
    let began = Instant::now();
    store.await_turn(|| began.elapsed() > Duration::from_millis(900))
}
