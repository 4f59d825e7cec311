//! The screen view against other emulators' reference screens.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::{read, read_index};
use crate::inert::{self, Alphabet};
use crate::product::{Output, Product, Sandbox};
use crate::report::{Tally, same_text};

// The sizes of the sets, so that a partial copy cannot pass for the whole.
const SETS: [(&str, usize); 2] = [("alacritty", 43), ("xtermjs", 76)];
const AGREED: usize = 87;
const AGREED_NEEDED: usize = 85;

/// A screen is agreed if two of these reproduce it.
const JUDGES: [&str; 3] = ["xterm.js-", "tmux-", "pyte-"];
const MISSES: &str = "fixtures/screen-misses.toml";

#[derive(Deserialize)]
struct Entry {
    name: String,
    cols: u16,
    rows: u16,
    lf_as_crlf: bool,
    /// The emulators that reproduce the screen, each with its version.
    agrees: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MissFile {
    misses: BTreeMap<String, String>,
}

#[derive(Default)]
struct Score {
    matched: usize,
    of: usize,
}

/// Returns the table of scores and the table of known misses.
pub(super) fn run(
    product: &Product,
    folder: &Path,
    tally: &mut Tally,
) -> Result<[Vec<Vec<String>>; 2]> {
    let mut listed = known_misses()?;
    let (mut agreed, mut other) = (Score::default(), Score::default());
    let mut misses = vec![["known miss", "kind", "reason"].map(String::from).to_vec()];
    for (set, size) in SETS {
        let folder = folder.join(set);
        let index: Vec<Entry> = read_index(&folder)?;
        ensure!(index.len() == size, "found {} {set} screens, not {size}", index.len());
        for entry in index {
            let name = format!("{set}/{}", entry.name);
            let expected = read(&folder.join(format!("{}.txt", entry.name)))?;
            let compared = entry.render(product, &folder).map(|text| same_text(&expected, &text));

            let (kind, score) =
                if entry.is_agreed() { ("agreed", &mut agreed) } else { ("other", &mut other) };
            score.of += 1;
            score.matched += usize::from(matches!(compared, Ok(Ok(()))));
            let reason = listed.remove(&name);
            // A listing excuses a different screen, but not a crash or a live control.
            let result = compared.and_then(|same| judge(same, reason.is_some()));
            if let Some(reason) = reason.filter(|_| result.is_ok()) {
                misses.push(vec![name.clone(), kind.into(), reason]);
            }
            tally.record(&format!("{name} ({kind})"), result);
        }
    }
    ensure!(agreed.of == AGREED, "found {} agreed screens, not {AGREED}", agreed.of);
    for name in listed.keys() {
        tally.record(name, Err(anyhow!("listed in {MISSES}, but there is no such screen")));
    }
    tally.record("agreed screens", enough(agreed.matched));

    let row = |kind: &str, score: Score, needed: String| {
        vec![kind.into(), score.matched.to_string(), score.of.to_string(), needed]
    };
    let scores = vec![
        ["screens", "matched", "of", "needed"].map(String::from).to_vec(),
        row("agreed", agreed, AGREED_NEEDED.to_string()),
        row("other", other, "-".into()),
    ];
    Ok([scores, misses])
}

impl Entry {
    fn is_agreed(&self) -> bool {
        let agrees = |judge: &&str| self.agrees.iter().any(|name| name.starts_with(judge));
        JUDGES.into_iter().filter(agrees).count() >= 2
    }

    fn render(&self, product: &Product, folder: &Path) -> Result<String> {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.command(product.path());
        command
            .args(["clean", "--view", "screen", "--visible", "--size"])
            .arg(format!("{}x{}", self.cols, self.rows))
            .args(self.lf_as_crlf.then_some("--onlcr"))
            .arg(folder.join(format!("{}.in", self.name)));
        let output = Output::of(&mut command)?;
        ensure!(output.code == 0, "{}", output.summary());
        Ok(inert::check(&output.stdout, Alphabet::Text)?.into())
    }
}

fn known_misses() -> Result<BTreeMap<String, String>> {
    let file: MissFile = toml::from_str(&read(&crate::root().join(MISSES))?).context(MISSES)?;
    for (name, reason) in &file.misses {
        ensure!(!reason.trim().is_empty(), "{MISSES} gives no reason for {name}");
    }
    Ok(file.misses)
}

fn judge(same: Result<()>, listed: bool) -> Result<()> {
    match (same, listed) {
        (Ok(()), true) => bail!("it matches now, so remove it from {MISSES}"),
        (Err(_), true) => Ok(()),
        (same, false) => same,
    }
}

fn enough(matched: usize) -> Result<()> {
    ensure!(matched >= AGREED_NEEDED, "{matched} of {AGREED} match, fewer than {AGREED_NEEDED}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_must_name_exactly_the_misses() {
        let miss = || same_text("a", "b");
        assert!(judge(Ok(()), false).is_ok() && judge(miss(), true).is_ok());
        assert!(judge(Ok(()), true).is_err() && judge(miss(), false).is_err());
    }

    #[test]
    fn the_committed_list_loads() {
        known_misses().unwrap();
    }
}
