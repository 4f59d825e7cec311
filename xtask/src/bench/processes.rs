//! Whole processes: the cost of a short command, and how time and memory grow.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::Targets;
use super::inputs::{self, MIB};
use crate::memory::measure::{Usage, usage_reading};
use crate::overhead::medians;
use crate::product::{Product, Sandbox};
use crate::report::print_table;

const ROUNDS: usize = 5;
const SHORT_ROUNDS: usize = 300;
const STORED_RUNS: usize = 10_000;
/// How far two measurements of the same thing may differ.
const NOISE: f64 = 1.1;

pub(super) fn start_up(product: &Product, targets: &mut Targets) -> Result<()> {
    let (few, many) = (Sandbox::new()?, Sandbox::new()?);
    let ttyward =
        |sandbox: &Sandbox, args: &[&str]| milliseconds(sandbox.command(product.path()).args(args));
    let (run, show) = (["run", "--", "echo", "hi"], ["show", "last"]);
    eprintln!("storing {STORED_RUNS} runs");
    for index in 0..STORED_RUNS {
        ttyward(&many, &["run", "--", "echo", &index.to_string()])?;
    }
    let against_timeout = |args: &[&str]| {
        medians(SHORT_ROUNDS, |_| {
            let baseline = milliseconds(few.command("timeout").args(["9", "echo", "hi"]))?;
            Ok([baseline, ttyward(&few, args)?])
        })
    };
    let [baseline, ours] = against_timeout(&run)?;
    let brief = against_timeout(&["run", "--brief", "--", "echo", "hi"])?;
    let both = |args: &[&str]| {
        medians(SHORT_ROUNDS, |_| Ok([ttyward(&few, args)?, ttyward(&many, args)?]))
    };
    let [runs, shows] = [both(&run)?, both(&show)?];
    let row = |name: &str, times: &[f64]| {
        [name.to_owned()].into_iter().chain(times.iter().map(|time| format!("{time:.2}"))).collect()
    };
    print_table(&[
        vec!["ms".into(), "few runs stored".into(), STORED_RUNS.to_string()],
        row("timeout 9 echo hi", &[baseline]),
        row("run -- echo hi", &runs),
        row("show last", &shows),
    ]);
    targets.at_most("run -- echo hi / timeout 9 echo hi, time", ours / baseline, 3.0);
    targets.at_most("the same with --brief", brief[1] / brief[0], 3.0);
    targets.at_most("run with many stored / with few, time", runs[1] / runs[0], NOISE);
    targets.at_most("show with many stored / with few, time", shows[1] / shows[0], NOISE);
    Ok(())
}

/// Both sizes are past what a run retains, up to which its memory does grow.
pub(super) fn scaling(product: &Product, targets: &mut Targets) -> Result<()> {
    let files = Sandbox::new()?;
    let log = inputs::make("build", 640 * MIB)?;
    let paths = ["small", "large"].map(|name| files.work().join(name));
    fs::write(&paths[0], &log[..log.len() / 10])?;
    fs::write(&paths[1], &log)?;
    drop(log);
    // Otherwise the kernel writes them back while a command is being timed.
    paths.iter().try_for_each(|path| File::open(path)?.sync_all())?;
    let mut rows =
        vec![["", "64 MiB: s", "peak MiB", "640 MiB: s", "peak MiB"].map(String::from).into()];
    for command in [&["clean"][..], &["run", "--", "cat"]] {
        let usages = median_usages(|| {
            let measure = |path: &std::path::PathBuf| {
                let path = path.to_str().context("the temporary folder's name is not UTF-8")?;
                usage_reading(&Sandbox::new()?, product.path(), &[command, &[path]].concat(), None)
            };
            paths.iter().map(measure).collect()
        })?;
        let (name, small, large) = (command[0], &usages[0], &usages[1]);
        let cells = usages.iter().flat_map(|usage| [format!("{:.3}", usage.seconds), peak(usage)]);
        rows.push([name.to_owned()].into_iter().chain(cells).collect());
        targets.at_most(
            &format!("{name}, ten times the input, time"),
            large.seconds / small.seconds,
            11.0,
        );
        let growth = large.peak_bytes as f64 / small.peak_bytes as f64;
        targets.at_most(&format!("{name}, ten times the input, memory"), growth, NOISE);
    }
    print_table(&rows);
    Ok(())
}

/// For each command of a round, the usage with its median time.
pub(super) fn median_usages(mut round: impl FnMut() -> Result<Vec<Usage>>) -> Result<Vec<Usage>> {
    let rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    let median = |command: usize| {
        let mut usages: Vec<_> = rounds.iter().map(|round| round[command]).collect();
        usages.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        usages[ROUNDS / 2]
    };
    Ok((0..rounds[0].len()).map(median).collect())
}

fn peak(usage: &Usage) -> String {
    format!("{:.1}", usage.peak_bytes as f64 / MIB as f64)
}

fn milliseconds(command: &mut Command) -> Result<f64> {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).status()?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}
