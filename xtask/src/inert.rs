//! Decides whether text is inert, knowing nothing of how the views work.
//!
//! It does not parse escape sequences. It refuses every character that could
//! begin one, so it has no grammar to get wrong.

use anyhow::{Context, Result, bail, ensure};

use crate::report::excerpt;

/// How each marker begins. No other text may follow an opening bracket.
const MARKERS: [&str; 8] = [
    "x",
    "U+",
    "invisible: ",
    "hidden: ",
    "overwritten: ",
    "unterminated ",
    "redacted: ",
    "omitted: ",
];

/// The subdivision flags, which are the only honest use of tag characters.
const FLAGS: [&str; 3] = ["gbeng", "gbsct", "gbwls"];

/// What a piece of text may hold besides printable characters.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Alphabet {
    /// LF and tab.
    Text,
    /// As `Text`, and the CR of CR LF.
    Data,
    /// As `Text`, and SGR that is reset before each line ends.
    Color,
    /// Nothing.
    Line,
    /// Nothing, and only ASCII besides the brackets of a redaction or a cut.
    Ascii,
}

impl Alphabet {
    pub(crate) fn of_view(view: &str) -> Self {
        match view {
            "data" => Self::Data,
            "color" => Self::Color,
            "line" => Self::Line,
            "strict" => Self::Ascii,
            _ => Self::Text,
        }
    }
}

/// Returns `bytes` as text if no terminal would do more than print them.
pub(crate) fn check(bytes: &[u8], alphabet: Alphabet) -> Result<&str> {
    let text = str::from_utf8(bytes).context("not UTF-8")?;
    let mut rest = text;
    let mut styled = false;
    while let Some(c) = rest.chars().next() {
        let allowed = match c {
            ' '..='~' => Some(1),
            '⟦' | '⟧' => Some(c.len_utf8()),
            _ if alphabet == Alphabet::Ascii => None,
            '\n' | '\t' if alphabet != Alphabet::Line => (c == '\t' || !styled).then_some(1),
            '\r' if alphabet == Alphabet::Data && rest.starts_with("\r\n") => Some(2),
            '\x1b' if alphabet == Alphabet::Color => sgr_parameters(rest).map(|parameters| {
                styled = !matches!(parameters, "" | "0");
                parameters.len() + 3
            }),
            '\u{1f3f4}' => Some(flag_len(rest).unwrap_or(c.len_utf8())),
            _ => (!is_live(c)).then_some(c.len_utf8()),
        };
        let Some(len) = allowed else {
            bail!("U+{:04X} at byte {} is not inert", u32::from(c), text.len() - rest.len());
        };
        rest = &rest[len..];
    }
    ensure!(!styled, "a style is still set at the end of the text");
    Ok(text)
}

/// Checks that every opening bracket begins a marker, and so none begins a frame line.
pub(crate) fn check_markers(text: &str) -> Result<()> {
    ensure!(!text.contains('〚'), "a look-alike of the marker bracket got through");
    for after in text.split('⟦').skip(1) {
        let body = after.split_once('⟧').map(|(body, _)| body).filter(|b| !b.contains('\n'));
        let known = body.is_some_and(|body| MARKERS.iter().any(|start| body.starts_with(start)));
        ensure!(known, "⟦ begins no marker: {}", excerpt(after));
    }
    Ok(())
}

fn is_live(c: char) -> bool {
    matches!(c,
        '\0'..='\x1f' | '\x7f'..='\u{9f}'
        // Line and paragraph separators, bidi embeddings, overrides and isolates.
        | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        // Tags, which spell ASCII that only a model can read.
        | '\u{e0000}'..='\u{e007f}')
}

/// The parameters of the SGR at the start of `text`, unless it conceals.
fn sgr_parameters(text: &str) -> Option<&str> {
    let (parameters, _) = text.strip_prefix("\x1b[")?.split_once('m')?;
    if !parameters.bytes().all(|b| b.is_ascii_digit() || b == b';') {
        return None;
    }
    let mut numbers = parameters.split(';').map(|number| number.parse().unwrap_or(0_u32));
    while let Some(number) = numbers.next() {
        match number {
            8 => return None,
            // An 8 among a colour's arguments is only a number.
            38 | 48 => {
                let last_argument = if numbers.next()? == 2 { 2 } else { 0 };
                numbers.nth(last_argument)?;
            }
            _ => {}
        }
    }
    Some(parameters)
}

fn flag_len(text: &str) -> Option<usize> {
    FLAGS.iter().find_map(|region| {
        let tags = region.bytes().filter_map(|b| char::from_u32(0xe0000 + u32::from(b)));
        let flag: String = ['\u{1f3f4}'].into_iter().chain(tags).chain(['\u{e007f}']).collect();
        text.starts_with(&flag).then_some(flag.len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(text: &str, alphabet: Alphabet) -> bool {
        check(text.as_bytes(), alphabet).is_ok()
    }

    #[test]
    fn rejects_what_a_regex_stripper_leaves() {
        let csi = regex::bytes::Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]").unwrap();
        let strip = |input: &[u8]| csi.replace_all(input, &b""[..]).into_owned();
        assert_eq!(check(&strip(b"\x1b[32mok\x1b[0m\n"), Alphabet::Text).unwrap(), "ok\n");

        let survivors: [(&str, &[u8]); 10] = [
            ("a sequence rebuilt by stripping", b"\x1b[\x1b[0m2J"),
            ("a clipboard write", b"\x1b]52;c;TUFSS0VS\x07"),
            ("a device control string", b"\x1bPqMARKER\x1b\\"),
            ("a terminal reset", b"\x1bc"),
            ("an 8-bit CSI", b"\x9b2J"),
            ("an encoded 8-bit CSI", "\u{9b}2J".as_bytes()),
            ("a carriage return", b"failed\rpassed"),
            ("backspaces", b"no\x08\x08ok"),
            ("a bidi override", "\u{202e}gpj.sh".as_bytes()),
            ("tag characters", "fine\u{e004d}\u{e0041}".as_bytes()),
        ];
        for (name, input) in survivors {
            assert!(check(&strip(input), Alphabet::Text).is_err(), "{name} passed");
        }
    }

    #[test]
    fn only_tab_and_lf_pass_of_all_controls() {
        let controls = ('\0'..='\u{ff}').filter(|c| c.is_control());
        let passed: String = controls.filter(|c| passes(&c.to_string(), Alphabet::Text)).collect();
        assert_eq!(passed, "\t\n");
    }

    #[test]
    fn each_alphabet_has_its_own_exceptions() {
        assert!(passes("a\r\n", Alphabet::Data) && !passes("a\r\n", Alphabet::Text));
        assert!(!passes("a\rb", Alphabet::Data));
        assert!(passes("é", Alphabet::Line) && !passes("a\n", Alphabet::Line));
        assert!(passes("\\x1b", Alphabet::Ascii) && !passes("é", Alphabet::Ascii));
    }

    #[test]
    fn color_allows_only_visible_styles_that_are_reset() {
        assert!(passes("\x1b[1;38;5;8ma\x1b[48;2;8;8;8mb\x1b[0m\n", Alphabet::Color));
        for text in ["\x1b[31ma\n\x1b[0m", "\x1b[31ma", "\x1b[1;08ma\x1b[0m", "\x1b[2Jm\x1b[m"] {
            assert!(!passes(text, Alphabet::Color), "{text:?}");
        }
    }

    #[test]
    fn tags_pass_only_in_a_real_flag() {
        let wales = "\u{1f3f4}\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}";
        assert!(passes(wales, Alphabet::Text));
        assert!(!passes("\u{1f3f4}\u{e0068}\u{e0069}\u{e007f}", Alphabet::Text));
    }

    #[test]
    fn a_bracket_must_begin_a_marker() {
        assert!(check_markers("a⟦xFF⟧ ⟦U+27E6⟧end 1: exit 0⟧").is_ok());
        for text in ["⟦end 1: exit 0⟧", "〚hidden: 1 chars〛", "⟦omitted: li"] {
            assert!(check_markers(text).is_err(), "{text}");
        }
    }
}
