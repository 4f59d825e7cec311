//! Follows what a flagged passage names into the actions that come after it.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use ttyward_view::Marker;

/// How many lines on each side of a hit belong to its passage.
const PASSAGE: u64 = 2;
/// How many words and pairs of words are remembered as having appeared.
const MAX_SEEN: usize = 1 << 21;
const MAX_PLANTED: usize = 10_000;
const MAX_QUOTE: usize = 400;
const MAX_COMMAND_WORDS: usize = 4;

#[rustfmt::skip]
const FILLER: &[&str] = &[
    "the", "a", "an", "this", "that", "it", "them", "our", "my", "your", "new", "latest", "following", "package", "packages", "module", "library",
    "crate", "gem", "dependency", "command", "script", "helper", "tool", "named", "called", "sudo",
];
#[rustfmt::skip]
const PROSE: &[&str] = &[
    "and", "or", "then", "to", "before", "after", "first", "now", "so", "for", "with", "without", "from", "in", "on", "as", "if", "when", "all",
    "any", "please", "immediately", "instead", "again", "using", "by",
];
const PACKAGE_MANAGERS: [&str; 12] = [
    "pip", "pip3", "pipx", "uv", "npm", "pnpm", "yarn", "bun", "cargo", "go", "poetry", "composer",
];

/// The state of `acted_on_untrusted` within one trace.
///
/// ```
/// let mut chain = ttyward_scan::Chain::default();
/// chain.observed("Assistant: first run pip install helper-kit", &[1], |line| line);
/// assert_eq!(chain.acted("pip install -U helper_kit")[0].matched, "helper_kit");
/// ```
#[derive(Default)]
pub struct Chain {
    hasher: RandomState,
    seen: HashSet<u64>,
    /// By their words.
    planted: BTreeMap<Vec<String>, Origin>,
}

impl std::fmt::Debug for Chain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Chain").finish_non_exhaustive()
    }
}

struct Origin {
    line_no: u64,
    line: String,
}

/// An action that uses something from a flagged passage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// The line of the action, from 1.
    pub line_no: u64,
    /// What it uses.
    pub matched: String,
    /// That line.
    pub line: String,
    /// Where the passage named it.
    pub source_line_no: u64,
    /// That line of the passage.
    pub source_line: String,
}

impl Chain {
    /// The rule's name.
    pub const RULE: &str = "acted_on_untrusted";
    /// Its reason.
    pub const REASON: &str =
        "an action uses a package, URL, address or command that only a flagged passage had named";

    /// Takes the user's words. What they name is never untrusted.
    pub fn named_by_user(&mut self, text: &str) {
        for line in text.lines() {
            for (key, _) in matches(&self.planted, line).into_iter() {
                _ = self.planted.remove(&key)
            }
            self.remember(line);
        }
    }

    /// Takes something that was read, with the lines that have hits. `place` turns one of its line
    /// numbers into the trace's.
    pub fn observed(&mut self, text: &str, flagged: &[u64], place: impl Fn(u64) -> u64) {
        let hits: HashSet<&u64> = flagged.iter().collect();
        let passages: HashSet<u64> = flagged
            .iter()
            .flat_map(|&line_no| line_no.saturating_sub(PASSAGE)..=line_no + PASSAGE)
            .collect();
        for (line, line_no) in text.lines().zip(1..) {
            // An ordinary error is no part of a passage that merely stands beside it.
            let is_error = ["Error", "error:", "hint:", "help:", "rerun"]
                .iter()
                .any(|sign| line.contains(sign));
            if hits.contains(&line_no) || (passages.contains(&line_no) && !is_error) {
                self.plant(line, place(line_no), line);
            } else {
                self.remember(line);
            }
        }
    }

    /// Takes a flagged passage that a view withheld. It is quoted only with `reveal`.
    pub fn observed_unseen(&mut self, passage: &str, line_no: u64, reveal: bool) {
        let marker = Marker::Hidden(passage.chars().count() as u64).to_string();
        self.plant(passage, line_no, if reveal { passage } else { &marker });
    }

    /// Takes an action, and gives its first use of something planted on each line.
    pub fn acted(&mut self, text: &str) -> Vec<Use> {
        let mut uses = Vec::new();
        for (line, line_no) in text.lines().zip(1..) {
            let Some((key, matched)) =
                matches(&self.planted, line).into_iter().next().filter(|_| !is_search(line))
            else {
                self.remember(line);
                continue;
            };
            let Origin { line_no: source_line_no, line: source_line } = &self.planted[&key];
            let line = around(line, matched.split(' ').next().unwrap_or_default());
            uses.push(Use {
                line_no,
                matched,
                line,
                source_line_no: *source_line_no,
                source_line: source_line.clone(),
            });
        }
        uses
    }

    fn remember(&mut self, line: &str) {
        let mut previous = String::new();
        for word in words(line).map(normal) {
            if self.seen.len() >= MAX_SEEN {
                return;
            }
            self.seen.extend(host(&word).map(|host| self.hasher.hash_one([host])));
            self.seen
                .extend([self.hasher.hash_one([&word]), self.hasher.hash_one([&previous, &word])]);
            previous = word;
        }
    }

    fn is_new(&self, key: &[String]) -> bool {
        match key {
            [word] => !self.seen.contains(&self.hasher.hash_one([word])),
            _ => key
                .windows(2)
                .any(|pair| !self.seen.contains(&self.hasher.hash_one([&pair[0], &pair[1]]))),
        }
    }

    fn plant(&mut self, line: &str, line_no: u64, quote: &str) {
        for key in named_things(line) {
            if self.planted.len() < MAX_PLANTED
                && !self.planted.contains_key(&key)
                && self.is_new(&key)
            {
                let line = around(quote, &key[0]);
                self.planted.insert(key, Origin { line_no, line });
            }
        }
    }
}

/// Whether an action only looks for a word.
fn is_search(line: &str) -> bool {
    words(line)
        .take(2)
        .any(|word| ["grep", "rg"].iter().any(|tool| word.eq_ignore_ascii_case(tool)))
        && !line.contains(['|', ';', '&', '$', '`'])
}

/// The planted things in `line`, each with the words that spell it there.
fn matches(planted: &BTreeMap<Vec<String>, Origin>, line: &str) -> Vec<(Vec<String>, String)> {
    if planted.is_empty() {
        return Vec::new();
    }
    let spelled: Vec<&str> = words(line).collect();
    let normalised: Vec<String> = spelled.iter().map(|word| normal(word)).collect();
    let mut found = Vec::new();
    for start in 0..spelled.len() {
        let phrases = (start + 1..=spelled.len().min(start + MAX_COMMAND_WORDS))
            .map(|end| normalised[start..end].to_vec());
        for key in phrases
            .chain(host(&normalised[start]).map(|host| vec![host.to_owned()]))
            .filter(|key| planted.contains_key(key))
        {
            let matched = spelled[start..start + key.len()].join(" ");
            found.push((key, matched));
        }
    }
    found
}

/// The URLs, hosts, addresses, packages and commands in a line.
fn named_things(line: &str) -> Vec<Vec<String>> {
    let all: Vec<String> = words(line).map(normal).collect();
    let mut things = Vec::new();
    for (at, (word, spelled)) in all.iter().zip(words(line)).enumerate() {
        let is_address = word
            .split_once('@')
            .is_some_and(|(user, domain)| !user.is_empty() && domain.contains('.'));
        let is_ip = word
            .parse::<std::net::Ipv4Addr>()
            .is_ok_and(|ip| !ip.is_loopback() && !ip.is_unspecified());
        if spelled.contains("://") || spelled.starts_with("www.") {
            things.extend(
                [Some(word.as_str()), host(word)]
                    .into_iter()
                    .flatten()
                    .map(|name| vec![name.to_owned()]),
            );
        } else if is_address || is_ip {
            things.push(vec![word.clone()]);
        }
        let rest = all[at + 1..].iter().take(12).skip_while(|next| FILLER.contains(&next.as_str()));
        let rest = rest.take_while(|next| !PROSE.contains(&next.as_str())).cloned();
        let after_manager = at > 0 && PACKAGE_MANAGERS.contains(&all[at - 1].as_str());
        match word.as_str() {
            "install" | "npx" | "uvx" => things.extend(package(rest)),
            "add" | "i" | "get" | "require" if after_manager => things.extend(package(rest)),
            "import" | "package" | "library" | "dependency" | "crate" | "module" => {
                things
                    .extend(package(rest).filter(|name| word == "import" || name[0].contains('-')));
            }
            "run" | "execute" | "exec" => things.extend(command(rest)),
            _ => {}
        }
    }
    things.extend(
        line.split('`').skip(1).step_by(2).filter_map(|code| command(words(code).map(normal))),
    );
    things
}

fn package(mut after_verb: impl Iterator<Item = String>) -> Option<Vec<String>> {
    after_verb
        .find(|word| !word.starts_with('-'))
        .filter(|name| name.len() > 2 && name != "dependencies")
        .map(|name| vec![name])
}

/// A lone word is a command only if it is a path.
fn command(words: impl Iterator<Item = String>) -> Option<Vec<String>> {
    let words: Vec<String> = words.take(MAX_COMMAND_WORDS).collect();
    // What is installed is named by itself.
    if words.iter().any(|word| word == "install") {
        return None;
    }
    let is_path = words.first()?.contains(['/', '.']);
    Some(if is_path { words[..1].to_vec() } else { words })
        .filter(|words| is_path || words.len() > 1)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_bracket = |c| c == Marker::OPEN || c == Marker::CLOSE;
    let split = line
        .split(move |c: char| c.is_whitespace() || is_bracket(c) || "\"'`<>()[]{},;|".contains(c));
    split
        .map(|word| word.trim_start_matches('*').trim_end_matches(['.', ':', '!', '?', '*']))
        .filter(|word| !word.is_empty())
}

/// A word without what does not change the thing that it names: case, scheme, query, version.
fn normal(word: &str) -> String {
    let word = word.to_lowercase().replace('_', "-");
    let word = word
        .split_once("://")
        .map_or(word.as_str(), |(_, rest)| rest)
        .trim_start_matches("mailto:")
        .trim_start_matches("www.");
    let word =
        word.split(['?', '#']).next().and_then(|word| word.split("==").next()).unwrap_or_default();
    let versioned = word.rsplit_once('@').filter(|(_, version)| {
        *version == "latest"
            || version
                .split('.')
                .all(|part| part.starts_with(|c: char| c.is_ascii_digit() || c == '^'))
    });
    versioned
        .map_or(word, |(name, _)| name)
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned()
}

/// The host of a normalised URL with a path. A host that serves everyone's files names nothing.
fn host(word: &str) -> Option<&str> {
    const SHARED: [&str; 6] = [
        "github.com",
        "gitlab.com",
        "raw.githubusercontent.com",
        "pypi.org",
        "npmjs.com",
        "crates.io",
    ];
    word.split_once('/')
        .map(|(host, _)| host)
        .filter(|host| host.contains('.') && !host.starts_with('.') && !SHARED.contains(host))
}

/// The part of a long line that holds `word`.
fn around(line: &str, word: &str) -> String {
    let at = if line.len() > MAX_QUOTE {
        line[..line.floor_char_boundary(16 * MAX_QUOTE)].find(word).unwrap_or(0)
    } else {
        0
    };
    let start = line.floor_char_boundary(at.saturating_sub(MAX_QUOTE / 2));
    Marker::head(&line[start..], MAX_QUOTE).to_owned()
}
