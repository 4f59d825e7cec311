//! Finds the stretches of a log that a brief excerpt replaces by a count.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::Baseline;
use super::form::Form;
use super::line::Line;
use super::prefix::regex;
use super::shape::{FLOOD, Shape};
use crate::Folded;

/// A fold must save about as much as its marker costs, and as much again.
const MIN_BYTES: u64 = 80;
/// How many of a flood of diagnostics stay.
const KEPT_OF_FLOOD: usize = 3;
/// How many messages of a failed test stay, however like another's they are.
const KEPT_OF_FAILURE: usize = 6;
/// How many lines stay at each end of a long listing or traceback.
const KEPT_AT_EDGE: usize = 2;
/// How many of the last lines stay, though a passing run had their like.
const KEPT_AT_END: usize = 8;
/// A line that is neither a diagnostic nor routine is a repeat once it has come this often.
const MANY: usize = 6;
/// A line with this much weight from its neighbours belongs to a failure.
const IN_FAILURE: f32 = 12.0;

/// Whole lines to leave out.
#[derive(Clone, Debug)]
pub(crate) struct Fold {
    pub(crate) bytes: Range<u64>,
    pub(crate) kind: Folded,
    /// How many of its lines are of that kind. The others belong to those, or are of a lesser kind.
    pub(crate) count: u64,
}

/// For each line, why it may be folded.
pub(super) struct Folding<'a> {
    lines: &'a [Line<'a>],
    kinds: Vec<Option<Folded>>,
    /// It is folded only because the line before it is.
    is_attached: Vec<bool>,
}

impl<'a> Folding<'a> {
    /// `nearness` is the weight that each line has from its neighbours.
    pub(super) fn new(
        lines: &'a [Line<'a>],
        shape: Shape,
        nearness: &[f32],
        baseline: Option<&Baseline>,
    ) -> Self {
        let mut folding =
            Self { lines, kinds: vec![None; lines.len()], is_attached: vec![false; lines.len()] };
        if shape == Shape::Log {
            folding.routine();
            folding.repeats(nearness);
            folding.preambles(nearness);
            folding.listings(nearness);
        }
        if matches!(shape, Shape::Log | Shape::Unknown) {
            folding.echoes();
            let is_log = shape == Shape::Log || lines.iter().any(|line| line.form.is_grave());
            if let Some(baseline) = baseline.filter(|_| is_log) {
                folding.also_passed(baseline, nearness);
            }
        }
        folding
    }

    fn routine(&mut self) {
        static TIMED: LazyLock<Regex> = LazyLock::new(|| regex(r"\d ?m?s\b|\(cached\)"));
        // With no total and no times, lines that say "ok" may be a checklist, or grep's choice.
        let is_run_of_tests = self.lines.iter().any(|line| match line.form {
            Form::Total | Form::FailedTotal | Form::Failure | Form::Exit => true,
            Form::Pass => TIMED.is_match(line.text.as_bytes()),
            _ => line.text.starts_with("1.."),
        });
        for at in 0..self.lines.len() {
            // The step that was under way says where an error belongs.
            let precedes_error = self
                .lines
                .get(at + 1)
                .is_some_and(|next| next.form.is_grave() && next.form != Form::Failure);
            match self.lines[at].form {
                Form::Pass if is_run_of_tests => {
                    self.fold_with_body(at, Folded::Passing);
                    self.attach_suite(at);
                }
                Form::Start if self.has_result(at) => self.kinds[at] = Some(Folded::Progress),
                Form::Progress if !precedes_error => self.kinds[at] = Some(Folded::Progress),
                _ => {}
            }
        }
    }

    /// Whether more is heard of a test that started. Otherwise it may be the one that crashed or hung.
    fn has_result(&self, start: usize) -> bool {
        let name = self.lines[start].text.split_whitespace().last().unwrap_or_default();
        let next = self.lines.get(start + 1);
        next.is_some_and(|next| next.form.is_routine() || next.text.contains(name))
    }

    /// Folds the headings over a passing test with it: each is less indented, or a comment of TAP's.
    fn attach_suite(&mut self, pass: usize) {
        if pass == 0 || self.lines[pass - 1].form != Form::Plain {
            return;
        }
        // The heading may be all that names a failure further down.
        let next = self.lines[pass..].iter().find(|line| !line.form.is_routine());
        if next.is_some_and(|next| next.form == Form::Failure) {
            return;
        }
        let mut indent = self.lines[pass].indent;
        for at in (0..pass).rev() {
            let line = &self.lines[at];
            let is_heading =
                line.indent > 0 && line.indent < indent || line.first == b'#' && at + 1 == pass;
            if line.form != Form::Plain || !is_heading || self.kinds[at].is_some() {
                return;
            }
            self.kinds[at] = Some(Folded::Passing);
            self.is_attached[at] = true;
            indent = line.indent;
        }
    }

    fn repeats(&mut self, nearness: &[f32]) {
        // Among very many diagnostics, a few of one template already bury the others.
        let is_diagnostic = |line: &&Line<'_>| matches!(line.form, Form::Error | Form::Warning);
        let is_deluge = self.lines.iter().filter(is_diagnostic).count() > 5 * FLOOD;
        let (flood, kept) = if is_deluge { (3, 1) } else { (FLOOD, KEPT_OF_FLOOD) };
        let has_failures = self.lines.iter().any(|line| line.form == Form::Failure);
        let key = |line: &Line<'_>| match line.form {
            Form::Plain if line.is_sentence => Some(line.likeness.numberless),
            Form::Error if !is_deluge => Some(line.likeness.same),
            // These are then the messages of failed tests.
            Form::Located if has_failures => Some(line.likeness.same),
            Form::Error | Form::Logged | Form::Warning | Form::Located => {
                Some(line.likeness.template)
            }
            Form::Suspect | Form::Total => Some(line.likeness.template),
            _ => None,
        };
        let mut totals: FxHashMap<u64, usize> = FxHashMap::default();
        for key in self.lines.iter().filter_map(key) {
            *totals.entry(key).or_default() += 1;
        }
        let mut so_far: FxHashMap<u64, usize> = FxHashMap::default();
        let mut messages_to_keep = 0;
        for (at, line) in self.lines.iter().enumerate() {
            match line.form {
                Form::Failure => messages_to_keep = KEPT_OF_FAILURE,
                Form::Pass | Form::Start | Form::Progress | Form::FailedTotal => {
                    messages_to_keep = 0
                }
                _ => {}
            }
            let Some(key) = key(line).filter(|_| line.start.starts_line) else { continue };
            let count = so_far.entry(key).or_default();
            *count += 1;
            if line.form != Form::Plain && messages_to_keep > 0 {
                messages_to_keep -= 1;
                continue;
            }
            let is_repeat = match line.form {
                Form::Plain => totals[&key] >= MANY && *count > 1 && nearness[at] < IN_FAILURE,
                Form::Total => totals[&key] > FLOOD && *count < totals[&key],
                _ => totals[&key] > flood && *count > kept,
            };
            if is_repeat && self.kinds[at].is_none() {
                self.fold_with_body(at, Folded::Repeats);
                self.attach_heading(at);
            }
        }
    }

    /// A line such as `running 5 tests`, which again and again comes just before routine ones.
    fn preambles(&mut self, nearness: &[f32]) {
        let pairs = self.lines.iter().zip(&self.lines[1..]).enumerate();
        let mut by_template: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (at, (line, next)) in pairs {
            let is_plain = line.form == Form::Plain && line.first.is_ascii_alphabetic();
            if is_plain && line.indent == 0 && next.form.is_routine() && nearness[at] < IN_FAILURE {
                by_template.entry(line.likeness.template).or_default().push(at);
            }
        }
        for at in by_template.into_values().filter(|alike| alike.len() >= MANY).flatten() {
            self.fold(at..at + 1, Folded::Progress);
        }
    }

    /// Source code that leads up to a failure, calls that an earlier traceback gave, and long lists
    /// among progress.
    fn listings(&mut self, nearness: &[f32]) {
        let lines = self.lines;
        let last_routine = lines.iter().rposition(|line| line.form.is_routine()).unwrap_or(0);
        let is_mostly_routine = self.kinds.iter().flatten().count() * 3 > lines.len() * 2;
        let is_listed = |line: &Line<'_>| {
            line.form == Form::Blank
                || line.indent > 0 && matches!(line.form, Form::Plain | Form::Suspect)
        };
        for run in runs(lines, is_listed) {
            // A pointer stands in the margin of indented code, and so has several blanks after it.
            let is_pointer = |next: &Line<'_>| next.first == b'>' && next.text.contains(">   ");
            let leads_to_pointer = lines.get(run.end).is_some_and(is_pointer)
                && lines[run.clone()].iter().any(|line| line.is_code);
            let is_among_progress = is_mostly_routine
                && run.end <= last_routine
                && run.len() > FLOOD
                && nearness[run.start] < IN_FAILURE
                && lines[run.clone()]
                    .iter()
                    .all(|line| line.indent == lines[run.start].indent && !line.is_code);
            if leads_to_pointer {
                self.fold(run.start..run.end - 1, Folded::Listing);
            } else if is_among_progress {
                self.fold(run.start + KEPT_AT_EDGE..run.end, Folded::Listing);
            }
        }
        // For each call, the traceback that first had it, and how often that one did.
        let mut calls: FxHashMap<u64, (usize, usize)> = FxHashMap::default();
        for run in runs(lines, |line| line.form == Form::Call) {
            for at in run.clone() {
                let (first, times) = calls.entry(lines[at].likeness.same).or_insert((run.start, 0));
                *times += 1;
                let is_repeat = *first != run.start || *times > MANY;
                if is_repeat && at >= run.start + KEPT_AT_EDGE && at + KEPT_AT_EDGE < run.end {
                    self.fold(at..at + 1, Folded::Repeats);
                }
            }
        }
    }

    /// One sentence many times over. The first stays, so nothing is lost.
    fn echoes(&mut self) {
        let mut start = 0;
        for echo in self.lines.chunk_by(|one, next| one.text == next.text) {
            let is_message = echo[0].is_sentence || echo[0].form == Form::Warning;
            if echo.len() >= MANY && echo[0].indent == 0 && is_message {
                self.fold(start + 1..start + echo.len(), Folded::Repeats);
            }
            start += echo.len();
        }
    }

    fn also_passed(&mut self, baseline: &Baseline, nearness: &[f32]) {
        // A failure may be no more than another number, and is then most likely near the end.
        let before_end = self.lines.len().saturating_sub(KEPT_AT_END);
        for (at, line) in self.lines[..before_end].iter().enumerate() {
            let stays =
                line.form.is_grave() || line.form == Form::Total || nearness[at] >= IN_FAILURE;
            if !stays && line.form != Form::Blank && baseline.has(line) {
                self.fold(at..at + 1, Folded::Known);
            }
        }
    }

    fn fold(&mut self, lines: Range<usize>, kind: Folded) {
        for at in lines {
            self.kinds[at].get_or_insert(kind);
        }
    }

    /// Folds a line, and the ones under it that say nothing on their own.
    fn fold_with_body(&mut self, at: usize, kind: Folded) {
        let head = &self.lines[at];
        self.kinds[at] = Some(kind);
        // What a passing test printed is not ours to judge, but a block between `---` and `...` is TAP's.
        let opens_block = self.lines.get(at + 1).is_some_and(|next| next.text.trim() == "---");
        if kind == Folded::Passing && !opens_block || head.form == Form::Plain {
            return;
        }
        for (at, line) in self.lines.iter().enumerate().skip(at + 1) {
            let is_body = match line.form {
                Form::Call | Form::Detail => kind == Folded::Repeats || line.indent > head.indent,
                Form::Plain | Form::Suspect => line.indent > head.indent || !line.start.starts_line,
                _ => false,
            };
            if !is_body {
                return;
            }
            self.kinds[at] = Some(kind);
            self.is_attached[at] = true;
        }
    }

    /// Folds a line such as `a.c: In function 'f':` with the repeat that it introduces.
    fn attach_heading(&mut self, repeat: usize) {
        let Some(at) = repeat.checked_sub(1).filter(|&at| self.kinds[at].is_none()) else { return };
        if self.lines[at].form == Form::Plain && self.lines[at].text.ends_with(":\n") {
            self.kinds[at] = Some(Folded::Repeats);
            self.is_attached[at] = true;
        }
    }

    /// The folds that are worth a marker. None holds a line that `stays`, or the last line.
    pub(super) fn finish(mut self, stays: impl Fn(&Line<'_>) -> bool) -> Vec<Fold> {
        let lines = self.lines;
        let last = lines.iter().rposition(|line| line.form != Form::Blank);
        for (at, line) in lines.iter().enumerate() {
            if stays(line) || Some(at) == last {
                self.kinds[at] = None;
            }
        }
        let mut folds = Vec::new();
        let mut start = 0;
        while start < lines.len() {
            let mut end = start;
            if lines[start].start.starts_line && self.kinds[start].is_some() {
                for at in start..lines.len() {
                    let is_parted = at > start && !lines[at - 1].touches(&lines[at]);
                    if is_parted || self.kinds[at].is_none() && lines[at].form != Form::Blank {
                        break;
                    }
                    if lines[at].text.ends_with('\n') {
                        end = at + 1;
                    }
                }
                folds.extend(self.fold_of(start..end));
            }
            start = end.max(start + 1);
        }
        folds
    }

    fn fold_of(&self, lines: Range<usize>) -> Option<Fold> {
        let last = self.lines[lines.clone()].last()?;
        let bytes = self.lines[lines.start].start.offset..last.span().end;
        let count = |kind| {
            let is_counted = |&at: &usize| {
                self.kinds[at] == Some(kind)
                    && !self.is_attached[at]
                    && self.lines[at].start.starts_line
            };
            (kind, lines.clone().filter(is_counted).count() as u64)
        };
        let (kind, count) = Folded::ALL.into_iter().map(count).find(|(_, count)| *count > 0)?;
        (lines.len() > 1 && bytes.end - bytes.start >= MIN_BYTES).then_some(Fold {
            bytes,
            kind,
            count,
        })
    }
}

/// `folds`, with each that touches the one before it made part of that.
pub(super) fn joined(folds: impl Iterator<Item = Fold>) -> Vec<Fold> {
    let mut joined: Vec<Fold> = Vec::new();
    for fold in folds {
        match joined.last_mut() {
            Some(last) if last.bytes.end == fold.bytes.start => {
                last.bytes.end = fold.bytes.end;
                last.count += if last.kind == fold.kind { fold.count } else { 0 };
            }
            _ => joined.push(fold),
        }
    }
    joined
}

/// Each longest stretch of lines of which `holds`.
pub(super) fn runs(lines: &[Line<'_>], holds: impl Fn(&Line<'_>) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in lines.iter().enumerate().filter(|(_, line)| holds(line)) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
