//! Text that was cut, and what is known of each gap in it.

use super::kept::Place;
use crate::{Folded, Inert};

/// Text that fits a budget.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// The text, with a marker at each cut. It is empty if the budget cannot hold a marker.
    pub text: Inert,
    /// The cuts, in order.
    pub omitted: Vec<Omitted>,
    /// The number that its first line has in the whole text. It is 0 where each line has its number
    /// in front of it, as in a search.
    pub first_line: u64,
}

/// A part of the cleaned text that was cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Omitted {
    /// The first line that was cut, whole or in part.
    pub first_line: u64,
    /// The last line that was cut, whole or in part.
    pub last_line: u64,
    /// The size of the cut.
    pub bytes: u64,
    /// All of it was retained, and can be read again.
    pub stored: bool,
    /// The line on which the text goes on. A record of an earlier release has none.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub next_line: Option<u64>,
    /// Why it was cut. A record of an earlier release has none.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub reason: Option<OmittedReason>,
}

/// Why text was cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum OmittedReason {
    /// The budget had no room for it.
    Budget,
    /// Some or all of it was past what is retained of a stream.
    Retention,
    /// A brief excerpt folded tests that passed.
    Passing,
    /// A brief excerpt folded progress.
    Progress,
    /// A brief excerpt folded lines like earlier ones.
    Repeats,
    /// A brief excerpt folded source code or a long list.
    Listing,
    /// A brief excerpt folded lines that the passing run also printed.
    Known,
    /// It is not text.
    Binary,
}

impl From<Folded> for OmittedReason {
    fn from(kind: Folded) -> Self {
        match kind {
            Folded::Passing => Self::Passing,
            Folded::Progress => Self::Progress,
            Folded::Repeats => Self::Repeats,
            Folded::Listing => Self::Listing,
            Folded::Known => Self::Known,
            Folded::Binary => Self::Binary,
        }
    }
}

impl Excerpt {
    /// Each line with its LF, after the number that it has in the whole text.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        Omitted::number_lines(&self.text, &self.omitted, self.first_line.max(1))
    }
}

impl Omitted {
    pub(super) fn between(from: Place, to: Place, is_retained: bool) -> Self {
        Self {
            first_line: from.line_no,
            last_line: to.last_line(),
            bytes: to.offset - from.offset,
            stored: is_retained,
            next_line: Some(to.line_no),
            reason: Some(if is_retained {
                OmittedReason::Budget
            } else {
                OmittedReason::Retention
            }),
        }
    }

    /// Each line of `text`, which has these `cuts` and starts on `first_line`, after its number.
    pub fn number_lines<'a>(
        text: &'a str,
        cuts: &'a [Self],
        first_line: u64,
    ) -> impl Iterator<Item = (u64, &'a str)> {
        let next_line = |cut: &Omitted| cut.next_line.unwrap_or(cut.last_line + 1);
        // The marker of a cut that holds an LF ends its line.
        let mut jumps = cuts.iter().filter(move |cut| next_line(cut) > cut.first_line).peekable();
        let mut next = first_line;
        text.split_inclusive('\n').map(move |line| {
            let line_no = next;
            next = jumps.next_if(|cut| cut.first_line <= line_no).map_or(line_no + 1, next_line);
            (line_no, line)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Budget, Focus, Inert, Kept, Marker};

    #[test]
    fn lines_keep_their_numbers_across_any_cut() {
        for width in [0, 30, 700] {
            let line = |n: u64| {
                let word = if n.is_multiple_of(17) { "error:" } else { "fine" };
                format!("{word} {}\n", format!("<{n}>").repeat(1 + width * (n as usize % 3) / 4))
            };
            let kept = Kept::from(Inert::validate((1..=99).map(line).collect()).unwrap());
            for budget in (100..9000).step_by(97) {
                for (n, shown) in
                    kept.lines(3..=99).excerpt(Budget::Bytes(budget), Focus::Errors).lines()
                {
                    let text = shown.split(Marker::OPEN).next().unwrap();
                    assert!(line(n).contains(text), "line {n} under {budget} bytes");
                }
            }
        }
    }
}
