//! Credentials in URLs, in `Authorization` and `Cookie` headers and in the flags of clients.

use std::ops::Range;

use crate::matchers::assignment::header_value;
use crate::matchers::encodings::sextet;
use crate::matchers::values::{
    has_digit, is_generated, is_placeholder, is_random, is_reference, names_a_secret,
};
use crate::rules::{BASIC_AUTH, BEARER_TOKEN};
use crate::text::{
    Line, alnum, at_boundary, base64url, blank, contains_in_any_case, digit, dotted,
    ends_in_any_case, first_bytes, is_one_of, last_bytes, opaque, quote, run_len, run_len_back,
    starts_with_bracket,
};

/// A value is judged by this much of it, which bounds the cost of a near miss.
const JUDGED: usize = 160;

/// The length of the shell word or URL that `bytes` begins with.
fn bare(bytes: &[u8], stop: impl Fn(u8) -> bool) -> usize {
    let ends =
        |&at: &usize| bytes[at] <= b' ' || stop(bytes[at]) || starts_with_bracket(&bytes[at..]);
    (0..bytes.len()).find(ends).unwrap_or(bytes.len())
}

/// The credential of a header whose value begins at `at`.
pub(crate) fn authorization(line: Line, at: usize) -> Option<(Range<usize>, &'static str)> {
    let rest = line.rest(at);
    let scheme = &rest[..run_len(first_bytes(rest, 12), alnum)];
    let gap = run_len(first_bytes(&rest[scheme.len()..], 8), blank);
    if gap == 0 || !is_one_of(scheme, "bearer basic token bot apikey key oauth negotiate ntlm") {
        return generated(line, at).map(|range| (range, BEARER_TOKEN));
    }
    let start = at + scheme.len() + gap;
    let rest = line.rest(start);
    let seen = &rest[..run_len(first_bytes(rest, JUDGED), opaque)];
    let named =
        !has_digit(seen) && !is_generated(seen) && (names_a_secret(seen) || is_reference(seen));
    let parameters = seen.starts_with(b"realm=") || seen.starts_with(b"oauth_");
    if named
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
    let (mut bits, mut count, mut colon) = (0u32, 0, false);
    for six in value.iter().map_while(|&byte| sextet(byte)) {
        bits = bits << 6 | u32::from(six);
        count += 6;
        if count >= 8 {
            count -= 8;
            match (bits >> count) as u8 {
                b':' => colon = true,
                b' '..=b'~' | b'\n' => {}
                _ => return false,
            }
        }
    }
    colon
}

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

/// The secret values of a cookie header whose name ends at `at`, and how far it was read.
pub(crate) fn cookies(line: Line, at: usize) -> (Vec<Range<usize>>, usize) {
    const SESSIONS: [&str; 6] = ["sess", "sid", "auth", "token", "jwt", "remember"];
    let mut found = Vec::new();
    let at = at + run_len(first_bytes(line.rest(at), 4), |byte| quote(byte) || byte == b'\\');
    let flag = ends_in_any_case(&line.bytes[..at], "--cookie");
    if !flag && !matches!(line.rest(at), [b':' | b'=', ..]) {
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

/// The password of a URL whose `://` ends at `at`.
fn url_password(line: Line, at: usize) -> Option<Range<usize>> {
    let outside = |byte| matches!(byte, b'"' | b'`' | b'<' | b'>' | b'\\');
    let rest = line.rest(at);
    let user = bare(rest, |byte| outside(byte) || b":/?#['".contains(&byte));
    let rest = rest[user..].strip_prefix(b":")?;
    let port = run_len(rest, digit);
    if port > 0 && rest.get(port).is_none_or(|byte| b"/?#,;')".contains(byte)) {
        return None;
    }
    // A password may hold an unescaped `@` or `/`, but only the first is common.
    let authority = &rest[..bare(rest, |byte| outside(byte) || byte == b'/')];
    let first = authority.iter().position(|&byte| byte == b'@');
    let start = at + user + 1;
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
    (!is_placeholder(first_bytes(&rest[..len], JUDGED))).then_some(start..start + len)
}

/// The password in `-u user:password`, whose flag ends at `at`.
pub(crate) fn user_flag(line: Line, at: usize) -> Option<Range<usize>> {
    let gap = run_len(first_bytes(line.rest(at), 2), |byte| byte == b' ' || byte == b'=');
    let opening = line.rest(at + gap).first().copied().filter(|&byte| quote(byte));
    let user_start = at + gap + usize::from(opening.is_some());
    let user = run_len(first_bytes(line.rest(user_start), JUDGED), |byte| {
        opaque(byte) || b"@${}".contains(&byte)
    });
    line.rest(user_start + user).strip_prefix(b":")?;
    let range = argument(line, user_start + user + 1, opening);
    let password = first_bytes(&line.bytes[range.clone()], JUDGED);
    // `docker run -u app:staff` and `date -u +%H:%M` have the same form.
    let before = last_bytes(&line.bytes[..at], 400);
    let client = memchr::memmem::find(before, b"curl").is_some();
    let believed = if client {
        !is_placeholder(password) || password == b"pass"
    } else {
        is_generated(password)
    };
    (believed && !password.starts_with(b"//")).then_some(range)
}

/// The password in `mysql -pPASSWORD` or `sshpass -p PASSWORD`, given the program's name.
pub(crate) fn password_flag(line: Line, program: Range<usize>) -> Option<Range<usize>> {
    let rest = first_bytes(line.rest(program.end), JUDGED);
    let name = run_len(rest, alnum);
    if !at_boundary(&line.bytes[..program.start]) || rest.get(name) != Some(&b' ') {
        return None;
    }
    let command = &rest[..run_len(rest, |byte| !b"|;&".contains(&byte))];
    let flag = command.windows(3).position(|three| three == b" -p")?;
    // It is a container's name, and `-p` publishes a port.
    if ["--name ", "--name="]
        .iter()
        .any(|flag| ends_in_any_case(&line.bytes[..program.start], flag))
    {
        return None;
    }
    let mut start = program.end + flag + 3;
    if contains_in_any_case(&line.bytes[program], "sshpass") {
        // Any later `-p` is the port of ssh.
        (flag == 0).then_some(())?;
        start += usize::from(line.rest(start).starts_with(b" "));
    }
    let opening = line.rest(start).first().copied().filter(|&byte| quote(byte));
    let range = argument(line, start + usize::from(opening.is_some()), opening);
    let password = first_bytes(&line.bytes[range.clone()], JUDGED);
    (password.len() > 3 && !is_placeholder(password) && !is_ports(password)).then_some(range)
}

/// A container's published ports, such as `127.0.0.1:3306:3306/tcp`.
fn is_ports(value: &[u8]) -> bool {
    let value = value.strip_suffix(b"/tcp").or(value.strip_suffix(b"/udp")).unwrap_or(value);
    value.contains(&b':') && value.iter().all(|&byte| digit(byte) || b":.-[]".contains(&byte))
}

/// The password in `docker login -p PASSWORD` and its kin, given the end of the command's name.
pub(crate) fn client_flag(line: Line, at: usize) -> Option<Range<usize>> {
    const CLIENTS: [(&str, &[u8; 3]); 16] = [
        ("docker login ", b" -p"),
        ("podman login ", b" -p"),
        ("buildah login ", b" -p"),
        ("skopeo login ", b" -p"),
        ("nerdctl login ", b" -p"),
        ("oras login ", b" -p"),
        ("registry login ", b" -p"),
        ("az login ", b" -p"),
        ("oc login ", b" -p"),
        ("cf login ", b" -p"),
        ("redis-cli ", b" -a"),
        ("valkey-cli ", b" -a"),
        ("keydb-cli ", b" -a"),
        ("mongosh ", b" -p"),
        ("mongodump ", b" -p"),
        ("mongorestore ", b" -p"),
    ];
    let before = &line.bytes[..at];
    let (client, flag) = CLIENTS.iter().find(|(client, _)| ends_in_any_case(before, client))?;
    at_boundary(&before[..at - client.len()]).then_some(())?;
    let rest = first_bytes(line.rest(at - 1), JUDGED);
    let command = &rest[..run_len(rest, |byte| !b"|;&".contains(&byte))];
    let start = at + 2 + command.windows(3).position(|three| three == *flag)?;
    let start =
        start + run_len(first_bytes(line.rest(start), 4), |byte| byte == b' ' || byte == b'=');
    let opening = line.rest(start).first().copied().filter(|&byte| quote(byte));
    let range = argument(line, start + usize::from(opening.is_some()), opening);
    let password = first_bytes(&line.bytes[range.clone()], JUDGED);
    (password.len() > 3 && password[0] != b'-' && !is_placeholder(password)).then_some(range)
}

/// The rest of an argument, up to the quote that opened it or else a blank.
fn argument(line: Line, start: usize, opening: Option<u8>) -> Range<usize> {
    let rest = first_bytes(line.rest(start), 1024);
    let len = match opening {
        Some(opening) => (0..rest.len())
            .find(|&at| rest[at] == opening || starts_with_bracket(&rest[at..]))
            .unwrap_or(rest.len()),
        None => bare(rest, quote),
    };
    start..start + len
}
