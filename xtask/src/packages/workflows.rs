//! Checks the GitHub Action, the pre-commit hook, the release workflow and the `binstall` metadata.
//! The tests are in `xtask/packages/`. They are Python, as pre-commit is.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::product::{Product, Sandbox};
use crate::succeed;

/// These ship with the repository, so nothing is written to `out`. A tarball there is checked.
pub(crate) fn check(product: &Product, out: &Path) -> Result<()> {
    let tests = crate::root().join("xtask/packages");
    let venv = install_tools(&tests.join("requirements.txt"))?;

    let mut mypy = Command::new(venv.join("bin/mypy"));
    mypy.args(["--strict", ".", "--cache-dir"]).arg(venv.join("mypy-cache"));
    succeed(mypy.current_dir(&tests))?;

    let sandbox = Sandbox::new()?;
    let mut python = sandbox.command(venv.join("bin/python"));
    python.args(["-B", "-m", "unittest", "discover", "--verbose", "--start-directory"]).arg(&tests);
    succeed(python.env("TTYWARD_BINARY", product.path()).env("TTYWARD_PACKAGES", out))
}

/// Gives a virtual environment with the pinned packages.
fn install_tools(pins: &Path) -> Result<PathBuf> {
    let venv = crate::root().join("target/workflows");
    // A virtual environment holds its own path, so one that has moved is stale too.
    let wanted = format!("{}\n{}", venv.display(), fs::read_to_string(pins)?);
    let stamp = venv.join("installed");
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        println!("installing pre-commit and the tests' parsers");
        succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&venv))?;
        let install = ["install", "--quiet", "--no-deps", "--requirement"];
        succeed(Command::new(venv.join("bin/pip")).args(install).arg(pins))?;
        fs::write(stamp, wanted)?;
    }
    Ok(venv)
}
