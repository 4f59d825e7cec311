//! A stream's text as numbered rows, with its markers told from the child's words.

use ttyward::view::Omitted;

/// A stretch of one row.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Marker(&'a str),
    /// The data view's CR, which an HTML parser would drop unless it is a character reference.
    Return,
}

/// Each row of `text`, with the number that it has in the uncut stream of `total` lines.
pub(super) fn numbered<'a>(text: &'a str, cuts: &[Omitted], total: u64) -> Vec<(u64, &'a str)> {
    let rows: Vec<_> = text.split_inclusive('\n').collect();
    let mut jumps = cuts.iter().filter(|cut| cut.last_line > cut.first_line).peekable();
    let mut numbered = Vec::with_capacity(rows.len());
    let mut line_no = 1;
    for (at, row) in rows.iter().enumerate() {
        numbered.push((line_no, *row));
        let Some(cut) = jumps.next_if(|cut| cut.first_line <= line_no) else {
            line_no += 1;
            continue;
        };
        // A cut does not say whether it ends inside its last line, but the distance to the next
        // known line does.
        let rest = &rows[at + 1..];
        let ends_inside = match jumps.peek() {
            Some(next) => usize::try_from(next.first_line.saturating_sub(cut.last_line))
                .ok()
                .and_then(|distance| rest.get(distance))
                .is_some_and(|row| ends_with_marker(row, next)),
            None => rest.len() as u64 > total.saturating_sub(cut.last_line),
        };
        line_no = cut.last_line + u64::from(!ends_inside);
    }
    numbered
}

fn ends_with_marker(row: &str, cut: &Omitted) -> bool {
    let row = row.trim_end_matches('\n');
    row.ends_with(&format!("⟦omitted: lines {}-{}⟧", cut.first_line, cut.last_line))
        || row.ends_with(&format!("⟦omitted: {} bytes⟧", cut.bytes))
}

/// Splits a row, and drops the color view's SGR. Where markers can be `forged`, none is set apart.
pub(super) fn pieces(row: &str, forged: bool) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = row;
    while let Some(at) = rest.find(|c| c == '\x1b' || c == '\r' || (c == '⟦' && !forged)) {
        let (text, special) = rest.split_at(at);
        pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
        let through = |end: char| special.find(end).map_or(special.len(), |at| at + end.len_utf8());
        let len = if special.starts_with('\x1b') {
            through('m')
        } else if special.starts_with('\r') {
            pieces.push(Piece::Return);
            1
        } else {
            let marker = &special[..through('⟧')];
            let len = marker.find(['\x1b', '\r']).unwrap_or(marker.len());
            pieces.push(Piece::Marker(&special[..len]));
            len
        };
        rest = &special[len..];
    }
    pieces.extend((!rest.is_empty()).then_some(Piece::Text(rest)));
    pieces
}

#[cfg(test)]
mod tests {
    use ttyward::view::{Focus, Keeper};
    use ttyward::{Budget, Inert};

    use super::*;

    #[test]
    fn rows_keep_their_numbers_across_any_cut() {
        for width in [0, 30, 700] {
            let line = |n: u64| {
                let word = if n.is_multiple_of(17) { "error:" } else { "fine" };
                format!("{word} {}\n", format!("<{n}>").repeat(1 + width * (n as usize % 3) / 4))
            };
            let mut keeper = Keeper::new(1 << 20);
            keeper.push(&Inert::validate((1..=99).map(line).collect()).unwrap());
            let kept = keeper.finish();
            for budget in (100..9000).step_by(97) {
                let excerpt = kept.excerpt(Budget::Bytes(budget), Focus::Errors);
                for (n, row) in numbered(&excerpt.text, &excerpt.omitted, kept.total_lines()) {
                    let text = row.split('⟦').next().unwrap();
                    assert!(line(n).contains(text), "line {n} under {budget} bytes");
                }
            }
        }
    }

    #[test]
    fn markers_are_set_apart_only_where_they_are_ours() {
        use Piece::{Marker, Return, Text};
        assert_eq!(
            pieces("\x1b[31ma\x1b[0m⟦x00⟧b", false),
            [Text("a"), Marker("⟦x00⟧"), Text("b")]
        );
        assert_eq!(pieces("⟦x00⟧\r\n", true), [Text("⟦x00⟧"), Return, Text("\n")]);
    }
}
