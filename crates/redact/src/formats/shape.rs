//! What a few formats ask of a body, beyond its alphabet and length.

use super::JUDGED;
use crate::matchers::names;
use crate::matchers::values::is_random;
use crate::text::{
    alnum, base64url, contains_in_any_case, digit, first_bytes, last_bytes, run_len, run_len_back,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Any,
    /// The prefix also begins ordinary names, so the body must look generated.
    Weak,
    MixedCase,
    /// An app's number, an underscore and a JWT.
    Installation,
    OpenAi,
    Slack,
    SendGrid,
    Airtable,
    /// A bot's number and a colon come first.
    Telegram,
    /// The length of an ASN.1 sequence, and then version 0, which only a private key starts with.
    Der,
    Jwt,
}

impl Shape {
    pub(super) fn fits(self, before: &[u8], body: &[u8]) -> bool {
        match self {
            Self::Any => true,
            Self::Weak => is_random(first_bytes(body, 48)),
            Self::MixedCase => {
                body.iter().any(u8::is_ascii_uppercase) && body.iter().any(u8::is_ascii_lowercase)
            }
            Self::Installation => {
                let id = run_len(body, alnum);
                id > 0 && body[id..].starts_with(b"_ey")
            }
            Self::OpenAi => contains_in_any_case(first_bytes(body, 96), "T3BlbkFJ"),
            Self::Slack => run_len(body, digit) > 0,
            Self::SendGrid => run_len(body, base64url) == body.len().min(22),
            Self::Airtable => run_len(body, alnum) == 14 && body.get(14) == Some(&b'.'),
            Self::Telegram => {
                let number = before.strip_suffix(b":").or(before.strip_suffix(b"%3A"));
                number.is_some_and(|it| (5..16).contains(&run_len_back(last_bytes(it, 16), digit)))
            }
            Self::Der => body.get(3..).is_some_and(|version| version.starts_with(b"IBA")),
            Self::Jwt => is_jwt(body) && !names::is_cursor(names::label_before(before)),
        }
    }
}

/// A header, then a payload or the empty key of a JWE. A header that fills all that is judged
/// cannot be told from other encoded JSON, except by the field that it begins with.
fn is_jwt(body: &[u8]) -> bool {
    const FIRST_FIELDS: [&[u8]; 5] = [b"hbGci", b"0eXAi", b"raWQi", b"4NW", b"qd2si"];
    let header = run_len(body, base64url);
    let usual = FIRST_FIELDS.iter().any(|field| body.starts_with(field));
    match &body[header..] {
        [b'.', b'e', b'y' | b'w', ..] => header >= 8,
        [b'.', _, ..] => usual,
        _ => usual && body.len() == JUDGED,
    }
}
