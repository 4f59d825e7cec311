//! Finds out what of a client's setup works, and what would mend the rest.

mod samples;

use std::path::{Path, PathBuf};

use ttyward::store::Settings;
use ttyward::{Inert, one_line};

use crate::setup::{MISSED, PROGRAM, Part, Place, STORE, store_note};
use crate::shell::is_this_binary;
use crate::{Client, HookSettings, Setup, SetupError};

/// How one part of a client's setup stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The part.
    pub part: Part,
    /// Whether it works.
    pub verdict: Verdict,
    /// What was found.
    pub detail: Inert,
    /// What to do about it.
    pub fix: Option<Inert>,
}

/// Whether a part works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It does.
    Ok,
    /// The client allows no more.
    Limited,
    /// It does not, and that can be mended.
    Broken,
}

impl Check {
    /// Examines the setup of a client that is started in `folder`. The samples go to a store of their
    /// own, and nothing is run that a setting names but this binary and its scripts.
    pub fn all(client: Client, folder: &Path, store: &Settings) -> Result<Vec<Self>, SetupError> {
        let mut places = Vec::from_iter(Place::in_force(client, folder));
        if places.is_empty() {
            // `hook install` leaves no other trace.
            let has_hook = |project| hook_command(client, project).is_some();
            let project = Some(folder).filter(|_| !has_hook(None) && has_hook(Some(folder)));
            places.push(Place::new(client, project).ok_or(SetupError::NoHome)?);
        }
        let mut checks = Vec::new();
        for place in places {
            // This binary may have more than one path.
            let hook = hook_command(client, place.project.as_deref());
            let named = hook
                .and_then(|line| shlex::Shlex::new(&line).next())
                .filter(|it| is_this_binary(it));
            let program =
                named.map_or_else(|| Setup::own_path().unwrap_or_default(), PathBuf::from);
            let setup = Setup::new(client, place.project.as_deref(), &program, store.clone())?;
            let found = examine(&setup, folder, store)?;
            checks
                .extend(Vec::from_iter(found.into_iter().filter(|check| !checks.contains(check))));
        }
        let gaps = client.dialect().gaps.iter();
        checks.extend(gaps.map(|(part, gap)| Self::limited(*part, gap)));
        checks.sort_by_key(|check| check.part);
        Ok(checks)
    }

    pub(crate) fn broken(part: Part, detail: impl AsRef<str>, fix: &str) -> Self {
        Self { verdict: Verdict::Broken, fix: Some(one_line(fix)), ..Self::ok(part, detail) }
    }

    pub(crate) fn limited(part: Part, detail: impl AsRef<str>) -> Self {
        Self { verdict: Verdict::Limited, ..Self::ok(part, detail) }
    }

    fn ok(part: Part, detail: impl AsRef<str>) -> Self {
        Self { part, verdict: Verdict::Ok, detail: one_line(detail.as_ref()), fix: None }
    }
}

fn examine(setup: &Setup, folder: &Path, store: &Settings) -> Result<Vec<Check>, SetupError> {
    let place = &setup.place;
    let (changed, gaps) = setup.differences()?;
    let flag = if place.project.is_some() { " --project" } else { "" };
    let again = format!("run `ttyward setup {}{flag}`", place.client.name());
    let tried = |part, outcome: Result<(), String>| match outcome {
        Ok(()) => Check::ok(part, "a hostile sample came out clean"),
        Err(problem) => Check::broken(part, problem, &again),
    };
    let hook = hook_command(place.client, place.project.as_deref());
    let hooks = match &hook {
        None => Err("they are not installed".to_owned()),
        Some(line) => shlex::split(line)
            .filter(|words| !words.is_empty())
            .ok_or_else(|| format!("`{line}` is no command"))
            .and_then(|words| {
                runs_us(&words[0])?;
                if changed.contains(&Part::Hooks) {
                    return Err("they are incomplete or out of date".to_owned());
                }
                samples::through_hook(place.client, &words[0])
            }),
    };
    let mut checks = vec![tried(Part::Hooks, hooks)];
    let Some(program) = place.note(PROGRAM) else {
        checks.push(Check::broken(Part::Wrapper, "it is not set up", &again));
        return Ok(checks);
    };

    if let Some(why) = place.note(MISSED) {
        let fix = format!("restart the client or update ttyward, then {again}");
        checks.push(Check::broken(Part::Wrapper, why, &fix));
    } else if place.project.is_none() || gaps.is_empty() {
        let wrapper = runs_us(&program).and_then(|()| {
            if changed.contains(&Part::Wrapper) {
                return Err("its script or the setting that names it has changed".to_owned());
            }
            samples::through_wrapper(place)
        });
        checks.push(tried(Part::Wrapper, wrapper));
    }
    checks.extend(gaps.iter().map(|gap| Check::limited(Part::Wrapper, gap)));
    if changed.contains(&Part::Instructions) {
        checks.push(Check::broken(Part::Instructions, "they are missing or changed", &again));
    }
    checks.push(match place.note(STORE).filter(|used| *used != store_note(store)) {
        Some(used) => Check::broken(
            Part::Store,
            format!("the client uses {used}, and this shell {}", store_note(store)),
            &format!("give both the same TTYWARD_STORE and XDG_STATE_HOME, then {again}"),
        ),
        None => match store.open() {
            Ok(_) => Check::ok(Part::Store, store_note(store)),
            Err(error) => Check::broken(
                Part::Store,
                error.to_string(),
                "make it usable, or name another with TTYWARD_STORE",
            ),
        },
    });

    let obstacles = (place.client.dialect().obstacles)(place, folder);
    let is_defeated =
        |part| obstacles.iter().any(|it| it.part == part && it.verdict == Verdict::Broken);
    checks.retain(|check| check.verdict != Verdict::Ok || !is_defeated(check.part));
    checks.extend(obstacles);
    Ok(checks)
}

fn hook_command(client: Client, project: Option<&Path>) -> Option<String> {
    let settings = HookSettings::load(client, &HookSettings::path(client, project)?).ok()?;
    settings.events().into_iter().find_map(|(event, _)| settings.command(event))
}

fn runs_us(program: &str) -> Result<(), String> {
    if is_this_binary(program) {
        Ok(())
    } else if Path::new(program).exists() {
        Err(format!("it runs {program}, which is not this binary"))
    } else {
        Err(format!("it runs {program}, which has moved or is gone"))
    }
}

/// A fault, if the variables that a client's settings give its tools lead to another store than ours.
pub(crate) fn other_store(variable: impl Fn(&str) -> Option<PathBuf>) -> Option<Check> {
    let ours = Settings::default();
    let by_state = || variable("XDG_STATE_HOME").filter(|_| ours.named().is_none());
    let theirs = variable("TTYWARD_STORE").or_else(|| Some(by_state()?.join("ttyward")))?;
    (Some(&theirs) != ours.lasting_folder().as_ref()).then(|| {
        let problem = format!(
            "its settings name {}, and this shell uses {}",
            theirs.display(),
            store_note(&ours)
        );
        Check::broken(Part::Store, problem, "give both the same TTYWARD_STORE and XDG_STATE_HOME")
    })
}
