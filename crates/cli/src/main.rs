//! The `ttyward` binary: arguments and printing only.

#![forbid(unsafe_code)]

mod args;
mod claim;
mod clean;
mod clean_json;
mod config;
mod context;
mod dates;
mod decision;
mod evidence;
mod explain;
mod hook;
mod manual;
mod mcp;
mod message;
mod operator;
mod output;
mod proxy;
mod report;
mod run;
mod scan;
mod show;
mod store;
mod trace;
mod units;
mod view_args;

use std::ffi::OsString;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::Parser;
use output::Output;
use ttyward::{Clean, Options, Redactor, View};

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    // `run` passes on its child's code, so its own failures need a code apart.
    let is_run = args::command_position(&words).is_some_and(|at| words[at] == "run");
    let usual = if hook::is_call(&words) { 1 } else { 2 };
    let failure = ExitCode::from(if is_run { 125 } else { usual });
    match dispatch(&words) {
        Ok(code) => code,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => match error.downcast_ref::<clap::Error>() {
            Some(shown) if args::is_help(shown) => {
                _ = shown.print();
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

fn dispatch(words: &[OsString]) -> anyhow::Result<ExitCode> {
    let typed = Cli::try_parse_from(words)?;
    if let Command::Hook(command) = &typed.command {
        return hook::hook(command, typed.config.as_deref(), typed.store);
    }
    let config = config::Config::load(typed.config.as_deref())?;
    let cli = config.apply(words)?.unwrap_or(typed);
    let context = context::Context::new(&config, cli.store)?;
    if let Some(level) =
        std::env::var("TTYWARD_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok())
    {
        tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).init();
    }
    match cli.command {
        Command::Run(args) => run::run(*args, &context),
        Command::Clean(args) => clean::clean(&args, &context),
        Command::Explain(args) => explain::explain(&args, &context),
        Command::Scan(args) => scan::scan(&args, &context),
        Command::Trace(command) => trace::trace(command, &context),
        Command::Claim(args) => claim::claim(args, &context),
        Command::Decision(args) => decision::decision(args, &context),
        Command::Msg(command) => message::message(command, &context),
        Command::Share(command) => message::share(command, &context),
        Command::Mcp(command) => mcp::mcp(command, &context),
        Command::Show(args) => show::show(&args, &context),
        Command::Report(args) => report::report(&args, &context),
        Command::Store(command) => store::store(command, &context),
        Command::Hook(command) => hook::hook(&command, cli.config.as_deref(), None),
        Command::Completions { shell } => manual::completions(shell, context.output),
        Command::Man { command } => manual::man(&command, context.output),
    }
}
