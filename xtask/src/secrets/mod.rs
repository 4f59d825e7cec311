//! Measures redaction: secrets masked, look-alikes left, and lines changed in source code.

// A link to the inputs of the library's tests, with a few helpers that this task does not use.
#[allow(dead_code)]
pub(crate) mod samples;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::product::{Output, Product, Sandbox};
use crate::report::{excerpt, print_table};

const SEED: u64 = 1;
const LINES_PER_CHANGE: usize = 200_000;
const EXTENSIONS: [&str; 14] =
    ["c", "cc", "cpp", "go", "h", "java", "js", "py", "rb", "rs", "sh", "toml", "ts", "yml"];
/// Files are cleaned together, since starting a process costs more than most of them do.
const BATCH_BYTES: usize = 4 << 20;

/// A text, and the name under which it is reported.
type Named = (String, String);

pub(crate) fn sample_texts() -> impl Iterator<Item = String> {
    samples::secrets(SEED).into_iter().map(|sample| sample.text)
}

pub(crate) fn run(product: &Product, sources: &[PathBuf], peer: Option<&Path>) -> Result<bool> {
    let peer = peer.map(Path::canonicalize).transpose().context("cannot find Kingfisher")?;
    let peer_count = |texts: &[Named], count: fn(&BTreeSet<(String, u64)>) -> usize| match &peer {
        Some(peer) => kingfisher(peer, texts).map(|found| count(&found).to_string()),
        None => Ok("-".into()),
    };
    let files = |found: &BTreeSet<(String, u64)>| {
        found.iter().map(|(file, _)| file).collect::<BTreeSet<_>>().len()
    };
    let mut rows = vec![["input", "of", "ttyward", "Kingfisher"].map(String::from).to_vec()];
    let mut row = |name: &str, total: usize, ours: usize, theirs: String| {
        rows.push(vec![name.into(), total.to_string(), ours.to_string(), theirs]);
    };

    let (mut secrets, mut masked) = (Vec::new(), 0);
    for sample in samples::secrets(SEED) {
        let text = clean(product, &sample.text, true)?;
        if text == sample.masked() {
            masked += 1;
        } else {
            println!("MISSED {}: {}", sample.kind, excerpt(&text));
        }
        secrets.push((sample.kind.into(), sample.text));
    }
    row("secrets", secrets.len(), masked, peer_count(&secrets, files)?);

    let alike: Vec<Named> =
        samples::look_alikes(SEED).into_iter().map(|text| ("look-alike".into(), text)).collect();
    let mut alarms = 0;
    for one in alike.chunks(1) {
        alarms += usize::from(changed_lines(product, one)? > 0);
    }
    row("look-alikes", alike.len(), alarms, peer_count(&alike, files)?);

    let (mut all_lines, mut all_changed) = (0, 0);
    for source in sources {
        let mut texts = Vec::new();
        collect(source, &mut texts).with_context(|| format!("cannot read {source:?}"))?;
        ensure!(!texts.is_empty(), "no source code in {source:?}");
        let lines = texts.iter().map(|(_, text)| text.lines().count()).sum();
        let (mut changed, mut bytes) = (0, 0);
        let same_batch = |(_, text): &Named, _: &Named| {
            bytes = if bytes > BATCH_BYTES { 0 } else { bytes + text.len() };
            bytes > 0
        };
        for batch in texts.chunk_by(same_batch) {
            changed += changed_lines(product, batch)?;
        }
        row(&format!("lines in {source:?}"), lines, changed, peer_count(&texts, BTreeSet::len)?);
        all_lines += lines;
        all_changed += changed;
    }

    print_table(&rows);
    if let Some(share) = all_lines.checked_div(all_changed) {
        println!("\n1 source line in {share} changed; the bound is 1 in {LINES_PER_CHANGE}");
    }
    Ok(masked == secrets.len() && alarms == 0 && all_changed * LINES_PER_CHANGE <= all_lines)
}

/// The data view applies no edit, so its lines are those of the input.
fn clean(product: &Product, text: &str, redact: bool) -> Result<String> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.command(product.path());
    command.args(["clean", "--view", "data"]).args(redact.then_some("--redact"));
    let output = Output::of(command.arg(sandbox.input(text.as_bytes())?))?;
    ensure!(output.code == 0, "clean failed: {}", output.summary());
    Ok(String::from_utf8(output.stdout)?)
}

/// Prints the lines that `--redact` changes, and counts those that are not of a private key.
fn changed_lines(product: &Product, texts: &[Named]) -> Result<usize> {
    let joined: String = texts.iter().map(|(_, text)| text.as_str()).collect();
    let (plain, redacted) = (clean(product, &joined, false)?, clean(product, &joined, true)?);
    ensure!(plain.lines().count() == redacted.lines().count(), "redaction moved a line");
    let places = texts.iter().flat_map(|(name, text)| (1..).zip(text.lines().map(move |_| name)));
    let mut changed = 0;
    for ((number, name), (before, after)) in places.zip(plain.lines().zip(redacted.lines())) {
        if before != after {
            println!("CHANGED {name:?}:{number}: {}", excerpt(after.trim()));
            changed += usize::from(!after.contains("redacted: private_key"));
        }
    }
    Ok(changed)
}

/// Reads the UTF-8 source files under `dir`, in order, without installed Python packages.
fn collect(dir: &Path, texts: &mut Vec<Named>) -> Result<()> {
    let entries =
        fs::read_dir(dir)?.map(|entry| entry.and_then(|e| Ok((e.path(), e.file_type()?))));
    for (path, kind) in entries.collect::<Result<BTreeMap<_, _>, _>>()? {
        let is_source = path.extension().is_some_and(|ext| EXTENSIONS.iter().any(|e| ext == *e));
        if kind.is_dir() && !path.ends_with("site-packages") {
            collect(&path, texts)?;
        } else if kind.is_file()
            && is_source
            && let Ok(mut text) = String::from_utf8(fs::read(&path)?)
        {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            texts.push((path.display().to_string(), text));
        }
    }
    Ok(())
}

/// The file and first line of each of Kingfisher's findings, with one text to a file.
fn kingfisher(program: &Path, texts: &[Named]) -> Result<BTreeSet<(String, u64)>> {
    let sandbox = Sandbox::new()?;
    for (index, (name, text)) in texts.iter().enumerate() {
        let extension = Path::new(name).extension().unwrap_or("txt".as_ref());
        fs::write(sandbox.work().join(index.to_string()).with_extension(extension), text)?;
    }
    // Validation would send what it finds to the issuers.
    let flags = ["--no-validate", "--no-update-check", "--no-dedup", "--format", "jsonl"];
    let output = sandbox.command(program).args(["scan", "."]).args(flags).output()?;
    // It exits with 200 when it has findings.
    ensure!(matches!(output.status.code(), Some(0 | 200)), "Kingfisher: {}", output.status);
    let records = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let place = |record: Value| {
        let finding = &record["finding"];
        Some((finding["path"].as_str()?.to_owned(), finding["line"].as_u64()?))
    };
    Ok(records.collect::<Result<Vec<_>, _>>()?.into_iter().filter_map(place).collect())
}
