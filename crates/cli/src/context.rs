//! What commands share: the store and the redaction rules, as the config and flags set them.

use std::path::PathBuf;

use anyhow::{Context as _, anyhow};
use serde::Deserialize;
use ttyward::envelope::RunId;
use ttyward::store::{Project, Retention, Settings, Store};
use ttyward::{Redactor, Rule, Scanner};

use crate::config::Config;
use crate::output::Output;
use crate::units;

/// The shortest value that can be masked on request.
const SHORTEST_SECRET: usize = 4;

pub(crate) struct Context {
    pub(crate) output: Output,
    pub(crate) store: Settings,
    redactor: Redactor,
    pub(crate) scanner: Scanner,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ScanTable {
    rules: Vec<Rule>,
    silence: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RedactTable {
    rules: Vec<RuleEntry>,
    allow: Vec<String>,
    disable: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleEntry {
    kind: String,
    pattern: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoreTable {
    #[serde(alias = "raw-retention")]
    raw_retention: Option<toml::Value>,
    #[serde(alias = "text-retention")]
    text_retention: Option<toml::Value>,
    #[serde(alias = "max-size")]
    max_size: Option<toml::Value>,
}

impl Context {
    pub(crate) fn new(config: &Config, store: Option<PathBuf>) -> anyhow::Result<Self> {
        let store = store
            .map(Settings::at)
            .unwrap_or_default()
            .retention(config.table("store", StoreTable::retention)?);
        Ok(Self {
            output: Output::detect(),
            store,
            redactor: config.table("redact", RedactTable::redactor)?,
            scanner: config.table("scan", ScanTable::scanner)?,
        })
    }

    /// The configured rules, and the values of the variables that `names` lists.
    pub(crate) fn redactor_with(
        &self,
        names: &[String],
        overrides: &[(String, String)],
    ) -> Redactor {
        let mut redactor = self.redactor.clone();
        for name in names {
            let overridden =
                overrides.iter().filter(|(key, _)| key == name).map(|(_, value)| value.clone());
            let inherited =
                std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
            let values: Vec<String> = overridden
                .chain(inherited)
                .filter(|value| value.chars().count() >= SHORTEST_SECRET)
                .collect();
            if values.is_empty() {
                // What is not spelled like a name may be the value, given by mistake.
                let is_name = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
                let name = if is_name { name } else { "a variable" };
                self.output.notice(format!(
                    "--secret-env: {name} is unset or shorter than {SHORTEST_SECRET} characters, so it is not masked"
                ));
            }
            redactor = values.iter().fold(redactor, |redactor, value| redactor.known_value(value));
        }
        redactor
    }

    /// The same, and the secrets of our own environment.
    pub(crate) fn redactor(&self, names: &[String]) -> Redactor {
        self.redactor_with(names, &[]).environment(std::env::vars_os())
    }

    /// The store, without what has outlived its retention.
    pub(crate) fn store_to_read(&self) -> anyhow::Result<Store> {
        let store = self.store.open()?;
        // A store that cannot be written can still be read.
        _ = store.enforce_retention();
        Ok(store)
    }

    /// The store, and the run in it that `name` means.
    pub(crate) fn run(&self, name: &str) -> anyhow::Result<(Store, RunId)> {
        let store = self.store_to_read()?;
        let run = store.resolve(name, &Project::current())?;
        Ok((store, run))
    }
}

impl RedactTable {
    fn redactor(self) -> anyhow::Result<Redactor> {
        let redactor = self.rules.iter().try_fold(Redactor::default(), |redactor, rule| {
            redactor
                .rule(&rule.kind, &rule.pattern)
                .with_context(|| format!("rule `{}`", rule.kind))
        })?;
        let redactor = self
            .allow
            .iter()
            .try_fold(redactor, |redactor, pattern| redactor.allow(pattern))
            .context("`allow`")?;
        self.disable.iter().try_fold(redactor, |redactor, kind| {
            redactor.disable(kind).with_context(|| format!("`disable`, kind `{kind}`"))
        })
    }
}

impl ScanTable {
    fn scanner(self) -> anyhow::Result<Scanner> {
        let add = |scanner: Scanner, rule: &Rule| {
            scanner.rule(rule.clone()).with_context(|| format!("rule `{}`", rule.name))
        };
        let scanner = self.rules.iter().try_fold(Scanner::default(), add)?;
        self.silence.iter().try_fold(scanner, |scanner, name| {
            scanner.silence(name).with_context(|| format!("`silence`, rule `{name}`"))
        })
    }
}

impl StoreTable {
    fn retention(self) -> anyhow::Result<Retention> {
        fn set<T>(
            limit: &mut Option<T>,
            key: &str,
            value: Option<toml::Value>,
            parse: fn(&str) -> Result<T, &'static str>,
        ) -> anyhow::Result<()> {
            if let Some(text) =
                value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            {
                *limit = (!units::is_off(&text))
                    .then(|| parse(&text))
                    .transpose()
                    .map_err(|reason| anyhow!("`{key}`: {reason}"))?;
            }
            Ok(())
        }
        let mut retention = Retention::default();
        set(&mut retention.raw, "raw_retention", self.raw_retention, units::time)?;
        set(&mut retention.text, "text_retention", self.text_retention, units::time)?;
        set(&mut retention.max_bytes, "max_size", self.max_size, units::size)?;
        Ok(retention)
    }
}
