//! The checks that CI runs after the tests.

use anyhow::{Context, Result};

use crate::product::Product;
use crate::{api, browser, clients, conformance, guard, interop, layers, packages, terminals};

/// Runs every step even after a failure, so that one run shows all that is wrong.
pub(crate) fn run(product: &Product) -> Result<bool> {
    let mut failed = Vec::new();
    let mut step = |name: &'static str, check: &dyn Fn() -> Result<bool>| {
        println!("\n== {name}");
        if !check().inspect_err(|error| eprintln!("xtask: {error:#}")).unwrap_or(false) {
            failed.push(name);
        }
    };

    step("fmt", &|| cargo("fmt --all --check"));
    step("clippy", &|| cargo("clippy --workspace --all-targets --all-features -- -D warnings"));
    step("features", &|| cargo("clippy --package ttyward --no-default-features -- -D warnings"));
    step("core", &|| cargo("clippy --package ttyward-core -- -D warnings"));
    step("rustdoc", &|| cargo("doc --workspace --no-deps --all-features"));
    step("layers", &layers::run);
    step("api", &|| api::run(product, false));
    step("browser", &|| browser::run(product, None));
    step("interop", &|| interop::run(product, None));
    step("packages", &|| packages::run(product, None));
    step("clients", &|| clients::run(product, &clients::IN_CI));
    step("terminals", &|| terminals::run(product, 0..terminals::QUICK_ROUND));
    let data = crate::root().join("../shared/data");
    step("guard", &|| guard::run(product, Some(&*data).filter(|data| data.is_dir())));
    if data.is_dir() {
        step("conformance", &|| conformance::run(product, &data));
    } else {
        println!("\n== conformance: skipped, as there is no ../shared/data");
    }
    // Advisories are left out because they need a network.
    step("deny", &|| cargo("deny check bans licenses sources"));

    if failed.is_empty() {
        println!("\nci: every step passed");
    } else {
        println!("\nci: failed: {}", failed.join(", "));
    }
    Ok(failed.is_empty())
}

fn cargo(arguments: &str) -> Result<bool> {
    let status = crate::cargo()
        .args(arguments.split(' '))
        .env("RUSTDOCFLAGS", "-D warnings")
        .status()
        .context("cannot start cargo")?;
    Ok(status.success())
}
