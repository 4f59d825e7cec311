//! Shell completions and man pages, made from the arguments' own descriptions.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use crate::args::Cli;
use crate::output::Output;

pub(crate) fn completions(shell: clap_complete::Shell, output: Output) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ttyward", &mut script);
    output.unguarded()?.write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn man(path: &[String], output: Output) -> anyhow::Result<ExitCode> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let command = path.iter().try_fold(&root, |parent, name| {
        parent.find_subcommand(name).with_context(|| format!("there is no command `{name}`"))
    })?;
    let mut page = Vec::new();
    let source = concat!("ttyward ", env!("CARGO_PKG_VERSION"));
    clap_mangen::Man::new(command.clone().after_help(None)).source(source).render(&mut page)?;
    if let Some(examples) = command.get_after_help() {
        // Unfilled, as its lines are laid out already.
        writeln!(page, ".SH EXAMPLES\n.nf")?;
        for line in examples.to_string().lines().skip_while(|line| line.starts_with("Example")) {
            let escaped = line.replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
            writeln!(page, r"\&{escaped}")?;
        }
        writeln!(page, ".fi")?;
    }
    output.unguarded()?.write_all(&page)?;
    Ok(ExitCode::SUCCESS)
}
