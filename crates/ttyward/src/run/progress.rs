//! Saves the text of a run while it goes, so that it can be shown now, or after we have been killed.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use ttyward_envelope::Envelope;
use ttyward_store::{Project, Recording, Settings};
use ttyward_view::Kept;

use super::recorder::{SharedStreams, age_ms};
use crate::host::lock;

const BETWEEN_SAVES: Duration = Duration::from_millis(200);
/// Each save writes all of its text again, so a long one is saved less often, and only its ends.
const BYTES_EACH_SECOND: f64 = (1 << 20) as f64;
const MOST_SAVED: usize = 4 << 20;

/// A thread that saves until this is dropped.
pub(crate) struct Progress {
    pub(crate) saver: Arc<Saver>,
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

pub(crate) struct Saver {
    settings: Settings,
    project: Project,
    recording: Weak<Recording>,
    envelope: Envelope,
    streams: SharedStreams,
    /// How much output the last save covered. It is locked for as long as a save takes.
    saved_bytes: Mutex<Option<u64>>,
}

impl Progress {
    pub(crate) fn start(
        (settings, project): (Settings, Project),
        recording: Weak<Recording>,
        envelope: Envelope,
        streams: SharedStreams,
    ) -> Self {
        let saver = Arc::new(Saver {
            settings,
            project,
            recording,
            envelope,
            streams,
            saved_bytes: Mutex::default(),
        });
        let ((stop, stopped), own) = (mpsc::channel(), Arc::clone(&saver));
        let thread = thread::Builder::new().name("ttyward-progress".into()).spawn(move || {
            let (mut due, mut last_read) = (Instant::now(), own.last_read());
            while stopped.recv_timeout(BETWEEN_SAVES) == Err(RecvTimeoutError::Timeout) {
                let (began, read) = (Instant::now(), own.last_read());
                let has_reader = std::mem::replace(&mut last_read, read) != read;
                if has_reader || began >= due {
                    let for_size = own.save(has_reader) as f64 / BYTES_EACH_SECOND;
                    due = began + Duration::from_secs_f64(for_size).max(5 * began.elapsed());
                }
            }
        });
        Self { saver, thread: thread.ok().map(|thread| (stop, thread)) }
    }
}

/// No save may land after the finished run's.
impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            _ = thread.join();
        }
        let _no_save_is_under_way = lock(&self.saver.saved_bytes);
        *lock(&self.saver.streams) = None;
    }
}

impl Saver {
    /// Saves the text if there is more or it `is_asked_for`, and gives its size. What fails is tried
    /// again next time.
    pub(crate) fn save(&self, is_asked_for: bool) -> u64 {
        let mut saved_bytes = lock(&self.saved_bytes);
        let mut envelope = self.envelope.clone();
        envelope.duration_ms = age_ms(&envelope);
        let (observed, text) = match &*lock(&self.streams) {
            Some(streams) if is_asked_for || *saved_bytes != Some(streams.observed_bytes()) => {
                (streams.observed_bytes(), streams.all_so_far(MOST_SAVED))
            }
            _ => return 0,
        };
        let saved = self.settings.open().and_then(|store| {
            store.await_turn(|| true)?;
            store.save_progress(&envelope, &self.project, &text)
        });
        *saved_bytes = saved.ok().map(|()| observed);
        text.iter().map(Kept::total_bytes).sum::<u64>().min(MOST_SAVED as u64)
    }

    pub(crate) fn last_read(&self) -> Option<SystemTime> {
        self.recording.upgrade()?.last_read()
    }
}
