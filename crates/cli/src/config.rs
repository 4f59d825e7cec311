//! The config file: defaults for the flags of commands, and tables of settings.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use clap::{CommandFactory, Parser};
use encoding_rs::{Encoding, UTF_8};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::args::{self, Cli};

const MAX_SIZE: u64 = 1 << 20;
/// The commands whose flags can have defaults.
const COMMANDS: [&str; 3] = ["run", "clean", "show"];
/// The tables that hold settings of their own.
const SETTINGS: [&str; 3] = ["redact", "scan", "store"];

/// Flags that exclude each other, so that typing one drops the others' defaults.
const FORMS: [&str; 3] = ["--json", "--plain", "--live"];

#[derive(Default)]
pub(crate) struct Config {
    path: PathBuf,
    tables: Table,
}

impl Config {
    /// Reads the file at `given`, or else the user's own if there is one.
    pub(crate) fn load(given: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = given.map(Path::to_owned).or_else(usual_path) else {
            return Ok(Self::default());
        };
        let mut bytes = Vec::new();
        let tables = match std::fs::File::open(&path)
            .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes))
        {
            // There is no file, or its folder is one that a sandbox keeps us out of.
            Err(_) if given.is_none() && !path.exists() => Ok(Table::new()),
            read => read.map_err(anyhow::Error::from).and_then(|_| parse(&bytes)),
        };
        Ok(Self { tables: tables.with_context(|| format!("config {}", path.display()))?, path })
    }

    /// Reads a table of settings, and makes something of it.
    pub(crate) fn table<T: DeserializeOwned + Default, U>(
        &self,
        name: &str,
        make: impl FnOnce(T) -> anyhow::Result<U>,
    ) -> anyhow::Result<U> {
        let table = self.tables.get(name).cloned().map_or(Ok(T::default()), Value::try_into);
        let made = table
            .map_err(|error: toml::de::Error| anyhow!("{}", error.to_string().trim()))
            .and_then(make);
        made.with_context(|| format!("config {}, table [{name}]", self.path.display()))
    }

    /// The command line with this file's defaults before the typed flags, if it has any for it.
    pub(crate) fn apply(&self, words: &[OsString]) -> anyhow::Result<Option<Cli>> {
        let Some(at) = args::command_position(words) else { return Ok(None) };
        let name = words[at].to_str().unwrap_or_default();
        let Some(table) =
            self.tables.get(name).and_then(Value::as_table).filter(|_| COMMANDS.contains(&name))
        else {
            return Ok(None);
        };
        let parsed = flags(name, table).and_then(|mut defaults| {
            let is_form = |word: &OsString| FORMS.iter().any(|form| word == form);
            if words.iter().take_while(|word| *word != "--").any(is_form) {
                defaults.retain(|flag| !is_form(flag));
            }
            let all =
                [&words[..1], &words[at..=at], &defaults, &words[1..at], &words[at + 1..]].concat();
            Cli::try_parse_from(all).map_err(|error| anyhow!(args::explain(&error)))
        });
        parsed.map(Some).with_context(|| format!("config {}, table [{name}]", self.path.display()))
    }
}

/// A relative folder would be one in the working directory, which is untrusted.
fn usual_path() -> Option<PathBuf> {
    let absolute =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = absolute("XDG_CONFIG_HOME").or_else(|| Some(absolute("HOME")?.join(".config")))?;
    Some(folder.join("ttyward/config.toml"))
}

fn parse(bytes: &[u8]) -> anyhow::Result<Table> {
    if bytes.len() as u64 > MAX_SIZE {
        bail!("it is larger than 1 MiB");
    }
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (text, is_invalid) = encoding.decode_without_bom_handling(&bytes[bom..]);
    if let Some(at) = text.find(|c| c == '\0' || (is_invalid && c == char::REPLACEMENT_CHARACTER)) {
        let line_no = text[..at].matches('\n').count() + 1;
        bail!("line {line_no}: it is not UTF-8, nor UTF-16 with a BOM");
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let tables: Table = text.parse().map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
    })?;
    let known = [&COMMANDS[..], &SETTINGS].concat();
    match tables.iter().find(|(name, value)| !value.is_table() || !known.contains(&name.as_str())) {
        Some((name, _)) => {
            bail!("`{name}` is not a known table; settings go under [{}]", known.join("], ["))
        }
        None => Ok(tables),
    }
}

fn flags(command: &str, table: &Table) -> anyhow::Result<Vec<OsString>> {
    let root = Cli::command();
    let known: Vec<_> =
        root.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments).collect();
    let mut flags = Vec::new();
    for (key, value) in table {
        let name = key.replace('_', "-").to_lowercase();
        let Some(flag) = known.iter().find(|flag| flag.get_long() == Some(&name)) else {
            bail!("`{key}` is not a flag of `ttyward {command}`");
        };
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match (flag.get_action().takes_values(), value) {
                (false, Value::Boolean(on)) => flags.extend(on.then(|| format!("--{name}"))),
                (false, _) => bail!("`{key}` must be true or false"),
                (true, Value::String(text)) => flags.push(format!("--{name}={text}")),
                (true, Value::Integer(number)) => flags.push(format!("--{name}={number}")),
                (true, Value::Float(number)) => flags.push(format!("--{name}={number}")),
                (true, _) => bail!("`{key}` must be a string or a number"),
            }
        }
    }
    Ok(flags.into_iter().map(OsString::from).collect())
}
