//! Numbers that tell equal secrets from different ones.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Further secrets get no number.
const MOST: usize = 9999;

/// Gives each distinct secret the next number, from 1, so a number says nothing of its value.
/// Clones share their count.
#[derive(Clone, Default)]
pub struct SecretNumbers(Arc<Mutex<HashMap<u64, usize>>>);

impl SecretNumbers {
    /// The number of the secret with this fingerprint.
    pub fn number(&self, fingerprint: u64) -> Option<usize> {
        let mut numbers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let next = numbers.len() + 1;
        if next > MOST {
            return numbers.get(&fingerprint).copied();
        }
        Some(*numbers.entry(fingerprint).or_insert(next))
    }

    /// A copy whose new numbers these do not learn of.
    pub(super) fn detached(&self) -> Self {
        Self(Arc::new(Mutex::new(self.0.lock().unwrap_or_else(PoisonError::into_inner).clone())))
    }
}

impl std::fmt::Debug for SecretNumbers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SecretNumbers").finish_non_exhaustive()
    }
}
