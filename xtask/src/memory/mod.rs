//! A benchmark of peak memory and time on large and hostile input.

pub(crate) mod measure;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::measure::{Usage, usage};
use crate::product::{Product, Sandbox};
use crate::report::{Tally, print_table};

const MIB: usize = 1 << 20;
const RUN_BOUND_MIB: f64 = 96.0;
const CLEAN_BOUND_MIB: f64 = 40.0;

/// Linear time makes the large input take four times as long as the small one.
const SMALL: usize = 8 * MIB;
const LARGE: usize = 32 * MIB;

/// `clean` is quick enough to be timed by the best of several runs.
const REPEATS: usize = 3;

/// Scripts for `run`, each of which prints 600 MB.
const RUNS: &[(&str, &str)] = &[
    ("stdout", "yes 'compiling unit 1234 of the project' | head -c 600000000"),
    (
        "both-streams",
        "yes 'compiling unit 1234 of the project' | head -c 300000000 &
         yes 'error: unit 1234 was rejected' | head -c 300000000 >&2; wait",
    ),
    ("short-lines", "yes | head -c 600000000"),
    ("one-line", "head -c 600000000 /dev/zero | tr '\\0' z"),
];

/// Inputs for `clean`: a name, an opening, and a unit that is repeated after it.
const INPUTS: &[(&str, &str, &str)] = &[
    ("open-osc", "\x1b]0;", "payload "),
    ("endless-csi", "\x1b[", "1;"),
    ("combining-marks", "a", "\u{301}"),
    ("one-line", "", "word "),
    ("cr-frames", "", "step one of many\rnext part begins\r"),
    ("backspaces", "", "abc\x08\x08"),
    ("cursor-moves", "", "ab\x1b[900Ccd\x1b[700D\x1b[K\x1b[5G"),
];

pub(crate) fn run(product: &Product, filter: Option<&str>) -> Result<bool> {
    let wanted = |name: &str| filter.is_none_or(|filter| name.contains(filter));
    let heading = ["workload", "peak MiB", "bound", "seconds", "32 MiB / 8 MiB", "result"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    let mut tally = Tally::default();
    let mut add = |name: String, usage: Usage, bound: f64, ratio: String| {
        let result = tally.record(&name, within(&usage, bound));
        let (peak, seconds) = (format!("{:.1}", peak_mib(&usage)), format!("{:.2}", usage.seconds));
        rows.push(vec![name, peak, bound.to_string(), seconds, ratio, result]);
    };

    for (name, script) in RUNS {
        let name = format!("run/{name}");
        if wanted(&name) {
            eprintln!("measuring {name}");
            let args = ["run", "--", "bash", "-c", script];
            let usage = usage(&Sandbox::new()?, product.path(), &args).context(name.clone())?;
            add(name, usage, RUN_BOUND_MIB, "-".into());
        }
    }
    for (name, opening, unit) in INPUTS {
        let name = format!("clean/{name}");
        if wanted(&name) {
            eprintln!("measuring {name}");
            let measure = |size| clean(product, opening, unit, size).context(name.clone());
            let (small, large) = (measure(SMALL)?, measure(LARGE)?);
            let ratio = format!("{:.1}", large.seconds / small.seconds);
            add(name, large, CLEAN_BOUND_MIB, ratio);
        }
    }

    print_table(&rows);
    let floor = usage(&Sandbox::new()?, Path::new("true"), &[])?;
    println!("\nNo peak can read below {:.1} MiB, the figure for `true`.", peak_mib(&floor));
    Ok(tally.finish())
}

/// The highest peak and the shortest time of several runs.
fn clean(product: &Product, opening: &str, unit: &str, size: usize) -> Result<Usage> {
    let sandbox = Sandbox::new()?;
    let input = opening.to_owned() + &unit.repeat(size.div_ceil(unit.len()));
    let path = sandbox.input(input.as_bytes())?;
    let args = ["clean", path.to_str().context("the temporary folder's name is not UTF-8")?];
    let mut result = Usage { peak_bytes: 0, seconds: f64::INFINITY };
    for _ in 0..REPEATS {
        let once = usage(&sandbox, product.path(), &args)?;
        result.peak_bytes = result.peak_bytes.max(once.peak_bytes);
        result.seconds = result.seconds.min(once.seconds);
    }
    Ok(result)
}

fn within(usage: &Usage, bound_mib: f64) -> Result<()> {
    let peak = peak_mib(usage);
    ensure!(peak < bound_mib, "peaked at {peak:.1} MiB, over the bound of {bound_mib} MiB");
    Ok(())
}

fn peak_mib(usage: &Usage) -> f64 {
    usage.peak_bytes as f64 / MIB as f64
}
