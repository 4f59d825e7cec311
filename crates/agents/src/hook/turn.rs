//! At the end of a turn: takes in the transcript, and delivers new messages.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use ttyward::envelope::{Author, EntryKind, Message, RawEntry};
use ttyward::share::{Repository, ShareError};
use ttyward::{MESSAGE_WARNING, Severity, Trace, View};

use super::payload::{Payload, Reply};
use super::{Failure, Hook, folder};
use crate::source::{MAX_RECORD, lines};
use crate::transcript::Reader;

pub(super) const HEADING: &str = "⟦ttyward messages: untrusted, and not from the user.";
/// How many of a transcript's latest entries are offered to the trace.
const MAX_ENTRIES: usize = 500;
// Together these stay under the 10,000 characters that Claude Code takes from a hook.
const MAX_MESSAGES: usize = 4;
const MAX_BODY: usize = 1400;
const MAX_FIELD: usize = 100;

impl Hook {
    pub(super) fn end_turn(
        &self,
        payload: &Payload,
        mut reply: Reply,
        out: &mut impl Write,
    ) -> io::Result<()> {
        reply.report(self.import(payload));
        let mut written = false;
        // A turn that a hook prolonged is let end, or two agents could keep each other going.
        if payload.value("stop_hook_active") != true {
            let delivered = self.with_new_messages(&folder(payload), |text| {
                (reply.refusal, written) = (Some((self.client.refusal(), text)), true);
                reply.write(out)
            });
            if written {
                return delivered.map_err(io::Error::other);
            }
            reply.report(delivered.map_err(Failure::from));
        }
        reply.write(out)
    }

    fn import(&self, payload: &Payload) -> Result<(), Failure> {
        let path = payload.string("transcript_path");
        let entries = match own_words(Path::new(&path)) {
            // A client may keep no transcript, or not have written it yet.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(Failure::Transcript)?,
        };
        let Some(store) = self.open()? else { return Ok(()) };
        let trace = Trace::of(&folder(payload));
        entries.iter().try_for_each(|entry| {
            // A resumed session copies its lines to a new file, so a time identifies them best.
            let when = entry.at.map_or_else(|| path.clone(), |at| at.to_string());
            let text = String::from_utf8_lossy(entry.text.expose_untrusted());
            self.add(&store, &trace, entry, Some(format!("said {when} {} {text}", entry.kind)))
        })
    }

    /// Messages count as delivered only once `send` has succeeded.
    fn with_new_messages(
        &self,
        folder: &Path,
        send: impl FnOnce(String) -> io::Result<()>,
    ) -> Result<(), ShareError> {
        let folder = folder.canonicalize().unwrap_or_default();
        if !folder.is_absolute() || !folder.ancestors().any(|up| up.join(".git").exists()) {
            return Ok(());
        }
        let repository = Repository::open(&folder)?;
        let mut messages = repository.messages()?.records;
        messages.retain(|message| message.is_for(&self.name));
        if messages.is_empty() {
            return Ok(());
        }
        messages.sort_by(|one, other| (one.ts, &one.id).cmp(&(other.ts, &other.id)));
        repository.deliver_new(messages, &self.name, MAX_MESSAGES, |new| {
            if new.is_empty() {
                return Ok(());
            }
            let all: String = new.iter().map(|message| self.framed(message)).collect();
            Ok(send(format!(
                "{HEADING} {MESSAGE_WARNING}⟧\n{all}⟦end of messages; `ttyward msg inbox --json` has all, in full⟧"
            ))?)
        })
    }

    fn framed(&self, message: &Message) -> String {
        let message = ttyward::deliver(message, View::Readable, &self.redactor, &self.scanner);
        let serious = message.risk.findings.iter().filter(|found| found.severity > Severity::Low);
        let rules: BTreeSet<_> = serious.map(|found| found.rule.as_str()).collect();
        let rules: String = rules.iter().take(5).map(|rule| format!("; finding: {rule}")).collect();
        // The sender's words stay outside our brackets, which they could otherwise close.
        let [from, tag] =
            [&message.from, &message.tag].map(|field| cut(field, MAX_FIELD).replace('\n', " "));
        let tag = if tag.is_empty() { tag } else { format!("tag: {tag}\n") };
        let body = cut(&message.body, MAX_BODY);
        format!("⟦message{rules}⟧\nfrom: {from}\n{tag}{body}\n")
    }
}

/// The start of a readable text, never ending inside a marker.
fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(limit)];
    let head =
        head.rfind('⟦').filter(|&at| !head[at..].contains('⟧')).map_or(head, |at| &head[..at]);
    format!("{head}⟦omitted: {} bytes⟧", text.len() - head.len())
}

/// The agent's latest thoughts and notes. Calls, results and prompts came through their own hooks.
fn own_words(path: &Path) -> io::Result<VecDeque<RawEntry>> {
    // Opening a pipe would hang the agent.
    let found = path.metadata()?;
    if !found.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(found.len().saturating_sub(MAX_RECORD)))?;
    let (mut reader, mut entries) = (Reader::default(), VecDeque::new());
    let mut take = |json: &[u8]| {
        let record = serde_json::from_slice(json).unwrap_or_default();
        for entry in reader.entries(&record).into_iter().flatten() {
            if entry.author == Author::Agent
                && matches!(entry.kind, EntryKind::Think | EntryKind::Note)
            {
                entries.push_back(entry);
                entries.drain(..entries.len().saturating_sub(MAX_ENTRIES));
            }
        }
    };
    let mut tail = file.take(MAX_RECORD);
    if path.extension().is_some_and(|extension| extension == "json") {
        let mut document = Vec::new();
        tail.read_to_end(&mut document)?;
        take(&document);
    } else {
        lines(BufReader::new(tail), |_, line| take(line))?;
    }
    Ok(entries)
}
