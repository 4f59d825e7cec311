//! Whole processes: throughput, the cost of a short command, and how both grow.

use std::fs::{self, File};
use std::path::Path;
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

pub(super) fn throughput(product: &Product, targets: &mut Targets) -> Result<()> {
    let files = Sandbox::new()?;
    let log = files.input(&inputs::make("build", 64 * MIB)?)?;
    let path = log.to_str().context("the temporary folder's name is not UTF-8")?;
    let commands: [(&str, &Path, &[&str]); 4] = [
        ("ansi2txt", Path::new("ansi2txt"), &[]),
        ("clean", product.path(), &["clean", path]),
        ("clean --redact", product.path(), &["clean", "--redact", path]),
        ("run -- cat", product.path(), &["run", "--", "cat", path]),
    ];
    let usages = median_usages(|| {
        let measure = |(name, program, args): &(&str, &Path, &[&str])| {
            let stdin = args.is_empty().then_some(log.as_path());
            usage_reading(&Sandbox::new()?, program, args, stdin)
                .with_context(|| format!("cannot time {name}; ansi2txt is in colorized-logs"))
        };
        commands.iter().map(measure).collect()
    })?;
    let speedup = |row: usize| usages[0].seconds / usages[row].seconds;
    let mut rows = vec![["64 MiB", "seconds", "speed", "peak MiB"].map(String::from).to_vec()];
    for (row, ((name, ..), usage)) in commands.iter().zip(&usages).enumerate() {
        let cells = [format!("{:.3}", usage.seconds), format!("{:.1}x", speedup(row)), peak(usage)];
        rows.push([name.to_string()].into_iter().chain(cells).collect());
    }
    print_table(&rows);
    targets.at_least("clean / ansi2txt, speed", speedup(1), 6.0);
    targets.at_least("run -- cat / ansi2txt, speed", speedup(3), 2.0);
    Ok(())
}

pub(super) fn start_up(product: &Product, targets: &mut Targets) -> Result<()> {
    let (few, many) = (Sandbox::new()?, Sandbox::new()?);
    let ttyward =
        |sandbox: &Sandbox, args: &[&str]| milliseconds(sandbox.command(product.path()).args(args));
    let (run, show) = (["run", "--", "echo", "hi"], ["show", "last"]);
    eprintln!("storing {STORED_RUNS} runs");
    for index in 0..STORED_RUNS {
        ttyward(&many, &["run", "--", "echo", &index.to_string()])?;
    }
    let [baseline, ours] = medians(SHORT_ROUNDS, |_| {
        Ok([milliseconds(few.command("timeout").args(["9", "echo", "hi"]))?, ttyward(&few, &run)?])
    })?;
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
    targets.at_most("run -- echo hi / timeout 9 echo hi, time", ours / baseline, 8.0);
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
fn median_usages(mut round: impl FnMut() -> Result<Vec<Usage>>) -> Result<Vec<Usage>> {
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
