//! The forms that a known value takes in output.

use std::fmt::Write;

const STANDARD: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The bytes that the standard base64 at the start of `digits` stands for.
pub(crate) fn decoded(digits: &[u8]) -> impl Iterator<Item = u8> {
    let (mut bits, mut count) = (0_u32, 0);
    digits.iter().map_while(|&digit| memchr::memchr(digit, STANDARD)).filter_map(move |six| {
        bits = bits << 6 | six as u32;
        count = (count + 6) % 8;
        (count != 6).then_some((bits >> count) as u8)
    })
}

/// The base64 digits that depend on `value` alone, when `shift` other bytes come before it.
pub(crate) fn base64_core(value: &[u8], shift: usize) -> String {
    let byte = |at: usize| at.checked_sub(shift).and_then(|at| value.get(at)).copied().unwrap_or(0);
    let digits = (shift * 8).div_ceil(6)..(shift + value.len()) * 8 / 6;
    let digit = |index: usize| {
        let bit = index * 6;
        let pair = u16::from_be_bytes([byte(bit / 8), byte(bit / 8 + 1)]);
        char::from(STANDARD[usize::from((pair >> (10 - bit % 8)) & 63)])
    };
    digits.map(digit).collect()
}

/// `value` as the common URL encoders write it. They differ in what they leave alone.
pub(crate) fn url_forms(value: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for kept in ["-_.~", "-_.~/", "-_.~!*'()", "-_.*"] {
        for lower in [false, true] {
            let mut form = String::new();
            for byte in value.bytes() {
                // Writing to a string cannot fail.
                let _ = if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) {
                    form.write_char(char::from(byte))
                } else if lower {
                    write!(form, "%{byte:02x}")
                } else {
                    write!(form, "%{byte:02X}")
                };
            }
            forms.push(form.replace("%20", "+"));
            forms.push(form);
        }
    }
    forms
}

/// `value` inside a JSON string: minimal, ASCII only, safe for HTML, and with escaped slashes.
pub(crate) fn json_forms(value: &str) -> Vec<String> {
    let minimal = json(value, |_| false);
    let ascii = json(value, |c| !c.is_ascii());
    let html = json(value, |c| matches!(c, '<' | '>' | '&'));
    let nested = json(&minimal, |_| false);
    vec![minimal.replace('/', "\\/"), ascii.replace('/', "\\/"), minimal, ascii, html, nested]
}

fn json(value: &str, escaped: fn(char) -> bool) -> String {
    let mut form = String::new();
    for c in value.chars() {
        match c {
            '"' | '\\' => form.extend(['\\', c]),
            '\n' => form.push_str("\\n"),
            '\r' => form.push_str("\\r"),
            '\t' => form.push_str("\\t"),
            _ if c < ' ' || escaped(c) => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    let _ = write!(form, "\\u{unit:04x}");
                }
            }
            _ => form.push(c),
        }
    }
    form
}

/// `value` with `before` put in front of each character of `special`.
fn escaped(value: &str, special: &str, before: impl Fn(char) -> char) -> String {
    value
        .chars()
        .flat_map(|c| special.contains(c).then(|| before(c)).into_iter().chain([c]))
        .collect()
}

/// `value` as shells, a `repr`, SQL, CSV and `make` quote it.
pub(crate) fn quoted_forms(value: &str) -> Vec<String> {
    const BASH: &str = " '\"\\|&;()<>!{}*[?]^$`,";
    const ZSH: &str = " '\"\\|&;()<>{}*[?]^$`#~";
    let backslashed = ["\"\\$`", "'\\", BASH, ZSH].map(|special| escaped(value, special, |_| '\\'));
    let doubled = ["'", "\"", "$", "%"].map(|special| escaped(value, special, |c| c));
    let spliced = ["'\\''", "'\"'\"'"].map(|quote| value.replace('\'', quote));
    let numbered = |byte: fn(u8) -> String| -> String {
        value
            .bytes()
            .map(|it| if it.is_ascii() { char::from(it).into() } else { byte(it) })
            .collect()
    };
    let bytes = [numbered(|byte| format!("\\x{byte:02x}")), numbered(|byte| format!("\\{byte:o}"))];
    backslashed.into_iter().chain(doubled).chain(spliced).chain(bytes).collect()
}

/// `value` in XML and HTML, whose writers differ in what they do with quotes.
pub(crate) fn markup_forms(value: &str) -> Vec<String> {
    let text = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut forms = vec![value.replace('&', "&amp;")];
    for double in ["\"", "&quot;", "&#34;"] {
        let singles = ["'", "&apos;", "&#39;", "&#039;", "&#x27;"];
        forms.extend(singles.map(|single| text.replace('"', double).replace('\'', single)));
    }
    forms
}
