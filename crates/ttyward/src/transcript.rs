//! The text of a run's two streams, on its way into an envelope.

use std::collections::VecDeque;

use ttyward_envelope::{Envelope, RawGap};
use ttyward_view::{Budget, Findings, Focus, Inert, Keeper, Kept, Stream};

use crate::pipeline::{Pipeline, STEP, Stages};

pub(crate) const STREAMS: [Stream; 2] = [Stream::Stdout, Stream::Stderr];

pub(crate) struct Transcript {
    tracks: [Track; 2],
}

struct Track {
    pipeline: Pipeline,
    keeper: Keeper,
    retain: u64,
    observed: u64,
    /// Offsets between sequences within the tail, each with whether text there is concealed.
    resume_points: VecDeque<(u64, bool)>,
}

impl Transcript {
    pub(crate) fn new(stages: &Stages, retain: u64) -> Self {
        let track = |_| Track {
            pipeline: Pipeline::new(stages),
            keeper: Keeper::new(usize::try_from(retain).unwrap_or(usize::MAX)),
            retain,
            observed: 0,
            resume_points: VecDeque::new(),
        };
        Self { tracks: STREAMS.map(track) }
    }

    /// Takes the next bytes of a stream, and shows `live` the text that they made final.
    pub(crate) fn feed(
        &mut self,
        stream: Stream,
        bytes: &[u8],
        live: &mut impl FnMut(Stream, &Inert),
    ) {
        let track = &mut self.tracks[stream as usize];
        let step = (track.retain / 16).clamp(256, STEP as u64);
        for piece in bytes.chunks(step as usize) {
            track.pipeline.feed(piece, &mut |text| {
                track.keeper.push(text);
                live(stream, text);
            });
            track.observed += piece.len() as u64;
            let point = track.pipeline.resume_point();
            if track.resume_points.back().is_none_or(|last| last.0 + step / 2 <= point.0) {
                track.resume_points.push_back(point);
            }
            let tail_start = track.tail_start();
            while track.resume_points.pop_front_if(|point| point.0 < tail_start).is_some() {}
        }
    }

    /// Ends both streams, fills in what the text tells of them, and gives what was kept of it.
    pub(crate) fn finish(
        self,
        envelope: &mut Envelope,
        live: &mut impl FnMut(Stream, &Inert),
    ) -> [Kept; 2] {
        let mut findings = Findings::default();
        let [stdout, stderr] = self.tracks;
        let kept =
            [(Stream::Stdout, stdout), (Stream::Stderr, stderr)].map(|(stream, mut track)| {
                let raw_gap = track.raw_gap();
                let summary = track.pipeline.finish(&mut |text| {
                    track.keeper.push(text);
                    live(stream, text);
                });
                findings.merge(summary.findings(), Some(stream));
                summary.redactions.into_iter().for_each(|(kind, count)| {
                    *envelope.redactions.entry(kind).or_default() += count
                });
                let record = envelope.stream_mut(stream);
                *record = summary.record;
                (record.observed_bytes, record.retained_bytes, record.raw_gap) =
                    (track.observed, track.observed.min(track.retain), raw_gap);
                track.keeper.finish()
            });
        envelope.risk = (&findings).into();
        kept
    }
}

#[cfg(feature = "screen")]
impl Transcript {
    pub(crate) fn pipeline(&mut self, stream: Stream) -> &mut Pipeline {
        &mut self.tracks[stream as usize].pipeline
    }

    pub(crate) fn so_far(&self) -> [Kept; 2] {
        self.tracks.each_ref().map(|track| track.keeper.clone().finish())
    }

    pub(crate) fn resize(&mut self, size: ttyward_view::Size) {
        let Track { pipeline, keeper, .. } = &mut self.tracks[Stream::Stdout as usize];
        pipeline.resize(size, &mut |text| keeper.push(text));
    }
}

impl Track {
    fn tail_start(&self) -> u64 {
        self.observed.saturating_sub(self.retain - self.retain / 2)
    }

    fn raw_gap(&self) -> Option<RawGap> {
        let mut gap = RawGap::new(
            self.retain / 2,
            self.observed.checked_sub(self.retain).filter(|&bytes| bytes > 0)?,
        );
        let (offset, concealed) =
            self.resume_points.front().copied().unwrap_or((self.observed, false));
        (gap.tail_unparsed_bytes, gap.tail_concealed) = (offset - self.tail_start(), concealed);
        Some(gap)
    }
}

/// Gives an envelope its text, cut to `budget`.
pub(crate) fn set_text(envelope: &mut Envelope, [stdout, stderr]: &[Kept; 2], budget: Budget) {
    let focus = if envelope.status.success() { Focus::Ends } else { Focus::Errors };
    let stored = envelope.evidence.text == ttyward_envelope::Availability::Kept;
    let excerpts = budget.share(stdout, stderr, focus);
    envelope.stdout.set_excerpt(excerpts.0, stored);
    envelope.stderr.set_excerpt(excerpts.1, stored);
    envelope.budget_bytes = budget.bytes().map(|bytes| bytes as u64);
}
