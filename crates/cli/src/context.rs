//! What commands share: the rules, the store and the repository, as the config and flags set them.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use ttyward::envelope::RunId;
use ttyward::input::Bounded;
use ttyward::share::Repository;
use ttyward::store::{Project, Store, StoreError};
use ttyward::{Config, ConfigError, Redactor, Selection, Trace};

use crate::output::Output;

/// The shortest value that can be masked on request.
const SHORTEST_SECRET: usize = 4;

pub(crate) struct Context {
    pub(crate) output: Output,
    pub(crate) config: Config,
    /// Why the config is the default one in place of the user's. Few commands go on then.
    pub(crate) config_error: Option<ConfigError>,
    /// `--secrets-from` was given, which asks for redaction where it is not the default.
    pub(crate) has_secrets_file: bool,
}

impl Context {
    pub(crate) fn new(
        mut config: Config,
        config_error: Option<ConfigError>,
        store: Option<PathBuf>,
    ) -> Self {
        if let Some(folder) = store {
            config.store = config.store.folder(folder);
        }
        Self { output: Output::detect(), config, config_error, has_secrets_file: false }
    }

    /// The configured rules, and the values of the variables that `names` lists.
    pub(crate) fn redactor_without_environment(
        &self,
        names: &[String],
        overrides: &[(String, String)],
    ) -> Redactor {
        let mut redactor = self.config.redactor.clone();
        for notice in &self.config.notices {
            self.output.notice(notice.as_str());
        }
        if self.config.numbers_secrets.is_none() {
            redactor = redactor.numbered(ttyward_agents::is_any_set_up());
        }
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
            for value in &values {
                redactor = redactor.known_value(value);
            }
        }
        redactor
    }

    /// The same, and the secrets of our own environment.
    pub(crate) fn redactor(&self, names: &[String]) -> Redactor {
        self.redactor_without_environment(names, &[]).environment(std::env::vars_os())
    }

    /// The store, without what has outlived its retention.
    pub(crate) fn store_to_read(&self) -> anyhow::Result<Store> {
        let store = self.config.store.open()?;
        // A store that cannot be written can still be read.
        _ = store.enforce_retention();
        Ok(store)
    }

    /// The store, and the run in it that `name` means.
    pub(crate) fn find_run(&self, name: &str) -> anyhow::Result<(Store, RunId)> {
        let store = self.store_to_read()?;
        let run = store.resolve(name, &Project::current())?;
        Ok((store, run))
    }

    /// `selection`, against the run that `name` means. For `last` that is the one that `last_pass`
    /// finds. There may well be none yet, so nothing that goes wrong there stops the command.
    pub(crate) fn against(
        &self,
        selection: Selection,
        name: Option<&str>,
        last_pass: impl FnOnce(&Store, &Project) -> Result<Option<RunId>, StoreError>,
    ) -> anyhow::Result<Selection> {
        let Some(name) = name else { return Ok(selection) };
        if name != "last" {
            let (store, run) = self.find_run(name).context("--against")?;
            return Ok(selection.against(store.baseline(&run).context("--against")?));
        }
        let baseline = self.config.store.open().and_then(|store| {
            last_pass(&store, &Project::current())?.map(|run| store.baseline(&run)).transpose()
        });
        match baseline {
            Ok(Some(baseline)) => return Ok(selection.against(baseline)),
            Ok(None) => self.output.notice("--against: this command has no passing run here yet"),
            Err(error) => self.output.notice(format!("--against: {error}")),
        }
        Ok(selection)
    }
}

/// The git repository that the working folder is in.
pub(crate) fn repository() -> anyhow::Result<Repository> {
    Ok(Repository::open(Path::new("."))?)
}

/// This project's trace of a branch, or of the one that is checked out.
pub(crate) fn trace_of(branch: Option<&str>) -> Trace {
    let trace = Trace::of(Path::new("."));
    match branch {
        Some(branch) => trace.on_branch(branch),
        None => trace,
    }
}

/// All of an input, or an error that names it and its limit.
pub(crate) fn read_whole(input: impl Read, limit: u64, name: &str) -> anyhow::Result<Vec<u8>> {
    let read = Bounded::read(input, limit).with_context(|| format!("cannot read {name}"))?;
    let most = if limit >= 1 << 20 {
        format!("{} MiB", limit >> 20)
    } else {
        format!("{} KiB", limit >> 10)
    };
    read.whole().with_context(|| format!("{name} may be {most} at most"))
}
