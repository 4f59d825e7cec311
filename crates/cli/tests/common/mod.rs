//! The real binary, in a temporary home.

#![allow(dead_code, reason = "each test file uses a part")]

pub(crate) mod collector;
pub(crate) mod jobs;
pub(crate) mod mcp;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub(crate) struct Home(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Printed {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Printed {
    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// Checks that it failed with `code`, and with one line that names `cause`.
    #[track_caller]
    pub(crate) fn refused(&self, code: i32, cause: &str) {
        assert!(
            self.code == Some(code)
                && self.stderr.lines().count() == 1
                && self.stderr.contains(cause),
            "{self:?}"
        );
    }
}

impl From<std::process::Output> for Printed {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Home {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Any program, with this home and nothing else from our environment but the path.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.0.path());
        command
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_ttyward"));
        command.args(args);
        command
    }

    pub(crate) fn ttyward(&self, args: &[&str]) -> Printed {
        self.command(args).output().unwrap().into()
    }

    /// Runs with `input` already waiting on stdin. It must fit a pipe.
    pub(crate) fn piped(&self, args: &[&str], input: impl AsRef<[u8]>) -> Printed {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(input.as_ref()).unwrap();
        drop(writer);
        self.command(args).stdin(reader).output().unwrap().into()
    }
}

impl Home {
    /// Runs a script with the default store, and gives its envelope.
    pub(crate) fn run(&self, flags: &[&str], script: &str) -> serde_json::Value {
        self.ttyward(&[&["run", "--json"], flags, &["--", "sh", "-c", script]].concat()).json()
    }

    /// Makes a FIFO, on which a child can wait for the test.
    pub(crate) fn fifo(&self, name: &str) {
        assert!(self.program("mkfifo").arg(name).status().unwrap().success());
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.path(".local/state/ttyward")
    }

    /// Runs in a session that has no terminal.
    pub(crate) fn detached(&self, args: &[&str]) -> Printed {
        self.program("setsid")
            .args(["--wait", env!("CARGO_BIN_EXE_ttyward")])
            .args(args)
            .output()
            .unwrap()
            .into()
    }

    /// Runs with a real pty as its controlling terminal, on which `typed` has been typed.
    pub(crate) fn on_terminal(&self, args: &[&str], typed: &str) -> Printed {
        use rustix::fs::{Mode, OFlags, open};
        use rustix::pty::{grantpt, ptsname, unlockpt};
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let mut master = std::fs::File::from(open("/dev/ptmx", flags, Mode::empty()).unwrap());
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let terminal = open(ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        master.write_all(typed.as_bytes()).unwrap();
        let mut command = self.program("setsid");
        command
            .args(["--ctty", "--wait", env!("CARGO_BIN_EXE_ttyward")])
            .args(args)
            .stdin(terminal)
            .output()
            .unwrap()
            .into()
    }
}

/// A path under the repository's `fixtures/`.
pub(crate) fn fixture(name: &str) -> PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

/// Waits for something that gives no signal, such as the end of a process that is not our child.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !holds() {
        assert!(began.elapsed().as_secs() < 60, "never true: {what}");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// Every file under `folder`.
pub(crate) fn files(folder: &std::path::Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// A made-up secret, in parts so that no scanner of this repository takes it for a real one.
pub(crate) fn token() -> String {
    ["gh", "p_", "aB3dE5gH7jK9mN1pQ2", "sT4vW6yZ8cF0hL5xR7"].concat()
}
