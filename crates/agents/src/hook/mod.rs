//! Answers one call of a client's hook.

mod payload;
mod tool;
mod turn;

use std::io::{self, Read, Write};
use std::path::PathBuf;

use payload::{Payload, Reply};
use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward::share::ShareError;
use ttyward::store::{Settings, Store, StoreError};
use ttyward::{JsonError, Redactor, Scanner, Trace};

use crate::Client;
use crate::client::Event;

/// A hook for one client, built to its documented protocol.
///
/// ```
/// use ttyward_agents::{Client, Hook};
///
/// let payload = br#"{"hook_event_name": "PostToolUse", "tool_name": "Bash",
///     "tool_response": {"stdout": "\u001b[31mred"}}"#;
/// let mut reply = Vec::new();
/// Hook::new(Client::Claude, Default::default(), Default::default()).run(&payload[..], &mut reply)?;
/// assert!(String::from_utf8_lossy(&reply).contains(r#""updatedToolOutput":{"stdout": "red"}"#));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hook {
    client: Client,
    name: String,
    redactor: Redactor,
    scanner: Scanner,
    store: Option<Settings>,
    notices: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("nothing was checked: cannot read the hook's input: {0}")]
    Input(io::Error),
    #[error("nothing was checked: the hook's input is larger than 32 MiB")]
    TooLarge,
    #[error("nothing was checked: the hook's input is not a JSON object with a hook_event_name")]
    NotAnObject,
    #[error("the tool's output was not checked: {0}")]
    Output(#[from] JsonError),
    #[error("this was not recorded: {0}")]
    Store(#[from] StoreError),
    #[error("cannot read the transcript: {0}")]
    Transcript(io::Error),
    #[error("cannot deliver messages: {0}")]
    Messages(#[from] ShareError),
}

impl Hook {
    /// A hook that cleans and warns, and records nothing.
    pub fn new(client: Client, redactor: Redactor, scanner: Scanner) -> Self {
        let name = client.name().to_owned();
        Self { client, name, redactor, scanner, store: None, notices: Vec::new() }
    }

    /// Keeps the trace and the evidence in this store.
    #[must_use]
    pub fn store(self, store: Settings) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Delivers the messages for `name`, in place of those for the client's name.
    #[must_use]
    pub fn recipient(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// Tells the user of a failure that the caller met.
    #[must_use]
    pub fn notice(mut self, failure: String) -> Self {
        self.notices.push(failure);
        self
    }

    /// Reads a payload and writes the reply, if one is needed. Any failure but that of `out` is
    /// reported to the user in the reply, and stops no other step.
    pub fn run(&self, input: impl Read, out: &mut impl Write) -> io::Result<()> {
        let mut reply = Reply { failures: self.notices.clone(), ..Reply::default() };
        let Some(payload) = reply.report(Payload::read(input)) else { return reply.write(out) };
        // Cursor loads Claude Code's settings too, and speaks another protocol.
        if payload.raw("cursor_version").is_some() {
            return Ok(());
        }
        let name = payload.string("hook_event_name");
        let Some(&(name, event)) = self.client.events().iter().find(|(known, _)| *known == name)
        else {
            reply.failures.extend(name.is_empty().then(|| Failure::NotAnObject.to_string()));
            return reply.write(out);
        };
        reply.event = name;
        match event {
            Event::Tool | Event::FailedTool => self.after_tool(&payload, event, &mut reply),
            Event::Prompt => _ = reply.report(self.prompt(&payload)),
            Event::TurnEnd => return self.end_turn(&payload, reply, out),
        }
        reply.write(out)
    }

    fn prompt(&self, payload: &Payload) -> Result<(), Failure> {
        let (Some(store), prompt) = (self.open()?, payload.string("prompt")) else { return Ok(()) };
        // A client may hand back the messages that we delivered as if the user had typed them.
        let entry = if prompt.contains(turn::HEADING) {
            RawEntry::new(EntryKind::Observe, Author::Tool, prompt)
        } else {
            RawEntry::new(EntryKind::Note, Author::User, prompt)
        };
        self.add(&store, &Trace::of(&folder(payload)), &entry, None)
    }

    fn open(&self) -> Result<Option<Store>, Failure> {
        Ok(self.store.as_ref().map(Settings::open).transpose()?)
    }

    fn add(
        &self,
        store: &Store,
        trace: &Trace,
        entry: &RawEntry,
        key: Option<String>,
    ) -> Result<(), Failure> {
        trace.add(store, entry, key.as_deref(), &self.redactor, &self.scanner)?;
        Ok(())
    }
}

/// Where the agent works, which need not be where the hook was started.
fn folder(payload: &Payload) -> PathBuf {
    Some(payload.string("cwd")).filter(|cwd| !cwd.is_empty()).unwrap_or_else(|| ".".into()).into()
}
