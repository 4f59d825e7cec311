//! Builds the `ttyward` binary and runs it apart from the user's own settings.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use crate::report::excerpt;

/// A hang must fail its own check, not stall the whole task.
const DEADLINE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(crate) enum Profile {
    Dev,
    Release,
}

/// The binary under test.
pub(crate) struct Product {
    path: PathBuf,
}

impl Product {
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let path = path.canonicalize().with_context(|| format!("cannot find {path:?}"))?;
        Ok(Self { path })
    }

    pub(crate) fn build(profile: Profile) -> Result<Self> {
        Ok(Self { path: build("ttyward-cli", profile)? })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

/// Builds a package of the workspace, and gives the path of its binary.
pub(crate) fn build(package: &str, profile: Profile) -> Result<PathBuf> {
    let selection = match profile {
        // With a test among the targets, dependencies get the features that `cargo test` gives
        // them, so nothing that it built is built again.
        Profile::Dev if package == "ttyward-cli" => {
            "--workspace --bin ttyward --test manual".into()
        }
        Profile::Dev => format!("--package {package} --bins"),
        Profile::Release => format!("--package {package} --bins --release"),
    };
    let output = crate::cargo()
        .arg("build")
        .args(selection.split(' '))
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start cargo")?;
    ensure!(output.status.success(), "{package} did not build");
    // Cargo knows where the target folder is; a guess could find a stale binary.
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .map_while(Result::ok)
        .filter(|message| message["target"]["kind"][0] == "bin")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo reported no executable")
}

/// A temporary home, store and empty working folder for one invocation.
pub(crate) struct Sandbox {
    dir: TempDir,
}

impl Sandbox {
    pub(crate) fn new() -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("ttyward-xtask-").tempdir()?;
        for name in ["home", "tmp", "work"] {
            fs::create_dir(dir.path().join(name))?;
        }
        Ok(Self { dir })
    }

    pub(crate) fn work(&self) -> PathBuf {
        self.dir.path().join("work")
    }

    /// Stores `bytes` outside the working folder, which stays empty.
    pub(crate) fn input(&self, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.dir.path().join("input");
        fs::write(&path, bytes).context("cannot write a temporary input")?;
        Ok(path)
    }

    /// Inherits only `PATH`: `CI`, `GITHUB_ACTIONS`, `TTYWARD_CHILD` and the
    /// user's secrets would all change what ttyward prints.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        for (name, folder) in [
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
            ("TTYWARD_STORE", "store"),
            ("XDG_CACHE_HOME", "home/cache"),
            ("XDG_CONFIG_HOME", "home/config"),
            ("XDG_DATA_HOME", "home/data"),
            ("XDG_RUNTIME_DIR", "tmp"),
            ("XDG_STATE_HOME", "home/state"),
        ] {
            command.env(name, self.dir.path().join(folder));
        }
        command.current_dir(self.work()).stdin(Stdio::null());
        command
    }
}

/// What one invocation left behind.
pub(crate) struct Output {
    pub(crate) code: i32,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    /// Until exit and the end of both pipes, which is how long a caller waits.
    pub(crate) elapsed: Duration,
}

impl Output {
    pub(crate) fn of(command: &mut Command) -> Result<Self> {
        Self::signalled(command, None)
    }

    /// Sends the signal as soon as the file exists, which no sleep could time as surely.
    pub(crate) fn signalled(
        command: &mut Command,
        mut signal: Option<(Signal, PathBuf)>,
    ) -> Result<Self> {
        let started = Instant::now();
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start ttyward")?;
        let stdout = read_in_background(child.stdout.take().context("no stdout pipe")?);
        let stderr = read_in_background(child.stderr.take().context("no stderr pipe")?);
        let remaining = || DEADLINE.saturating_sub(started.elapsed());

        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if let Some((signal, _)) = signal.take_if(|(_, file)| file.exists()) {
                kill(Pid::from_raw(child.id().try_into()?), signal)?;
            }
            if remaining().is_zero() {
                child.kill()?;
                child.wait()?;
                bail!("still running after {DEADLINE:?}");
            }
            thread::sleep(Duration::from_millis(2));
        };
        let stdout = stdout.recv_timeout(remaining()).context("stdout was left open")??;
        let stderr = stderr.recv_timeout(remaining()).context("stderr was left open")??;
        let code = status.code().with_context(|| format!("ttyward ended with {status}"))?;
        Ok(Self { code, stdout, stderr, elapsed: started.elapsed() })
    }

    pub(crate) fn json(&self) -> Result<Value> {
        serde_json::from_slice(&self.stdout)
            .with_context(|| format!("stdout is not one JSON value ({})", self.summary()))
    }

    /// The exit code and the start of stderr, safe to print.
    pub(crate) fn summary(&self) -> String {
        format!("exit {}, stderr {}", self.code, excerpt(&String::from_utf8_lossy(&self.stderr)))
    }
}

fn read_in_background(mut pipe: impl Read + Send + 'static) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        // Nobody listens once the deadline has passed.
        let _ = sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes));
    });
    receiver
}
