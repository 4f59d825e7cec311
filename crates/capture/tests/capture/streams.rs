//! Output, input, the status and the end of each stream.

use std::io::Write;

use ttyward_capture::{Chunk, Stdin};
use ttyward_envelope::{End, Mode, Stream};

use crate::*;

#[test]
fn streams_and_status_are_separate_facts() {
    for command in both("printf abc; echo '\"exit_code\": 0' >&2; exit 137") {
        let outcome = run(command);
        assert_eq!((outcome.status.exit_code, outcome.status.signal), (Some(137), None));
        assert_eq!((outcome.stdout.end, outcome.stderr.end), (End::Eof, End::Eof));
        assert_eq!(text(&outcome.stderr), "\"exit_code\": 0\n");
        let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(outcome.stdout.sha256, digest);
    }
}

#[test]
fn death_by_signal_is_no_exit_code() {
    for command in both("echo halfway; kill -s KILL $$") {
        let Outcome { status, stdout, .. } = run(command);
        assert_eq!((status.exit_code, status.signal, status.stopped_by), (None, Some(9), None));
        assert_eq!(text(&stdout), "halfway\n");
    }
}

#[test]
fn merging_keeps_the_exact_order() {
    for command in both("echo a; echo b >&2; echo c") {
        let outcome = run(command.mode(Mode::Merged));
        assert_eq!(text(&outcome.stdout), "a\nb\nc\n");
        assert_eq!((outcome.stderr.observed_bytes, outcome.stderr.end), (0, End::Eof));
    }
}

#[test]
fn full_pipes_do_not_deadlock() {
    let command = sh("head -c 300000 /dev/zero >&2; cat").stdin(Stdin::Bytes(vec![b'x'; 1 << 20]));
    let mut running = command.spawn().unwrap();
    let mut sizes = [0, 0];
    while let Some(chunk) = running.blocking_next() {
        assert!((1..=Chunk::MAX_BYTES).contains(&chunk.untrusted_bytes().len()));
        sizes[usize::from(chunk.stream == Stream::Stderr)] += chunk.untrusted_bytes().len();
    }
    assert_eq!(sizes, [1 << 20, 300_000]);
    assert_eq!(running.blocking_finish().order.chunks[0].stream, Stream::Stderr);
}

#[test]
fn eof_is_not_exit() {
    for command in both("exec >&- 2>&-; sleep .1; exit 4") {
        assert_eq!(run(command).status.exit_code, Some(4));
    }
}

#[test]
fn exit_is_not_eof_and_background_jobs_live_on() {
    for command in both(&format!("echo launched; ({SURVIVOR}) &")) {
        let folder = tempfile::tempdir().unwrap();
        let outcome = run(command.cwd(folder.path()));
        assert!(outcome.status.success());
        assert_eq!((&*text(&outcome.stdout), outcome.stdout.end), ("launched\n", End::Cutoff));
        assert_survives(folder.path());
    }
}

#[test]
fn the_drain_reads_late_output_but_is_never_extended() {
    let patient = limits(|limits| limits.drain = PATIENCE);
    let late = run(sh("(sleep .1; echo late) &").limits(patient));
    assert_eq!((&*text(&late.stdout), late.stdout.end), ("late\n", End::Eof));

    let folder = tempfile::tempdir().unwrap();
    let chatty = sh("(while [ -d \"$PWD\" ]; do echo beat; done) &").cwd(folder.path());
    assert_eq!(run(chatty).stdout.end, End::Cutoff);
}

#[test]
fn a_stuck_consumer_loses_nothing_at_exit() {
    // Pauses keep the writes apart, so that they fill the queue and the rest waits in the pipe.
    let script =
        "for i in $(seq 20); do echo; sleep .01; done; head -c 9000 /dev/zero; echo $$ >pid";
    for command in both(script) {
        let folder = tempfile::tempdir().unwrap();
        let no_drain = limits(|limits| limits.drain = Duration::ZERO);
        let mut running = command.cwd(folder.path()).limits(no_drain).spawn().unwrap();
        let pid = pid_in(&folder.path().join("pid"));
        eventually("the child is reaped", || state(&pid).is_none());
        let chunks = std::iter::from_fn(|| running.blocking_next());
        assert_eq!(chunks.map(|chunk| chunk.untrusted_bytes().len()).sum::<usize>(), 9020);
        assert_eq!(running.blocking_finish().stdout.end, End::Eof);
    }
}

#[test]
fn stdin_is_null_and_may_be_ignored() {
    assert_eq!(run(sh("read a || exit 4")).status.exit_code, Some(4));
    assert!(run(sh("exec <&-").stdin(Stdin::Bytes(vec![0; 1 << 20]))).status.success());
}

#[test]
fn stdin_comes_from_a_file_or_a_fifo() {
    let folder = tempfile::tempdir().unwrap();
    run(sh("echo filed >file; mkfifo fifo").cwd(folder.path()));
    let from = |script, name| sh(script).stdin(Stdin::File(folder.path().join(name)));
    assert_eq!(text(&run(from("cat", "file")).stdout), "filed\n");

    let running = from("cat", "fifo").spawn().unwrap();
    let writer = std::fs::File::options().write(true).open(folder.path().join("fifo"));
    writer.unwrap().write_all(b"late").unwrap();
    assert_eq!(text(&running.blocking_finish().stdout), "late");
    assert!(run(from("true", "fifo")).status.success(), "a FIFO that nobody writes to");
}

#[test]
fn debug_shows_no_content() {
    let command = sh("echo secret").env("A", "secret");
    let mut running = command.spawn().unwrap();
    let shown =
        format!("{command:?} {:?} {:?}", running.blocking_next(), running.blocking_finish());
    assert!(!shown.contains("secret") && !shown.contains("115, 101"));
}

#[tokio::test]
async fn both_forms_work_inside_a_runtime() {
    let mut running = sh("head -c 30000000 /dev/zero").spawn().unwrap();
    assert!(running.next().await.is_some());
    while running.blocking_next().is_some() {}
    assert_eq!(running.finish().await.stdout.observed_bytes, 30_000_000);
}
