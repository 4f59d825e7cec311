//! Writes chosen runs, with their claims, traces and decisions.

use std::collections::HashSet;
use std::io::Write;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use ttyward_envelope::{Availability, Envelope, RunId, State, Stream};
use ttyward_store::{CarriedRaw, Store, StoreError, TraceFilter};
use ttyward_view::{Inert, one_line};

use super::file::{Kind, RawRecord, Writer};
use super::{BundleError, check_source};

/// What goes into a bundle.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bundle {
    source: String,
    runs: Vec<RunId>,
    trace: Option<TraceFilter>,
    has_sealed: bool,
    has_plain: bool,
}

/// What a bundle holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bundled {
    /// How many runs.
    pub runs: u64,
    /// How many streams have their raw bytes.
    pub raw_streams: u64,
    /// How many claims.
    pub claims: u64,
    /// How many entries of traces.
    pub entries: u64,
    /// How many decisions.
    pub decisions: u64,
    /// What was chosen and left out, each with the reason.
    pub left_out: Vec<Inert>,
}

impl Bundle {
    /// `runs`, with the claims, trace entries and decisions that name them, and no raw bytes.
    /// `source` says where they come from, such as the name of a machine.
    pub fn new(source: &str, runs: Vec<RunId>) -> Result<Self, BundleError> {
        check_source(source)?;
        Ok(Self {
            source: source.to_owned(),
            runs,
            trace: None,
            has_sealed: false,
            has_plain: false,
        })
    }

    /// Takes the trace entries that `filter` selects, whichever run they name.
    pub fn trace(self, filter: TraceFilter) -> Self {
        Self { trace: Some(filter), ..self }
    }

    /// Adds the raw bytes that are sealed, as they are.
    pub fn with_sealed_bytes(self) -> Self {
        Self { has_sealed: true, ..self }
    }

    /// Adds all raw bytes, which hold unmasked secrets. That is for an operator to decide.
    pub fn with_raw_bytes(self) -> Self {
        Self { has_sealed: true, has_plain: true, ..self }
    }

    /// Writes the bundle. A run that is damaged or still going is left out, and named in the result.
    pub fn write(&self, store: &Store, out: impl Write) -> Result<Bundled, BundleError> {
        let (mut file, mut bundled) = (Writer::new(out)?, Bundled::default());
        file.add(Kind::Source, &self.source)?;
        let mut written = HashSet::new();
        for run in &self.runs {
            match self.write_run(store, run, &mut file, &mut bundled) {
                Ok(()) => _ = written.insert(run),
                Err(
                    error @ (BundleError::TooLarge(_)
                    | BundleError::Store(StoreError::Damaged(_) | StoreError::Unfinished(_))),
                ) => {
                    bundled.left_out.push(one_line(error.to_string()));
                }
                Err(error) => return Err(error),
            }
        }
        let is_written =
            |run: &Option<RunId>| run.as_ref().is_some_and(|run| written.contains(run));
        for claim in store.claims(None)?.iter().filter(|claim| written.contains(&claim.run_id)) {
            bundled.claims += u64::from(file.add(Kind::Claim, claim)?);
        }
        for entry in store.entries(&self.trace.clone().unwrap_or_default()) {
            match entry {
                Ok(entry) if self.trace.is_some() || is_written(&entry.run_id) => {
                    bundled.entries += u64::from(file.add(Kind::Entry, &entry)?);
                }
                Ok(_) => {}
                Err(error) => bundled.left_out.push(one_line(error.to_string())),
            }
        }
        for decision in store.decisions()?.iter().filter(|it| is_written(&it.ruling.run_id)) {
            bundled.decisions += u64::from(file.add(Kind::Decision, decision)?);
        }
        file.finish()?;
        Ok(bundled)
    }

    fn write_run(
        &self,
        store: &Store,
        run: &RunId,
        file: &mut Writer<impl Write>,
        bundled: &mut Bundled,
    ) -> Result<(), BundleError> {
        let envelope = store.envelope(run)?;
        if envelope.state == State::Running {
            return Err(StoreError::Unfinished(run.clone()).into());
        }
        let text =
            (envelope.evidence.text == Availability::Kept).then(|| store.text(run)).transpose()?;
        let raw = self.raw_records(store, &envelope)?;
        if !file.add(Kind::Run, &envelope)? {
            return Err(BundleError::TooLarge(run.clone()));
        }
        bundled.runs += 1;
        let too_large = |what| one_line(format!("the {what} of run {run}: more than 128 MiB"));
        if let Some(text) = text
            && !file.add(Kind::Text, &text)?
        {
            bundled.left_out.push(too_large("text"));
        }
        for record in raw {
            match file.add(Kind::Raw, &record)? {
                true => bundled.raw_streams += 1,
                false => bundled.left_out.push(too_large("raw bytes")),
            }
        }
        Ok(())
    }

    fn raw_records(&self, store: &Store, run: &Envelope) -> Result<Vec<RawRecord>, StoreError> {
        let mut records = Vec::new();
        let is_wanted = self.has_plain || (self.has_sealed && run.evidence.sealed);
        for stream in Stream::BOTH.into_iter().filter(|_| is_wanted) {
            let (sealed, bytes) = match store.raw_to_carry(run, stream)? {
                Some(CarriedRaw::Sealed(armor)) => (true, armor.into_untrusted()),
                Some(CarriedRaw::Plain(bytes)) if self.has_plain => {
                    (false, STANDARD.encode(bytes.expose_untrusted()))
                }
                _ => continue,
            };
            records.push(RawRecord { stream, sealed, bytes });
        }
        Ok(records)
    }
}
