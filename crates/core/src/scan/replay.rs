//! Replays the guard's judgement on the entries of a trace.

use ttyward_envelope::{Author, EntryKind, Hit};
use ttyward_redact::Redactor;
use ttyward_view::{Severity, one_line};

use super::hits::quote;
use crate::guard::{Call, Hold, Memory};

/// The project's files are not there to be asked, so only what the trace has of them counts.
#[derive(Default)]
pub(super) struct Replay {
    memory: Memory,
    /// The call whose result may come next.
    last_call: Option<Call>,
}

impl Replay {
    pub(super) fn read(&mut self, author: Author, kind: EntryKind, text: &str) -> Option<Hit> {
        match (author, kind) {
            (Author::User, _) => self.memory.note_prompt(text),
            (_, EntryKind::Observe) => {
                let call = self.last_call.take().unwrap_or_else(|| Call::new("read", ().into()));
                self.memory.note_entry(&call, text);
            }
            (_, EntryKind::Act) => {
                let call = self.last_call.insert(Call::of_entry(text));
                let hold = self.memory.judge(call, &String::new)?;
                // It did run, so it is a hit only once.
                self.memory.note_consent(call, &String::new);
                let mut hit =
                    Hit::new(one_line(Hold::RULE), Severity::Medium, one_line(Hold::REASON), 1);
                hit.matched = hold.shown_value(&Redactor::default());
                hit.line = quote(&hold.explanation(&Redactor::default()));
                return Some(hit);
            }
            _ => {}
        }
        None
    }
}
