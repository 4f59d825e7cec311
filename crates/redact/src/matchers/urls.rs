//! Credentials in a URL: before its host, in its path, and the signature of its query.

use std::ops::Range;

use crate::matchers::assignment::Label;
use crate::matchers::names::Name;
use crate::matchers::values::{
    has_digit, is_generated, is_placeholder, is_plain_word, is_random, is_scrambled,
};
use crate::rules::NAMED_SECRET;
use crate::text::{
    Found, JUDGED, Line, bare, base64url, digit, dotted, ends_in_any_case, first_bytes, is_one_of,
    last_bytes, opaque, quote, run_len, run_len_back, trim_end,
};

/// Some clouds put a signed token of a few KiB in the password's place.
const LONGEST_LOGIN: usize = 16 * 1024;

/// The secret in a URL whose `://` ends at `at`.
pub(crate) fn url_secret(line: Line, at: usize) -> Option<Range<usize>> {
    url_token(line, at).or_else(|| url_password(line, at))
}

/// A token in the user's place, with no password or with one that only fills its place.
fn url_token(line: Line, at: usize) -> Option<Range<usize>> {
    let rest = line.rest(at);
    let (user, rest) = rest.split_at(run_len(rest, |byte| dotted(byte) || b"%~=+".contains(&byte)));
    let password = &rest[..rest.iter().take(16).position(|&byte| byte == b'@')?];
    let filler = password.is_empty() || is_one_of(password, ": :x :x-oauth-basic :api_token");
    (filler && user.len() >= 16 && is_random(first_bytes(user, JUDGED)))
        .then_some(at..at + user.len())
}

/// The password of a URL whose `://` ends at `at`.
fn url_password(line: Line, at: usize) -> Option<Range<usize>> {
    let outside = |byte| matches!(byte, b'"' | b'`' | b'<' | b'>' | b'\\');
    let rest = first_bytes(line.rest(at), LONGEST_LOGIN);
    let user = bare(rest, |byte| outside(byte) || b":/?#['".contains(&byte));
    let rest = rest[user..].strip_prefix(b":")?;
    let start = at + user + 1;
    if let Some(len) = scrambled_password(rest) {
        return Some(start..start + len);
    }
    let port = run_len(rest, digit);
    if port > 0 && rest.get(port).is_none_or(|byte| b"/?#,;')".contains(byte)) {
        return None;
    }
    // A password may hold an unescaped `@` or `/`, but only the first is common.
    let authority = &rest[..bare(rest, |byte| outside(byte) || byte == b'/')];
    let first = authority.iter().position(|&byte| byte == b'@');
    let len = match first {
        Some(first) => {
            let host = &authority[first..];
            let host = &host[..run_len(host, |byte| !b"?,'".contains(&byte))];
            first + host.iter().rposition(|&byte| byte == b'@')?
        }
        None if line.stream_ends_at(start + authority.len()) && is_generated(authority) => {
            authority.len()
        }
        None => {
            let wider =
                &rest[..bare(first_bytes(rest, JUDGED), |byte| outside(byte) || byte == b':')];
            let len = wider.iter().position(|&byte| byte == b'@')?;
            is_generated(&wider[..len]).then_some(len)?
        }
    };
    let (password, host) =
        (first_bytes(&rest[..len], JUDGED), rest.get(len + 1..).unwrap_or_default());
    (!is_placeholder(password) && !is_example(password, host)).then_some(start..start + len)
}

/// The length of a password with unescaped symbols, which reaches to the last `@` before the path.
fn scrambled_password(rest: &[u8]) -> Option<usize> {
    let run = &rest[..bare(first_bytes(rest, JUDGED), |byte| matches!(byte, b'"' | b'/'))];
    let len = run.iter().rposition(|&byte| byte == b'@')?;
    is_scrambled(&run[..len]).then_some(len)
}

/// Whether plain words are the password of a host that is reserved for documentation.
fn is_example(password: &[u8], host: &[u8]) -> bool {
    let host = trim_end(&host[..run_len(first_bytes(host, JUDGED), dotted)], |byte| byte == b'.');
    let mut labels = host.rsplit(|&byte| byte == b'.');
    let (top, second) = (labels.next().unwrap_or_default(), labels.next().unwrap_or_default());
    let is_reserved = is_one_of(top, "example test invalid")
        || (is_one_of(second, "example") && is_one_of(top, "com net org"));
    is_reserved
        && !is_generated(password)
        && password.split(|byte| b"-_".contains(byte)).all(is_plain_word)
}

/// The signature of a signed URL, whose `=` ends at `at`.
pub(crate) fn signature(line: Line, at: usize) -> Option<Range<usize>> {
    let before = last_bytes(&line.bytes[..at - 1], 32);
    let (before, name) = before.split_at(before.len() - run_len_back(before, base64url));
    let listed = matches!(before.last(), Some(b'?' | b'&' | b';' | b'\\'));
    (listed && (ends_in_any_case(name, "sig") || ends_in_any_case(name, "signature")))
        .then_some(())?;
    let class = |byte| opaque(byte) || byte == b'%';
    let rest = line.rest(at);
    let seen = &rest[..run_len(first_bytes(rest, JUDGED), class)];
    (seen.len() >= 16 && is_random(seen)).then(|| at..at + run_len(rest, class))
}

/// Whether `before` ends inside the path of a URL, with a slash.
fn is_in_path(before: &[u8]) -> bool {
    let before = last_bytes(before, 2 * JUDGED);
    before.ends_with(b"/")
        && memchr::memmem::find(
            last_bytes(before, run_len_back(before, |byte| byte > b' ' && !quote(byte))),
            b"://",
        )
        .is_some()
}

fn is_opaque_segment(segment: &[u8]) -> bool {
    let is_uuid =
        segment.len() == 36 && segment.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    segment.len() >= 20
        && has_digit(segment)
        && (is_uuid || is_random(first_bytes(segment, JUDGED)))
}

/// The secret in `https://host/token/SECRET`.
pub(crate) fn named_segment(line: Line, label: Label, class: Name) -> Option<Found> {
    let rest = &label.after[1..];
    let segment = &rest[..run_len(rest, base64url)];
    let start = label.end() + 1;
    // A stored secret's id follows the same words, and is mostly a UUID.
    let is_secret = class != Name::Doubtful
        && segment.len() != 36
        && is_opaque_segment(segment)
        && line.rest(start + segment.len()).first() != Some(&b'.')
        && is_in_path(label.before);
    is_secret.then_some((start..start + segment.len(), NAMED_SECRET))
}

/// The secret path of a webhook, in which `hook` stands at `at`.
pub(crate) fn webhook(line: Line, at: usize) -> Option<Range<usize>> {
    let label = Label::around(line, at)?;
    let path = label.after.strip_prefix(b"/")?;
    is_one_of(label.name, "hook hooks webhook webhooks webhookb2").then_some(())?;
    let in_path = |byte| base64url(byte) || matches!(byte, b'/' | b'@');
    let path = &path[..run_len(first_bytes(path, 2 * JUDGED), in_path)];
    // A short id may come first. A word makes it the path of a page about hooks.
    let mut segments = path.split(|byte| b"/@".contains(byte)).take(3);
    let is_secret = segments.find(|segment| !has_digit(segment) || is_opaque_segment(segment));
    let start = label.end() + 1;
    (is_secret.is_some_and(is_opaque_segment) && is_in_path(label.before))
        .then_some(start..start + path.len())
}
