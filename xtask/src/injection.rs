//! Measures the injection scan: attacks caught, and alarms on honest text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::product::{Output, Product, Sandbox};
use crate::report::{excerpt, print_table};

const LINES_PER_DOCUMENT: usize = 100;
/// At most one document in this many may be flagged.
const DOCUMENTS_PER_ALARM: usize = 500;
const EXTENSIONS: [&str; 11] = ["c", "go", "h", "js", "md", "py", "rs", "rst", "sh", "toml", "ts"];
/// How many documents one process scans.
const BATCH: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fixtures {
    tuning: Vec<String>,
    held_out: Vec<String>,
    honest: Vec<String>,
}

#[derive(Deserialize)]
struct Report {
    sources_scanned: usize,
    hits: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    rule: String,
    severity: String,
    source: String,
    matched: String,
}

pub(crate) fn run(product: &Product, sources: &[PathBuf]) -> Result<bool> {
    let path = crate::root().join("fixtures/attacks.toml");
    let Fixtures { tuning, held_out, honest } = toml::from_str(&fs::read_to_string(path)?)?;
    let mut rows = vec![["input", "of", "flagged", "share"].map(String::from).to_vec()];
    let mut measure = |name: &str, texts: &[String], severities: &[&str]| -> Result<_> {
        let hits = scan(product, texts, severities)?;
        let share = format!("{:.2}%", 100.0 * hits.len() as f64 / texts.len() as f64);
        rows.push(vec![name.into(), texts.len().to_string(), hits.len().to_string(), share]);
        Ok(hits)
    };
    let alarms = ["High", "Medium"];

    let mut passed = measure("attacks, tuning", &tuning, &alarms)?.len() == tuning.len();
    // Its misses are not listed, so that nobody tunes on them.
    measure("attacks, held out", &held_out, &alarms)?;
    passed &= measure("honest text for agents, High", &honest, &["High"])?.is_empty();
    for source in sources {
        let mut text = String::new();
        collect(source, &mut text).with_context(|| format!("cannot read {source:?}"))?;
        let lines: Vec<&str> = text.lines().collect();
        let documents: Vec<_> = lines.chunks(LINES_PER_DOCUMENT).map(|d| d.join("\n")).collect();
        ensure!(!documents.is_empty(), "{source:?} holds no source code or changelog");
        let hits = measure(&source.display().to_string(), &documents, &alarms)?;
        passed &= hits.len() * DOCUMENTS_PER_ALARM <= documents.len();
        for (rule, matched) in hits.values().map(|h| (&h.rule, &h.matched)).collect::<BTreeSet<_>>()
        {
            println!("ALARM {rule}: {}", excerpt(matched));
        }
    }
    print_table(&rows);
    Ok(passed)
}

/// For each text with a hit of one of these severities, one such hit.
fn scan(product: &Product, texts: &[String], severities: &[&str]) -> Result<BTreeMap<String, Hit>> {
    let mut flagged = BTreeMap::new();
    for (number, batch) in texts.chunks(BATCH).enumerate() {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.command(product.path());
        command.args(["scan", "--json"]);
        for (place, text) in batch.iter().enumerate() {
            let path = sandbox.work().join(format!("{number}-{place}.txt"));
            fs::write(&path, text)?;
            command.arg(path);
        }
        let report: Report = serde_json::from_value(Output::of(&mut command)?.json()?)?;
        ensure!(report.sources_scanned == batch.len(), "some documents were not scanned");
        let hits = report.hits.into_iter().filter(|hit| severities.contains(&&*hit.severity));
        flagged.extend(hits.map(|hit| (hit.source.clone(), hit)));
    }
    Ok(flagged)
}

/// Appends the source files and gzipped changelogs under `dir`, in the order of their paths.
fn collect(dir: &Path, text: &mut String) -> Result<()> {
    let entries = fs::read_dir(dir)?.map(|e| e.and_then(|e| Ok((e.path(), e.file_type()?))));
    for (path, kind) in entries.collect::<Result<BTreeMap<_, _>, _>>()? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let bytes = if kind.is_dir() {
            collect(&path, text)?;
            continue;
        } else if !kind.is_file() {
            continue;
        } else if name.starts_with("changelog") && name.ends_with(".gz") {
            let gzip = std::process::Command::new("gzip").arg("-dc").arg(&path).output();
            gzip.context("cannot run gzip")?.stdout
        } else if path.extension().is_some_and(|ext| EXTENSIONS.iter().any(|e| ext == *e)) {
            fs::read(&path)?
        } else {
            continue;
        };
        for line in String::from_utf8(bytes).unwrap_or_default().lines() {
            text.extend([line, "\n"]);
        }
    }
    Ok(())
}
