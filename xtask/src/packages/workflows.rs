//! Checks the GitHub Action, the pre-commit hook, the release workflow and the `binstall` metadata.
//! The tests are in `xtask/packages/`. They are Python, as pre-commit is.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::product::{Product, Sandbox};
use crate::succeed;

/// These ship with the repository, so nothing is written to `out`. A tarball there is checked.
pub(crate) fn check(product: &Product, out: &Path) -> Result<()> {
    let tests = crate::root().join("xtask/packages");
    let tools = super::python::install_tools()?;

    let mut mypy = Command::new(tools.join("mypy"));
    mypy.args(["--strict", ".", "--cache-dir"]).arg(tools.with_file_name("mypy-cache"));
    succeed(mypy.current_dir(&tests))?;

    let sandbox = Sandbox::new()?;
    let mut python = sandbox.command(tools.join("python"));
    python.args(["-B", "-m", "unittest", "discover", "--verbose", "--start-directory"]).arg(&tests);
    succeed(python.env("TTYWARD_BINARY", product.path()).env("TTYWARD_PACKAGES", out))
}
