//! Tokens that are known by their own form: a literal, then a run of one class.

use std::ops::Range;

use crate::text::{
    Class, Line, alnum, at_boundary, base64url, contains_in_any_case, digit, first_bytes,
    last_bytes, run_len, run_len_back,
};

/// A token is judged by this much of it, which bounds the cost of a near miss.
const JUDGED: usize = 192;
/// With less than this before the end of the stream, a token cannot be told from a word.
const RECOGNISABLE: usize = 6;

pub(crate) struct Token {
    pub(crate) kind: &'static str,
    class: Class,
    least: usize,
    exact: bool,
    anywhere: bool,
    labelled: bool,
    numbered: bool,
    lead: usize,
    shape: fn(&[u8]) -> bool,
}

impl Token {
    pub(crate) const fn new(kind: &'static str, class: Class, least: usize) -> Self {
        Self {
            kind,
            class,
            least,
            exact: false,
            anywhere: false,
            labelled: false,
            numbered: false,
            lead: 0,
            shape: |_| true,
        }
    }

    /// The literal is common in other text, so the length must be right.
    pub(crate) const fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    /// The form is distinctive enough to count in the middle of a word.
    pub(crate) const fn anywhere(self) -> Self {
        Self { anywhere: true, ..self }
    }

    /// The literal is a label and no part of the secret.
    pub(crate) const fn labelled(self) -> Self {
        Self { labelled: true, ..self }
    }

    /// A dash and a number may follow.
    pub(crate) const fn numbered(self) -> Self {
        Self { numbered: true, ..self }
    }

    /// The token begins `lead` characters before the literal.
    pub(crate) const fn after(self, lead: usize) -> Self {
        Self { lead, anywhere: true, ..self }
    }

    /// The start of the body must also pass `shape`.
    pub(crate) const fn shaped(self, shape: fn(&[u8]) -> bool) -> Self {
        Self { shape, ..self }
    }

    /// The token around `literal`, if there is one.
    pub(crate) fn find(&self, line: Line, literal: Range<usize>) -> Option<Range<usize>> {
        let (before, rest) = (&line.bytes[..literal.start], line.rest(literal.end));
        if !(self.anywhere || at_boundary(before))
            || run_len_back(last_bytes(before, self.lead), self.class) < self.lead
        {
            return None;
        }
        let body = &rest[..run_len(first_bytes(rest, JUDGED), self.class)];
        let partial = line.stream_ends_at(literal.end + body.len()) && self.recognisable(body);
        if (body.len() < self.least && !partial) || is_made_up(body) || !(self.shape)(body) {
            return None;
        }
        // Inside a longer run of base64, a short literal turns up by chance.
        let continues = |&byte: &u8| alnum(byte) || byte == b'+';
        if self.exact && (rest.get(self.least).is_some_and(continues) || before.ends_with(b"+")) {
            return None;
        }
        let mut len = run_len(rest, self.class);
        // A full stop after a token of variable length ends the sentence.
        if self.lead == 0 {
            len -= run_len_back(&rest[..len], |byte| byte == b'.');
        }
        if self.numbered && matches!(rest[len..], [b'-', b'0'..=b'9', ..]) {
            len += 1 + run_len(&rest[len + 1..], digit);
        }
        let start = if self.labelled { literal.end } else { literal.start - self.lead };
        Some(start..literal.end + len)
    }

    fn recognisable(&self, body: &[u8]) -> bool {
        let least = if self.exact { RECOGNISABLE + 2 } else { RECOGNISABLE };
        body.len() >= least && body.iter().any(|&byte| digit(byte) || byte.is_ascii_uppercase())
    }
}

/// A row of x's, or the lower-case words of an identifier.
fn is_made_up(body: &[u8]) -> bool {
    let separator = |byte: &u8| matches!(byte, b'_' | b'-' | b'.' | b'/');
    let crosses = body.iter().filter(|byte| byte.eq_ignore_ascii_case(&b'x')).count();
    let words = body.iter().all(|byte| byte.is_ascii_lowercase() || separator(byte));
    crosses * 4 > body.len() * 3 || (words && (body.len() < 20 || body.iter().any(separator)))
}

pub(crate) fn mixed_case(body: &[u8]) -> bool {
    body.iter().any(u8::is_ascii_uppercase) && body.iter().any(u8::is_ascii_lowercase)
}

/// An app's number, an underscore and a JWT.
pub(crate) fn installation(body: &[u8]) -> bool {
    let id = run_len(body, alnum);
    id > 0 && body[id..].starts_with(b"_ey")
}

pub(crate) fn openai(body: &[u8]) -> bool {
    contains_in_any_case(first_bytes(body, 96), "T3BlbkFJ")
}

pub(crate) fn slack(body: &[u8]) -> bool {
    run_len(body, digit) > 0
}

pub(crate) fn sendgrid(body: &[u8]) -> bool {
    run_len(body, base64url) == body.len().min(22)
}

/// A header, then a payload or the empty key of a JWE. A header that fills all that is judged
/// cannot be told from other encoded JSON, except by the field that it begins with.
pub(crate) fn jwt(body: &[u8]) -> bool {
    const FIRST_FIELDS: [&[u8]; 5] = [b"hbGci", b"0eXAi", b"raWQi", b"4NW", b"qd2si"];
    let header = run_len(body, base64url);
    let usual = FIRST_FIELDS.iter().any(|field| body.starts_with(field));
    match &body[header..] {
        [b'.', b'e', b'y' | b'w', ..] => header >= 8,
        [b'.', _, ..] => usual,
        _ => usual && body.len() == JUDGED,
    }
}
