//! Fills a budget with lines, the weightiest first.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::form::Form;
use super::likeness::{Again, Said};
use super::line::Line;
use super::weight::{NOTABLE, halved};

/// A line that is no longer pays nothing for its length.
const ORDINARY_LEN: usize = 140;
/// A shorter line that was already given, such as a brace, is still worth giving again.
const SHORTEST_REPEAT: usize = 16;

/// The lines that have been taken, and the room that is left.
pub(super) struct Filling<'a> {
    lines: &'a [Line<'a>],
    /// The place of the whole text.
    whole: Range<u64>,
    marker_size: usize,
    is_taken: Vec<bool>,
    /// A head or a tail that is given whatever its lines weigh.
    ends: Vec<Range<u64>>,
    pub(super) room: usize,
}

impl<'a> Filling<'a> {
    /// `room` is what is left after one marker.
    pub(super) fn new(
        lines: &'a [Line<'a>],
        whole: Range<u64>,
        room: usize,
        marker_size: usize,
    ) -> Self {
        Self {
            lines,
            whole,
            marker_size,
            is_taken: vec![false; lines.len()],
            ends: Vec::new(),
            room,
        }
    }

    /// Takes a head or a tail, which may reach past the lines that were read.
    pub(super) fn take_end(&mut self, bytes: &Range<u64>) {
        let first = self.lines.partition_point(|line| line.start.offset < bytes.start);
        let end = self.lines.partition_point(|line| line.span().end <= bytes.end);
        let mut order = Vec::from_iter(first..end);
        if bytes.start > self.whole.start {
            order.reverse();
        }
        // From the end of the text inwards, so that no line pays for a marker.
        let mut unread = (bytes.end - bytes.start) as usize;
        for at in order {
            if self.neighbours(at) == 0 || !self.take(at) {
                break;
            }
            unread -= self.lines[at].text.len();
        }
        self.room = self.room.saturating_sub(unread);
        self.ends.push(bytes.clone());
    }

    /// Takes lines by weight, down to `least`. One that says what another has said waits longer.
    pub(super) fn take_by_weight(&mut self, weights: &[f32], least: f32) {
        // The bits of positive floats are in the same order as their values.
        let entry = |at: usize, weight: f32, has_waited: bool| (weight.to_bits(), at, has_waited);
        let mut queue = BinaryHeap::new();
        for (at, line) in self.lines.iter().enumerate().filter(|(at, _)| weights[*at] > least) {
            let excess = line.text.len().saturating_sub(ORDINARY_LEN) as f32;
            queue.push(entry(at, weights[at] * halved(excess, 700.0), false));
        }
        let mut said = Said::default();
        while let Some((bits, at, has_waited)) = queue.pop() {
            let (line, weight) = (&self.lines[at], f32::from_bits(bits));
            // Lines that only fill the room are better unbroken.
            let may_wait = !has_waited
                && weights[at] > NOTABLE
                && line.form != Form::Blank
                && line.text.len() >= SHORTEST_REPEAT;
            if let Some(again) = said.again(&line.likeness).filter(|_| may_wait) {
                // A test's name stands once in a summary, and once more over its message.
                let share = if again == Again::SameTest { 0.5 } else { 0.2 };
                queue.push(entry(at, weight * share, true));
            } else if (self.neighbours(at) > 0 || self.is_worth_a_gap(at, weights[at]))
                && self.take(at)
            {
                said.add(&line.likeness);
            }
        }
        for at in 0..self.lines.len() {
            if self.neighbours(at) == 2 && self.lines[at].text.len() <= self.marker_size {
                self.take(at);
            }
        }
    }

    fn is_worth_a_gap(&self, at: usize, weight: f32) -> bool {
        self.lines[at].form != Form::Blank && weight > NOTABLE / 2.0
    }

    /// On how many sides a line touches one that is taken, or an end of the text.
    fn neighbours(&self, at: usize) -> usize {
        let line = &self.lines[at];
        let before = line.start.offset == self.whole.start
            || at > 0 && self.is_taken[at - 1] && self.lines[at - 1].touches(line);
        let after = line.span().end == self.whole.end
            || self.is_taken.get(at + 1) == Some(&true) && line.touches(&self.lines[at + 1]);
        usize::from(before) + usize::from(after)
    }

    /// A line on its own parts a gap in two, and one between two others closes a gap.
    fn take(&mut self, at: usize) -> bool {
        let freed = self.marker_size * self.neighbours(at);
        let cost = self.lines[at].text.len() + self.marker_size;
        let left = (self.room + freed).checked_sub(cost).filter(|_| !self.is_taken[at]);
        if let Some(left) = left {
            self.room = left;
            self.is_taken[at] = true;
        }
        left.is_some()
    }

    /// The places of the lines that were taken, in order, with neighbours joined.
    pub(super) fn ranges(&self) -> Vec<Range<u64>> {
        let taken = self.lines.iter().zip(&self.is_taken).filter(|(_, is_taken)| **is_taken);
        let mut spans = Vec::from_iter(taken.map(|(line, _)| line.span()));
        spans.extend(self.ends.iter().filter(|end| !end.is_empty()).cloned());
        spans.sort_by_key(|span| span.start);
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for span in spans {
            match ranges.last_mut() {
                Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
                _ => ranges.push(span),
            }
        }
        ranges
    }
}
