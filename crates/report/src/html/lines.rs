//! A line of a stream's text, with its markers told from the child's words.

use ttyward::Marker;
use ttyward::view;

/// A stretch of one row.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Marker(&'a str),
    /// The data view's CR, which an HTML parser would drop unless it is a character reference.
    Return,
}

/// Splits a row, and drops the color view's SGR. Where markers can be `forged`, none is set apart.
pub(super) fn pieces(row: &str, forged: bool) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for piece in Marker::split(row) {
        match piece {
            view::Piece::Marker(_, spelled) if !forged => pieces.push(Piece::Marker(spelled)),
            view::Piece::Marker(_, text) | view::Piece::Text(text) => add_text(text, &mut pieces),
            _ => {}
        }
    }
    pieces
}

fn add_text<'a>(mut rest: &'a str, pieces: &mut Vec<Piece<'a>>) {
    while !rest.is_empty() {
        if let Some(sgr) = rest.strip_prefix('\x1b') {
            rest = sgr.split_once('m').map_or("", |(_, after)| after);
        } else if let Some(after) = rest.strip_prefix('\r') {
            pieces.push(Piece::Return);
            rest = after;
        } else {
            let (text, after) = rest.split_at(rest.find(['\x1b', '\r']).unwrap_or(rest.len()));
            pieces.push(Piece::Text(text));
            rest = after;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
