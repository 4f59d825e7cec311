//! Takes in a bundle, and trusts none of it.

use std::collections::HashSet;
use std::io::{Read, Seek};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use ttyward_core::Rules;
use ttyward_envelope::{Claim, Envelope, RunId, TraceEntry};
use ttyward_store::{CarriedRaw, Project, Store, StoreError};
use ttyward_view::{Inert, Kept, Untrusted, one_line};

use super::file::{Kind, RawRecord, Reader, damaged};
use super::foreign::{Foreign, is_bounded};
use super::{BundleError, check_source};

/// What the branches of merged traces start with. Git allows no branch with a colon.
pub(super) const BRANCH_PREFIX: &str = "merged:";
const MAX_REASONS: usize = 100;

/// Adds bundles to a store, as runs of one project.
#[derive(Debug)]
pub struct Merge<'a> {
    store: &'a Store,
    project: Project,
    rules: Rules,
}

/// What one bundle added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Merged {
    /// The source that its runs are marked with.
    pub source: Inert,
    /// How many runs were added.
    pub runs: u64,
    /// How many claims were.
    pub claims: u64,
    /// How many trace entries were, with the notes of checks and decisions.
    pub entries: u64,
    /// How many records the store already had.
    pub known: u64,
    /// How many of those are runs that belong to another of its projects.
    pub elsewhere: u64,
    /// How many it refused.
    pub rejected: u64,
    /// Why, for the first hundred.
    pub reasons: Vec<Inert>,
}

/// A run whose text and raw bytes may still come.
struct OpenRun {
    envelope: Envelope,
    /// The store has it, and lacks only its raw bytes.
    is_known: bool,
    text: Option<[Kept; 2]>,
    raw: [Option<CarriedRaw>; 2],
}

type AddClaim<'a> = Box<dyn Fn(Claim) -> Result<bool, StoreError> + 'a>;

/// The run that the store has, and that the next claims may be about.
struct ClaimedRun<'a> {
    id: RunId,
    is_new: bool,
    /// It is made for the first claim, as it loads the run's text.
    add_claim: Option<AddClaim<'a>>,
}

/// The state of one bundle's merge.
struct Merging<'a> {
    merge: &'a Merge<'a>,
    foreign: Foreign,
    open: Option<OpenRun>,
    claimed: Option<ClaimedRun<'a>>,
    /// A run comes once, so that no text is loaded twice.
    seen: HashSet<RunId>,
    merged: Merged,
}

impl<'a> Merge<'a> {
    /// What the name of each merged trace's branch starts with.
    pub const BRANCH_PREFIX: &'static str = BRANCH_PREFIX;

    /// A merge that masks and scans all text again by `rules`.
    pub fn new(store: &'a Store, project: Project, rules: Rules) -> Self {
        Self { store, project, rules }
    }

    /// Checks a bundle whole, and then adds what the store does not have yet. Its runs are marked
    /// with `source`, or else with the name that it gives itself.
    pub fn bundle(
        &self,
        mut input: impl Read + Seek,
        source: Option<&str>,
    ) -> Result<Merged, BundleError> {
        let mut check = Reader::new(&mut input)?;
        while check.next()?.is_some() {}
        input.rewind()?;

        let mut file = Reader::new(input)?;
        let first = file.next()?.filter(|(kind, _)| *kind == Kind::Source);
        let own_name = first.and_then(|(_, json)| serde_json::from_slice::<String>(&json).ok());
        let own_name = own_name.ok_or_else(|| damaged("it does not name its source"))?;
        let source = source.unwrap_or(&own_name);
        check_source(source)?;
        let mut merging = Merging {
            merge: self,
            foreign: Foreign::new(source, &self.rules),
            open: None,
            claimed: None,
            seen: HashSet::new(),
            merged: Merged { source: one_line(source), ..Merged::default() },
        };
        while let Some((kind, json)) = file.next()? {
            if !matches!(kind, Kind::Text | Kind::Raw) {
                merging.close_run()?;
            }
            let taken = merging.take(kind, &json);
            merging.note(taken)?;
        }
        merging.close_run()?;
        Ok(merging.merged)
    }
}

/// Why a record was not taken.
enum Refusal {
    Malformed(&'static str),
    Store(StoreError),
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl Merging<'_> {
    fn take(&mut self, kind: Kind, json: &[u8]) -> Result<(), Refusal> {
        use Refusal::Malformed;
        match kind {
            Kind::Source => Err(Malformed("a second source")),
            Kind::Run => self.open_run(json),
            // They belong to a run that was known or refused.
            Kind::Text | Kind::Raw if self.open.is_none() => Ok(()),
            Kind::Text | Kind::Raw => {
                let run = self.open.take().and_then(|run| run.with(kind, json));
                self.open = Some(run.ok_or(Malformed("the output of a run"))?);
                Ok(())
            }
            Kind::Claim => {
                let claim = self.foreign.read(json).ok_or(Malformed("a claim"))?;
                self.add_claim(claim)
            }
            Kind::Entry => {
                let entry: TraceEntry =
                    self.foreign.read(json).ok_or(Malformed("a trace entry"))?;
                let its_id = entry.entry_id.clone();
                let entry = self.foreign.entry(entry);
                self.add_entry(&entry, &its_id)
            }
            Kind::Decision => {
                let decision = self.foreign.read(json).ok_or(Malformed("a decision"))?;
                self.add_note(&self.foreign.decision(&decision))
            }
        }
    }

    fn open_run(&mut self, json: &[u8]) -> Result<(), Refusal> {
        self.claimed = None;
        let envelope: Option<Envelope> = self.foreign.read(json);
        let envelope = envelope.filter(|run| self.seen.insert(run.run_id.clone()));
        let (envelope, store) = (envelope.ok_or(Refusal::Malformed("a run"))?, self.merge.store);
        let (id, is_known) = (envelope.run_id.clone(), store.has_run_of(&envelope)?);
        if is_known {
            self.merged.known += 1;
            let is_here = store.resolve_within(id.as_str(), &self.merge.project).is_ok();
            self.merged.elsewhere += u64::from(!is_here);
        }
        if !is_known || store.awaits_raw(&id)? {
            self.open = Some(OpenRun { envelope, is_known, text: None, raw: [None, None] });
        }
        self.claimed = is_known.then_some(ClaimedRun { id, is_new: false, add_claim: None });
        Ok(())
    }

    fn close_run(&mut self) -> Result<(), StoreError> {
        let Some(OpenRun { mut envelope, is_known, text, raw }) = self.open.take() else {
            return Ok(());
        };
        let (id, Merge { store, project, .. }) = (envelope.run_id.clone(), self.merge);
        let added = match is_known {
            true if raw.iter().all(Option::is_none) => Ok(()),
            true => store.add_merged_raw(&envelope, project, raw),
            false => {
                let text = self.foreign.run(&mut envelope, text);
                store.add_merged(envelope, project, text.as_ref(), raw).map(|is_new| {
                    *if is_new { &mut self.merged.runs } else { &mut self.merged.known } += 1;
                    self.claimed = Some(ClaimedRun { id, is_new, add_claim: None });
                })
            }
        };
        self.note(added.map_err(Refusal::Store))
    }

    /// After a claim that fails, which may take long, the run takes no more.
    fn add_claim(&mut self, claim: Claim) -> Result<(), Refusal> {
        let mut run = self.claimed.take().ok_or(StoreError::NotItsRun(claim.run_id.clone()))?;
        let add = match run.add_claim.take() {
            Some(add) => add,
            None => Box::new(self.merge.store.claim_merger(&run.id, run.is_new)?),
        };
        let notes = Vec::from_iter(claim.checks.iter().map(|it| self.foreign.check(&claim, it)));
        *if add(claim)? { &mut self.merged.claims } else { &mut self.merged.known } += 1;
        self.claimed = Some(ClaimedRun { add_claim: Some(add), ..run });
        notes.iter().try_for_each(|note| self.add_note(note))
    }

    fn add_note(&mut self, note: &TraceEntry) -> Result<(), Refusal> {
        self.add_entry(note, &note.entry_id)
    }

    fn add_entry(&mut self, entry: &TraceEntry, its_id: &str) -> Result<(), Refusal> {
        let is_new = self.merge.store.add_merged_entry(&self.merge.project, entry, its_id)?;
        *if is_new { &mut self.merged.entries } else { &mut self.merged.known } += 1;
        Ok(())
    }

    /// Counts a record that is at fault. A fault of the store's own ends the merge.
    fn note(&mut self, taken: Result<(), Refusal>) -> Result<(), StoreError> {
        let reason = match taken {
            Ok(()) => return Ok(()),
            Err(Refusal::Malformed(what)) => format!("{what} is not well formed"),
            Err(Refusal::Store(
                error @ (StoreError::Io { .. }
                | StoreError::DiskFull
                | StoreError::NoRoom
                | StoreError::Database(_)),
            )) => {
                return Err(error);
            }
            Err(Refusal::Store(error)) => error.to_string(),
        };
        self.merged.rejected += 1;
        if self.merged.reasons.len() < MAX_REASONS {
            self.merged.reasons.push(one_line(reason));
        }
        Ok(())
    }
}

impl OpenRun {
    /// The run with a record of its text or raw bytes, if that is well formed.
    fn with(mut self, kind: Kind, json: &[u8]) -> Option<Self> {
        if kind == Kind::Text && self.is_known {
            return Some(self);
        }
        if kind == Kind::Text {
            let text: [Kept; 2] = serde_json::from_slice(json).ok()?;
            return text.iter().all(is_bounded).then_some(Self { text: Some(text), ..self });
        }
        let RawRecord { stream, sealed, bytes } = serde_json::from_slice(json).ok()?;
        self.raw[stream as usize] = Some(match sealed {
            true => CarriedRaw::Sealed(Untrusted::new(bytes)),
            false => CarriedRaw::Plain(Untrusted::new(STANDARD.decode(bytes).ok()?)),
        });
        Some(self)
    }
}
