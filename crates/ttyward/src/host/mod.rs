//! What comes from the machine: its clock, its randomness and the config file.

#[cfg(feature = "config")]
pub(crate) mod config;
#[cfg(feature = "config")]
pub(crate) mod detector;
#[cfg(feature = "config")]
mod env_file;
pub(crate) mod ids;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread that panicked must not take the others with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
