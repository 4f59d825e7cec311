//! Decoding the escapes of JSON.

use std::borrow::Cow;

/// A string token's bytes. A lone surrogate becomes bytes that are not UTF-8, and so a marker.
#[inline]
pub(super) fn decode(token: &str) -> Cow<'_, [u8]> {
    match token.as_bytes() {
        [b'"', inside @ .., b'"'] if !inside.contains(&b'\\') => inside.into(),
        _ => decode_escapes(token).into(),
    }
}

fn decode_escapes(token: &str) -> Vec<u8> {
    struct Bytes;
    impl serde::de::Visitor<'_> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    serde::Deserializer::deserialize_bytes(&mut serde_json::Deserializer::from_str(token), Bytes)
        .unwrap_or_else(|_| token.into())
}

/// Text with each escape of JSON in it decoded, whether or not it is JSON. It is for judging what a
/// torn record spells.
pub fn unescape_leniently(text: &str) -> String {
    let mut units = Vec::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let code = escape.get(1..5).and_then(|hex| u16::from_str_radix(hex, 16).ok());
        let (unit, len) = match escape.bytes().next() {
            Some(b'u') if let Some(unit) = code => (unit, 5),
            Some(b'n') => (b'\n'.into(), 1),
            Some(b'r') => (b'\r'.into(), 1),
            Some(b't') => (b'\t'.into(), 1),
            Some(b'b') => (0x08, 1),
            Some(byte @ (b'"' | b'/' | b'\\')) => (byte.into(), 1),
            _ => (b'\\'.into(), 0),
        };
        units.push(unit);
        rest = &escape[len..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units)
}
