//! Whether a text is a log or data, and the map of data that overflows.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::form::Form;
use super::line::Line;
use super::prefix::{regex, without_colours};
use super::weight::halved;
use crate::{Marker, Piece};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// The output of a build, an install or a run of tests. Only this is ever folded.
    Log,
    Diff,
    /// Lines that each start with the name of a file, as grep prints them.
    Matches,
    /// Commits, the newest first.
    History,
    /// Source code, or JSON.
    Code,
    /// Most of it is in very long lines.
    Minified,
    Binary,
    Unknown,
}

/// So many diagnostics make a text a log, and so many of one template are a flood.
pub(super) const FLOOD: usize = 20;

impl Shape {
    pub(super) fn of(lines: &[Line<'_>]) -> Self {
        static COMMIT: LazyLock<Regex> = LazyLock::new(|| regex(r"^(\* )?commit [0-9a-f]{7,}\b"));
        static SUBJECT: LazyLock<Regex> = LazyLock::new(|| regex(r"^[*|\\/ ]*[0-9a-f]{7,40} "));
        static DIFF: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^(diff -|--- \S|Index: |From [0-9a-f]{40})"));
        static HUNK: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^(@@ -\d|index [0-9a-f]|similarity |new file|\d+[acd]\d)"));
        let bytes_where = |holds: &dyn Fn(&Line<'_>) -> bool| -> usize {
            lines.iter().filter(|line| holds(line)).map(|line| line.text.len()).sum()
        };
        let bytes = bytes_where(&|_| true);
        if bytes_where(&is_binary) * 5 > bytes * 4 {
            return Self::Binary;
        }
        let whole = Vec::from_iter(
            lines.iter().filter(|line| line.start.starts_line && line.form != Form::Blank),
        );
        let count =
            |holds: &dyn Fn(&Line<'_>) -> bool| whole.iter().filter(|line| holds(line)).count();
        let has = |form| whole.iter().any(|line| line.form == form);
        let is = |pattern: &Regex, line: &Line<'_>| pattern.is_match(&without_colours(line.text));
        let Some(first) = whole.first() else { return Self::Unknown };

        if is(&COMMIT, first) || whole.iter().all(|line| is(&SUBJECT, line)) {
            let is_one_commit = count(&|line| is(&COMMIT, line)) == 1 && has(Form::DiffHeader);
            return if is_one_commit { Self::Diff } else { Self::History };
        }
        if is(&DIFF, first) && whole.iter().take(8).any(|line| is(&HUNK, line)) {
            return Self::Diff;
        }
        let diagnostics = count(&|line| {
            let is_labelled = matches!(line.form, Form::Error | Form::Warning);
            is_labelled && !line.is_code || line.form == Form::Located && line.is_sentence
        });
        let is_match = |line: &&Line<'_>| {
            file_name(line.text).is_some() || line.text == "--\n" || line.text.starts_with("grep: ")
        };
        if whole.iter().all(is_match) {
            return Self::Matches;
        }
        if bytes_where(&|line| !line.start.starts_line) * 4 > bytes * 3 {
            return Self::Minified;
        }
        let has_failed = has(Form::Failure) && has(Form::FailedTotal);
        let routine = count(&|line| line.form.is_routine());
        if count(&|line| line.is_code) * 4 > whole.len()
            && !has_failed
            && routine * 4 < whole.len()
            && diagnostics * 8 < whole.len()
        {
            return Self::Code;
        }
        let is_routine = routine >= 3 && routine * 5 >= whole.len() || routine >= 2 * FLOOD;
        // Lines that are all alike may have been picked from a log on purpose.
        let has_others = diagnostics < whole.len();
        if is_routine || has_failed || diagnostics > FLOOD && has_others {
            Self::Log
        } else {
            Self::Unknown
        }
    }

    /// For a shape that has parts, the weights that name each part and then give the start of each.
    pub(super) fn map(self, lines: &[Line<'_>]) -> Option<Vec<f32>> {
        let has_headers = lines.iter().any(|line| line.form == Form::DiffHeader);
        let mut files = FxHashSet::default();
        let mut starts_part = |at: usize| match self {
            Self::Diff if has_headers => lines[at].form == Form::DiffHeader,
            Self::Diff => lines[at].text.starts_with("+++ "),
            Self::Matches => file_name(lines[at].text).is_some_and(|name| files.insert(name)),
            _ => true,
        };
        if !matches!(self, Self::Diff | Self::Matches | Self::Minified) {
            return None;
        }
        let mut into_part = 0;
        let weigh = |(at, line): (usize, &Line<'_>)| {
            if line.start.starts_line && starts_part(at) {
                into_part = line.text.len();
                return 100.0;
            }
            into_part += line.text.len();
            let nearness = halved(into_part as f32, 200.0);
            if self == Self::Minified { 10.0 * nearness } else { 3.0 + 40.0 * nearness }
        };
        Some(lines.iter().enumerate().map(weigh).collect())
    }
}

/// The name of the file that a line of grep's starts with. It is empty before a number alone.
fn file_name(line: &str) -> Option<&[u8]> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        // A time stamp has colons and digits too, but no extension, and it starts with a digit.
        let (path, bare) = (r"[^\s:]*[./][a-zA-Z][^\s:]*", r"[a-zA-Z][\w-]*");
        regex(&format!(r"^(?:({path}|{bare}):\d+:|({path}?)-\d+-|({path}):(?:[^:]|$)|()\d+[:-]\D)"))
    });
    let name = NAME.captures(line.as_bytes())?.iter().skip(1).flatten().next()?;
    Some(name.as_bytes())
}

/// Whether a line has the controls and the stray bytes of binary data. Text in a legacy encoding has
/// only the second.
pub(super) fn is_binary(line: &Line<'_>) -> bool {
    let mut spelled = 0;
    let mut has_control = false;
    for piece in Marker::split(line.text) {
        if let Piece::Marker(Marker::Bytes(hex), marker) = piece {
            spelled += marker.len();
            has_control |= hex.split(' ').any(|byte| byte.starts_with(['0', '1']));
        }
    }
    has_control && spelled * 3 > line.text.len()
}
