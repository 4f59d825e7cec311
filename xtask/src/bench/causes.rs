//! Whether the first answer holds the cause of a failure, and what it costs.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::Targets;
use crate::product::{Output, Product, Sandbox};
use crate::report::{files_in, print_table};

const SMALL: usize = 8 << 10;
const DEFAULT: usize = 24 << 10;
/// In the order of their names, each third log was kept out of tuning.
const HELD_OUT: usize = 3;

/// A text keeps a signal if it holds every string of one of the signal's alternatives.
#[derive(Deserialize)]
struct Labels {
    signals: Vec<Vec<Vec<String>>>,
}

#[derive(Deserialize)]
struct Recording {
    exit_code: i32,
    /// The numbers of the lines that a reader needs.
    #[serde(default)]
    stdout: Vec<usize>,
    #[serde(default)]
    stderr: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Reader {
    Tail(usize),
    Brief,
    Default,
    Against,
}

pub(super) fn run(product: &Product, data: &Path, targets: &mut Targets) -> Result<()> {
    let data = data.canonicalize().with_context(|| format!("cannot find {data:?}"))?;
    let mut rows =
        vec![["set", "causes kept by", "all", "tuned on", "held out"].map(String::from).to_vec()];
    for set in ["logdx", "cidiff"] {
        let labels = files_in(&data.join("failed-builds").join(set), "json")?;
        ensure!(labels.len() >= HELD_OUT, "{set} has only {} logs", labels.len());
        for (name, reader, target) in [
            ("the last 8 KiB", Reader::Tail(SMALL), None),
            ("8 KiB, --brief", Reader::Brief, Some(0.90)),
            ("8 KiB, --brief --against", Reader::Against, Some(0.95)),
            ("the last 24 KiB", Reader::Tail(DEFAULT), None),
            ("24 KiB, by default", Reader::Default, Some(0.95)),
        ] {
            if matches!(reader, Reader::Against) && !labels[0].with_extension("pass.log").exists() {
                continue;
            }
            let scores = labels.iter().map(|labels| score(product, labels, reader));
            let scores = scores.collect::<Result<Vec<_>>>()?;
            let mean = |has: fn(bool) -> bool| {
                let numbered = scores.iter().zip(1..).filter(|(_, n)| has(n % HELD_OUT == 0));
                let part = Vec::from_iter(numbered.map(|(score, _)| score));
                part.iter().copied().sum::<f64>() / part.len() as f64
            };
            let means = [mean(|_| true), mean(|is_held| !is_held), mean(|is_held| is_held)];
            let cells = means.map(|mean| format!("{mean:.2}"));
            rows.push([set, name].map(String::from).into_iter().chain(cells).collect());
            if let Some(target) = target {
                targets.at_least(&format!("{set}: {name}"), means[0], target);
            }
        }
    }
    print_table(&rows);
    println!();
    tool_output(product, &data.join("tool-output"), targets)
}

/// The share of a log's signals that `reader` gets.
fn score(product: &Product, labels: &Path, reader: Reader) -> Result<f64> {
    let Labels { signals } = serde_json::from_slice(&fs::read(labels)?)?;
    let (log, sandbox) = (labels.with_extension("log"), Sandbox::new()?);
    let run = |flags: &[&str], log: &Path, code: &str| {
        let mut command = sandbox.command(product.path());
        // The command is the same for both logs, as `--against last` needs.
        command.arg("run").args(flags).args(["-c", r#"cat "$LOG"; exit $CODE"#]);
        Ok::<_, anyhow::Error>(Output::of(command.env("LOG", log).env("CODE", code))?.stdout)
    };
    let brief = ["--brief", "--budget=8KiB"];
    let given = match reader {
        Reader::Tail(len) => {
            let bytes = Output::of(sandbox.command(product.path()).arg("clean").arg(&log))?.stdout;
            bytes[bytes.len().saturating_sub(len)..].to_vec()
        }
        Reader::Brief => run(&brief, &log, "1")?,
        Reader::Default => run(&[], &log, "1")?,
        Reader::Against => {
            run(&[], &labels.with_extension("pass.log"), "0")?;
            run(&[&brief[..], &["--against=last"]].concat(), &log, "1")?
        }
    };
    let squeezed = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let given = squeezed(&String::from_utf8_lossy(&given));
    let holds = |strings: &Vec<String>| strings.iter().all(|it| given.contains(&squeezed(it)));
    let kept = signals.iter().filter(|alternatives| alternatives.iter().any(holds)).count();
    Ok(kept as f64 / signals.len() as f64)
}

fn tool_output(product: &Product, folder: &Path, targets: &mut Targets) -> Result<()> {
    let index: BTreeMap<String, Recording> =
        serde_json::from_slice(&fs::read(folder.join("index.json"))?)?;
    let heading = ["bytes", "printed", "by default", "--brief", "needed lines", "kept"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    let mut totals = [0; 5];
    for (name, recording) in &index {
        let sandbox = Sandbox::new()?;
        let replay = r#"cat "$0.stdout.bin" 2>&-; cat "$0.stderr.bin" >&2 2>&-; exit $1"#;
        let run = |flags: &[&str]| {
            let mut command = sandbox.command(product.path());
            command.arg("run").args(flags).args(["--", "sh", "-c", replay]);
            Output::of(command.arg(folder.join(name)).arg(recording.exit_code.to_string()))
        };
        let whole = run(&["--json", "--budget=none"])?.json()?;
        let brief = String::from_utf8(run(&["--brief"])?.stdout)?;
        let given = HashSet::<&str>::from_iter(brief.lines());
        let mut needed = Vec::new();
        let mut printed = 0;
        for (stream, numbers) in [("stdout", &recording.stdout), ("stderr", &recording.stderr)] {
            let lines = Vec::from_iter(whole[stream]["text"].as_str().unwrap_or("").lines());
            for number in numbers {
                needed.push(*lines.get(number - 1).with_context(|| format!("{name} is short"))?);
            }
            printed += whole[stream].get("observed_bytes").and_then(Value::as_u64).unwrap_or(0);
        }
        let kept = needed.iter().filter(|line| given.contains(*line)).count();
        let sizes = [printed as usize, run(&[])?.stdout.len(), brief.len(), needed.len(), kept];
        for (total, size) in totals.iter_mut().zip(sizes) {
            *total += size;
        }
        rows.push(super::tokens::row(name, sizes));
    }
    rows.push(super::tokens::row("all", totals));
    print_table(&rows);
    let [_, _, brief, needed, kept] = totals.map(|total| total as f64);
    targets.at_most("tool-output: kB given", brief / 1000.0, 43.0);
    targets.at_least("tool-output: needed lines kept", kept / needed, 0.98);
    Ok(())
}
