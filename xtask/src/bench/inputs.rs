//! The benchmark's inputs, which are made from the recordings.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::bytes::Regex;

use crate::secrets::samples::Random;

pub(super) const MIB: usize = 1 << 20;

/// The inputs that have controls to strip, and that the geometric mean is taken over.
pub(super) const COLOURED: [&str; 4] = ["build", "sgr", "progress", "multilingual"];
pub(super) const ALL: [&str; 6] = ["plain", "build", "sgr", "progress", "multilingual", "shuffled"];

const BUILD: [&str; 5] = ["cargo-build", "cargo-test", "gcc", "pytest", "git-log"];

/// Recordings of tools that redraw one row, and of those that redraw several.
const ONE_ROW: [&str; 10] =
    ["curl-bar", "curl", "dd", "git-clone", "git-rebase", "ninja", "npm", "pip", "wget", "xz"];
const MANY_ROWS: [&str; 10] =
    ["apt", "bazel", "gradle", "jest", "listr", "nextest", "pnpm", "uv", "vitest", "zig"];

pub(super) fn recordings() -> PathBuf {
    crate::root().join("fixtures/recordings")
}

/// `len` bytes of the input with this name.
pub(super) fn make(name: &str, len: usize) -> Result<Vec<u8>> {
    let unit = match name {
        "plain" => {
            let logs = joined(&["gcc", "pytest", "git-log", "cargo-test"])?;
            let mut text = sequences()?.replace_all(&logs, b"").into_owned();
            text.retain(|&byte| byte.is_ascii() && byte != b'\r');
            text
        }
        "build" => joined(&BUILD)?,
        "one row" => joined(&ONE_ROW)?,
        "many rows" => joined(&MANY_ROWS)?,
        "links" => joined(&["ls-hyperlink"])?,
        "Travis form" => in_travis_form(&joined(&BUILD)?, &joined(&["git-clone", "curl", "wget"])?),
        "sgr" => joined(&["rich-syntax"])?,
        "progress" => joined(&["tqdm", "rich-progress", "ora"])?,
        "multilingual" => joined(&["multilingual"])?,
        _ => shuffled(&joined(&[&BUILD[..], &["rich-syntax", "multilingual"]].concat())?, len),
    };
    Ok(repeated(&unit, len))
}

pub(super) fn repeated(unit: &[u8], len: usize) -> Vec<u8> {
    unit.iter().copied().cycle().take(len).collect()
}

/// `progress`, and then `log` in steps of 60 lines between the marks of Travis CI.
fn in_travis_form(log: &[u8], progress: &[u8]) -> Vec<u8> {
    let lines = Vec::from_iter(log.split_inclusive(|&byte| byte == b'\n'));
    let mut bytes = progress.to_vec();
    for (step, lines) in lines.chunks(60).enumerate() {
        let times = "start=1560000000123456789,finish=1560000001123456789,duration=1000000000";
        let start =
            format!("travis_fold:start:a.{step}\r\x1b[0Ktravis_time:start:{step:08x}\r\x1b[0K");
        let end =
            format!("travis_time:end:{step:08x}:{times}\r\x1b[0Ktravis_fold:end:a.{step}\r\x1b[0K");
        bytes.extend([start.as_bytes(), &lines.concat(), end.as_bytes()].concat());
    }
    bytes
}

/// What a plain stripper removes.
pub(super) fn sequences() -> Result<Regex> {
    let (csi, string) = (r"\[[0-?]*[ -/]*[@-~]", r"[\]P][^\x07\x1b]*(\x07|\x1b\\)");
    Ok(Regex::new(&format!(r"(?-u)\x1b({csi}|{string}|[ -/]*[0-~])"))?)
}

fn joined(names: &[&str]) -> Result<Vec<u8>> {
    let read = |name| {
        let path = recordings().join(format!("{name}.bin"));
        fs::read(&path).with_context(|| format!("cannot read {path:?}"))
    };
    Ok(names.iter().map(read).collect::<Result<Vec<_>>>()?.concat())
}

/// Lines drawn at random, in an order that no branch predictor can learn.
fn shuffled(logs: &[u8], len: usize) -> Vec<u8> {
    let lines: Vec<_> = logs.split_inclusive(|&byte| byte == b'\n').collect();
    let mut random = Random(0);
    let mut bytes = Vec::new();
    while bytes.len() < len {
        bytes.extend_from_slice(lines[random.below(lines.len())]);
    }
    bytes
}
