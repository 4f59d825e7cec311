//! Installs the pinned Python and Node packages under `target/`, and lints our sources with them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Record;

const PINS: [&str; 3] = ["requirements.txt", "package.json", "package-lock.json"];
const SETTINGS: [&str; 4] = [".npmrc", "biome.json", "ruff.toml", "tsconfig.json"];
const SOURCE_FOLDERS: [&str; 4] =
    ["xtask/interop", "xtask/clients", "docs/examples", "crates/agents/plugins"];

const LINTS: [(&str, &str); 5] = [
    ("ruff", "venv/bin/ruff check --no-cache --no-respect-gitignore src"),
    ("ruff-format", "venv/bin/ruff format --diff --no-cache --no-respect-gitignore src"),
    ("mypy", "venv/bin/mypy --strict src"),
    ("tsc", "node_modules/.bin/tsc --noEmit"),
    ("biome", "node_modules/.bin/biome check --error-on-warnings src"),
];

pub(crate) struct Tools {
    dir: PathBuf,
}

impl Tools {
    pub(crate) fn install() -> Result<Self> {
        let tools = Self { dir: crate::root().join("target/interop") };
        tools.copy_sources()?;

        // A virtual environment holds its own path, so one that has moved is stale too.
        let mut wanted = tools.dir.display().to_string();
        for name in PINS {
            wanted += &fs::read_to_string(tools.path(name))?;
        }
        let stamp = tools.path("installed");
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
            println!("installing the MCP clients and the linters");
            fs::write(&stamp, "")?;
            tools.run("python3 -m venv --clear venv")?;
            tools.run("venv/bin/pip install --quiet --requirement requirements.txt")?;
            tools.run("npm ci --ignore-scripts --no-audit --no-fund")?;
            fs::write(&stamp, wanted)?;
        }
        tools.run("node_modules/.bin/tsc --noCheck")?;
        Ok(tools)
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.dir.join(relative)
    }

    pub(super) fn python(&self) -> PathBuf {
        self.path("venv/bin/python")
    }

    pub(super) fn lint(&self, record: Record) {
        for (name, line) in LINTS {
            record(name, self.run(line));
        }
    }

    /// Node looks for packages beside a source, so the sources go to the packages.
    fn copy_sources(&self) -> Result<()> {
        for folder in ["src", "out"].map(|name| self.path(name)) {
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::create_dir_all(&folder)?;
        }
        for name in PINS.iter().chain(&SETTINGS) {
            fs::copy(crate::root().join("xtask/interop").join(name), self.path(name))?;
        }
        for folder in SOURCE_FOLDERS {
            for entry in fs::read_dir(crate::root().join(folder))? {
                let entry = entry?;
                if entry.path().extension().is_some_and(|end| end == "py" || end == "mts") {
                    fs::copy(entry.path(), self.path("src").join(entry.file_name()))?;
                }
            }
        }
        Ok(())
    }

    /// Keeps the user's environment, which tells pip and npm where their registries are.
    fn run(&self, line: &str) -> Result<()> {
        let status = Command::new("timeout")
            .arg("600")
            .args(line.split(' '))
            .current_dir(&self.dir)
            .status()
            .context("cannot start timeout")?;
        ensure!(status.success(), "`{line}` ended with {status}");
        Ok(())
    }
}
