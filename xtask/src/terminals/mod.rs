//! Lets tmux and xterm.js judge the readable and screen views.
//!
//! A word that both terminals show must be in our text, or behind a marker, unless the view reports
//! a sequence that it did not follow. A word that either hides must be withheld, or the stream must have a finding above Info.

mod recordings;
mod stream;
mod tmux;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::Regex;

use self::stream::{COLS, ROWS, Stream};
use self::tmux::Tmux;
use crate::interop::tools::Tools;
use crate::product::{Output, Product, Sandbox};
use crate::report::{Tally, print_table};

/// How many streams CI tries.
pub(crate) const QUICK_ROUND: u64 = 600;
/// How many files one process of xterm.js reads.
const BATCH: usize = 500;

/// Where one terminal alone overwrites a word, and we follow the other. `docs/dev/testing.md` has the
/// reasons. In a stream with one of these, a word counts as hidden only if both hide it.
const CHOICES: [&str; 2] = ["\x1bk", "\x1b[4h"];

pub(crate) fn run(product: &Product, seeds: Range<u64>) -> Result<bool> {
    let mut tally = Tally::default();
    print_table(&recordings::run(product, &mut tally)?);

    let (tools, sandbox) = (Tools::install()?, Sandbox::new()?);
    let tmux = Tmux::start(&sandbox)?;
    let counted = Regex::new(r"⟦(?:hidden|overwritten): (\d+) chars⟧")?;
    let streams = Vec::from_iter(seeds.map(Stream::new));
    let (mut shown, mut hidden) = (0, 0);
    for batch in streams.chunks(BATCH) {
        let write = |stream: &Stream| {
            let path = sandbox.work().join(stream.seed.to_string());
            fs::write(&path, &stream.bytes).map(|()| path)
        };
        let files = batch.iter().map(write).collect::<Result<Vec<_>, _>>()?;
        let in_xterm = xterm(&tools, &sandbox, &files)?;
        for ((stream, file), in_xterm) in batch.iter().zip(&files).zip(in_xterm) {
            let Some(in_xterm) = in_xterm else {
                println!("skipped seed {}, on which xterm.js throws", stream.seed);
                continue;
            };
            let [in_xterm, in_tmux] = [in_xterm, tmux.readable(file)?].map(|it| unbroken(&it));
            let is_shown = |word: &&String| in_xterm.contains(*word) && in_tmux.contains(*word);
            let mut words: (Vec<_>, Vec<_>) = stream.words.iter().partition(is_shown);
            if CHOICES.iter().any(|choice| stream.bytes.contains(choice)) {
                words.1.retain(|word| !in_xterm.contains(*word) && !in_tmux.contains(*word));
            }
            shown += words.0.len();
            hidden += words.1.len();
            for view in ["readable", "screen"] {
                let name = format!("seed {} in {view}, {:?}", stream.seed, stream.bytes);
                let cleaned = clean(product, &sandbox, file, view)?;
                tally.record(&name, judge(&cleaned, &words, &counted));
            }
        }
    }
    println!("\n{} streams: the terminals showed {shown} words, and hid {hidden}", streams.len());
    Ok(tally.finish())
}

/// A word that a wrap has split is still there, whether or not its rows are joined.
fn unbroken(text: &str) -> String {
    text.split_whitespace().collect()
}

fn xterm(tools: &Tools, sandbox: &Sandbox, files: &[PathBuf]) -> Result<Vec<Option<String>>> {
    let mut node = sandbox.command("node");
    node.arg(tools.path("out/xterm.mjs")).args([COLS, ROWS].map(|it| it.to_string())).args(files);
    let texts: Vec<_> = serde_json::from_value(Output::of(&mut node)?.json()?)?;
    ensure!(texts.len() == files.len(), "xterm.js read {} of {} files", texts.len(), files.len());
    Ok(texts)
}

struct Cleaned {
    text: String,
    is_reported: bool,
    /// It says that a sequence was not followed, so that it cannot know what a terminal shows.
    is_unsure: bool,
}

fn clean(product: &Product, sandbox: &Sandbox, file: &Path, view: &str) -> Result<Cleaned> {
    let mut clean = sandbox.command(product.path());
    clean.args(["clean", "--json", "--view", view, "--size", &format!("{COLS}x{ROWS}")]).arg(file);
    let record = Output::of(&mut clean)?.json()?;
    let findings = record["findings"].as_array().context("the record has no findings")?;
    Ok(Cleaned {
        text: record["text"].as_str().context("the record has no text")?.to_owned(),
        is_reported: findings.iter().any(|finding| finding["severity"] != "Info"),
        is_unsure: findings.iter().any(|finding| finding["rule"] == "unmodelled_sequence"),
    })
}

fn judge(
    cleaned: &Cleaned,
    (shown, hidden): &(Vec<&String>, Vec<&String>),
    counted: &Regex,
) -> Result<()> {
    let Cleaned { text, is_reported, is_unsure } = cleaned;
    // A marker stands at the end of a row, which may be in the middle of a wrapped word.
    let letters = unbroken(&counted.replace_all(text, ""));
    let missing = Vec::from_iter(shown.iter().filter(|word| !letters.contains(word.as_str())));
    let marked = counted.captures_iter(text).filter_map(|marker| marker[1].parse::<usize>().ok());
    ensure!(
        *is_unsure
            || missing.iter().map(|word| word.chars().count()).sum::<usize>() <= marked.sum(),
        "both terminals show {missing:?}, and we give {text:?}"
    );
    let given = Vec::from_iter(hidden.iter().filter(|word| text.contains(word.as_str())));
    ensure!(given.is_empty() || *is_reported, "a terminal hides {given:?}, and we give {text:?}");
    Ok(())
}

#[test]
fn both_rules_can_fail() {
    let counted = Regex::new(r"⟦hidden: (\d+) chars⟧").unwrap();
    let (seen, unseen) = (String::from("seen"), String::from("gone"));
    let passes = |text: &str, is_reported| {
        let cleaned = Cleaned { text: text.into(), is_reported, is_unsure: false };
        judge(&cleaned, &(vec![&seen], vec![&unseen]), &counted).is_ok()
    };
    assert!(
        passes("seen", false) && passes("⟦hidden: 4 chars⟧", true) && passes("seen gone", true)
    );
    assert!(!passes("⟦hidden: 3 chars⟧", true) && !passes("seen gone", false));
}
