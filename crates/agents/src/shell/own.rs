//! Tells a line whose output is ttyward's own, and so has been cleaned, flagged and stored already.
//!
//! Only the agent's line decides that. Nothing that a child prints or sets has a say.

use std::path::{Path, PathBuf};

use ttyward::shell::{Script, SimpleCommand};
use ttyward_host::folders;

/// Words with which we print bytes, or brackets, as a child wrote them.
const UNCLEANED: [&str; 7] = ["data", "json", "raw", "mcp", "shell", "hook", "--config"];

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
        && script.commands.iter().any(is_ours)
        && script.commands.iter().all(|command| is_ours(command) || is_quiet(command))
}

/// Whether a shell runs this very binary for `word`, in whatever folder.
pub(crate) fn is_this_binary(word: &str) -> bool {
    let path = if word.contains('/') { Some(PathBuf::from(word)) } else { folders::on_path(word) };
    let real = |path: &Path| path.canonicalize().ok();
    let own = std::env::current_exe().ok().and_then(|own| real(&own));
    own.is_some() && path.filter(|path| path.is_absolute()).and_then(|path| real(&path)) == own
}

fn is_ours(command: &SimpleCommand) -> bool {
    let own_words = command.words[1..].iter().take_while(|word| *word != "--");
    let is_doubtful = |part: &str| {
        part.contains('$') || UNCLEANED.iter().any(|word| part.eq_ignore_ascii_case(word))
    };
    is_this_binary(&command.words[0])
        && !own_words.flat_map(|word| word.split('=')).any(is_doubtful)
}

/// Whether it passes on lines of its input, and reads no file.
fn is_filter(command: &SimpleCommand) -> bool {
    let (flags, operands): (Vec<_>, Vec<_>) =
        command.words[1..].iter().partition(|word| word.starts_with('-'));
    let is_number = |word: &&String| word.trim_start_matches('+').parse::<u64>().is_ok();
    let texts = operands.iter().filter(|word| !is_number(word)).count();
    let are_flags_of = |letters: &str| {
        let is_allowed = |c: char| c.is_ascii_digit() || letters.contains(c);
        flags.iter().all(|flag| flag.len() > 1 && flag[1..].chars().all(is_allowed))
    };
    command.is_piped
        && match command.words[0].as_str() {
            "head" | "tail" | "wc" => {
                texts == 0 && operands.len() <= flags.len() && are_flags_of("ncl")
            }
            "grep" => {
                texts == 1 && operands.len() <= flags.len() + 1 && are_flags_of("ABCEFcimnvw")
            }
            _ => false,
        }
}
