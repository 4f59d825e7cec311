//! Saves the text of a run while it goes, so that it can be shown now, or after we have been killed.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ttyward_envelope::Envelope;
use ttyward_store::{Project, Settings};
use ttyward_view::Kept;

use super::recorder::{SharedStreams, age_ms};
use crate::host::lock;

pub(crate) const BETWEEN_SAVES: Duration = Duration::from_millis(200);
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
    envelope: Envelope,
    streams: SharedStreams,
    /// How much output the last save covered. It is locked for as long as a save takes.
    saved_bytes: Mutex<Option<u64>>,
}

impl Progress {
    pub(crate) fn start(
        (settings, project): (Settings, Project),
        envelope: Envelope,
        streams: SharedStreams,
    ) -> Self {
        let saver =
            Arc::new(Saver { settings, project, envelope, streams, saved_bytes: Mutex::default() });
        let ((stop, stopped), own) = (mpsc::channel(), Arc::clone(&saver));
        let thread = thread::Builder::new().name("ttyward-progress".into()).spawn(move || {
            let mut pause = BETWEEN_SAVES;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let began = Instant::now();
                let for_size = Duration::from_secs_f64(own.save() as f64 / BYTES_EACH_SECOND);
                pause = BETWEEN_SAVES.max(for_size).max(4 * began.elapsed());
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
    /// Saves the text if there is more, and gives its size. What fails is tried again next time.
    pub(crate) fn save(&self) -> u64 {
        let mut saved_bytes = lock(&self.saved_bytes);
        let (observed, text) = match &*lock(&self.streams) {
            Some(streams) if *saved_bytes != Some(streams.observed_bytes()) => {
                (streams.observed_bytes(), streams.all_so_far(MOST_SAVED))
            }
            _ => return 0,
        };
        let mut envelope = self.envelope.clone();
        envelope.duration_ms = age_ms(&envelope);
        let saved = self.settings.open().and_then(|store| {
            store.await_turn(|| true)?;
            store.save_progress(&envelope, &self.project, &text)
        });
        *saved_bytes = saved.ok().map(|()| observed);
        text.iter().map(Kept::total_bytes).sum::<u64>().min(MOST_SAVED as u64)
    }

    /// Whether any process has shown the run within `time`.
    #[cfg(feature = "screen")]
    pub(crate) fn was_shown_within(&self, time: Duration) -> bool {
        let shown = self.settings.open().ok().and_then(|it| it.last_shown(&self.envelope.run_id));
        shown.is_some_and(|shown| shown.elapsed().unwrap_or_default() < time)
    }
}
