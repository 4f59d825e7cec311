//! Output that is not text.

use std::ops::Range;

use super::fold::{Fold, runs};
use super::form::Form;
use super::line::Line;
use crate::{Folded, Marker, Piece};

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

/// All of a binary text, but for the errors that a program printed beside it.
pub(super) fn folds(lines: &[Line<'_>]) -> Vec<Fold> {
    let after = lines.iter().rposition(is_binary).map_or(0, |at| lines[at].span().end);
    let is_error = |line: &Line<'_>| {
        let is_last_word = line.form == Form::Suspect && line.start.offset >= after;
        let is_text = line.start.starts_line && !line.text.contains(Marker::OPEN);
        is_text && (line.form.is_grave() || is_last_word)
    };
    let fold = |run: Range<usize>| {
        let (first, last) = (&lines[run.start], &lines[run.end - 1]);
        let count = last.start.line_no - first.start.line_no + 1;
        let fold = Fold { bytes: first.start.offset..last.span().end, kind: Folded::Binary, count };
        (first.start.starts_line && lines[run].iter().any(is_binary)).then_some(fold)
    };
    runs(lines, |line| !is_error(line)).into_iter().filter_map(fold).collect()
}
