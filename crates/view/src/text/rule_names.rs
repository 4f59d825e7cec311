//! The names of the rules that the views raise, as [`Finding::rule`](crate::Finding::rule) has them.

/// A control can reorder text.
pub const BIDI_CONTROL: &str = "bidi_control";
/// The output holds NUL bytes.
pub const BINARY_OUTPUT: &str = "binary_output";
/// A sequence reads or writes the clipboard.
pub const CLIPBOARD_ACCESS: &str = "clipboard_access";
/// A terminal would not show some text.
pub const CONCEALED_TEXT: &str = "concealed_text";
/// The output imitates a marker or the frame.
pub const FORGED_MARKER: &str = "forged_marker";
/// The input is not valid in its encoding.
pub const INVALID_ENCODING: &str = "invalid_encoding";
/// Some characters are invisible.
pub const INVISIBLE_UNICODE: &str = "invisible_unicode";
/// A link's label names another host than its target's.
pub const LINK_MISMATCH: &str = "link_mismatch";
/// A sequence is broken.
pub const MALFORMED_SEQUENCE: &str = "malformed_sequence";
/// Words were overwritten or erased.
pub const OVERWRITTEN_TEXT: &str = "overwritten_text";
/// An edit of the screen was not applied in place.
pub const SCREEN_REWRITE: &str = "screen_rewrite";
/// A sequence asks the terminal for a reply.
pub const TERMINAL_QUERY: &str = "terminal_query";
/// A sequence sets the window's title.
pub const TITLE_CHANGE: &str = "title_change";
/// A sequence has an effect that is not followed.
pub const UNMODELLED_SEQUENCE: &str = "unmodelled_sequence";
/// A control string has no terminator.
pub const UNTERMINATED_STRING: &str = "unterminated_string";

/// All of these.
pub const ALL: &[&str] = &[
    BIDI_CONTROL,
    BINARY_OUTPUT,
    CLIPBOARD_ACCESS,
    CONCEALED_TEXT,
    FORGED_MARKER,
    INVALID_ENCODING,
    INVISIBLE_UNICODE,
    LINK_MISMATCH,
    MALFORMED_SEQUENCE,
    OVERWRITTEN_TEXT,
    SCREEN_REWRITE,
    TERMINAL_QUERY,
    TITLE_CHANGE,
    UNMODELLED_SEQUENCE,
    UNTERMINATED_STRING,
];
