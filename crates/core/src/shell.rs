//! Reads a line of shell as the simple commands in it. Nothing is run or expanded.
//!
//! ```
//! use ttyward_core::shell::Script;
//!
//! let script = Script::parse("cd 'my app' && make 2>&1 | tail -n 5");
//! let programs = Vec::from_iter(script.commands.iter().map(|command| command.program()));
//! assert_eq!(programs, ["cd", "make", "tail"]);
//! assert_eq!(script.commands[0].words[1], "my app");
//! ```

use tree_sitter::{Node, Parser};

/// A longer line is not parsed, and has no commands.
const MAX_LINE: usize = 256 << 10;

/// Programs that print files or parts of them.
#[rustfmt::skip]
const READERS: &[&str] = &[
    "awk", "bat", "cat", "cut", "diff", "egrep", "fgrep", "gawk", "grep", "head", "jq", "less",
    "more", "nl", "rg", "sed", "sort", "tac", "tail", "tr", "yq", "zcat",
];
const GIT_READERS: &[&str] = &["blame", "cat-file", "diff", "grep", "show"];

/// The simple commands of a line of shell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Script {
    /// In the order in which they start, those in substitutions and functions too.
    pub commands: Vec<SimpleCommand>,
    /// All of it was understood.
    pub is_valid: bool,
    /// It sets a variable or defines a function, so a name may not mean what it usually does.
    pub defines_names: bool,
    /// The values that it gives to variables, without their quotes.
    pub assigned: Vec<String>,
    /// The files that its redirections read.
    pub read: Vec<String>,
    /// The files that they write.
    pub written: Vec<String>,
}

/// A program and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimpleCommand {
    /// Its words without their quotes. Variables and substitutions stay as they were written.
    pub words: Vec<String>,
    /// How many of the first words have nothing in them that a shell would expand.
    pub literal_words: usize,
    /// It reads what the command before it in a pipeline prints.
    pub is_piped: bool,
}

impl SimpleCommand {
    fn of(command: Node<'_>, line: &str, is_piped: bool) -> Self {
        let mut nodes = Vec::from_iter(command.child_by_field_name("name"));
        nodes.extend(command.children_by_field_name("argument", &mut command.walk()));
        let mut words = Vec::from_iter(nodes.iter().map(|&node| unquoted(node, line)));
        words.resize(words.len().max(1), String::new());
        let literal_words = nodes.iter().take_while(|&&node| is_literal(node, line)).count();
        Self { words, literal_words, is_piped }
    }

    /// The file name of its program.
    pub fn program(&self) -> &str {
        self.words.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    fn reads_files(&self) -> bool {
        let has =
            |names: &[&str]| self.words[1..].iter().any(|word| names.contains(&word.as_str()));
        match self.program() {
            "git" => has(GIT_READERS),
            "find" | "sudo" | "xargs" => has(READERS),
            // After a pipe it only filters, as in `make | tail`.
            program => READERS.contains(&program) && !self.is_piped,
        }
    }
}

impl Script {
    /// Reads as much of `line` as can be understood, as bash would.
    pub fn parse(line: &str) -> Self {
        let mut parser = Parser::new();
        let is_ready = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let tree = (is_ready && line.len() <= MAX_LINE).then(|| parser.parse(line, None)).flatten();
        let Some(tree) = tree else { return Self::default() };
        let mut script = Self { is_valid: !tree.root_node().has_error(), ..Self::default() };
        // Words hold their substitutions, so deep nesting would make them quadratic.
        let mut room = 8 * MAX_LINE;
        let mut waiting = vec![(tree.root_node(), false)];
        while let Some((node, is_piped)) = waiting.pop() {
            match node.kind() {
                "command" if node.byte_range().len() > room => script.is_valid = false,
                "command" => {
                    room -= node.byte_range().len();
                    script.commands.push(SimpleCommand::of(node, line, is_piped));
                }
                "variable_assignment" | "function_definition" | "for_statement" => {
                    script.defines_names = true;
                    script.assigned.extend(short_field(node, "value", line));
                }
                "file_redirect" => {
                    let is_read = line[node.byte_range()]
                        .trim_start_matches(char::is_numeric)
                        .starts_with('<');
                    let files = if is_read { &mut script.read } else { &mut script.written };
                    files.extend(short_field(node, "destination", line));
                }
                _ => {}
            }
            let children = Vec::from_iter(node.named_children(&mut node.walk()));
            for (index, child) in children.into_iter().enumerate().rev() {
                waiting.push((child, is_piped || node.kind() == "pipeline" && index > 0));
            }
        }
        script
    }

    /// Whether it prints the contents of files, which its reader may edit and write back.
    pub fn reads_files(&self) -> bool {
        self.commands.iter().any(SimpleCommand::reads_files)
    }
}

/// A long one may hold many others, each of which would be copied again.
fn short_field(node: Node<'_>, name: &str, line: &str) -> Option<String> {
    let field = node.child_by_field_name(name).filter(|field| field.byte_range().len() <= 2048);
    field.map(|field| unquoted(field, line))
}

fn unquoted(word: Node<'_>, line: &str) -> String {
    let written = line.get(word.byte_range()).unwrap_or_default();
    match shlex::split(written).as_deref() {
        Some([word]) => word.clone(),
        _ => written.to_owned(),
    }
}

fn is_literal(word: Node<'_>, line: &str) -> bool {
    match word.kind() {
        "raw_string" | "string_content" | "number" => true,
        "word" => line.get(word.byte_range()).is_some_and(|it| !it.contains(['*', '?', '[', '{'])),
        "command_name" | "concatenation" | "string" => {
            word.named_children(&mut word.walk()).all(|part| is_literal(part, line))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_is_known_by_its_place_and_not_by_its_word() {
        for line in [
            "cat a",
            "cd x; /bin/sed -n 1p a",
            "git -C x show HEAD:a",
            "echo $(c'a't a)",
            "ls | xargs cat",
        ] {
            assert!(Script::parse(line).reads_files(), "{line}");
        }
        for line in [
            "cargo test cat",
            "echo 'a | cat'",
            "git push",
            "make | tail",
            "python3 - <<E\ncat\nE",
            "",
        ] {
            assert!(!Script::parse(line).reads_files(), "{line}");
        }
    }

    #[test]
    fn deep_nesting_is_bounded() {
        let line = format!("{}{}", "a $(".repeat(20_000), ")".repeat(20_000));
        let script = Script::parse(&line);
        let size: usize = script.commands.iter().flat_map(|it| &it.words).map(String::len).sum();
        assert!(!script.is_valid && size <= 8 * MAX_LINE);
    }
}
