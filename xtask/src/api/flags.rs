//! The commands, their flags, and the flags' values and defaults, as `-h` lists them.

use anyhow::{Result, ensure};
use regex::Regex;

use super::Facts;
use crate::product::{Output, Product, Sandbox};

pub(super) fn facts(product: &Product) -> Result<Facts> {
    let sandbox = Sandbox::new()?;
    let mut facts = Facts::new();
    let mut commands = vec![String::from("ttyward")];
    while let Some(command) = commands.pop() {
        let words = command.split(' ').skip(1);
        let output = Output::of(sandbox.command(product.path()).args(words).arg("-h"))?;
        ensure!(output.code == 0, "`{command} -h` gave {}", output.summary());
        let help = String::from_utf8(output.stdout)?;
        commands.extend(subcommands(&help).map(|name| format!("{command} {name}")));
        facts.extend(flags(&help)?.iter().map(|flag| format!("{command} {flag}")));
        facts.insert(command);
    }
    Ok(facts)
}

/// The names that start a line in each section whose heading ends in "commands".
fn subcommands(help: &str) -> impl Iterator<Item = &str> {
    let is_list = |section: &&str| {
        section.lines().next().is_some_and(|first| first.to_lowercase().ends_with("commands:"))
    };
    let lines = help.split("\n\n").filter(is_list).flat_map(str::lines);
    lines
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !name.is_empty() && *name != "help")
}

fn flags(help: &str) -> Result<Vec<String>> {
    let head = Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)( <)?")?;
    let values = Regex::new(r"\[possible values: ([^\]]+)\]")?;
    // A default with blanks in it is a description, whose words may change.
    let default = Regex::new(r"\[default: ([^\] ]+)\]")?;
    let heads: Vec<_> = head.captures_iter(help).collect();
    let mut facts = Vec::new();
    for (index, found) in heads.iter().enumerate() {
        let end = heads.get(index + 1).map_or(help.len(), |next| next.get_match().start());
        let about = Vec::from_iter(help[found.get_match().end()..end].split_whitespace()).join(" ");
        let flag = &found[2];
        facts.push(format!("{flag}{}", if found.get(3).is_some() { " VALUE" } else { "" }));
        facts.extend(found.get(1).map(|short| format!("{flag} is also {}", short.as_str())));
        facts.extend(default.captures(&about).map(|it| format!("{flag} defaults to {}", &it[1])));
        if let Some(list) = values.captures(&about) {
            facts.extend(list[1].split(", ").map(|value| format!("{flag} takes {value}")));
        }
    }
    Ok(facts)
}

#[test]
fn a_help_page_becomes_facts() {
    let help = "Commands:\n  run   Run it,\n        at length\n  help  Print this\n\nOptions:\n      \
        --cr <POLICY>  What [default: last] [possible values: last,\n                     escape]\n  \
        -h, --help     Print help [default: none at all]\n";
    assert_eq!(Vec::from_iter(subcommands(help)), ["run"]);
    let expected = [
        "--cr VALUE",
        "--cr defaults to last",
        "--cr takes last",
        "--cr takes escape",
        "--help",
        "--help is also -h",
    ];
    assert_eq!(flags(help).unwrap(), expected);
}
