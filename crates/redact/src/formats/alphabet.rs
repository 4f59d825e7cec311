//! The characters that the body of a token may have.

const DIGIT: u16 = 1;
const HEX_LOWER: u16 = 1 << 1;
const HEX_UPPER: u16 = 1 << 2;
const LOWER: u16 = 1 << 3;
const UPPER: u16 = 1 << 4;
const DASH: u16 = 1 << 5;
const UNDERSCORE: u16 = 1 << 6;
const DOT: u16 = 1 << 7;
const PLUS_OR_SLASH: u16 = 1 << 8;
const EQUALS: u16 = 1 << 9;
const TILDE: u16 = 1 << 10;
const ALNUM: u16 = DIGIT | LOWER | UPPER;
const URL64: u16 = ALNUM | DASH | UNDERSCORE;

/// A set of characters, as the kinds of character that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub(crate) enum Alphabet {
    Digits = DIGIT,
    Hex = DIGIT | HEX_LOWER | HEX_UPPER,
    Uuid = DIGIT | HEX_LOWER | HEX_UPPER | DASH,
    Lower = DIGIT | LOWER,
    Upper = DIGIT | UPPER,
    Alnum = ALNUM,
    Word = ALNUM | UNDERSCORE,
    Url64 = URL64,
    Padded = URL64 | EQUALS,
    Dotted = URL64 | DOT,
    Tilde = URL64 | DOT | TILDE,
    Base64 = ALNUM | PLUS_OR_SLASH | EQUALS,
    Any64 = URL64 | PLUS_OR_SLASH | EQUALS,
}

static KINDS: [u16; 256] = {
    let mut kinds = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        kinds[byte as usize] = match byte {
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' => LOWER | HEX_LOWER,
            b'A'..=b'F' => UPPER | HEX_UPPER,
            b'g'..=b'z' => LOWER,
            b'G'..=b'Z' => UPPER,
            b'-' => DASH,
            b'_' => UNDERSCORE,
            b'.' => DOT,
            b'+' | b'/' => PLUS_OR_SLASH,
            b'=' => EQUALS,
            b'~' => TILDE,
            _ => 0,
        };
        byte += 1;
    }
    kinds
};

impl Alphabet {
    pub(crate) fn has(self, byte: u8) -> bool {
        KINDS[usize::from(byte)] & self as u16 != 0
    }
}
