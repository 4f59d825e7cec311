//! The config file, as typed tables.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use ttyward_core::input::{self, Bounded};
use ttyward_core::units::{self, UnitError};
use ttyward_core::{RedactConfig, ScanConfig};
use ttyward_store::{Retention, Settings};
use ttyward_view::{Encoding, Inert, one_line};

use super::env_file;
use crate::guard::GuardMode;
use crate::{DetectorProgram, Redactor, Scanner};

const MAX_SIZE: u64 = 1 << 20;
/// The commands whose flags can have defaults.
const COMMANDS: [&str; 3] = ["run", "clean", "show"];
const TABLES: [&str; 9] =
    ["run", "clean", "show", "redact", "scan", "store", "hook", "guard", "spans"];

/// What a config file says. The command line, the MCP server, the proxy and the hooks all take
/// their rules and their store from it. The default is that of no file.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("config.toml");
/// std::fs::write(&path, "[scan]\nsilence = ['hidden_command']")?;
/// assert!(ttyward::Config::load(Some(&path))?.scanner.is_silenced("hidden_command"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// The file.
    pub path: PathBuf,
    /// What the user should be told: each of the `env_files` that could not be read.
    pub notices: Vec<Inert>,
    /// The rules of `[redact]`. They know no value of the environment.
    pub redactor: Redactor,
    /// The `number` of `[redact]`. Without one, secrets are numbered for a client that is set up.
    pub numbers_secrets: Option<bool>,
    /// The rules of `[scan]`.
    pub scanner: Scanner,
    /// The user's store, with the retention of `[store]`.
    pub store: Settings,
    /// Whether hooks also mask the secrets in files that an agent reads: `mask_reads` in `[hook]`.
    pub mask_reads: bool,
    /// The `mode` of `[guard]`. Without one the guard is off, but for a client that is set up.
    pub guard: Option<GuardMode>,
    /// The second layer of `scan`, if `[scan]` names a `detector`.
    pub detector: Option<DetectorProgram>,
    /// The table `[spans]`.
    pub spans: SpansConfig,
    /// By command, the default of each flag. The command line knows which flags there are.
    pub flags: BTreeMap<String, BTreeMap<String, FlagValue>>,
}

/// Whether runs become OpenTelemetry spans, and what those say.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SpansConfig {
    /// Each supervised run is sent as a span.
    pub export: bool,
    /// A span has the command's arguments and its folder.
    pub arguments: bool,
    /// A span has some of the cleaned output.
    pub output: bool,
}

/// The default of a flag.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "true, false, a string, a number or a list of those")]
#[non_exhaustive]
pub enum FlagValue {
    /// For a flag that takes no value.
    Switch(bool),
    /// A value.
    Text(String),
    /// A whole number.
    Integer(i64),
    /// A number with a fraction.
    Float(f64),
    /// For a flag that may be repeated.
    List(Vec<FlagValue>),
}

impl FlagValue {
    /// The value as it would be typed, if it is a string or a number.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Integer(number) => Some(number.to_string()),
            Self::Float(number) => Some(number.to_string()),
            Self::Switch(_) | Self::List(_) => None,
        }
    }
}

/// A default for `--env` may be a secret.
impl std::fmt::Debug for FlagValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("FlagValue(..)")
    }
}

/// Why a config file could not be used. Each variant starts with its path.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// It could not be read.
    #[error("config {0}: {1}")]
    Io(Inert, io::Error),
    /// It is too large, is not TOML, or has an unknown table.
    #[error("config {0}: {1}")]
    File(Inert, Inert),
    /// The named table is wrong.
    #[error("config {0}, table [{1}]: {2}")]
    Table(Inert, &'static str, Inert),
    /// A `.env` file could not be read.
    #[error("cannot read the secrets in {0}: {1}")]
    EnvFile(Inert, io::Error),
}

impl Config {
    /// Whether a command's table turns on a flag that takes no value.
    pub fn is_on(&self, command: &str, flag: &str) -> bool {
        self.flags.get(command).and_then(|table| table.get(flag)) == Some(&FlagValue::Switch(true))
    }

    /// Reads the file at `given`, or else the user's own if there is one.
    pub fn load(given: Option<&Path>) -> Result<Self, ConfigError> {
        let usual = || Some(ttyward_host::folders::config()?.join("config.toml"));
        // A folder that a sandbox keeps us out of has no file for us either.
        let Some(path) = given.map(Path::to_owned).or_else(|| usual().filter(|path| path.exists()))
        else {
            return Ok(Self::default());
        };
        let shown = one_line(path.as_os_str().as_encoded_bytes());
        let read = File::open(&path).and_then(|file| Bounded::read(file, MAX_SIZE));
        let read = read.map_err(|error| ConfigError::Io(shown.clone(), error))?;
        let tables =
            parse(read).map_err(|fault| ConfigError::File(shown.clone(), one_line(fault)))?;
        let file = Tables { shown, tables };
        let mut flags = BTreeMap::new();
        for command in COMMANDS {
            flags.insert(command.to_owned(), file.read(command, Ok::<_, UnitError>)?);
        }
        let redact = file.read("redact", Ok::<RedactConfig, UnitError>)?;
        let mut config = Self {
            path,
            notices: Vec::new(),
            numbers_secrets: redact.number,
            redactor: file.read("redact", |table: RedactConfig| table.redactor())?,
            scanner: file.read("scan", |table: ScanConfig| table.scanner())?,
            store: Settings::default().retention(file.read("store", StoreConfig::retention)?),
            mask_reads: file
                .read("hook", |table: HookConfig| Ok::<_, UnitError>(table.mask_reads))?,
            guard: file.read("guard", |table: GuardConfig| Ok::<_, UnitError>(table.mode))?,
            detector: file.read("scan", |table: ScanConfig| DetectorProgram::configured(&table))?,
            spans: file.read("spans", Ok::<_, UnitError>)?,
            flags,
        };
        // One config serves many projects. A file of theirs must not cost the user their own rules.
        for path in redact.env_files.iter().filter(|path| path.is_file()) {
            match config.clone().with_secrets_from(path) {
                Ok(with_secrets) => config = with_secrets,
                Err(error) => config.notices.push(one_line(error.to_string())),
            }
        }
        Ok(config)
    }

    /// Makes the secrets of a `.env` file known values.
    pub fn with_secrets_from(self, path: &Path) -> Result<Self, ConfigError> {
        let shown = || one_line(path.as_os_str().as_encoded_bytes());
        let redactor = env_file::add_secrets(self.redactor, path)
            .map_err(|error| ConfigError::EnvFile(shown(), error))?;
        Ok(Self { redactor, ..self })
    }
}

fn parse(file: Bounded) -> Result<toml::Table, String> {
    let bytes = file.whole().ok_or("it is larger than 1 MiB")?;
    let text = input::saved_text(&bytes, Encoding::default()).map_err(|error| error.to_string())?;
    let text = input::with_lf(&text);
    let tables: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, error.message())
    })?;
    for (name, value) in &tables {
        if !value.is_table() || !TABLES.contains(&name.as_str()) {
            let known = TABLES.join("], [");
            return Err(format!("`{name}` is not a known table; settings go under [{known}]"));
        }
    }
    Ok(tables)
}

struct Tables {
    shown: Inert,
    tables: toml::Table,
}

impl Tables {
    /// Reads a table, and makes something of it.
    fn read<T: DeserializeOwned + Default, U, E: ToString>(
        &self,
        name: &'static str,
        make: impl FnOnce(T) -> Result<U, E>,
    ) -> Result<U, ConfigError> {
        let fault =
            |text: String| ConfigError::Table(self.shown.clone(), name, one_line(text.trim()));
        let table = self.tables.get(name).cloned().map_or(Ok(T::default()), toml::Value::try_into);
        make(table.map_err(|error| fault(error.to_string()))?)
            .map_err(|error| fault(error.to_string()))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoreConfig {
    #[serde(alias = "raw-retention")]
    raw_retention: Option<FlagValue>,
    #[serde(alias = "text-retention")]
    text_retention: Option<FlagValue>,
    #[serde(alias = "max-size")]
    max_size: Option<FlagValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HookConfig {
    #[serde(alias = "mask-reads")]
    mask_reads: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GuardConfig {
    mode: Option<GuardMode>,
}

impl StoreConfig {
    fn retention(self) -> Result<Retention, String> {
        let mut retention = Retention::default();
        set(&mut retention.raw, "raw_retention", self.raw_retention, units::time)?;
        set(&mut retention.text, "text_retention", self.text_retention, units::time)?;
        set(&mut retention.max_bytes, "max_size", self.max_size, units::size)?;
        Ok(retention)
    }
}

fn set<T>(
    limit: &mut Option<T>,
    key: &str,
    value: Option<FlagValue>,
    parse: fn(&str) -> Result<T, UnitError>,
) -> Result<(), String> {
    let Some(value) = value else { return Ok(()) };
    let text = value.text().unwrap_or_default();
    *limit = if units::is_off(&text) {
        None
    } else {
        Some(parse(&text).map_err(|error| format!("`{key}`: {error}"))?)
    };
    Ok(())
}
