//! Tells text that ttyward has seen already from text that only looks so.

use serde_json::Value;
use ttyward::{CleanedJson, Marker};

use super::{Hook, Payload};
use crate::clients::Tool;
use crate::setup::{Place, STORE, store_note};
use crate::shell::{note_missed, prints_only_ours, ran_under_wrapper};
use crate::transcript::each_string;

/// What one client puts around each result.
const ENVELOPE: [&str; 2] = ["<untrusted_context>", "</untrusted_context>"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Any marker in it is an imitation.
    Outside,
    /// It has been through the wrapper, so its markers are ours.
    Wrapped,
    /// It has also been flagged and stored, if there was a reason to.
    Handled,
}

impl Hook {
    /// Text that still needs cleaning is never ours, whatever it says.
    pub(super) fn origin(
        &self,
        payload: &Payload,
        tool: Tool,
        response: &Value,
        cleaned: &CleanedJson,
    ) -> Origin {
        let texts = each_string(response);
        let line = payload.value("tool_input")["command"].as_str().map(str::to_owned);
        match tool {
            Tool::Mcp
                if !cleaned.changed && texts.iter().all(|text| self.vouches_for(bare(text))) =>
            {
                Origin::Handled
            }
            Tool::Shell if cleaned.changed => {
                if line.is_some() && cleaned.removed.controls() > 0 {
                    note_missed(self.client, &payload.folder(), "output got past the wrapper");
                }
                Origin::Outside
            }
            Tool::Shell if line.as_deref().is_some_and(prints_only_ours) => Origin::Handled,
            Tool::Shell if self.is_set_up(payload) => {
                let Some(note) = texts.into_iter().rev().find_map(last_marker) else {
                    return Origin::Outside;
                };
                if self.vouches_for(note) {
                    Origin::Handled
                // A tool that only reads what a job has printed names no line.
                } else if line.is_none_or(|line| ran_under_wrapper(&line, self.store.as_ref())) {
                    Origin::Wrapped
                } else {
                    Origin::Outside
                }
            }
            _ => Origin::Outside,
        }
    }

    /// Whether the client is set up where it works. If so, this also tells `doctor` of its store.
    pub(super) fn is_set_up(&self, payload: &Payload) -> bool {
        let folder = payload.folder();
        let Some(place) = Place::in_force(self.client, &folder).next() else { return false };
        if let Some(store) = &self.store {
            place.leave_note(STORE, &store_note(store));
        }
        true
    }

    pub(super) fn vouches_for(&self, text: &str) -> bool {
        text.trim().is_empty() || self.store.as_ref().is_some_and(|store| store.vouches_for(text))
    }
}

fn bare(text: &str) -> &str {
    let inside = text.trim().strip_prefix(ENVELOPE[0]).and_then(|it| it.strip_suffix(ENVELOPE[1]));
    inside.unwrap_or(text)
}

/// The wrapper ends a run that it has flagged or cut with a marker of its own.
fn last_marker(text: &str) -> Option<&str> {
    let note = &text[text.rfind(Marker::OPEN)?..];
    Some(&note[..note.find(Marker::CLOSE)? + Marker::CLOSE.len_utf8()])
}
