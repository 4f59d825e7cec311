//! The supervisor, tested on real processes.

mod host;
mod limits;
mod pty;
mod spawn;
mod stop;
mod streams;

use std::path::Path;
use std::time::{Duration, Instant};

use ttyward_capture::{Captured, Command, Outcome, Running};
use ttyward_envelope::Limits;

/// Long enough that reaching it means a hang, not a slow machine.
const PATIENCE: Duration = Duration::from_secs(30);
/// A limit that is meant to be reached.
const SHORT: Duration = Duration::from_millis(300);

fn sh(script: &str) -> Command {
    Command::new("sh").args(["-c", script]).limits(limits(|_| {}))
}

/// The script without a reaper and with one.
fn both(script: &str) -> [Command; 2] {
    [sh(script), sh(script).guard(true)]
}

fn limits(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    limits.timeout = Some(PATIENCE);
    change(&mut limits);
    limits
}

fn run(command: Command) -> Outcome {
    command.spawn().unwrap().blocking_finish()
}

fn text(captured: &Captured) -> String {
    let bytes = [captured.retained.untrusted_head(), captured.retained.untrusted_tail()].concat();
    String::from_utf8(bytes).unwrap()
}

/// The child's next write, by which it says that it is ready.
fn line(running: &mut Running) -> String {
    str::from_utf8(running.blocking_next().unwrap().untrusted_bytes()).unwrap().trim().to_owned()
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The pid that a script wrote to a file.
fn pid_in(file: &Path) -> String {
    let read = || std::fs::read_to_string(file).unwrap_or_default();
    eventually("the pid is written", || read().ends_with('\n'));
    read().trim().to_owned()
}

/// The state letter of a process, unless it has been reaped.
fn state(pid: &str) -> Option<char> {
    assert!(pid.parse::<u32>().is_ok(), "{pid:?} is no pid");
    if cfg!(target_os = "linux") {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        return stat.rsplit(") ").next()?.chars().next();
    }
    let ps = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
    ps.stdout.first().map(|&letter| char::from(letter))
}

fn is_dead(pid: &str) -> bool {
    matches!(state(pid), None | Some('Z' | 'X'))
}

/// Waits for the file `go`, then writes more than a pipe holds and, if that worked, makes `alive`.
const SURVIVOR: &str = "i=0; until [ -e go ] || [ $((i+=1)) -gt 3000 ]; do sleep .01; done
    head -c 300000 /dev/zero && head -c 300000 /dev/zero >&2 && touch alive";

fn assert_survives(folder: &Path) {
    std::fs::write(folder.join("go"), "").unwrap();
    eventually("the survivor has written", || folder.join("alive").exists());
}
