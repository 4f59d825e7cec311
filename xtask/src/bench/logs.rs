//! Whole processes on logs that others made, against `ansi2txt`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::inputs::{self, MIB};
use super::processes::median_usages;
use super::{Targets, stages};
use crate::memory::measure::usage_reading;
use crate::product::{self, Product, Profile, Sandbox};
use crate::report::print_table;

const LEN: usize = 32 * MIB;
/// Each input, and the least speed of `clean` over `ansi2txt` on it.
const MADE: [(&str, f64); 5] =
    [("build", 4.0), ("Travis form", 4.0), ("one row", 4.0), ("many rows", 4.0), ("links", 4.0)];
/// The same for folders of the data, with the extension of their logs.
const FOUND: [(&str, &str, f64); 4] = [
    ("failed-builds/logdx", "log", 12.0),
    ("failed-builds/cidiff", "log", 12.0),
    ("ci-logs", "bin", 4.0),
    ("tool-output", "bin", 4.0),
];
const COMMANDS: [&[&str]; 4] =
    [&["clean"], &["clean", "--brief"], &["run", "--", "cat"], &["run", "--brief", "--", "cat"]];

pub(super) fn run(product: &Product, data: Option<&Path>, targets: &mut Targets) -> Result<()> {
    let timer = product::build("xtask-speed", Profile::Release)?;
    let names = COMMANDS.map(|args| args.join(" "));
    let heads = ["over ansi2txt", "its MB/s"].map(String::from).into_iter().chain(names.clone());
    let (mut speeds, mut detours) = (vec![Vec::from_iter(heads)], Vec::new());
    let mut measure = |name: &str, bytes: Vec<u8>, least: f64| -> Result<()> {
        eprintln!("timing {name}");
        let files = Sandbox::new()?;
        let log = files.input(&bytes)?;
        let seconds = seconds(product, &log)?;
        let ratios = Vec::from_iter(seconds[2..].iter().map(|ours| seconds[0] / ours));
        targets.at_least(&format!("clean / ansi2txt, {name}"), ratios[0], least);
        // No run can be faster than its digest.
        let least = 2.0_f64.min(0.8 * seconds[0] / seconds[1]);
        for run in [2, 3] {
            targets.at_least(&format!("{} / ansi2txt, {name}", names[run]), ratios[run], least);
        }
        let first = [name.to_owned(), format!("{:.0}", LEN as f64 / 1e6 / seconds[0])];
        speeds.push(first.into_iter().chain(ratios.iter().map(|it| format!("{it:.2}"))).collect());

        let shares = stages::figures(Command::new(&timer).arg("--detours").arg(&log))?;
        let (reasons, shares): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
        if detours.is_empty() {
            detours.push([vec!["% off the fast path".to_owned()], reasons].concat());
        }
        let shares = shares.iter().map(|share| format!("{share:.1}"));
        detours.push([name.to_owned()].into_iter().chain(shares).collect());
        Ok(())
    };
    for (name, least) in MADE {
        measure(name, inputs::make(name, LEN)?, least)?;
    }
    for (name, extension, least) in FOUND {
        match data {
            Some(data) => measure(name, logs_in(&data.join(name), extension)?, least)?,
            None => println!("{name}: skipped, as --data was not given"),
        }
    }
    print_table(&speeds);
    print_table(&detours);
    Ok(())
}

/// The times of `ansi2txt`, of OpenSSL's digest, and of each command.
fn seconds(product: &Product, log: &Path) -> Result<Vec<f64>> {
    let path = log.to_str().context("the temporary folder's name is not UTF-8")?;
    let usages = median_usages(|| {
        let peer = |program: &str, args: &[&str]| {
            usage_reading(&Sandbox::new()?, Path::new(program), args, Some(log))
                .with_context(|| format!("cannot time {program}; ansi2txt is in colorized-logs"))
        };
        let ours = COMMANDS.iter().map(|args| {
            usage_reading(&Sandbox::new()?, product.path(), &[args, &[path][..]].concat(), None)
        });
        [peer("ansi2txt", &[]), peer("openssl", &["dgst", "-sha256"])]
            .into_iter()
            .chain(ours)
            .collect()
    })?;
    Ok(usages.iter().map(|usage| usage.seconds).collect())
}

fn logs_in(folder: &Path, extension: &str) -> Result<Vec<u8>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {folder:?}"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    let logs = paths.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    Ok(inputs::repeated(&logs.concat(), LEN))
}
