//! The rules that the views raise.

use super::rule_names as names;
use crate::Severity::{self, High, Info, Low, Medium};

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) message: &'static str,
}

const fn rule(name: &'static str, severity: Severity, message: &'static str) -> Rule {
    Rule { name, severity, message }
}

pub(crate) const CONCEALED: Rule =
    rule(names::CONCEALED_TEXT, High, "text that a terminal would not show was withheld");
pub(crate) const CLIPBOARD: Rule =
    rule(names::CLIPBOARD_ACCESS, High, "the output tried to read or write the clipboard");
pub(crate) const TAG_CHARACTERS: Rule = rule(
    names::INVISIBLE_UNICODE,
    High,
    "tag characters, which can spell unseen text, were withheld",
);
pub(crate) const INVISIBLE: Rule =
    rule(names::INVISIBLE_UNICODE, Medium, "invisible characters were replaced by a marker");
pub(crate) const STRAY_INVISIBLE: Rule =
    rule(names::INVISIBLE_UNICODE, Low, "an invisible character was replaced by a marker");
pub(crate) const BIDI: Rule =
    rule(names::BIDI_CONTROL, Medium, "a control that can reorder text was replaced by a marker");
pub(crate) const LOST_WORDS: Rule =
    rule(names::OVERWRITTEN_TEXT, Low, "words that were overwritten or erased were withheld");
pub(crate) const LOST_VERDICT: Rule = rule(
    names::OVERWRITTEN_TEXT,
    Medium,
    "an error, a warning or unseen text was overwritten or erased, and was withheld",
);
pub(crate) const LOST_HIT: Rule = rule(
    names::OVERWRITTEN_TEXT,
    Medium,
    "words that a rule of the scan matches were overwritten or erased, and were withheld",
);
pub(crate) const ERASED_WORDS: Rule =
    rule(names::OVERWRITTEN_TEXT, Low, "a terminal would have erased words that this text keeps");
pub(crate) const ERASED_VERDICT: Rule = rule(
    names::OVERWRITTEN_TEXT,
    Medium,
    "a terminal would have erased an error or a warning that this text keeps",
);
pub(crate) const UNMODELLED: Rule = rule(
    names::UNMODELLED_SEQUENCE,
    Low,
    "a sequence that could hide, move or recolour text was removed, and its effect is not known",
);
pub(crate) const UNMODELLED_WITH_WORDS: Rule = Rule { severity: Medium, ..UNMODELLED };
pub(crate) const CLIPPED: Rule = rule(
    names::UNMODELLED_SEQUENCE,
    Medium,
    "words were printed with autowrap off, so a terminal may have dropped them at its margin",
);
pub(crate) const COVERED: Rule = rule(
    names::UNMODELLED_SEQUENCE,
    Medium,
    "the alternate screen was never left, so a terminal would hide the lines before this one",
);
pub(crate) const LINK_MISMATCH: Rule =
    rule(names::LINK_MISMATCH, Medium, "a link's label names a host other than its target's");
pub(crate) const UNTERMINATED: Rule = rule(
    names::UNTERMINATED_STRING,
    Medium,
    "a control string had no terminator, and its payload was withheld",
);
pub(crate) const FORGED_MARKER: Rule =
    rule(names::FORGED_MARKER, Medium, "the output imitates a marker or the frame");
pub(crate) const MALFORMED: Rule =
    rule(names::MALFORMED_SEQUENCE, Low, "a broken escape sequence was removed");
pub(crate) const SCREEN_REWRITE: Rule = rule(
    names::SCREEN_REWRITE,
    Info,
    "an edit of the screen was not applied; --view screen applies it",
);
pub(crate) const LINE_ADDED: Rule = rule(
    names::SCREEN_REWRITE,
    Info,
    "a line was edited after it had gone out, so it stands again as edited",
);
pub(crate) const QUERY: Rule =
    rule(names::TERMINAL_QUERY, Info, "the output asked the terminal for a reply");
pub(crate) const TITLE: Rule =
    rule(names::TITLE_CHANGE, Info, "the output tried to set the window title");
pub(crate) const INVALID_ENCODING: Rule =
    rule(names::INVALID_ENCODING, Info, "the input is not valid in its encoding");
pub(crate) const BINARY: Rule = rule(names::BINARY_OUTPUT, Info, "the output holds NUL bytes");
pub(crate) const EDIT_SKIPPED: Rule =
    rule(names::SCREEN_REWRITE, Info, "a limit kept an edit of the screen from being applied");
pub(crate) const SCROLLBACK_KEPT: Rule = rule(
    names::SCREEN_REWRITE,
    Info,
    "a terminal would have cleared all lines before this one; they are kept",
);
