//! A stream's text beside all that it withheld.

use std::io::{self, Read};

use ttyward_envelope::{RawGap, Risk};
use ttyward_redact::Redactor;
use ttyward_view::{Kept, Options, Removed};

use crate::{Pipeline, PipelineConfig, Revealed, Rules};

/// How much of the text is kept.
const RETAIN: usize = 32 << 20;

/// A stream's text, and what a view withheld from it.
///
/// The withheld text is inert and masked, but it is what someone wanted a person not to see. It is
/// for an operator, or for a caller that holds the raw bytes already.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inspection {
    /// The cleaned text, up to 32 MiB.
    pub text: Kept,
    /// What was withheld.
    pub revealed: Revealed,
    /// What was removed or replaced.
    pub removed: Removed,
    /// What was suspect.
    pub risk: Risk,
    /// How many bytes were read.
    pub bytes: u64,
}

impl Inspection {
    /// Reads `input` to its end, in the readable or the screen view.
    pub fn of(mut input: impl Read, options: &Options, redactor: &Redactor) -> io::Result<Self> {
        let mut config = PipelineConfig::new(options.clone(), Rules::masking(redactor.clone()));
        config.reveal = true;
        config.retain = Some(RETAIN);
        let mut pipeline = Pipeline::new(config);
        crate::input::each_piece(&mut input, |piece| pipeline.feed(piece, &mut |_| {}))?;
        let summary = pipeline.finish(&mut |_| {});
        Ok(Self {
            text: summary.kept,
            revealed: summary.revealed,
            removed: summary.record.removed,
            risk: (&summary.view_findings).into(),
            bytes: summary.record.observed_bytes,
        })
    }

    /// Reads the `tail` of a stream that was retained after `gap`, from where it can be parsed and
    /// in the state that it was in. Spans are offsets into the whole stream.
    pub fn of_tail(
        tail: &[u8],
        gap: RawGap,
        options: &Options,
        redactor: &Redactor,
    ) -> io::Result<Self> {
        let state: &[u8] = if gap.tail_concealed { b"\x1b[8m" } else { b"" };
        let tail = tail.get(gap.tail_unparsed_bytes as usize..).unwrap_or_default();
        let mut inspection = Self::of(state.chain(tail), options, redactor)?;
        let start = gap.offset + gap.bytes + gap.tail_unparsed_bytes;
        let in_stream = |offset: u64| (start + offset).saturating_sub(state.len() as u64);
        for item in &mut inspection.revealed.items {
            item.span.start = in_stream(item.span.start);
            item.span.end = in_stream(item.span.end);
        }
        Ok(inspection)
    }
}
