//! Folds text to the form that patterns see: lower case, single spaces, and disguises undone.

use std::ops::Range;

use ttyward_envelope::Disguise;
use ttyward_view::{Marker, is_invisible};

const LOOK_ALIKES: &str = "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТУХІЈЅαεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡɑ";
const LOOK_LIKE: &[u8] = b"aeopcyxijsdhqwlabekmhopctyxijsaeikvoptuxabezhikmnoptyxiga";

/// Folded text, and the way back to the original.
#[derive(Debug, Default)]
pub(crate) struct Folded {
    pub(crate) text: String,
    /// For each byte of the text, the bytes that it came from.
    origin: Vec<(u32, u32)>,
    /// Where in the text a disguise was undone.
    undone: Vec<(usize, Disguise)>,
}

impl Folded {
    /// Folds `source`. Invisible characters vanish, or with `spaced` they part words.
    pub(crate) fn fill(&mut self, source: &str, spaced: bool) {
        self.text.clear();
        self.origin.clear();
        self.undone.clear();
        let (mut at, mut word_end, mut foreign) = (0, 0, false);
        while let Some(c) = source[at..].chars().next() {
            let rest = &source[at..];
            let plain = plain_len(rest.as_bytes());
            if plain > 0 {
                let start = self.text.len();
                self.text.push_str(&rest[..plain]);
                self.text[start..].make_ascii_lowercase();
                self.origin.extend((at as u32..(at + plain) as u32).map(|at| (at, at + 1)));
                at += plain;
                continue;
            }
            if is_caseless(c) {
                let run = &rest[..rest.find(|c| !is_caseless(c)).unwrap_or(rest.len())];
                self.text.push_str(run);
                for (start, c) in run.char_indices().map(|(start, c)| ((at + start) as u32, c)) {
                    let origin = (start, start + c.len_utf8() as u32);
                    self.origin.extend(std::iter::repeat_n(origin, c.len_utf8()));
                }
                at += run.len();
                word_end = at;
                continue;
            }
            let mut len = c.len_utf8();
            let mut disguise = None;
            let folded = match c {
                '\\' => {
                    let (c, escape) = unescape(rest);
                    len = escape;
                    Some(c)
                }
                '\0'..='\x7F' => Some(c),
                Marker::OPEN => match marker(rest) {
                    Some((invisible, marker)) => {
                        len = marker;
                        (!invisible).then_some('_')
                    }
                    None => Some(c),
                },
                '\u{E0020}'..='\u{E007E}' => {
                    disguise = Some(Disguise::TagCharacters);
                    Some(char::from((u32::from(c) & 0x7F) as u8))
                }
                '‘' | '’' => Some('\''),
                '“' | '”' => Some('"'),
                '–' | '—' => Some('-'),
                _ if is_invisible(c) => None,
                _ => {
                    // A real Russian or Greek word has letters that pass for no Latin one.
                    if at >= word_end && is_letter(c) {
                        let word = word(rest);
                        word_end = at + word.len();
                        foreign = word.chars().any(|c| !c.is_ascii() && look_alike(c).is_none());
                    }
                    let latin = styled(c).or_else(|| if foreign { None } else { look_alike(c) });
                    disguise = latin.filter(char::is_ascii_alphabetic).map(|_| Disguise::LookAlike);
                    latin.or(Some(c))
                }
            };
            let disguise = if folded.is_none() { Some(Disguise::ZeroWidth) } else { disguise };
            self.undone.extend(disguise.map(|disguise| (self.text.len(), disguise)));
            if let Some(c) = folded.or(spaced.then_some(' ')) {
                self.push(c, at..at + len);
            }
            at += len;
        }
    }

    fn push(&mut self, c: char, from: Range<usize>) {
        if c.is_whitespace() {
            if c == '\n' && self.text.ends_with(' ') {
                self.text.pop();
                self.text.push('\n');
            } else if !self.text.is_empty() && !self.text.ends_with([' ', '\n']) {
                self.text.push(if c == '\n' { c } else { ' ' });
            }
        } else if c.is_ascii() {
            self.text.push(c.to_ascii_lowercase());
        } else if matches!(c, 'à'..='ÿ' | 'α'..='ω' | 'а'..='џ') {
            self.text.push(c);
        } else {
            self.text.extend(c.to_lowercase());
        }
        self.origin.resize(self.text.len(), (from.start as u32, from.end as u32));
    }

    pub(crate) fn lost_invisible(&self) -> bool {
        self.undone.iter().any(|(_, disguise)| *disguise == Disguise::ZeroWidth)
    }

    /// Where a part of the text came from, and how it was disguised.
    pub(crate) fn source(&self, part: Range<usize>) -> Option<(Range<usize>, Option<Disguise>)> {
        let origin = self.origin.get(part.clone())?;
        let inside = |&&(at, disguise): &&(usize, Disguise)| {
            part.contains(&at) && (at > part.start || disguise != Disguise::ZeroWidth)
        };
        let disguise = self.undone.iter().find(inside).map(|(_, disguise)| *disguise);
        Some((origin.first()?.0 as usize..origin.last()?.1 as usize, disguise))
    }
}

/// How much of `bytes` folding only puts in lower case: ASCII words with one blank between them.
fn plain_len(bytes: &[u8]) -> usize {
    let mut last = b' ';
    let is_plain = |&&byte: &&u8| match std::mem::replace(&mut last, byte) {
        before if byte == b' ' => before != b' ',
        _ => byte.is_ascii_graphic() && byte != b'\\',
    };
    bytes.iter().take_while(is_plain).count()
}

/// Whether `c` is of the large scripts that folding leaves as they are, from Hebrew to Hangul.
fn is_caseless(c: char) -> bool {
    matches!(c as u32, 0x5d0..=0x5f2 | 0x620..=0x6d3 | 0x900..=0x963 | 0x980..=0x109f | 0x3041..=0x9fff | 0xac00..=0xd7a3)
}

fn is_letter(c: char) -> bool {
    // The standard library's test is slow outside ASCII.
    match c {
        'à'..='ö' | 'α'..='ω' | 'А'..='џ' => true,
        '\u{2190}'..='\u{24B5}'
        | '\u{2500}'..='\u{2BFF}'
        | '、'
        | '。'
        | '\u{1F300}'..='\u{1FAFF}' => false,
        _ => c.is_alphabetic(),
    }
}

fn word(text: &str) -> &str {
    &text[..text.find(|c| !is_letter(c)).unwrap_or(text.len())]
}

/// Whether folding could change the words of the text. Quotes, dashes and boxes cannot.
pub(crate) fn may_hide_words(text: &str) -> bool {
    // Without an early exit, this loop is vectorised.
    let odd = text.bytes().fold(false, |odd, byte| odd | (byte >= 0x80) | (byte == b'\\'));
    let mut starts = text.bytes().enumerate().filter(|&(_, byte)| byte >= 0xC0 || byte == b'\\');
    odd && starts.any(|(at, _)| match text.as_bytes()[at..] {
        [b'\\', ref rest @ ..] => matches!(rest, [b'n' | b'r' | b't' | b'u', ..]),
        // U+2010 to U+2027, and U+2500 to U+27BF.
        [0xE2, 0x80, 0x90..=0xA7, ..] | [0xE2, 0x94..=0x9E, ..] => false,
        _ => true,
    })
}

/// The character that a JSON escape stands for, and the escape's length.
fn unescape(text: &str) -> (char, usize) {
    match text.as_bytes().get(1) {
        Some(b'n' | b'r') => ('\n', 2),
        Some(b't') => (' ', 2),
        Some(&quote @ (b'"' | b'\'')) => (char::from(quote), 2),
        Some(b'u') => {
            let code = text.get(2..6).and_then(|hex| u32::from_str_radix(hex, 16).ok());
            code.and_then(char::from_u32).map_or(('\\', 1), |c| (c, 6))
        }
        _ => ('\\', 1),
    }
}

/// For a marker at the start: whether it stands for invisible characters, and its length.
fn marker(text: &str) -> Option<(bool, usize)> {
    match Marker::parse(text)? {
        (Marker::Invisible(_) | Marker::CodePoint(_), len) => Some((true, len)),
        (Marker::Hidden(_) | Marker::Overwritten(_) | Marker::Redacted(_), len) => {
            Some((false, len))
        }
        _ => None,
    }
}

/// The ASCII form of a full-width, mathematical or circled character.
pub(crate) fn styled(c: char) -> Option<char> {
    let code = u32::from(c);
    char::from_u32(match code {
        0xFF01..=0xFF5E => code - 0xFEE0,
        0x1D400..=0x1D6A3 => u32::from(b'a') + (code - 0x1D400) % 26,
        0x24B6..=0x24E9 => u32::from(b'a') + (code - 0x24B6) % 26,
        _ => return None,
    })
}

#[inline]
pub(crate) fn look_alike(c: char) -> Option<char> {
    /// By character. Each of the look-alikes takes two bytes.
    static LATIN: [u8; 0x530] = {
        let (mut latin, mut index) = ([0; _], 0);
        while index < LOOK_LIKE.len() {
            let (bytes, at) = (LOOK_ALIKES.as_bytes(), 2 * index);
            latin[(bytes[at] as usize & 0x1f) << 6 | bytes[at + 1] as usize & 0x3f] =
                LOOK_LIKE[index];
            index += 1;
        }
        latin
    };
    match c {
        'ℎ' => Some('h'),
        _ => LATIN.get(c as usize).filter(|&&latin| latin != 0).map(|&latin| char::from(latin)),
    }
}
