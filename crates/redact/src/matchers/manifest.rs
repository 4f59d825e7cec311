//! The data of a Kubernetes Secret.
//!
//! `kubectl` prints `data` before `kind`, so until the kind is known a value counts by its form.

use std::ops::Range;

use memchr::memmem;

use crate::matchers::encodings::decoded;
use crate::matchers::extent::{Value, opening};
use crate::matchers::values::{is_placeholder, is_random};
use crate::text::{JUDGED, Line, base64, blanks, dotted, first_bytes, quote, run_len, trim_end};

/// A manifest is given up after this many lines outside its data.
const MOST_OTHER_LINES: u8 = 60;
/// The base64 of the first line of a certificate, which is public.
const CERTIFICATE: &[u8] = b"LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS";

/// A manifest whose `apiVersion` has been seen.
#[derive(Clone, Copy)]
pub(crate) struct Manifest {
    /// Where its own keys begin in a line.
    column: usize,
    is_secret: bool,
    in_data: bool,
    /// The indent of the entry whose value is the block of lines that follows.
    block: Option<usize>,
    other_lines: u8,
}

/// The key of the YAML or JSON field at `at`, and where its value's text is, up to `most` bytes.
fn field(line: Line<'_>, at: usize, most: usize) -> Option<(&[u8], Range<usize>)> {
    let at = at + opening(line.rest(at)).len();
    let key = &line.rest(at)[..run_len(first_bytes(line.rest(at), 256), dotted)];
    let colon = at + key.len() + opening(line.rest(at + key.len())).len();
    let at = colon + 1 + blanks(line.rest(colon).strip_prefix(b":")?);
    let opening = opening(line.rest(at));
    let start = at + opening.len();
    let rest = line.rest(start);
    let len =
        if rest.starts_with(b"{") { 0 } else { Value { rest, opening, joined: false }.len(most) };
    Some((key, start..start + len))
}

fn is_data(value: &[u8], is_secret: bool) -> bool {
    let seen = first_bytes(value, JUDGED);
    if seen.starts_with(CERTIFICATE) || (is_secret && is_placeholder(seen)) {
        return false;
    }
    let is_text = || decoded(seen).all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t'));
    let is_binary =
        || seen.len() >= 24 && is_random(seen) && !seen.iter().all(u8::is_ascii_hexdigit);
    let is_encoded = value.len().is_multiple_of(4) && seen.iter().all(|&byte| base64(byte));
    is_secret
        || (is_encoded && (seen.len() >= 8 || seen.ends_with(b"=")) && (is_text() || is_binary()))
}

/// Reads the manifest whose `apiVersion` begins at `at`. It gives what to mask in this line, how
/// far that was read, and the manifest if it goes on in the next.
pub(crate) fn begin(line: Line, at: usize) -> (Vec<Range<usize>>, usize, Option<Manifest>) {
    let column = trim_end(&line.bytes[..at], |byte| quote(byte) || byte == b'\\').len();
    let is_core = |(_, value): &(&[u8], Range<usize>)| &line.bytes[value.clone()] == b"v1";
    let Some((_, version)) = field(line, column, "v1 ".len()).filter(is_core) else {
        return (Vec::new(), at, None);
    };
    let rest = line.rest(version.end);
    if rest.len() <= 2 {
        return (
            Vec::new(),
            at,
            Some(Manifest {
                column,
                is_secret: false,
                in_data: false,
                block: None,
                other_lines: 0,
            }),
        );
    }
    let rest = &rest[..memmem::find(rest, b"apiVersion").unwrap_or(rest.len())];
    let is_secret = ["\"Secret\"", "\"Secret\\\""]
        .iter()
        .any(|kind| memmem::find(rest, kind.as_bytes()).is_some());
    let (mut found, mut reached) = (Vec::new(), version.end);
    for brace in memchr::memchr_iter(b'{', rest).filter(|_| is_secret) {
        let key = trim_end(&rest[..brace], |byte| quote(byte) || b": \\".contains(&byte));
        let mut at = version.end + brace + 1;
        let is_map = at > reached && (key.ends_with(b"\"data") || key.ends_with(b"\"stringData"));
        while is_map && let Some((_, value)) = field(line, at + blanks(line.rest(at)), usize::MAX) {
            at = value.end + opening(line.rest(value.end)).len() + 1;
            reached = value.end;
            found.extend(is_data(&line.bytes[value.clone()], true).then_some(value));
            if line.bytes.get(at - 1) != Some(&b',') {
                break;
            }
        }
    }
    (found, version.end + rest.len() - 1, None)
}

impl Manifest {
    /// What to mask of the data's entry whose value has its first word at `value`.
    fn entry(
        &mut self,
        line: Line,
        mut value: Range<usize>,
        indent: usize,
    ) -> Option<Range<usize>> {
        let is_bare = line.bytes[..value.start].ends_with(b" ");
        if self.is_secret && is_bare {
            if matches!(line.rest(value.start), [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']) {
                self.block = Some(indent);
                return None;
            }
            value.end = line.bytes.trim_ascii_end().len().max(value.end);
        }
        is_data(&line.bytes[value.clone()], self.is_secret).then_some(value)
    }

    /// Reads the next line: what to mask in it, and whether the manifest goes on.
    pub(crate) fn next(&mut self, line: Line) -> (Option<Range<usize>>, bool) {
        let indent = blanks(line.rest(self.column));
        let start = self.column + indent;
        if self.block.is_some_and(|outer| indent > outer || start >= line.bytes.len()) {
            return (Some(start..line.bytes.len()), true);
        }
        self.block = None;
        let field = field(line, start, usize::MAX);
        if indent > 0 && self.in_data {
            return (field.and_then(|(_, value)| self.entry(line, value, indent)), true);
        }
        self.in_data = false;
        self.other_lines += 1;
        let goes_on = match field.map(|(key, value)| (key, &line.bytes[value])) {
            Some((b"apiVersion" | b"items", _)) => false,
            Some((b"kind", kind)) if indent == 0 => {
                self.is_secret = kind == b"Secret";
                self.is_secret
            }
            Some((b"data" | b"stringData", _)) if indent == 0 => {
                self.in_data = true;
                true
            }
            Some(_) => true,
            None => {
                memmem::find(line.bytes, b"apiVersion").is_none() && !line.bytes.ends_with(b"---")
            }
        };
        // The last applied form, in an annotation, is found by its own `apiVersion`.
        (None, goes_on && self.other_lines < MOST_OTHER_LINES)
    }
}
