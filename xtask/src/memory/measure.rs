//! Measures one process's peak resident memory and wall time.
//!
//! A child's recorded peak starts at the size of the process that forked it,
//! and the figure for children covers all that were ever waited for. So each
//! measurement is made by a fresh copy of xtask, which is small and has one child.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use serde::{Deserialize, Serialize};

use crate::product::Sandbox;

const MAXRSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// A workload that never ends must fail, not stall the whole task.
const DEADLINE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_micros(250);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) peak_bytes: u64,
    pub(crate) seconds: f64,
}

/// Runs `program`, which must succeed, and discards its output.
pub(super) fn usage(sandbox: &Sandbox, program: &Path, args: &[&str]) -> Result<Usage> {
    usage_reading(sandbox, program, args, None)
}

/// The same, with a file as its input.
pub(crate) fn usage_reading(
    sandbox: &Sandbox,
    program: &Path,
    args: &[&str],
    stdin: Option<&Path>,
) -> Result<Usage> {
    let mut command = sandbox.command(env::current_exe()?);
    if let Some(path) = stdin {
        command.stdin(std::fs::File::open(path)?);
    }
    let output = command.args(["measure", "--"]).arg(program).args(args).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The fresh copy's side.
pub(crate) fn serve(command: &[OsString]) -> Result<bool> {
    let (program, args) = command.split_first().context("no command")?;
    let started = Instant::now();
    let mut child =
        Command::new(program).args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() > DEADLINE {
            child.kill()?;
            child.wait()?;
            bail!("still running after {DEADLINE:?}");
        }
        thread::sleep(POLL);
    };
    let seconds = started.elapsed().as_secs_f64();
    ensure!(status.success(), "the measured command ended with {status}");
    let peak = u64::try_from(getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss())?;
    println!("{}", serde_json::to_string(&Usage { peak_bytes: peak * MAXRSS_UNIT, seconds })?);
    Ok(true)
}
