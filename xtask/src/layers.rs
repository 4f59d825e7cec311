//! Checks the crates' dependencies against the table in `docs/dev/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Crates by their short names, each with the others that it uses or may use.
type Uses = BTreeMap<String, BTreeSet<String>>;

pub(crate) fn run() -> Result<bool> {
    let allowed = documented(&fs::read_to_string(crate::root().join("docs/dev/architecture.md"))?);
    let mut faults = faults(&allowed, &actual()?);
    faults.extend(system_crates_in_core()?);
    for fault in &faults {
        println!("FAIL {fault}");
    }
    println!("{} crates, {} faults", allowed.len(), faults.len());
    Ok(faults.is_empty())
}

/// The core is for bindings and other platforms too, so it needs neither a runtime nor the system.
fn system_crates_in_core() -> Result<Vec<String>> {
    let tree = ["tree", "--package=ttyward-core", "--edges=normal", "--prefix=none"];
    // On some targets, the detection of a processor's features goes through libc.
    let output = crate::cargo().args(tree).arg("--target=x86_64-unknown-linux-gnu").output()?;
    ensure!(output.status.success(), "cargo tree failed");
    let tree = String::from_utf8(output.stdout)?;
    let names = BTreeSet::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
    let found = ["libc", "rustix", "tokio"].into_iter().filter(|name| names.contains(name));
    Ok(found.map(|name| format!("`core` needs `{name}`")).collect())
}

/// Reads the first table, whose third column lists names or says "all above".
fn documented(page: &str) -> Uses {
    let lines = page.lines().skip_while(|line| !line.starts_with("| crate |"));
    let mut uses = Uses::new();
    for row in lines.take_while(|line| line.starts_with('|')).skip(2) {
        let cell = |index| row.split('|').nth(index).unwrap_or_default().trim();
        let others = match cell(3) {
            "all above" => uses.keys().cloned().collect(),
            list => list.split('`').skip(1).step_by(2).map(String::from).collect(),
        };
        uses.insert(cell(1).trim_matches('`').to_owned(), others);
    }
    uses
}

fn actual() -> Result<Uses> {
    let output = crate::cargo().args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    ensure!(output.status.success(), "cargo metadata failed");
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let short = |package: &Value| {
        let name = package["name"].as_str().filter(|name| name.starts_with("ttyward"))?;
        Some(name.strip_prefix("ttyward-").unwrap_or(name).to_owned())
    };
    let with_uses = |package: &Value| {
        let built_on = package["dependencies"].as_array()?.iter().filter(|it| it["kind"] != "dev");
        Some((short(package)?, built_on.filter_map(short).collect()))
    };
    Ok(metadata["packages"]
        .as_array()
        .context("no packages")?
        .iter()
        .filter_map(with_uses)
        .collect())
}

fn faults(allowed: &Uses, actual: &Uses) -> Vec<String> {
    let gone = allowed.keys().filter(|name| !actual.contains_key(*name));
    let mut faults: Vec<_> = gone.map(|name| format!("`{name}` is no crate")).collect();
    for (name, uses) in actual {
        match allowed.get(name) {
            None => faults.push(format!("`{name}` is not in the table")),
            Some(allowed) => faults.extend(
                uses.difference(allowed).map(|other| format!("`{name}` may not use `{other}`")),
            ),
        }
    }
    faults
}

#[test]
fn each_kind_of_fault_is_found() {
    let table = |rows: &str| documented(&format!("| crate | job | may use |\n|-|-|-|\n{rows}"));
    let allowed = table("| `a` | | |\n| `b` | | |\n| `c` | | all above |");
    assert!(faults(&allowed, &table("| `a` | | |\n| `b` | | |\n| `c` | | `a`, `b` |")).is_empty());
    assert_eq!(
        faults(&allowed, &table("| `a` | | `b` |\n| `b` | | |\n| `d` | | |")),
        ["`c` is no crate", "`a` may not use `b`", "`d` is not in the table"]
    );
}
