//! What is left after ttyward is killed, or its disk fills.

#![cfg(target_os = "linux")]

mod common;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::time::{Duration, Instant};

use common::{Home, Printed, eventually};
use serde_json::Value;

const KILLS_PER_STORE: u32 = 25;
const STORES: u32 = 8;

/// Whether any live process has this home.
fn is_inhabited(home: &Home) -> bool {
    let wanted = format!("HOME={}", home.path("").to_str().unwrap().trim_end_matches('/'));
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter_map(|process| std::fs::read(process.path().join("environ")).ok())
        .any(|environ| environ.split(|&byte| byte == 0).any(|entry| entry == wanted.as_bytes()))
}

/// Starts ttyward, kills it at a random moment of `within`, and gives what it had printed.
fn killed(home: &Home, args: &[&str], within: Duration) -> Printed {
    let mut child = home.command(args).spawn().unwrap();
    std::thread::sleep(within.mul_f64(RandomState::new().hash_one(0) as f64 / u64::MAX as f64));
    child.kill().unwrap();
    child.wait_with_output().unwrap().into()
}

/// The least of three times, which a spike of load does not stretch.
fn timed(work: impl Fn()) -> Duration {
    let once = |_| {
        let began = Instant::now();
        work();
        began.elapsed()
    };
    (0..3).map(once).min().unwrap()
}

/// The command of each run in this state, by id.
fn runs(home: &Home, state: &str) -> BTreeMap<String, Value> {
    let all = home.ttyward(&["store", "list", "--json"]).json();
    let chosen = all.as_array().unwrap().iter().filter(|run| run["state"] == state);
    chosen
        .map(|run| (run["run_id"].as_str().unwrap().to_owned(), run["command"]["argv"].clone()))
        .collect()
}

#[test]
fn two_hundred_kills_lose_no_finished_run_and_leave_no_child() {
    let (mut incomplete, mut all_finished) = (0, 0);
    for _ in 0..STORES {
        let (home, scratch) = (Home::new(), Home::new());
        home.write("expire.toml", "[store]\nraw_retention = '1ms'\n");
        // The moments reach a little past the end, whatever the machine's speed.
        let run_time = timed(|| _ = scratch.run(&[], "seq 20000")) * 3 / 2;
        let gc_time = timed(|| _ = scratch.ttyward(&["store", "gc"])) * 2;
        let mut finished = BTreeMap::new();
        for round in 0..KILLS_PER_STORE {
            let last = (20_000 + round).to_string();
            let printed = match round % 5 {
                3 => {
                    let tree = "setsid sleep 600 & sleep 600 & seq 20000; wait";
                    killed(&home, &["run", "--", "sh", "-c", tree], run_time)
                }
                4 => {
                    let run = home.ttyward(&["run", "--json", "seq", &last]).json();
                    let id = run["run_id"].as_str().unwrap().to_owned();
                    finished.insert(id, run["command"]["argv"].clone());
                    killed(&home, &["store", "gc", "--config", "expire.toml"], gc_time)
                }
                _ => killed(&home, &["run", "--json", "--budget=500", "seq", &last], run_time),
            };
            eventually("no child is left", || !is_inhabited(&home));
            let verified = home.ttyward(&["store", "verify"]);
            assert_eq!(verified.code, Some(0), "{verified:?}");
            let now = runs(&home, "finished");
            assert!(finished.iter().all(|(id, argv)| now.get(id) == Some(argv)));
            if let Ok(run) = serde_json::from_str::<Value>(&printed.stdout) {
                assert!(now.contains_key(run["run_id"].as_str().unwrap()), "{run}");
            }
            assert!(runs(&home, "running").is_empty());
            finished = now;
        }
        for (id, argv) in &finished {
            let shown = home.ttyward(&["show", id, "--json", "--budget", "none"]).json();
            let lines = shown["stdout"]["text"].as_str().unwrap().lines().count();
            assert_eq!(lines.to_string(), argv[1]);
        }
        incomplete += runs(&home, "incomplete").len();
        all_finished += finished.len();
    }
    assert!(incomplete > 0 && all_finished >= 40, "the kills missed: {incomplete}, {all_finished}");
}

#[test]
fn the_search_for_children_finds_one() {
    let home = Home::new();
    let mut child = home.program("sleep").arg("600").spawn().unwrap();
    eventually("it is found", || is_inhabited(&home));
    child.kill().unwrap();
    child.wait().unwrap();
}

/// Runs once with each amount of room left on a small file system, so that each write fails in turn.
const ON_A_SMALL_DISK: &str = r#"
    set -e
    mount -t tmpfs -o size=4m tmpfs disk
    export TTYWARD_STORE=$PWD/disk/store
    ttyward=$1
    "$ttyward" run --json -- echo early > early
    for room in $(seq 0 8 400); do
        cat /dev/zero > disk/filler 2> /dev/null || truncate -s "-${room}K" disk/filler
        "$ttyward" run --json --budget none -- sh -c "seq $room 10000; exit 3" > "run-$room" ||
            echo $? > "exit-$room"
        rm disk/filler
        "$ttyward" store verify
    done
    cat /dev/zero > disk/filler 2> /dev/null || true
    "$ttyward" show "$(grep -o '"run_id":"[0-9a-f]*' early | cut -d '"' -f 4)" > shown
    "$ttyward" run --config expire.toml --json -- echo late > late
    "$ttyward" store gc
    "$ttyward" store verify
"#;

#[test]
fn a_full_disk_loses_no_output_and_damages_no_store() {
    let home = Home::new();
    std::fs::create_dir(home.path("disk")).unwrap();
    home.write("expire.toml", "[store]\nraw_retention = '1ms'\n");
    let in_a_namespace = |script: &str| -> Printed {
        let words = ["-Urm", "sh", "-c", script, "sh", env!("CARGO_BIN_EXE_ttyward")];
        home.program("unshare").args(words).output().unwrap().into()
    };
    if in_a_namespace("mount -t tmpfs tmpfs disk").code != Some(0) {
        // Straight to stderr, which the harness does not capture.
        return writeln!(std::io::stderr(), "skipped: no user may mount a file system here")
            .unwrap();
    }
    let script = in_a_namespace(ON_A_SMALL_DISK);
    assert_eq!(script.code, Some(0), "{script:?}");
    let read = |name: String| std::fs::read_to_string(home.path(&name)).unwrap();
    let mut errors = Vec::new();
    for room in (0..=400).step_by(8) {
        let run: Value = serde_json::from_str(&read(format!("run-{room}"))).unwrap();
        assert_eq!(read(format!("exit-{room}")), "3\n");
        assert_eq!(run["stdout"]["text"].as_str().unwrap().lines().count(), 10_001 - room);
        let error = run["evidence"]["error"].as_str().map(str::to_owned);
        assert_eq!(error.is_some(), run["stdout"]["raw_artifact"].is_null());
        errors.push(error);
    }
    assert!(errors[0].is_some() && errors[50].is_none(), "{errors:?}");
    let names_the_cause = |error: &String| error.contains("full") || error.contains("space");
    assert!(errors.iter().flatten().all(names_the_cause), "{errors:?}");
    assert!(read("shown".into()).contains("\nearly\n"));
    let late: Value = serde_json::from_str(&read("late".into())).unwrap();
    assert_eq!(late["evidence"]["text"], "kept", "{late}");
}

#[test]
fn output_to_a_full_disk_is_an_error_and_the_run_is_kept() {
    let home = Home::new();
    home.write("log", "text\n");
    let to_full_disk = |args: &[&str]| -> Printed {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        home.command(args).stdout(full).output().unwrap().into()
    };
    to_full_disk(&["run", "--", "echo", "kept"]).refused(125, "No space left");
    assert!(home.ttyward(&["show", "last"]).stdout.contains("\nkept\n"));
    for args in [&["clean", "log"][..], &["show", "last"], &["scan", "log"], &["explain", "log"]] {
        to_full_disk(args).refused(2, "No space left");
    }
    home.ttyward(&["report", "last", "--output", "/dev/full"]).refused(2, "No space left");
}
