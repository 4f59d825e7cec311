//! `run` and `clean` in the places where agents and CI services run them.

mod common;

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;

use common::{Home, Printed, eventually};
use rustix::process::{Pid, Signal, kill_process};

/// Runs `work` on a thread whose children get EPERM from each of `calls`, as in a sandbox.
#[cfg(target_os = "linux")]
fn refusing<T: Send>(calls: &[i64], work: impl FnOnce() -> T + Send) -> T {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let rules = calls.iter().map(|&call| (call, Vec::new())).collect();
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let arch = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, arch).unwrap();
    let program = BpfProgram::try_from(filter).unwrap();
    let confined = || {
        seccompiler::apply_filter(&program).unwrap();
        work()
    };
    std::thread::scope(|scope| scope.spawn(confined).join().unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_ends_and_stops_where_socket_calls_are_refused() {
    let home = Home::new();
    let calls = [libc::SYS_sendto, libc::SYS_sendmsg, libc::SYS_recvfrom, libc::SYS_shutdown];
    let [ended, stopped] = refusing(&calls, || {
        let stubborn = "trap '' TERM; setsid sleep 99 & echo $!; wait";
        [home.run(&[], "echo hi; exit 3"), home.run(&["--timeout=1", "--kill-grace=0"], stubborn)]
    });
    assert_eq!(ended["stdout"]["text"], "hi\n");
    assert_eq!(ended["status"]["exit_code"], 3);
    assert_eq!(stopped["status"]["signal_name"], "SIGKILL");
    let orphan = stopped["stdout"]["text"].as_str().unwrap().trim();
    assert!(!std::path::Path::new("/proc").join(orphan).exists());
}

#[test]
fn a_slow_reader_of_a_non_blocking_pipe_gets_everything() {
    let home = Home::new();
    home.write("lines", String::from_iter((1..=100_000).map(|n| format!("{n}\n"))));
    for args in [
        &["run", "--plain", "--", "cat", "lines"][..],
        &["run", "--json", "--budget", "none", "--", "cat", "lines"],
        &["clean", "lines"],
    ] {
        let (mut reader, writer) = std::io::pipe().unwrap();
        rustix::io::ioctl_fionbio(&writer, true).unwrap();
        let full = writer.try_clone().unwrap();
        let mut child = home.command(args).stdout(writer).spawn().unwrap();
        eventually("the pipe is full", || {
            use rustix::event::{PollFd, PollFlags, poll};
            poll(&mut [PollFd::new(&full, PollFlags::OUT)], Some(&Default::default())) == Ok(0)
        });
        drop(full);
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        assert!(child.wait().unwrap().success() && text.contains("99999"), "{args:?}");
    }
}

#[test]
fn a_term_while_the_store_is_locked_still_prints_the_result() {
    let home = Home::new();
    home.run(&[], "true");
    let script = "echo $$; read go; echo result";
    let mut command = home.command(&["run", "--live", "--stdin", "-", "--", "sh", "-c", script]);
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let shell = lines.nth(1).unwrap();
    let lock = rusqlite::Connection::open(home.store().join("store.db")).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    drop(child.stdin.take());
    assert_eq!(lines.next().unwrap(), "result");
    let shell = Pid::from_raw(shell.parse().unwrap()).unwrap();
    eventually("the child is reaped", || rustix::process::test_kill_process(shell).is_err());
    // Signals are not held while it prints, and on a busy machine it may not be back from that.
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    eventually("it waits", || state().contains(") S "));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let end = lines.next().unwrap();
    assert!(end.contains("exit 0") && end.contains("no evidence was kept"), "{end}");
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_home_that_cannot_be_read_has_no_config() {
    let home = Home::new();
    // A link to itself fails for root too, as a folder with no permission does for others.
    std::os::unix::fs::symlink("loop", home.path("loop")).unwrap();
    std::fs::create_dir(home.path("closed")).unwrap();
    std::fs::set_permissions(home.path("closed"), PermissionsExt::from_mode(0o000)).unwrap();
    for name in ["loop", "closed"] {
        let mut command = home.command(&["run", "--plain", "--no-store", "--", "echo", "hi"]);
        let printed = Printed::from(command.env("HOME", home.path(name)).output().unwrap());
        assert_eq!((printed.code, printed.stdout.as_str()), (Some(0), "hi\n"), "{printed:?}");
    }
    std::fs::remove_dir(home.path("closed")).unwrap();
}

#[test]
fn a_usage_error_masks_the_secret_that_it_quotes() {
    let token = format!("ghp_{}", "aB3dE5fG7hJ9".repeat(3));
    let printed = Home::new().ttyward(&["run", "--env", &token, "--", "true"]);
    printed.refused(125, "⟦redacted: github_token⟧");
    assert!(!printed.stderr.contains(&token));
}

/// Each service's variable, and one of its commands with the place where a control may split it.
const SERVICES: [(&str, &str, &str); 3] = [
    ("GITHUB_ACTIONS", "##", "[error]MARKER"),
    ("TF_BUILD", "##", "vso[task.prependpath]MARKER"),
    ("TEAMCITY_VERSION", "##team", "city[message text='MARKER']"),
];

#[test]
fn no_command_prints_a_live_command_of_the_service() {
    for (variable, start, end) in SERVICES {
        let (home, live) = (Home::new(), format!("{start}{end}"));
        let opening = &live[..=live.find('[').unwrap()];
        home.write("log", format!("{live}\n{start}\x1b[0m{end}\n{live} failed\r\x1b[Kok\n"));
        home.write("log.json", format!("[\"{live}\"]"));
        for line in [
            "run -- cat log",
            "run --live -- cat log",
            "run --plain -- cat log",
            "run --plain -- sh -c 'cat log >&2'",
            "run --json -- cat log",
            "run -- \"$LIVE\"",
            "run -- echo \"$LIVE\"",
            "show last",
            "store list",
            "report last --json",
            "report last --output -",
            "explain log",
            "clean --json log",
            "clean --input json log.json",
        ] {
            let mut shell = home.program("sh");
            shell.args(["-c", &format!("\"$0\" {line} 2>&1"), env!("CARGO_BIN_EXE_ttyward")]);
            let printed =
                Printed::from(shell.env(variable, "1").env("LIVE", &live).output().unwrap());
            assert!(printed.stdout.contains("MARKER"), "{line}: {printed:?}");
            let mut is_fenced = false;
            for text in printed.stdout.lines() {
                is_fenced ^= variable == "GITHUB_ACTIONS" && text.starts_with("::");
                assert!(is_fenced || !text.contains(opening), "{variable}, {line}: {text}");
            }
        }
    }
}

#[test]
fn json_spells_no_command_even_outside_ci() {
    for (_, start, end) in SERVICES {
        let live = format!("{start}{end}");
        let printed = Home::new().ttyward(&["run", "--json", "--", "echo", &live]);
        assert!(!printed.stdout.contains(&live));
        assert_eq!(printed.json()["stdout"]["text"], live + "\n");
    }
}

#[test]
fn clean_passes_a_command_that_was_there_and_puts_none_together() {
    for (variable, start, end) in SERVICES {
        let home = Home::new();
        home.write("log", format!("{start}{end}\n{start}\x1b[0m{end}\n"));
        let clean = |args: &[&str]| {
            Printed::from(home.command(args).env(variable, "1").output().unwrap()).stdout
        };
        let broken = end.replacen('[', "⟦U+005B⟧", 1);
        assert_eq!(clean(&["clean", "log"]), format!("{start}{end}\n{start}{broken}\n"));
        assert_eq!(clean(&["clean", "--sink", "none", "log"]), format!("{start}{end}\n").repeat(2));
    }
}

#[test]
fn github_is_told_of_the_annotations_that_it_will_drop() {
    let home = Home::new();
    home.write("log", "a\x1b[8mMARKER\x1b[m\n".repeat(12));
    let annotations = home.ttyward(&["scan", "--format", "github", "log"]).stdout;
    let tenth = annotations.lines().nth(9).unwrap();
    assert_eq!(tenth, "::error title=ttyward::3 more are only in the log");
    assert_eq!(annotations.lines().count(), 13);
}
