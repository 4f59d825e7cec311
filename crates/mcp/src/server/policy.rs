//! What the operator allows. A caller can only narrow it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ttyward::store::{Project, Settings};
use ttyward::{Budget, Config, Limits, Redactor, Run, Scanner, Selection, Size};

use super::Refusal;
use super::arguments::{Amount, Command};

/// The limits and rules of a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// Where runs are kept.
    pub store: Settings,
    /// The rules that mask secrets.
    pub redactor: Redactor,
    /// The rules of the scan.
    pub scanner: Scanner,
    /// The limits of each command.
    pub limits: Limits,
    /// The most text in a result.
    pub budget: Budget,
    /// Whether a `run` is brief unless the call says otherwise.
    pub brief: bool,
    /// The folder that commands must start in or under.
    pub root: Option<PathBuf>,
    /// If not empty, the only programs that run, and then without a shell.
    pub allow: Vec<String>,
    /// How long `run` waits before it gives a handle.
    pub handoff: Duration,
    /// How many terminals may be open.
    pub max_terminals: usize,
    /// How long a terminal lives without a call.
    pub idle: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            store: Settings::default(),
            redactor: Redactor::default(),
            scanner: Scanner::default(),
            limits: Limits::default(),
            budget: Budget::default(),
            brief: false,
            root: None,
            allow: Vec::new(),
            handoff: Duration::from_secs(30),
            max_terminals: 8,
            idle: Duration::from_secs(15 * 60),
        }
    }
}

impl Policy {
    /// The default policy, with the rules, the store and the `brief` of a config.
    pub fn configured(config: Config) -> Self {
        Self {
            brief: config.is_on("run", "brief"),
            store: config.store,
            redactor: config.redactor,
            scanner: config.scanner,
            ..Self::default()
        }
    }

    fn home(&self) -> &Path {
        self.root.as_deref().unwrap_or(Path::new("."))
    }

    pub(super) fn project(&self) -> Project {
        Project::of(self.home())
    }

    pub(super) fn budget(&self, asked: Option<&Amount>) -> Result<Budget, Refusal> {
        const LEAST: usize = 256;
        let asked = asked.map(Amount::size).transpose()?;
        Ok(asked.map_or(self.budget, |bytes| {
            Budget::Bytes(bytes.max(LEAST).min(self.budget.bytes().unwrap_or(usize::MAX)))
        }))
    }

    fn selection(&self, brief: Option<bool>) -> Selection {
        Selection::default().brief(brief.unwrap_or(self.brief))
    }

    pub(super) fn describe(&self, asked: &Command, pty: bool) -> Result<Run, Refusal> {
        let run = self.command(&asked.command)?;
        let mut limits = self.limits.clone();
        let timeout =
            asked.timeout.as_ref().map(Amount::time).transpose()?.filter(|time| !time.is_zero());
        limits.timeout = timeout.into_iter().chain(limits.timeout).min();
        let run = run
            .select(self.selection(asked.brief))
            .cwd(self.folder(asked.cwd.as_deref())?)
            .limits(limits)
            .budget(self.budget(asked.budget.as_ref())?);
        let run = run
            .redact(Some(self.redactor.clone()))
            .scan(Some(self.scanner.clone()))
            .store_in_project(self.store.clone(), self.project())
            .guard(true);
        Ok(if pty {
            run.pty(asked.size.as_deref().map_or(Ok(Size::default()), str::parse)?)
        } else {
            run
        })
    }

    fn command(&self, command: &str) -> Result<Run, Refusal> {
        if self.allow.is_empty() {
            return Ok(Run::shell(command));
        }
        let words = shlex::split(command).ok_or("the command has an unclosed quote")?;
        match words.first() {
            Some(program) if self.allow.contains(program) => {
                Ok(Run::new(program).args(&words[1..]))
            }
            _ => Err(Refusal(format!(
                "this server allows only these programs, without a shell: {}",
                self.allow.join(", ")
            ))),
        }
    }

    fn folder(&self, asked: Option<&str>) -> Result<PathBuf, Refusal> {
        let folder = self
            .home()
            .join(asked.unwrap_or("."))
            .canonicalize()
            .map_err(|error| format!("`cwd` cannot be used: {error}"))?;
        match self.root.as_deref().map(Path::canonicalize).transpose()? {
            Some(root) if !folder.starts_with(&root) => {
                Err("`cwd` is outside this server's root".into())
            }
            _ => Ok(folder),
        }
    }
}
