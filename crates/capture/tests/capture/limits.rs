//! Every limit and policy.

use ttyward_envelope::{End, OnLimit, StoppedBy};

use crate::*;

#[test]
fn a_timeout_keeps_the_output() {
    for command in both("printf 'stage B'; sleep 60") {
        let outcome = run(command.limits(limits(|limits| limits.timeout = Some(SHORT * 3))));
        assert_eq!(outcome.status.stopped_by, Some(StoppedBy::Timeout));
        assert_eq!(outcome.status.signal, Some(libc::SIGTERM));
        assert_eq!((&*text(&outcome.stdout), outcome.stdout.end), ("stage B", End::Eof));
    }
}

#[test]
fn an_endless_writer_cannot_starve_the_timeout() {
    let limits = limits(|limits| (limits.timeout, limits.max_output) = (Some(SHORT), None));
    assert_eq!(run(sh("yes").limits(limits)).status.stopped_by, Some(StoppedBy::Timeout));
}

#[test]
fn a_stuck_consumer_holds_up_the_child_but_not_the_timeout_and_is_not_idleness() {
    let folder = tempfile::tempdir().unwrap();
    let limits =
        limits(|limits| (limits.timeout, limits.idle_timeout) = (Some(SHORT * 6), Some(SHORT * 2)));
    let mut running =
        sh("echo $$ >pid; exec yes").cwd(folder.path()).limits(limits).spawn().unwrap();
    let pid = pid_in(&folder.path().join("pid"));
    eventually("the child is reaped", || state(&pid).is_none());
    let chunks = std::iter::from_fn(|| running.blocking_next());
    let received: u64 = chunks.map(|chunk| chunk.untrusted_bytes().len() as u64).sum();
    let outcome = running.blocking_finish();
    assert_eq!(outcome.status.stopped_by, Some(StoppedBy::Timeout));
    assert_eq!((outcome.stdout.observed_bytes, outcome.stdout.end), (received, End::Eof));
    assert!(received < 2 << 20);
}

#[test]
fn silence_is_stopped() {
    let limits = limits(|limits| limits.idle_timeout = Some(SHORT));
    let outcome = run(sh("echo a; sleep 60").limits(limits));
    assert_eq!(outcome.status.stopped_by, Some(StoppedBy::IdleTimeout));
}

#[test]
fn max_output_counts_both_streams_even_after_a_quick_exit() {
    let stopped_by = |script| {
        run(sh(script).limits(limits(|limits| limits.max_output = Some(6)))).status.stopped_by
    };
    assert_eq!(stopped_by("printf abc; printf abc >&2"), None);
    assert_eq!(stopped_by("printf abc; printf abcd >&2"), Some(StoppedBy::OutputLimit));
    assert_eq!(stopped_by("yes"), Some(StoppedBy::OutputLimit));
}

#[test]
fn a_flood_passes_the_rate_limit() {
    let limits = limits(|limits| limits.max_rate = Some(100_000));
    assert!(run(sh("seq 1000").limits(limits.clone())).status.success());
    assert_eq!(run(sh("yes").limits(limits)).status.stopped_by, Some(StoppedBy::RateLimit));
}

fn retaining(retain: u64, policy: OnLimit) -> Limits {
    limits(|limits| (limits.retain, limits.on_limit) = (retain, policy))
}

#[test]
fn drain_keeps_both_ends_and_counts_the_middle() {
    let command = sh("printf head; head -c 1000000 /dev/zero; printf tail");
    let (cut, whole) = (run(command.clone().limits(retaining(8, OnLimit::Drain))), run(command));
    assert!(cut.status.success());
    assert_eq!((&*text(&cut.stdout), cut.stdout.retained.gap()), ("headtail", 1_000_000));
    assert_eq!((cut.stdout.observed_bytes, cut.stdout.sha256), (1_000_008, whole.stdout.sha256));
}

#[test]
fn stop_acts_one_byte_past_retain() {
    let status = |script| run(sh(script).limits(retaining(4, OnLimit::Stop))).status;
    assert!(status("printf 1234; printf 1234 >&2").success());
    let stopped = status("printf 12345; sleep 60");
    assert_eq!(stopped.stopped_by, Some(StoppedBy::OutputLimit));
    assert_eq!(stopped.signal, Some(libc::SIGTERM));
}

#[test]
fn return_leaves_the_child_running_and_reports_no_status() {
    for command in both(&format!("echo $$; {SURVIVOR}")) {
        let folder = tempfile::tempdir().unwrap();
        let mut running =
            command.cwd(folder.path()).limits(retaining(1, OnLimit::Return)).spawn().unwrap();
        let pid = line(&mut running);
        let Outcome { status, stdout, stderr, .. } = running.blocking_finish();
        assert_eq!((status.exit_code, status.signal, status.left_running), (None, None, true));
        assert_eq!(status.stopped_by, Some(StoppedBy::OutputLimit));
        assert_eq!((stdout.end, stderr.end), (End::Cutoff, End::Cutoff));
        assert_survives(folder.path());
        eventually("the child is reaped", || state(&pid).is_none());
    }
}

#[test]
fn huge_limits_do_not_overflow() {
    let limits = limits(|limits| {
        limits.timeout = Some(Duration::MAX);
        limits.idle_timeout = Some(Duration::MAX);
        limits.kill_grace = Duration::MAX;
        limits.drain = Duration::MAX;
        limits.retain = u64::MAX;
        limits.max_rate = Some(u64::MAX);
        limits.max_output = Some(1);
    });
    let outcome = run(sh("echo a; exec sleep 60").limits(limits));
    assert_eq!(outcome.status.signal, Some(libc::SIGTERM));
}
