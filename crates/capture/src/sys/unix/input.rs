//! Typing into a child's terminal while it runs.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use rustix::io::Errno;
use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use super::calls;
use super::pty::{self, Pty};

/// Why input was refused. None of it was then queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// It would leave more than [`Input::MAX_QUEUED`] bytes waiting for the child to read.
    #[error("too much input is waiting for the program to read it")]
    Full,
    /// The child has exited, or the run has ended.
    #[error("the terminal is closed")]
    Closed,
}

/// Types into a child's terminal and resizes it, from any thread. It does not keep the run alive.
#[derive(Clone)]
pub struct Input(Arc<Shared>);

struct Shared {
    /// `None` once closed, so that a handle that outlives the run holds no descriptor.
    open: Mutex<Option<Open>>,
    queued: Notify,
}

struct Open {
    master: OwnedFd,
    queue: VecDeque<u8>,
}

impl Input {
    /// The most bytes that may wait to be typed.
    pub const MAX_QUEUED: usize = 1 << 20;

    /// Queues `bytes`, whole or not at all, to be typed in order. It never blocks.
    ///
    /// # Errors
    /// If they do not fit in the queue, or the terminal is closed.
    pub fn send(&self, bytes: &[u8]) -> Result<(), InputError> {
        let mut open = self.lock();
        let queue = &mut open.as_mut().ok_or(InputError::Closed)?.queue;
        if bytes.len() > Self::MAX_QUEUED - queue.len() {
            return Err(InputError::Full);
        }
        queue.extend(bytes);
        self.0.queued.notify_one();
        Ok(())
    }

    /// Sets the size at once, ahead of any queued input. A change sends the child SIGWINCH.
    ///
    /// # Errors
    /// If the terminal is closed.
    pub fn resize(&self, cols: u16, rows: u16) -> Result<(), InputError> {
        let open = self.lock();
        let master = &open.as_ref().ok_or(InputError::Closed)?.master;
        pty::resize(master, cols, rows).map_err(|_| InputError::Closed)
    }

    fn lock(&self) -> MutexGuard<'_, Option<Open>> {
        self.0.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn close(&self) {
        *self.lock() = None;
    }

    /// Writes as much of the queue as the terminal takes, and says whether some is left.
    fn write_some(&self) -> Result<bool, Errno> {
        let mut open = self.lock();
        let Open { master, queue } = open.as_mut().ok_or(Errno::PIPE)?;
        if !queue.is_empty() {
            let written = rustix::io::write(master, queue.as_slices().0)?;
            queue.drain(..written);
        }
        Ok(!queue.is_empty())
    }

    /// Moves the queue to the terminal until that fails.
    async fn type_queued(self, master: AsyncFd<OwnedFd>) {
        while let Ok(mut ready) = master.writable().await {
            match self.write_some() {
                // A sender that keeps up with the child must not starve the supervisor.
                Ok(true) | Err(Errno::INTR) => tokio::task::yield_now().await,
                Ok(false) => self.0.queued.notified().await,
                // A hang-up reads as ready for ever.
                Err(Errno::AGAIN) if !ready.ready().is_write_closed() => ready.clear_ready(),
                Err(_) => break,
            }
        }
        self.close();
    }
}

/// Input may hold secrets, so it is left out.
impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

/// The supervisor's hold on a terminal. Dropping it closes the [`Input`] and lets the stream end.
pub(crate) struct Terminal {
    input: Input,
    typist: AbortHandle,
    /// While this is open, macOS keeps unread output, and a child that closes its own descriptors
    /// does not end the stream, which would hang it up.
    _slave: OwnedFd,
}

impl Terminal {
    /// Must be called inside the run's runtime.
    pub(crate) fn hold(Pty { master, slave }: Pty) -> io::Result<Self> {
        let writable = calls::register_writer(master.try_clone()?)?;
        let open = Mutex::new(Some(Open { master, queue: VecDeque::new() }));
        let input = Input(Arc::new(Shared { open, queued: Notify::new() }));
        let typist = tokio::spawn(input.clone().type_queued(writable)).abort_handle();
        Ok(Self { input, typist, _slave: slave })
    }

    pub(crate) fn input(&self) -> Input {
        self.input.clone()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.input.close();
        self.typist.abort();
    }
}
