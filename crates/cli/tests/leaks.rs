//! A host that runs a thousand commands ends as it began.

#![cfg(target_os = "linux")]

mod common;

use std::time::Duration;

use common::mcp::{Client, id_in};
use common::{Home, Printed, eventually};
use serde_json::json;
use ttyward::store::Settings;
use ttyward::{Run, Size};

const COMMANDS: usize = 1000;
/// The first commands fill caches and the allocator's pools.
const WARM_UP: usize = 100;
/// Keeping a tenth of each command's output would pass this.
const MAX_GROWTH_KIB: u64 = 3 * 1024;
const CHATTY: &str = "seq 10000; echo oops >&2; exit 3";
/// Set to 1. glibc otherwise gives threads heaps of their own, whose free memory reads as growth.
const ARENAS: &str = "MALLOC_ARENA_MAX";

/// What a process holds.
struct Held(u32);

impl Held {
    fn entries(&self, folder: &str) -> impl Iterator<Item = std::fs::DirEntry> {
        std::fs::read_dir(format!("/proc/{}/{folder}", self.0)).unwrap().flatten()
    }

    /// Zombies too.
    fn children(&self) -> usize {
        let parent = format!("\nPPid:\t{}\n", self.0);
        let status =
            |process: std::fs::DirEntry| std::fs::read_to_string(process.path().join("status"));
        let all = std::fs::read_dir("/proc").unwrap().flatten().flat_map(status);
        all.filter(|status| status.contains(&parent)).count()
    }

    fn heap_kib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim_end_matches("kB").trim().parse().unwrap()
    }

    /// Runs the commands, and checks that they left nothing behind.
    fn survives(&self, mut command: impl FnMut(usize)) {
        (0..WARM_UP).for_each(&mut command);
        eventually("no child is left", || self.children() == 0);
        let [descriptors, threads] = ["fd", "task"].map(|folder| self.entries(folder).count());
        let heap = self.heap_kib();
        (WARM_UP..WARM_UP + COMMANDS).for_each(&mut command);
        eventually("no child is left", || self.children() == 0);
        eventually("no descriptor is left", || self.entries("fd").count() <= descriptors);
        // An idle worker of a pool lingers.
        eventually("no thread is left", || self.entries("task").count() <= threads + 2);
        let now = self.heap_kib();
        assert!(now <= heap + MAX_GROWTH_KIB, "the heap grew from {heap} KiB to {now}");
    }
}

#[test]
fn a_library_host_leaks_nothing() {
    let home = Home::new();
    if std::env::var_os("IS_THE_HOST").is_none() {
        // The allocator reads its settings as a process starts, so the host is a copy of this one.
        let mut host = home.program(std::env::current_exe().unwrap().to_str().unwrap());
        host.args(["--exact", "a_library_host_leaks_nothing"]);
        let host = Printed::from(host.env("IS_THE_HOST", "1").env(ARENAS, "1").output().unwrap());
        return assert!(host.code == Some(0) && host.stdout.contains(" 1 passed"), "{host:?}");
    }
    let shell = |script| Run::new("sh").args(["-c", script]).store(Settings::at(home.store()));
    Held(std::process::id()).survives(|index| match index % 8 {
        0 => assert_eq!(Run::new("no-such-program").blocking_output().exit_code(), 127),
        1 => drop(shell("exec sleep 600").start()),
        2 => {
            let run = shell("sleep 600 & wait").timeout(Duration::from_millis(2));
            assert_eq!(run.blocking_output().exit_code(), 124);
        }
        3 => assert_eq!(shell("seq 99").pty(Size::default()).blocking_output().exit_code(), 0),
        4 => drop(shell("exec cat").terminal().unwrap()),
        kind => assert_eq!(shell(CHATTY).guard(kind == 5).blocking_output().exit_code(), 3),
    });
}

#[test]
fn an_mcp_server_leaks_nothing() {
    let home = Home::new();
    let mut client = Client::of(home.command(&["mcp", "serve"]).env(ARENAS, "1"));
    Held(client.server.id()).survives(|index| {
        let (arguments, outcome) = match index % 6 {
            0 => (json!({"command": "no-such-program"}), "exit 127"),
            1 => (json!({"command": "sleep 600 & wait", "timeout": 0.002}), "timeout"),
            2 => (json!({"command": "seq 99", "pty": true}), "exit 0"),
            // Starting one waits for its screen to settle.
            3 if index % 5 == 0 => {
                let started = client.call("terminal_start", json!({"command": "exec cat"}));
                return drop(client.call("terminal_stop", json!({"terminal": id_in(&started)})));
            }
            _ => (json!({"command": CHATTY}), "exit 3"),
        };
        let frame = client.call("run", arguments);
        assert!(frame.lines().last().unwrap().contains(outcome), "{frame}");
    });
}
