//! Tells a line whose output is ttyward's own, and so has been cleaned, flagged and stored already.
//!
//! Only the agent's line decides that. Nothing that a child prints or sets has a say.

use std::path::{Path, PathBuf};

use ttyward::shell::{Script, SimpleCommand};
use ttyward_host::folders;

/// Words with which we print bytes, or brackets, as a child wrote them.
const UNCLEANED: [&str; 8] = ["data", "json", "raw", "mcp", "shell", "hook", "--config", "--store"];

pub(crate) fn prints_only_ours(line: &str) -> bool {
    let own_name =
        std::env::current_exe().ok().and_then(|it| Some(it.file_name()?.to_str()?.to_owned()));
    // Most lines need no parser.
    if !line.contains("ttyward") && !own_name.is_some_and(|name| line.contains(&name)) {
        return false;
    }
    let script = Script::parse(line);
    let is_quiet = |command: &SimpleCommand| {
        command.words[0] == "cd" || is_filter(command) && !line.contains('<')
    };
    script.is_valid
        && !script.defines_names
        && script.commands.iter().any(runs_ttyward)
        && script.commands.iter().all(|command| runs_ttyward(command) || is_quiet(command))
}

/// Whether a shell runs this very binary for `word`, in whatever folder.
pub(crate) fn is_this_binary(word: &str) -> bool {
    let path = if word.contains('/') { Some(PathBuf::from(word)) } else { folders::on_path(word) };
    let real = |path: &Path| path.canonicalize().ok();
    let own = std::env::current_exe().ok().and_then(|own| real(&own));
    own.is_some() && path.filter(|path| path.is_absolute()).and_then(|path| real(&path)) == own
}

fn runs_ttyward(command: &SimpleCommand) -> bool {
    let end = command.words.iter().position(|word| word == "--").unwrap_or(command.words.len());
    let mut parts = command.words[..end].iter().skip(1).flat_map(|word| word.split('='));
    end <= command.literal_words
        && is_this_binary(&command.words[0])
        && !parts.any(|part| UNCLEANED.iter().any(|word| part.eq_ignore_ascii_case(word)))
}

/// Whether it passes on lines of its input, and reads no file.
fn is_filter(command: &SimpleCommand) -> bool {
    // The letters of its plain flags, those of flags that take a number, and its other arguments.
    let (switches, counts, mut operands) = match command.words[0].as_str() {
        "head" | "tail" => ("", "nc", 0),
        "wc" => ("clw", "", 0),
        "grep" => ("EFcinvw", "ABCm", 1),
        _ => return false,
    };
    let mut words = command.words[1..].iter();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix('-').filter(|flag| !flag.is_empty()) else {
            operands -= 1;
            continue;
        };
        let rest = flag.trim_start_matches(|c| switches.contains(c));
        let number = match rest.strip_prefix(|c| counts.contains(c)) {
            Some("") => words.next().map_or("", String::as_str),
            other => other.unwrap_or(rest),
        };
        if !number.chars().all(|c| c.is_ascii_digit() || c == '+') {
            return false;
        }
    }
    command.is_piped && operands == 0 && command.literal_words == command.words.len()
}
