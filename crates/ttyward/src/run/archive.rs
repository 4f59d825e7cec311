//! Keeps a run's evidence. Whatever fails here, the run goes on and its envelope says so.

use std::path::PathBuf;
#[cfg(feature = "store")]
use std::sync::{Arc, Weak};

use ttyward_capture::Retained;
use ttyward_envelope::{Envelope, EvidenceFailure};
#[cfg(feature = "store")]
use ttyward_store::{Project, Raw, Recording, Settings, Store, StoreError};
use ttyward_view::{Kept, Stream, one_line};

use super::spool::Spool;

/// Where a run's evidence goes.
#[derive(Clone, Default)]
pub(crate) struct Destinations {
    #[cfg(feature = "store")]
    pub(crate) store: Option<(Settings, Project)>,
    pub(crate) spool: Option<PathBuf>,
}

#[cfg(feature = "store")]
type Begun = (Store, Project, Arc<Recording>);

pub(crate) struct Archive {
    #[cfg(feature = "store")]
    store: Option<Result<Begun, StoreError>>,
    spool: Option<Spool>,
}

impl Archive {
    pub(crate) fn begin(destinations: &Destinations, envelope: &Envelope) -> Self {
        Self {
            #[cfg(feature = "store")]
            store: destinations.store.as_ref().map(|(settings, project)| {
                let begin = || {
                    let store = settings.open()?;
                    let recording = store.begin(envelope, project)?;
                    Ok((store, project.clone(), Arc::new(recording)))
                };
                // The first try may have made room.
                begin().or_else(|error| match error {
                    StoreError::DiskFull => begin(),
                    other => Err(other),
                })
            }),
            spool: destinations.spool.as_ref().map(|folder| Spool::begin(folder, envelope)),
        }
    }

    #[cfg(feature = "store")]
    pub(crate) fn recording(&self) -> Option<Weak<Recording>> {
        Some(Arc::downgrade(&self.store.as_ref()?.as_ref().ok()?.2))
    }

    pub(crate) fn spool(&mut self, stream: Stream, bytes: &[u8]) {
        if let Some(spool) = &mut self.spool {
            spool.write(stream, bytes);
        }
    }

    /// Once `is_urgent`, it no longer waits for a store that another process has locked.
    #[cfg_attr(not(feature = "store"), expect(unused_variables))]
    pub(crate) fn finish(
        self,
        envelope: &mut Envelope,
        text: &[Kept; 2],
        raw: [Retained; 2],
        is_urgent: impl Fn() -> bool,
    ) {
        let mut errors = Vec::new();
        #[cfg(feature = "store")]
        if let Some(begun) = self.store {
            let stored = begun.and_then(|(store, project, _recording)| {
                store.await_turn(is_urgent)?;
                store.finish(envelope, &project, None, text, raw.each_ref().map(Evidence))
            });
            errors.extend(stored.err().map(|error| (EvidenceFailure::Store, error.to_string())));
        }
        if let Some(Err(error)) = self.spool.map(|spool| spool.finish(envelope)) {
            errors.push((EvidenceFailure::Spool, error.to_string()));
        }
        if let Some((first, _)) = errors.first() {
            let all = Vec::from_iter(errors.iter().map(|(what, why)| format!("{what}: {why}")));
            envelope.evidence.failure = Some(*first);
            envelope.evidence.error = Some(one_line(all.join("; ")));
        }
    }
}

#[cfg(feature = "store")]
pub(crate) struct Evidence<'a>(pub(crate) &'a Retained);

#[cfg(feature = "store")]
impl Raw for Evidence<'_> {
    fn parts(&self) -> [&[u8]; 2] {
        [self.0.untrusted_head(), self.0.untrusted_tail()]
    }
}
