//! Credentials in `Authorization` and `Cookie` headers.

use std::ops::Range;

use crate::matchers::encodings::decoded;
use crate::matchers::extent::{between_items, header_value};
use crate::matchers::values::{
    has_digit, is_generated, is_placeholder, is_random, is_reference, names_a_secret,
};
use crate::rules::{BASIC_AUTH, BEARER_TOKEN};
use crate::text::{
    Found, JUDGED, Line, bare, base64url, blank, contains_in_any_case, dotted, ends_in_any_case,
    first_bytes, is_one_of, opaque, quote, run_len, run_len_back,
};

/// The credential of a header whose value begins at `at`. Where the header's name `is_loose` from
/// it, as in prose, a plain word does not count.
pub(crate) fn authorization(line: Line, at: usize, is_loose: bool) -> Option<Found> {
    let rest = line.rest(at);
    let scheme = &rest[..run_len(first_bytes(rest, 20), base64url)];
    let gap = run_len(first_bytes(&rest[scheme.len()..], 8), blank);
    if gap == 0
        || !is_one_of(scheme, "bearer basic token bot apikey key oauth negotiate ntlm ssws api-key")
    {
        // A signature's scheme is followed by fields, and a vendor's own by its token.
        let start = at + scheme.len() + gap;
        let has_fields = || first_bytes(line.rest(start), 16).contains(&b'=');
        let after_scheme = || generated(line, start).filter(|_| gap > 0 && !has_fields());
        return generated(line, at).or_else(after_scheme).map(|range| (range, BEARER_TOKEN));
    }
    let start = at + scheme.len() + gap;
    let rest = line.rest(start);
    let seen = &rest[..run_len(first_bytes(rest, JUDGED), opaque)];
    let named =
        !has_digit(seen) && !is_generated(seen) && (names_a_secret(seen) || is_reference(seen));
    let parameters = seen.starts_with(b"realm=") || seen.starts_with(b"oauth_");
    if named
        || (is_loose && !has_digit(seen) && !is_generated(seen) && !is_login(seen))
        || parameters
        || is_placeholder(seen)
        || is_placeholder(&seen[..seen.len() - full_stop(seen)])
    {
        return None;
    }
    let kind = if is_one_of(scheme, "basic") { BASIC_AUTH } else { BEARER_TOKEN };
    Some((credential(line, start), kind))
}

fn full_stop(bytes: &[u8]) -> usize {
    run_len_back(bytes, |byte| byte == b'.')
}

/// Beyond what the standard allows, issuers join the parts of a token with these.
fn credential(line: Line, start: usize) -> Range<usize> {
    let rest = line.rest(start);
    let len = run_len(rest, |byte| opaque(byte) || matches!(byte, b'|' | b':' | b'%' | b'!'));
    start..start + len
}

/// A credential at `at` that needs no header name to be believed.
pub(crate) fn generated(line: Line, at: usize) -> Option<Range<usize>> {
    let rest = line.rest(at);
    let seen = &rest[..run_len(first_bytes(rest, JUDGED), opaque)];
    let believed = seen.len() >= 20 && is_generated(seen) && !is_placeholder(seen);
    believed.then(|| credential(line, at))
}

/// Whether `value` is the base64 of printable text with a colon in it.
pub(crate) fn is_login(value: &[u8]) -> bool {
    decoded(value).all(|byte| matches!(byte, b' '..=b'~' | b'\n'))
        && decoded(value).any(|byte| byte == b':')
}

/// The secret values of a cookie header whose name ends at `at`, and how far it was read.
pub(crate) fn cookies(line: Line, at: usize) -> (Vec<Range<usize>>, usize) {
    const SESSIONS: [&str; 6] = ["sess", "sid", "auth", "token", "jwt", "remember"];
    let mut found = Vec::new();
    let is_listed = between_items(line.rest(at)).is_some();
    let at = at + run_len(first_bytes(line.rest(at), 4), |byte| quote(byte) || byte == b'\\');
    let flag = ends_in_any_case(&line.bytes[..at], "--cookie");
    if !flag && !is_listed && !matches!(line.rest(at), [b':' | b'=', ..]) {
        return (found, at);
    }
    let mut at = header_value(line, at + 1 + run_len(first_bytes(line.rest(at + 1), 8), blank));
    loop {
        let rest = line.rest(at);
        let name = &rest[..run_len(first_bytes(rest, 64), dotted)];
        if name.is_empty() || rest.get(name.len()) != Some(&b'=') {
            return (found, at);
        }
        let quoted = usize::from(rest.get(name.len() + 1) == Some(&b'"'));
        let start = at + name.len() + 1 + quoted;
        let end = start + bare(line.rest(start), |byte| quote(byte) || b";,\\]".contains(&byte));
        let value = first_bytes(&line.bytes[start..end], JUDGED);
        let session = SESSIONS.iter().any(|part| contains_in_any_case(name, part));
        let believed = (session && value.len() >= 8 && has_digit(value))
            || (value.len() >= 16 && is_random(value) && !is_one_of(name, "path domain"));
        if believed && !is_placeholder(value) {
            found.push(start..end);
        }
        at = end + quoted;
        if !line.rest(at).starts_with(b";") {
            return (found, at);
        }
        at += 1 + run_len(first_bytes(line.rest(at + 1), 8), blank);
    }
}
