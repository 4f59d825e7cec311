//! The commands that CI services read in a step's output, and ways to break them.
//!
//! A command is broken by replacing one byte, the last of its opening. That byte is known when it
//! is read, so no text has to be held back.

use std::ops::Range;

use crate::Marker;
use crate::Output;
use crate::text::output::Fit;

/// The longest opening that counts anywhere in a line, without its bracket.
const LONGEST: usize = "##teamcity".len();

/// A CI service that takes commands from the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CiService {
    /// GitHub Actions reads `::name::` at the start of a line, and `##[name]` anywhere.
    Github,
    /// Azure Pipelines reads `##vso[name]` and `##[name]` anywhere.
    Azure,
    /// TeamCity reads `##teamcity[name]` anywhere.
    TeamCity,
}

/// Finds the openings of commands in a stream of text.
///
/// ```
/// use ttyward_view::{CiCommands, CiService};
///
/// let mut commands = CiCommands::of(CiService::Azure);
/// assert_eq!(commands.disarm("a ##v"), "a ##v");
/// assert_eq!(commands.disarm("so[task.complete]"), "so⟦U+005B⟧task.complete]");
/// ```
#[derive(Clone, Debug)]
pub struct CiCommands {
    /// What stands between `##` and `[`.
    names: &'static [&'static str],
    at_line_start: bool,
    /// The last bytes that were read.
    tail: Vec<u8>,
    line: LineStart,
}

/// What the line has so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LineStart {
    Blanks,
    Colon,
    Other,
}

impl CiCommands {
    /// Finds the commands of one service.
    pub fn of(service: CiService) -> Self {
        match service {
            CiService::Github => Self::new(&[""], true),
            CiService::Azure => Self::new(&["", "vso"], false),
            CiService::TeamCity => Self::new(&["teamcity"], false),
        }
    }

    /// Finds those that any service reads in the middle of a line.
    pub fn inline() -> Self {
        Self::new(&["", "vso", "teamcity"], false)
    }

    fn new(names: &'static [&'static str], at_line_start: bool) -> Self {
        Self { names, at_line_start, tail: Vec::new(), line: LineStart::Blanks }
    }

    /// Reads the next text, and gives the place of each byte in it that completes an opening.
    pub fn find(&mut self, text: &[u8]) -> Vec<usize> {
        self.openings(text).into_iter().map(|opening| opening.end - 1).collect()
    }

    /// Reads the next text, and gives it with a marker in place of each such byte.
    pub fn disarm(&mut self, text: &str) -> String {
        let mut disarmed = String::with_capacity(text.len());
        let mut written = 0;
        for at in self.find(text.as_bytes()) {
            disarmed.extend([&text[written..at], &marker(text.as_bytes()[at])]);
            written = at + 1;
        }
        disarmed + &text[written..]
    }

    /// The part of each opening that lies in `text`. That of `::` starts with its line.
    fn openings(&mut self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for at in memchr::memchr_iter(b'[', text) {
            let before = [&self.tail[..], &text[at.saturating_sub(LONGEST)..at]].concat();
            let opens = |name: &&&str| {
                let Some(start) = before.len().checked_sub(name.len()) else { return false };
                before[start..].eq_ignore_ascii_case(name.as_bytes())
                    && before[..start].ends_with(b"##")
            };
            if let Some(name) = self.names.iter().find(opens) {
                found.push(at.saturating_sub(name.len() + 2)..at + 1);
            }
        }
        self.tail.extend_from_slice(&text[text.len().saturating_sub(LONGEST)..]);
        self.tail.drain(..self.tail.len().saturating_sub(LONGEST));
        if self.at_line_start {
            self.find_colons(text, &mut found);
            found.sort_by_key(|opening| opening.end);
        }
        found
    }

    fn find_colons(&mut self, text: &[u8], found: &mut Vec<Range<usize>>) {
        let (mut at, mut line_start) = (0, 0);
        while let Some(&byte) = text.get(at) {
            at += 1;
            self.line = match (self.line, byte) {
                (_, b'\n') => {
                    line_start = at;
                    LineStart::Blanks
                }
                // The runner trims every kind of blank, so whatever is not ASCII may be one.
                (LineStart::Blanks, b' ' | b'\t' | 0x80..) => LineStart::Blanks,
                (LineStart::Blanks, b':') => LineStart::Colon,
                (state, _) => {
                    if (state, byte) == (LineStart::Colon, b':') {
                        found.push(line_start..at);
                    }
                    at = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len);
                    LineStart::Other
                }
            };
        }
    }
}

fn marker(byte: u8) -> String {
    Marker::CodePoint(byte.into()).to_string()
}

/// Breaks the commands that a view put together, and leaves those that the raw bytes spelled.
#[derive(Debug)]
pub struct AssembledCommands {
    commands: CiCommands,
    /// Where in the raw bytes the last output's last line end was followed by the next line.
    next_line: u64,
}

impl AssembledCommands {
    /// For a log that `service` reads.
    pub fn new(service: CiService) -> Self {
        Self { commands: CiCommands::of(service), next_line: 0 }
    }

    /// The next output of a view, which must have a source map, with a marker in each such command.
    /// It is `None` if there is none.
    pub fn disarm(&mut self, output: &Output) -> Option<Output> {
        let text = output.text.as_str();
        let mut openings = self.commands.openings(text.as_bytes());
        openings.retain(|opening| !self.may_stay(output, opening));
        if text.ends_with('\n') {
            self.next_line = raw_end(output, text.len());
        }
        if openings.is_empty() {
            return None;
        }
        let mut disarmed = Output::default();
        disarmed.withheld.clone_from(&output.withheld);
        disarmed.unveiled.clone_from(&output.unveiled);
        let mut written = 0;
        for at in openings.into_iter().map(|opening| opening.end - 1) {
            disarmed.append_text(output, written..at);
            let marker = marker(text.as_bytes()[at]);
            let source = output.map.sources(at..at + 1).next().unwrap_or_default();
            disarmed.map.push(disarmed.text.len(), marker.len(), source, Fit::Marker);
            disarmed.text.0.push_str(&marker);
            written = at + 1;
        }
        disarmed.append_text(output, written..text.len());
        Some(disarmed)
    }

    /// Whether an opening starts no command, or one whose name and properties stood in the raw bytes
    /// as they stand here.
    fn may_stay(&self, output: &Output, opening: &Range<usize>) -> bool {
        /// How far the end of a command's properties is looked for.
        const REACH: usize = 1024;
        let text = output.text.as_bytes();
        let starts_line = text[opening.end - 1] == b':';
        let rest = &text[opening.end..text.len().min(opening.end + REACH)];
        let line_end = memchr::memchr(b'\n', rest);
        let close: &[u8] = if starts_line { b"::" } else { b"]" };
        let head = match memchr::memmem::find(&rest[..line_end.unwrap_or(rest.len())], close) {
            Some(at) => opening.start..opening.end + at + close.len(),
            // A long line may come in parts, and the next may close it.
            None => return line_end.is_some(),
        };
        let mut sources = output.map.sources(head.clone());
        let (Some(source), None) = (sources.next(), sources.next()) else { return false };
        let line = if head.start == 0 { self.next_line } else { raw_end(output, head.start) };
        source.len() == head.len() as u64
            && if starts_line { source.start == line } else { text[head].starts_with(b"##") }
    }
}

/// The raw offset after the byte that comes before `at` in the text.
fn raw_end(output: &Output, at: usize) -> u64 {
    output.map.sources(at - 1..at).next().map_or(0, |source| source.end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cleaner, Options};

    #[test]
    fn a_command_is_broken_however_the_text_is_split() {
        let text = "a ##[x] ##vso[y]\n\u{a0}::error::z\nb::c ##teamcity[w]\n";
        for (service, expected) in [
            (
                CiService::Github,
                "a ##⟦U+005B⟧x] ##vso[y]\n\u{a0}:⟦U+003A⟧error::z\nb::c ##teamcity[w]\n",
            ),
            (
                CiService::Azure,
                "a ##⟦U+005B⟧x] ##vso⟦U+005B⟧y]\n\u{a0}::error::z\nb::c ##teamcity[w]\n",
            ),
            (
                CiService::TeamCity,
                "a ##[x] ##vso[y]\n\u{a0}::error::z\nb::c ##teamcity⟦U+005B⟧w]\n",
            ),
        ] {
            for (at, _) in text.char_indices() {
                let mut commands = CiCommands::of(service);
                assert_eq!(commands.disarm(&text[..at]) + &commands.disarm(&text[at..]), expected);
            }
        }
    }

    #[test]
    fn only_a_command_that_the_view_put_together_is_broken() {
        let long = "x".repeat(2000);
        for (raw, expected) in [
            ("::error::\x1b[31ma\r\n", "::error::a\n"),
            ("\x1b[m##[error]a\n", "##[error]a\n"),
            ("\x1b[m::error::a\n", ":⟦U+003A⟧error::a\n"),
            (":\x1b[m:error::a\n", ":⟦U+003A⟧error::a\n"),
            ("::err\x07or::a\n", ":⟦U+003A⟧error::a\n"),
            ("\x1b[34m::\x1b[m Synchronizing\n", ":: Synchronizing\n"),
            (&format!("::err\x07or {long}::a\n"), &format!(":⟦U+003A⟧error {long}::a\n")),
            ("#x\x08#[error]a\n", "##⟦U+005B⟧error]a\n"),
        ] {
            let mut cleaner = Cleaner::new(&Options::default().trace(true));
            let mut commands = AssembledCommands::new(CiService::Github);
            for _ in 0..2 {
                let output = cleaner.feed(raw.as_bytes());
                assert_eq!(commands.disarm(output).as_ref().unwrap_or(output).text, expected);
            }
        }
    }
}
