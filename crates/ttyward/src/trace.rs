//! Recording what an agent observed, thought and did.

use std::path::Path;

use jiff::Timestamp;
use ttyward_envelope::{RawEntry, TraceEntry};
use ttyward_store::{Project, Store, StoreError, TraceFilter};
use ttyward_view::{Budget, Inert, one_line};

use crate::{Clean, Redactor, Scanner, fresh};

/// How much of an entry's text is kept.
const ENTRY_BUDGET: Budget = Budget::Bytes(16 * 1024);

/// The trace of one project's branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    project: Project,
    branch: Inert,
}

impl Trace {
    /// The trace of the branch that is checked out in `folder`.
    pub fn of(folder: &Path) -> Self {
        Self {
            project: Project::of(folder),
            branch: one_line(current_branch(folder).unwrap_or_default()),
        }
    }

    /// The same project's trace of another branch.
    #[must_use]
    pub fn on_branch(self, branch: &str) -> Self {
        Self { branch: one_line(branch), ..self }
    }

    /// The branch, which is empty outside a repository and `HEAD` if none is checked out.
    pub fn branch(&self) -> &Inert {
        &self.branch
    }

    /// Cleans, masks, scans and bounds an entry, and adds it. An entry with a `key` that the
    /// project's trace has had before is not added again.
    pub fn add(
        &self,
        store: &Store,
        raw: &RawEntry,
        key: Option<&str>,
        redactor: &Redactor,
        scanner: &Scanner,
    ) -> Result<TraceEntry, StoreError> {
        let clean = Clean::default()
            .redact(redactor.clone())
            .scan(scanner.clone())
            .budget(ENTRY_BUDGET)
            .digest(false);
        let record = clean.bytes(raw.text.expose_untrusted());
        let id = key.map_or_else(fresh::id, |key| fresh::sha256([key.as_bytes()])[..32].to_owned());
        let mut entry = TraceEntry::new(
            id,
            raw.at.unwrap_or_else(Timestamp::now),
            self.branch.clone(),
            raw,
            record.stream.text,
        );
        (entry.truncated, entry.risk) = (record.stream.truncated, record.risk);
        store.add_entry(&self.project, &entry).map(|_| entry)
    }

    /// Its entries, oldest first.
    pub fn entries<'a>(
        &self,
        store: &'a Store,
    ) -> impl Iterator<Item = Result<TraceEntry, StoreError>> + use<'a> {
        store.entries(&TraceFilter::branch(self.project.clone(), self.branch.as_str()))
    }
}

/// Reads HEAD itself, since a hook cannot afford to start git.
fn current_branch(folder: &Path) -> Option<String> {
    let small_file = |path: &Path| {
        let found = path.metadata().ok()?;
        (found.is_file() && found.len() < 4096).then(|| std::fs::read_to_string(path).ok())?
    };
    let folder = folder.canonicalize().ok()?;
    let root = folder.ancestors().find(|parent| parent.join(".git").exists())?;
    let linked = small_file(&root.join(".git"))
        .and_then(|link| Some(root.join(link.trim().strip_prefix("gitdir: ")?)));
    let head = small_file(&linked.unwrap_or_else(|| root.join(".git")).join("HEAD"))?;
    match head.trim().strip_prefix("ref: refs/heads/") {
        // A reftable repository keeps the real name elsewhere.
        Some(".invalid") => {
            let output = std::process::Command::new("git")
                .args(["symbolic-ref", "--short", "HEAD"])
                .current_dir(root)
                .output()
                .ok()?;
            Some(if output.status.success() {
                String::from_utf8_lossy(&output.stdout).trim().to_owned()
            } else {
                "HEAD".to_owned()
            })
        }
        branch => Some(branch.unwrap_or("HEAD").to_owned()),
    }
}
