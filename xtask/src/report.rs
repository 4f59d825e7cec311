//! Tables, tallies and safe quotation of text that may hold live controls.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};

const EXCERPT_CHARS: usize = 160;

/// Quotes the start of `text` with its controls escaped.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Fails with both texts, quoted from shortly before their first difference.
pub(crate) fn same_text(expected: &str, actual: &str) -> Result<()> {
    let common = expected.bytes().zip(actual.bytes()).take_while(|(a, b)| a == b).count();
    let from = expected.floor_char_boundary(common.saturating_sub(40));
    ensure!(
        expected == actual,
        "differs at byte {common}: expected {}, got {}",
        excerpt(&expected[from..]),
        excerpt(&actual[from..])
    );
    Ok(())
}

/// The files in a folder that have this extension, in order.
pub(crate) fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {folder:?}"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

/// How many of a reference's lines another text has.
pub(crate) struct Share {
    kept: usize,
    of: usize,
}

/// Blank lines do not count, and a run of blanks reads as one.
pub(crate) fn kept_share(reference: &str, text: &str) -> Share {
    let lines = |text: &str| {
        let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
        Vec::from_iter(lines.filter(|line| !line.is_empty()))
    };
    let mut left = HashMap::<String, usize>::new();
    for line in lines(text) {
        *left.entry(line).or_default() += 1;
    }
    let wanted = lines(reference);
    let take = |line: &&String| {
        left.get_mut(*line).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    };
    Share { kept: wanted.iter().filter(take).count(), of: wanted.len() }
}

impl Share {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.of > 0 && self.kept * 100 >= self.of * 97, "it keeps {self} lines");
        Ok(())
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.kept, self.of)
    }
}

/// Prints rows in aligned columns; the first row is the heading.
pub(crate) fn print_table(rows: &[Vec<String>]) {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    for row in rows {
        let cells = row.iter().enumerate().map(|(i, cell)| format!("{cell:0$}", width(i)));
        println!("{}", cells.collect::<Vec<_>>().join("  ").trim_end());
    }
}

/// Counts checks and keeps the reasons for failures until the table is printed.
#[derive(Default)]
pub(crate) struct Tally {
    passed: usize,
    failures: Vec<String>,
}

impl Tally {
    /// Returns the table cell for `result`.
    pub(crate) fn record(&mut self, name: &str, result: Result<()>) -> String {
        match result {
            Ok(()) => {
                self.passed += 1;
                "ok".into()
            }
            Err(error) => {
                self.failures.push(format!("{name}: {error:#}"));
                "FAIL".into()
            }
        }
    }

    /// Prints the failures and the count. Checking nothing is not a pass.
    pub(crate) fn finish(self) -> bool {
        println!();
        for failure in &self.failures {
            println!("FAIL {failure}");
        }
        println!("{} passed, {} failed", self.passed, self.failures.len());
        self.passed > 0 && self.failures.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_quoted_without_live_controls() {
        let message = same_text("語a", "語\x1b[2J\u{9b}\u{202e}").unwrap_err().to_string();
        assert!(message.starts_with("differs at byte 3"), "{message}");
        assert!(!message.contains(['\x1b', '\u{9b}', '\u{202e}']));
    }

    #[test]
    fn a_line_is_kept_as_often_as_it_stands() {
        let share = kept_share("a  b\n\nc\nc\n", " a b\nc\nd\n");
        assert_eq!(share.to_string(), "2 of 3");
        assert!(share.check().is_err());
    }

    #[test]
    fn an_empty_tally_does_not_pass() {
        assert!(!Tally::default().finish());
    }
}
