//! The life of a job that `ttyward terminal` starts, and of the text that a run saves as it goes.

mod common;

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use common::mcp::id_in;
use common::{Home, eventually};
use rustix::process::{Pid, Signal, kill_process};

fn start(home: &Home, flags: &[&str], line: &str) -> String {
    id_in(&home.ttyward(&[&["terminal", "start"], flags, &["-c", line]].concat()).stdout)
}

fn open(home: &Home) -> Vec<String> {
    let jobs = home.ttyward(&["terminal", "list", "--json"]).json();
    jobs.as_array().unwrap().iter().map(|job| job["terminal"].as_str().unwrap().into()).collect()
}

/// The processes that work in this home, which are those that the test has started.
fn processes(home: &Home) -> Vec<Pid> {
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    let own =
        all.filter(|it| it.path().join("cwd").read_link().is_ok_and(|cwd| cwd == home.path("")));
    own.filter_map(|it| Pid::from_raw(it.file_name().to_str()?.parse().ok()?)).collect()
}

#[track_caller]
fn assert_nothing_is_left(home: &Home) {
    eventually("no process is left", || processes(home).is_empty());
    let mut files = common::files(&home.store().join("jobs")).into_iter();
    assert!(!files.any(|file| file.extension().is_some_and(|it| it == "socket")));
}

#[test]
fn a_job_that_ends_unwatched_leaves_nothing_running_and_loses_no_line() {
    let home = Home::new();
    home.fifo("go");
    let id = start(&home, &[], "echo first; read <go; echo last words; exit 3");
    assert_eq!(home.store().join("jobs").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    home.write("go", "\n");
    assert_nothing_is_left(&home);
    let wait =
        || home.ttyward(&["terminal", "wait", &id[..6], "--new", "--text", "last words", "--json"]);
    let (first, second) = (wait(), wait());
    assert_eq!(
        (first.code, second.code, &first.json()["status"]["exit_code"]),
        (Some(0), Some(1), &3.into())
    );
    home.ttyward(&["terminal", "send", &id, "x"]).refused(2, "has ended");
    assert!(home.ttyward(&["terminal", "stop", &id]).stdout.contains("first\nlast words\n"));
    home.ttyward(&["terminal", "stop", "../nothing"]).refused(2, "no terminal");
    home.ttyward(&["terminal", "start", "--", "./missing"]).refused(127, "missing");
}

#[test]
fn a_job_has_the_limits_of_the_config_and_says_why_it_was_stopped() {
    let home = Home::new();
    home.write(
        ".config/ttyward/config.toml",
        "[run]\ntimeout = '1s'\nenv = ['A=b']\njson = true\n",
    );
    let timed = start(&home, &[], "echo a$A; exec sleep 600");
    let idle = start(&home, &["--timeout", "none", "--terminal-idle", "1s"], "exec sleep 600");
    assert_nothing_is_left(&home);
    let shown = |id: &str| home.ttyward(&["show", id]).stdout;
    assert!(shown(&timed).contains("ab\n") && shown(&timed).contains("stopped by timeout"));
    assert!(shown(&idle).contains("stopped by idle_timeout"));
}

#[test]
fn the_cap_holds_in_a_burst_and_a_deep_store_still_has_sockets() {
    let home = Home::new();
    let store = home.path(&"deep/".repeat(30));
    let command = |args: &[&str]| {
        let mut command = home.command(&[&["terminal"], args].concat());
        command.env("TTYWARD_STORE", &store);
        command
    };
    let burst = Vec::from_iter(
        (0..8).map(|_| command(&["start", "--max-terminals", "3", "cat"]).spawn().unwrap()),
    );
    let printed =
        burst.into_iter().map(|child| common::Printed::from(child.wait_with_output().unwrap()));
    let started =
        Vec::from_iter(printed.filter(|it| it.code == Some(0)).map(|it| id_in(&it.stdout)));
    for id in &started {
        assert!(command(&["stop", id]).status().unwrap().success());
    }
    assert_eq!(started.len(), 3);
}

#[test]
fn what_a_killed_supervisor_had_saved_is_shown_and_was_masked() {
    let home = Home::new();
    home.write("token", common::token());
    let line = "cat token; echo; seq 100; printf 'half\\n\\nfoot\\033[2A '; head -c 30 token; exec sleep 600";
    for command in [&["run", "-c", line][..], &["terminal", "start", "-c", line]] {
        let mut caller = home.command(command).spawn().unwrap();
        let shown = || home.ttyward(&["show", "last"]).stdout;
        eventually("it is saved", || {
            shown().contains("100\nhalf") && shown().contains("still running")
        });
        for process in processes(&home) {
            let words = std::fs::read(format!("/proc/{}/cmdline", process.as_raw_pid()))
                .unwrap_or_default();
            if words.starts_with(env!("CARGO_BIN_EXE_ttyward").as_bytes()) {
                _ = kill_process(process, Signal::KILL);
            }
        }
        caller.wait().unwrap();
        eventually("it is seen to be dead", || shown().contains("incomplete"));
        assert!(
            shown().contains("⟦redacted: github_token⟧\n1\n") && !shown().contains("aB3dE5"),
            "{}",
            shown()
        );
        for process in processes(&home) {
            _ = kill_process(process, Signal::KILL);
        }
    }
    assert_eq!(open(&home), [""; 0]);
    assert_nothing_is_left(&home);
}

#[test]
fn two_hundred_starts_and_stops_with_callers_killed_leave_nothing() {
    let home = Home::new();
    // Each caller is killed after its own time, which for some is never reached.
    let call = |args: &[&str], round: u64, spread_ms: u64| {
        let mut caller = home.command(&[&["terminal"], args].concat()).spawn().unwrap();
        if round.is_multiple_of(2) {
            std::thread::sleep(Duration::from_millis(round * 7919 % spread_ms));
            caller.kill().unwrap();
        }
        common::Printed::from(caller.wait_with_output().unwrap())
    };
    std::thread::scope(|scope| {
        for worker in 0..8 {
            scope.spawn(move || {
                for round in (worker * 25..).take(25) {
                    let started = call(
                        &["start", "--max-terminals", "200", "-c", "sleep 600 & exec cat"],
                        round,
                        451,
                    );
                    if !started.stdout.is_empty() {
                        let id = id_in(&started.stdout);
                        call(&["stop", &id], round / 2, 23);
                        assert_eq!(call(&["stop", &id], 1, 1).code, Some(0));
                    }
                }
            });
        }
    });
    assert_nothing_is_left(&home);
    assert!(home.ttyward(&["store", "list", "--json"]).json().as_array().unwrap().len() >= 100);
}
