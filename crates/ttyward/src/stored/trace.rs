//! Recording what an agent observed, thought and did.

use std::path::Path;

use ttyward_envelope::{RawEntry, TraceEntry};
use ttyward_store::{Project, Store, StoreError, TraceFilter};
use ttyward_view::{Budget, Inert, Options, View, one_line};

use crate::host::ids;
use crate::{Clean, Redactor, Scanner};

/// How much of an entry's text is kept.
const ENTRY_BUDGET: Budget = Budget::Bytes(16 * 1024);

/// The trace of one project's branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    project: Project,
    branch: Inert,
    view: View,
}

impl Trace {
    /// The trace of the branch that is checked out in `folder`.
    pub fn of(folder: &Path) -> Self {
        Self {
            project: Project::of(folder),
            branch: one_line(ttyward_host::git::branch(folder).unwrap_or_default()),
            view: View::Readable,
        }
    }

    /// The same project's trace of another branch.
    #[must_use]
    pub fn on_branch(self, branch: &str) -> Self {
        Self { branch: one_line(branch), ..self }
    }

    /// The same trace, for adding text that ttyward has cleaned already. Its markers stay as they are.
    #[must_use]
    pub fn trusting_markers(self) -> Self {
        Self { view: View::Data, ..self }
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
        let clean = Clean::new(Options::new(self.view))
            .redact(redactor.clone())
            .scan(scanner.clone())
            .budget(ENTRY_BUDGET)
            .digest(false);
        let record = clean.bytes(raw.text.expose_untrusted());
        let id = match key {
            Some(key) => ids::sha256(key)[..32].to_owned(),
            None => ids::new_id().to_string(),
        };
        let mut entry = TraceEntry::new(
            id,
            raw.at.unwrap_or_else(ttyward_envelope::now),
            self.branch.clone(),
            raw,
            record.stream.text,
        );
        entry.truncated = record.stream.truncated;
        entry.risk = record.risk;
        store.add_entry(&self.project, &entry).map(|_| entry)
    }

    /// Adds an entry of our own words, with the finding of a call that was held.
    #[cfg(feature = "shell")]
    pub(crate) fn add_hold(&self, store: &Store, raw: &RawEntry) -> Result<(), StoreError> {
        use ttyward_core::guard::Hold;
        let text =
            Clean::new(Options::new(View::Data)).bytes(raw.text.expose_untrusted()).stream.text;
        let (id, now) = (ids::new_id().to_string(), ttyward_envelope::now());
        let mut entry = TraceEntry::new(id, now, self.branch.clone(), raw, text);
        let mut findings = ttyward_view::Findings::default();
        findings.raise(Hold::RULE, crate::Severity::Medium, 1, Hold::REASON);
        entry.risk = (&findings).into();
        store.add_entry(&self.project, &entry).map(drop)
    }

    /// Its entries, oldest first.
    pub fn entries<'a>(
        &self,
        store: &'a Store,
    ) -> impl Iterator<Item = Result<TraceEntry, StoreError>> + use<'a> {
        store.entries(&TraceFilter::branch(self.project.clone(), self.branch.as_str()))
    }
}
