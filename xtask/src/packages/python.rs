//! Builds the wheel, installs it outside the checkout, and lints and tests the Python.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::product::{Output, Product, Sandbox};
use crate::report::files_in;
use crate::succeed;

const PACKAGE: &str = "crates/cli/packages/python";
const VERSION: &str = env!("CARGO_PKG_VERSION");

const FIRST_RUN: &str = r#"
import ttyward
run = ttyward.run(["/bin/sh", "-c", r"printf '\033[32mok\033[8mMARKER\033[0m'; exit 3"])
print(ttyward.__version__, run.status.exit_code, run.stdout.text)
"#;

/// Stands in for cargo, and answers a request to compile with the file `built.json` beside it.
const CARGO_THAT_COMPILES_NOTHING: &str = r#"#!/bin/sh
if [ "$1" = rustc ]; then exec cat "$(dirname "$0")/built.json"; fi
exec "$REAL_CARGO" "$@"
"#;

pub(crate) fn check(product: &Product, out: &Path) -> Result<()> {
    let tools = install_tools()?;
    let wheel = build_wheel(&tools, product, out)?;

    let (home, started) = (Sandbox::new()?, Instant::now());
    succeed(home.command("python3").args(["-m", "venv", "venv"]))?;
    succeed(in_venv(&home, "pip").args(["install", "--quiet", "--no-index"]).arg(&wheel))?;
    first_use(&home)?;
    let seconds = started.elapsed().as_secs_f64();
    println!("wheel: {seconds:.1}s from an empty home to a first `run` and `setup --dry-run`");

    lint(&tools)?;
    test(&tools, &wheel)
}

/// Compiles the committed source as a user's pip would, with `build` as cargo's target folder.
pub(crate) fn install_from_git(build: &Path) -> Result<()> {
    let home = Sandbox::new()?;
    succeed(home.command("python3").args(["-m", "venv", "venv"]))?;
    let url = format!("git+file://{}#subdirectory={PACKAGE}", crate::root().display());
    // It keeps our environment, which says where Rust and the registries are.
    let mut pip = Command::new(home.work().join("venv/bin/pip"));
    crate::forget_own_package(&mut pip);
    succeed(pip.args(["install", "--no-cache-dir", &url]).env("CARGO_TARGET_DIR", build))?;
    first_use(&home)
}

/// Gives the folder of the pinned programs, whose Python has the agent frameworks.
pub(super) fn install_tools() -> Result<PathBuf> {
    let venv = crate::root().join("target/python");
    let pins = crate::root().join("xtask/packages/requirements.txt");
    // A virtual environment holds its own path, so one that has moved is stale too.
    let wanted = format!("{}\n{}", venv.display(), fs::read_to_string(&pins)?);
    let stamp = venv.join("installed");
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        println!("installing maturin, pre-commit, the linters and the agent frameworks");
        succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&venv))?;
        let install = ["install", "--quiet", "--no-compile", "--no-deps", "--requirement"];
        succeed(Command::new(venv.join("bin/pip")).args(install).arg(pins))?;
        fs::write(stamp, wanted)?;
    }
    Ok(venv.join("bin"))
}

/// maturin has no flag for a binary that is already built, so it gets a cargo that reports ours. The
/// wheel then holds the very binary under test, and nothing is compiled a second time.
fn build_wheel(tools: &Path, product: &Product, out: &Path) -> Result<PathBuf> {
    let scratch = tempfile::tempdir()?;
    let path = |name: &str| scratch.path().join(name);
    // A copy, since maturin moves the file that it is given.
    fs::copy(product.path(), path("ttyward"))?;
    fs::write(path("built.json"), format!("{}\n", cargo_message(&path("ttyward"))?))?;
    fs::write(path("cargo"), CARGO_THAT_COMPILES_NOTHING)?;
    fs::set_permissions(path("cargo"), fs::Permissions::from_mode(0o755))?;

    let mut maturin = Command::new(tools.join("maturin"));
    maturin.args(["build", "--out"]).arg(path("wheels")).current_dir(crate::root().join(PACKAGE));
    maturin.env("CARGO", path("cargo")).env("REAL_CARGO", crate::cargo().get_program());
    succeed(maturin.env("CARGO_TARGET_DIR", path("target")))?;

    let [built] = &files_in(&path("wheels"), "whl")?[..] else {
        bail!("maturin did not make exactly one wheel");
    };
    let wheel = out.join(built.file_name().context("the wheel has no name")?);
    fs::create_dir_all(out)?;
    fs::copy(built, &wheel)?;
    println!("wrote {}", wheel.display());
    Ok(wheel)
}

/// What cargo prints when it has built `binary`.
fn cargo_message(binary: &Path) -> Result<serde_json::Value> {
    let id = crate::cargo().args(["pkgid", "ttyward-cli"]).output()?;
    ensure!(id.status.success(), "cargo pkgid: {}", String::from_utf8_lossy(&id.stderr));
    Ok(json!({
        "reason": "compiler-artifact",
        "package_id": String::from_utf8(id.stdout)?.trim(),
        "target": {"name": "ttyward", "kind": ["bin"], "crate_types": ["bin"], "src_path": ""},
        "profile": {"opt_level": "2", "debug_assertions": false, "overflow_checks": false, "test": false},
        "features": [],
        "filenames": [binary],
        "executable": binary,
        "fresh": true,
    }))
}

/// A program of the home's virtual environment. Nothing else is on its PATH, and so no Rust.
fn in_venv(home: &Sandbox, program: &str) -> Command {
    let folder = home.work().join("venv/bin");
    let mut command = home.command(folder.join(program));
    command.env("PATH", folder);
    command
}

fn first_use(home: &Sandbox) -> Result<()> {
    let run = Output::of(in_venv(home, "python").args(["-c", FIRST_RUN]).env("PATH", ""))?;
    let printed = String::from_utf8_lossy(&run.stdout);
    ensure!(
        printed == format!("{VERSION} 3 ok⟦hidden: 6 chars⟧\n"),
        "the first run printed {printed:?} ({})",
        run.summary()
    );
    let setup = Output::of(in_venv(home, "ttyward").args(["setup", "claude", "--dry-run"]))?;
    ensure!(setup.code == 0 && !setup.stdout.is_empty(), "setup gave {}", setup.summary());
    Ok(())
}

fn lint(tools: &Path) -> Result<()> {
    for line in ["check --no-cache", "format --diff --no-cache"] {
        succeed(Command::new(tools.join("ruff")).args(line.split(' ')).current_dir(crate::root()))?;
    }
    let mut mypy = Command::new(tools.join("mypy"));
    mypy.args(["--strict", "src", "--cache-dir"]).arg(tools.with_file_name("mypy-cache"));
    succeed(mypy.current_dir(crate::root().join(PACKAGE)))
}

/// The tests get the wheel from a `--target` folder, whose layout differs from the home's above.
fn test(tools: &Path, wheel: &Path) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let install = ["install", "--quiet", "--no-index", "--target", "site"];
    succeed(sandbox.command(tools.join("pip")).args(install).arg(wheel))?;
    let mut pytest = sandbox.command("timeout");
    pytest.arg("600").arg(tools.join("pytest")).arg(crate::root().join(PACKAGE).join("tests"));
    pytest.env("PYTHONPATH", sandbox.work().join("site"));
    succeed(pytest.env("PYTHONPYCACHEPREFIX", tools.with_file_name("bytecode")))
}
