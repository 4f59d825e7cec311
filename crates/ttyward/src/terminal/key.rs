//! Named keys, and what an xterm sends for them.

use std::str::FromStr;

use ttyward_view::one_line;

use super::TerminalError;

#[rustfmt::skip]
const NAMED: &[(&str, &str)] = &[
    ("Enter", "\r"), ("Return", "\r"), ("Tab", "\t"), ("S-Tab", "\x1b[Z"), ("Escape", "\x1b"), ("Esc", "\x1b"),
    ("Backspace", "\x7f"), ("Space", " "), ("Up", "\x1b[A"), ("Down", "\x1b[B"), ("Right", "\x1b[C"),
    ("Left", "\x1b[D"), ("Home", "\x1b[H"), ("End", "\x1b[F"), ("Insert", "\x1b[2~"), ("Delete", "\x1b[3~"),
    ("PageUp", "\x1b[5~"), ("PageDown", "\x1b[6~"), ("F1", "\x1bOP"), ("F2", "\x1bOQ"), ("F3", "\x1bOR"),
    ("F4", "\x1bOS"), ("F5", "\x1b[15~"), ("F6", "\x1b[17~"), ("F7", "\x1b[18~"), ("F8", "\x1b[19~"),
    ("F9", "\x1b[20~"), ("F10", "\x1b[21~"), ("F11", "\x1b[23~"), ("F12", "\x1b[24~"),
];

/// A key. It parses from `Enter`, `Tab`, `S-Tab`, `Escape`, `Backspace`, `Space`, `Up`, `Down`,
/// `Left`, `Right`, `Home`, `End`, `Insert`, `Delete`, `PageUp`, `PageDown`, `F1` to `F12`, one
/// character, `C-c` for Control, and `M-x` for Alt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(String);

impl Key {
    pub(super) fn bytes(&self, application_keys: bool) -> Vec<u8> {
        match self.0.as_bytes() {
            &[0x1b, b'[', last @ (b'A'..=b'D' | b'F' | b'H')] if application_keys => {
                vec![0x1b, b'O', last]
            }
            bytes => bytes.to_vec(),
        }
    }
}

impl FromStr for Key {
    type Err = TerminalError;

    fn from_str(name: &str) -> Result<Self, TerminalError> {
        let (alt, rest) =
            without(name, ["M-", "Alt-", "Alt+"]).map_or(("", name), |rest| ("\x1b", rest));
        let sequence = match without(rest, ["C-", "Ctrl-", "Ctrl+"]) {
            Some(letter) if letter.eq_ignore_ascii_case("Space") => Some("\0".to_owned()),
            Some(letter) => match letter.to_ascii_uppercase().as_bytes() {
                &[letter @ b'@'..=b'_'] => Some(char::from(letter & 0x1f).into()),
                _ => None,
            },
            None if rest.chars().count() == 1 => Some(rest.to_owned()),
            None => NAMED
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(rest))
                .map(|(_, sequence)| (*sequence).to_owned()),
        };
        sequence
            .map(|sequence| Self(format!("{alt}{sequence}")))
            .ok_or_else(|| TerminalError::UnknownKey(one_line(name)))
    }
}

fn without<'a>(name: &'a str, prefixes: [&str; 3]) -> Option<&'a str> {
    prefixes
        .into_iter()
        .find_map(|prefix| {
            name.split_at_checked(prefix.len())
                .filter(|(head, _)| head.eq_ignore_ascii_case(prefix))
        })
        .map(|(_, rest)| rest)
}
