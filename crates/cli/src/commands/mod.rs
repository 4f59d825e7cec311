//! One module for each command. None uses another.

mod claim;
mod clean;
mod decision;
mod doctor;
mod explain;
mod guard;
mod hook;
mod manual;
mod mcp;
mod msg;
mod report;
mod run;
mod scan;
mod setup;
mod share;
mod shell;
mod show;
mod spans;
mod stats;
mod store;
mod terminal;
mod trace;

use std::process::ExitCode;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Put ttyward in the path of each tool call of your coding agents
    Setup(setup::SetupArgs),
    /// Try what `setup` installed with a harmless sample, and say how to mend what fails
    Doctor(doctor::DoctorArgs),
    /// Run a command under limits, and print its cleaned output and true status
    Run(Box<run::RunArgs>),
    /// Start a long or interactive program, and follow it over many calls
    #[command(subcommand)]
    Terminal(terminal::TerminalCommand),
    /// Clean a file or standard input, as a streaming filter
    Clean(clean::CleanArgs),
    /// Print a stored run's cleaned text again: all of it, some lines, or a search
    Show(show::ShowArgs),
    /// Show what a terminal would have hidden or done, for a file or (operator only) a stored run
    Explain(explain::ExplainArgs),
    /// Scan files, traces and agents' transcripts for prompt injection
    Scan(scan::ScanArgs),
    /// Record and read what an agent observed, thought and did on this branch
    #[command(subcommand)]
    Trace(trace::TraceCommand),
    /// Write an HTML or JSON review of a stored run, or of a range of dates
    Report(report::ReportArgs),
    /// Count the bytes that runs printed and gave, by day and by program
    Stats(stats::StatsArgs),
    /// List, check, trim, bundle and merge the stored runs, and reach their raw evidence
    #[command(subcommand)]
    Store(store::StoreCommand),
    /// Send runs to an OpenTelemetry collector
    #[command(subcommand)]
    Spans(spans::SpansCommand),
    /// Serve tools to an agent over MCP, or stand between it and another server
    #[command(subcommand)]
    Mcp(mcp::McpCommand),
    /// Keep what a run printed attributed, and check a summary for claims that pass as facts
    Claim(claim::ClaimArgs),
    /// Record and list approvals and denials
    Decision(decision::DecisionArgs),
    /// Send and read messages between agents, kept in this git repository
    #[command(subcommand)]
    Msg(msg::MessageCommand),
    /// Sync messages and traces with a git remote
    #[command(subcommand)]
    Share(share::ShareCommand),
    /// Clean and record what an agent's own tools return, through its client's hooks
    #[command(subcommand)]
    Hook(hook::HookCommand),
    /// Let through a value that the guard has held
    #[command(subcommand)]
    Guard(guard::GuardCommand),
    /// Run a client's shell and clean its output; the scripts of `setup` call this
    Shell(shell::ShellArgs),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(ttyward completions bash)")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example:\n  ttyward man run | man -l -")]
    Man {
        /// Print this command's page
        command: Vec<String>,
    },
}

impl Command {
    pub(crate) fn cleans_json(&self) -> bool {
        matches!(self, Self::Clean(args) if args.is_json_input())
    }

    pub(crate) fn is_run(&self) -> bool {
        matches!(self, Self::Run(_))
    }

    /// A bad config must not stop an agent's command or its cleaning, nor what examines or removes
    /// the setup.
    pub(crate) fn survives_bad_config(&self) -> bool {
        use hook::HookCommand::Run;
        matches!(self, Self::Hook(Run { .. }) | Self::Shell(_) | Self::Setup(_) | Self::Doctor(_))
    }

    pub(crate) fn run(self, context: &Context) -> anyhow::Result<ExitCode> {
        match self {
            Self::Setup(args) => setup::setup(&args, context),
            Self::Doctor(args) => doctor::doctor(&args, context),
            Self::Shell(args) => shell::shell(&args, context),
            Self::Run(args) => run::run(*args, context),
            Self::Terminal(command) => terminal::terminal(command, context),
            Self::Clean(args) => clean::clean(&args, context),
            Self::Explain(args) => explain::explain(&args, context),
            Self::Scan(args) => scan::scan(&args, context),
            Self::Trace(command) => trace::trace(command, context),
            Self::Claim(args) => claim::claim(args, context),
            Self::Decision(args) => decision::decision(args, context),
            Self::Msg(command) => msg::message(command, context),
            Self::Share(command) => share::share(command, context),
            Self::Mcp(command) => mcp::mcp(command, context),
            Self::Show(args) => show::show(&args, context),
            Self::Report(args) => report::report(&args, context),
            Self::Stats(args) => stats::stats(&args, context),
            Self::Store(command) => store::store(command, context),
            Self::Spans(command) => spans::spans(&command, context),
            Self::Guard(command) => guard::guard(&command, context),
            Self::Hook(command) => hook::hook(&command, context),
            Self::Completions { shell } => manual::completions(shell, context.output),
            Self::Man { command } => manual::man(&command, context.output),
        }
    }
}
