//! The slowest inputs: those that are known, and those that a search finds now.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Targets;
use super::inputs::{self, MIB};
use crate::memory::measure::usage_reading;
use crate::product::{self, Product, Profile, Sandbox};
use crate::report::print_table;

const SEARCH_SECONDS: &str = "60";
const LEN: usize = 4 * MIB;

/// A view, whether it redacts, what the input starts with, and what it then repeats.
type Case = (String, bool, String, String);

const KNOWN: [(&str, bool, &str); 8] = [
    ("readable", false, "error: \x1bMfailed \u{200d}|"),
    ("readable", false, "a\x08b\x08"),
    ("readable", true, "token="),
    ("readable", true, "pass:"),
    ("screen", false, "a\x1b[65535b"),
    ("screen", false, "\u{1100}\u{1100}\x08"),
    ("screen", true, "\u{1100}\u{1100}\x08"),
    ("screen", false, "\u{1f1e9}\u{1f1ea}\x08"),
];

pub(super) fn run(product: &Product, targets: &mut Targets) -> Result<()> {
    let timer = product::build("xtask-speed", Profile::Release)?;
    let search = Command::new(timer).args(["--slowest", SEARCH_SECONDS]).output()?;
    ensure!(search.status.success(), "{}", String::from_utf8_lossy(&search.stderr));
    let found: Vec<Case> = serde_json::from_slice(&search.stdout)?;
    let known =
        KNOWN.map(|(view, redacts, unit)| (view.into(), redacts, String::new(), unit.into()));

    let mut rows = vec![["clean", "MB/s", "times ansi2txt", "input"].map(String::from).to_vec()];
    let mut worst = 0.0_f64;
    for (view, redacts, start, unit) in known.into_iter().chain(found) {
        let sandbox = Sandbox::new()?;
        let bytes = [start.as_bytes(), &inputs::repeated(unit.as_bytes(), LEN)].concat();
        let input = sandbox.input(&bytes)?;
        let view = view.to_lowercase();
        let args = &["clean", "--view", &view, "--redact"][..3 + usize::from(redacts)];
        let ours = usage_reading(&sandbox, product.path(), args, Some(&input))?.seconds;
        let theirs = usage_reading(&sandbox, Path::new("ansi2txt"), &[], Some(&input))
            .context("cannot time ansi2txt, which is in colorized-logs")?;
        worst = worst.max(ours / theirs.seconds);
        rows.push(vec![
            args[1..].join(" "),
            format!("{:.1}", LEN as f64 / 1e6 / ours),
            format!("{:.0}", ours / theirs.seconds),
            format!("{}({})*", start.escape_default(), unit.escape_default()),
        ]);
    }
    print_table(&rows);
    targets.at_most("the slowest input / ansi2txt, time", worst, 15.0);
    Ok(())
}
