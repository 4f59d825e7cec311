//! The guide's sessions print what it shows, when run in order in a copy of the sample project.

mod common;

use std::collections::HashMap;
use std::path::Path;

use common::{Home, Printed, fixture};
use regex::{Captures, Regex};

const ID: &str = r"\b[0-9a-f]{12}\b";
const TIME: &str = r"\b\d{4}-\d\d-\d\dT[\d:]+Z|\b\d+(\.\d)?s\b";

/// Each command of the `console` blocks, with the output that is shown under it.
fn steps(guide: &str) -> Vec<(&str, &str)> {
    let prompt = Regex::new(r"(?m)^\$ ").unwrap();
    let mut steps = Vec::new();
    for rest in guide.split("```console\n").skip(1) {
        let (block, _) = rest.split_once("```").unwrap();
        assert!(block.starts_with("$ "), "{block}");
        steps.extend(prompt.split(block).skip(1).map(|step| step.split_once('\n').unwrap()));
    }
    steps
}

/// Runs a line as the reader would, and names their home as the guide does.
fn type_in(home: &Home, line: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_ttyward")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = home.program("sh");
    shell.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(home.path("sample"));
    shell.env("PATH", path).env("TTYWARD_STORE", home.store());
    let printed = Printed::from(shell.output().unwrap());
    printed.stdout.replace(home.path("").to_str().unwrap(), "/home/you/")
}

fn guide() -> String {
    std::fs::read_to_string(fixture("../docs/guide.md")).unwrap()
}

fn home_with_sample() -> Home {
    let home = Home::new();
    let copied = home.program("cp").arg("-R").arg(fixture("../docs/sample")).arg(".").status();
    assert!(copied.unwrap().success());
    home
}

#[test]
fn the_guides_sessions_print_what_it_shows() {
    let guide = guide();
    let steps = steps(&guide);
    assert!(steps.len() >= 12, "{steps:?}");
    let home = home_with_sample();

    let (id, time) = (Regex::new(ID).unwrap(), Regex::new(TIME).unwrap());
    // An id in the guide stands for the real one that was first printed in its place.
    let mut real_ids = HashMap::<String, String>::new();
    let with_real_ids = |text: &str, real_ids: &HashMap<String, String>| {
        let real = |shown: &Captures| real_ids.get(&shown[0]).cloned().unwrap_or_default();
        id.replace_all(text, real).into_owned()
    };
    // A difference does not end the loop, so that the guide still stops the job that it starts.
    let mut differences = Vec::new();
    for (command, shown) in steps {
        let printed = type_in(&home, &with_real_ids(command, &real_ids));
        for (shown, real) in id.find_iter(shown).zip(id.find_iter(&printed)) {
            real_ids.entry(shown.as_str().into()).or_insert_with(|| real.as_str().into());
        }
        let expected = with_real_ids(shown, &real_ids);
        if time.replace_all(&printed, "…") != time.replace_all(&expected, "…") {
            differences.push(format!("$ {command}\n{printed}but the guide shows\n{expected}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(home.path("sample/week.html").is_file());
}

#[test]
fn the_guides_python_prints_what_it_shows() {
    let home = home_with_sample();
    // The package needs 3.11, the first version to have this module.
    let probe = home.program("python3").args(["-c", "import tomllib"]).output();
    if !probe.is_ok_and(|probe| probe.status.success()) {
        eprintln!("skipped, as there is no Python 3.11");
        return;
    }
    let guide = guide();
    let blocks = Regex::new(r"(?s)```python\n(.*?)```\s*```text\n(.*?)```").unwrap();
    let (_, [program, shown]) = blocks.captures(&guide).unwrap().extract();
    // The module is used from its source, but reads its version from what pip would have written.
    home.write("sample/ttyward-0.dist-info/METADATA", "Name: ttyward\nVersion: 0\n");

    let mut python = home.program("python3");
    python.args(["-B", "-c", program]).current_dir(home.path("sample"));
    python.env("PYTHONPATH", fixture("../crates/cli/packages/python/src"));
    python.env("TTYWARD_BINARY", env!("CARGO_BIN_EXE_ttyward"));
    let printed = Printed::from(python.output().unwrap());
    assert_eq!(printed.stdout, shown, "{}", printed.stderr);
}
