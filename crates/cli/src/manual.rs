//! Shell completions and man pages, made from the arguments' own descriptions.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use crate::args::Cli;

pub(crate) fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ttyward", &mut script);
    crate::print::stdout()?.write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn man(path: &[String]) -> anyhow::Result<ExitCode> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let command = path.iter().try_fold(&root, |parent, name| {
        parent.find_subcommand(name).with_context(|| format!("there is no command `{name}`"))
    })?;
    let mut page = Vec::new();
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    crate::print::stdout()?.write_all(&page)?;
    Ok(ExitCode::SUCCESS)
}
