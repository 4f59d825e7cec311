//! The UDHR in legacy encodings: declared, undeclared and guessed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use serde::Deserialize;

use super::{clean, no_findings, read, read_index, try_clean};
use crate::product::Product;
use crate::report::{Tally, excerpt};

const LEGACY_FILES: usize = 17;

#[derive(Deserialize)]
struct Entry {
    file: String,
    /// The same text in UTF-8.
    source: PathBuf,
    /// The name of the Python codec that wrote the file.
    encoding: String,
    /// How many of the source's characters the encoding lacks.
    chars_dropped: usize,
}

struct Sample<'a> {
    product: &'a Product,
    path: PathBuf,
    label: String,
    source: String,
    chars_dropped: usize,
}

/// Returns the table of results.
pub(super) fn run(product: &Product, folder: &Path, tally: &mut Tally) -> Result<Vec<Vec<String>>> {
    let index: Vec<Entry> = read_index(folder)?;
    ensure!(index.len() == LEGACY_FILES, "found {} legacy files, not {LEGACY_FILES}", index.len());
    let heading = ["legacy file", "declared", "undeclared", "guess (not required)"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    for entry in index {
        let sample = Sample {
            product,
            path: folder.join(&entry.file),
            label: entry.encoding.replace("utf-16-", "utf-16"),
            source: read(&folder.join(&entry.source))?,
            chars_dropped: entry.chars_dropped,
        };
        let mut record = |how, result| tally.record(&format!("{} {how}", entry.file), result);
        let (declared, undeclared) = if whatwg(&sample.label).is_some() {
            let declared = record("declared", sample.decodes_as(&sample.label));
            (declared, record("undeclared", sample.is_diagnosed()))
        } else {
            // No flag could decode it, so there is none to suggest.
            let inert = clean(product, &sample.path, &[]).map(drop);
            let declared = record("declared", sample.is_refused());
            (declared + " (refused)", record("undeclared", inert) + " (inert)")
        };
        rows.push(vec![entry.file, declared, undeclared, sample.guess()?]);
    }
    Ok(rows)
}

impl Sample<'_> {
    fn decodes_as(&self, label: &str) -> Result<()> {
        let cleaned = clean(self.product, &self.path, &["--encoding", label])?;
        is_source_less_dropped(&self.source, self.chars_dropped, &cleaned.text)?;
        no_findings(&cleaned)
    }

    /// The message is right if following its advice gives the text.
    fn is_diagnosed(&self) -> Result<()> {
        let findings = clean(self.product, &self.path, &[])?.findings;
        let finding = findings.iter().find(|finding| finding.rule == "invalid_encoding");
        let message = &finding.context("no invalid_encoding finding")?.message;
        ensure!(message.contains("--encoding"), "{message:?} does not name the flag");
        let label = message
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')
            .find(|word| whatwg(word).is_some_and(|encoding| encoding != UTF_8))
            .with_context(|| format!("{message:?} names no encoding"))?;
        self.decodes_as(label).with_context(|| format!("the suggested {label}"))
    }

    fn is_refused(&self) -> Result<()> {
        let output = try_clean(self.product, &self.path, &["--encoding", &self.label])?;
        let refused = output.code == 2 && output.stdout.is_empty() && !output.stderr.is_empty();
        ensure!(refused, "not refused: {}", output.summary());
        Ok(())
    }

    fn guess(&self) -> Result<String> {
        let cleaned = clean(self.product, &self.path, &["--encoding", "guess"])?;
        let right = is_source_less_dropped(&self.source, self.chars_dropped, &cleaned.text).is_ok();
        Ok(format!("{}: {}", if right { "right" } else { "wrong" }, cleaned.encoding))
    }
}

/// WHATWG lists a few labels, such as ISO-2022-KR, only to forbid decoding them.
fn whatwg(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The index says how many characters were dropped but not which, so `text`
/// must be `source` less exactly that many, none of them ASCII. This needs no
/// decoder, and so shares none with the product.
fn is_source_less_dropped(source: &str, dropped: usize, text: &str) -> Result<()> {
    let mut rest = text;
    let mut missing = 0;
    for c in source.chars() {
        if let Some(after) = rest.strip_prefix(c) {
            rest = after;
        } else {
            missing += 1;
            ensure!(!c.is_ascii() && missing <= dropped, "expected {c:?} at {}", excerpt(rest));
        }
    }
    ensure!(rest.is_empty(), "text past the source's end: {}", excerpt(rest));
    ensure!(missing == dropped, "{missing} characters are missing, not {dropped}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_dropped_characters_may_be_missing() {
        let passes = |dropped, text| is_source_less_dropped("né‐là", dropped, text).is_ok();
        assert!(passes(0, "né‐là") && passes(1, "nélà"));
        for wrong in ["né‐là", "nlà", "é‐là", "né?là", "nélà!"] {
            assert!(!passes(1, wrong), "{wrong}");
        }
    }
}
