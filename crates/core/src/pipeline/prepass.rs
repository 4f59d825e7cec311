//! The readable view, run ahead of one that cannot be searched by itself.

use std::sync::Arc;

use ttyward_view::{Findings, Masks, Options, Output, View};

use super::PipelineConfig;
use super::any_view::AnyView;
use super::batch::Batch;
use super::injection::InjectionStage;
use super::lane::Reader;
use super::matches::MatchSet;
use super::plan::{Place, Plan};
use super::secrets::{RawSecretStage, SecretStage};

pub(super) struct ReadablePrepass {
    view: AnyView,
    readers: Readers,
    raw_secrets: Option<RawSecretStage>,
    /// Raw bytes in which not all secrets are known yet, and where they start.
    waiting: Vec<u8>,
    offset: u64,
    max_lag: u64,
}

/// The stages that read the readable view's output.
struct Readers {
    secrets: Option<SecretStage>,
    injection: Option<InjectionStage>,
}

pub(super) struct PrepassEnd {
    /// The bytes that the chosen view has not had yet.
    pub(super) waiting: Vec<u8>,
    pub(super) findings: Findings,
    pub(super) matches: Option<MatchSet>,
}

impl ReadablePrepass {
    /// A prepass, if the plan has any work for one.
    pub(super) fn new(config: &PipelineConfig, plan: &Plan, options: &Options) -> Option<Self> {
        let redactor = |place| config.rules.redactor.as_ref().filter(|_| plan.searches(place));
        let secrets = redactor(Place::Prepass).map(|redactor| SecretStage::new(redactor, true));
        let injection = InjectionStage::new(config).filter(|_| plan.scan == Place::Prepass);
        let gives_findings = config.findings_in_strict && config.view() == View::Strict;
        if secrets.is_none() && injection.is_none() && !gives_findings {
            return None;
        }
        let mut readable = options.clone();
        readable.view = View::Readable;
        Some(Self {
            view: AnyView::new(&readable, config),
            readers: Readers { secrets, injection },
            raw_secrets: redactor(Place::Raw).map(RawSecretStage::new),
            waiting: Vec::new(),
            offset: 0,
            max_lag: plan.max_lag,
        })
    }

    pub(super) fn view(&self) -> &AnyView {
        &self.view
    }

    /// Reads some or all of `input`, and gives the bytes that need wait no longer. Their secrets are
    /// then in `masks`.
    pub(super) fn step(&mut self, input: &mut &[u8], masks: &mut Masks) -> Vec<u8> {
        let before = *input;
        self.readers.read(self.view.step(input), false, masks);
        let bytes = &before[..before.len() - input.len()];
        self.waiting.extend_from_slice(bytes);
        let end = self.offset + self.waiting.len() as u64;

        let mut settled = end;
        if let Some(secrets) = &self.readers.secrets {
            settled = self.view.settled().min(secrets.earliest_source().unwrap_or(end));
        }
        if let Some(raw_secrets) = &mut self.raw_secrets {
            settled = settled.min(raw_secrets.read(bytes, false, masks));
        }
        let overdue = end.saturating_sub(self.max_lag);
        let ready_end = settled.max(overdue).clamp(self.offset, end);
        let ready = (ready_end - self.offset) as usize;
        self.offset = ready_end;
        self.waiting.drain(..ready).collect()
    }

    pub(super) fn finish(mut self, masks: &mut Masks) -> PrepassEnd {
        let (rest, report) = self.view.finish();
        self.readers.read(rest.into(), true, masks);
        if let Some(raw_secrets) = &mut self.raw_secrets {
            raw_secrets.read(&[], true, masks);
        }
        let matches = self.readers.injection.map(InjectionStage::finish);
        PrepassEnd { waiting: self.waiting, findings: report.findings, matches }
    }
}

impl Readers {
    fn read(&mut self, output: Arc<Output>, is_last: bool, masks: &mut Masks) {
        if let Some(secrets) = &mut self.secrets {
            secrets.read(&output, is_last, masks);
        }
        if let Some(injection) = &mut self.injection {
            let masks = injection.quotes().then_some(&*masks);
            injection.read(&Batch::new(Arc::clone(&output), output, masks));
        }
    }
}
