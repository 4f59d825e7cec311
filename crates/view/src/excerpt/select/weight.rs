//! What each line is worth to a reader who looks for the cause of a failure.
//!
//! A line has the greatest of three weights:
//!
//! - **Its own**, from its form. That falls each time a line like it recurs.
//! - **Its neighbours'.** About half of a line's own weight passes to the lines after it, and fades
//!   slowly through a body of indented lines, calls and diffs. Less passes to those before it. So the
//!   name of a failure outweighs the body of any other.
//! - **Its place's.** The last lines have some, and the first a little.

use rustc_hash::FxHashMap;

use super::Baseline;
use super::form::Form;
use super::line::Line;
use super::shape::Shape;

/// A line that weighs less is near nothing of note. It only fills a budget that has room to spare.
pub(super) const NOTABLE: f32 = 3.0;
/// So many failures of one kind are named before any gets a body. More are a flood.
const MAX_NAMED: f32 = 200.0;

// The share of a line's weight that passes to its neighbours.
const SHARE_AFTER: f32 = 0.55;
/// What follows the end of a step is another step.
const SHARE_AFTER_EXIT: f32 = 0.15;
const SHARE_BEFORE: f32 = 0.4;
const SHARE_BEFORE_EXIT: f32 = 0.45;

// What is left of that after one more line.
const FADE_IN_TRACEBACK: f32 = 0.975;
const FADE_IN_BODY: f32 = 0.96;
const FADE_IN_OTHER_TEXT: f32 = 0.8;
const FADE_IN_ROUTINE: f32 = 0.1;
const FADE_BACK: f32 = 0.7;
const FADE_BACK_IN_TRACEBACK: f32 = 0.92;
const FADE_BACK_FROM_EXIT: f32 = 0.95;

/// How often each line's likes have come before it.
#[derive(Clone, Default)]
pub(super) struct Recurrence {
    templates: FxHashMap<u64, u32>,
    families: FxHashMap<u64, u32>,
    /// How many families each form has had.
    forms: FxHashMap<Form, u32>,
}

/// A line's own weight, and how much of it passes to its neighbours.
#[derive(Clone, Copy, Default)]
pub(super) struct Own {
    pub(super) weight: f32,
    spread: f32,
}

impl Recurrence {
    /// Counts the line, and weighs it.
    pub(super) fn weigh(&mut self, line: &Line<'_>) -> Own {
        let full = line.form.weight();
        if full == 0.0 {
            return Own::default();
        }
        let before = |count: &mut u32| std::mem::replace(count, count.saturating_add(1)) as f32;
        let template = before(self.templates.entry(line.likeness.template).or_default());
        let family = before(self.families.entry(line.likeness.family).or_default());
        // A flood of one family must not take weight from the first line of another.
        let families_of_form = self.forms.entry(line.form).or_default();
        *families_of_form += u32::from(family == 0.0);
        let form = families_of_form.saturating_sub(1) as f32;
        if line.form == Form::Failure {
            let named = 0.65 + 0.35 * halved(family, 8.0);
            let weight = full * named * halved((family - MAX_NAMED).max(0.0), 50.0);
            return Own { weight, spread: full * halved(family, 6.0) };
        }
        let by_form = match line.form {
            Form::DiffHeader => return Own { weight: full, spread: 0.0 },
            Form::Error | Form::Exit | Form::FailedTotal => halved(form, 400.0),
            _ => halved(form, 40.0),
        };
        let weight = full * halved(template, 2.5) * halved(family, 12.0) * by_form;
        let is_quiet = matches!(line.form, Form::Total | Form::Warning);
        Own { weight, spread: if is_quiet { weight / 3.0 } else { weight } }
    }

    pub(super) fn len(&self) -> usize {
        self.templates.len() + self.families.len()
    }
}

/// A factor that is 1 at first, and a half once `count` has reached `at`.
pub(super) fn halved(count: f32, at: f32) -> f32 {
    at / (at + count)
}

/// The weight of each line by its form, its likes and how near it is to the end of a failed step.
pub(super) fn own(lines: &[Line<'_>], baseline: Option<&Baseline>) -> Vec<Own> {
    let mut recurrence = Recurrence::default();
    let mut own = Vec::from_iter(lines.iter().map(|line| {
        match (baseline.is_some_and(|baseline| baseline.has(line)), line.form) {
            // A run can exit with 0 and still have failed, so these never lose all.
            (true, Form::Failure | Form::Exit | Form::FailedTotal) => {
                recurrence.weigh(line).times(0.5)
            }
            (true, _) => Own { weight: line.form.weight() / 40.0, spread: 0.0 },
            (false, _) => recurrence.weigh(line),
        }
    }));
    let has_failed = lines.iter().any(|line| matches!(line.form, Form::Exit | Form::FailedTotal));
    let mut step_end = lines.last().map_or(0, |line| line.start.line_no);
    for (line, own) in lines.iter().zip(&mut own).rev() {
        if line.form == Form::Exit {
            step_end = line.start.line_no;
        }
        let nearness = halved((step_end - line.start.line_no) as f32, 300.0);
        let least = match line.form {
            Form::Failure => 0.9,
            Form::Suspect | Form::Total | Form::Warning if has_failed => 0.25,
            _ => 0.65,
        };
        *own = own.times(least + (1.0 - least) * nearness);
    }
    own
}

impl Own {
    fn times(self, factor: f32) -> Self {
        Self { weight: self.weight * factor, spread: self.spread * factor }
    }
}

/// The weight that each line has from its neighbours.
pub(super) fn from_neighbours(lines: &[Line<'_>], own: &[Own]) -> Vec<f32> {
    let mut weights = vec![0.0; lines.len()];
    let mut carried: f32 = 0.0;
    for (at, line) in lines.iter().enumerate() {
        let is_parted = at > 0 && !lines[at - 1].touches(line);
        carried *= match line.form {
            _ if is_parted => 0.0,
            Form::Pass | Form::Start | Form::Progress => FADE_IN_ROUTINE,
            Form::Blank | Form::Call => FADE_IN_TRACEBACK,
            _ if line.continues() || line.form.is_grave() => FADE_IN_BODY,
            _ => FADE_IN_OTHER_TEXT,
        };
        weights[at] = carried;
        let share = if line.form == Form::Exit { SHARE_AFTER_EXIT } else { SHARE_AFTER };
        carried = carried.max(own[at].spread * share);
    }
    let mut near: f32 = 0.0;
    let mut before_exit: f32 = 0.0;
    for (at, line) in lines.iter().enumerate().rev() {
        if lines.get(at + 1).is_some_and(|next| !line.touches(next)) {
            near = 0.0;
            before_exit = 0.0;
        }
        let share = if matches!(line.form, Form::Pass | Form::Progress) { 0.3 } else { 1.0 };
        weights[at] = weights[at].max(near.max(before_exit) * share);
        near *= if line.form == Form::Call { FADE_BACK_IN_TRACEBACK } else { FADE_BACK };
        before_exit *= FADE_BACK_FROM_EXIT;
        near = near.max(own[at].spread * SHARE_BEFORE);
        if matches!(line.form, Form::Exit | Form::FailedTotal) {
            before_exit = before_exit.max(own[at].spread * SHARE_BEFORE_EXIT);
        }
    }
    weights
}

/// The weight that a line has for being near an end of `lines`.
fn of_place(lines: &[Line<'_>], at: usize) -> f32 {
    let (first, line, last) = (&lines[0], &lines[at], &lines[lines.len() - 1]);
    let from_start = (line.start.offset - first.start.offset) as f32;
    let to_end = (last.start.offset - line.start.offset) as f32;
    // A long line counts as several.
    let head =
        14.0 * 0.6_f32.powf((at as f32).max(from_start / 150.0)) + halved(from_start, 1000.0);
    let lines_to_end = ((lines.len() - 1 - at) as f32).max(to_end / 150.0);
    let tail = 30.0 * 0.8_f32.powf(lines_to_end) + 1.5 * halved(to_end, 1500.0);
    head.max(tail) * if line.form.is_routine() { 0.5 } else { 1.0 }
}

/// The weight of each line, all things considered.
pub(super) fn combined(
    lines: &[Line<'_>],
    own: &[Own],
    nearness: &[f32],
    baseline: Option<&Baseline>,
    shape: Shape,
) -> Vec<f32> {
    let map = shape.map(lines);
    let weigh = |(at, line): (usize, &Line<'_>)| {
        let (near, place) = (nearness[at], of_place(lines, at));
        let (near, place) = match baseline.map(|baseline| baseline.has(line)) {
            Some(true) => (near / 2.0, place / 4.0),
            // What only this run printed is of interest in any form.
            Some(false) if !line.form.is_routine() => (near + 2.0 * NOTABLE, place),
            _ => (near, place),
        };
        match &map {
            Some(map) if shape == Shape::Diff => map[at],
            Some(map) => map[at].max(own[at].weight).max(place),
            // Source code is full of the words of errors.
            None if shape == Shape::Code && !line.form.is_grave() && near < 4.0 * NOTABLE => place,
            None => own[at].weight.max(near).max(place),
        }
    };
    lines.iter().enumerate().map(weigh).collect()
}
