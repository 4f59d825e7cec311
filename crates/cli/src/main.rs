//! The `ttyward` binary: arguments and printing only.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod context;
mod operator;
mod output;
mod spans;

use std::ffi::OsString;
use std::process::ExitCode;

use args::Cli;
use clap::Parser;
use context::Context;
use output::Output;
use spans::Spans;
use ttyward::{Clean, Config, Options, Redactor, View};

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let failure = failure_code(&words);
    match dispatch(&words) {
        Ok(code) => code,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => match error.downcast_ref::<clap::Error>() {
            Some(shown) if args::is_help(shown) => {
                _ = args::help::grouped(&words).as_ref().unwrap_or(shown).print();
                if shown.use_stderr() { failure } else { ExitCode::SUCCESS }
            }
            Some(usage) => {
                // It quotes the word that was refused, which may be a secret in the wrong place.
                let masking = Clean::new(Options::new(View::Line)).redact(Redactor::default());
                Output::detect()
                    .inert_notice(&masking.bytes(args::explain(usage).as_bytes()).stream.text);
                failure
            }
            None => {
                Output::detect().notice(format!("{error:#}"));
                failure
            }
        },
    }
}

/// The exit code for a failure of ours, even in a command line that does not parse.
fn failure_code(words: &[OsString]) -> ExitCode {
    let mut names = args::command_positions(words).map(|at| words[at].to_str());
    ExitCode::from(match (names.next().flatten(), names.next().flatten()) {
        // It passes on its child's code, so its own failures need a code apart.
        (Some("run" | "shell"), _) => 125,
        // To a client, 2 means "block the agent".
        (Some("hook"), Some("run")) => 1,
        _ => 2,
    })
}

fn dispatch(words: &[OsString]) -> anyhow::Result<ExitCode> {
    let typed = Cli::try_parse_from(words)?;
    if let Some(level) =
        std::env::var("TTYWARD_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok())
    {
        tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).init();
    }
    let (config, config_error) = match Config::load(typed.config.as_deref()) {
        Ok(config) => (config, None),
        Err(error) if typed.command.survives_bad_config() => (Config::default(), Some(error)),
        Err(error) => return Err(error.into()),
    };
    let cli = args::defaults::apply(&config, &typed, words)?.unwrap_or(typed);
    let config =
        cli.secrets_from.iter().try_fold(config, |config, path| config.with_secrets_from(path))?;
    let mut context = Context::new(config, config_error, cli.store);
    context.has_secrets_file = !cli.secrets_from.is_empty();
    // `run` sends its own span, so that its child can be told of it.
    if let Some(spans) = Spans::asked_for(&context.config, false).filter(|_| !cli.command.is_run())
    {
        context.config.store = spans.of_stored_runs(context.config.store);
    }
    cli.command.run(&context)
}
