//! Finds the width of a terminal from a line whose rows were padded to its margin.
//!
//! Some progress libraries print no line end. They fill each row with blanks and let it wrap, so
//! that at 12 columns these three rows come as one line of 36:
//!
//! ```text
//! PASS one····PASS two····[==>···]·2/3
//! ```
//!
//! The width divides the line's, and most of its multiples lie at the end of a run of blanks.

use std::ops::Range;

use crate::line::columns::{NARROWEST, advance};
use crate::line::{Kind, looks_like_progress};

/// A row that ends in this was padded. One blank may just lie between two words.
pub(crate) const PADDING: &str = "  ";
const WIDEST: usize = 500;
/// Few terminals are narrower than this, so it takes more to believe in one that is.
pub(super) const USUAL_LEAST: usize = 72;
/// The deepest indent that speaks for the start of a row.
const MAX_INDENT: usize = 16;

#[derive(Clone)]
pub(crate) struct Padded<'a> {
    pub(super) width: usize,
    /// The text before the first margin, where little more than that margin speaks for the width.
    pub(super) first_row: Option<&'a str>,
}

/// A run of blanks.
#[derive(Clone)]
struct Gap {
    columns: Range<usize>,
    /// The offset of its first byte.
    at: usize,
}

pub(crate) fn find(line: &str) -> Option<Padded<'_>> {
    if line.len() < 2 * NARROWEST {
        return None;
    }
    let (gaps, total) = gaps(line)?;
    let gap_at = |margin: usize| {
        let gap = gaps.get(gaps.partition_point(|gap| gap.columns.end < margin))?;
        (gap.columns.start + PADDING.len() <= margin).then_some(gap)
    };
    let score = |width: usize| -> isize {
        let vote = |margin: usize| match gap_at(margin) {
            Some(gap) if gap.columns.end - margin <= MAX_INDENT => 1,
            Some(gap) if gap.columns.end - margin < width => 0,
            // The margin cuts through text, or the next row would be blank.
            _ => -1,
        };
        (width..total).step_by(width).map(vote).sum()
    };
    let widths = (NARROWEST..=WIDEST.min(total / 2)).filter(|&width| total.is_multiple_of(width));
    let (score, width) = widths.map(|width| (score(width), width)).max()?;
    if score != 1 {
        return (score > 1).then_some(Padded { width, first_row: None });
    }
    let first_row = &line[..gap_at(width)?.at];
    let inside_bar = first_row.rfind('[') > first_row.rfind(']');
    let likely = width >= USUAL_LEAST || (line.ends_with(' ') && !looks_like_progress(first_row));
    (likely && !inside_bar).then_some(Padded { width, first_row: Some(first_row) })
}

/// The runs of two blanks or more, if there are any, and the columns of the whole line.
fn gaps(line: &str) -> Option<(Vec<Gap>, usize)> {
    let mut gaps = Vec::new();
    let (mut rest, mut column) = (line, 0);
    while let Some(start) = memchr::memmem::find(rest.as_bytes(), PADDING.as_bytes()) {
        let at = line.len() - rest.len() + start;
        let first = advance(column, &rest[..start], Kind::Text);
        let after = rest[start..].trim_start_matches(' ');
        column = first + rest.len() - start - after.len();
        gaps.push(Gap { columns: first..column, at });
        rest = after;
    }
    (!gaps.is_empty()).then(|| (gaps, advance(column, rest, Kind::Text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn width_of(rows: &[&str], width: usize) -> Option<usize> {
        let line: String = rows.iter().map(|row| format!("{row:width$}")).collect();
        find(&line).map(|found| found.width)
    }

    #[test]
    fn padded_rows_give_their_width() {
        for width in [40, 80, 97, 120, 240] {
            let rows =
                ["  PASS one", "  PASS two", "", "Running [==>   ] 2/3", "  three", "  four"];
            assert_eq!(width_of(&rows[..2], width), Some(width));
            assert_eq!(width_of(&rows, width), Some(width));
        }
    }

    #[test]
    fn one_padded_row_is_not_split() {
        for width in [80, 100, 120, 160] {
            let row = "    Building [=====>                     ] 5/10: one, two";
            assert_eq!(width_of(&[row], width), None);
        }
    }
}
