//! Secrets after a short flag, which only the tool that it is given to can explain.

use std::ops::Range;

use crate::matchers::extent::{Value, between_items, opening};
use crate::matchers::values::{is_generated, is_placeholder, is_random, is_scrambled};
use crate::text::{
    JUDGED, Line, Words, bare, base64url, blanks, digit, first_bytes, last_bytes, opaque, quote,
    run_len,
};

/// How far before its flag a tool's name is looked for.
const LONGEST_COMMAND: usize = 400;
const LONGEST_ARGUMENT: usize = 4096;

struct Tool {
    names: Words,
    /// A word that must follow the name.
    subcommand: Option<&'static str>,
    flag: u8,
    /// The secret must touch its flag, since a blank makes the tool ask for it.
    is_attached: bool,
}

const fn tool(names: &'static str, flag: u8) -> Tool {
    Tool { names: Words::new(names), subcommand: None, flag, is_attached: false }
}

#[rustfmt::skip]
static TOOLS: [Tool; 11] = [
    Tool { is_attached: true, ..tool("mysql mariadb 7z 7za unrar", b'p') },
    Tool { subcommand: Some("login"), ..tool("docker podman buildah skopeo nerdctl oras crane helm az oc cf", b'p') },
    Tool { subcommand: Some("push"), ..tool("nuget", b'k') },
    Tool { subcommand: Some("enc"), ..tool("openssl", b'k') },
    Tool { subcommand: Some("unlock-keychain"), ..tool("security", b'p') },
    tool("sshpass mongo mongosh mongodump mongorestore mongoimport mongoexport cqlsh cypher-shell twine", b'p'),
    tool("redis-cli valkey-cli keydb-cli redis-benchmark", b'a'),
    tool("sqlcmd bcp osql zip unzip ipmitool mosquitto_pub mosquitto_sub", b'P'),
    tool("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", b'w'),
    tool("curl", b'u'),
    // These end the reach of `sshpass`: their `-p` is a port.
    tool("ssh scp sftp rsync ssh-copy-id", 0),
];

/// The command that a flag belongs to. It reads each part of a line once, however many flags it has.
#[derive(Default)]
pub(crate) struct Command {
    /// In the searched text.
    read_to: usize,
    tool: Option<&'static Tool>,
    has_subcommand: bool,
}

impl Command {
    /// The tool that the flag at `at` is given to.
    fn tool_at(&mut self, line: Line, at: usize) -> Option<&'static Tool> {
        let earliest = line.start + at.saturating_sub(LONGEST_COMMAND);
        if self.read_to <= earliest {
            *self = Self { read_to: earliest, ..Self::default() };
        }
        let mut place = self.read_to - line.start;
        while place < at {
            let word = &line.bytes[place..][..run_len(&line.bytes[place..at], base64url)];
            // A user, a database or a container may be called as a tool is.
            let is_argument = || {
                let flag = |flag: &&str| line.bytes[..place].ends_with(flag.as_bytes());
                ["--name ", "--user ", "--username ", " -u ", " -D ", " -h "].iter().any(flag)
            };
            let family = [&b"mysql"[..], b"mariadb"].into_iter().find(|it| word.starts_with(it));
            if matches!(line.bytes[place], b'|' | b';' | b'&')
                && line.rest(place + 1).starts_with(b" ")
            {
                self.tool = None;
            } else if let Some(tool) =
                TOOLS.iter().find(|tool| tool.names.has(family.unwrap_or(word)))
                && !is_argument()
                && matches!(
                    line.rest(place + word.len()),
                    [b' ' | b'"' | b'\'' | b'\\', ..] | [b'.', b'e', ..]
                )
            {
                (self.tool, self.has_subcommand) = (Some(tool), tool.subcommand.is_none());
            } else if self
                .tool
                .and_then(|tool| tool.subcommand)
                .is_some_and(|it| it.as_bytes() == word)
            {
                self.has_subcommand = true;
            }
            place += word.len().max(1);
        }
        self.read_to = self.read_to.max(line.start + at);
        self.tool.filter(|_| self.has_subcommand)
    }

    /// The secret after the one-letter flag whose dash is at `at`.
    pub(crate) fn secret(&mut self, line: Line, at: usize) -> Option<Range<usize>> {
        let tool = self.tool_at(line, at).filter(|tool| tool.flag == line.bytes[at + 1])?;
        let gap = gap(line, at + 2, at);
        let range = argument(line, at + 2 + gap);
        let secret = first_bytes(&line.bytes[range.clone()], JUDGED);
        let is_other = secret.starts_with(b"-") || is_ports(secret) || is_placeholder(secret);
        (secret.len() > 3 && (gap == 0 || !tool.is_attached) && (!is_other || is_scrambled(secret)))
            .then_some(range)
    }

    /// The password in `-u user:password`, given where the flag is.
    pub(crate) fn login(&mut self, line: Line, flag: Range<usize>) -> Option<Range<usize>> {
        let at = flag.end + gap(line, flag.end, flag.start);
        let start = at + opening(line.rest(at)).len();
        let in_user = |byte| opaque(byte) || b"@${}".contains(&byte);
        let colon = start + run_len(first_bytes(line.rest(start), JUDGED), in_user);
        line.rest(colon).strip_prefix(b":")?;
        let range = colon + 1..argument(line, at).end.max(colon + 1);
        let password = first_bytes(&line.bytes[range.clone()], JUDGED);
        // Some services take their key as the user, with a password that only fills its place.
        if password.len() <= 1 && colon - start >= 16 && is_random(&line.bytes[start..colon]) {
            return Some(start..colon);
        }
        // `docker run -u app:staff` and `date -u +%H:%M` have the same form.
        let is_curl = self.tool_at(line, flag.start).is_some_and(|tool| tool.flag == b'u')
            || memchr::memmem::find(last_bytes(&line.bytes[..at], LONGEST_COMMAND), b"curl")
                .is_some();
        let believed = match is_curl {
            true => !is_placeholder(password) || password == b"pass",
            false => is_generated(password),
        };
        (believed && !password.starts_with(b"//")).then_some(range)
    }
}

/// The length of what parts a flag, which lies in `start..end`, from its argument.
fn gap(line: Line, end: usize, start: usize) -> usize {
    let is_item = line.bytes[..start].last().copied().is_some_and(quote);
    let rest = line.rest(end);
    let between = between_items(rest).filter(|_| is_item);
    between.unwrap_or_else(|| blanks(rest) + usize::from(rest.starts_with(b"=")))
}

/// The text of the argument at `at`: up to the quote that opens it, or else a blank.
pub(crate) fn argument(line: Line, at: usize) -> Range<usize> {
    let opening =
        Some(opening(line.rest(at))).filter(|it| !it.first().is_some_and(u8::is_ascii_alphabetic));
    let opening = opening.unwrap_or_default();
    let start = at + opening.len();
    let rest = first_bytes(line.rest(start), LONGEST_ARGUMENT);
    let len = match opening {
        [] => bare(rest, quote),
        _ => Value { rest, opening, joined: false }.len(usize::MAX),
    };
    start..start + len
}

/// A container's published ports, such as `127.0.0.1:3306:3306/tcp`.
fn is_ports(value: &[u8]) -> bool {
    let value = value.strip_suffix(b"/tcp").or(value.strip_suffix(b"/udp")).unwrap_or(value);
    value.contains(&b':') && value.iter().all(|&byte| digit(byte) || b":.-[]".contains(&byte))
}

/// The value that a GitHub workflow asks to have masked, after the `::add-mask::` that ends at `at`.
pub(crate) fn added_mask(line: Line, at: usize) -> Option<Range<usize>> {
    let len = |bytes| bare(bytes, |byte| quote(byte) || byte == b'\\');
    let rest = line.rest(at);
    let seen = &rest[..len(first_bytes(rest, JUDGED))];
    let is_value = seen.len() >= 4 && !seen.starts_with(b"$") && !is_placeholder(seen);
    (is_value && line.bytes[..at].ends_with(b"::add-mask::")).then(|| at..at + len(rest))
}
