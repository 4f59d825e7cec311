//! Following real programs with `new`, through the MCP tools and through `ttyward terminal`.

mod common;

use std::io::{Read, Write};

use common::Home;
use common::jobs::both_ways;
use common::mcp::{Client, id_in};
use serde_json::json;

fn lacks(program: &str, flag: &str) -> bool {
    let lacks =
        !Home::new().program(program).arg(flag).output().is_ok_and(|it| it.status.success());
    if lacks {
        eprintln!("skipped, as there is no {program}");
    }
    lacks
}

#[test]
fn a_long_job_costs_little_more_than_its_output_and_gives_each_line_once() {
    let lines = "seq -f 'tests/test_mod.py::test_case_%04g PASSED'";
    let script = format!(
        "exec 3<>go; {lines} 100; for n in $(seq 100 25 975); do read <&3; {lines} $((n + 1)) $((n + 25)); done"
    );
    both_ways(
        |home| home.fifo("go"),
        &script,
        |home, job| {
            job.first("0100 PASSED");
            for last in (125..=1000).step_by(25) {
                home.write("go", "\n");
                job.and_then("", &format!("{last:04} PASSED"));
            }
            job.call("wait", json!({"new": true, "exit": true}));
            for number in 1..=1000 {
                assert_eq!(
                    job.given.matches(&format!("_{number:04} PASSED\n")).count(),
                    1,
                    "{number}"
                );
            }
            eprintln!("{} bytes for 41000", job.given.len());
            assert!(job.given.len() <= 41_000 * 11 / 10 && job.given.contains("exit 0"));
        },
    );
}

#[test]
fn a_python_prompt_is_not_met_by_the_echo_or_the_old_prompt() {
    if lacks("python3", "-V") {
        return;
    }
    both_ways(
        |home| ["go", "on"].into_iter().for_each(|name| home.fifo(name)),
        "python3 -q",
        |home, job| {
            job.first("^>>>");
            let typed = "_ = open('go').read(); print('DONE'); _ = open('on').read()\n";
            // The reply to a send would take the echo, so the test also looks at what a wait sees.
            job.call("send", json!({"text": typed}));
            assert!(!job.is_met("DONE") && !job.is_met(">>>"));
            let unmet = job.call("wait", json!({"new": true, "text": "DONE", "timeout": 0}));
            assert!(
                unmet.lines().count() == 1 && unmet.contains("nothing new; still running"),
                "{unmet}"
            );
            home.write("go", "");
            assert!(!job.and_then("", "DONE").contains("print"));
            home.write("on", "");
            job.and_then("", "^>>>");
            assert!(job.send("6 * 7\n", "^42$").len() < 200);
        },
    );
}

#[test]
fn a_debugger_answers_in_a_few_lines() {
    if lacks("python3", "-V") {
        return;
    }
    let program =
        "d = {'a': 1}\nfor n in range(60):\n    print('step', n)\nbreakpoint()\nprint('end')\n";
    both_ways(
        |home| home.write("app.py", program),
        "python3 app.py",
        |_, job| {
            job.first(r"^\(Pdb\)");
            job.call("snapshot", json!({"new": true}));
            assert!(!job.is_met("(Pdb)"));
            let answer = job.send("p d\n", r"^\(Pdb\)");
            assert!(answer.contains("{'a': 1}") && answer.len() < 200, "{answer}");
            job.send("c\n", "^end$");
            assert!(job.call("wait", json!({"new": true, "exit": true})).contains("exit 0"));
            assert_eq!(job.given.matches("step 3\n").count(), 1);
        },
    );
}

#[test]
fn a_runner_in_watch_mode_is_not_met_by_its_old_failure() {
    if lacks("node", "--version") {
        return;
    }
    let test = |sum: u8| {
        format!("require('node:test')('adds', () => require('assert').equal(1 + 1, {sum}));")
    };
    both_ways(
        |home| home.write("app/a.test.js", test(3)),
        "cd app; node --test --watch a.test.js",
        |home, job| {
            job.first("✖ adds");
            job.call("wait", json!({}));
            assert!(!job.is_met("adds"));
            // The runner gives no sign of when it has begun to watch.
            common::eventually("a second run", || {
                home.write("app/a.test.js", test(2));
                job.call("wait", json!({"new": true, "text": "✔ adds", "timeout": 3}))
                    .contains("was met")
            });
        },
    );
}

#[test]
fn a_servers_log_is_searched_while_it_serves() {
    if lacks("python3", "-V") {
        return;
    }
    both_ways(
        |_| {},
        "python3 -u -m http.server --bind 127.0.0.1 0",
        |_, job| {
            let banner = job.first(r"port \d+ ");
            let port = banner.split("port ").nth(1).unwrap().split(' ').next().unwrap().to_owned();
            let token = common::token();
            for path in [format!("first?key={token}")]
                .into_iter()
                .chain((0..50).map(|n| format!("page{n}")))
            {
                let mut socket = std::net::TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
                write!(socket, "GET /{path} HTTP/1.0\r\n\r\n").unwrap();
                socket.read_to_end(&mut Vec::new()).unwrap();
            }
            assert!(job.and_then("", "page49").contains("page0 "));
            let mut found = String::new();
            common::eventually("the log is saved", || {
                found = job.call("show", json!({"grep": "first|page49"}));
                found.contains("page49")
            });
            assert!(
                found.contains("first?key=⟦redacted") && found.contains("still running"),
                "{found}"
            );
            assert!(
                job.call("show", json!({"grep": "Traceback"})).contains("no line matches so far")
            );
            let listed = job.list();
            assert!(
                listed.starts_with(&job.id) && listed.contains("still running  python3 -u"),
                "{listed}"
            );
            assert!(job.call("stop", json!({"new": true})).len() < 200);
            assert_eq!(job.list(), "no terminal is open\n");
        },
    );
}

#[test]
fn a_program_that_draws_gives_the_rows_that_changed() {
    let script = r"stty -echo; printf 'jobs\ncount: 1\nfoot\n'; read; printf '\033[2Acount: 10\033[2B\r'; read
        printf '\033[?1049h\033[Htitle\n\nleft'; read; printf '\033[3;1Hright'; read";
    both_ways(
        |_| {},
        script,
        |_, job| {
            job.first("foot");
            assert_eq!(job.send("\n", "count").lines().nth(1), Some("count: 10"));
            job.send("\n", r"^3\|left");
            let reply = job.send("\n", "right");
            assert!(reply.contains("\n3|right\n") && !reply.contains("title"), "{reply}");
        },
    );
}

#[test]
fn new_lines_can_be_brief_and_a_flood_is_cut_with_its_place() {
    let script = "read; seq -f 'test case_%g ... ok' 500; echo 500 passed; read; seq -f 'row %g' 400000; echo FIN; read";
    both_ways(
        |_| {},
        script,
        |_, job| {
            let mut folded = job.call("send", json!({"new": true, "brief": true, "text": "\n"}));
            folded = job.and_then(&folded, "500 passed");
            assert!(folded.contains("500 passing⟧"), "{folded}");
            let flood = job.send("\n", "FIN");
            assert!(
                flood.len() < 52_000 && flood.contains("omitted, see `ttyward show"),
                "{}",
                flood.len()
            );
            assert!(job.call("show", json!({"lines": "504:504"})).contains("\nrow 1\n"));
        },
    );
}

#[test]
fn a_handoff_has_the_unfinished_line_and_goes_on_from_it() {
    let home = Home::new();
    home.fifo("go");
    let mut client = Client::new(&home, &["--handoff", "1s"]);
    let line = "echo one; printf 'test_slow ... '; read <go; echo ok; echo warned >&2";
    let mut given = client.call("run", json!({"command": line}));
    let id = id_in(&given);
    if !given.contains("test_slow") {
        given += &client
            .call("terminal_wait", json!({"terminal": id, "new": true, "text": "test_slow"}));
    }
    assert!(given.contains("test_slow ... \n"), "{given}");
    home.write("go", "\n");
    let rest = client.call("terminal_wait", json!({"terminal": id, "new": true, "exit": true}));
    assert_eq!(
        rest,
        "⟦terminal: untrusted⟧\nok\n⟦stderr⟧\nwarned\n⟦end: exit 0; the wait was met⟧\n"
    );
}
