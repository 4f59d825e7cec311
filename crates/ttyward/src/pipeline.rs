//! The stages that one stream's bytes go through before any cut.
//!
//! Secrets are looked for in the readable view. Any other view runs behind it, and masks the same
//! raw bytes through its own source map.

use std::collections::BTreeMap;

use ttyward_envelope::StreamRecord;
use ttyward_redact::Redactor;
use ttyward_view::{Cleaner, Findings, Inert, Masks, Options, Output, View};

use crate::secrets::{Finder, RawFinder};

/// How many raw bytes go through at once. Cursor moves can make the text far longer.
pub(crate) const STEP: usize = 16 * 1024;
/// How far another view may run behind the readable one.
const MAX_LAG: u64 = 1 << 20;

/// What is done to text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stages {
    pub(crate) options: Options,
    pub(crate) redactor: Option<Redactor>,
    /// Give the readable view's findings even in the strict view, which has none of its own.
    pub(crate) inspect: bool,
}

pub(crate) struct Pipeline {
    lead: Cleaner,
    finder: Option<Finder>,
    follower: Option<Follower>,
    masker: Masker,
    view: View,
}

/// What the stages learned about the whole stream.
pub(crate) struct Summary {
    /// With the encoding and the counts filled in.
    pub(crate) record: StreamRecord,
    pub(crate) findings: Findings,
    pub(crate) redactions: BTreeMap<String, u64>,
}

/// The view that was asked for, when it is not the readable one.
struct Follower {
    cleaner: Cleaner,
    /// For views that join or keep text in ways that the readable one does not.
    finder: Option<Finder>,
    raw_finder: Option<RawFinder>,
    /// Raw bytes in which not all secrets are known yet, and where they start.
    waiting: Vec<u8>,
    offset: u64,
}

#[derive(Default)]
struct Masker {
    masks: Masks,
    text: Inert,
}

impl Masker {
    /// Emits as much of `output` as `finder`, if there is one, has finished searching.
    fn search_and_emit(
        &mut self,
        finder: Option<&mut Finder>,
        output: &Output,
        last: bool,
        sink: &mut impl FnMut(&Inert),
    ) {
        let released = finder.map_or(output, |finder| finder.read(output, last, &mut self.masks));
        self.emit(released, sink);
    }

    fn emit(&mut self, output: &Output, sink: &mut impl FnMut(&Inert)) {
        self.text.clear();
        self.masks.apply(output, &mut self.text);
        sink(&self.text);
    }
}

impl Pipeline {
    pub(crate) fn new(stages: &Stages) -> Self {
        let redactor = stages.redactor.as_ref();
        let view = stages.options.view;
        let mut options = stages.options.clone().trace(redactor.is_some());
        let follows = view != View::Readable
            && (redactor.is_some() || (stages.inspect && view == View::Strict));
        let follower = follows.then(|| Follower {
            cleaner: Cleaner::new(&options),
            raw_finder: redactor
                .filter(|_| matches!(view, View::Strict | View::Line))
                .map(RawFinder::new),
            finder: redactor
                .filter(|_| matches!(view, View::Data | View::Line))
                .map(|redactor| Finder::new(redactor, false)),
            waiting: Vec::new(),
            offset: 0,
        });
        if follows {
            options.view = View::Readable;
        }
        let finder = redactor.map(|redactor| Finder::new(redactor, follows));
        Self { lead: Cleaner::new(&options), finder, follower, masker: Masker::default(), view }
    }

    /// Gives `sink` the text that `bytes` made final.
    pub(crate) fn feed(&mut self, bytes: &[u8], sink: &mut impl FnMut(&Inert)) {
        for piece in bytes.chunks(STEP) {
            let output = self.lead.feed(piece);
            match (&mut self.finder, &mut self.follower) {
                (None, None) => sink(&output.text),
                (None, Some(follower)) => sink(&follower.cleaner.feed(piece).text),
                (Some(finder), follower) => {
                    let released = finder.read(output, false, &mut self.masker.masks);
                    if follower.is_none() {
                        self.masker.emit(released, sink);
                    }
                    let settled =
                        self.lead.settled().min(finder.earliest_source().unwrap_or(u64::MAX));
                    let done = follower.as_mut().map_or(settled, |follower| {
                        follower.advance(piece, Some(settled), &mut self.masker, sink)
                    });
                    self.masker.masks.forget_before(done);
                }
            }
        }
    }

    /// The last raw offset that lies between sequences, and whether text there is concealed.
    pub(crate) fn resume_point(&self) -> (u64, bool) {
        self.lead.resume_point()
    }

    pub(crate) fn finish(mut self, sink: &mut impl FnMut(&Inert)) -> Summary {
        let (rest, mut report) = self.lead.finish();
        let released = self
            .finder
            .as_mut()
            .map_or(&rest, |finder| finder.read(&rest, true, &mut self.masker.masks));
        if let Some(mut follower) = self.follower {
            follower.advance(&[], None, &mut self.masker, sink);
            let (rest, own) = follower.cleaner.finish();
            self.masker.search_and_emit(follower.finder.as_mut(), &rest, true, sink);
            let inspected = std::mem::replace(&mut report, own).findings;
            if self.view == View::Strict {
                report.findings = inspected;
            }
        } else {
            self.masker.emit(released, sink);
        }
        let mut record = StreamRecord::default();
        report.encoding.clone_into(&mut record.encoding);
        record.removed = report.removed;
        Summary { record, findings: report.findings, redactions: self.masker.masks.into_counts() }
    }
}

impl Follower {
    /// Takes `bytes`, and shows those before `settled`, or all at the end. It says how many raw
    /// bytes it is done with.
    fn advance(
        &mut self,
        bytes: &[u8],
        settled: Option<u64>,
        masker: &mut Masker,
        sink: &mut impl FnMut(&Inert),
    ) -> u64 {
        self.waiting.extend_from_slice(bytes);
        let end = self.offset + self.waiting.len() as u64;
        let searched = self
            .raw_finder
            .as_mut()
            .map_or(end, |finder| finder.read(bytes, settled.is_none(), &mut masker.masks));
        let ready =
            settled.unwrap_or(end).min(searched).max(end.saturating_sub(MAX_LAG)).max(self.offset);
        for piece in self.waiting.drain(..(ready - self.offset) as usize).as_slice().chunks(STEP) {
            masker.search_and_emit(self.finder.as_mut(), self.cleaner.feed(piece), false, sink);
        }
        self.offset = ready;
        self.cleaner
            .settled()
            .min(self.finder.as_ref().and_then(Finder::earliest_source).unwrap_or(u64::MAX))
    }
}
