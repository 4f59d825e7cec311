//! Stopping the tree.

use ttyward_envelope::{Containment, StoppedBy};

use crate::*;

fn grace(time: Duration) -> Limits {
    limits(|limits| limits.kill_grace = time)
}

fn stop(running: Running) -> Outcome {
    running.stopper().stop();
    running.blocking_finish()
}

#[test]
fn a_handled_term_may_print_and_exit_zero() {
    for command in both("trap 'echo bye; exit 0' TERM; echo ready; while :; do sleep .05; done") {
        let mut running = command.limits(grace(PATIENCE)).spawn().unwrap();
        line(&mut running);
        let Outcome { status, stdout, .. } = stop(running);
        assert_eq!((status.exit_code, status.stopped_by), (Some(0), Some(StoppedBy::Cancelled)));
        assert_eq!(text(&stdout), "ready\nbye\n");
    }
}

#[test]
fn an_ignored_term_is_followed_by_kill_however_often_it_is_asked() {
    for command in both("trap '' TERM; echo $$; sleep 60") {
        let mut running = command.limits(grace(SHORT)).spawn().unwrap();
        let pid = line(&mut running);
        eventually("the child is dead", || {
            running.stopper().stop();
            is_dead(&pid)
        });
        assert_eq!(running.blocking_finish().status.signal, Some(libc::SIGKILL));
    }
}

#[test]
fn a_suspended_child_gets_to_run_its_handler() {
    for command in both("trap 'exit 3' TERM; echo $$; kill -s STOP $$; exit 1") {
        let mut running = command.limits(grace(PATIENCE)).spawn().unwrap();
        let pid = line(&mut running);
        eventually("the child is suspended", || state(&pid) == Some('T'));
        assert_eq!(stop(running).status.exit_code, Some(3));
    }
}

#[test]
fn a_descendant_that_outlives_the_child_gets_its_grace() {
    let job = r#"trap "sleep .2; touch tidy; exit" TERM; echo ready; exec >&- 2>&-
        while :; do sleep .05; done"#;
    for command in both(&format!("sh -c '{job}' & wait")) {
        let folder = tempfile::tempdir().unwrap();
        let mut running = command.cwd(folder.path()).limits(grace(PATIENCE)).spawn().unwrap();
        line(&mut running);
        stop(running);
        assert!(folder.path().join("tidy").exists());
    }
}

#[test]
fn dropping_kills_the_group_and_reaps_the_child() {
    for command in both("sh -c 'trap \"\" TERM; echo $PPID $$; exec sleep 60' & wait") {
        let mut running = command.limits(grace(SHORT)).spawn().unwrap();
        let pids = line(&mut running);
        let (child, grandchild) = pids.split_once(' ').unwrap();
        drop(running);
        eventually("both are gone", || state(child).is_none() && is_dead(grandchild));
    }
}

#[tokio::test]
async fn dropping_the_future_stops_the_child() {
    let mut running = sh("echo $$; exec sleep 60").spawn().unwrap();
    let pid = line(&mut running);
    assert!(tokio::time::timeout(Duration::from_millis(10), running.finish()).await.is_err());
    eventually("the child is reaped", || state(&pid).is_none());
}

#[test]
#[cfg(target_os = "linux")]
fn the_guard_catches_an_orphan_in_another_session() {
    for (trap, time, last_words) in [("echo bye; exit", PATIENCE, "bye\n"), ("", SHORT, "")] {
        let job = format!("trap \"{trap}\" TERM; echo $$; for i in $(seq 999); do sleep .05; done");
        let command = sh(&format!("(setsid sh -c '{job}' &); sleep 60")).guard(true);
        let mut running = command.limits(grace(time)).spawn().unwrap();
        let pid = line(&mut running);
        let outcome = stop(running);
        assert_eq!((outcome.containment, state(&pid)), (Containment::Tree, None));
        assert_eq!(text(&outcome.stdout), format!("{pid}\n{last_words}"));
    }
}

#[test]
fn signalling_the_reaper_neither_hangs_nor_changes_the_status() {
    for signal in ["STOP", "TERM", "INT", "CHLD"] {
        let outcome = run(sh(&format!("kill -s {signal} $PPID; exit 5")).guard(true));
        assert_eq!((outcome.status.exit_code, outcome.status.stopped_by), (Some(5), None));
    }
}

#[test]
fn killing_the_reaper_stops_the_run_with_no_status() {
    let outcome = run(sh("echo $$; kill -s KILL $PPID; sleep 60").guard(true));
    assert_eq!((outcome.status.exit_code, outcome.status.signal), (None, None));
    assert_eq!(outcome.status.stopped_by, Some(StoppedBy::Cancelled));
    assert_eq!(outcome.containment, Containment::ProcessGroup);
    assert!(is_dead(text(&outcome.stdout).trim()));
}

#[test]
fn the_reaper_and_the_hosts_other_children_are_reaped_by_their_owners() {
    let mut other = std::process::Command::new("sh").args(["-c", "exit 9"]).spawn().unwrap();
    eventually("the other child has exited", || is_dead(&other.id().to_string()));
    assert_eq!(run(sh("true")).containment, Containment::ProcessGroup);
    let reaper = text(&run(sh("echo $PPID").guard(true)).stdout);
    eventually("the reaper is reaped", || state(reaper.trim()).is_none());
    assert_eq!(other.wait().unwrap().code(), Some(9));
}
