//! Writes chosen runs, with their claims, traces and decisions.

use std::collections::{HashMap, HashSet};
use std::io::Write;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use ttyward_core::fields::{mask_clean_words, masked_inert};
use ttyward_envelope::{Availability, Claim, Envelope, RunId, State, Stream};
use ttyward_redact::Redactor;
use ttyward_store::{CarriedRaw, Store, StoreError, TraceFilter};
use ttyward_view::{Inert, Kept, one_line};

use super::file::{Kind, RawRecord, Writer};
use super::{BundleError, check_source};

/// What goes into a bundle.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bundle {
    source: String,
    runs: Vec<RunId>,
    trace: Option<TraceFilter>,
    redactor: Redactor,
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

impl Bundled {
    fn leave_out(&mut self, what: &str) {
        self.left_out.push(one_line(format!("{what} is too large for a bundle")));
    }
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
            redactor: Redactor::default(),
            has_sealed: false,
            has_plain: false,
        })
    }

    /// Takes the trace entries that `filter` selects, whichever run they name.
    pub fn trace(self, filter: TraceFilter) -> Self {
        Self { trace: Some(filter), ..self }
    }

    /// Masks the runs again by these rules in place of the default ones. Some may have been stored
    /// with no redaction.
    pub fn redactor(self, redactor: Redactor) -> Self {
        Self { redactor, ..self }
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
        let mut claims: HashMap<RunId, Vec<Claim>> = HashMap::new();
        for claim in store.claims(None)? {
            claims.entry(claim.run_id.clone()).or_default().push(claim);
        }
        let mut written = HashSet::new();
        for run in &self.runs {
            if written.contains(run) {
                continue;
            }
            match self.write_run(store, run, &mut file, &mut bundled) {
                Ok(()) => _ = written.insert(run),
                Err(
                    error @ (BundleError::TooLarge(_)
                    | BundleError::Store(StoreError::Damaged(_) | StoreError::Unfinished(_))),
                ) => {
                    bundled.left_out.push(one_line(error.to_string()));
                    continue;
                }
                Err(error) => return Err(error),
            }
            for mut claim in claims.remove(run).unwrap_or_default() {
                claim.quote = masked_inert(&claim.quote, &self.redactor);
                for check in &mut claim.checks {
                    mask_clean_words(&mut check.argv, &self.redactor, &mut Default::default());
                }
                match file.add(Kind::Claim, &claim)? {
                    true => bundled.claims += 1,
                    false => bundled.leave_out(&format!("claim {}", claim.claim_id)),
                }
            }
        }
        let is_written =
            |run: &Option<RunId>| run.as_ref().is_some_and(|run| written.contains(run));
        for entry in store.entries(&self.trace.clone().unwrap_or_default()) {
            match entry {
                Ok(entry) if self.trace.is_none() && !is_written(&entry.run_id) => {}
                Ok(entry) if file.add(Kind::Entry, &entry)? => bundled.entries += 1,
                Ok(entry) => bundled.leave_out(&format!("trace entry {}", entry.entry_id)),
                Err(error) => bundled.left_out.push(one_line(error.to_string())),
            }
        }
        for decision in store.decisions()?.iter().filter(|it| is_written(&it.ruling.run_id)) {
            match file.add(Kind::Decision, decision)? {
                true => bundled.decisions += 1,
                false => bundled.leave_out(&format!("decision {}", decision.decision_id)),
            }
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
        let mut envelope = store.envelope(run)?;
        if envelope.state == State::Running {
            return Err(StoreError::Unfinished(run.clone()).into());
        }
        let text =
            (envelope.evidence.text == Availability::Kept).then(|| store.text(run)).transpose()?;
        let mask = |kept: Kept| kept.rewritten(|_, text| masked_inert(text, &self.redactor));
        let text = text.map(|text| text.map(mask));
        mask_clean_words(&mut envelope.command.argv, &self.redactor, &mut envelope.redactions);
        let raw = self.raw_records(store, &envelope)?;
        if !file.add(Kind::Run, &envelope)? {
            return Err(BundleError::TooLarge(run.clone()));
        }
        bundled.runs += 1;
        if let Some(text) = text
            && !file.add(Kind::Text, &text)?
        {
            bundled.leave_out(&format!("the text of run {run}"));
        }
        for record in raw {
            match file.add(Kind::Raw, &record)? {
                true => bundled.raw_streams += 1,
                false => bundled.leave_out(&format!("the raw output of run {run}")),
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
