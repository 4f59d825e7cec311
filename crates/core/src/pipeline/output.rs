//! What the chosen view's output goes through: masking, the scan and retention.

use std::sync::Arc;

use ttyward_envelope::StreamRecord;
use ttyward_redact::Redactor;
use ttyward_view::{AssembledCommands, Inert, Keeper, Masks, Output, Report, View};

use super::any_view::AnyView;
use super::batch::Batch;
use super::injection::InjectionStage;
use super::lane::{Lane, Reader};
use super::matches::MatchSet;
use super::plan::{Place, Plan};
use super::reveal::Collector;
use super::secrets::SecretStage;
use super::{PipelineConfig, STEP, StreamReport};

pub(super) struct OutputStages {
    collector: Option<(Collector, Redactor)>,
    commands: Option<AssembledCommands>,
    secrets: Option<SecretStage>,
    pub(super) masks: Masks,
    injection: Option<Lane<InjectionStage>>,
    /// The scan quotes withheld text, and so needs the masks.
    quotes: bool,
    /// The scan reads the text that is shown, and not only what was lost.
    scans_shown: bool,
    pub(super) keeper: Option<Lane<Keeper>>,
}

impl Reader for Keeper {
    fn read(&mut self, batch: &Batch) {
        self.push(batch.text());
    }
}

impl OutputStages {
    pub(super) fn new(config: &PipelineConfig, plan: &Plan) -> Self {
        let redactor = config.rules.redactor.as_ref();
        let searches_withheld = config.reveal || plan.searches(Place::Withheld);
        // The strict view removes nothing, so it puts no command together.
        let ci_service = config.ci_service.filter(|_| config.view() != View::Strict);
        let injection = match InjectionStage::new(config) {
            Some(stage) => (plan.scan == Place::Shown).then_some(stage),
            None => config.scan_lost.then(InjectionStage::of_lost_text),
        };
        Self {
            collector: redactor
                .filter(|_| config.reveal)
                .map(|redactor| (Collector::default(), redactor.clone())),
            commands: ci_service.map(AssembledCommands::new),
            secrets: redactor
                .filter(|_| plan.searches(Place::Shown))
                .map(|redactor| SecretStage::new(redactor, searches_withheld)),
            masks: Masks::numbered(redactor.and_then(Redactor::numbers).cloned()),
            quotes: injection.as_ref().is_some_and(InjectionStage::quotes),
            scans_shown: config.rules.scanner.is_some(),
            injection: injection.map(Lane::new),
            keeper: config.retain.map(Keeper::new).map(Lane::new),
        }
    }

    /// Puts `bytes` through `view`, and writes what comes out.
    pub(super) fn write_all(
        &mut self,
        view: &mut AnyView,
        bytes: &[u8],
        sink: &mut impl FnMut(&Inert),
    ) {
        for mut piece in bytes.chunks(STEP) {
            while !piece.is_empty() {
                self.write(view.step(&mut piece), false, sink);
            }
        }
    }

    pub(super) fn write(
        &mut self,
        output: Arc<Output>,
        is_last: bool,
        sink: &mut impl FnMut(&Inert),
    ) {
        let batch = Arc::new(self.mask(output, is_last));
        // A batch that waits in a lane keeps the view from reusing its memory.
        if let Some(injection) = &mut self.injection
            && (self.scans_shown || !batch.fresh.withheld.is_empty())
        {
            injection.push(&batch);
        }
        if let Some(keeper) = &mut self.keeper {
            keeper.push(&batch);
        }
        sink(batch.text());
    }

    /// What is held here and then `pending`, masked as if the stream ended there.
    pub(super) fn preview(&self, pending: Output) -> Inert {
        let mut copy = Self {
            collector: None,
            commands: None,
            secrets: self.secrets.clone(),
            masks: self.masks.for_preview(),
            injection: None,
            quotes: false,
            scans_shown: false,
            keeper: None,
        };
        copy.mask(pending.into(), true).text().clone()
    }

    /// The stages that change text.
    fn mask(&mut self, mut fresh: Arc<Output>, is_last: bool) -> Batch {
        if let Some((collector, _)) = &mut self.collector {
            collector.read(&fresh);
        }
        if let Some(disarmed) = self.commands.as_mut().and_then(|commands| commands.disarm(&fresh))
        {
            fresh = disarmed.into();
        }
        let released = match &mut self.secrets {
            Some(secrets) => secrets.read(&fresh, is_last, &mut self.masks),
            None => Arc::clone(&fresh),
        };
        let mut batch = Batch::new(fresh, released, self.quotes.then_some(&self.masks));
        if !self.masks.is_idle() {
            self.masks.apply(&batch.released, batch.masked.insert(Inert::default()));
        }
        batch
    }

    /// Drops the masks that no later text needs. `in_view` gives the view's earliest source.
    pub(super) fn forget_masks(&mut self, in_view: impl FnOnce() -> u64) {
        // What the collector has is masked only at the end.
        if !self.masks.is_empty() && self.collector.is_none() {
            let held = self.secrets.as_ref().and_then(SecretStage::earliest_source);
            self.masks.forget_before(in_view().min(held.unwrap_or(u64::MAX)));
        }
    }

    pub(super) fn take_matches(&mut self) -> MatchSet {
        self.injection.take().and_then(Lane::finish).map(InjectionStage::finish).unwrap_or_default()
    }

    pub(super) fn finish(mut self, report: Report) -> StreamReport {
        let matches = self.take_matches();
        let mut record = StreamRecord::default();
        report.encoding.clone_into(&mut record.encoding);
        record.removed = report.removed;
        let revealed =
            self.collector.map(|(collector, redactor)| collector.reveal(&self.masks, &redactor));
        StreamReport {
            record,
            redactions: self.masks.into_counts(),
            kept: self.keeper.and_then(Lane::finish).map(Keeper::finish).unwrap_or_default(),
            looks_binary: report.looks_binary,
            view_findings: report.findings,
            matches,
            revealed: revealed.unwrap_or_default(),
        }
    }
}
