//! Describing a run.

pub(crate) mod archive;
mod command_record;
#[cfg(feature = "store")]
pub(crate) mod progress;
pub(crate) mod recorder;
mod session;
pub(crate) mod spool;

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ttyward_capture::{Command, Stdin};
use ttyward_core::{PipelineConfig, Rules};
use ttyward_envelope::{Envelope, Limits, Mode};
use ttyward_view::{Budget, Options, Selection, Size, View};

use self::archive::Destinations;
pub use self::command_record::RecordCommand;
pub use self::session::{Session, Text};
use crate::{Redactor, Scanner};

/// A command, with the limits and the view to run it under.
///
/// Running it cannot fail: a program that could not start is reported in the envelope's status.
/// It installs no signal handler and reaps no other child, and it needs no particular executor.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// use std::time::Duration;
///
/// let envelope = ttyward::Run::new("echo").args(["hi"]).timeout(Duration::from_secs(60)).output().await;
/// assert!(envelope.status.success());
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Run {
    command: Command,
    options: Options,
    pty_size: Option<Size>,
    /// It holds over the one in the limits, whichever was set first.
    timeout: Option<Duration>,
    rules: Rules,
    #[cfg(feature = "screen")]
    replies: Vec<crate::Query>,
    destinations: Destinations,
    budget: Budget,
    selection: Selection,
    decision_id: Option<String>,
    record_command: RecordCommand,
}

impl Run {
    /// A run of `program`, with the default limits, the readable view, redaction, the scan, a budget of
    /// 24 KiB, and no store.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            command: Command::new(program),
            options: Options::default(),
            pty_size: None,
            timeout: None,
            rules: Rules::new(Redactor::default(), Scanner::default()),
            #[cfg(feature = "screen")]
            replies: crate::Query::USUAL.into(),
            destinations: Destinations::default(),
            budget: Budget::default(),
            selection: Selection::default(),
            decision_id: None,
            record_command: RecordCommand::default(),
        }
    }

    /// A run of one line of shell: bash's where there is one, and else sh's.
    pub fn shell(line: impl Into<OsString>) -> Self {
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        Self::new(shell).arg("-c").arg(line)
    }

    pub(crate) fn pipeline_config(&self) -> PipelineConfig {
        let on_pty = self.command.get_mode() == Mode::Pty;
        let mut options = self.options.clone();
        if let Some(size) = self.pty_size {
            options.view = options.named_view().unwrap_or(View::Screen);
            options.size = size;
        }
        options.size_known |= on_pty;
        // A pipe has no line discipline to add the CR that a screen needs.
        options.onlcr |= !on_pty;

        let environment = std::env::vars_os().chain(self.command.get_env().iter().cloned());
        let mut rules = self.rules.clone();
        rules.redactor = rules.redactor.map(|redactor| {
            // Each run counts its secrets from 1.
            let is_numbered = redactor.numbers().is_some();
            redactor.numbered(is_numbered).environment(environment)
        });
        let mut config = PipelineConfig::new(options, rules);
        config.findings_in_strict = true;
        #[cfg(feature = "screen")]
        config.replies.clone_from(&self.replies);
        config
    }

    fn with(self, change: impl FnOnce(Command) -> Command) -> Self {
        Self { command: change(self.command), ..self }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.with(|command| command.args(args))
    }

    /// Sets the child's working folder.
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|command| command.cwd(folder))
    }

    /// Sets a variable for the child, over any that we set.
    pub fn env(self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.with(|command| command.env(name, value))
    }

    /// Leaves pagers, editors, prompts and colour as the environment has them.
    pub fn keep_env(self, keep: bool) -> Self {
        self.with(|command| command.keep_env(keep))
    }

    /// Sets the child's input, which is empty by default.
    pub fn stdin(self, stdin: Stdin) -> Self {
        self.with(|command| command.stdin(stdin))
    }

    /// Sets how the child's output is connected.
    pub fn mode(self, mode: Mode) -> Self {
        self.with(|command| command.mode(mode))
    }

    /// Gives the child a terminal of `size`. The view is then the screen view, unless the
    /// [`options`](Self::options) name another.
    #[cfg(feature = "screen")]
    pub fn pty(mut self, size: Size) -> Self {
        self.pty_size = Some(size);
        self.mode(Mode::Pty)
    }

    /// Sets which queries of a child on a terminal are answered. The default is [`Query::USUAL`](crate::Query::USUAL).
    #[cfg(feature = "screen")]
    pub fn replies(self, replies: &[crate::Query]) -> Self {
        Self { replies: replies.to_vec(), ..self }
    }

    /// Starts the child on a terminal that the caller types into.
    #[cfg(feature = "screen")]
    pub fn terminal(&self) -> Result<crate::Terminal, crate::TerminalError> {
        let mut run = self.clone().pty(self.pty_size.unwrap_or(self.options.size));
        run.options.view = View::Screen;
        crate::Terminal::start(&run)
    }

    /// Starts the child as it is described, on pipes or on a terminal, and reads its output in the
    /// background. On pipes it has no screen and takes no input.
    #[cfg(feature = "screen")]
    pub fn background(&self) -> Result<crate::Terminal, crate::TerminalError> {
        crate::Terminal::start(self)
    }

    /// Sets whether a reaper process is forked on Linux, so that the whole tree can be stopped and
    /// dies if the host is killed.
    pub fn guard(self, guard: bool) -> Self {
        self.with(|command| command.guard(guard))
    }

    /// Sets all limits. A [`timeout`](Self::timeout) holds over theirs.
    pub fn limits(self, mut limits: Limits) -> Self {
        limits.timeout = self.timeout.or(limits.timeout);
        self.with(|command| command.limits(limits))
    }

    /// Sets the longest the child may run.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        let limits = self.command.get_limits().clone();
        self.limits(limits)
    }

    /// Sets the view.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Caps the text of both streams together.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Sets how the lines of the text are chosen.
    ///
    /// ```
    /// use ttyward::{Run, Selection};
    ///
    /// let tests = Run::shell("seq -f 'test case_%g ... ok' 500; echo 500 passed");
    /// let envelope = tests.select(Selection::default().brief(true)).blocking_output();
    /// assert_eq!(envelope.stdout.text, "⟦omitted: lines 1-500, 500 passing⟧\n500 passed\n");
    /// ```
    pub fn select(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// The newest run of the same command in `project` that passed, and whose text is still stored.
    #[cfg(feature = "store")]
    pub fn last_pass(
        &self,
        store: &ttyward_store::Store,
        project: &ttyward_store::Project,
    ) -> Result<Option<ttyward_envelope::RunId>, ttyward_store::StoreError> {
        let redactor = self.pipeline_config().rules.redactor;
        let command =
            RecordCommand::Full.record(&self.command, redactor.as_ref(), &mut Default::default());
        store.last_pass(project, &command.argv, None)
    }

    /// Sets the rules that mask secrets, or with `None` masks none. The values of the child's
    /// secret-looking variables are added to them.
    pub fn redact(mut self, redactor: Option<Redactor>) -> Self {
        self.rules.redactor = redactor;
        self
    }

    /// Sets the rules of the scan for prompt injection, or with `None` does not scan.
    pub fn scan(mut self, scanner: Option<Scanner>) -> Self {
        self.rules.scanner = scanner;
        self
    }

    /// Keeps the run in a store, as a run of the working folder's project. If that fails the
    /// command still runs, and the envelope's `evidence` says why. The store's work blocks the
    /// caller briefly, at the start and at the end.
    #[cfg(feature = "store")]
    pub fn store(self, settings: ttyward_store::Settings) -> Self {
        self.store_in_project(settings, ttyward_store::Project::current())
    }

    /// Keeps the run in a store, as a run of `project`.
    #[cfg(feature = "store")]
    pub fn store_in_project(
        mut self,
        settings: ttyward_store::Settings,
        project: ttyward_store::Project,
    ) -> Self {
        self.destinations.store = Some((settings, project));
        self
    }

    /// Also leaves the command, the raw output and the exit code as files in `folder`.
    pub fn spool(mut self, folder: impl Into<PathBuf>) -> Self {
        self.destinations.spool = Some(folder.into());
        self
    }

    /// Links the run to the decision that authorised it. Its output stays untrusted.
    pub fn decision(self, decision: &ttyward_envelope::Decision) -> Self {
        Self { decision_id: Some(decision.decision_id.clone()), ..self }
    }

    /// Sets how much of the command goes into the envelope.
    pub fn record_command(self, record_command: RecordCommand) -> Self {
        Self { record_command, ..self }
    }

    /// For a program whose job is this run. It forwards INT, TERM, HUP and QUIT to the child, resets
    /// an ignored SIGCHLD, and on Linux forks a reaper, so that the whole tree can be stopped and
    /// dies if the program is killed.
    pub fn own_process(self) -> Self {
        ttyward_capture::init_guard();
        self.with(|command| command.guard(true).forward_signals(true))
    }

    /// Starts the child, for a caller that wants its text as it comes.
    pub fn start(&self) -> Session {
        Session::start(self)
    }

    /// Runs the child to its end. Dropping the future stops the child and its process group.
    pub async fn output(&self) -> Envelope {
        self.start().finish().await
    }

    /// Runs the child to its end, and blocks until then.
    pub fn blocking_output(&self) -> Envelope {
        self.start().blocking_finish()
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("command", &self.command)
            .field("options", &self.options)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}
