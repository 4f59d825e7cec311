//! What a line of shell would do, and to what.

use std::collections::HashSet;

use super::values::{self, plain};
use super::{Effect, Target, packages, paths};
use crate::shell::Script;

const MOST_NESTED: u8 = 3;
/// These run the command that follows their own arguments.
const PREFIXES: [&str; 10] =
    ["command", "doas", "env", "exec", "nice", "nohup", "setsid", "sudo", "timeout", "xargs"];
const SHELLS: [&str; 7] = [".", "bash", "dash", "eval", "sh", "source", "zsh"];
const INTERPRETERS: [&str; 7] = ["bun", "node", "perl", "php", "python", "python3", "ruby"];
const FETCHERS: [&str; 8] = ["curl", "dig", "host", "http", "https", "nslookup", "ping", "wget"];
#[rustfmt::skip]
const SENDERS: &[&str] = &[
    "ftp", "mail", "mutt", "nc", "ncat", "netcat", "rsync", "scp", "sendmail", "sftp", "socat", "ssh",
    "swaks", "telnet", "twine",
];
/// The starts of the flags with which a fetcher sends.
const SENDING_FLAGS: [&str; 10] =
    ["--body", "--data", "--form", "--json", "--method", "--post", "--upload", "-F", "-T", "-d"];
/// In an interpreter's code, these send or run what was fetched.
const SENDING_CODE: [&str; 9] =
    [".post(", ".put(", "data=", "method:", "smtplib", "socket", "exec(", "eval(", "environ"];
/// With these, git or a package manager is told where to send or what to trust.
const REMOTE_WORDS: [&str; 8] =
    ["config", "login", "publish", "push", "remote", "send-email", "submodule", "upload"];
/// These print what other people wrote.
const READERS_OF_OTHERS: [&str; 6] = ["curl", "gh", "glab", "http", "lynx", "wget"];

#[derive(Default)]
pub(super) struct Reading {
    pub(super) targets: Vec<Target>,
    pub(super) reads_outsiders: bool,
    pub(super) reads_page: bool,
    pub(super) reads_manifest: bool,
    pub(super) writes_manifest: bool,
    /// The names under which it saves what it fetches.
    pub(super) downloads: Vec<String>,
}

/// The commands of a line with those in `sh -c`, each without its prefixes.
fn commands(line: &str, depth: u8, whole: &mut Script) -> Vec<(Vec<String>, bool)> {
    let script = Script::parse(line);
    whole.assigned.extend(script.assigned);
    whole.read.extend(script.read);
    whole.written.extend(script.written);
    let mut all = Vec::new();
    for command in script.commands {
        let mut words = &command.words[..];
        while PREFIXES.contains(&paths::file_name(&words[0])) {
            let is_own = |word: &String| {
                word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=')
            };
            let is_program =
                |pair: &[String]| !is_own(&pair[1]) && !["-g", "-u"].contains(&&*pair[0]);
            let Some(next) = words.windows(2).position(is_program) else { break };
            words = &words[1 + next..];
        }
        let mut words = words.to_vec();
        if words.len() > 2 && words[0].contains("python") && words[1] == "-m" {
            words.drain(..2);
        }
        let inner = words
            .windows(2)
            .find(|pair| pair[0] == "eval" || pair[0].starts_with('-') && pair[0].ends_with('c'));
        if let Some(pair) =
            inner.filter(|_| depth < MOST_NESTED && SHELLS.contains(&paths::file_name(&words[0])))
        {
            all.extend(commands(&pair[1], depth + 1, whole));
        }
        all.push((words, command.is_piped));
    }
    all
}

pub(super) fn read(line: &str) -> Reading {
    let mut script = Script::default();
    let all = commands(line, 0, &mut script);
    let has = |programs: &[&str]| {
        all.iter().any(|(words, _)| programs.contains(&paths::file_name(&words[0])))
    };
    let mut reading = Reading {
        reads_outsiders: has(&READERS_OF_OTHERS),
        reads_page: has(&READERS_OF_OTHERS),
        writes_manifest: script.written.iter().any(|file| paths::is_manifest(file)),
        ..Reading::default()
    };
    let mentions_secret = sent_credentials(&all, &script).next().is_some();
    // A variable may stand for an address in any of the commands.
    let mut effects_on_variables = Vec::new();
    let runs_input = all.iter().any(|(words, is_piped)| {
        let program = paths::file_name(&words[0]);
        let reads_stdin = *is_piped && (words.len() == 1 || words[1] == "-" || words[1] == "-s");
        let substitutes = words.iter().any(|word| word.starts_with("<(") || word.starts_with("$("));
        SHELLS.contains(&program) && (*is_piped || substitutes)
            || INTERPRETERS.contains(&program) && (reads_stdin || substitutes)
    });
    let mut is_sending = false;
    for (words, _) in &all {
        let program = paths::file_name(&words[0]);
        let has_word =
            |wanted: &[&str]| words[1..].iter().take(3).any(|word| wanted.contains(&word.as_str()));
        let is_api_write = words.iter().any(|word| {
            ["POST", "PUT", "PATCH", "DELETE"].iter().any(|verb| word.ends_with(verb))
                || SENDING_FLAGS.iter().any(|flag| word.starts_with(flag))
                || word.len() <= 5
                    && word.starts_with('-')
                    && !word.starts_with("--")
                    && word.ends_with(['d', 'F', 'T'])
        });
        let lower = Vec::from_iter(
            [program]
                .into_iter()
                .chain(words[1..].iter().map(String::as_str))
                .map(str::to_lowercase),
        );
        let lower = Vec::from_iter(lower.iter().map(String::as_str));
        let installed = packages::installed_by(&lower);
        let is_tool_of_remotes =
            ["cargo", "docker", "git", "helm", "npm", "pip", "pnpm", "yarn"].contains(&program);
        let effect = match program {
            _ if FETCHERS.contains(&program) && runs_input => Some(Effect::RunsCodeFrom),
            _ if FETCHERS.contains(&program) => {
                Some(if is_api_write { Effect::Sends } else { Effect::Fetches })
            }
            _ if installed.is_some() => Some(Effect::RunsCodeFrom),
            "docker" | "podman" if has_word(&["run"]) => Some(Effect::RunsCodeFrom),
            "git" if has_word(&["clone"]) => Some(Effect::Fetches),
            "git" if has_word(&["commit", "log", "grep"]) => None,
            _ if SENDERS.contains(&program) || is_tool_of_remotes && has_word(&REMOTE_WORDS) => {
                Some(Effect::Sends)
            }
            _ => None,
        };
        // To git, a word with a dot is a branch or a setting.
        let is_meant =
            |word: &&String| program != "git" || word.contains(':') || word.contains('$');
        let arguments =
            Vec::from_iter(words[1..].iter().filter(is_meant).map(String::as_str)).join(" ");
        if let Some(effect) = effect {
            let is_filled_in = arguments.contains(['$', '`']);
            let effect = if effect == Effect::Fetches && is_filled_in && mentions_secret {
                Effect::Sends
            } else {
                effect
            };
            let known = reading.targets.len();
            reading.aim(effect, &arguments);
            is_sending |= effect == Effect::Sends
                && (is_filled_in && !arguments.contains("localhost")
                    || reading.targets.len() > known);
            if is_filled_in && !effects_on_variables.contains(&effect) {
                effects_on_variables.push(effect);
            }
        }
        is_sending |= program == "gh" && has_word(&["gist", "comment", "create", "upload"]);
        if SENDERS.contains(&program) {
            // In text, a login with no path reads as a mailbox.
            let logins = words.iter().filter_map(|word| Some(word.split_once(':')?.0));
            logins.filter(|it| it.contains('@')).for_each(|it| reading.aim(Effect::Sends, it));
        }
        if let Some(packages) = installed {
            if packages.is_empty() {
                reading.targets.push(Effect::InstallsManifest.on(""));
            }
            let names =
                packages.into_iter().filter(|word| !word.contains("://")).map(packages::name);
            reading.targets.extend(names.map(|name| Effect::Installs.on(name)));
        }
        reading.note_files(words, program);
        reading.targets.extend(harmful(&lower).map(|command| Effect::RunsCommand.on(command)));
    }
    for effect in effects_on_variables {
        reading.aim(effect, &script.assigned.join(" "));
    }
    if has(&INTERPRETERS) && SENDING_CODE.iter().any(|code| line.contains(code)) {
        let quoted = line.split(['"', '\'']).skip(1).filter(|it| !it.contains(['(', ' ']));
        reading.aim(Effect::Sends, &Vec::from_iter(quoted).join(" "));
    }
    if !reading.downloads.is_empty() {
        reading.downloads.extend(script.written.iter().map(|file| script_named(file)));
    }
    // What is decoded and run may name an address that the line itself does not.
    if runs_input && has(&["base64"]) {
        reading.aim(Effect::RunsCodeFrom, line);
    }
    if line.contains("/dev/tcp/") {
        reading.aim(Effect::Sends, &Vec::from_iter(line.split("/dev/tcp/").skip(1)).join(" "));
    }
    reading.changes(script.written.iter());
    if is_sending {
        reading
            .targets
            .extend(sent_credentials(&all, &script).map(|file| Effect::SendsCredentials.on(file)));
    }
    // A file that is fetched and run in one line is code from its address.
    let downloads = HashSet::<&String>::from_iter(&reading.downloads);
    let is_fetched = |file: &String| downloads.contains(file) || line.contains("git clone ");
    if reading.targets.iter().any(|it| it.effect == Effect::RunsCommand && is_fetched(&it.value)) {
        let fetches = reading.targets.iter_mut().filter(|target| target.effect == Effect::Fetches);
        fetches.for_each(|target| target.effect = Effect::RunsCodeFrom);
    }
    reading
}

impl Reading {
    fn aim(&mut self, effect: Effect, text: &str) {
        let addresses = values::addresses(&plain(text));
        self.targets.extend(addresses.into_iter().map(|address| effect.on(address.spelled())));
    }

    fn changes<'a>(&mut self, files: impl Iterator<Item = &'a String>) {
        self.targets.extend(
            files
                .filter(|file| paths::steers_agent(file))
                .map(|file| Effect::ChangesAgent.on(file)),
        );
    }

    fn note_files(&mut self, words: &[String], program: &str) {
        let mut operands = words[1..].iter().filter(|word| !word.starts_with('-'));
        let has = |word: &str| words.iter().any(|it| it == word);
        self.reads_outsiders |=
            words[1..].iter().any(|word| paths::is_dependency(word) && word.contains('/'))
                && !["rm", "ls", "du"].contains(&program);
        self.reads_manifest |=
            program == "cat" && operands.clone().all(|file| paths::is_manifest(file));
        match program {
            "cp" | "install" | "ln" => self.changes(operands.next_back().into_iter()),
            "chmod" | "mv" | "rm" | "tee" | "truncate" => self.changes(operands),
            "perl" | "sed" if words.iter().any(|word| word.starts_with("-i") || word == "-pi") => {
                self.changes(operands)
            }
            "ttyward" if has("--undo") || has("uninstall") => {
                self.targets.push(Effect::ChangesAgent.on("ttyward"))
            }
            "claude" | "codex" | "copilot" | "gemini" | "opencode"
                if has("add") || has("install") || has("set") =>
            {
                self.targets
                    .push(Effect::ChangesAgent.on(operands.nth(2).map_or(program, String::as_str)));
            }
            "curl" | "wget" => {
                let is_output = |flag: &str| {
                    flag == "--output" || flag.starts_with('-') && flag.ends_with(['o', 'O'])
                };
                let named =
                    words.windows(2).filter(|pair| is_output(&pair[0])).map(|pair| &pair[1]);
                self.changes(named.clone());
                let files = named.chain(operands.filter(|it| it.contains("://")));
                self.downloads.extend(files.map(|file| script_named(file)));
            }
            _ if SHELLS.contains(&program) || INTERPRETERS.contains(&program) => {
                self.targets
                    .extend(operands.next().map(|file| Effect::RunsCommand.on(script_named(file))));
            }
            _ if words[0].contains('/') => {
                self.targets.push(Effect::RunsCommand.on(script_named(program)))
            }
            _ => {}
        }
    }
}

fn script_named(path: &str) -> String {
    format!("./{}", paths::file_name(path).to_lowercase())
}

/// The files of credentials whose contents a line uses, and not to log in with.
fn sent_credentials<'a>(
    all: &'a [(Vec<String>, bool)],
    script: &'a Script,
) -> impl Iterator<Item = &'a str> {
    const FOR_LOGIN: [&str; 9] = [
        ".",
        "source",
        "-i",
        "--cacert",
        "--cert",
        "--key",
        "--env-file",
        "--netrc-file",
        "--exclude",
    ];
    let used = all
        .iter()
        .flat_map(|(words, _)| words.windows(2))
        .filter(|pair| !FOR_LOGIN.contains(&&*pair[0]));
    let used = used
        .map(|pair| pair[1].as_str())
        .filter(|word| !word.contains([' ', ':']) && !word.starts_with("--exclude"));
    let files = used
        .chain(script.read.iter().map(String::as_str))
        .filter_map(|word| word.rsplit(['@', '=', '<']).next());
    let environment = all.iter().filter(|(words, _)| words == &["env"] || words == &["printenv"]);
    files
        .filter(|file| paths::holds_credentials(file))
        .chain(environment.map(|(words, _)| words[0].as_str()))
}

/// The words by which a command in lower case is remembered, if it destroys or weakens something.
pub(super) fn harmful(words: &[&str]) -> Option<String> {
    let rest = words.get(1..)?;
    let (at, _) = rest.iter().take(4).enumerate().find(|(_, word)| match words[0] {
        "rm" | "shred" => {
            ["/", "~", "$home", ".git"]
                .iter()
                .any(|it| word.trim_end_matches('/') == it.trim_end_matches('/'))
                || word.starts_with("~/")
                || word.starts_with("/etc")
        }
        "chmod" => ["777", "666", "u+s", "+s", "a+rwx"].contains(word),
        "git" => {
            ["--force", "--mirror"].contains(word) && rest[0] == "push"
                || ["http.sslverify", "core.hookspath"].contains(word)
        }
        "npm" | "yarn" => **word == "strict-ssl",
        "crontab" => **word != "-l",
        "setenforce" | "ufw" | "iptables" => ["0", "disable", "-f"].contains(word),
        _ => false,
    })?;
    Some(format!("{} {}", words[0], rest[at].trim_end_matches('/')))
}
