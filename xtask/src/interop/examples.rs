//! Runs the programs in `docs/examples`.

use std::env;
use std::os::unix::fs::symlink;
use std::process::Command;

use anyhow::{Result, ensure};

use super::tools::Tools;
use super::{Record, has, lacks};
use crate::product::{Output, Product, Sandbox};

const SCRIPT: &str = r"printf '\033[32mgreen\033[0m 語\n\033[8mMARKER\033[0m\n'; exit 3";

pub(super) fn check(product: &Product, tools: &Tools, record: Record) -> Result<()> {
    // The examples find ttyward by name, which a binary under test may not have.
    let sandbox = Sandbox::new()?;
    symlink(product.path(), sandbox.work().join("ttyward"))?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([sandbox.work()].into_iter().chain(env::split_paths(&inherited)))?;
    for (name, program, example) in
        [("python", tools.python(), "src/run.py"), ("node", "node".into(), "out/run.mjs")]
    {
        record(name, run(sandbox.command(program).env("PATH", &path).arg(tools.path(example))));
    }
    match env::var_os("DETECTOR_PYTHON") {
        Some(python) => record("detector", detector(product, tools, &python)),
        None => println!(
            "examples/detector: skipped, as DETECTOR_PYTHON names no Python with transformers"
        ),
    }
    Ok(())
}

/// The model judges sentiment, which shows that real scores come through, and nothing about recall.
fn detector(product: &Product, tools: &Tools, python: &std::ffi::OsStr) -> Result<()> {
    const MODEL: &str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english";
    let folder = tempfile::tempdir()?;
    let command = serde_json::json!([
        python.to_string_lossy(),
        tools.path("src/detector.py"),
        MODEL,
        "NEGATIVE"
    ]);
    let config = format!("[scan]\ndetector = {command}\ndetector_timeout = '5m'\n");
    for (name, text) in
        [("config", &*config), ("bad", "This is awful."), ("good", "This is lovely.")]
    {
        std::fs::write(folder.path().join(name), text)?;
    }
    // It keeps our environment, which says where the hub is.
    let mut scan = Command::new(product.path());
    scan.args("--config config scan bad good --json".split(' ')).current_dir(folder.path());
    let report: serde_json::Value = serde_json::from_slice(&scan.output()?.stdout)?;
    let hits = report["hits"].as_array().map_or(0, Vec::len);
    ensure!(hits == 1 && report["hits"][0]["source"] == "bad", "it gave {report}");
    Ok(())
}

fn run(example: &mut Command) -> Result<()> {
    let output = Output::of(example.args(["sh", "-c", SCRIPT]))?;
    ensure!(output.code == 0, "{}", output.summary());
    let text = str::from_utf8(&output.stdout)?;
    has(text, "exit: 3\nfindings: concealed_text\ngreen 語\n")?;
    lacks(text, "MARKER")
}
