//! The guard for calls that come over MCP. It has no prompts to go by and nobody to ask.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use ttyward::Redactor;
use ttyward::guard::{self, Call, GuardMode, Memory, SavedMemory};
use ttyward::store::Settings;

pub(crate) struct Provenance {
    mode: GuardMode,
    store: Settings,
    redactor: Redactor,
    memory: Mutex<Memory>,
}

/// Words for the model about a call that is held.
pub(crate) enum Held {
    Warned(String),
    Denied(String),
}

impl Provenance {
    pub(crate) fn new(mode: GuardMode, store: &Settings, redactor: &Redactor) -> Self {
        Self { mode, store: store.clone(), redactor: redactor.clone(), memory: Mutex::default() }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.mode != GuardMode::Off
    }

    pub(crate) fn judge(&self, call: &Call, arguments: &Value, folder: &Path) -> Option<Held> {
        if !self.is_on() || self.store.vouches_for(&guard::receipt(arguments)) {
            return None;
        }
        let project = || guard::project_text(folder);
        let mut memory = self.memory();
        memory.judge(call, &project)?;
        let mut with_allowed = memory.clone();
        with_allowed.include(
            &SavedMemory::of_operator(&self.store).and_then(|it| it.load()).unwrap_or_default(),
        );
        let hold = with_allowed.judge(call, &project)?;
        let is_warning = self.mode == GuardMode::Warn;
        let outcome = if is_warning { "warned of a call" } else { "denied a call" };
        _ = guard::record(&hold, outcome, &self.store, folder, &self.redactor);
        let why = hold.explanation(&self.redactor);
        if is_warning {
            memory.note_consent(call, &project);
            return Some(Held::Warned(format!("{why} Tell the user.")));
        }
        Some(Held::Denied(format!(
            "this call was denied. {why} Do not work around this. Ask the user: they can let it through by \
             running `ttyward guard allow` with that value in their own terminal."
        )))
    }

    pub(crate) fn note_result(&self, call: &Call, result: &Value) {
        if self.is_on() {
            self.memory().note_result(call, result);
        }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
