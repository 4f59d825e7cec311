//! Checks the forms in which the binary ships to other ecosystems. They are in `crates/cli/packages/`.

mod npm;
mod python;
mod workflows;

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

pub(crate) use self::python::install_from_git as pip_install_from_git;
use crate::product::Product;
use crate::report::{Tally, print_table};

/// Builds a package around the binary into the folder, installs it outside the checkout, lints it
/// and tests it.
type Check = fn(&Product, &Path) -> Result<()>;

pub(crate) const PACKAGES: &[(&str, Check)] =
    &[("python", python::check), ("npm", npm::check), ("workflows", workflows::check)];

pub(crate) fn run(product: &Product, only: Option<&str>) -> Result<bool> {
    let names = Vec::from_iter(PACKAGES.iter().map(|(name, _)| *name));
    if let Some(only) = only {
        ensure!(names.contains(&only), "{only:?} is not one of {}", names.join(", "));
    }
    let out = crate::root().join("target/packages");
    fs::create_dir_all(&out)?;

    let mut rows = vec![vec!["package".into(), "result".into(), "seconds".into()]];
    let mut tally = Tally::default();
    for (name, check) in PACKAGES.iter().filter(|(name, _)| only.is_none_or(|only| only == *name)) {
        println!("\n== {name}");
        let started = Instant::now();
        let result = tally.record(name, check(product, &out));
        rows.push(vec![name.to_string(), result, started.elapsed().as_secs().to_string()]);
    }
    print_table(&rows);
    Ok(tally.finish())
}
