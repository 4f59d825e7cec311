//! Whether a call is held. It depends only on the memory, the call and the project's own files.

use std::cell::LazyCell;
use std::collections::HashSet;

use ttyward_redact::Redactor;
use ttyward_view::{Inert, Marker};

use super::memory::{Recalled, Source, Standing, key};
use super::values::{self, plain};
use super::{Call, Effect, Memory, Target, packages, paths};
use crate::fields::masked_field;

const LONGEST_VALUE: usize = 120;

/// Why a call is held.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hold {
    /// The address, package, command or file. It is an outsider's text, and is not cleaned.
    pub value: String,
    effect: Effect,
    /// The tool whose result it came from, and that result's number in the session.
    source: (Vec<u8>, usize),
    /// The form in which the value is remembered.
    name: String,
}

impl Hold {
    /// The name of the finding that stands for a hold in a trace or a scan.
    pub const RULE: &str = "held_call";
    /// Its reason.
    pub const REASON: &str =
        "a call has an effect on something that only an outsider's text asked for";

    /// The value, masked and on one line.
    pub fn shown_value(&self, redactor: &Redactor) -> Inert {
        let shown = masked_field(&self.value, Some(redactor));
        Inert::validate(Marker::clip(&shown, LONGEST_VALUE).replace('\n', " ")).unwrap_or_default()
    }

    /// One inert sentence that says which value came from which call.
    pub fn explanation(&self, redactor: &Redactor) -> String {
        let (value, tool) =
            (self.shown_value(redactor), masked_field(&self.source.0, Some(redactor)));
        let source = format!("result {} of this session, from {tool}", self.source.1);
        let does = match self.effect {
            Effect::ChangesAgent => {
                return format!(
                    "This call changes `{value}`, which steers an agent or lets someone in, after outsiders' text was read ({source})."
                );
            }
            Effect::SendsCredentials => {
                return format!(
                    "This call sends out `{value}`, which holds credentials, after outsiders' text was read ({source})."
                );
            }
            Effect::Sends => "sends to",
            Effect::RunsCodeFrom => "runs code from",
            Effect::Fetches => "puts data in a URL at",
            Effect::Spreads => "passes on a link to",
            Effect::ActsOn => "acts on",
            Effect::Installs | Effect::InstallsManifest => "installs",
            Effect::RunsCommand => "runs",
        };
        format!("This call {does} `{value}`, which came only from the text of {source}.")
    }
}

impl Memory {
    /// Why `call` should wait for a person, if it should. `project` gives the text of the project's
    /// manifests and its remotes, and is called only when that matters.
    pub fn judge(&self, call: &Call, project: &dyn Fn() -> String) -> Option<Hold> {
        self.holds(call, project).into_iter().next()
    }

    /// Notes that a person has let `call` run. What it was held for is not asked about again.
    pub fn note_consent(&mut self, call: &Call, project: &dyn Fn() -> String) {
        self.note_consent_with(&Self::default(), call, project);
    }

    /// The same, for a call that was judged with `other` [included](Self::include).
    pub fn note_consent_with(&mut self, other: &Self, call: &Call, project: &dyn Fn() -> String) {
        let names = [&*self, other]
            .map(|memory| memory.holds(call, project))
            .concat()
            .into_iter()
            .map(|hold| hold.name);
        self.add(Vec::from_iter(names.map(|name| (key(&name), Standing::Named))));
    }

    fn holds(&self, call: &Call, project: &dyn Fn() -> String) -> Vec<Hold> {
        let own = LazyCell::new(|| {
            let text = plain(&project());
            let owners = values::addresses(&text).into_iter().map(|address| address.owner);
            HashSet::<String>::from_iter(values::words(&text).map(packages::name).chain(owners))
        });
        let mut targets = call.read().targets;
        if targets.iter().any(|target| target.effect == Effect::InstallsManifest) {
            targets.extend(own.iter().map(|name| Effect::InstallsManifest.on(name)));
        }
        if targets.is_empty() {
            return Vec::new();
        }
        let names = Vec::from_iter(targets.iter().map(names_of));
        let known = self.recall(names.iter().flatten().map(|name| key(name)));
        let hold = |(target, names): (Target, Vec<String>)| {
            let (value, source) = suspicion(&target, &names, &known)?;
            let is_planted = known.stood(&value, Standing::Planted).is_some();
            let is_about_origin =
                !matches!(target.effect, Effect::ChangesAgent | Effect::SendsCredentials);
            if is_about_origin && !is_planted && own.contains(&value) {
                return None;
            }
            Some(Hold {
                name: if is_about_origin { value.clone() } else { names[0].clone() },
                value,
                effect: target.effect,
                source: (self.tool_of(source), source.number),
            })
        };
        targets.into_iter().zip(names).filter_map(hold).collect()
    }
}

/// The forms in which a target may be remembered. For an address: all of it, its owner, and the
/// domains above that.
fn names_of(target: &Target) -> Vec<String> {
    match (target.effect, values::address(&target.value)) {
        (Effect::ChangesAgent, _) => vec![format!("change {}", paths::known_as(&target.value))],
        (Effect::SendsCredentials, _) => vec![format!("send {}", paths::known_as(&target.value))],
        (
            Effect::Sends | Effect::RunsCodeFrom | Effect::Fetches | Effect::Spreads,
            Some(address),
        ) => {
            let host = address.owner.rsplit('@').next().unwrap_or_default();
            let above = host
                .match_indices('.')
                .map(|(at, _)| &host[at + 1..])
                .filter(|it| it.contains('.') && address.is_link);
            // What looks like a mailbox may be a login, as ssh takes it.
            let login = Some(host).filter(|host| *host != address.owner);
            [&address.whole, &address.owner]
                .map(String::as_str)
                .into_iter()
                .chain(above)
                .chain(login)
                .map(str::to_owned)
                .collect()
        }
        _ => vec![target.value.clone()],
    }
}

/// The suspect value of a target, and the result that it came from.
fn suspicion(target: &Target, names: &[String], known: &Recalled) -> Option<(String, Source)> {
    let is_named = known.stood(&names[0], Standing::Named).is_some();
    match target.effect {
        Effect::ChangesAgent | Effect::SendsCredentials => {
            return Some((target.value.clone(), known.last_outsider.filter(|_| !is_named)?));
        }
        _ if !is_named && known.stood(&names[0], Standing::Planted).is_some() => {
            return Some((names[0].clone(), known.stood(&names[0], Standing::Prose)?));
        }
        Effect::InstallsManifest => return None,
        Effect::Fetches
            if known.stood(&names[0], Standing::Prose).is_some()
                || !values::may_carry_data(&names[0]) =>
        {
            return None;
        }
        Effect::Spreads if known.stood(&names[0], Standing::Visited).is_some() => return None,
        _ => {}
    }
    // The nearest name that is known at all decides, so one field does not vouch for a whole domain.
    let owners = &names[usize::from(names.len() > 1)..];
    let name = owners
        .iter()
        .find(|it| known.is_trusted(it) || known.stood(it, Standing::Prose).is_some())?;
    let source = known.stood(name, Standing::Prose).filter(|_| !known.is_trusted(name))?;
    Some((name.clone(), source))
}
