//! Tells what kind of source some bytes are, and feeds them to a scan.

use std::io::{self, BufRead, BufReader, Read};

use serde_json::Value;
use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward::{Position, Scan, Source, input, json};

use super::timed;
use crate::transcript::{self, MAX_RECORD, Reader, lines};

/// How much of a source is scanned.
const MAX_SOURCE: u64 = 256 << 20;
/// How much of its start decides what a source is.
const HEAD: u64 = 1 << 20;
const HEAD_LINES: usize = 20;

enum Format {
    Text,
    Timed,
    JsonLines,
    /// An older Gemini CLI session, or any client's records in one array.
    Document,
}

/// Scans plain text, a `[HH:MM:SS] KIND: text` trace, or a client's transcript, by
/// detection. After an error, what was read before it has been scanned.
pub fn scan_reader(scan: &mut Scan, name: &[u8], input: impl Read) -> io::Result<()> {
    let mut source = scan.source(name);
    let mut input = source.decoded(input)?.take(MAX_SOURCE + 1);
    let mut head = Vec::new();
    let began = input.by_ref().take(HEAD).read_to_end(&mut head);
    let cr_format = detect_with_cr_line_ends(&head);
    let cr_ends_lines = cr_format.is_some();
    let format = cr_format.unwrap_or_else(|| detect(&head));
    let all = LineEnds { inner: head.as_slice().chain(&mut input), cr_ends_lines };
    let all = BufReader::with_capacity(1 << 16, all);
    let read = match format {
        Format::Text => text(all, &mut source),
        Format::Timed => timed::scan(all, &mut source),
        Format::JsonLines => json_lines(all, &mut source),
        Format::Document => document(all, &mut source),
    };
    if input.limit() == 0 {
        source.note("it is larger than 256 MiB; the rest was not scanned");
    }
    source.finish();
    began.and(read)
}

/// Plain text keeps its CRs, as there they may overwrite.
fn detect_with_cr_line_ends(head: &[u8]) -> Option<Format> {
    let mut head = Some(head).filter(|head| !head.contains(&b'\n'))?.to_vec();
    cr_to_lf(&mut head);
    Some(detect(&head)).filter(|format| !matches!(format, Format::Text))
}

fn detect(head: &[u8]) -> Format {
    let lines = || {
        head.split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty())
            .take(HEAD_LINES)
    };
    let holds = |key: &str| String::from_utf8_lossy(&head[..head.len().min(4096)]).contains(key);
    let is_known = |record: Value| Reader::default().entries(&record).is_some();
    let is_record =
        |line: &[u8]| line.starts_with(b"{") && serde_json::from_slice(line).is_ok_and(is_known);
    let is_array_of_records = || {
        let items = head.trim_ascii_start().strip_prefix(b"[").unwrap_or_default();
        serde_json::Deserializer::from_slice(items)
            .into_iter()
            .next()
            .and_then(Result::ok)
            .is_some_and(is_known)
    };
    // After a comment or a fence it will not parse, but then the note says so.
    let is_session = || {
        lines().take(3).any(|line| line.starts_with(b"{"))
            && holds("\"sessionId\"")
            && holds("\"messages\"")
    };
    if is_array_of_records() {
        Format::Document
    } else if lines().any(is_record) {
        Format::JsonLines
    } else if lines().any(|line| timed::parse(line).is_some()) {
        Format::Timed
    } else if is_session() {
        Format::Document
    } else {
        Format::Text
    }
}

fn text(input: impl Read, source: &mut Source<'_>) -> io::Result<()> {
    input::each_piece(input, |piece| source.text(piece))
}

fn json_lines(input: impl BufRead, source: &mut Source<'_>) -> io::Result<()> {
    let mut reader = Reader::default();
    let (mut unknown, mut torn) = (0, false);
    let read = lines(input, |line_no, line| {
        if line.trim_ascii().is_empty() {
            return;
        }
        let record = serde_json::from_slice::<Value>(line).ok();
        torn = record.is_none() && !line.ends_with(b"\n");
        let entries =
            record.as_ref().and_then(|record| reader.entries(record)).unwrap_or_else(|| {
                unknown += 1;
                let text = match &record {
                    Some(record) => transcript::strings(record),
                    None => json::unescape_leniently(&String::from_utf8_lossy(line)),
                };
                vec![RawEntry::new(EntryKind::Observe, Author::Tool, text)]
            });
        for entry in &entries {
            source.entry(Position::On(line_no), entry);
        }
    });
    source.not_understood(unknown);
    if unknown > 0 {
        let torn = if torn { ", the last of them torn," } else { "" };
        source.note(&format!(
            "{unknown} of its lines{torn} were not understood, and were scanned as text"
        ));
    }
    read
}

fn document(mut input: impl BufRead, source: &mut Source<'_>) -> io::Result<()> {
    let mut bytes = Vec::new();
    input.by_ref().take(MAX_RECORD).read_to_end(&mut bytes)?;
    let Ok(session) = serde_json::from_slice::<Value>(&bytes) else {
        source.note(
            "it looks like a session, and is not valid JSON or is over 16 MiB; it was scanned as text",
        );
        return text(bytes.as_slice().chain(input), source);
    };
    let (mut reader, mut entries) = (Reader::default(), Vec::new());
    for record in transcript::items(&session) {
        entries.extend(reader.entries(record).unwrap_or_else(|| {
            source.not_understood(1);
            vec![transcript::entry(EntryKind::Observe, record)]
        }));
    }
    source.note("it is one JSON document, so its line numbers count entries");
    entries.iter().zip(1..).for_each(|(entry, number)| source.entry(Position::On(number), entry));
    Ok(())
}

fn cr_to_lf(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

struct LineEnds<R> {
    inner: R,
    cr_ends_lines: bool,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.inner.read(buffer)?;
        if self.cr_ends_lines {
            cr_to_lf(&mut buffer[..len]);
        }
        Ok(len)
    }
}
