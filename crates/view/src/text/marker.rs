//! The markers that stand in cleaned text for what is not there.
//!
//! This is the only place that knows how they are spelled. Outside the data view, output cannot
//! print [`Marker::OPEN`], so every one in cleaned text is ours.

use std::fmt;
use std::ops::Range;

use super::unicode::is_bracket;
use crate::Inert;

/// The words that follow the bracket in markers and in the frame of a run.
const FIRST_WORDS: [&str; 13] = [
    "omitted",
    "terminal",
    "ttyward",
    "withheld",
    "run",
    "end",
    "stdout",
    "stderr",
    "hidden",
    "invisible",
    "overwritten",
    "unterminated",
    "redacted",
];

/// One marker. Its `Display` form is how it stands in text.
///
/// ```
/// use ttyward_view::Marker;
///
/// let text = format!("{} and more", Marker::Hidden(7));
/// assert_eq!(text, "⟦hidden: 7 chars⟧ and more");
/// assert_eq!(Marker::parse(&text), Some((Marker::Hidden(7), 21)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Marker<'a> {
    /// Invalid bytes or controls, as pairs of hex digits with a blank between them.
    Bytes(&'a str),
    /// One character that may not stand as it is.
    CodePoint(char),
    /// This many invisible characters.
    Invisible(u64),
    /// This many concealed characters.
    Hidden(u64),
    /// This many characters that were overwritten or erased.
    Overwritten(u64),
    /// A control string with no terminator: its kind, and the size of its payload.
    Unterminated(&'a str, u64),
    /// A secret of this kind, which `#` and a number may follow.
    Redacted(&'a str),
    /// A cut of whole lines, from the first to the last.
    OmittedLines(u64, u64),
    /// Whole lines, from the first to the last, that were folded: how many are of which kind.
    Folded(u64, u64, u64, Folded),
    /// A cut of this many bytes.
    OmittedBytes(u64),
    /// A key of a JSON object that was not inert, by its number.
    WithheldKey(u64),
    /// Other words of ours, such as a line of a frame. They are never parsed back.
    Words(&'a str),
}

/// What a [`Marker::Folded`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folded {
    /// Lines like earlier ones.
    Repeats,
    /// Lines that say that a test passed.
    Passing,
    /// Lines of progress.
    Progress,
    /// Lines that the passing run also printed.
    Known,
    /// Lines of source code, or of a long list.
    Listing,
    /// Lines of binary data.
    Binary,
}

impl Folded {
    /// A fold of several kinds is named by the first of these that it has.
    pub(crate) const ALL: [Self; 6] =
        [Self::Repeats, Self::Passing, Self::Progress, Self::Known, Self::Listing, Self::Binary];

    fn words(self) -> &'static str {
        match self {
            Self::Repeats => "repeated",
            Self::Passing => "passing",
            Self::Progress => "of progress",
            Self::Known => "like before",
            Self::Listing => "of a listing",
            Self::Binary => "binary",
        }
    }
}

/// A stretch of cleaned text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Piece<'a> {
    /// Text with no marker in it.
    Text(&'a str),
    /// A marker, and how it is spelled.
    Marker(Marker<'a>, &'a str),
}

impl<'a> Marker<'a> {
    /// What every marker starts with.
    pub const OPEN: char = '⟦';
    /// What every marker ends with.
    pub const CLOSE: char = '⟧';
    /// The most bytes in a marker other than [`Bytes`](Self::Bytes) and [`Words`](Self::Words).
    pub const LONGEST: usize = 96;
    /// Three characters for each byte of a held line.
    const LONGEST_BYTES: usize = 200_000;

    /// The marker that `text` starts with, and its length. Only an exact spelling counts, so that no
    /// phrase can hide between forged brackets.
    pub fn parse(text: &'a str) -> Option<(Self, usize)> {
        let inside = text.strip_prefix(Self::OPEN)?;
        let is_hex = inside.starts_with('x');
        let most = if is_hex { Self::LONGEST_BYTES } else { Self::LONGEST };
        let len = inside.bytes().take(most).take_while(|&byte| is_inner(byte)).count();
        let rest = inside[len..].strip_prefix(Self::CLOSE)?;
        Some((Self::of_words(&inside[..len])?, text.len() - rest.len()))
    }

    fn of_words(words: &'a str) -> Option<Self> {
        let number = |digits: &str| digits.parse::<u64>().ok();
        let chars = |rest: &str| number(rest.strip_suffix(" chars")?);
        let bytes = |rest: &str| number(rest.strip_suffix(" bytes")?);
        Some(match words.split_once(": ") {
            Some(("invisible", rest)) => Self::Invisible(chars(rest)?),
            Some(("hidden", rest)) => Self::Hidden(chars(rest)?),
            Some(("overwritten", rest)) => Self::Overwritten(chars(rest)?),
            Some(("redacted", kind)) if !kind.contains(' ') => Self::Redacted(kind),
            Some(("omitted", rest)) => match rest.strip_prefix("lines ") {
                Some(lines) => {
                    let (first, last) = lines.split_once('-')?;
                    let Some((last, folded)) = last.split_once(", ") else {
                        return Some(Self::OmittedLines(number(first)?, number(last)?));
                    };
                    let (count, words) = folded.split_once(' ')?;
                    let kind = Folded::ALL.into_iter().find(|kind| kind.words() == words)?;
                    Self::Folded(number(first)?, number(last)?, number(count)?, kind)
                }
                None => Self::OmittedBytes(bytes(rest)?),
            },
            Some((head, rest)) => {
                let kind = head.strip_prefix("unterminated ").filter(|kind| kind.len() <= 3)?;
                Self::Unterminated(kind, bytes(rest)?)
            }
            None if let Some(code) = words.strip_prefix("U+") => {
                Self::CodePoint(char::from_u32(u32::from_str_radix(code, 16).ok()?)?)
            }
            None if let Some(key) = words.strip_prefix("withheld key ") => {
                Self::WithheldKey(number(key)?)
            }
            None => Self::Bytes(words.strip_prefix('x').filter(|hex| hex.bytes().all(is_hex))?),
        })
    }

    /// `text` in stretches of text and markers. A bracket that starts no marker is text.
    pub fn split(mut text: &'a str) -> impl Iterator<Item = Piece<'a>> {
        std::iter::from_fn(move || {
            let mut opens = text.match_indices(Self::OPEN);
            let next = opens.find_map(|(at, _)| Some((at, Self::parse(&text[at..])?)));
            let (piece, len) = match next {
                Some((0, (marker, len))) => (Piece::Marker(marker, &text[..len]), len),
                Some((at, _)) => (Piece::Text(&text[..at]), at),
                None if text.is_empty() => return None,
                None => (Piece::Text(text), text.len()),
            };
            text = &text[len..];
            Some(piece)
        })
    }

    /// Where the marker starts that the end of `head` would cut, if it does cut one.
    pub fn cut_by_end_of(head: &[u8]) -> Option<usize> {
        let run = |most: usize, belongs: fn(u8) -> bool| {
            head.iter().rev().take(most).take_while(|&&byte| belongs(byte)).count()
        };
        let opens = |len: usize, opening: &str| {
            head[..head.len() - len].strip_suffix(opening.as_bytes()).map(<[u8]>::len)
        };
        opens(run(Self::LONGEST, is_inner), "⟦")
            .or_else(|| opens(run(Self::LONGEST_BYTES, is_hex), "⟦x"))
    }

    /// The place of the marker that the offset `at` lies inside.
    pub fn around(text: &[u8], at: usize) -> Option<Range<usize>> {
        let start = Self::cut_by_end_of(text.get(..at)?)?;
        let rest = text[at..].iter().take(Self::LONGEST_BYTES).take_while(|&&byte| is_inner(byte));
        let end = at + rest.count() + Self::CLOSE.len_utf8();
        Marker::parse(str::from_utf8(text.get(start..end)?).ok()?).map(|_| start..end)
    }

    /// The longest start of `text` that has at most `len` bytes, and cuts no character or marker.
    pub fn head(text: &str, len: usize) -> &str {
        let head = &text[..text.floor_char_boundary(len)];
        &head[..Self::cut_by_end_of(head.as_bytes()).unwrap_or(head.len())]
    }

    /// That start, with a marker for the rest if there is any.
    pub fn clip(text: &str, len: usize) -> String {
        if text.len() <= len {
            return text.to_owned();
        }
        let head = Self::head(text, len);
        format!("{head}{}", Marker::OmittedBytes((text.len() - head.len()) as u64))
    }

    /// Text of the data view, with a marker for each bracket, so that it can forge none.
    pub fn escape_brackets(text: &str) -> String {
        let mut escaped = String::with_capacity(text.len());
        for c in text.chars() {
            if is_bracket(c) {
                escaped += &Marker::CodePoint(c).to_string();
            } else {
                escaped.push(c);
            }
        }
        escaped
    }

    /// The reverse, for text of the readable view. `None` if it has no marker for a bracket.
    pub fn unescape_brackets(text: &str) -> Option<String> {
        let mut plain = String::with_capacity(text.len());
        for piece in Marker::split(text) {
            match piece {
                Piece::Marker(Marker::CodePoint(c), _) if is_bracket(c) => plain.push(c),
                Piece::Marker(_, spelled) | Piece::Text(spelled) => plain.push_str(spelled),
            }
        }
        (plain.len() != text.len()).then_some(plain)
    }

    /// Whether it is a [`CodePoint`](Self::CodePoint) that stands for a bracket of the output's own.
    pub fn is_bracket(self) -> bool {
        matches!(self, Self::CodePoint(c) if is_bracket(c))
    }

    /// What stands between its brackets.
    pub(crate) fn words(self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::Bytes(hex) => write!(f, "x{hex}"),
            Self::CodePoint(c) => write!(f, "U+{:04X}", u32::from(c)),
            Self::Invisible(chars) => write!(f, "invisible: {chars} chars"),
            Self::Hidden(chars) => write!(f, "hidden: {chars} chars"),
            Self::Overwritten(chars) => write!(f, "overwritten: {chars} chars"),
            Self::Unterminated(kind, bytes) => write!(f, "unterminated {kind}: {bytes} bytes"),
            Self::Redacted(kind) => write!(f, "redacted: {kind}"),
            Self::OmittedLines(first, last) => write!(f, "omitted: lines {first}-{last}"),
            Self::Folded(first, last, count, kind) => {
                write!(f, "omitted: lines {first}-{last}, {count} {}", kind.words())
            }
            Self::OmittedBytes(bytes) => write!(f, "omitted: {bytes} bytes"),
            Self::WithheldKey(number) => write!(f, "withheld key {number}"),
            Self::Words(words) => f.write_str(words),
        })
    }

    /// How many columns the text took on a terminal that it stands for.
    pub(crate) fn columns(self) -> usize {
        match self {
            Self::Hidden(chars) => chars as usize,
            _ => usize::from(self.is_bracket()),
        }
    }

    /// Whether a reader could take a bracket of the output's, with this after it, for a marker.
    pub(crate) fn is_imitated_by(after_bracket: &str) -> bool {
        let head = after_bracket.chars().take(24).skip_while(|c| c.is_whitespace());
        let head = String::from_iter(head).to_ascii_lowercase();
        let word = head.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is_byte = matches!(word.as_bytes(), [b'x', high, low]
            if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
        is_byte || head.starts_with("u+") || FIRST_WORDS.contains(&word)
    }
}

impl fmt::Display for Marker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", Self::OPEN, self.words(), Self::CLOSE)
    }
}

impl Inert {
    /// Appends a marker whose words are known to be inert.
    pub(crate) fn push_marker(&mut self, marker: Marker<'_>) {
        use fmt::Write;
        _ = write!(self.0, "{marker}");
    }
}

fn is_inner(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b" :+-_,#".contains(&byte)
}

fn is_hex(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'A'..=b'F' | b' ')
}

#[cfg(test)]
mod tests {
    use super::Marker::*;
    use super::*;

    const ALL: [Marker<'static>; 11] = [
        Bytes("CD E5"),
        CodePoint('\u{202e}'),
        Invisible(6),
        Hidden(7),
        Overwritten(12),
        Unterminated("OSC", 25),
        Redacted("github_token"),
        OmittedLines(61, u64::MAX),
        Marker::Folded(2, 90, 44, super::Folded::Listing),
        OmittedBytes(9),
        WithheldKey(1),
    ];

    #[test]
    fn each_is_read_back_and_never_cut() {
        for marker in ALL {
            let spelled = marker.to_string();
            let text = format!("é {spelled} b");
            let pieces = [Piece::Text("é "), Piece::Marker(marker, &spelled), Piece::Text(" b")];
            assert_eq!(Vec::from_iter(Marker::split(&text)), pieces);
            let place = 3..3 + spelled.len();
            for len in place.clone() {
                assert_eq!(Marker::head(&text, len), "é ");
            }
            assert_eq!(Marker::around(text.as_bytes(), 8), Some(place));
        }
        assert_eq!(Marker::clip("a⟦x00⟧", 5), "a⟦omitted: 9 bytes⟧");
    }

    #[test]
    fn other_words_in_brackets_are_text() {
        for text in ["⟦redacted: two words⟧", "⟦hidden: many chars⟧", "⟦xyz⟧", "⟦U+41", "⟦⟧"]
        {
            assert_eq!(Vec::from_iter(Marker::split(text)), [Piece::Text(text)]);
        }
    }
}
