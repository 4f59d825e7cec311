//! The append-only, hash-chained log of decisions.

use jiff::Timestamp;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};
use ttyward_envelope::{Decision, Ruling, Verdict};

use crate::{Store, StoreError, codec};

const ID_LEN: usize = 12;

#[derive(Serialize, Deserialize)]
struct Entry {
    at: Timestamp,
    ruling: Ruling,
}

fn chain(previous: &str, entry: &str) -> String {
    codec::sha256([previous.as_bytes(), entry.as_bytes()])
}

impl Store {
    /// Appends a ruling to the log. Nothing that a child printed may be passed off as one.
    pub fn decide(&self, ruling: Ruling) -> Result<Decision, StoreError> {
        let entry = Entry { at: ttyward_envelope::now(), ruling };
        let json = serde_json::to_string(&entry)
            .map_err(|error| StoreError::io(&self.folder)(error.into()))?;
        let hash = self.write(|| {
            let last = self.db.query_row(
                "SELECT hash FROM decisions ORDER BY seq DESC LIMIT 1",
                [],
                |row| row.get::<_, String>(0),
            );
            let hash = chain(&last.optional()?.unwrap_or_default(), &json);
            self.db.execute("INSERT INTO decisions VALUES (NULL, ?, ?)", (&hash, &json))?;
            Ok(hash)
        })?;
        Ok(Decision::logged(hash[..ID_LEN].to_owned(), entry.at, entry.ruling))
    }

    /// The decision with this id, if it approves.
    pub fn approval(&self, decision_id: &str) -> Result<Decision, StoreError> {
        let approves = |decision: &Decision| {
            decision.decision_id == decision_id && decision.ruling.verdict == Verdict::Approve
        };
        self.decisions()?
            .into_iter()
            .find(approves)
            .ok_or_else(|| StoreError::NoApproval(ttyward_view::one_line(decision_id)))
    }

    /// All decisions, oldest first. It fails if the chain is broken.
    pub fn decisions(&self) -> Result<Vec<Decision>, StoreError> {
        let mut statement = self.db.prepare("SELECT hash, entry FROM decisions ORDER BY seq")?;
        let (mut decisions, mut previous) = (Vec::new(), String::new());
        for row in statement.query_map([], |row| row.try_into())? {
            let (hash, json): (String, String) = row?;
            let entry = serde_json::from_str::<Entry>(&json)
                .ok()
                .filter(|_| chain(&previous, &json) == hash);
            let entry = entry.ok_or_else(|| {
                StoreError::damaged(format!(
                    "the chain of decisions, at entry {},",
                    decisions.len() + 1
                ))
            })?;
            decisions.push(Decision::logged(hash[..ID_LEN].to_owned(), entry.at, entry.ruling));
            previous = hash;
        }
        Ok(decisions)
    }
}
