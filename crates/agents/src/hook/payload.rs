//! What a client sends to a hook.

use std::io::{self, Read};
use std::path::PathBuf;

use serde_json::Value;
use ttyward::input::Bounded;
use ttyward::json;

use super::Failure;
use crate::clients::Protocol;
use crate::transcript::lenient;

const MAX_PAYLOAD: u64 = 32 << 20;

/// A JSON object whose members are parsed one at a time, so that an odd one spoils no other.
pub(super) struct Payload {
    json: String,
    protocol: &'static Protocol,
}

impl Payload {
    pub(super) fn read(mut input: impl Read, protocol: &'static Protocol) -> Result<Self, Failure> {
        let Some(bytes) = Bounded::read(&mut input, MAX_PAYLOAD).map_err(Failure::Input)?.whole()
        else {
            // The client must not meet a closed pipe.
            _ = io::copy(&mut input.take(32 * MAX_PAYLOAD), &mut io::sink());
            return Err(Failure::TooLarge);
        };
        let text = String::from_utf8_lossy(&bytes).into_owned();
        json::check(&text).map_err(|_| Failure::NotAnObject)?;
        Ok(Self { json: text, protocol })
    }

    pub(super) fn event(&self) -> String {
        match self.protocol {
            Protocol::Common => self.string("hook_event_name"),
            Protocol::Flat { events, .. } => {
                let event = events.iter().find(|(key, _)| self.raw(key).is_some());
                event.map(|(_, name)| (*name).to_owned()).unwrap_or_default()
            }
        }
    }

    /// A member as it was written, by its common name.
    pub(super) fn raw(&self, key: &str) -> Option<&str> {
        json::get(&self.json, &[self.protocol.name_of(key)])
    }

    pub(super) fn value(&self, key: &str) -> Value {
        self.raw(key).map(lenient).unwrap_or_default()
    }

    pub(super) fn string(&self, key: &str) -> String {
        if let Value::String(text) = self.value(key) { text } else { String::new() }
    }

    /// Where the agent works, which need not be where the hook was started.
    pub(super) fn folder(&self) -> PathBuf {
        let cwd = self.string("cwd");
        PathBuf::from(if cwd.is_empty() { "." } else { &cwd })
    }
}
