//! The co-authors of a range's commits, read through the user's git.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use jiff::Timestamp;
use ttyward_report::Commits;

use crate::output::Progress;

const FORMAT: &str =
    "--format=%ct%x1f%(trailers:key=Co-authored-by,valueonly,unfold,separator=%x1f)";
/// How much of one commit's trailers is read.
const MAX_LINE: u64 = 64 * 1024;

/// The commits of `HEAD` that were made `during` the range. There are none to count outside a
/// repository, before its first commit, or without git.
pub(super) fn during(
    during: &Range<Timestamp>,
    progress: &mut Progress,
) -> anyhow::Result<Option<Commits>> {
    let head =
        git().args(["rev-parse", "--verify", "--quiet", "HEAD"]).stdout(Stdio::null()).status();
    if !head.is_ok_and(|status| status.success()) {
        return Ok(None);
    }
    // Unlike `log`, `rev-list` starts no pager or signature checker that the repository names.
    let mut child = git()
        .args(["rev-list", FORMAT])
        .arg(format!("--max-age={}", during.start.as_second().max(0)))
        .args(["HEAD", "--"])
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start git")?;
    let counted = child.stdout.take().map(|list| count(BufReader::new(list), during, progress));
    let status = child.wait()?;
    ensure!(status.success(), "git rev-list ended with {status}");
    Ok(counted.transpose()?)
}

fn git() -> Command {
    let mut git = ttyward_host::git::command(Path::new("."));
    git.env("GIT_NO_LAZY_FETCH", "1").stderr(Stdio::null());
    git
}

fn count(
    mut list: impl BufRead,
    during: &Range<Timestamp>,
    progress: &mut Progress,
) -> io::Result<Commits> {
    let (mut commits, mut line, mut done) = (Commits::default(), Vec::new(), 0u64);
    while list.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            list.skip_until(b'\n')?;
        }
        let text = String::from_utf8_lossy(&line);
        let mut fields = text.split('\x1f');
        // The `commit ID` line before each has no time.
        let at = fields.next().and_then(|time| Timestamp::from_second(time.parse().ok()?).ok());
        if at.is_some_and(|at| during.contains(&at)) {
            commits.add(fields);
            done += 1;
            progress.update(format_args!("reading commit {done}"));
        }
        line.clear();
    }
    Ok(commits)
}
