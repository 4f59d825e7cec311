//! What a client gets back from a hook.

use std::io::{self, Write};

use serde_json::Value;
use ttyward::envelope::RunId;
use ttyward::{Marker, one_line};

use super::Failure;

/// A reply. It never grants a permission, and has no way to change a tool's input.
#[derive(Default)]
pub(super) struct Reply {
    pub(super) event: &'static str,
    pub(super) is_flat: bool,
    /// The `decision`, and the `reason` that the model gets.
    pub(super) refusal: Option<(&'static str, String)>,
    /// Of a call that is about to run: `ask` or `deny`, and the reason.
    pub(super) permission: Option<(&'static str, String)>,
    /// An inert line for the user, which is no failure.
    pub(super) warning: Option<String>,
    /// The reason holds only a part of the output.
    pub(super) is_cut: bool,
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

    /// Ends a reason that was cut with where the rest is.
    pub(super) fn point_to(&mut self, run: Option<&RunId>) {
        if let Some((_, reason)) = self.refusal.as_mut().filter(|_| self.is_cut) {
            let advice = match run {
                Some(run) => format!("see `ttyward show {run}` with --lines A:B or --grep RE"),
                None => "narrow the call to see more".to_owned(),
            };
            *reason += &format!("\n{}", Marker::Words(&format!("ttyward: text omitted, {advice}")));
        }
    }

    /// Writes one object, or nothing if there is nothing to say.
    pub(super) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let member = |key: &str, text: &str| format!("\"{key}\":{}", Value::from(text));
        let (mut members, mut specific) = (Vec::new(), Vec::new());
        if let Some((decision, reason)) = &self.refusal {
            members.extend([member("decision", decision), member("reason", reason)]);
        }
        if let Some((decision, reason)) = &self.permission {
            specific.extend([
                member("permissionDecision", decision),
                member("permissionDecisionReason", reason),
            ]);
        }
        let output_key = if self.is_flat { "modifiedResult" } else { "updatedToolOutput" };
        specific.extend(self.output.iter().map(|json| format!("\"{output_key}\":{json}")));
        specific.extend(self.context.iter().map(|text| member("additionalContext", text)));
        if self.is_flat {
            members.extend(specific);
        } else if !specific.is_empty() {
            let event = member("hookEventName", self.event);
            members.push(format!("\"hookSpecificOutput\":{{{event},{}}}", specific.join(",")));
        }
        let failures =
            (!self.failures.is_empty()).then(|| one_line(self.failures.join("; ")).to_string());
        let told = Vec::from_iter(self.warning.clone().into_iter().chain(failures)).join(" ");
        if !told.is_empty() {
            members.push(member("systemMessage", &format!("ttyward: {told}")));
        }
        if !members.is_empty() {
            out.write_all(format!("{{{}}}\n", members.join(",")).as_bytes())?;
        }
        out.flush()
    }
}
