//! What undeclared input is likely to be.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How much of `bytes` is ASCII that no encoding we guess would read differently.
pub(super) fn plain_ascii_len(bytes: &[u8]) -> usize {
    let ends = |pair: &[u8]| pair[0] == 0 || !pair[0].is_ascii() || pair == b"\x1b$";
    bytes.windows(2).position(ends).unwrap_or(bytes.len().saturating_sub(1))
}

pub(super) fn guess(bytes: &[u8], at_end: bool) -> &'static Encoding {
    utf16(bytes).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
        detector.feed(bytes, at_end);
        detector.guess(None, Utf8Detection::Allow)
    })
}

/// The byte order, if `bytes` look like UTF-16 without a BOM.
pub(super) fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    const FEWEST_UNITS: usize = 4;
    if bytes.len() < 2 * FEWEST_UNITS || !bytes.contains(&0) {
        return None;
    }
    let score = |unit_of: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit_of(pair)).collect();
        let is_text = |c: char| !c.is_control() || "\t\n\r\x1b".contains(c);
        // The last unit may be half of a pair.
        let clean = char::decode_utf16(units[..units.len() - 1].iter().copied())
            .all(|c| c.is_ok_and(is_text));
        let alphabetic = units.iter().filter(|&&unit| unit < 0x700).count();
        let east_asian_lines = units.contains(&0x0a) && str::from_utf8(bytes).is_err();
        if clean && (2 * alphabetic > units.len() || east_asian_lines) { alphabetic } else { 0 }
    };
    let (little, big) = (score(u16::from_le_bytes), score(u16::from_be_bytes));
    (little.max(big) > 0).then_some(if little >= big { UTF_16LE } else { UTF_16BE })
}

/// What to tell the user about input that is not in the encoding that it was read in.
#[derive(PartialEq, Eq)]
pub(crate) enum Advice {
    Binary,
    Text(String),
}

impl Advice {
    pub(crate) fn message(&self) -> &str {
        match self {
            Self::Binary => {
                "the input is not UTF-8, and looks binary; if it is text, name its --encoding"
            }
            Self::Text(message) => message,
        }
    }

    fn unsupported(name: &str) -> Self {
        Self::Text(format!(
            "the input looks like {name}, which --encoding does not support; convert it to UTF-8 \
             with iconv"
        ))
    }

    fn suggesting(likely: &'static Encoding) -> Self {
        let name = likely.name();
        let label = name.to_lowercase();
        Self::Text(format!(
            "the input is not UTF-8; it looks like {name}, so try --encoding {label}"
        ))
    }
}

/// `head` is the start of the input, `invalid` its first lines with invalid bytes, and
/// `multibyte_set` the final byte of an ISO 2022 switch to a multi-byte character set.
pub(crate) fn advice(
    read_as: &str,
    head: &[u8],
    invalid: &[u8],
    multibyte_set: Option<u8>,
) -> Option<Advice> {
    if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff") {
        return Some(Advice::unsupported("UTF-32"));
    }
    if read_as != UTF_8.name() {
        let message = format!(
            "some bytes are not valid {read_as}; try another --encoding, or --encoding guess"
        );
        return (!invalid.is_empty()).then_some(Advice::Text(message));
    }
    if let Some(likely) = utf16(head) {
        return Some(Advice::suggesting(likely));
    }
    match multibyte_set {
        Some(b'@' | b'B') if invalid.is_empty() => {
            Some(Advice::suggesting(encoding_rs::ISO_2022_JP))
        }
        Some(b'C') if invalid.is_empty() => Some(Advice::unsupported("ISO-2022-KR")),
        _ if invalid.is_empty() => None,
        _ if invalid.contains(&0) => Some(Advice::Binary),
        _ => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(invalid, false);
            Some(Advice::suggesting(detector.guess(None, Utf8Detection::Deny)))
        }
    }
}
