//! A merge of many stores' bundles.

use std::fs;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};

use crate::memory::measure::usage_reading;
use crate::product::{Output, Product, Sandbox};
use crate::report::print_table;

const STORES: usize = 100;
const RUNS: usize = 1_000;
const RECORDINGS: [&str; 5] = ["cargo-test", "git-clone", "jest", "pip", "npm"];

pub(super) fn run(product: &Product) -> Result<()> {
    let (bundle, hub) = (bundle_of_one_store(product)?, Sandbox::new()?);
    let (format, records) = bundle.split_at("ttyward.bundle/1\n".len());
    let records = String::from_utf8(zstd::decode_all(records)?)?;
    // Other stores are that one with other ids, which saves making 99,000 more runs.
    let id_start = Regex::new(r#"("run_id":")[0-9a-f]{2}"#)?;
    for store in 0..STORES {
        let records =
            id_start.replace_all(&records, |id: &Captures| format!("{}{store:02x}", &id[1]));
        let bundle = [format, &zstd::encode_all(records.as_bytes(), 1)?].concat();
        fs::write(hub.work().join(format!("{store}.ttyward")), bundle)?;
    }

    let mut rows = vec![["", "seconds", "peak MiB"].map(String::from).to_vec()];
    for (name, command) in [
        ("the merge", "store merge ."),
        ("the same again", "store merge ."),
        ("show last", "show last"),
        ("stats", "stats"),
        ("scan", "scan"),
        ("report --since 1d", "report --since 1d --output report.html"),
    ] {
        eprintln!("timing {name}");
        let usage = usage_reading(&hub, product.path(), &Vec::from_iter(command.split(' ')), None)?;
        let peak = usage.peak_bytes >> 20;
        rows.push(vec![name.into(), format!("{:.2}", usage.seconds), peak.to_string()]);
    }
    let stats = Output::of(hub.command(product.path()).args(["stats", "--json"]))?.json()?;
    ensure!(stats["total"]["runs"] == STORES * RUNS, "the store has {}", stats["total"]);
    println!("{STORES} bundles of {RUNS} runs, each of {} kB", bundle.len() / 1000);
    print_table(&rows);
    Ok(())
}

fn bundle_of_one_store(product: &Product) -> Result<Vec<u8>> {
    let sandbox = Sandbox::new()?;
    for name in RECORDINGS.iter().cycle().take(RUNS) {
        let recording = crate::root().join(format!("fixtures/recordings/{name}.bin"));
        let run = Output::of(sandbox.command(product.path()).args(["run", "cat"]).arg(recording))?;
        ensure!(run.code == 0, "{}", run.summary());
    }
    let bundle = ["store", "bundle", "--source", "sandbox", "--output", "-"];
    let bundle = Output::of(sandbox.command(product.path()).args(bundle))?;
    (bundle.code == 0).then_some(bundle.stdout).context("no bundle was written")
}
