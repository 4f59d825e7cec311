//! The tool definitions that each MCP server is trusted with.

use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use crate::codec::{self, Packed};
use crate::{Store, StoreError};

/// A server that keeps inventing names must not fill the disk.
const MAX_TOOLS: u32 = 4096;

/// One version of a tool's definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// The SHA-256 of what the server sent, so that a change in hidden text counts too.
    pub digest: String,
    /// Its JSON, cleaned and redacted.
    pub json: String,
    /// The rules that gave it a High finding.
    pub suspect: Vec<String>,
}

impl ToolDefinition {
    /// Only the digest of `canonical` is kept, as it may hold a secret.
    pub fn new(canonical: &str, json: String, suspect: Vec<String>) -> Self {
        Self { digest: codec::sha256([canonical.as_bytes()]), json, suspect }
    }
}

/// What is known of one tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pin {
    /// The name that the operator gave the server.
    pub server: String,
    /// The tool's name.
    pub tool: String,
    /// The definition in force.
    pub trusted: Option<ToolDefinition>,
    /// The definition that waits for approval.
    pub waiting: Option<ToolDefinition>,
    /// The operator has been shown the waiting one.
    pub reviewed: bool,
}

/// How a listed tool compares with its pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PinState {
    /// It is the pinned or approved definition.
    Trusted,
    /// It differs from that.
    Changed,
    /// It has a High finding, and no approval.
    Suspect,
    /// The server has too many pins for another.
    NoRoom,
}

impl Store {
    /// Pins the clean tools that are new, and keeps changed and suspect ones for review.
    pub fn check_pins(
        &self,
        server: &str,
        tools: &[(String, ToolDefinition)],
    ) -> Result<Vec<PinState>, StoreError> {
        self.write(|| tools.iter().map(|(tool, seen)| self.check_pin(server, tool, seen)).collect())
    }

    fn check_pin(
        &self,
        server: &str,
        tool: &str,
        seen: &ToolDefinition,
    ) -> Result<PinState, StoreError> {
        let old = self.pin(server, tool)?;
        let count = "SELECT count(*) FROM pins WHERE server = ?";
        if old.is_none()
            && self.db.query_row(count, [server], |row| row.get::<_, u32>(0))? >= MAX_TOOLS
        {
            return Ok(PinState::NoRoom);
        }
        let blank = || Pin { server: server.into(), tool: tool.into(), ..Pin::default() };
        let mut pin = old.clone().unwrap_or_else(blank);
        let same =
            |kept: &Option<ToolDefinition>| kept.as_ref().is_some_and(|k| k.digest == seen.digest);
        // Only a first sight earns trust: a suspect tool cannot get in by rewording itself.
        let state = if same(&pin.trusted) || old.is_none() && seen.suspect.is_empty() {
            pin.trusted = Some(seen.clone());
            pin.waiting = None;
            pin.reviewed = false;
            PinState::Trusted
        } else {
            pin.reviewed &= same(&pin.waiting);
            pin.waiting = Some(seen.clone());
            if seen.suspect.is_empty() { PinState::Changed } else { PinState::Suspect }
        };
        if old.as_ref() != Some(&pin) {
            self.put_pin(&pin)?;
        }
        Ok(state)
    }

    /// The tools that wait for approval, of one server or of all.
    pub fn waiting_pins(&self, server: Option<&str>) -> Result<Vec<Pin>, StoreError> {
        let mut statement = self.db.prepare(
            "SELECT * FROM pins WHERE waiting AND server = coalesce(?, server) ORDER BY server, tool",
        )?;
        statement.query_map([server], Packed::from_row)?.map(|row| unpack(&row?)).collect()
    }

    /// Notes that the operator has seen `shown`. It is false if the pin has changed since.
    pub fn mark_pin_reviewed(&self, shown: &Pin) -> Result<bool, StoreError> {
        self.replace_pin(shown, &Pin { reviewed: true, ..shown.clone() })
    }

    /// Trusts the waiting definition. It is false if that is unreviewed, or has changed since.
    pub fn approve_pin(&self, shown: &Pin) -> Result<bool, StoreError> {
        let trusted = shown.waiting.clone();
        let approved = Pin { trusted, waiting: None, reviewed: false, ..shown.clone() };
        Ok(shown.reviewed && self.replace_pin(shown, &approved)?)
    }

    fn replace_pin(&self, old: &Pin, new: &Pin) -> Result<bool, StoreError> {
        self.write(|| {
            let current = self.pin(&old.server, &old.tool)?.as_ref() == Some(old);
            if current {
                self.put_pin(new)?;
            }
            Ok(current)
        })
    }

    fn pin(&self, server: &str, tool: &str) -> Result<Option<Pin>, StoreError> {
        let query = "SELECT * FROM pins WHERE server = ? AND tool = ?";
        let row = self.db.query_row(query, [server, tool], Packed::from_row).optional()?;
        row.as_ref().map(unpack).transpose()
    }

    fn put_pin(&self, pin: &Pin) -> Result<(), StoreError> {
        let packed = Packed::new(pin, 4096).map_err(StoreError::io(&self.folder))?;
        self.db.execute(
            "INSERT OR REPLACE INTO pins VALUES (?, ?, ?, ?, ?)",
            (&pin.server, &pin.tool, pin.waiting.is_some(), &packed.sha256, &packed.text),
        )?;
        Ok(())
    }
}

fn unpack(packed: &Packed) -> Result<Pin, StoreError> {
    packed.unpack().ok_or_else(|| StoreError::damaged("the pin of a tool"))
}
