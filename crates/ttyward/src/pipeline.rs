//! The stages that one stream's bytes go through before any cut.
//!
//! Secrets are looked for in the readable view. Any other view runs behind it, and masks the same
//! raw bytes through its own source map.

use std::collections::BTreeMap;

use ttyward_envelope::StreamRecord;
use ttyward_redact::Redactor;
use ttyward_scan::Scanner;
use ttyward_view::{AssembledCommands, CiService, Findings, Inert, Masks, Options, Output, View};

use crate::engine::Engine;
use crate::secrets::{Finder, RawFinder};
use crate::unseen::{Collector, Revealed};
use crate::watch::{Sightings, Watch};

/// How many raw bytes go through at once. Cursor moves can make the text far longer.
pub(crate) const STEP: usize = 16 * 1024;
/// How far another text view may run behind the readable one.
const MAX_LAG: u64 = 1 << 20;

/// What is done to text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stages {
    pub(crate) options: Options,
    pub(crate) redactor: Option<Redactor>,
    /// Give the readable view's findings even in the strict view, which has none of its own.
    pub(crate) inspect: bool,
    /// Collect what the view withholds. It needs a redactor.
    pub(crate) reveal: bool,
    pub(crate) scanner: Option<Scanner>,
    /// Without a scanner, still scan lost words and the marks of CI services, to weigh their loss.
    pub(crate) scan_lost: bool,
    /// Break the commands of this service that the view puts together.
    pub(crate) ci_service: Option<CiService>,
    /// Keep the withheld text that has a hit. It needs a redactor.
    pub(crate) quote_withheld: bool,
    #[cfg(feature = "screen")]
    pub(crate) replies: Vec<ttyward_screen::Query>,
}

pub(crate) struct Pipeline {
    /// The readable view, if the one that was asked for needs its help.
    probe: Option<Probe>,
    engine: Engine,
    outlet: Outlet,
    view: View,
}

/// What the stages learned about the whole stream.
pub(crate) struct Summary {
    /// With the encoding and the counts filled in.
    pub(crate) record: StreamRecord,
    pub(crate) view_findings: Findings,
    pub(crate) sightings: Sightings,
    pub(crate) redactions: BTreeMap<String, u64>,
    pub(crate) revealed: Revealed,
}

impl Summary {
    /// The view's findings and the scan's.
    pub(crate) fn findings(&self) -> Findings {
        let mut findings = self.view_findings.clone();
        for line_no in self.sightings.lines_with_lost_hits() {
            findings.raise_lost_hit(line_no);
        }
        findings.merge(self.sightings.findings(), None);
        findings
    }
}

struct Probe {
    engine: Engine,
    finder: Option<Finder>,
    raw_finder: Option<RawFinder>,
    /// Raw bytes in which not all secrets are known yet, and where they start.
    waiting: Vec<u8>,
    offset: u64,
    max_lag: u64,
    watch: Option<Watch>,
}

/// What the chosen view's output goes through.
struct Outlet {
    commands: Option<AssembledCommands>,
    redactor: Option<Redactor>,
    finder: Option<Finder>,
    masks: Masks,
    text: Inert,
    collector: Option<Collector>,
    watch: Option<Watch>,
}

impl Pipeline {
    pub(crate) fn new(stages: &Stages) -> Self {
        let redactor = stages.redactor.as_ref();
        let view = stages.options.view;
        let needs_map =
            redactor.is_some() || stages.scanner.is_some() || stages.ci_service.is_some();
        let mut options = stages.options.clone().trace(needs_map);
        options.list_lost = stages.scan_lost && stages.scanner.is_none();
        let mut watch = stages.scanner.as_ref().map(|scanner| {
            Watch::new(scanner, redactor.filter(|_| stages.quote_withheld).cloned())
        });
        // These spell their text in ways that no rule would know.
        let respelled = matches!(view, View::Strict | View::Color);
        let probe_watch = watch.take_if(|_| respelled || view == View::Line);
        let probed = view != View::Readable
            && (redactor.is_some()
                || probe_watch.is_some()
                || (stages.inspect && view == View::Strict));
        let probe = probed.then(|| {
            let mut readable = options.clone();
            readable.view = View::Readable;
            Probe {
                engine: Engine::new(&readable, stages),
                finder: redactor.map(|redactor| Finder::new(redactor, true)),
                raw_finder: redactor
                    .filter(|_| matches!(view, View::Strict | View::Line))
                    .map(RawFinder::new),
                watch: probe_watch,
                waiting: Vec::new(),
                offset: 0,
                // A screen must answer and show a prompt at once. It holds its lines longer anyway.
                max_lag: if view == View::Screen { 0 } else { MAX_LAG },
            }
        });
        let outlet = Outlet {
            commands: stages
                .ci_service
                .filter(|_| view != View::Strict)
                .map(AssembledCommands::new),
            redactor: stages.redactor.clone(),
            watch: watch.or_else(|| options.list_lost.then(Watch::of_lost_text)),
            finder: redactor
                .filter(|_| !respelled)
                .map(|redactor| Finder::new(redactor, stages.reveal || view == View::Screen)),
            masks: Masks::default(),
            text: Inert::default(),
            collector: stages.reveal.then(Collector::default),
        };
        Self { probe, engine: Engine::new(&options, stages), outlet, view }
    }

    /// Gives `sink` the text that `bytes` made final.
    pub(crate) fn feed(&mut self, bytes: &[u8], sink: &mut impl FnMut(&Inert)) {
        for piece in bytes.chunks(STEP) {
            match &mut self.probe {
                None => self.outlet.emit(self.engine.feed(piece), false, sink),
                Some(probe) => {
                    let ready = probe.read(piece, &mut self.outlet.masks);
                    for piece in probe.waiting.drain(..ready).as_slice().chunks(STEP) {
                        self.outlet.emit(self.engine.feed(piece), false, sink);
                    }
                }
            }
            if !self.outlet.masks.is_empty() && self.outlet.collector.is_none() {
                let held = self.outlet.finder.as_ref().and_then(Finder::earliest_source);
                self.outlet
                    .masks
                    .forget_before(self.engine.earliest_source().min(held.unwrap_or(u64::MAX)));
            }
        }
    }

    /// The last raw offset that lies between sequences, and whether text there is concealed.
    pub(crate) fn resume_point(&self) -> (u64, bool) {
        self.probe.as_ref().map_or(&self.engine, |probe| &probe.engine).resume_point()
    }

    pub(crate) fn finish(mut self, sink: &mut impl FnMut(&Inert)) -> Summary {
        let (mut probed, mut probe_watch) = (None, None);
        if let Some(probe) = self.probe {
            let (waiting, findings, watch) = probe.finish(&mut self.outlet.masks);
            probe_watch = watch;
            waiting
                .chunks(STEP)
                .for_each(|piece| self.outlet.emit(self.engine.feed(piece), false, sink));
            probed = Some(findings).filter(|_| self.view == View::Strict);
        }
        let (rest, report) = self.engine.finish();
        self.outlet.emit(&rest, true, sink);
        let mut record = StreamRecord::default();
        report.encoding.clone_into(&mut record.encoding);
        record.removed = report.removed;
        let Outlet { redactor, masks, collector, watch, .. } = self.outlet;
        let revealed = collector
            .zip(redactor)
            .map(|(collector, redactor)| collector.reveal(&masks, &redactor))
            .unwrap_or_default();
        Summary {
            record,
            view_findings: probed.unwrap_or(report.findings),
            sightings: watch.or(probe_watch).map(Watch::finish).unwrap_or_default(),
            redactions: masks.into_counts(),
            revealed,
        }
    }
}

#[cfg(feature = "screen")]
impl Pipeline {
    pub(crate) fn screen(&mut self) -> Option<&mut ttyward_screen::Screen> {
        self.engine.screen()
    }

    pub(crate) fn resize(&mut self, size: ttyward_view::Size, sink: &mut impl FnMut(&Inert)) {
        if let Some(screen) = self.engine.screen() {
            self.outlet.emit(screen.resize(size), false, sink);
        }
    }

    /// The text of a snapshot's rows with its secrets masked, and what the scan finds in them.
    pub(crate) fn masked(&self, rows: &Output) -> (Inert, Findings) {
        let (mut masks, mut text) = (self.outlet.masks.clone(), Inert::default());
        if let Some(redactor) = &self.outlet.redactor {
            Finder::new(redactor, false).read(rows, true, &mut masks);
        }
        masks.apply(rows, &mut text);
        let hits = self.outlet.watch.as_ref().map(|watch| {
            let mut fresh = watch.fresh();
            fresh.read(rows, &masks);
            fresh.finish().findings()
        });
        (text, hits.unwrap_or_default())
    }
}

impl Outlet {
    fn emit(&mut self, output: &Output, last: bool, sink: &mut impl FnMut(&Inert)) {
        if let Some(collector) = &mut self.collector {
            collector.read(output);
        }
        let output = self.commands.as_mut().map_or(output, |commands| commands.disarm(output));
        let released = self
            .finder
            .as_mut()
            .map_or(output, |finder| finder.read(output, last, &mut self.masks));
        let text = if self.masks.is_idle() {
            &released.text
        } else {
            self.text.clear();
            self.masks.apply(released, &mut self.text);
            &self.text
        };
        if let Some(watch) = &mut self.watch {
            watch.withheld(output, &self.masks);
            watch.shown(text, released);
        }
        sink(text);
    }
}

impl Probe {
    /// Takes `bytes`, and says how many of those that wait have all their secrets in `masks`.
    fn read(&mut self, bytes: &[u8], masks: &mut Masks) -> usize {
        self.waiting.extend_from_slice(bytes);
        let end = self.offset + self.waiting.len() as u64;
        let output = self.engine.feed(bytes);
        self.watch.iter_mut().for_each(|watch| watch.read(output, masks));
        let mut settled = end;
        if let Some(finder) = &mut self.finder {
            finder.read(output, false, masks);
            settled = self.engine.settled().min(finder.earliest_source().unwrap_or(end));
        }
        if let Some(finder) = &mut self.raw_finder {
            settled = settled.min(finder.read(bytes, false, masks));
        }
        let ready = settled.max(end.saturating_sub(self.max_lag)).clamp(self.offset, end);
        (ready - std::mem::replace(&mut self.offset, ready)) as usize
    }

    /// Gives the bytes that still wait, and the readable view's findings.
    fn finish(mut self, masks: &mut Masks) -> (Vec<u8>, Findings, Option<Watch>) {
        let (rest, report) = self.engine.finish();
        self.watch.iter_mut().for_each(|watch| watch.read(&rest, masks));
        if let Some(finder) = &mut self.finder {
            finder.read(&rest, true, masks);
        }
        if let Some(finder) = &mut self.raw_finder {
            finder.read(&[], true, masks);
        }
        (self.waiting, report.findings, self.watch)
    }
}
