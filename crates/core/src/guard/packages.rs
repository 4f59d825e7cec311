//! The commands that install packages, and the errors that name a missing one.

#[rustfmt::skip]
const MANAGERS: &[&str] = &[
    "apk", "apt", "apt-get", "brew", "bun", "bundle", "cargo", "composer", "conda", "deno", "dnf", "gem",
    "go", "mamba", "npm", "pdm", "pip", "pip3", "pipenv", "pipx", "pnpm", "poetry", "uv", "yarn", "yum",
];
const VERBS: [&str; 8] = ["add", "ci", "dlx", "get", "i", "install", "require", "sync"];
/// These fetch a package and run it.
const RUNNERS: [&str; 4] = ["bunx", "npx", "pnpx", "uvx"];
/// What follows one of these is no package.
const FLAGS_WITH_VALUE: [&str; 12] = [
    "--constraint",
    "--features",
    "--filter",
    "--group",
    "--path",
    "--prefix",
    "--python",
    "--requirement",
    "--version",
    "--workspace",
    "-c",
    "-r",
];
/// The missing thing is the next word.
#[rustfmt::skip]
const MISSING: &[&str] = &[
    "no module named", "cannot find module", "cannot find package", "can't resolve", "could not resolve",
    "failed to resolve import", "cannot load such file --", "no required module provides package",
    "undeclared crate or module", "unlinked crate", "can't find crate for", "unresolved import",
    "command not found:", "declaration file for module", "library stubs not installed for",
];

/// The packages that a command in lower case installs. With none, it installs those of a manifest.
pub(super) fn installed_by<'a>(words: &[&'a str]) -> Option<Vec<&'a str>> {
    let (program, rest) = words.split_first()?;
    if *program == "uv" && rest.first() == Some(&"run") {
        let with =
            Vec::from_iter(rest.windows(2).filter(|pair| pair[0] == "--with").map(|pair| pair[1]));
        return Some(with).filter(|with| !with.is_empty());
    }
    let (rest, most) = if RUNNERS.contains(program) {
        (rest, 1)
    } else if MANAGERS.contains(program) {
        let verb = rest
            .iter()
            .take(4)
            .position(|word| VERBS.contains(word) || *program == "pipx" && *word == "run")?;
        (&rest[verb + 1..], if rest[..verb].contains(&"run") { return None } else { usize::MAX })
    } else {
        return None;
    };
    let is_package = |&(index, word): &(usize, &&str)| {
        let is_value = index > 0 && FLAGS_WITH_VALUE.contains(&rest[index - 1]);
        !is_value && !word.starts_with(['-', '.', '/', '~'])
    };
    Some(rest.iter().enumerate().filter(is_package).map(|(_, word)| *word).take(most).collect())
}

/// The name without a version or extras, and with one kind of separator.
pub(super) fn name(word: &str) -> String {
    let word = word.rsplit("@npm:").next().unwrap_or(word);
    let ends_name = |(index, c): &(usize, char)| "=<>~![^:".contains(*c) || *c == '@' && *index > 0;
    let end = word.char_indices().find(ends_name).map_or(word.len(), |(index, _)| index);
    word[..end].replace('_', "-")
}

/// The packages that a program's own error in this line says are missing.
pub(super) fn missing_in(line: &str) -> Vec<String> {
    let after =
        MISSING.iter().find_map(|phrase| super::values::words(line.split_once(phrase)?.1).next());
    let before = || {
        line.strip_suffix(": command not found")
            .or(line.strip_suffix(": not found"))?
            .rsplit(' ')
            .next()
    };
    let Some(module) = after.or_else(before) else { return Vec::new() };
    let parts = if module.starts_with('@') { 2 } else { 1 };
    let top = Vec::from_iter(module.split(['/', '.']).take(parts)).join("/");
    [module, &top, &format!("@types/{top}"), &format!("types-{top}")].map(name).into()
}
