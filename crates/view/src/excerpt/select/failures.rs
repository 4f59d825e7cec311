//! Lists a text's failures, for a page that links to each.

use super::form::Form;
use super::likeness::Said;
use super::{line, sample, weight};
use crate::Kept;

impl Kept {
    /// The number of the line that names each distinct failure, in order. Where no test or crash is
    /// named, they are those of its errors. Of more than `most`, the weightiest are given.
    pub fn failures(&self, most: usize) -> Vec<u64> {
        let sample = sample::sample(self);
        let lines = line::read(&sample, line::MAX_PART);
        let own = weight::own(&lines, None);
        let has = |form: &Form| lines.iter().any(|line| line.form == *form);
        let form = [Form::Failure, Form::Error, Form::Logged, Form::Located].into_iter().find(has);
        let mut named = Vec::from_iter((0..lines.len()).filter(|&at| Some(lines[at].form) == form));
        // Of the lines that name one test, the one with a body under it says the most.
        let has_body = |at: usize| {
            let next = lines[at + 1..].iter().find(|next| next.form != Form::Blank);
            let ends_it = |next: Form| Some(next) == form || next == Form::FailedTotal;
            next.is_some_and(|next| !next.form.is_routine() && !ends_it(next.form))
        };
        named.sort_by_cached_key(|&at| std::cmp::Reverse((has_body(at), at)));
        let mut said = Said::default();
        named.retain(|&at| {
            let is_new = said.again(&lines[at].likeness).is_none();
            said.add(&lines[at].likeness);
            is_new
        });
        named.sort_by(|&one, &other| own[other].weight.total_cmp(&own[one].weight));
        let mut numbers =
            Vec::from_iter(named.iter().take(most).map(|&at| lines[at].start.line_no));
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}
