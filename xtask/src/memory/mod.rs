//! A benchmark of peak memory and time on large and hostile input.

pub(crate) mod measure;
mod workloads;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::measure::{Usage, usage};
use self::workloads::Input;
use crate::product::{Product, Sandbox};
use crate::report::{Tally, print_table};

const MIB: usize = 1 << 20;
const RUN_BOUND_MIB: f64 = 96.0;
const CLEAN_BOUND_MIB: f64 = 40.0;
const SCREEN_BOUND_MIB: f64 = 96.0;

/// Linear time makes the large input take four times as long as the small one.
const SMALL: usize = 8 * MIB;
const LARGE: usize = 32 * MIB;

/// `clean` is quick enough to be timed by the best of several runs.
const REPEATS: usize = 3;

pub(crate) fn run(product: &Product, filter: Option<&str>) -> Result<bool> {
    let wanted = |name: &str| filter.is_none_or(|filter| name.contains(filter));
    let heading = ["workload", "peak MiB", "bound", "seconds", "32 MiB / 8 MiB", "result"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    let mut tally = Tally::default();
    // A workload that crashes or hangs fails its own row, and the others are still measured.
    let mut add = |name: String, bound: f64, measured: Result<(Usage, String)>| {
        let [peak, seconds, ratio] = match &measured {
            Ok((usage, ratio)) => {
                [format!("{:.1}", peak_mib(usage)), format!("{:.2}", usage.seconds), ratio.clone()]
            }
            Err(_) => ["-"; 3].map(String::from),
        };
        let result = tally.record(&name, measured.and_then(|(usage, _)| within(&usage, bound)));
        rows.push(vec![name, peak, bound.to_string(), seconds, ratio, result]);
    };

    for (name, script) in workloads::RUNS {
        let name = format!("run/{name}");
        if wanted(&name) {
            eprintln!("measuring {name}");
            let args = ["run", "--", "bash", "-c", script];
            let usage = usage(&Sandbox::new()?, product.path(), &args);
            add(name, RUN_BOUND_MIB, usage.map(|usage| (usage, "-".into())));
        }
    }
    for (group, view, bound, inputs) in [
        ("clean", "readable", CLEAN_BOUND_MIB, workloads::readable()),
        ("redact", "readable", CLEAN_BOUND_MIB, workloads::redaction()),
        ("screen", "screen", SCREEN_BOUND_MIB, workloads::screen()),
    ] {
        for input in inputs {
            let name = format!("{group}/{}", input.name);
            if wanted(&name) {
                eprintln!("measuring {name}");
                add(name, bound, with_ratio(|size| clean(product, view, &input, size)));
            }
        }
    }

    print_table(&rows);
    let floor = usage(&Sandbox::new()?, Path::new("true"), &[])?;
    println!("\nNo peak can read below {:.1} MiB, the figure for `true`.", peak_mib(&floor));
    Ok(tally.finish())
}

/// The usage at the large size, and how many times longer it took than the small one.
fn with_ratio(measure: impl Fn(usize) -> Result<Usage>) -> Result<(Usage, String)> {
    let (small, large) = (measure(SMALL)?, measure(LARGE)?);
    let ratio = format!("{:.1}", large.seconds / small.seconds);
    Ok((large, ratio))
}

/// The highest peak and the shortest time of several runs.
fn clean(product: &Product, view: &str, input: &Input, size: usize) -> Result<Usage> {
    let sandbox = Sandbox::new()?;
    let path = sandbox.input(input.text(size).as_bytes())?;
    let path = path.to_str().context("the temporary folder's name is not UTF-8")?;
    let args = [&["clean", "--view", view], input.flags, &[path]].concat();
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
