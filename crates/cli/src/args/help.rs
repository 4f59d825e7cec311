//! The top-level help, with the commands grouped by job.
//!
//! clap has one heading for all commands. So each group is rendered as the help of a command of its
//! own, and the results go into the template in place of clap's list.

use std::ffi::OsString;

use clap::{Command, CommandFactory};

use super::{Cli, command_positions};

/// Each heading ends in "commands", which is how `cargo xtask` finds the lists.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Output commands", &["run", "terminal", "show", "clean", "explain"]),
    ("Agent setup commands", &["setup", "doctor", "hook", "mcp", "guard", "shell"]),
    ("Review commands", &["scan", "trace", "report", "stats"]),
    ("Evidence commands", &["store", "spans", "claim", "decision"]),
    ("Message commands", &["msg", "share"]),
    ("Help commands", &["completions", "man", "help"]),
];

/// The top-level help, if `words` ask for that. It parses them again, so that no other call pays for
/// the layout.
pub(crate) fn grouped(words: &[OsString]) -> Option<clap::Error> {
    if command_positions(words).any(|at| words[at] != "help") {
        return None;
    }
    let mut all = Cli::command();
    all.build();
    let lists = GROUPS.map(|(heading, names)| list(&all, heading, names)).join("\n");
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{lists}\n{{all-args}}{{after-help}}"
    );
    Cli::command()
        .mut_subcommands(|command| command.hide(true))
        // With every command hidden, clap would leave `<COMMAND>` out.
        .override_usage("ttyward [OPTIONS] <COMMAND>")
        .help_template(template)
        .try_get_matches_from(words)
        .err()
}

fn list(all: &Command, heading: &'static str, names: &[&'static str]) -> String {
    let commands = names.iter().filter_map(|&name| {
        let about = all.find_subcommand(name)?.get_about()?;
        Some(Command::new(name).about(about.clone()))
    });
    let mut group = Command::new("ttyward")
        .subcommands(commands)
        .subcommand_help_heading(heading)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .max_term_width(100)
        .help_template("{all-args}");
    group.render_help().ansi().to_string()
}

#[test]
fn every_command_is_in_one_group() {
    let mut all = Cli::command();
    all.build();
    let mut known = Vec::from_iter(all.get_subcommands().map(Command::get_name));
    let mut grouped = GROUPS.map(|(_, names)| names).concat();
    known.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(grouped, known);
}
