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
    Ok(())
}

fn run(example: &mut Command) -> Result<()> {
    let output = Output::of(example.args(["sh", "-c", SCRIPT]))?;
    ensure!(output.code == 0, "{}", output.summary());
    let text = str::from_utf8(&output.stdout)?;
    has(text, "exit: 3\nfindings: concealed_text\ngreen 語\n")?;
    lacks(text, "MARKER")
}
