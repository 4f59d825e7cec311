//! What concerns the whole supervising process. Each test runs this binary again as the host.

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use ttyward_capture::{Stdin, init_guard, stdin_has_data};

use crate::*;

/// Not a test: the host's `main`. It runs the script it is given and writes the file `report`.
#[test]
fn host_main() {
    let (Ok(script), Ok(options)) = (std::env::var("HOST_SCRIPT"), std::env::var("HOST_OPTIONS"))
    else {
        return;
    };
    if options.contains("init") {
        init_guard();
    }
    let waiting = stdin_has_data();
    let command = sh(&script).guard(options.contains("guard")).stdin(Stdin::Forward);
    let outcome = run(command.forward_signals(options.contains("signals")));
    let Outcome { status, interrupted_by, stdout, .. } = outcome;
    let (code, stopped_by, text) = (status.exit_code, status.stopped_by, text(&stdout));
    let report = format!("{code:?} {stopped_by:?} {interrupted_by:?} {waiting} {text}");
    std::fs::write("report", report).unwrap();
    if options.contains("linger") {
        kill_process(rustix::process::getpid(), Signal::TERM).unwrap();
        std::thread::sleep(PATIENCE);
    }
}

struct Host {
    process: Child,
    folder: tempfile::TempDir,
}

impl Host {
    /// `setup` runs in the shell that then becomes the host.
    fn start(setup: &str, options: &str, script: &str, stdin: impl Into<Stdio>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let process = std::process::Command::new("bash")
            .args(["-c", &format!("{setup}\nexec \"$0\" --exact host::host_main")])
            .arg(std::env::current_exe().unwrap())
            .envs([("HOST_SCRIPT", script), ("HOST_OPTIONS", options)])
            .current_dir(folder.path())
            .process_group(0)
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { process, folder }
    }

    fn ready(&self) -> String {
        pid_in(&self.folder.path().join("pid"))
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    fn report(mut self) -> String {
        self.process.wait().unwrap();
        std::fs::read_to_string(self.folder.path().join("report")).unwrap().trim().to_owned()
    }
}

const TRAPS: &str = "for s in INT TERM HUP QUIT; do trap \"echo $s; exit 0\" $s; done
    ulimit -c 0; echo $$ >pid; while :; do sleep .05; done";

/// Whether a host would inherit the signal as ignored, as in a shell's background job.
fn inherited_as_ignored(name: &str) -> bool {
    run(sh(&format!("ulimit -c 0; kill -s {name} $$"))).status.success()
}

#[test]
fn signals_are_forwarded_and_the_output_is_kept() {
    use Signal as S;
    for (signal, name) in [(S::INT, "INT"), (S::TERM, "TERM"), (S::HUP, "HUP"), (S::QUIT, "QUIT")] {
        if inherited_as_ignored(name) {
            continue;
        }
        for options in ["signals", "signals guard"] {
            let host = Host::start("", options, TRAPS, Stdio::null());
            host.ready();
            host.signal(signal);
            let number = signal.as_raw();
            let expected = format!("Some(0) Some(Cancelled) Some({number}) false {name}");
            assert_eq!(host.report(), expected);
        }
    }
}

#[test]
fn an_ignored_signal_stays_ignored_in_host_and_child() {
    let script = format!("kill -s HUP $$; {TRAPS}");
    let host = Host::start("trap '' HUP", "signals guard", &script, Stdio::null());
    host.ready();
    host.signal(Signal::HUP);
    host.signal(Signal::TERM);
    assert_eq!(host.report(), "Some(0) Some(Cancelled) Some(15) false TERM");
}

#[test]
fn handlers_exist_only_on_request_and_only_during_the_run() {
    let mut host = Host::start("", "", "kill -s TERM $PPID", Stdio::null());
    assert_eq!(host.process.wait().unwrap().signal(), Some(libc::SIGTERM));
    let mut host = Host::start("", "signals linger", "true", Stdio::null());
    assert_eq!(host.process.wait().unwrap().signal(), Some(libc::SIGTERM));
}

#[test]
#[cfg(target_os = "linux")]
fn the_tree_dies_with_the_hosts_whole_group() {
    for first in ["", "kill -s STOP $PPID;"] {
        let script = format!("{first} setsid sh -c 'echo $PPID $$ >pid; exec sleep 60' & wait");
        let mut host = Host::start("", "guard", &script, Stdio::null());
        let pids = host.ready();
        rustix::process::kill_process_group(Pid::from_child(&host.process), Signal::KILL).unwrap();
        host.process.wait().unwrap();
        eventually("the tree is dead", || pids.split(' ').all(is_dead));
    }
}

#[test]
fn a_background_job_outlives_the_host_and_holds_none_of_its_streams() {
    let script = format!("echo $PPID >pid; ({SURVIVOR}) &");
    let host = Host::start("exec 7>&1", "guard", &script, Stdio::null());
    let reaper = host.ready();
    assert!(host.process.wait_with_output().unwrap().status.success());
    assert_survives(host.folder.path());
    eventually("the reaper has exited", || is_dead(&reaper));
}

#[test]
fn an_ignored_sigchld_never_reads_as_success() {
    for (options, code) in [("", "None"), ("init", "Some(3)"), ("guard", "Some(3)")] {
        let host = Host::start("trap '' CHLD", options, "exit 3", Stdio::null());
        assert_eq!(host.report(), format!("{code} None None false"), "{options}");
    }
}

#[test]
fn inherited_descriptors_reach_the_child_only_for_reading() {
    let script = "cat <&7; (echo >&8) || echo closed";
    let host = Host::start("exec 7< <(echo input) 8>leak", "guard", script, Stdio::null());
    assert_eq!(host.report(), "Some(0) None None false input\nclosed");
}

#[test]
fn waiting_input_is_noticed_and_not_consumed() {
    for (input, expected) in [("", "false"), ("data", "true data")] {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(input.as_bytes()).unwrap();
        drop(writer);
        let file = format!("printf '{input}' >file; exec <file");
        for host in
            [Host::start("", "", "cat", reader), Host::start(&file, "", "cat", Stdio::null())]
        {
            assert_eq!(host.report(), format!("Some(0) None None {expected}"));
        }
    }
}

#[test]
fn a_terminal_is_forwarded_through_a_pipe() {
    use rustix::fs::{Mode, OFlags};
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();
    let host = Host::start("", "guard", "echo $$ >pid; [ -t 0 ] || head -n 1", terminal);
    host.ready();
    rustix::io::write(&master, b"typed\n").unwrap();
    assert_eq!(host.report(), "Some(0) None None false typed");
}
