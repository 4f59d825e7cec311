//! Passwords in the forms that databases and their clients have.

use std::ops::Range;

use crate::matchers::flags::argument;
use crate::matchers::values::{is_chosen, is_placeholder};
use crate::text::{
    JUDGED, Line, bare, begins_in_any_case, blank, digit, dotted, first_bytes, last_bytes,
    last_run, quote, run_len, run_len_back, trim_end, word,
};

/// The password in `user:password@tcp(host)`, whose `@` is at `at`.
pub(crate) fn dsn_password(line: Line, at: usize) -> Option<Range<usize>> {
    let before = last_bytes(&line.bytes[..at], JUDGED);
    let login =
        last_bytes(before, run_len_back(before, |byte| byte > b' ' && byte < 0x80 && !quote(byte)));
    let colon = login.iter().position(|&byte| byte == b':')?;
    // With a scheme, it is a URL.
    let password = Some(&login[colon + 1..]).filter(|rest| !rest.starts_with(b"//"))?;
    (!is_placeholder(password)).then_some(at - password.len()..at)
}

/// The password in Oracle's `user/password@host`, which may begin at `at`, after options.
pub(crate) fn oracle_login(line: Line, mut at: usize) -> Option<Range<usize>> {
    while let [b'-', _, b' ', ..] = line.rest(at) {
        at += 3;
    }
    at += usize::from(line.rest(at).first().copied().is_some_and(quote));
    let user = run_len(first_bytes(line.rest(at), 64), word);
    let rest = first_bytes(line.rest(at + user).strip_prefix(b"/")?, JUDGED);
    let password = &rest[..bare(rest, |byte| quote(byte) || byte == b'@')];
    let start = at + user + 1;
    (user > 0 && !is_placeholder(password)).then_some(start..start + password.len())
}

/// The password in `IDENTIFIED [WITH plugin] BY password`, whose first word and blank end at `at`.
pub(crate) fn identified_by(line: Line, mut at: usize) -> Option<Range<usize>> {
    let is_shouted = line.bytes[..at].ends_with(b"D ");
    let has_plugin = begins_in_any_case(line.rest(at), "with ");
    if has_plugin {
        at += 5 + bare(first_bytes(line.rest(at + 5), 64), |_| false) + 1;
    }
    begins_in_any_case(line.rest(at), "by ").then_some(())?;
    let is_quoted = line.rest(at + 3).first().copied().is_some_and(quote);
    let range = argument(line, at + 3);
    let password = &line.bytes[range.clone()];
    let password = if is_quoted { password } else { trim_end(password, |byte| byte == b';') };
    // In lower case it is mostly prose, unless an account comes first.
    let is_statement = is_shouted
        || has_plugin
        || (is_quoted && last_bytes(&line.bytes[..at], 64).contains(&b'@'));
    (is_statement
        && (is_quoted || is_chosen(password))
        && !is_placeholder(first_bytes(password, JUDGED)))
    .then_some(range.start..range.start + password.len())
}

/// The password in `host:port:database:user:password`, where the port's colon is at `colon`.
pub(crate) fn pgpass(line: Line, colon: usize) -> Option<Range<usize>> {
    let mut at = colon + 1;
    for _ in ["database", "user"] {
        let rest = first_bytes(line.rest(at), 64);
        let len = run_len(rest, |byte| dotted(byte) || matches!(byte, b'*' | b'@'));
        (len > 0 && !digit(rest[0]) && rest.get(len) == Some(&b':')).then_some(())?;
        at += len + 1;
    }
    let port = last_run(&line.bytes[..colon], |byte| digit(byte) || byte == b'*');
    let before = line.bytes[..colon - port.len()].strip_suffix(b":")?;
    let host = last_run(before, |byte| dotted(byte) || byte == b'*');
    let opening = before[..before.len() - host.len()].last().copied();
    let rest = first_bytes(line.rest(at), JUDGED);
    let password = &rest[..bare(rest, |byte| Some(byte) == opening)];
    // A match of grep has the same form: `file:line:text`.
    let is_server = matches!(port, b"*" | [b'5', b'4', b'3', _] | [_, b'4', b'3', b'2'])
        || matches!(host, b"localhost" | b"*")
        || memchr::memchr_iter(b'.', host).count() >= 2;
    let stands_alone = opening.is_none_or(|byte| blank(byte) || quote(byte));
    let is_password = password.len() >= 4 && password[0] != b':' && !is_placeholder(password);
    (is_server && stands_alone && !host.is_empty() && port.len() <= 5 && is_password)
        .then_some(at..at + password.len())
}
