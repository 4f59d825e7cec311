//! Storing runs, reading them back, and what happens when the store cannot.

mod common;

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;

use common::{Home, Printed, files};

#[test]
fn show_gives_back_the_omitted_lines() {
    let home = Home::new();
    let run = home.run(&["--budget", "1KiB"], "seq 50000; echo oops >&2");
    let (id, cut) = (run["run_id"].as_str().unwrap(), &run["stdout"]["omitted"][0]);
    let first = cut["first_line"].as_u64().unwrap();
    assert_eq!(cut["stored"], true);
    let text = |args: &[&str]| {
        home.ttyward(&[&["show", "--json"], args].concat()).json()["stdout"]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        text(&[&id[..5], "--lines", &format!("{first}:{}", first + 1)]),
        format!("{first}\n{}\n", first + 1)
    );
    assert_eq!(text(&["last", "--lines", "50000:"]), "50000\n");
    assert_eq!(
        text(&[id, "--grep", "^[12]0000$", "-C", "1"]),
        "9999-9999\n10000:10000\n10001-10001\n--\n19999-19999\n20000:20000\n20001-20001\n"
    );
    assert_eq!(
        text(&[id, "--lines", "100:999", "--budget", "60"]),
        "100\n101\n102\n103\n104\n105\n⟦omitted: lines 106-999⟧\n"
    );
    assert_eq!(text(&[id, "--lines", "10000:", "--bytes", "2:9"]), "000\n100");
    let flood = text(&[id, "--grep", "1"]);
    assert!(flood.len() <= 24 * 1024 && flood.ends_with("-49991⟧\n"), "{flood}");
    assert!(
        home.ttyward(&["show", id, "--stream", "stderr"])
            .stdout
            .contains("output⟧\n⟦stderr⟧\noops\n⟦end")
    );
    assert!(
        home.ttyward(&["run", "seq", "50000"]).stdout.contains("lines omitted, see `ttyward show ")
    );
}

#[test]
fn lines_that_were_not_retained_stay_a_marked_gap() {
    let home = Home::new();
    let run = home.run(
        &["--retain", "8KiB"],
        r"printf '\033[8m'; seq 9000 | tr -d '\n'; printf '\033[m\n'; seq 2 50000",
    );
    assert_eq!(
        (&run["stdout"]["omitted"][0]["stored"], &run["stdout"]["raw_gap"]["offset"]),
        (&false.into(), &4096.into())
    );
    assert!(
        home.ttyward(&["show", "last", "--lines", "20000:20001"])
            .stdout
            .contains("\n⟦omitted: lines 20000-20001⟧\n")
    );
    assert!(
        home.ttyward(&["show", "last", "--grep", "^49999$"]).stdout.contains("⟧\n49999:49999\n")
    );
    let hidden = home.run(&["--retain", "8KiB"], r"printf '\033[8m'; seq 9000");
    assert_eq!(hidden["stdout"]["raw_gap"]["tail_concealed"], true);
}

#[test]
fn bad_requests_name_their_cause() {
    let home = Home::new();
    home.ttyward(&["show", "last"]).refused(2, "no run has been stored");
    home.ttyward(&["store", "verify", "--store", "typo"]).refused(2, "no store at typo");
    home.run(&[], "echo one");
    home.ttyward(&["show", "zz"]).refused(2, "no run `zz`");
    home.ttyward(&["show", ""]).refused(2, "no run");
    home.ttyward(&["show", "last", "--lines", "5:2"]).refused(2, "ends before it starts");
    home.ttyward(&["show", "last", "--lines", "7"]).refused(2, "only 1 lines");
    home.ttyward(&["show", "last", "--grep", "("]).refused(2, "unclosed group");
    home.write("other/.git", "");
    Printed::from(
        home.command(&["show", "last"]).current_dir(home.path("other")).output().unwrap(),
    )
    .refused(2, "no run");
}

#[test]
fn the_store_is_private_and_shows_nothing_to_grep() {
    let home = Home::new();
    home.run(&["--no-redact"], r"printf 'NEEDLE \033]0;x\007'");
    assert_eq!(home.store().metadata().unwrap().mode() & 0o077, 0);
    for file in files(&home.store()) {
        let bytes = std::fs::read(&file).unwrap();
        assert_eq!(file.metadata().unwrap().mode() & 0o077, 0, "{file:?}");
        assert!(!bytes.windows(6).any(|window| window == b"NEEDLE"), "{file:?}");
        assert!(!file.parent().unwrap().ends_with("raw") || bytes.iter().all(u8::is_ascii_graphic));
    }
}

#[test]
fn sixty_four_runs_at_once_all_land() {
    let home = Home::new();
    let children: Vec<_> = (0..64)
        .map(|n| home.command(&["run", "--json", "seq", &(n % 8 + 1).to_string()]).spawn().unwrap())
        .collect();
    for child in children {
        assert_eq!(
            Printed::from(child.wait_with_output().unwrap()).json()["evidence"]["raw"],
            "kept"
        );
    }
    let verified = home.ttyward(&["store", "verify", "--json"]).json();
    assert_eq!(
        verified,
        serde_json::json!({"ok": true, "runs": 64, "artifacts": 8, "decisions": 0, "problems": []})
    );
}

#[test]
fn a_run_whose_supervisor_died_is_incomplete() {
    let home = Home::new();
    let mut child = home
        .command(&["run", "--plain", "sh", "-c", "echo ready; exec sleep 600"])
        .spawn()
        .unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    assert_eq!(home.ttyward(&["show", "last", "--json"]).json()["state"], "running");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(home.ttyward(&["store", "list", "--json"]).json()[0]["state"], "incomplete");
    assert_eq!(home.ttyward(&["store", "verify"]).code, Some(0));
}

#[test]
fn raw_bytes_expire_before_text_and_digests_stay() {
    let home = Home::new();
    let run = home.run(&[], "printf abc");
    home.write("raw.toml", "[store]\nraw_retention = \"0s\"");
    assert_eq!(
        home.ttyward(&["store", "gc", "--json", "--config", "raw.toml"]).json()["expired_raw"],
        1
    );
    assert!(files(&home.store().join("raw")).is_empty());
    let shown = home.ttyward(&["show", "last", "--json"]).json();
    assert_eq!(
        (&shown["evidence"]["raw"], &shown["stdout"]["text"]),
        (&"expired".into(), &"abc".into())
    );
    home.detached(&["store", "hex", "last"]).refused(2, "expired");
    home.write("text.toml", "[store]\ntext_retention = 0");

    let id = run["run_id"].as_str().unwrap();
    home.ttyward(&["show", id, "--config", "text.toml"]).refused(2, "expired");
    assert_eq!(
        home.ttyward(&[
            "store",
            "verify",
            id,
            "--sha256",
            run["stdout"]["sha256"].as_str().unwrap()
        ])
        .code,
        Some(0)
    );
    assert_eq!(home.ttyward(&["store", "verify", id, "--sha256", &"0".repeat(64)]).code, Some(1));
}

#[test]
fn the_size_cap_takes_the_oldest_raw_bytes_first() {
    let home = Home::new();
    home.write(".config/ttyward/config.toml", "[store]\nmax_size = \"300kB\"");
    for _ in 0..4 {
        home.run(
            &[],
            r"printf '\033]0;'; head -c 90000 /dev/urandom | base64 -w0; printf '\007ok'",
        );
    }
    let runs = home.ttyward(&["store", "list", "--json"]).json();
    let states: Vec<_> = runs
        .as_array()
        .unwrap()
        .iter()
        .map(|run| {
            format!("{} {}", run["evidence"]["raw"], run["evidence"]["text"]).replace('"', "")
        })
        .collect();
    assert_eq!(states, ["kept kept", "kept kept", "expired kept", "expired kept"]);
}

#[test]
fn verify_finds_each_kind_of_damage() {
    type Damage = fn(&Home);
    let damages: [(&str, Damage); 4] = [
        ("raw evidence", |home| {
            std::fs::write(&files(&home.store().join("raw"))[0], "AAAA").unwrap()
        }),
        ("raw evidence", |home| {
            std::fs::remove_file(&files(&home.store().join("raw"))[0]).unwrap()
        }),
        ("the text of run", |home| sql(home, "UPDATE texts SET packed = packed || 'A'")),
        ("the record of run", |home| sql(home, "UPDATE runs SET packed = ''")),
    ];
    for (cause, damage) in damages {
        let home = Home::new();
        home.run(&[], "echo hi");
        damage(&home);
        let printed = home.ttyward(&["store", "verify"]);
        assert!(printed.code == Some(1) && printed.stdout.contains(cause), "{printed:?}");
    }
}

fn sql(home: &Home, statement: &str) {
    rusqlite::Connection::open(home.store().join("store.db"))
        .unwrap()
        .execute_batch(statement)
        .unwrap();
}

#[track_caller]
fn assert_ran_without_evidence(run: &serde_json::Value, cause: &str) {
    assert_eq!(
        (&run["status"]["exit_code"], &run["stdout"]["raw_artifact"]),
        (&3.into(), &serde_json::Value::Null)
    );
    assert!(run["stdout"]["text"].as_str().unwrap().ends_with("hi\n"));
    assert!(
        run["evidence"]["raw"] == "not_kept"
            && run["evidence"]["error"].as_str().unwrap().contains(cause),
        "{}",
        run["evidence"]
    );
}

#[test]
fn a_newer_store_is_refused_and_left_untouched() {
    let home = Home::new();
    home.run(&[], "true");
    sql(&home, "PRAGMA user_version = 99");
    let contents = || {
        files(&home.store())
            .into_iter()
            .map(|file| (std::fs::read(&file).unwrap(), file))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = contents();
    home.ttyward(&["store", "list"]).refused(2, "format 99");
    assert_ran_without_evidence(&home.run(&[], "echo hi; exit 3"), "format 99");
    assert!(contents() == before);
}

#[test]
fn a_damaged_read_only_or_full_store_loses_no_output() {
    let home = Home::new();
    home.write(
        "damaged/store.db",
        "not a database, though long enough to have a header ".repeat(9),
    );
    assert_ran_without_evidence(
        &home.run(&["--store", "damaged"], "echo hi; exit 3"),
        "not a database",
    );
    assert_eq!(home.ttyward(&["store", "verify", "--store", "damaged"]).code, Some(1));
    // Mode bits would not stop root.
    assert_ran_without_evidence(
        &home.run(&["--store", "/proc/sys"], "echo hi; exit 3"),
        "/proc/sys",
    );
    // A limit on the size of files fails a write as a full disk does.
    let script = r#"ulimit -f 400; exec "$0" run --json -- sh -c 'head -c 900000 /dev/urandom | base64; echo hi; exit 3'"#;
    let full = Printed::from(
        home.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_ttyward")]).output().unwrap(),
    );
    assert_ran_without_evidence(&full.json(), "too large");
    assert_eq!(home.ttyward(&["store", "verify"]).code, Some(0));
    assert!(
        home.ttyward(&["run", "--store", "damaged", "true"])
            .stdout
            .contains("; no evidence was kept⟧")
    );
}

#[test]
fn a_forbidden_state_folder_falls_back_to_a_private_temporary_one() {
    let home = Home::new();
    let sandboxed = |args: &[&str]| {
        Printed::from(
            home.command(args)
                .env("XDG_STATE_HOME", "/proc/none")
                .env("TMPDIR", home.path(""))
                .output()
                .unwrap(),
        )
    };
    sandboxed(&["run", "echo", "hi"]);
    assert!(sandboxed(&["show", "last"]).stdout.contains("\nhi\n"));
}
