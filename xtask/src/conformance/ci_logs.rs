//! The readable view on real logs of CI services.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Cleaned, clean, read};
use crate::product::Product;
use crate::report::{Tally, files_in, kept_share};

// The sizes of the sets, so that a partial copy cannot pass for the whole.
const BUILDKITE_LOGS: usize = 4;
const FAILED_BUILDS: usize = 38;

pub(super) fn run(product: &Product, data: &Path, tally: &mut Tally) -> Result<Vec<Vec<String>>> {
    let mut rows = vec![["log", "viewer's lines kept", "quiet"].map(String::from).to_vec()];
    let logs = files_in(&data.join("ci-logs"), "bin")?;
    ensure!(logs.len() == BUILDKITE_LOGS, "found {} CI logs, not {BUILDKITE_LOGS}", logs.len());
    for path in logs {
        let name = format!("ci-logs/{}", path.file_stem().unwrap_or_default().display());
        let cleaned = clean(product, &path, &[])?;
        let share = kept_share(&read(&path.with_extension("txt"))?, &cleaned.text);
        tally.record(&name, share.check());
        rows.push(vec![name.clone(), share.to_string(), tally.record(&name, is_quiet(&cleaned))]);
    }

    let mut logs = files_in(&data.join("failed-builds/logdx"), "log")?;
    logs.extend(files_in(&data.join("failed-builds/cidiff"), "log")?);
    ensure!(logs.len() >= FAILED_BUILDS, "found only {} logs of failed builds", logs.len());
    let mut quiet = 0;
    for path in &logs {
        let result = is_quiet(&clean(product, path, &[])?);
        quiet += usize::from(result.is_ok());
        tally.record(&path.display().to_string(), result);
    }
    rows.push(vec!["failed-builds".into(), "-".into(), format!("{quiet} of {}", logs.len())]);
    Ok(rows)
}

fn is_quiet(cleaned: &Cleaned) -> Result<()> {
    for finding in &cleaned.findings {
        ensure!(["Info", "Low"].contains(&&*finding.severity), "it raised {:?}", finding.rule);
    }
    Ok(())
}
