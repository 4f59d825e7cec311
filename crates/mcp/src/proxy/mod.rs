//! A proxy that cleans what an MCP server sends, and pins its tools.
//!
//! It works on lines of JSON-RPC and not on typed messages, so unknown fields and every revision of
//! the protocol pass, and clean traffic passes byte for byte.

mod blobs;
mod content;
mod handles;
mod notices;
mod process;
mod relay;
mod tools;
mod verbatim;

use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;

use ttyward::guard::GuardMode;
use ttyward::store::Settings;
use ttyward::view::CiService;
use ttyward::{Config, Inert, Redactor, Scanner, one_line};

/// How to stand between this process's stdio and a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proxy {
    /// The name that the server's pins are kept under.
    pub name: String,
    /// What to do with a tool that has changed.
    pub pinning: Pinning,
    /// How long a request may go without an answer or progress.
    pub timeout: Option<Duration>,
    /// Where pins are kept.
    pub store: Settings,
    /// Finds the secrets to mask.
    pub redactor: Redactor,
    /// Finds prompt injection.
    pub scanner: Scanner,
    /// The CI service that reads our stderr, whose commands the server's log must not spell.
    pub ci_service: Option<CiService>,
    /// What is done with a call whose target only an earlier result supplied.
    pub guard: GuardMode,
}

/// What to do with a clean tool that differs from its pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pinning {
    /// Withhold it until it is approved.
    Enforce,
    /// Pass it, with a notice.
    Warn,
}

/// Why a proxy did not end well.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProxyError {
    /// The system refused a thread or a signal handler.
    #[error("cannot start the proxy: {0}")]
    Setup(io::Error),
    /// The server did not start, or ended before the client left.
    #[error("{0}")]
    Server(Inert),
}

impl Proxy {
    /// A proxy with the built-in rules and the user's store, which enforces the pins under `name`
    /// and waits ten minutes for an answer.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            pinning: Pinning::Enforce,
            timeout: Some(Duration::from_secs(600)),
            store: Settings::default(),
            redactor: Redactor::default().environment(std::env::vars_os()),
            scanner: Scanner::default(),
            ci_service: None,
            guard: GuardMode::Off,
        }
    }

    /// The same, with the rules and the store of a config.
    pub fn configured(name: impl Into<String>, config: Config) -> Self {
        let redactor = config.redactor.environment(std::env::vars_os());
        Self {
            guard: config.guard.unwrap_or_default(),
            store: config.store,
            redactor,
            scanner: config.scanner,
            ..Self::new(name)
        }
    }

    /// Starts `server` and relays until it ends, stdin closes, or TERM, INT, HUP or QUIT arrives. It takes
    /// over stdio and those signals for good, so the process should exit afterwards.
    pub fn run(&self, server: Command) -> Result<(), ProxyError> {
        process::run(self, server)
    }
}

/// Tells the operator, by way of the client's log.
fn report(message: &str) {
    report_inert(&one_line(message));
}

/// The same for a line that a view has written, whose markers must stay.
fn report_inert(message: &str) {
    let message = ttyward::view::CiCommands::inline().disarm(message);
    _ = io::stderr().write_all(format!("ttyward: {message}\n").as_bytes());
}
