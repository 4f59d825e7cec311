//! Finds and edits the parts of a JSON text in place, so that all else stays byte for byte.

use std::ops::Range;

use serde::de::IgnoredAny;

/// The most members or items of one container that are listed.
const MAX_CHILDREN: usize = 1 << 16;

/// A member of an object, or an item of an array, whose key is then empty.
pub(crate) struct Child {
    pub(crate) key: String,
    start: usize,
    pub(crate) value: Range<usize>,
}

/// An object or an array.
pub(crate) struct Container {
    span: Range<usize>,
    pub(crate) children: Vec<Child>,
}

impl Container {
    /// The object that is all of `text`.
    pub(crate) fn root(text: &str) -> Result<Option<Self>, serde_json::Error> {
        serde_json::from_str::<IgnoredAny>(text)?;
        Ok(Self::at(text, skip_space(text, 0), '{'))
    }

    /// The container at `start` of a valid text, if it opens with `open`.
    pub(crate) fn at(text: &str, start: usize, open: char) -> Option<Self> {
        text.get(start..)?.strip_prefix(open)?;
        let (mut at, mut children) = (skip_space(text, start + 1), Vec::new());
        while !text.get(at..)?.starts_with(['}', ']']) {
            if children.len() == MAX_CHILDREN {
                return None;
            }
            let (mut key, mut value) = (String::new(), value_at(text, at)?);
            if open == '{' {
                key = serde_json::from_str(&text[value.clone()]).unwrap_or_default();
                value = value_at(text, skip_space(text, skip_space(text, value.end) + 1))?;
            }
            let end = skip_space(text, value.end);
            children.push(Child { key, start: at, value });
            at = skip_space(text, end + usize::from(text.get(end..)?.starts_with(',')));
        }
        Some(Self { span: start..at + 1, children })
    }

    pub(crate) fn start(&self) -> usize {
        self.span.start
    }

    /// The index of a member. Of two with one key, parsers take the last.
    pub(crate) fn find(&self, key: &str) -> Option<usize> {
        self.children.iter().rposition(|child| child.key == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<Range<usize>> {
        self.find(key).map(|index| self.children[index].value.clone())
    }

    /// Adds a last child on a line of its own.
    pub(crate) fn append(&self, text: &mut String, child: &str) {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let indent = |at: usize| -> String {
            let line = text[..at].rsplit('\n').next().unwrap_or_default();
            newline.chars().chain(line.chars().take_while(|c| matches!(c, ' ' | '\t'))).collect()
        };
        let (place, added) = match self.children.last() {
            Some(last) => {
                (last.value.end..last.value.end, format!(",{}{child}", indent(last.start)))
            }
            None => (self.inside(), format!("{0}  {child}{0}", indent(self.span.start))),
        };
        text.replace_range(place, &added);
    }

    /// Removes a child, and with it exactly what `append` added.
    pub(crate) fn remove(&self, text: &mut String, index: usize) {
        let child = &self.children[index];
        let place = match (self.children[..index].last(), self.children.get(index + 1)) {
            (Some(before), _) => before.value.end..child.value.end,
            (None, Some(after)) => child.start..after.start,
            (None, None) => self.inside(),
        };
        text.replace_range(place, "");
    }

    fn inside(&self) -> Range<usize> {
        self.span.start + 1..self.span.end - 1
    }
}

fn skip_space(text: &str, at: usize) -> usize {
    text.len() - text.get(at..).unwrap_or_default().trim_ascii_start().len()
}

fn value_at(text: &str, at: usize) -> Option<Range<usize>> {
    let mut values = serde_json::Deserializer::from_str(text.get(at..)?).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(at..at + values.byte_offset())
}
