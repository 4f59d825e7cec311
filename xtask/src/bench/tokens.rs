//! How many bytes a model gets from each recording.

use std::fs;

use anyhow::{Context, Result};

use super::{Targets, inputs};
use crate::product::{Output, Product, Sandbox};
use crate::report::print_table;

pub(super) fn run(product: &Product, _: &mut Targets) -> Result<()> {
    let mut paths: Vec<_> =
        fs::read_dir(inputs::recordings())?.map(|file| Ok(file?.path())).collect::<Result<_>>()?;
    paths.sort();
    let heading = ["bytes", "raw", "stripped", "clean", "clean --view screen", "run"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    let mut totals = [0; 5];
    for path in paths {
        let (sandbox, raw) = (Sandbox::new()?, fs::read(&path)?);
        let ours = |args: &[&str]| -> Result<usize> {
            Ok(Output::of(sandbox.command(product.path()).args(args).arg(&path))?.stdout.len())
        };
        let sizes = [
            raw.len(),
            inputs::sequences()?.replace_all(&raw, b"").len(),
            ours(&["clean"])?,
            ours(&["clean", "--view", "screen"])?,
            ours(&["run", "--", "cat"])?,
        ];
        totals.iter_mut().zip(sizes).for_each(|(total, size)| *total += size);
        let name = path.file_stem().context("a recording has no name")?.to_string_lossy();
        rows.push(row(&name, sizes));
    }
    rows.push(row("all", totals));
    print_table(&rows);
    Ok(())
}

pub(super) fn row(name: &str, sizes: [usize; 5]) -> Vec<String> {
    [name.to_owned()].into_iter().chain(sizes.map(|size| size.to_string())).collect()
}
