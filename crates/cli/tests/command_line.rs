//! Arguments, the config file, printing and exit codes.

mod common;

use std::io::{BufRead, BufReader};

use common::{Home, Printed};

#[test]
fn bad_input_gets_one_line_and_the_right_code() {
    let home = Home::new();
    home.write("plain", "");
    home.ttyward(&["clean", "mis\nsing\x1b"]).refused(2, "cannot read mis sing: No such file");
    home.ttyward(&["clean", "--json", "."]).refused(2, "is a directory");
    home.ttyward(&["clean", "--encoding", "klingon"]).refused(2, "unknown encoding `klingon`");
    home.ttyward(&["clean", "--view", "fancy"]).refused(2, "readable, strict");
    home.ttyward(&["run", "--retain", "lots", "--", "true"]).refused(125, "expected a size");
    home.ttyward(&["--config", "gone", "run", "true"]).refused(125, "config gone");
    home.ttyward(&["run"]).refused(125, "COMMAND");
    home.ttyward(&["clean", "--size", "1x1"]).refused(2, "2 to 500 columns");
    home.ttyward(&["run", "--pty", "--replies", "title", "true"]).refused(125, "cursor_position");
    home.ttyward(&["run", "--json", "--plain", "true"]).refused(125, "cannot be used with");
    home.ttyward(&["run", "--timout", "1", "--", "true"]).refused(125, "exists: '--timeout'\n");
    home.ttyward(&["run", "--plain", "--budget", "9", "--", "seq", "99"]).refused(0, "too small");
    home.piped(&["clean", "--budget", "9"], "more than nine").refused(0, "too small");
    home.ttyward(&["run", "--plain", "--", "sh", "-c", "kill -s KILL $$"])
        .refused(137, "signal 9 (SIGKILL)");
    home.ttyward(&["run", "--view", "data", "--", "true"]).refused(125, "--json or --plain");
    home.ttyward(&["run", "--cwd", "gone", "--", "true"]).refused(125, "gone");
    home.ttyward(&["run", "--", "./plain"]).refused(126, "plain");
    home.ttyward(&["run", "--", "no-such-program"]).refused(127, "no-such-program");
}

#[test]
fn the_config_gives_defaults_that_flags_override() {
    let home = Home::new();
    home.write(
        ".config/ttyward/config.toml",
        "[run]\ntimeout = \"5m\"\nkill_grace = 1\nplain = true\nenv = [\"A=1\"]\n",
    );
    let limits =
        &home.ttyward(&["run", "--json", "--kill-grace", "3s", "--", "true"]).json()["limits"];
    assert_eq!((&limits["timeout_ms"], &limits["kill_grace_ms"]), (&300_000.into(), &3000.into()));
    assert_eq!(home.ttyward(&["run", "--", "printenv", "A"]).stdout, "1\n");
}

#[test]
fn a_config_is_read_as_people_save_it() {
    let home = Home::new();
    let text = "\u{feff}[clean]\r\n\r\nview = \"strict\"\r\n";
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        home.write("c.toml", bytes);
        assert_eq!(home.piped(&["clean", "--config", "c.toml"], "\n").stdout, "\\x0a");
    }
}

#[test]
fn a_bad_config_names_its_fault() {
    let home = Home::new();
    for (text, cause) in [
        ("\n[clean", "line 2"),
        ("view = 1", "[clean]"),
        ("[clean]\nveiw = 1", "`veiw`"),
        ("[clean]\nbudget = \"x\"", "a size"),
    ] {
        home.write("c.toml", text);
        home.ttyward(&["--config", "c.toml", "clean"]).refused(2, cause);
    }
}

#[test]
fn no_config_is_read_from_the_working_folder() {
    let home = Home::new();
    home.write("ttyward/config.toml", "broken");
    assert!(
        home.command(&["clean"]).env("XDG_CONFIG_HOME", ".").output().unwrap().status.success()
    );
}

#[test]
fn stdin_is_passed_only_on_request() {
    let home = Home::new();
    let withheld = home.piped(&["run", "--plain", "--", "cat"], "input\n");
    assert!(withheld.stdout.is_empty() && withheld.stderr.contains("--stdin -"), "{withheld:?}");
    assert_eq!(
        home.piped(&["run", "--plain", "--stdin", "-", "--", "cat"], "input\n").stdout,
        "input\n"
    );
}

#[test]
fn plain_keeps_the_streams_apart() {
    let printed = Home::new().ttyward(&[
        "run",
        "--plain",
        "--",
        "sh",
        "-c",
        "printf out; printf err >&2; exit 3",
    ]);
    assert_eq!(
        (printed.code, printed.stdout.as_str(), printed.stderr.as_str()),
        (Some(3), "out", "err")
    );
}

#[test]
fn a_live_budget_gives_the_same_text_as_a_late_one() {
    let home = Home::new();
    let late = home.ttyward(&["run", "--json", "--budget", "2000", "--", "seq", "9000"]).json();
    assert_eq!(
        home.ttyward(&["run", "--plain", "--budget", "2000", "--", "seq", "9000"]).stdout,
        late["stdout"]["text"]
    );
}

#[test]
fn live_lines_come_early_and_a_signal_keeps_them() {
    let home = Home::new();
    let mut child = home
        .command(&["run", "--live", "--", "sh", "-c", "echo ready; exec sleep 600"])
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.nth(1).unwrap(), "ready");
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert!(lines.next().unwrap().contains("; cancelled"));
    assert_eq!(child.wait().unwrap().code(), Some(143));
}

#[test]
fn a_closed_stdout_passes_no_failed_check() {
    let home = Home::new();
    home.run(&[], "echo fine");
    let claim = home.ttyward(&["claim", "add", "last", "--lines", "1", "--json"]).json();
    let other_digest = "0".repeat(64);
    for (args, code) in [
        (&["claim", "verify", claim["claim_id"].as_str().unwrap(), "--", "false"][..], 1),
        (&["store", "verify", "last", "--sha256", &other_digest], 1),
        (&["scan", "no-such-file"], 2),
    ] {
        let closed = std::io::pipe().unwrap().1;
        let status = home.command(args).stdout(closed).output().unwrap().status;
        assert_eq!(status.code(), Some(code), "{args:?}");
    }
}

#[test]
fn a_closed_stdout_ends_a_command_silently() {
    let home = Home::new();
    for args in [
        &["clean", "/dev/zero"][..],
        &["run", "--plain", "--max-output", "none", "--", "yes"],
        &["man"],
    ] {
        let closed = std::io::pipe().unwrap().1;
        assert_eq!(Printed::from(home.command(args).stdout(closed).output().unwrap()).stderr, "");
    }
}

#[test]
fn clean_reports_serious_findings_on_stderr() {
    let printed =
        Home::new().piped(&["clean"], b"a\n\x1b[8mb\x1b[m\x1b]2;t\x07\ncaf\xe9 cr\xe8me\n");
    let lines: Vec<_> = printed.stderr.lines().collect();
    assert!(
        lines.len() == 2
            && lines[0].contains("line 2: concealed_text")
            && lines[1].contains("--encoding windows-1252"),
        "{lines:?}"
    );
}

#[test]
fn completions_and_man_pages_cover_the_flags() {
    let home = Home::new();
    assert!(home.ttyward(&["completions", "bash"]).stdout.contains("--idle-timeout"));
    assert!(home.ttyward(&["man", "run"]).stdout.contains(r"idle\-timeout"));
    assert!(home.ttyward(&["run", "--help"]).stdout.contains("Examples:"));
}

#[test]
fn the_child_cannot_reach_the_terminal_that_ttyward_has() {
    let script = "echo > /dev/tty || echo no-write; read line < /dev/tty || echo no-read";
    let printed = Home::new().on_terminal(&["run", "--plain", "sh", "-c", script], "typed\n");
    assert_eq!((printed.code, printed.stdout.as_str()), (Some(0), "no-write\nno-read\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn signals_that_the_caller_blocked_are_not_blocked_in_the_child() {
    let blocked = |wrapper: &[&str]| {
        let mut env = Home::new().program("env");
        env.current_dir("/").arg("--block-signal=TERM,USR1").args(wrapper);
        let output = env.args(["grep", "SigBlk", "/proc/self/status"]).output().unwrap();
        let mask = common::Printed::from(output).stdout;
        u64::from_str_radix(mask.split_whitespace().nth(1).unwrap(), 16).unwrap()
    };
    assert_ne!(blocked(&[]), 0);
    assert_eq!(blocked(&[env!("CARGO_BIN_EXE_ttyward"), "run", "--no-store", "--plain"]), 0);
}

#[test]
fn flags_of_one_name_take_the_same_values() {
    let home = Home::new();
    home.run(&[], "seq 20000 >&2");
    for line in [
        "report last --json",
        "scan --agents --since 2026-01-01 --format JSON",
        "store list --limit none --json",
        "trace show --limit none --json",
        "hook status --json",
    ] {
        let printed = home.ttyward(&Vec::from_iter(line.split(' ')));
        assert!(printed.code == Some(0) && !printed.json().is_null(), "{line}: {printed:?}");
    }
    assert_eq!(home.ttyward(&["store", "verify", "--json"]).json()["ok"], true);
    assert_eq!(
        home.ttyward(&["claim", "add", "last", "--lines", "7", "--json"]).json()["quote"],
        "7"
    );
    assert!(home.ttyward(&["show", "last"]).stderr.contains("add --stream stderr --lines "));
    assert!(home.ttyward(&["show", "last", "--grep", "x"]).stderr.contains("no line matches"));
}

#[test]
fn only_a_hook_s_own_call_fails_with_1() {
    let home = Home::new();
    let check = ["claim", "verify", "ffff", "--", "git", "hook", "run", "pre-commit"];
    home.ttyward(&check).refused(2, "ffff");
    home.ttyward(&["--store", "hook", "hook", "run", "nobody"]).refused(1, "nobody");
}

#[test]
fn json_input_takes_the_flags_of_the_view() {
    let home = Home::new();
    let clean = |flags: &[&str], input: &[u8]| {
        home.piped(&[&["clean", "--input", "json"], flags].concat(), input)
    };
    assert_eq!(clean(&["--encoding", "windows-1252"], b"\"caf\xe9\"").stdout, "\"café\"\n");
    assert_eq!(clean(&["--view", "readable"], br#""10%\r20%""#).stdout, "\"20%\"\n");
    clean(&[], b"\"caf\xe9\"").refused(2, "line 1");
}

#[test]
fn a_server_s_log_spells_no_command_of_a_ci_service() {
    let home = Home::new();
    let server = r"printf '##v\033[mso[task.complete]\n' >&2; cat";
    let mut proxy = home.command(&["mcp", "proxy", "--name", "a", "--", "sh", "-c", server]);
    let printed = common::Printed::from(proxy.env("TF_BUILD", "1").output().unwrap());
    assert_eq!((printed.code, &*printed.stderr), (Some(0), "##vso⟦U+005B⟧task.complete]\n"));
}
