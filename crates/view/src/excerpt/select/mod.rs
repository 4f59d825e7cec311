//! Chooses among a stream's own lines. It never rewords one, and it marks every gap.
//!
//! Each line gets a [form](form), and from that and its neighbours a [weight](weight). A budget that
//! overflows is [filled](fill) by weight. A brief excerpt also [folds](fold) what is routine, unless
//! the text has the [shape](shape) of data.

mod baseline;
mod binary;
mod failures;
mod fill;
mod first_match;
mod fold;
mod form;
mod likeness;
mod line;
mod prefix;
mod sample;
mod shape;
mod sift;
mod weight;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use self::baseline::Baseline;
use self::fill::Filling;
pub(super) use self::fold::Fold;
use self::fold::Folding;
use self::form::Form;
use self::line::Line;
use self::shape::Shape;
pub(super) use self::sift::Sifter;
use self::weight::NOTABLE;
use super::{Budget, Excerpt, Kept};
use crate::{Finding, Folded, Inert, Stream};

/// A shorter text has nothing worth folding, so its lines are not read.
const SHORTEST_FOLDED: usize = 256;
const SHORTEST_PART: usize = 120;

/// How the lines of an excerpt are chosen.
///
/// By default a text that fits its budget is whole, and one that does not keeps its failures.
///
/// ```
/// use ttyward_view::{Budget, Inert, Kept, Selection};
///
/// let passes: String = (1..=40).map(|n| format!("test case_{n} ... ok\n")).collect();
/// let text = Kept::from(Inert::validate(passes + "40 passed\n")?);
/// let excerpt = Selection::default().brief(true).excerpt(&text, Budget::default(), &[]);
/// assert_eq!(excerpt.text, "⟦omitted: lines 1-40, 40 passing⟧\n40 passed\n");
/// # Ok::<(), ttyward_view::NotInert>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Selection {
    is_brief: bool,
    baseline: Option<Arc<Baseline>>,
    keeps_head: bool,
}

impl Selection {
    /// Sets whether passing tests, progress and repeats become counted markers, even where they fit.
    pub fn brief(self, is_brief: bool) -> Self {
        Self { is_brief, ..self }
    }

    /// Takes weight from the lines that a passing run also printed.
    pub fn against(self, baseline: Baseline) -> Self {
        Self { baseline: Some(Arc::new(baseline)), ..self }
    }

    /// Keeps the lines that a [`LiveHead`](super::LiveHead) has given, unless it is brief.
    pub fn after_live_head(self) -> Self {
        Self { keeps_head: true, ..self }
    }

    /// Whether it folds what fits.
    pub fn is_brief(&self) -> bool {
        self.is_brief
    }

    /// Whether it is brief, and each line of `text` only reports a pass or progress.
    pub fn is_routine(&self, text: &str) -> bool {
        let is_routine = |line: &Line<'_>| matches!(line.form, Form::Pass | Form::Progress);
        let text = Kept::from(Inert(text.to_owned()));
        self.is_brief && line::read(&text, line::MAX_PART).iter().all(is_routine)
    }

    /// One text, within `budget`. No line with a finding above Low is folded.
    pub fn excerpt(&self, text: &Kept, budget: Budget, findings: &[Finding]) -> Excerpt {
        let limit = budget.bytes().unwrap_or(usize::MAX);
        let fits = text.full_size() <= limit;
        if fits && (!self.is_brief || text.full_size() < SHORTEST_FOLDED) {
            return text.without(&[]);
        }
        let serious = findings.iter().filter(|finding| finding.is_serious());
        let flagged = FxHashSet::from_iter(serious.map(|finding| finding.line_no));
        let sample = sample::sample(text);
        // Under a small budget, the start of a long line must still fit.
        let part_len = (limit / 2).clamp(SHORTEST_PART, line::MAX_PART);
        let lines = line::read(&sample, part_len);
        let shape = Shape::of(&lines);
        if fits && matches!(sample, Cow::Owned(_)) && shape != Shape::Binary {
            let folds = sample::stretches(text).flat_map(|stretch| {
                self.read(&line::read(&stretch, part_len), shape, &flagged).folds
            });
            return text.without(&fold::joined(folds));
        }
        let reading = self.read(&lines, shape, &flagged);
        let folded: u64 = reading.folds.iter().map(|fold| fold.bytes.end - fold.bytes.start).sum();
        if text.full_size().saturating_sub(folded as usize) <= limit {
            let excerpt = text.without(&reading.folds);
            if excerpt.text.len() <= limit {
                return excerpt;
            }
        }
        text.assemble_within(limit, &reading.folds, |room, marker_size| {
            self.choose(text, &lines, &reading, room, marker_size)
        })
    }

    /// stdout and stderr, within `budget` together. stderr is sure of two fifths, and what one stream
    /// leaves unused goes to the other.
    pub fn excerpts(&self, text: [&Kept; 2], budget: Budget, findings: &[Finding]) -> [Excerpt; 2] {
        let cut = |stream: Stream, budget| {
            let own = findings.iter().filter(|finding| finding.stream == Some(stream));
            self.excerpt(text[stream as usize], budget, &Vec::from_iter(own.cloned()))
        };
        let Budget::Bytes(total) = budget else {
            return Stream::BOTH.map(|stream| cut(stream, budget));
        };
        // Only a brief excerpt can need less than its text, and still leave room.
        let alone = self.is_brief.then(|| cut(Stream::Stdout, budget));
        let wanted = alone.as_ref().map_or(text[0].full_size(), |excerpt| excerpt.text.len());
        let share = Budget::stderr_share(total, wanted);
        let stderr = cut(Stream::Stderr, Budget::Bytes(share));
        let left = total - stderr.text.len();
        let stdout = alone.filter(|excerpt| excerpt.text.len() <= left);
        [stdout.unwrap_or_else(|| cut(Stream::Stdout, Budget::Bytes(left))), stderr]
    }

    fn read(&self, lines: &[Line<'_>], shape: Shape, flagged: &FxHashSet<u64>) -> Reading {
        let baseline = self.baseline.as_deref();
        let own = weight::own(lines, baseline);
        let nearness = weight::from_neighbours(lines, &own);
        let folds = match shape {
            Shape::Binary if self.is_brief || !self.keeps_head => binary::folds(lines),
            _ if !self.is_brief => Vec::new(),
            _ => Folding::new(lines, shape, &nearness, baseline)
                .finish(|line| flagged.contains(&line.start.line_no)),
        };
        let mut weights = weight::combined(lines, &own, &nearness, baseline, shape);
        for fold in &folds {
            let first = lines.partition_point(|line| line.start.offset < fold.bytes.start);
            let end = lines.partition_point(|line| line.start.offset < fold.bytes.end);
            // Repeats differ in their details, so those beside a failure are worth a little.
            for (weight, near) in weights[first..end].iter_mut().zip(&nearness[first..end]) {
                *weight = if fold.kind == Folded::Repeats && *near > 4.0 * NOTABLE {
                    near / 4.0
                } else {
                    0.0
                };
            }
        }
        Reading { shape, weights, folds }
    }

    /// The places of the text to give in `room` bytes, one marker aside.
    fn choose(
        &self,
        text: &Kept,
        lines: &[Line<'_>],
        reading: &Reading,
        room: usize,
        marker_size: usize,
    ) -> Vec<Range<u64>> {
        let Reading { shape, ref weights, .. } = *reading;
        if shape == Shape::History {
            return vec![text.head(room)];
        }
        let stops_early = shape == Shape::Binary
            || self.is_brief && matches!(shape, Shape::Log | Shape::Minified);
        let has_cause = shape != Shape::Code && lines.iter().any(|line| line.form.is_grave());
        let keeps_ends =
            !stops_early && !has_cause && !matches!(shape, Shape::Diff | Shape::Matches);

        let mut filling = Filling::new(lines, text.span(), room, marker_size);
        if keeps_ends || self.keeps_head && !self.is_brief {
            filling.take_end(&text.head(room / 4));
        }
        if keeps_ends {
            filling.take_end(&text.tail(room / 5 * 2));
        }
        let least = match (stops_early, has_cause) {
            (false, _) => 0.0,
            (true, true) => NOTABLE / 4.0,
            (true, false) => NOTABLE,
        };
        filling.take_by_weight(weights, least);
        let mut ranges = filling.ranges();
        // Past the lines that were weighed, or where no whole line fits, the ends get the rest.
        let has_nothing = ranges.is_empty() && shape != Shape::Binary;
        if has_nothing || !stops_early && filling.room > line::MAX_PART {
            text.lengthen_ends(&mut ranges, filling.room);
        }
        ranges
    }
}

/// What the lines of a text turned out to be.
struct Reading {
    shape: Shape,
    weights: Vec<f32>,
    folds: Vec<Fold>,
}
