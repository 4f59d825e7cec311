//! Finds and edits the parts of a JSON text in place, so that all else stays byte for byte.

use std::ops::Range;

use ttyward::JsonError;
use ttyward::json::{self, Child};

/// The most members or items of one container that are listed.
const MAX_CHILDREN: usize = 1 << 16;

/// An object or an array.
pub(super) struct Container {
    span: Range<usize>,
    pub(super) children: Vec<Child>,
}

impl Container {
    /// The object that is all of `text`.
    pub(super) fn root(text: &str) -> Result<Option<Self>, JsonError> {
        json::check(text)?;
        Ok(Self::at(text, text.len() - text.trim_ascii_start().len(), '{'))
    }

    /// The container at `start` of a valid text, if it opens with `open`.
    pub(super) fn at(text: &str, start: usize, open: char) -> Option<Self> {
        let rest = text.get(start..).filter(|rest| rest.starts_with(open))?;
        let mut children = Vec::from_iter(json::children(rest).take(MAX_CHILDREN + 1));
        for child in &mut children {
            child.key = start + child.key.start..start + child.key.end;
            child.value = start + child.value.start..start + child.value.end;
        }
        let after = children.last().map_or(start + 1, |last| last.value.end);
        let end = text.len() - text[after..].trim_ascii_start().len() + 1;
        (children.len() <= MAX_CHILDREN).then_some(Self { span: start..end, children })
    }

    pub(super) fn start(&self) -> usize {
        self.span.start
    }

    /// The index of a member. Of two with one key, parsers take the last.
    pub(super) fn find(&self, text: &str, key: &str) -> Option<usize> {
        self.children.iter().rposition(|child| child.is_named(text, key))
    }

    pub(super) fn get(&self, text: &str, key: &str) -> Option<Range<usize>> {
        self.find(text, key).map(|index| self.children[index].value.clone())
    }

    /// Adds a last child on a line of its own.
    pub(super) fn append(&self, text: &mut String, child: &str) {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let indent = |at: usize| -> String {
            let line = text[..at].rsplit('\n').next().unwrap_or_default();
            newline.chars().chain(line.chars().take_while(|c| matches!(c, ' ' | '\t'))).collect()
        };
        let (place, added) = match self.children.last() {
            Some(last) => {
                (last.value.end..last.value.end, format!(",{}{child}", indent(last.key.start)))
            }
            None => (self.inside(), format!("{0}  {child}{0}", indent(self.span.start))),
        };
        text.replace_range(place, &added);
    }

    /// Removes a child, and with it exactly what `append` added.
    pub(super) fn remove(&self, text: &mut String, index: usize) {
        let child = &self.children[index];
        let place = match (self.children[..index].last(), self.children.get(index + 1)) {
            (Some(before), _) => before.value.end..child.value.end,
            (None, Some(after)) => child.key.start..after.key.start,
            (None, None) => self.inside(),
        };
        text.replace_range(place, "");
    }

    fn inside(&self) -> Range<usize> {
        self.span.start + 1..self.span.end - 1
    }
}
