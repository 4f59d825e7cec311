//! Traces in the form `[HH:MM:SS] KIND: text`, which `trace show` prints too.

use std::io::{self, BufRead};

use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward::{Position, Source};

use crate::transcript::{MAX_RECORD, lines};

/// The kind, the author and the text of a line that starts an entry.
pub(crate) fn parse(line: &[u8]) -> Option<(EntryKind, Author, &[u8])> {
    let rest = line.strip_prefix(b"[")?;
    let (time, rest) = rest.split_at(rest.iter().take(40).position(|&byte| byte == b']')?);
    let (label, text) =
        rest[1..].split_at(rest[1..].iter().take(24).position(|&byte| byte == b':')?);
    if !time.contains(&b':')
        || !time.iter().all(|byte| byte.is_ascii_digit() || b":-.TZ ".contains(byte))
    {
        return None;
    }
    let label = str::from_utf8(label).ok()?.trim().to_ascii_uppercase();
    let (kind, author) = label.split_once(' ').unwrap_or((&label, ""));
    let (kind, author) = match kind {
        "OBSERVE" => (EntryKind::Observe, author),
        "THINK" => (EntryKind::Think, author),
        "ACT" => (EntryKind::Act, author),
        "NOTE" => (EntryKind::Note, author),
        "USER" => (EntryKind::Note, "(USER)"),
        _ => return None,
    };
    let author = match author {
        "" => kind.usual_author(),
        "(USER)" => Author::User,
        "(AGENT)" => Author::Agent,
        "(TOOL)" => Author::Tool,
        _ => return None,
    };
    Some((kind, author, text[1..].strip_prefix(b" ").unwrap_or(&text[1..])))
}

/// A line that starts no entry continues the one before. Unless it is indented, it is also counted,
/// and never passes for the words of the user or the agent.
pub(crate) fn scan(input: impl BufRead, source: &mut Source<'_>) -> io::Result<()> {
    let mut start = 1;
    let mut kind = EntryKind::Observe;
    let mut author = Author::Tool;
    let mut text = Vec::new();
    let read = lines(input, |line_no, line| {
        let stray = author != Author::Tool && !line[0].is_ascii_whitespace();
        let parsed = parse(line).or_else(|| {
            stray.then(|| {
                source.not_understood(1);
                (EntryKind::Observe, Author::Tool, line)
            })
        });
        if parsed.is_some() || text.len() as u64 > MAX_RECORD {
            source.entry(
                Position::From(start),
                &RawEntry::new(kind, author, std::mem::take(&mut text)),
            );
            start = line_no;
        }
        match parsed {
            Some((next_kind, next_author, first_line)) => {
                kind = next_kind;
                author = next_author;
                text = first_line.to_vec();
            }
            None => {
                source.not_understood(u64::from(!line[0].is_ascii_whitespace()));
                text.extend_from_slice(line);
            }
        }
    });
    source.entry(Position::From(start), &RawEntry::new(kind, author, text));
    read
}
