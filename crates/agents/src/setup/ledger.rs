//! What `setup` remembers, so that it can be undone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::place::sha256;
use crate::install::TextFile;

/// There is one for all clients, since some share a file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Ledger {
    pub(super) files: BTreeMap<PathBuf, Edited>,
    /// The user's own value behind each script, which is still found after a project has moved.
    pub(super) behind: BTreeMap<String, String>,
    /// The folders that we made.
    pub(super) folders: BTreeSet<PathBuf>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Edited {
    /// Each of our edits, and the value that it replaced, if any.
    pub(super) replaced: BTreeMap<String, Option<Value>>,
    /// Only for a file that taking out our edits would not restore exactly.
    backup: Option<Backup>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Backup {
    /// The digest of what is left then, unless someone else has changed the file.
    left_sha256: Option<String>,
    original: Option<String>,
}

impl Ledger {
    pub(super) fn has_edits(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|edited| !edited.replaced.is_empty())
    }
}

impl Edited {
    pub(super) fn back_up(&mut self, original: Option<&str>, left: Option<&str>) {
        if original != left {
            let original = original.map(str::to_owned);
            self.backup.get_or_insert(Backup { left_sha256: digest(left), original });
        }
    }

    pub(super) fn restore(&self, file: &mut TextFile) {
        let left = digest(file.text.as_deref());
        if let Some(backup) = self.backup.as_ref().filter(|backup| backup.left_sha256 == left) {
            file.text.clone_from(&backup.original);
        }
    }
}

fn digest(text: Option<&str>) -> Option<String> {
    text.map(|text| sha256(text.as_bytes()))
}
