//! The real binary, in a temporary home.

#![allow(dead_code, reason = "each test file uses a part")]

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
