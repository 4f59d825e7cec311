//! What the README and the docs show is what the binary does.

mod common;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use common::{Home, Printed, fixture};
use regex::Regex;

const FLAG: &str = r"(--[a-z0-9-]+)";

fn pages() -> Vec<(PathBuf, String)> {
    let mut paths = common::files(&fixture("../docs"));
    paths.retain(|path| path.extension().is_some_and(|kind| kind == "md"));
    paths.insert(0, fixture("../README.md"));
    let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    paths.into_iter().map(read).collect()
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn shell(home: &Home, script: &str) -> Printed {
    let folder = Path::new(env!("CARGO_BIN_EXE_ttyward")).parent().unwrap();
    let path = format!("{}:bin:{}", folder.display(), std::env::var("PATH").unwrap());
    home.program("sh").args(["-c", script]).env("PATH", path).output().unwrap().into()
}

#[test]
fn the_readmes_sessions_print_what_it_shows() {
    let varying = Regex::new(r"\b[0-9a-f]{12}\b|\b\d+\.\ds\b").unwrap();
    let sessions = captures(r"(?s)```console\n(.*?)```", &pages()[0].1);
    assert!(sessions.len() >= 2);
    for session in sessions {
        let (command, shown) = session.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        let printed = shell(&Home::new(), command);
        let all = printed.stdout + &printed.stderr;
        assert_eq!(varying.replace_all(&all, "…"), varying.replace_all(shown, "…"));
    }
}

#[test]
fn the_readmes_table_of_commands_works_from_top_to_bottom() {
    let commands = captures(r"(?m)^\| [^|]+ \| `(ttyward [^`]+)`", &pages()[0].1);
    assert!(commands.len() >= 8);
    let home = Home::new();
    // The reader's own programs, which this machine may lack.
    for program in ["bin/cargo", "bin/make", "bin/top"] {
        home.write(program, "seq 300\n");
        std::fs::set_permissions(home.path(program), Permissions::from_mode(0o755)).unwrap();
    }
    for log in ["build.log", "logs/build.log"].into_iter() {
        home.write(log, "ok\n");
    }
    home.write("summary.md", "Nothing to report.\n");
    for command in commands {
        let printed = shell(&home, &command);
        assert_eq!(printed.code, Some(0), "{command}: {printed:?}");
    }
}

#[test]
fn every_command_and_flag_in_the_docs_exists() {
    let (home, mut checked) = (Home::new(), 0);
    let commands = captures(r"(?m)^  ([a-z]+)  ", &home.ttyward(&["--help"]).stdout).join("|");
    let pattern = format!(r"(?:ttyward |`)((?:{commands}) [^`|#\n]*)");
    for (path, text) in pages() {
        for line in captures(&pattern, &text) {
            let ours = line.split(" -- ").next().unwrap().split(" && ").next().unwrap();
            let words = captures(r"^([a-z]+(?: [a-z]+)?)\b", ours).concat();
            let words = Vec::from_iter(words.split(' ').chain(["--help"]));
            let help = home.ttyward(&words);
            assert_eq!(help.code, Some(0), "{path:?}: {line}");
            for flag in captures(FLAG, ours) {
                assert!(captures(FLAG, &help.stdout).contains(&flag), "{path:?}: {line}");
                checked += 1;
            }
        }
    }
    assert!(checked >= 50, "{checked}");
}

#[test]
fn every_link_leads_somewhere() {
    let mut checked = 0;
    for (path, text) in pages() {
        for link in captures(r"\]\(([^):]+)\)", &text) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let page = std::fs::read_to_string(target).expect(&link);
            let anchor_of = |heading: &String| {
                heading.to_lowercase().replace(' ', "-").replace(['`', ',', '\'', ':'], "")
            };
            let headings = captures(r"(?m)^#+ (.*)", &page);
            assert!(
                anchor.is_empty() || headings.iter().map(anchor_of).any(|found| found == anchor),
                "{path:?}: {link}"
            );
            checked += 1;
        }
    }
    assert!(checked >= 50, "{checked}");
}

#[test]
fn each_test_and_case_that_the_list_of_traps_names_exists() {
    let table = std::fs::read_to_string(fixture("../docs/dev/supervision.md")).unwrap();
    let folders = ["cases", "../crates/capture", "../crates/cli/tests", "../crates/ttyward/tests"];
    let files = folders.into_iter().flat_map(|folder| common::files(&fixture(folder)));
    let sources: String = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let rows = captures(r"(?m)^\| \d+ \|[^|]*\|(.*)\|$", &table);
    // Each row but the heading and its rule was read.
    assert_eq!(rows.len() + 2, table.lines().filter(|line| line.starts_with('|')).count());
    for row in rows {
        let names = captures(r"`([a-z0-9]+(?:[_-][a-z0-9]+)+)`", &row);
        assert!(!names.is_empty() || row.contains("Limit"), "{row}");
        for name in names {
            let forms = [format!("fn {name}("), format!("id = \"{name}\"")];
            assert!(forms.iter().any(|form| sources.contains(form)), "{name}");
        }
    }
}
