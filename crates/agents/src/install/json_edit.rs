//! Finds and edits the parts of a JSON text in place, so that all else stays byte for byte.

use std::ops::{Deref, Range};

use serde_json::Value;
use ttyward::json::{self, Child};
use ttyward::{JsonError, one_line};

use super::{SettingsError, TextFile};

/// The most members or items of one container that are listed.
const MAX_CHILDREN: usize = 1 << 16;
const EMPTY: &str = "{}\n";

/// The text of a JSON object. It reads as if each comment were blanks, and is edited with them kept.
pub(crate) struct JsonText {
    written: String,
    bare: String,
    is_edited: bool,
}

impl Deref for JsonText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.bare
    }
}

impl JsonText {
    /// A file that is missing or blank is an empty object.
    pub(crate) fn of(file: &TextFile, allows_comments: bool) -> Result<Self, SettingsError> {
        let written = file.text.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(EMPTY);
        if written.starts_with('\u{feff}') {
            return Err(SettingsError::Syntax(one_line("it starts with a BOM")));
        }
        let mut bare = written.to_owned();
        if allows_comments {
            json_strip_comments::strip(&mut bare)
                .map_err(|fault| SettingsError::Syntax(one_line(fault.to_string())))?;
        }
        match json::check(&bare) {
            Err(JsonError::Syntax(fault)) => Err(SettingsError::Syntax(fault)),
            Ok(()) if Container::root(&bare).is_some() => {
                Ok(Self { written: written.to_owned(), bare, is_edited: false })
            }
            _ => Err(SettingsError::Shape),
        }
    }

    /// A file that an edit has left with nothing in it goes, unless it is a link.
    pub(crate) fn write_to(self, file: &mut TextFile) {
        if self.is_edited {
            file.text = Some(self.written).filter(|text| text != EMPTY || file.path.is_symlink());
        }
    }

    /// `None` means that something on the way is no object.
    pub(crate) fn set(&mut self, keys: &[&str], value: &Value) -> Option<()> {
        let (last, above) = keys.split_last()?;
        let mut object = Container::root(self)?;
        for key in above {
            object = object.member_or_new(self, key, "{}")?;
        }
        match object.get(self, last) {
            Some(place) => self.replace(place, &value.to_string()),
            None => object.append(self, &format!("\"{last}\": {value}")),
        }
        Some(())
    }

    /// Removes a member, and the objects that held nothing else.
    pub(crate) fn unset(&mut self, keys: &[&str]) -> Option<()> {
        let mut object = Container::root(self);
        let mut shared = None;
        for key in keys {
            let holder = object?;
            let index = holder.find(self, key)?;
            object = Container::at(self, holder.children[index].value.start, '{');
            if shared.is_none() || holder.holds_more(self) {
                shared = Some((holder, index));
            }
        }
        shared.map(|(holder, index)| holder.remove(self, index))
    }

    fn replace(&mut self, place: Range<usize>, with: &str) {
        self.written.replace_range(place.clone(), with);
        self.bare.replace_range(place, with);
        self.is_edited = true;
    }

    fn has_comment(&self, place: Range<usize>) -> bool {
        self.written[place.clone()] != self.bare[place]
    }
}

/// An object or an array.
pub(super) struct Container {
    span: Range<usize>,
    pub(super) children: Vec<Child>,
}

impl Container {
    /// The object that is all of a valid text.
    pub(super) fn root(text: &str) -> Option<Self> {
        Self::at(text, text.len() - text.trim_ascii_start().len(), '{')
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

    /// The index of a member. Of two with one key, parsers take the last.
    pub(super) fn find(&self, text: &str, key: &str) -> Option<usize> {
        self.children.iter().rposition(|child| child.is_named(text, key))
    }

    pub(super) fn get(&self, text: &str, key: &str) -> Option<Range<usize>> {
        self.find(text, key).map(|index| self.children[index].value.clone())
    }

    /// Whether it has a second child or a comment, and so must stay when a child goes.
    pub(super) fn holds_more(&self, text: &JsonText) -> bool {
        self.children.len() > 1 || text.has_comment(self.inside())
    }

    /// The container under `key`, which is added as `empty` if there is none.
    pub(super) fn member_or_new(
        &self,
        text: &mut JsonText,
        key: &str,
        empty: &str,
    ) -> Option<Self> {
        if self.find(text, key).is_none() {
            self.append(text, &format!("\"{key}\": {empty}"));
        }
        let value = Self::at(text, self.span.start, '{')?.get(text, key)?;
        Self::at(text, value.start, empty.chars().next()?)
    }

    /// Adds a last child on a line of its own.
    pub(super) fn append(&self, text: &mut JsonText, child: &str) {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let indent = |at: usize| -> String {
            let line = text[..at].rsplit('\n').next().unwrap_or_default();
            newline.chars().chain(line.chars().take_while(|c| matches!(c, ' ' | '\t'))).collect()
        };
        let (place, added) = match self.children.last() {
            Some(last) => {
                (last.value.end..last.value.end, format!(",{}{child}", indent(last.key.start)))
            }
            None => {
                let Range { start, end } = self.inside();
                let end = if text.has_comment(start..end) { start } else { end };
                (start..end, format!("{0}  {child}{0}", indent(self.span.start)))
            }
        };
        text.replace(place, &added);
    }

    /// Removes a child, and with it exactly what `append` added.
    pub(super) fn remove(&self, text: &mut JsonText, index: usize) {
        let child = &self.children[index];
        let place = match (self.children[..index].last(), self.children.get(index + 1)) {
            (Some(before), _) => before.value.end..child.value.end,
            (None, Some(after)) => child.key.start..after.key.start,
            (None, None) => self.inside(),
        };
        let own = child.key.start..child.value.end;
        if !text.has_comment(place.start..own.start) && !text.has_comment(own.end..place.end) {
            return text.replace(place, "");
        }
        // A comment beside it stays, so the child and its comma go one by one, the later first.
        let mut gaps = (place.start..own.start).chain(own.end..place.end);
        let comma = gaps.find(|&at| text.as_bytes()[at] == b',').map(|at| at..at + 1);
        let mut parts = Vec::from_iter(comma.into_iter().chain([own]));
        parts.sort_by_key(|part| part.start);
        parts.into_iter().rev().for_each(|part| text.replace(part, ""));
    }

    fn inside(&self) -> Range<usize> {
        self.span.start + 1..self.span.end - 1
    }
}
