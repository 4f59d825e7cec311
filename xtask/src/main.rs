//! Project tasks, run as `cargo xtask TASK`. See `docs/dev/testing.md`.
//!
//! The checks drive the built `ttyward` binary and share no code with it, so a
//! mistake in the product cannot also be the check's idea of what is right.

mod acceptance;
mod api;
mod bench;
mod browser;
mod ci;
mod clients;
mod conformance;
mod dist;
mod fuzz;
mod guard;
mod inert;
mod injection;
mod interop;
mod layers;
mod memory;
mod overhead;
mod packages;
mod peer;
mod plugins;
mod product;
mod report;
mod secrets;
mod terminals;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use crate::product::{Product, Profile};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Project tasks")]
struct Cli {
    /// Check this ttyward binary instead of building one
    #[arg(long, global = true, value_name = "PATH")]
    binary: Option<PathBuf>,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Check every fixture at every sink
    Acceptance {
        /// Only fixtures whose name contains this
        filter: Option<String>,
    },
    /// Check that the released items, flags, exit codes, JSON fields and MCP tools are unchanged
    Api {
        /// Add what is new to the record, as for a release
        #[arg(long)]
        record: bool,
    },
    /// Measure speed against other tools
    Bench {
        /// Only this part: stages, logs, slowest, start-up, scaling, tokens, fleet or causes
        filter: Option<String>,
        /// The folder that holds failed-builds/, ci-logs/ and tool-output/, for `logs` and `causes`
        #[arg(long, value_name = "DIR")]
        data: Option<PathBuf>,
    },
    /// Check the HTML reports in Chromium
    Browser {
        /// Save pictures of each page here: light, dark and narrow
        #[arg(long, value_name = "DIR")]
        screenshots: Option<PathBuf>,
    },
    /// Run real agent clients against a scripted model, after `ttyward setup`
    Clients {
        /// Only these: claude, codex, gemini, opencode, copilot or pi
        names: Vec<String>,
    },
    /// Check the readable and screen views against outside data sets
    Conformance {
        /// The folder that holds screens/, udhr/, udhr-legacy/, unicode/, ci-logs/ and failed-builds/
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
    /// Check that the committed crates install, and make the tarball, plugins and packages
    Dist,
    /// Fuzz what ttyward parses, with cargo-fuzz
    Fuzz {
        /// Only targets whose name contains this
        filter: Option<String>,
        /// How long each target runs
        #[arg(long, default_value_t = 300)]
        seconds: u64,
    },
    /// Replay sessions through the hook, and count those that the guard holds
    Guard {
        /// The folder that holds agent-sessions/
        #[arg(long, value_name = "DIR")]
        data: Option<PathBuf>,
    },
    /// Check the MCP server and proxy with the official clients, and the examples in the docs
    Interop {
        /// Only groups whose name contains this, such as `serve` or `python-2026`
        filter: Option<String>,
    },
    /// Check the crates' dependencies against the table in docs/dev/architecture.md
    Layers,
    /// Measure what the wrapper, a hook and the MCP proxy add to a tool call
    Overhead,
    /// Build, install, lint and test the wheel, the npm package and the workflows
    Packages {
        /// Only this one: python, npm or workflows
        name: Option<String>,
    },
    /// Measure peak memory and time on large and hostile input
    Memory {
        /// Only workloads whose name contains this
        filter: Option<String>,
    },
    /// Measure what redaction masks, and what it changes in source code
    Secrets {
        /// A folder of source code; may be repeated
        #[arg(long, value_name = "DIR")]
        source: Vec<PathBuf>,
        /// Run this Kingfisher binary on the same inputs
        #[arg(long, value_name = "PATH")]
        kingfisher: Option<PathBuf>,
    },
    /// Measure the attacks that the scan catches, and its false alarms
    Injection {
        /// A folder of source code or changelogs; may be repeated
        #[arg(long, value_name = "DIR")]
        source: Vec<PathBuf>,
    },
    /// Compare the readable and screen views with tmux and xterm.js, on generated streams
    Terminals {
        /// The seed of the first stream
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How many streams to try
        #[arg(long, default_value_t = terminals::QUICK_ROUND)]
        streams: u64,
    },
    /// Run every check that CI runs after the tests
    Ci,
    /// Answer MCP requests at once; used by `overhead`
    #[command(hide = true)]
    SmallServer,
    /// Run a command and print its peak memory and time; used by `memory`
    #[command(hide = true)]
    Measure {
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether the task's checks passed.
fn run(cli: Cli) -> Result<bool> {
    let product = |profile| match &cli.binary {
        Some(path) => Product::at(path),
        None => Product::build(profile),
    };
    match cli.task {
        Task::Acceptance { filter } => acceptance::run(&product(Profile::Dev)?, filter.as_deref()),
        Task::Api { record } => api::run(&product(Profile::Dev)?, record),
        Task::Bench { filter, data } => {
            bench::run(&product(Profile::Release)?, filter.as_deref(), data.as_deref())
        }
        Task::Browser { screenshots } => {
            browser::run(&product(Profile::Dev)?, screenshots.as_deref())
        }
        Task::Clients { names } => {
            clients::run(&product(Profile::Dev)?, &Vec::from_iter(names.iter().map(String::as_str)))
        }
        Task::Conformance { data } => conformance::run(&product(Profile::Dev)?, &data),
        Task::Dist => dist::run(),
        Task::Fuzz { filter, seconds } => fuzz::run(filter.as_deref(), seconds),
        Task::Guard { data } => guard::run(&product(Profile::Dev)?, data.as_deref()),
        Task::Interop { filter } => interop::run(&product(Profile::Dev)?, filter.as_deref()),
        Task::Layers => layers::run(),
        Task::Overhead => overhead::run(&product(Profile::Release)?),
        Task::Packages { name } => packages::run(&product(Profile::Dev)?, name.as_deref()),
        Task::Memory { filter } => memory::run(&product(Profile::Release)?, filter.as_deref()),
        Task::Secrets { source, kingfisher } => {
            secrets::run(&product(Profile::Dev)?, &source, kingfisher.as_deref())
        }
        Task::Injection { source } => injection::run(&product(Profile::Dev)?, &source),
        Task::Terminals { seed, streams } => {
            terminals::run(&product(Profile::Dev)?, seed..seed.saturating_add(streams))
        }
        Task::Ci => ci::run(&product(Profile::Dev)?),
        Task::SmallServer => overhead::small_server(),
        Task::Measure { command } => memory::measure::serve(&command),
    }
}

/// The workspace's top folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// The cargo that started us, in the workspace's top folder.
fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root());
    forget_own_package(&mut command);
    command
}

/// Removes what `cargo run` told us of our own package. ring's build script watches these variables,
/// so with them cargo would compile it again, and every crate that depends on it.
fn forget_own_package(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
}

/// Runs a command that prints where we do, and fails unless it succeeds.
fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_owned();
    let status = command.stdin(Stdio::null()).status();
    let status = status.with_context(|| format!("cannot start {program:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
