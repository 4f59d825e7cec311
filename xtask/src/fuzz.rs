//! Runs the targets in `xtask/fuzz` with cargo-fuzz, seeded from the fixtures.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::report::{Tally, print_table};

/// The longest input. It passes a string's payload limit and the fast path's window.
const MAX_LEN: usize = 6000;
const SEED_LEN: usize = 400;

pub(crate) fn run(filter: Option<&str>, seconds: u64) -> Result<bool> {
    let mut targets = names(&crate::root().join("xtask/fuzz/src/bin"))?;
    targets.retain(|target| filter.is_none_or(|filter| target.contains(filter)));
    let (mut rows, mut tally) = (vec![vec!["target".into(), "result".into()]], Tally::default());
    for target in targets {
        let result = tally.record(&target, fuzz(&target, seconds));
        rows.push(vec![target, result]);
    }
    print_table(&rows);
    Ok(tally.finish())
}

fn fuzz(target: &str, seconds: u64) -> Result<()> {
    let folder = crate::root().join("target/fuzz").join(target);
    let corpus = folder.join("corpus");
    fs::create_dir_all(&corpus)?;
    for (index, seed) in seeds()?.iter().enumerate() {
        // The first two bytes choose the options and the chunking.
        let choices = (index as u16).wrapping_mul(0x9e37).to_le_bytes();
        fs::write(corpus.join(format!("seed-{index}")), [&choices[..], seed].concat())?;
    }
    // What is fuzzed has no unsafe code, and with no sanitizer a stable compiler will do.
    let status = crate::cargo()
        .args(["fuzz", "run", "--fuzz-dir=xtask/fuzz", "--sanitizer=none", "--codegen-units=16"])
        .env("CARGO_PROFILE_RELEASE_LTO", "false")
        .arg(target)
        .arg(&corpus)
        .args(["--", "-timeout=10", "-verbosity=0", "-print_final_stats=1"])
        .args([format!("-max_total_time={seconds}"), format!("-max_len={MAX_LEN}")])
        .arg(format!("-artifact_prefix={}/", folder.display()))
        .status()
        .context("cannot start cargo")?;
    ensure!(status.success(), "see {folder:?}, or install the tool: cargo install cargo-fuzz");
    Ok(())
}

/// The fixed inputs of the acceptance cases, the start of each recording, and the samples.
fn seeds() -> Result<Vec<Vec<u8>>> {
    let mut seeds = crate::acceptance::fixed_inputs()?;
    for seed in &mut seeds {
        seed.truncate(SEED_LEN);
    }
    for file in fs::read_dir(crate::root().join("fixtures/samples"))? {
        seeds.push(fs::read(file?.path())?);
    }
    seeds.extend(crate::secrets::sample_texts().map(String::into_bytes));
    Ok(seeds)
}

fn names(folder: &Path) -> Result<Vec<String>> {
    let stem = |path: &Path| Some(path.file_stem()?.to_str()?.to_owned());
    let mut names: Vec<_> =
        fs::read_dir(folder)?.filter_map(|file| stem(&file.ok()?.path())).collect();
    names.sort();
    Ok(names)
}
