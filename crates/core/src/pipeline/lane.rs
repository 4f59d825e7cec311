//! Runs a stage that only reads text, on a thread of its own once there is enough of it.
//!
//! Whoever holds the stage reads the batches that wait, in order. So its state is the same whichever
//! thread did that, and it is whole whenever it is asked for.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::batch::Batch;

/// Less output than this is read sooner than a thread starts.
const LEAST_FOR_THREAD: usize = 256 << 10;
/// The thread is woken for this much at a time, since waking it costs as much as a batch.
const LEAST_TO_WAKE: usize = 128 << 10;
/// With this much waiting, the writer waits too.
const MOST_WAITING: usize = 512 << 10;

pub(super) trait Reader: Send + 'static {
    fn read(&mut self, batch: &Batch);
}

pub(super) struct Lane<R> {
    shared: Arc<Shared<R>>,
    /// How much was read before there was a thread.
    read_here: usize,
    /// Released types that hold a lane are unwind safe, and a handle is only ever joined.
    thread: Option<AssertUnwindSafe<JoinHandle<()>>>,
}

struct Shared<R> {
    /// It is locked before the queue, and is `None` once the stream has ended.
    reader: Mutex<Option<R>>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    batches: VecDeque<Arc<Batch>>,
    size: usize,
    is_closed: bool,
}

impl<R: Reader> Lane<R> {
    pub(super) fn new(reader: R) -> Self {
        let (reader, queue) = (Mutex::new(Some(reader)), Mutex::default());
        let shared = Arc::new(Shared { reader, queue, changed: Condvar::new() });
        Self { shared, read_here: 0, thread: None }
    }

    pub(super) fn push(&mut self, batch: &Arc<Batch>) {
        if self.thread.is_none() {
            self.with(|reader| reader.read(batch));
            self.read_here += batch.size;
            if self.read_here >= LEAST_FOR_THREAD {
                self.read_here = 0;
                let shared = Arc::clone(&self.shared);
                // Where no thread can start, all is read here.
                let builder = thread::Builder::new().name("ttyward-stage".into());
                self.thread = builder.spawn(move || shared.work()).ok().map(AssertUnwindSafe);
            }
            return;
        }
        let mut queue = lock(&self.shared.queue);
        // Its thread has died, so the queue would only grow.
        assert!(!queue.is_closed, "no stage panics");
        queue.batches.push_back(Arc::clone(batch));
        queue.size += batch.size;
        if (LEAST_TO_WAKE..LEAST_TO_WAKE + batch.size).contains(&queue.size) {
            self.shared.changed.notify_all();
        }
        let is_full = |queue: &mut Queue| !queue.is_closed && queue.size >= MOST_WAITING;
        drop(self.shared.changed.wait_while(queue, is_full));
    }

    /// Calls `action` with the stage, once that has read all so far.
    pub(super) fn with<T>(&self, action: impl FnOnce(&mut R) -> T) -> Option<T> {
        self.shared.catch_up().as_mut().map(action)
    }

    pub(super) fn finish(self) -> Option<R> {
        self.shared.catch_up().take()
    }
}

impl<R: Reader> Shared<R> {
    fn work(&self) {
        let _closing = Closing(self);
        let is_idle = |queue: &mut Queue| !queue.is_closed && queue.size < LEAST_TO_WAKE;
        while self.changed.wait_while(lock(&self.queue), is_idle).is_ok_and(|it| !it.is_closed) {
            drop(self.catch_up());
        }
    }

    fn catch_up(&self) -> MutexGuard<'_, Option<R>> {
        // A stage that has panicked must not seem to have found nothing.
        let mut reader = self.reader.lock().expect("no stage panics");
        let batches = {
            let mut queue = lock(&self.queue);
            if std::mem::take(&mut queue.size) >= MOST_WAITING {
                self.changed.notify_all();
            }
            std::mem::take(&mut queue.batches)
        };
        if let Some(reader) = &mut *reader {
            for batch in batches {
                reader.read(&batch);
            }
        }
        reader
    }
}

impl<R> Drop for Lane<R> {
    fn drop(&mut self) {
        if let Some(AssertUnwindSafe(thread)) = self.thread.take() {
            drop(Closing(&self.shared));
            _ = thread.join();
        }
    }
}

/// Ends all waiting when it is dropped, as it is even if the thread panics.
struct Closing<'a, R>(&'a Shared<R>);

impl<R> Drop for Closing<'_, R> {
    fn drop(&mut self) {
        lock(&self.0.queue).is_closed = true;
        self.0.changed.notify_all();
    }
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}
