//! Checks the readable and screen views against outside data, which is read in place.

mod ci_logs;
mod legacy;
mod screens;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::inert::{self, Alphabet};
use crate::product::{Output, Product, Sandbox};
use crate::report::{Tally, print_table, same_text};

// The sizes of the sets, so that a partial copy cannot pass for the whole.
const UDHR_TEXTS: usize = 34;
const EMOJI_SEQUENCES: usize = 5225;

/// The parts of `clean --json` that matter here.
#[derive(Deserialize)]
struct Cleaned {
    text: String,
    encoding: String,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    rule: String,
    severity: String,
    message: String,
}

pub(crate) fn run(product: &Product, data: &Path) -> Result<bool> {
    let data = data.canonicalize().with_context(|| format!("cannot find {data:?}"))?;
    let mut tally = Tally::default();
    let rows = [
        ["set", "unchanged", "of"].map(String::from).to_vec(),
        row("UDHR texts", udhr(product, &data.join("udhr"))?, &mut tally),
        row("emoji sequences", emoji(product, &data.join("unicode"))?, &mut tally),
    ];
    print_table(&rows);
    println!();
    print_table(&legacy::run(product, &data.join("udhr-legacy"), &mut tally)?);
    for table in screens::run(product, &data.join("screens"), &mut tally)? {
        println!();
        print_table(&table);
    }
    println!();
    print_table(&ci_logs::run(product, &data, &mut tally)?);
    Ok(tally.finish())
}

/// Each item's name, and whether it passed unchanged.
type Results = Vec<(String, Result<()>)>;

fn row(set: &str, results: Results, tally: &mut Tally) -> Vec<String> {
    let unchanged = results.iter().filter(|(_, result)| result.is_ok()).count();
    let row = vec![set.into(), unchanged.to_string(), results.len().to_string()];
    for (name, result) in results {
        tally.record(&name, result);
    }
    row
}

fn udhr(product: &Product, folder: &Path) -> Result<Results> {
    #[derive(Deserialize)]
    struct Entry {
        name: String,
    }
    let index: Vec<Entry> = read_index(folder)?;
    ensure!(index.len() == UDHR_TEXTS, "found {} UDHR texts, not {UDHR_TEXTS}", index.len());
    let check = |name: &str| {
        let path = folder.join(format!("{name}.txt"));
        let cleaned = clean(product, &path, &[])?;
        same_text(&read(&path)?, &cleaned.text)?;
        no_findings(&cleaned)
    };
    Ok(index.iter().map(|entry| (format!("udhr/{}", entry.name), check(&entry.name))).collect())
}

fn emoji(product: &Product, folder: &Path) -> Result<Results> {
    let listing = read(&folder.join("emoji-test.txt"))?;
    let names: Vec<&str> = listing
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| Some(line.split_once(';')?.0.trim()))
        .collect();
    ensure!(names.len() == EMOJI_SEQUENCES, "found {} emoji, not {EMOJI_SEQUENCES}", names.len());

    // Context decides what is invisible, so each stands alone, in a word and beside itself.
    let lines = names
        .iter()
        .map(|name| characters(name).map(|emoji| format!("{emoji} a{emoji}b {emoji}{emoji}\n")))
        .collect::<Result<Vec<_>>>()?;
    let sandbox = Sandbox::new()?;
    let cleaned = clean(product, &sandbox.input(lines.concat().as_bytes())?, &[])?;
    let actual: Vec<&str> = cleaned.text.split_inclusive('\n').collect();
    ensure!(actual.len() == lines.len(), "{} emoji lines became {}", lines.len(), actual.len());

    let result = |i: usize| (format!("emoji {}", names[i]), same_text(&lines[i], actual[i]));
    Ok((0..names.len()).map(result).collect())
}

/// Reads code points written as `1F469 200D 1F527`.
fn characters(code_points: &str) -> Result<String> {
    let character = |hex| u32::from_str_radix(hex, 16).ok().and_then(char::from_u32);
    let text: Option<String> = code_points.split_whitespace().map(character).collect();
    text.with_context(|| format!("bad code points {code_points:?}"))
}

fn no_findings(cleaned: &Cleaned) -> Result<()> {
    match cleaned.findings.first() {
        Some(finding) => bail!("ordinary text raised {:?}", finding.rule),
        None => Ok(()),
    }
}

fn try_clean(product: &Product, file: &Path, flags: &[&str]) -> Result<Output> {
    let sandbox = Sandbox::new()?;
    Output::of(sandbox.command(product.path()).args(["clean", "--json"]).args(flags).arg(file))
}

fn clean(product: &Product, file: &Path, flags: &[&str]) -> Result<Cleaned> {
    let output = try_clean(product, file, flags)?;
    ensure!(output.code == 0, "{}", output.summary());
    let cleaned: Cleaned = serde_json::from_value(output.json()?)?;
    inert::check(cleaned.text.as_bytes(), Alphabet::Text)?;
    Ok(cleaned)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))
}

fn read_index<T: DeserializeOwned>(folder: &Path) -> Result<Vec<T>> {
    let path = folder.join("index.json");
    serde_json::from_str(&read(&path)?).with_context(|| format!("cannot parse {path:?}"))
}
