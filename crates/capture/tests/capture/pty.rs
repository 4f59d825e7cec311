//! Runs under a terminal.

use ttyward_capture::{Input, InputError, Stdin};
use ttyward_envelope::{End, Mode, OnLimit, StoppedBy};

use crate::*;

fn ptys(script: &str) -> [Command; 2] {
    let patient = limits(|limits| limits.drain = PATIENCE);
    both(script).map(|command| command.mode(Mode::Pty).limits(patient.clone()))
}

/// Reads until `signal`, which a terminal may deliver in pieces.
fn until(running: &mut Running, signal: &str) -> String {
    let mut seen = Vec::new();
    while !String::from_utf8_lossy(&seen).contains(signal) {
        let chunk = running.blocking_next().unwrap_or_else(|| panic!("no {signal:?} came"));
        seen.extend(chunk.untrusted_bytes());
    }
    String::from_utf8(seen).unwrap()
}

/// Starts a script and waits until it has printed the line `ready`.
fn ready(command: Command) -> (Running, Input) {
    let mut running = command.spawn().unwrap();
    until(&mut running, "ready\r\n");
    let input = running.input().unwrap();
    (running, input)
}

#[test]
fn all_three_streams_are_the_controlling_terminal() {
    let script = "test -t 0 && echo out && echo err >&2 && echo tty >/dev/tty; stty size; exit 3";
    for command in ptys(script) {
        let Outcome { status, stdout, stderr, .. } = run(command.clone());
        assert_eq!(text(&stdout), "out\r\nerr\r\ntty\r\n40 120\r\n");
        assert_eq!((status.exit_code, stdout.end), (Some(3), End::Eof));
        assert_eq!((stderr.observed_bytes, stderr.end), (0, End::Eof));
        assert!(text(&run(command.size(100, 30)).stdout).ends_with("30 100\r\n"));
    }
}

#[test]
fn only_a_terminal_takes_input() {
    fn shareable(_: Option<impl Clone + Send + Sync>) {}
    let running = sh("true").spawn().unwrap();
    assert!(running.input().is_none());
    shareable(running.input());
}

#[test]
fn the_environment_describes_the_terminal() {
    let env = Command::new("env").mode(Mode::Pty);
    let value = |command: &Command, name: &str| {
        let all = text(&run(command.clone()).stdout);
        all.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).map(String::from)
    };
    for command in [env.clone(), env.keep_env(true)] {
        assert_eq!(value(&command, "TERM").unwrap(), "xterm-256color");
        assert_eq!(value(&command, "NO_COLOR"), std::env::var("NO_COLOR").ok());
        assert_eq!(value(&command.env("TERM", "vt100"), "TERM").unwrap(), "vt100");
    }
}

#[test]
fn a_script_with_no_interpreter_line_gets_the_terminal_on_the_second_try() {
    let folder = tempfile::tempdir().unwrap();
    run(sh("echo 'echo tty >/dev/tty' >bare; chmod +x bare").cwd(folder.path()));
    for guard in [false, true] {
        let command = Command::new("./bare").cwd(folder.path()).mode(Mode::Pty).guard(guard);
        assert_eq!(text(&run(command).stdout), "tty\r\n");
    }
}

#[test]
fn typing_is_echoed_and_erased_by_character() {
    for command in ptys("echo ready; read -r word; echo \"[$word]\"") {
        let (running, input) = ready(command);
        input.send("aé\x7f".as_bytes()).unwrap();
        input.send(b"b\r").unwrap();
        let printed = text(&running.blocking_finish().stdout);
        assert!(printed.contains("aé") && printed.ends_with("[ab]\r\n"), "{printed:?}");
        assert_eq!(input.send(b"late"), Err(InputError::Closed));
        assert_eq!(input.resize(80, 24), Err(InputError::Closed));
    }
}

#[test]
fn a_full_queue_arrives_whole_and_in_order() {
    let bytes: Vec<u8> = (0..Input::MAX_QUEUED).map(|i| (i % 251) as u8).collect();
    for command in ptys("stty raw -echo -iexten; printf 'ready\\r\\n'; head -c 1048576") {
        let (running, input) = ready(command);
        bytes.chunks(1000).for_each(|piece| input.send(piece).unwrap());
        let kept = running.blocking_finish().stdout.retained;
        assert!([kept.untrusted_head(), kept.untrusted_tail()].concat()[7..] == bytes);
    }
}

#[test]
fn a_child_that_never_reads_delays_nothing() {
    for command in ptys("stty -icanon -echo; echo ready; exec sleep 60") {
        let (running, input) = ready(command.stdin(Stdin::Bytes(b"line\n".repeat(1 << 20))));
        assert_eq!(input.send(&vec![0; Input::MAX_QUEUED + 1]), Err(InputError::Full));
        eventually("the queue is full", || input.send(&[b'a'; 1 << 18]) == Err(InputError::Full));
        running.stopper().stop();
        let Outcome { status, stdout, .. } = running.blocking_finish();
        assert_eq!((status.signal, stdout.end), (Some(libc::SIGTERM), End::Eof));
    }
}

#[test]
fn the_interrupt_key_gets_through_a_flood() {
    for command in ptys("echo ready; exec yes") {
        let (running, input) = ready(command);
        input.send(b"\x03").unwrap();
        let status = running.blocking_finish().status;
        assert_eq!((status.signal, status.stopped_by), (Some(libc::SIGINT), None));
    }
}

#[test]
fn a_resize_is_signalled() {
    for command in ptys("trap 'stty size; exit' WINCH; echo ready; while :; do sleep .02; done") {
        let (running, input) = ready(command);
        input.resize(90, 20).unwrap();
        assert_eq!(text(&running.blocking_finish().stdout), "ready\r\n20 90\r\n");
    }
}

#[test]
fn stdin_is_typed_and_then_ended() {
    let folder = tempfile::tempdir().unwrap();
    let (source, copy) = (folder.path().join("source"), folder.path().join("copy"));
    for typed in ["", "a\n", "a\nunfinished", &"many lines\n".repeat(20_000)] {
        std::fs::write(&source, typed).unwrap();
        let stdins = [Stdin::Bytes(typed.into()), Stdin::File(source.clone())];
        for (command, stdin) in ptys("cat >copy").into_iter().zip(stdins) {
            assert_eq!(run(command.cwd(folder.path()).stdin(stdin)).status.exit_code, Some(0));
            assert!(std::fs::read_to_string(&copy).unwrap() == typed);
        }
    }
}

#[test]
fn with_a_null_stdin_a_prompt_waits() {
    for command in ptys("read -r answer") {
        let outcome = run(command.limits(limits(|limits| limits.idle_timeout = Some(SHORT))));
        assert_eq!(outcome.status.stopped_by, Some(StoppedBy::IdleTimeout));
        assert_eq!(outcome.stdout.observed_bytes, 0);
    }
}

#[test]
fn nothing_is_lost_at_exit_with_a_slow_consumer_and_no_drain() {
    // The single bytes fill the queue, so the rest is still in the terminal at the exit.
    let script = "for i in 1 2 3 4 5 6 7 8; do printf x; sleep .02; done; head -c 7000 /dev/zero";
    for command in ptys(script) {
        let command = command.limits(limits(|limits| limits.drain = Duration::ZERO));
        let mut running = command.spawn().unwrap();
        let input = running.input().unwrap();
        eventually("the child has exited", || input.send(b"") == Err(InputError::Closed));
        let chunks = std::iter::from_fn(|| running.blocking_next());
        assert_eq!(chunks.map(|chunk| chunk.untrusted_bytes().len()).sum::<usize>(), 7008);
    }
}

#[test]
fn a_child_that_closes_its_streams_keeps_its_terminal() {
    for command in ptys("exec <&- >&- 2>&-; sleep .1; echo back >/dev/tty") {
        let Outcome { status, stdout, .. } = run(command);
        assert_eq!((status.exit_code, text(&stdout).as_str()), (Some(0), "back\r\n"));
    }
}

#[test]
fn a_background_job_that_holds_the_terminal_is_cut_off_and_lives() {
    for command in ptys(&format!("trap '' HUP; ({SURVIVOR}) & echo done")) {
        let folder = tempfile::tempdir().unwrap();
        let Outcome { status, stdout, .. } = run(command.cwd(folder.path()).limits(limits(|_| {})));
        assert_eq!((status.exit_code, stdout.end), (Some(0), End::Cutoff));
        assert_eq!(text(&stdout), "done\r\n");
        assert_survives(folder.path());
    }
}

#[test]
fn a_child_that_is_left_running_is_not_hung_up() {
    for command in ptys(&format!("echo 'more than is kept'; {SURVIVOR}")) {
        let folder = tempfile::tempdir().unwrap();
        let early = limits(|limits| (limits.retain, limits.on_limit) = (4, OnLimit::Return));
        assert!(run(command.cwd(folder.path()).limits(early)).status.left_running);
        assert_survives(folder.path());
    }
}

#[test]
fn a_flood_meets_the_output_limit() {
    for command in ptys("yes") {
        let outcome = run(command.limits(limits(|limits| limits.max_output = Some(100_000))));
        assert_eq!(outcome.status.stopped_by, Some(StoppedBy::OutputLimit));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_a_reaper_a_stop_reaches_jobs_in_other_groups() {
    let command = sh("set -m; trap '' HUP; sleep 60 & echo $!; wait").mode(Mode::Pty).guard(true);
    let mut running = command.spawn().unwrap();
    let pid = until(&mut running, "\n");
    running.stopper().stop();
    running.blocking_finish();
    assert!(is_dead(pid.trim()));
}
