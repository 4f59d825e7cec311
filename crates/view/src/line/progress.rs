//! The signs by which text is known for a display of progress.

/// Units that follow a number in progress displays.
const AMOUNT_UNITS: &[&str] = &[
    "b", "k", "m", "g", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "bytes", "it", "fps",
    "item", "items",
];
const TIME_UNITS: &[&str] = &["s", "ms", "sec", "seconds"];

pub(crate) fn looks_like_progress(text: &str) -> bool {
    has_sign(text, Measure::Time)
}

/// Whether it has a sign of progress other than a time. Errors have times too, and `file:10:15`
/// looks like one.
pub(crate) fn is_display(text: &str) -> bool {
    has_sign(text, Measure::Amount)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Measure {
    /// `N:NN`, or a number with a unit of time.
    Time,
    /// `N%`, `N/N`, `N of N`, or a number with a unit of size or rate.
    Amount,
}

/// The bytes that a number, a bar or a glyph of progress can start with.
const STARTS_SIGN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] =
            matches!(byte as u8, b'0'..=b'9' | b'.' | b'[' | b'|' | b'#' | b'=' | 0xe2 | 0xf0);
        byte += 1;
    }
    table
};

/// Whether `text` has a drawing, or a measure that says as much as `least`.
fn has_sign(text: &str, least: Measure) -> bool {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(skipped) = bytes[at..].iter().position(|&byte| STARTS_SIGN[usize::from(byte)]) {
        at += skipped;
        let (len, is_sign) = match &bytes[at..] {
            rest @ [b'0'..=b'9', ..] => {
                let len = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                (len, measure(&bytes[..at], &rest[len..]) >= Some(least))
            }
            [b'.', b'.', b'.', ..]
            | [b'#', b'#', b'#', b'#', ..]
            | [b'=', b'=', b'=', b'>', ..] => {
                return true;
            }
            [b'[' | b'|', inside @ ..] => (1, is_bar(inside)),
            [0x80..=0xff, ..] => (1, text[at..].starts_with(is_progress_glyph)),
            _ => (1, false),
        };
        if is_sign {
            return true;
        }
        at += len;
    }
    has_ascii_spinner(text)
}

/// What the digits between `before` and `rest` measure.
fn measure(before: &[u8], rest: &[u8]) -> Option<Measure> {
    fn unspaced(bytes: &[u8]) -> &[u8] {
        &bytes[bytes.iter().take_while(|&&byte| byte == b' ').count()..]
    }
    let after = unspaced(rest);
    match after {
        [b'%', ..] | [0xef, 0xbc, 0x85, ..] => Some(Measure::Amount),
        // Digits inside a name or a hash measure nothing.
        _ if before.last().is_some_and(u8::is_ascii_alphabetic) => None,
        [b'/', total @ ..] | [b'o', b'f', total @ ..] => {
            unspaced(total).first().is_some_and(u8::is_ascii_digit).then_some(Measure::Amount)
        }
        _ if matches!(rest, [b':', b'0'..=b'9', b'0'..=b'9', ..]) => Some(Measure::Time),
        _ => {
            unit(&after[..after.iter().take(8).take_while(|it| it.is_ascii_alphanumeric()).count()])
        }
    }
}

fn unit(word: &[u8]) -> Option<Measure> {
    let is_among =
        |units: &[&str]| units.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word));
    match word.first().map(u8::to_ascii_lowercase) {
        Some(b'b'..=b't') if is_among(AMOUNT_UNITS) => Some(Measure::Amount),
        Some(b'm' | b's') if is_among(TIME_UNITS) => Some(Measure::Time),
        _ => None,
    }
}

/// Whether a number in `token` measures progress.
pub(super) fn measures(token: &str) -> bool {
    let bytes = token.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let mut starts = (0..bytes.len()).filter(|&at| is_digit(at) && !is_digit(at.wrapping_sub(1)));
    starts.any(|start| {
        let len = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        measure(&bytes[..start], &bytes[start + len..]).is_some()
    })
}

/// Whether a token starts with a unit of progress.
pub(super) fn starts_with_unit(token: &str) -> bool {
    unit(&token.as_bytes()[..token.bytes().take_while(u8::is_ascii_alphabetic).count()]).is_some()
}

/// Ellipses, blocks, heavy rules, and the dots, arcs, stars, clocks and moons of spinners.
fn is_progress_glyph(c: char) -> bool {
    matches!(c, '…' | '⋯' | '━' | '╸' | '╺' | '\u{2580}'..='\u{259f}' | '\u{2800}'..='\u{28ff}' | '■' | '□' | '▪' | '▫' | '▰' | '▱'
        | '◐'..='◓' | '◜'..='◥' | '◰'..='◷' | '✶'..='✽' | '⌛' | '⏳' | '🌑'..='🌘' | '🕐'..='🕧')
}

/// Whether a bar such as `==>  ]` follows.
fn is_bar(inside: &[u8]) -> bool {
    let is_fill =
        |byte: &&u8| matches!(byte, b'=' | b'#' | b'>' | b'<' | b'-' | b'.' | b'*' | b' ');
    let len = inside.iter().take_while(is_fill).count();
    len >= 4 && inside.get(len) == Some(&b']')
}

fn has_ascii_spinner(text: &str) -> bool {
    let is_spoke =
        |token: &str| matches!(token.trim_matches(['[', ']', '(', ')']), "|" | "/" | "-" | "\\");
    let mut tokens = text.split_whitespace();
    tokens.next().is_some_and(is_spoke) || tokens.next_back().is_some_and(is_spoke)
}
