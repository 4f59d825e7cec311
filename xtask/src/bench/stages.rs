//! Our stages against the peers in one process, which is `xtask/speed`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Targets;
use super::inputs::{self, COLOURED, MIB};
use crate::product::{self, Product, Profile, Sandbox};
use crate::report::print_table;

const PEERS: [&str; 5] =
    ["fast-strip-ansi", "distill-strip-ansi", "anstream", "strip-ansi-escapes", "vte"];

pub(super) fn run(_: &Product, targets: &mut Targets) -> Result<()> {
    let timer = product::build("xtask-speed", Profile::Release)?;
    let mut columns = Vec::new();
    for input in inputs::ALL {
        eprintln!("timing {input}");
        columns.push(speeds(&timer, input)?);
    }
    let mut rows = vec![["MB/s"].into_iter().chain(inputs::ALL).map(String::from).collect()];
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let speeds = columns.iter().map(|column| format!("{:.0}", column[row].1));
        rows.push([name.clone()].into_iter().chain(speeds).collect());
    }
    print_table(&rows);

    let columns: Vec<BTreeMap<_, _>> = columns.into_iter().map(BTreeMap::from_iter).collect();
    let on = |input: &str| &columns[inputs::ALL.iter().position(|it| *it == input).unwrap_or(0)];
    let lead = |input| {
        on(input)["readable"] / PEERS.map(|peer| on(input)[peer]).into_iter().fold(0.0, f64::max)
    };
    for input in COLOURED.into_iter().chain(["shuffled"]) {
        targets.at_least(&format!("readable / fastest peer, {input}"), lead(input), 1.0);
    }
    let mean = COLOURED.map(lead).iter().product::<f64>().powf(1.0 / COLOURED.len() as f64);
    targets.at_least("readable / fastest peer, geometric mean", mean, 2.0);
    for (ours, theirs, inputs, least) in [
        ("readable", "memcpy", &["plain"][..], 0.8),
        ("color", "readable", &["build"], 0.4),
        ("strict", "anstream", &inputs::ALL, 1.0),
        ("screen", "alacritty_terminal", &inputs::ALL, 0.6),
        ("redaction", "anstream-on-text", &["build"], 2.0),
        ("scan", "anstream-on-text", &["build"], 2.0),
    ] {
        for input in inputs {
            let ratio = on(input)[ours] / on(input)[theirs];
            targets.at_least(&format!("{ours} / {theirs}, {input}"), ratio, least);
        }
    }
    let scan = on("multilingual")["scan"] / on("build")["scan"];
    targets.at_least("scan, multilingual / build", scan, 0.5);
    Ok(())
}

fn speeds(timer: &Path, input: &str) -> Result<Vec<(String, f64)>> {
    let sandbox = Sandbox::new()?;
    figures(Command::new(timer).arg(sandbox.input(&inputs::make(input, 32 * MIB)?)?))
}

/// Each line that `command` prints, as a name and a number.
pub(super) fn figures(command: &mut Command) -> Result<Vec<(String, f64)>> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let row = |line: &str| {
        let (name, speed) = line.rsplit_once(' ').context("a line has no speed")?;
        Ok((name.to_owned(), speed.parse()?))
    };
    String::from_utf8(output.stdout)?.lines().map(row).collect()
}
