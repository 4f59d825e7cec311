//! What a client sends to a hook, and what it gets back.

use std::io::{self, Read, Write};

use serde_json::Value;
use ttyward::one_line;

use super::Failure;
use crate::spans::Container;
use crate::transcript::unescaped;

const MAX_PAYLOAD: u64 = 32 << 20;

/// A JSON object whose members are parsed one at a time, so that an odd one spoils no other.
pub(super) struct Payload {
    text: String,
    root: Container,
}

impl Payload {
    pub(super) fn read(mut input: impl Read) -> Result<Self, Failure> {
        let mut bytes = Vec::new();
        input.by_ref().take(MAX_PAYLOAD + 1).read_to_end(&mut bytes).map_err(Failure::Input)?;
        if bytes.len() as u64 > MAX_PAYLOAD {
            // The client must not meet a closed pipe.
            _ = io::copy(&mut input.take(32 * MAX_PAYLOAD), &mut io::sink());
            return Err(Failure::TooLarge);
        }
        Self::parse(String::from_utf8_lossy(&bytes).into_owned()).ok_or(Failure::NotAnObject)
    }

    pub(super) fn parse(text: String) -> Option<Self> {
        Some(Self { root: Container::root(&text).ok()??, text })
    }

    /// A member as it was written.
    pub(super) fn raw(&self, key: &str) -> Option<&str> {
        self.text.get(self.root.get(key)?)
    }

    pub(super) fn value(&self, key: &str) -> Value {
        self.raw(key).map(lenient).unwrap_or_default()
    }

    pub(super) fn string(&self, key: &str) -> String {
        if let Value::String(text) = self.value(key) { text } else { String::new() }
    }
}

/// A lone surrogate or deep nesting is valid JSON that no `Value` holds. It becomes text.
pub(super) fn lenient(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|_| {
        let inner = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        String::from_utf8_lossy(&unescaped(inner.unwrap_or(json).as_bytes())).into()
    })
}

/// A reply. It has no way to grant a permission or to change a tool's input.
#[derive(Default)]
pub(super) struct Reply {
    pub(super) event: &'static str,
    /// The `decision`, and the `reason` that the model gets.
    pub(super) refusal: Option<(&'static str, String)>,
    /// JSON in the shape of the tool's response.
    pub(super) output: Option<String>,
    /// Our own words to the model. They may carry authority, so they never quote output.
    pub(super) context: Option<String>,
    /// Our failures, for the user.
    pub(super) failures: Vec<String>,
}

impl Reply {
    pub(super) fn report<T>(&mut self, result: Result<T, Failure>) -> Option<T> {
        result.map_err(|failure| self.failures.push(failure.to_string())).ok()
    }

    /// Writes one object, or nothing if there is nothing to say.
    pub(super) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let member = |key: &str, text: &str| format!("\"{key}\":{}", Value::from(text));
        let (mut members, mut specific) = (Vec::new(), Vec::new());
        if let Some((decision, reason)) = &self.refusal {
            members.extend([member("decision", decision), member("reason", reason)]);
        }
        specific.extend(self.output.iter().map(|json| format!("\"updatedToolOutput\":{json}")));
        specific.extend(self.context.iter().map(|text| member("additionalContext", text)));
        if !specific.is_empty() {
            let event = member("hookEventName", self.event);
            members.push(format!("\"hookSpecificOutput\":{{{event},{}}}", specific.join(",")));
        }
        if !self.failures.is_empty() {
            let failures = one_line(self.failures.join("; "));
            members.push(member("systemMessage", &format!("ttyward: {failures}")));
        }
        if !members.is_empty() {
            out.write_all(format!("{{{}}}\n", members.join(",")).as_bytes())?;
        }
        out.flush()
    }
}
