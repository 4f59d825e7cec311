//! The text of a run's two streams, on its way into an envelope.

use std::collections::VecDeque;

use ttyward_envelope::{Envelope, RawGap};
use ttyward_view::{Findings, Inert, Kept, Stream};

use crate::pipeline::STEP;
use crate::rules::add_redactions;
use crate::{Pipeline, PipelineConfig};

/// A pipeline for stdout and one for stderr.
#[derive(Debug)]
pub struct Streams([StreamState; 2]);

#[derive(Debug)]
struct StreamState {
    pipeline: Pipeline,
    retain: u64,
    observed: u64,
    /// Offsets between sequences within the tail, each with whether text there is concealed.
    resume_points: VecDeque<(u64, bool)>,
}

impl Streams {
    /// For a run that retains `retain` bytes of each stream, raw and as text.
    pub fn new(mut config: PipelineConfig, retain: u64) -> Self {
        config.retain = Some(usize::try_from(retain).unwrap_or(usize::MAX));
        Self([config.clone(), config].map(|config| StreamState {
            pipeline: Pipeline::new(config),
            retain,
            observed: 0,
            resume_points: VecDeque::new(),
        }))
    }

    /// Takes the next bytes of a stream, and shows `live` the text that they made final.
    pub fn feed(&mut self, stream: Stream, bytes: &[u8], live: &mut impl FnMut(Stream, &Inert)) {
        let state = &mut self.0[stream as usize];
        let step = (state.retain / 16).clamp(256, STEP as u64);
        for piece in bytes.chunks(step as usize) {
            state.pipeline.feed(piece, &mut |text| live(stream, text));
            state.observed += piece.len() as u64;
            let point = state.pipeline.resume_point();
            if state.resume_points.back().is_none_or(|last| last.0 + step / 2 <= point.0) {
                state.resume_points.push_back(point);
            }
            let tail_start = state.tail_start();
            while state.resume_points.pop_front_if(|point| point.0 < tail_start).is_some() {}
        }
    }

    /// Ends both streams, fills in what the text tells of them, and gives what was kept of it.
    pub fn finish(
        mut self,
        envelope: &mut Envelope,
        live: &mut impl FnMut(Stream, &Inert),
    ) -> [Kept; 2] {
        let mut findings = Findings::default();
        let kept = Stream::BOTH.map(|stream| {
            let state = &mut self.0[stream as usize];
            let summary = state.pipeline.finish(&mut |text| live(stream, text));
            findings.merge(summary.findings(), Some(stream));
            add_redactions(&mut envelope.redactions, summary.redactions);
            let record = envelope.stream_mut(stream);
            *record = summary.record;
            record.retained_bytes = state.observed.min(state.retain);
            record.raw_gap = state.raw_gap();
            summary.kept
        });
        envelope.risk = (&findings).into();
        kept
    }

    /// The pipeline of one stream.
    pub fn pipeline(&mut self, stream: Stream) -> &mut Pipeline {
        &mut self.0[stream as usize].pipeline
    }

    /// The text of one stream that is not final yet. See [`Pipeline::pending`].
    pub fn pending(&self, stream: Stream) -> Inert {
        self.0[stream as usize].pipeline.pending()
    }

    /// A copy of what has been kept so far.
    pub fn kept_so_far(&self) -> [Kept; 2] {
        self.0.each_ref().map(|state| state.pipeline.kept_so_far(&Inert::default(), usize::MAX))
    }

    /// The same, followed by the text that is not final yet. Of a stream with more than `most`
    /// bytes, it has only the two ends.
    pub fn all_so_far(&self, most: usize) -> [Kept; 2] {
        self.0.each_ref().map(|state| state.pipeline.kept_so_far(&state.pipeline.pending(), most))
    }

    /// How many bytes of both streams have been read.
    pub fn observed_bytes(&self) -> u64 {
        self.0.iter().map(|state| state.observed).sum()
    }
}

impl StreamState {
    fn tail_start(&self) -> u64 {
        self.observed.saturating_sub(self.retain - self.retain / 2)
    }

    fn raw_gap(&self) -> Option<RawGap> {
        let dropped = self.observed.checked_sub(self.retain).filter(|&bytes| bytes > 0)?;
        let (offset, concealed) =
            self.resume_points.front().copied().unwrap_or((self.observed, false));
        let mut gap = RawGap::new(self.retain / 2, dropped);
        gap.tail_unparsed_bytes = offset - self.tail_start();
        gap.tail_concealed = concealed;
        Some(gap)
    }
}
