//! Whether a text is a log or data, and the map of data that overflows.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::binary::is_binary;
use super::form::Form;
use super::line::Line;
use super::prefix::{regex, without_colours};
use super::weight::halved;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// The output of a build, an install or a run of tests.
    Log,
    Diff,
    /// Lines that each start with the name of a file, as grep prints them.
    Matches,
    /// Commits, the newest first.
    History,
    /// Source code, JSON or a table.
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
        let bytes_where = |holds: fn(&Line<'_>) -> bool| -> usize {
            lines.iter().filter(|line| holds(line)).map(|line| line.text.len()).sum()
        };
        let bytes = bytes_where(|_| true);
        if bytes_where(is_binary) * 5 > bytes * 4 {
            return Self::Binary;
        }
        let whole = lines.iter().filter(|line| line.start.starts_line && line.form != Form::Blank);
        let lines = Lines(whole.collect());
        if let Some(shape) = lines.of_git().or_else(|| lines.of_grep()) {
            return shape;
        }
        if bytes_where(|line| !line.start.starts_line) * 4 > bytes * 3 {
            return Self::Minified;
        }
        if lines.is_table() { Self::Code } else { lines.of_words() }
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

/// The lines that are not blank, and of a long one its first part.
struct Lines<'a>(Vec<&'a Line<'a>>);

impl Lines<'_> {
    fn count(&self, holds: impl Fn(&Line<'_>) -> bool) -> usize {
        self.0.iter().filter(|line| holds(line)).count()
    }

    fn has(&self, form: Form) -> bool {
        self.0.iter().any(|line| line.form == form)
    }

    fn of_git(&self) -> Option<Shape> {
        static COMMIT: LazyLock<Regex> = LazyLock::new(|| regex(r"^(\* )?commit [0-9a-f]{7,}\b"));
        static SUBJECT: LazyLock<Regex> = LazyLock::new(|| regex(r"^[*|\\/ ]*[0-9a-f]{7,40} "));
        static DIFF: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^(diff -|--- \S|Index: |From [0-9a-f]{40})"));
        static HUNK: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^(@@ -\d|index [0-9a-f]|similarity |new file|\d+[acd]\d)"));
        let first = self.0.first()?;
        // Digits alone are a time, and no hash.
        let is_hash =
            |line: &&Line<'_>| line.text.bytes().take(7).any(|byte| byte.is_ascii_lowercase());
        if self.0.iter().all(|line| is(&SUBJECT, line)) && self.0.iter().any(is_hash) {
            return Some(Shape::History);
        }
        let shape = if is(&COMMIT, first) {
            let is_one_commit = self.count(|line| is(&COMMIT, line)) == 1;
            if is_one_commit && self.has(Form::DiffHeader) { Shape::Diff } else { Shape::History }
        } else if is(&DIFF, first) && self.0.iter().take(8).any(|line| is(&HUNK, line)) {
            Shape::Diff
        } else {
            return None;
        };
        // git indents or marks every line that it quotes, so any other failure is a later command's.
        let is_foreign = |line: &Line<'_>| {
            let is_quoted =
                without_colours(line.text).first().is_some_and(|first| b" +-@|".contains(first));
            line.form.is_grave() && (!is_quoted || line.text.starts_with("--- FAIL"))
        };
        (self.count(is_foreign) == 0).then_some(shape)
    }

    fn of_grep(&self) -> Option<Shape> {
        static LABELLED: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^\S+[:(]\d+[\d:,)]* (fatal )?(error|warning|note)\b"));
        static ONE_WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"^[^\s:]+\n?$"));
        let is_match = |line: &&Line<'_>| {
            file_name(line.text).is_some() || line.text == "--\n" || line.text.starts_with("grep: ")
        };
        // A compiler's lines start as grep's do, and a listing has only the headings of ripgrep's.
        let is_most = |pattern| self.count(|line| is(pattern, line)) * 2 > self.0.len();
        let is_grep = self.0.iter().all(is_match) && !is_most(&LABELLED) && !is_most(&ONE_WORD);
        is_grep.then_some(Shape::Matches)
    }

    fn is_table(&self) -> bool {
        let separators = self.0.get(self.0.len() / 2).map_or(0, |line| line.separators);
        // Go parts the fields of a pass with tabs.
        let is_row =
            |line: &Line<'_>| line.separators == separators && !line.text.starts_with("ok  ");
        separators > 0 && self.count(is_row) * 10 >= self.0.len() * 9
    }

    fn of_words(&self) -> Shape {
        let all = self.0.len();
        let routine = self.count(|line| line.form.is_routine());
        let diagnostics = self.count(|line| match line.form {
            Form::Error | Form::Warning => !line.is_code,
            Form::Located => line.is_sentence,
            _ => false,
        });
        let has_failed = self.has(Form::Failure) && self.has(Form::FailedTotal);
        let is_like_log = has_failed || routine * 4 >= all || diagnostics * 8 >= all;
        if self.count(|line| line.is_code) * 4 > all && !is_like_log {
            return Shape::Code;
        }
        let is_routine = routine >= 3 && routine * 5 >= all || routine >= 2 * FLOOD;
        // Lines that are all diagnostics may have been picked from a log on purpose.
        let is_flood = diagnostics > FLOOD && diagnostics < all;
        if is_routine || has_failed || is_flood { Shape::Log } else { Shape::Unknown }
    }
}

fn is(pattern: &Regex, line: &Line<'_>) -> bool {
    pattern.is_match(&without_colours(line.text))
}

/// The name of the file that a line of grep's starts with. It is empty before a number alone.
fn file_name(line: &str) -> Option<&[u8]> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        // A time stamp has colons and digits too, but no extension, and it starts with a digit.
        let (path, bare) = (r"[^\s:]*[./][a-zA-Z][^\s:]*", r"[a-zA-Z][\w-]*");
        regex(&format!(
            r"^(?:({path}|{bare}):\d+:|({path}?)-\d+-|({path}):(?:[^:]|$)|()\d+[:-]\D|({path})\n)"
        ))
    });
    let name = NAME.captures(line.as_bytes())?.iter().skip(1).flatten().next()?;
    Some(name.as_bytes())
}
