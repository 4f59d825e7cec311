//! The readable view against the screen view, on real programs that redraw several rows.

use anyhow::{Context, Result, ensure};

use crate::product::{Output, Product, Sandbox};
use crate::report::{Tally, kept_share};

/// Each with the size of its pty.
const RECORDINGS: [(&str, &str); 15] = [
    ("apt", "80x24"),
    ("bazel", "120x40"),
    ("gradle", "120x40"),
    ("jest", "120x40"),
    ("listr", "80x24"),
    ("nextest", "120x40"),
    ("nextest-narrow", "80x24"),
    ("ninja", "120x40"),
    ("pnpm", "120x40"),
    ("rich-progress", "120x40"),
    ("tqdm", "80x24"),
    ("uv", "120x40"),
    ("vitest", "120x40"),
    ("yarn", "120x40"),
    ("zig", "100x30"),
];

pub(super) fn run(product: &Product, tally: &mut Tally) -> Result<Vec<Vec<String>>> {
    let heading = ["recording", "screen's lines", "size", "with --size", "size"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    let sandbox = Sandbox::new()?;
    for (name, size) in RECORDINGS {
        let clean = |flags: &[&str]| -> Result<String> {
            let path = crate::root().join(format!("fixtures/recordings/{name}.bin"));
            let output =
                Output::of(sandbox.command(product.path()).arg("clean").args(flags).arg(path))?;
            ensure!(output.code == 0, "{name} gave {}", output.summary());
            String::from_utf8(output.stdout).context(name)
        };
        let screen = clean(&["--view", "screen", "--size", size])?;
        let mut row = vec![name.to_owned()];
        for readable in [clean(&[])?, clean(&["--size", size])?] {
            let share = kept_share(&screen, &readable);
            let ratio = readable.len() as f64 / screen.len() as f64;
            let check = || {
                ensure!(ratio <= 2.0, "it is {ratio:.1} times the size of the screen view");
                share.check()
            };
            tally.record(name, check());
            row.extend([share.to_string(), format!("{ratio:.2}")]);
        }
        rows.push(row);
    }
    Ok(rows)
}
