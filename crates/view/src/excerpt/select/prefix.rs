//! What a CI service or a logger puts before the words of a line.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// A time, with or without its date.
const TIME: &str =
    r"(\d{2,4}[-/]\d\d[-/]\d{2,4}[T _])?\d\d:\d\d(:\d\d)?([.,]\d+)?(Z| ?[-+]\d\d:?\d\d| [AP]M)?";

/// Each may be followed by one blank. Further blanks are the line's own indentation.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    // The job and the step, as `gh run view` prints them.
    r"([^\t]+\t[^\t]+\t)?\[?TIME\]?:?( \d\d[OE]\+?)?( |$)",
    r"[A-Z][a-z]{2} +\d+ TIME ",
    r"\[ *\d+\.\d+s?\] ",
    // A step of BuildKit, a service of Compose, a task of a monorepo, a worker or a stage.
    r"#\d+ \d+\.\d+( |$)",
    r"[a-zA-Z][\w.-]*[-_]\d+ +\|( |$)",
    r"[@a-z][\w/.-]*:[a-z][\w-]*:( |$)",
    r"\[[a-z][\w:/@.-]*\]( |$)",
    r"\[(INFO|DEBUG|TRACE) *\]( |$)",
];

/// A lower-case tag in brackets is a prefix, unless it is one of these.
const LEVELS: [&str; 5] = ["[error]", "[warn]", "[warning]", "[fail]", "[fatal]"];
/// Prefixes come in layers, such as a time stamp, then a service, then a level.
const MAX_LAYERS: usize = 4;

pub(super) fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("a fixed pattern is valid")
}

/// `line` without SGR, whether it is the color view's or spelled out as `^[[31m` or `\x1b[31m`.
pub(super) fn without_colours(line: &str) -> Cow<'_, [u8]> {
    static SGR: LazyLock<Regex> = LazyLock::new(|| regex(r"(\x1b|\^\[|\\x1b)\[[\d;]*[mK]"));
    if memchr::memchr3(0x1b, b'^', b'\\', line.as_bytes()).is_none() {
        return line.as_bytes().into();
    }
    SGR.replace_all(line.as_bytes(), b"")
}

/// `line` without its prefixes and its line end. It keeps its indentation.
pub(super) fn words(mut line: &[u8]) -> &[u8] {
    static PREFIX: LazyLock<Regex> =
        LazyLock::new(|| regex(&format!("^({})", PREFIXES.join("|").replace("TIME", TIME))));
    line = line.trim_ascii_end();
    for _ in 0..MAX_LAYERS {
        match PREFIX.find(line) {
            Some(found) if !is_level(found.as_bytes()) => line = &line[found.end()..],
            _ => break,
        }
    }
    line
}

fn is_level(tag: &[u8]) -> bool {
    LEVELS.iter().any(|level| tag.starts_with(level.as_bytes()))
}

#[test]
fn stamps_and_job_names_are_no_part_of_a_line() {
    for prefix in [
        "2026-05-07T12:07:53.1085953Z ",
        "build\tRun tests\t2026-05-07T12:07:53.1085953Z ",
        "[12:07:53] ",
        "2026-05-07 12:07:53,108 [main] ",
        "#12 3.456 ",
        "web-1  | ",
        "@shop/cart:test: ",
        "[INFO] ",
    ] {
        assert_eq!(words(format!("{prefix}  at f\n").as_bytes()), b"  at f", "{prefix}");
    }
    for line in ["[error] bad", "12:34:56:78 x", "main.c:7: x", "12 | code", "error: x"] {
        assert_eq!(words(line.as_bytes()), line.as_bytes());
    }
}
