//! Reads fixtures. `docs/dev/testing.md` describes the format.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::Signal;
use serde::Deserialize;
use serde_json::Value;

use crate::report::files_in;

pub(super) struct Case {
    /// The file's stem and the case's id, as in `views/colour`.
    pub(super) name: String,
    pub(super) source: Source,
    pub(super) args: Vec<String>,
    pub(super) env: BTreeMap<String, String>,
    /// Sent to ttyward once the script has created the file `ready`.
    pub(super) signal: Option<Signal>,
    pub(super) expect: Expect,
}

pub(super) enum Source {
    Bytes(Vec<u8>),
    Script(String),
}

#[derive(Deserialize, Default, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expect {
    pub(super) text: Option<String>,
    pub(super) has: Vec<String>,
    pub(super) lacks: Vec<String>,
    pub(super) findings: Vec<String>,
    pub(super) quiet: bool,
    pub(super) loud: bool,
    pub(super) fields: BTreeMap<String, Value>,
    pub(super) max_text: Option<usize>,
    pub(super) exit: Option<i32>,
    pub(super) within_s: Option<f64>,
    pub(super) creates: Option<PathBuf>,
    pub(super) never_creates: Option<PathBuf>,
    pub(super) wait_s: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    case: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    input: Option<String>,
    file: Option<PathBuf>,
    sh: Option<String>,
    signal: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Parsed in a second step, since serde cannot both flatten and deny unknown keys.
    #[serde(flatten)]
    expect: toml::Table,
}

impl Case {
    /// The value that the case gives to `flag`.
    pub(super) fn option(&self, flag: &str) -> Option<&str> {
        self.args.iter().enumerate().find_map(|(i, arg)| match arg.strip_prefix(flag)? {
            "" => self.args.get(i + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }

    pub(super) fn view(&self) -> &str {
        let under_pty = self.args.iter().any(|arg| arg == "--pty");
        self.option("--view").unwrap_or(if under_pty { "screen" } else { "readable" })
    }
}

/// Every case in `fixtures/cases`.
pub(super) fn load(fixtures: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let mut names = HashSet::new();
    let mut files_used = HashSet::new();
    for path in files_in(&fixtures.join("cases"), "toml")? {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let file: CaseFile =
            toml::from_str(&fs::read_to_string(&path)?).with_context(|| format!("{stem}.toml"))?;
        for entry in file.case {
            let name = format!("{stem}/{}", entry.id);
            ensure!(names.insert(name.clone()), "two cases are named {name}");
            files_used.extend(entry.file.as_ref().map(|file| fixtures.join(file)));
            cases.push(entry.into_case(&name, fixtures).context(name)?);
        }
    }
    for path in files_in(&fixtures.join("recordings"), "bin")? {
        ensure!(files_used.contains(&path), "no case has {path:?} as its `file`");
    }
    Ok(cases)
}

impl Entry {
    fn into_case(self, name: &str, fixtures: &Path) -> Result<Case> {
        let source = match (self.input, self.file, self.sh) {
            (Some(input), None, None) => Source::Bytes(unescape(&input)?),
            (None, Some(file), None) => Source::Bytes(
                fs::read(fixtures.join(&file)).with_context(|| format!("cannot read {file:?}"))?,
            ),
            (None, None, Some(script)) => Source::Script(script),
            _ => bail!("give exactly one of `input`, `file` and `sh`"),
        };
        let expect: Expect = self.expect.try_into()?;
        ensure!(expect != Expect::default(), "the case expects nothing");
        ensure!(
            expect.never_creates.is_none() || expect.wait_s.is_some(),
            "`never_creates` proves nothing without `wait_s`"
        );
        let signal =
            self.signal.map(|name| name.parse()).transpose().context("unknown `signal`")?;
        Ok(Case { name: name.into(), source, args: self.args, env: self.env, signal, expect })
    }
}

fn unescape(input: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = input.as_bytes();
    while !rest.is_empty() {
        let (byte, len) = match *rest {
            [b'\\', b'e', ..] => (0x1b, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'b', ..] => (0x08, 2),
            [b'\\', b'x', ..] => {
                let digit = |i| char::from(*rest.get(i)?).to_digit(16);
                let (high, low) = digit(2).zip(digit(3)).context("\\x needs two hex digits")?;
                (u8::try_from(high * 16 + low)?, 4)
            }
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
    Ok(bytes)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::acceptance) fn parse(keys: &str) -> Result<Case> {
        toml::from_str::<Entry>(&format!("id = 'a'\n{keys}"))?.into_case("a", Path::new("."))
    }

    #[test]
    fn escapes_are_read_once() {
        assert_eq!(
            unescape(r"\e\n\r\t\b\xff\x5cné\q").unwrap(),
            b"\x1b\n\r\t\x08\xff\\n\xc3\xa9\\q"
        );
        assert!(unescape(r"\xf").is_err());
    }

    #[test]
    fn a_case_that_would_check_less_than_it_says_is_refused() {
        assert!(parse("input = 'a'\ntext = 'a'").is_ok());
        for keys in [
            "input = 'a'\ntext = 'a'\nqiuet = true",
            "input = 'a'",
            "text = 'a'",
            "input = 'a'\nsh = 'true'\ntext = 'a'",
            "sh = 'true'\nnever_creates = 'f'",
        ] {
            assert!(parse(keys).is_err(), "{keys}");
        }
    }

    #[test]
    fn options_are_found_in_both_spellings() {
        let case = parse("input = ''\ntext = ''\nargs = ['--view=data', '--cr', 'last']").unwrap();
        assert_eq!((case.view(), case.option("--cr")), ("data", Some("last")));
        assert_eq!(case.option("--c"), None);
    }

    #[test]
    fn the_committed_fixtures_load() {
        assert!(!load(&crate::root().join("fixtures")).unwrap().is_empty());
    }
}
