//! Describing a run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use ttyward_capture::{Command, Stdin};
use ttyward_envelope::{Envelope, Limits, Mode};
use ttyward_view::{Budget, Options};

use crate::archive::Destinations;
use crate::pipeline::Stages;
use crate::{RecordCommand, Redactor, Scanner, Session};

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
    pub(crate) command: Command,
    options: Options,
    scanner: Option<Scanner>,
    redactor: Option<Redactor>,
    #[cfg(feature = "screen")]
    replies: Vec<crate::Query>,
    pub(crate) destinations: Destinations,
    pub(crate) budget: Budget,
    pub(crate) decision_id: Option<String>,
    pub(crate) record_command: RecordCommand,
}

impl Run {
    /// A run of `program`, with the default limits, the readable view, redaction, the scan, a budget of
    /// 24 KiB, and no store.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            command: Command::new(program),
            options: Options::default(),
            scanner: Some(Scanner::default()),
            redactor: Some(Redactor::default()),
            #[cfg(feature = "screen")]
            replies: crate::Query::USUAL.into(),
            destinations: Destinations::default(),
            budget: Budget::default(),
            decision_id: None,
            record_command: RecordCommand::default(),
        }
    }

    pub(crate) fn stages(&self) -> Stages {
        let environment = || std::env::vars_os().chain(self.command.get_env().iter().cloned());
        let redactor = self.redactor.clone().map(|redactor| redactor.environment(environment()));
        // A pipe has no line discipline to add the CR that a screen needs.
        let onlcr = self.options.onlcr || self.command.get_mode() != Mode::Pty;
        let mut options = self.options.clone().onlcr(onlcr);
        options.size_known |= self.command.get_mode() == Mode::Pty;
        Stages {
            options,
            redactor,
            inspect: true,
            reveal: false,
            scanner: self.scanner.clone(),
            scan_lost: false,
            ci_service: None,
            quote_withheld: false,
            #[cfg(feature = "screen")]
            replies: self.replies.clone(),
        }
    }

    fn with(self, change: impl FnOnce(Command) -> Command) -> Self {
        Self { command: change(self.command), ..self }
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

    /// Gives the child a terminal of `size`, and chooses the screen view.
    #[cfg(feature = "screen")]
    pub fn pty(mut self, size: ttyward_view::Size) -> Self {
        (self.options.view, self.options.size) = (ttyward_view::View::Screen, size);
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
        crate::Terminal::start(&self.clone().pty(self.options.size))
    }

    /// Starts the child as it is described, on pipes or on a terminal, and reads its output in the
    /// background. On pipes it has no screen and takes no input.
    #[cfg(feature = "screen")]
    pub fn background(&self) -> Result<crate::Terminal, crate::TerminalError> {
        crate::Terminal::start(self)
    }

    /// Sets whether a keeper process is forked on Linux, so that the whole tree can be stopped and
    /// dies if the host is killed.
    pub fn guard(self, guard: bool) -> Self {
        self.with(|command| command.guard(guard))
    }

    /// Sets all limits.
    pub fn limits(self, limits: Limits) -> Self {
        self.with(|command| command.limits(limits))
    }

    /// Sets the longest the child may run.
    pub fn timeout(self, timeout: Duration) -> Self {
        let mut limits = self.command.get_limits().clone();
        limits.timeout = Some(timeout);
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

    /// Sets the rules that mask secrets, or with `None` masks none. The values of the child's
    /// secret-looking variables are added to them.
    pub fn redact(self, redactor: Option<Redactor>) -> Self {
        Self { redactor, ..self }
    }

    /// Sets the rules of the scan for prompt injection, or with `None` does not scan.
    pub fn scan(self, scanner: Option<Scanner>) -> Self {
        Self { scanner, ..self }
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
    /// an ignored SIGCHLD, and on Linux forks a keeper, so that the whole tree can be stopped and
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
