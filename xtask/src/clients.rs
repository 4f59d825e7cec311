//! Runs real agent clients against a scripted model. The cases are in `xtask/clients/`.
//!
//! Each client is a fresh copy from npm, and runs with a home of its own and no network but loopback.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::plugins;
use crate::product::Product;

/// The clients that CI runs.
pub(crate) const IN_CI: [&str; 3] = ["claude", "codex", "gemini"];
const PINS: [&str; 3] = [".npmrc", "package.json", "package-lock.json"];
/// The end of the namespace of processes also ends whatever a client left running.
const NAMESPACES: [&str; 5] = ["--net", "--pid", "--fork", "--mount-proc", "--kill-child"];

pub(crate) fn run(product: &Product, names: &[&str]) -> Result<bool> {
    let works =
        |flags: &&[&str]| isolated(flags, &["true"]).output().is_ok_and(|it| it.status.success());
    let ways: [&[&str]; 2] = [&[], &["--map-root-user"]];
    let Some(flags) = ways.into_iter().find(works) else {
        println!("clients: skipped, as `unshare` and `ip` cannot make a network namespace here");
        return Ok(true);
    };
    let clients = install()?;
    // A client's sandbox leaves /tmp open, and a home there would show nothing of it.
    let scratch = tempfile::tempdir_in("/var/tmp")?;
    plugins::build(product, &scratch.path().join("plugins"))?;
    let mut cases = isolated(flags, &["python3", "-B", "xtask/clients/main.py"]);
    cases.arg(product.path()).arg("docs/setup.md").arg(clients).arg(scratch.path()).args(names);
    let passed = cases.status().context("cannot start unshare")?.success();
    if !passed {
        println!("the homes, and what each model was sent, are in {}", scratch.keep().display());
    }
    Ok(passed)
}

fn isolated(flags: &[&str], command: &[&str]) -> Command {
    let mut unshare = with_tools("unshare");
    unshare.args(flags).args(NAMESPACES).current_dir(crate::root());
    unshare.args(["sh", "-c", r#"ip link set lo up && "$@""#, "sh"]).args(command);
    unshare
}

/// `CLIENT_TOOLS` may name a folder that has a newer Node, bubblewrap and socat.
fn with_tools(program: &str) -> Command {
    let folders = ["CLIENT_TOOLS", "PATH"].map(|name| std::env::var(name).ok());
    let mut command = Command::new(program);
    command.env("PATH", Vec::from_iter(folders.into_iter().flatten()).join(":"));
    command
}

/// Gives the folder of the clients' programs.
fn install() -> Result<PathBuf> {
    let (source, folder) =
        (crate::root().join("xtask/clients"), crate::root().join("target/clients"));
    let (stamp, wanted) = (folder.join("installed"), fs::read(source.join("package-lock.json"))?);
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
        println!("installing the clients");
        fs::create_dir_all(&folder)?;
        for name in PINS {
            fs::copy(source.join(name), folder.join(name))?;
        }
        // `npm ci` refuses a lock that lacks other platforms' optional packages. The pins still hold.
        let mut npm = with_tools("timeout");
        let status = npm
            .args("900 npm install --no-audit --no-fund".split(' '))
            .current_dir(&folder)
            .status()?;
        ensure!(status.success(), "npm ended with {status}");
        fs::write(stamp, wanted)?;
    }
    Ok(folder.join("node_modules/.bin"))
}
