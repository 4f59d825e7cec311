//! What the operator allows. A caller can only narrow it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ttyward::envelope::Mode;
use ttyward::guard::GuardMode;
use ttyward::store::{Project, Settings};
use ttyward::{
    Budget, Config, Encoding, Limits, Options, RecordCommand, Redactor, Run, Scanner, Selection,
    Size, Stdin,
};

use super::arguments::{Amount, Command};
use super::{Refusal, note};

/// The only variables that a caller may set under `allow`. Too many others make a program run another.
const HARMLESS: [&str; 7] = ["CI", "COLUMNS", "LANG", "LC_ALL", "NO_COLOR", "RUST_BACKTRACE", "TZ"];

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
    /// Whether a `run` has stdout and stderr as one stream unless the call says otherwise.
    pub merge: bool,
    /// Variables for each command.
    pub env: Vec<(String, String)>,
    /// Whether pagers, editors, prompts and colour stay as the environment has them.
    pub keep_env: bool,
    /// The encoding of what commands print.
    pub encoding: Encoding,
    /// How much of a command goes into its record.
    pub record_command: RecordCommand,
    /// What is done with a call whose target only an earlier result supplied.
    pub guard: GuardMode,
    /// The folder that commands must start in or under.
    pub root: Option<PathBuf>,
    /// If not empty, the only programs that run, and then without a shell.
    pub allow: Vec<String>,
    /// How long `run` waits before it gives a handle.
    pub handoff: Duration,
    /// How many terminals may be open.
    pub max_terminals: usize,
    /// How long a terminal lives with no output, no call and no `show`.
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
            merge: false,
            env: Vec::new(),
            keep_env: false,
            encoding: Encoding::default(),
            record_command: RecordCommand::default(),
            guard: GuardMode::Off,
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
            guard: config.guard.unwrap_or_default(),
            store: config.store,
            redactor: config.redactor,
            scanner: config.scanner,
            ..Self::default()
        }
    }

    pub(super) fn home(&self) -> &Path {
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

    /// A line that tells of a budget that was lowered, or nothing.
    pub(super) fn note_on_budget(&self, asked: Option<&Amount>) -> String {
        let lowered = asked.and_then(|asked| asked.size().ok()).zip(self.budget.bytes());
        let lowered = lowered.filter(|(asked, most)| asked > most);
        lowered
            .map(|(_, most)| note(&format!("the budget was lowered to this server's {most} bytes")))
            .unwrap_or_default()
    }

    fn selection(&self, brief: Option<bool>) -> Selection {
        Selection::default().brief(brief.unwrap_or(self.brief))
    }

    pub(super) fn describe(&self, asked: &Command, pty: bool) -> Result<Run, Refusal> {
        let mut run = self.command(&asked.command)?;
        for (name, value) in &self.env {
            run = run.env(name, value);
        }
        for (name, value) in asked.env.iter().flatten() {
            self.check_variable(name, value)?;
            run = run.env(name, value);
        }
        let run = run
            .keep_env(self.keep_env)
            .options(Options::default().encoding(self.encoding))
            .record_command(self.record_command)
            .mode(if asked.merge.unwrap_or(self.merge) { Mode::Merged } else { Mode::Pipes })
            .stdin(asked.stdin.clone().map_or(Stdin::Null, |text| Stdin::Bytes(text.into())));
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

    fn check_variable(&self, name: &str, value: &str) -> Result<(), Refusal> {
        // A locale or a zone that is a path would be read as a file.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-+@".contains(c);
        let is_harmless = HARMLESS.contains(&name) && value.chars().all(is_plain);
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            Err("a name in `env` is empty or has `=`, or a name or value has a NUL".into())
        } else if self.allow.is_empty() || is_harmless {
            Ok(())
        } else {
            Err(Refusal(format!(
                "this server allows only these in `env`, with plain values: {}",
                HARMLESS.join(", ")
            )))
        }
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
