//! The config file's defaults for flags.
//!
//! They are put before the typed flags, so that one parser checks both and the typed ones win.

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::{Context, anyhow, bail};
use clap::{CommandFactory, Parser};
use ttyward::{Config, FlagValue};

use super::Cli;

/// Flags that exclude each other, so that typing one drops the others' defaults.
const FORMS: [&str; 3] = ["--json", "--plain", "--live"];
/// The commands that take their defaults from `[run]`.
const LIKE_RUN: [[&str; 2]; 2] = [["mcp", "serve"], ["terminal", "start"]];
const FOR_LOGS: [&str; 3] = ["--view=", "--brief", "--against="];

/// The command line with the config's defaults, if it has any for its command.
pub(crate) fn apply(
    config: &Config,
    typed: &Cli,
    words: &[OsString],
) -> anyhow::Result<Option<Cli>> {
    let Some(at) = super::command_positions(words).next() else { return Ok(None) };
    let name = words[at].to_str().unwrap_or_default();
    let inner = super::command_positions(words).nth(1);
    if let Some(inner) =
        inner.filter(|&it| LIKE_RUN.iter().any(|names| *names == [&words[at], &words[it]]))
    {
        return apply_run_table(config, words, [at, inner]);
    }
    let Some(table) = config.flags.get(name).filter(|table| !table.is_empty()) else {
        return Ok(None);
    };
    let place = || format!("config {}, table [{name}]", config.path.display());
    let mut defaults = flags(name, table).with_context(place)?;
    let is_form = |word: &OsString| FORMS.iter().any(|form| word == form);
    if words.iter().take_while(|word| *word != "--").any(is_form) {
        defaults.retain(|flag| !is_form(flag));
    }
    // Defaults for reading logs must not rewrite the strings of JSON.
    if typed.command.cleans_json() {
        let is_for_logs = |flag: &OsString| {
            FOR_LOGS.iter().any(|name| flag.as_encoded_bytes().starts_with(name.as_bytes()))
        };
        defaults.retain(|flag| !is_for_logs(flag));
    }
    let all = [&words[..1], &words[at..=at], &defaults, &words[1..at], &words[at + 1..]].concat();
    let parsed = Cli::try_parse_from(all).map_err(|error| anyhow!(super::explain(&error)));
    parsed.map(Some).with_context(place)
}

/// The same for a command that has only some of `run`'s flags. `names` are the places of its words.
fn apply_run_table(
    config: &Config,
    words: &[OsString],
    names: [usize; 2],
) -> anyhow::Result<Option<Cli>> {
    let Some(table) = config.flags.get("run") else { return Ok(None) };
    let place = || format!("config {}, table [run]", config.path.display());
    let root = Cli::command();
    let command = names.iter().try_fold(&root, |command, &at| command.find_subcommand(&words[at]));
    let own = Vec::from_iter(
        command.into_iter().flat_map(clap::Command::get_arguments).filter_map(clap::Arg::get_long),
    );
    let mut defaults = flags("run", table).with_context(place)?;
    defaults.retain(|flag| {
        let flag = flag.to_string_lossy();
        !FORMS.contains(&&*flag)
            && flag[2..].split('=').next().is_some_and(|name| own.contains(&name))
    });
    let all = [&words[..=names[1]], &defaults, &words[names[1] + 1..]].concat();
    let parsed = Cli::try_parse_from(all).map_err(|error| anyhow!(super::explain(&error)));
    parsed.map(Some).with_context(place)
}

fn flags(command: &str, table: &BTreeMap<String, FlagValue>) -> anyhow::Result<Vec<OsString>> {
    let root = Cli::command();
    let known = Vec::from_iter(
        root.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments),
    );
    let mut flags = Vec::new();
    for (key, value) in table {
        let name = key.replace('_', "-").to_lowercase();
        let Some(flag) = known.iter().find(|flag| flag.get_long() == Some(&name)) else {
            bail!("`{key}` is not a flag of `ttyward {command}`");
        };
        let values = match value {
            FlagValue::List(values) => values.as_slice(),
            one => std::slice::from_ref(one),
        };
        for value in values {
            match (flag.get_action().takes_values(), value) {
                (false, FlagValue::Switch(true)) => flags.push(format!("--{name}").into()),
                (false, FlagValue::Switch(false)) => {}
                (false, _) => bail!("`{key}` must be true or false"),
                (true, _) => match value.text() {
                    Some(text) => flags.push(format!("--{name}={text}").into()),
                    None => bail!("`{key}` must be a string or a number"),
                },
            }
        }
    }
    Ok(flags)
}
