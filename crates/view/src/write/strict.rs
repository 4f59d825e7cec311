//! The strict view, which is reversible.

use ttyward_grammar::Span;

use crate::Output;
use crate::text::output::Fit;

const HEX: &[u8; 16] = b"0123456789abcdef";

fn stays(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') && byte != b'\\'
}

/// For each byte, its form padded to four bytes, and the form's length.
const FORMS: [([u8; 4], u8); 256] = {
    let mut forms = [([0; 4], 0); 256];
    let mut byte = 0;
    while byte < 256 {
        forms[byte] = match byte as u8 {
            plain @ (b' '..=b'[' | b']'..=b'~') => ([plain, 0, 0, 0], 1),
            _ => ([b'\\', b'x', HEX[byte >> 4], HEX[byte & 15]], 4),
        };
        byte += 1;
    }
    forms
};

/// Writes the view of `bytes`, which start at `offset`, to an empty `out`.
pub(crate) fn escape(bytes: &[u8], offset: u64, trace: bool, out: &mut Output) {
    let mut text = std::mem::take(&mut out.text.0).into_bytes();
    text.resize(bytes.len() * 4, 0);
    let mut len = 0;
    for &byte in bytes {
        let (form, width) = FORMS[usize::from(byte)];
        text[len..len + 4].copy_from_slice(&form);
        len += usize::from(width);
    }
    text.truncate(len);
    out.text.0 = String::from_utf8(text).unwrap_or_default();
    if trace {
        let mut at = 0;
        for (&byte, source) in bytes.iter().zip(offset..) {
            let width = usize::from(FORMS[usize::from(byte)].1);
            out.map.push(at, width, Span::at(source, 1), Fit::Literal);
            at += width;
        }
    }
}

/// Text that was offered as a strict view is not one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotStrict {
    /// The strict view never writes what starts at this byte.
    #[error("byte {0} is neither printable ASCII nor the start of \\xNN")]
    Unexpected(usize),
}

/// The raw bytes behind a strict view. They may hold live controls.
pub fn decode_strict(text: &str) -> Result<Vec<u8>, NotStrict> {
    let digit = |byte: &u8| HEX.iter().position(|digit| digit == byte).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, width) = match rest {
            [] => return Ok(bytes),
            [b'\\', b'x', high, low, ..] => {
                (digit(high).zip(digit(low)).map(|(high, low)| high << 4 | low), 4)
            }
            [byte, ..] => (stays(*byte).then_some(*byte), 1),
        };
        bytes.push(byte.ok_or(NotStrict::Unexpected(text.len() - rest.len()))?);
        rest = &rest[width..];
    }
}
