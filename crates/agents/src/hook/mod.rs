//! Answers one call of a client's hook.

mod guard;
mod origin;
mod payload;
mod record;
mod reply;
mod tool;
mod turn;

use std::io::{self, Read, Write};

use ttyward::envelope::{Author, EntryKind, RawEntry};
use ttyward::guard::GuardMode;
use ttyward::share::ShareError;
use ttyward::store::{Settings, StoreError};
use ttyward::view::CiCommands;
use ttyward::{Config, JsonError, Redactor, Scanner, one_line};

use self::payload::Payload;
use self::record::{Pending, Record};
use self::reply::Reply;
use crate::Client;
use crate::clients::{Event, Protocol};
use crate::setup::Place;
use crate::transcript::prompt;

/// A hook for one client.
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
    /// Secrets are numbered if the client is set up.
    may_number: bool,
    masks_reads: bool,
    guard: Option<GuardMode>,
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
    #[error("this was not recorded: it has too many secrets to mask again")]
    TooManySecrets,
    #[error("cannot read the transcript: {0}")]
    Transcript(io::Error),
    #[error("cannot deliver messages: {0}")]
    Messages(#[from] ShareError),
}

impl Hook {
    /// A hook that cleans and warns, and records nothing.
    pub fn new(client: Client, redactor: Redactor, scanner: Scanner) -> Self {
        let name = client.name().to_owned();
        Self {
            client,
            name,
            redactor,
            scanner,
            store: None,
            may_number: false,
            masks_reads: false,
            guard: None,
            notices: Vec::new(),
        }
    }

    /// A hook with the rules and the store of a config. It also masks the secrets of the environment.
    pub fn configured(client: Client, config: Config) -> Self {
        let redactor = config.redactor.environment(std::env::vars_os());
        let hook = Self::new(client, redactor, config.scanner).store(config.store);
        Self {
            may_number: config.numbers_secrets.is_none(),
            masks_reads: config.mask_reads,
            guard: config.guard,
            notices: config.notices.iter().map(ToString::to_string).collect(),
            ..hook
        }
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
    ///
    /// The reply never waits for a store that another process has locked, or for retention. Those
    /// come after it, and a failure then goes to stderr.
    pub fn run(&self, input: impl Read, out: &mut impl Write) -> io::Result<()> {
        let dialect = self.client.dialect();
        let is_flat = matches!(dialect.protocol, Protocol::Flat { .. });
        let mut reply = Reply { is_flat, failures: self.notices.clone(), ..Reply::default() };
        let Some(payload) = reply.report(Payload::read(input, &dialect.protocol)) else {
            return reply.write(out);
        };
        if dialect.foreign_key.is_some_and(|key| payload.raw(key).is_some()) {
            return Ok(());
        }
        let name = payload.event();
        let Some((name, event)) = dialect.all_events().find(|(known, _)| *known == name) else {
            if name.is_empty() {
                reply.failures.push(Failure::NotAnObject.to_string());
            }
            return reply.write(out);
        };
        reply.event = name;
        let record = match event {
            Event::Tool | Event::FailedTool => {
                self.for_result(&payload).after_tool(&payload, event, &mut reply)
            }
            Event::Prompt => Ok(self.prompt(&payload, &mut reply)),
            Event::BeforeTool => {
                self.before_tool(&payload, &mut reply);
                return reply.write(out);
            }
            Event::TurnEnd => self.own_words(&payload),
        };
        let pending = match (reply.report(record), &self.store) {
            (Some(record), Some(settings)) => reply.report(record.begin(settings)).flatten(),
            _ => None,
        };
        reply.point_to(pending.as_ref().and_then(|pending| pending.run.as_ref()));
        match event {
            Event::TurnEnd => self.reply_with_messages(&payload, reply, out)?,
            _ => reply.write(out)?,
        }
        if let Some(Err(failure)) = pending.map(Pending::finish) {
            let failure = CiCommands::inline().disarm(&one_line(failure.to_string()));
            _ = writeln!(io::stderr(), "ttyward: {failure}");
        }
        Ok(())
    }

    /// This hook, counting the secrets of one result from 1 if they are numbered.
    fn for_result(&self, payload: &Payload) -> Self {
        let is_numbered = self.redactor.numbers().is_some()
            || (self.may_number
                && Place::in_force(self.client, &payload.folder()).next().is_some());
        Self { redactor: self.redactor.clone().numbered(is_numbered), ..self.clone() }
    }

    fn prompt(&self, payload: &Payload, reply: &mut Reply) -> Record {
        let text = payload.string("prompt");
        // A client may hand back the messages that we delivered as if the user had typed them.
        if turn::has_messages(&text) {
            self.remember_prompt(payload, "", &text, reply);
            let trusts_markers = self.vouches_for(&text);
            let entry = RawEntry::new(EntryKind::Observe, Author::Tool, text);
            return Record { trusts_markers, ..self.record(payload, vec![(entry, None)]) };
        }
        let inlined_from = self.client.dialect().inlined_from;
        let (typed, inlined) = text.split_at(inlined_from(&text).unwrap_or(text.len()));
        self.remember_prompt(payload, typed, inlined, reply);
        let trusts_markers =
            inlined_from(&text).is_some_and(|at| self.check_inlined(&text[at..], payload, reply));
        let entries = prompt(&text, inlined_from).into_iter().map(|entry| (entry, None));
        Record { trusts_markers, ..self.record(payload, entries.collect()) }
    }

    fn record(&self, payload: &Payload, entries: Vec<(RawEntry, Option<String>)>) -> Record {
        Record {
            folder: payload.folder(),
            redactor: self.redactor.clone(),
            scanner: self.scanner.clone(),
            evidence: None,
            entries,
            trusts_markers: false,
        }
    }
}
