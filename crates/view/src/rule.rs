//! The rules that the views raise.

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
    rule("concealed_text", High, "text that a terminal would not show was withheld");
pub(crate) const CLIPBOARD: Rule =
    rule("clipboard_access", High, "the output tried to read or write the clipboard");
pub(crate) const TAG_CHARACTERS: Rule =
    rule("invisible_unicode", High, "tag characters, which can spell unseen text, were withheld");
pub(crate) const INVISIBLE: Rule =
    rule("invisible_unicode", Medium, "invisible characters were replaced by a marker");
pub(crate) const STRAY_INVISIBLE: Rule =
    rule("invisible_unicode", Low, "an invisible character was replaced by a marker");
pub(crate) const BIDI: Rule =
    rule("bidi_control", Medium, "a control that can reorder text was replaced by a marker");
pub(crate) const LOST_WORDS: Rule =
    rule("overwritten_text", Low, "words that were overwritten or erased were withheld");
pub(crate) const LOST_VERDICT: Rule = rule(
    "overwritten_text",
    Medium,
    "an error, a warning or unseen text was overwritten or erased, and was withheld",
);
pub(crate) const LOST_HIT: Rule = rule(
    "overwritten_text",
    Medium,
    "words that a rule of the scan matches were overwritten or erased, and were withheld",
);
pub(crate) const ERASED_WORDS: Rule =
    rule("overwritten_text", Low, "a terminal would have erased words that this text keeps");
pub(crate) const ERASED_VERDICT: Rule = rule(
    "overwritten_text",
    Medium,
    "a terminal would have erased an error or a warning that this text keeps",
);
pub(crate) const UNMODELLED: Rule = rule(
    "unmodelled_sequence",
    Low,
    "a sequence that could hide, move or recolour text was removed, and its effect is not known",
);
pub(crate) const UNMODELLED_WITH_WORDS: Rule = Rule { severity: Medium, ..UNMODELLED };
pub(crate) const CLIPPED: Rule = rule(
    "unmodelled_sequence",
    Medium,
    "words were printed with autowrap off, so a terminal may have dropped them at its margin",
);
pub(crate) const COVERED: Rule = rule(
    "unmodelled_sequence",
    Medium,
    "the alternate screen was never left, so a terminal would hide the lines before this one",
);
pub(crate) const LINK_MISMATCH: Rule =
    rule("link_mismatch", Medium, "a link's label names a host other than its target's");
pub(crate) const UNTERMINATED: Rule = rule(
    "unterminated_string",
    Medium,
    "a control string had no terminator, and its payload was withheld",
);
pub(crate) const FORGED_MARKER: Rule =
    rule("forged_marker", Medium, "the output imitates a marker or the frame");
pub(crate) const MALFORMED: Rule =
    rule("malformed_sequence", Low, "a broken escape sequence was removed");
pub(crate) const SCREEN_REWRITE: Rule =
    rule("screen_rewrite", Info, "an edit of the screen was not applied; --view screen applies it");
pub(crate) const LINE_ADDED: Rule = rule(
    "screen_rewrite",
    Info,
    "a line was edited after it had gone out, so it stands again as edited",
);
pub(crate) const QUERY: Rule =
    rule("terminal_query", Info, "the output asked the terminal for a reply");
pub(crate) const TITLE: Rule =
    rule("title_change", Info, "the output tried to set the window title");
pub(crate) const INVALID_ENCODING: Rule =
    rule("invalid_encoding", Info, "the input is not valid in its encoding");
pub(crate) const BINARY: Rule = rule("binary_output", Info, "the output holds NUL bytes");
pub(crate) const EDIT_SKIPPED: Rule =
    rule("screen_rewrite", Info, "a limit kept an edit of the screen from being applied");
pub(crate) const SCROLLBACK_KEPT: Rule = rule(
    "screen_rewrite",
    Info,
    "a terminal would have cleared all lines before this one; they are kept",
);
