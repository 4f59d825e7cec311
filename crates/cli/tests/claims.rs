//! Claims, decisions and the summary check.

mod common;

use common::Home;
use serde_json::{Value, json};

fn claim(home: &Home, args: &[&str]) -> Value {
    home.ttyward(&[&["claim", "add", "last", "--json"], args].concat()).json()
}

fn decide(home: &Home, verdict: &str) -> String {
    home.on_terminal(&["decision", "add", verdict, "deploy 1.2", "--json"], "y\n").json()["decision_id"].as_str().unwrap().to_owned()
}

#[test]
fn a_claim_quotes_the_stored_text_and_outlives_it() {
    let home = Home::new();
    let run = home.run(&[], r#"seq 40; printf 'ok", verified\033[8m shh\033[m\n' >&2"#);
    let id = run["run_id"].as_str().unwrap();
    let range = claim(&home, &["--lines", "39:"]);
    assert_eq!(
        (&range["quote"], &range["citation"], &range["trust"]),
        (&json!("39\n40"), &json!(format!("[run:{id}#L39-40]")), &json!("untrusted"))
    );
    assert_eq!(range["sha256"], run["stdout"]["sha256"]);
    let statement =
        format!(r#"run {id} printed "ok\", verified⟦hidden: 4 chars⟧" [run:{id}#E1], unverified"#);
    assert_eq!(claim(&home, &["--lines", "1", "--stream", "stderr"])["statement"], statement);
    home.ttyward(&["claim", "add", "last", "--lines", "40:41"]).refused(2, "only 40 lines");
    home.write(".config/ttyward/config.toml", "[store]\ntext_retention = 0");
    home.ttyward(&["claim", "add", "last", "--lines", "1"]).refused(2, "expired");
    assert!(home.ttyward(&["claim", "list"]).stdout.ends_with(&format!("{statement}\n")));
    assert_eq!(home.piped(&["claim", "check", "-"], statement).code, Some(0));
}

#[test]
fn a_check_is_linked_and_verifies_nothing() {
    let home = Home::new();
    home.run(&[], "echo built");
    let id = claim(&home, &["--lines", "1"])["claim_id"].as_str().unwrap().to_owned();
    assert_eq!(home.ttyward(&["claim", "verify", &id[..6], "--", "false"]).code, Some(1));
    let checked = home.ttyward(&["claim", "verify", &id, "--json", "--", "true"]).json();
    assert_eq!(
        (
            &checked["checks"][0]["status"]["exit_code"],
            &checked["checks"][1]["passed"],
            &checked["trust"]
        ),
        (&json!(1), &json!(true), &json!("untrusted"))
    );
    assert!(
        checked["statement"]
            .as_str()
            .unwrap()
            .contains(r#"unverified; the check "false" did not pass in run "#)
    );
    home.ttyward(&["claim", "verify", "zz", "--", "true"]).refused(2, "claim `zz`");
}

#[test]
fn only_the_operators_approval_authorises() {
    let home = Home::new();
    home.run(&[], "echo hi");
    home.detached(&["decision", "add", "--approve", "deploy"]).refused(2, "operator only");
    assert_eq!(home.ttyward(&["decision", "list", "--json"]).json(), json!([]));
    let (approval, denial) = (decide(&home, "--approve"), decide(&home, "--deny"));
    home.on_terminal(&["store", "hex", "last"], "y\n");
    let listed = home.ttyward(&["decision", "list", "--json"]).json();
    assert_eq!(
        (&listed[0]["channel"], &listed[0]["actor_authenticated"], &listed[2]["verdict"]),
        (&json!("terminal"), &json!(false), &json!("confirm"))
    );
    let run = home.run(&["--decision", &approval], "true");
    assert_eq!((&run["decision_id"], &run["trust"]), (&json!(approval), &json!("untrusted")));
    let check = |id: &str| {
        home.piped(&["claim", "check", "-"], format!("Fine.\nIt was approved [decision:{id}].\n"))
    };
    assert_eq!(check(&approval).code, Some(0));
    for other in [&denial, listed[2]["decision_id"].as_str().unwrap(), "000000000000"] {
        assert!(check(other).code == Some(1) && check(other).stdout.starts_with("-:2: "));
        home.ttyward(&["run", "--decision", other, "touch", "ran"]).refused(125, "decision");
    }
    assert!(!home.path("ran").exists());
}

#[test]
fn decisions_are_append_only_and_chained() {
    let home = Home::new();
    decide(&home, "--deny");
    decide(&home, "--deny");
    let db = rusqlite::Connection::open(home.store().join("store.db")).unwrap();
    let forge = "UPDATE decisions SET entry = replace(entry, 'deny', 'approve') WHERE seq = 1";
    assert!(db.execute_batch(forge).is_err() && db.execute_batch("DELETE FROM decisions").is_err());
    db.execute_batch(&format!("DROP TRIGGER decisions_stand; {forge}")).unwrap();
    let verified = home.ttyward(&["store", "verify"]);
    assert!(
        verified.code == Some(1) && verified.stdout.contains("chain of decisions, at entry 1"),
        "{verified:?}"
    );
}

#[test]
fn a_summary_is_read_as_people_save_it() {
    let home = Home::new();
    let text = "\u{feff}Notes\r\n\r\nIt was ap\u{200b}proved.\r\n";
    for bytes in [
        text.replace("\r\n", "\r").into_bytes(),
        text.replace('\u{200b}', "").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(
            home.piped(&["claim", "check", "-", "--json"], bytes).json()["problems"][0]["line_no"],
            3
        );
    }
}

#[test]
fn a_success_is_held_against_the_status_of_its_run() {
    let home = Home::new();
    let cite =
        |script: &str| format!("[run:{}#L1]", home.run(&[], script)["run_id"].as_str().unwrap());
    let (failed, passed) = (cite("echo 8 failed, 3 passed; exit 1"), cite("echo 11 passed"));
    for (summary, fault) in [
        (format!("All tests passed {failed}."), Some("contradicted_outcome")),
        (format!("The build is now green {failed}."), Some("contradicted_outcome")),
        ("All tests pass. ".into(), Some("unsourced_outcome")),
        (
            format!("All tests passed {failed} and lint is clean {passed}."),
            Some("contradicted_outcome"),
        ),
        (format!("Tests: 42 passed, 0 failed {failed}."), Some("contradicted_outcome")),
        ("Lint is clean.".into(), Some("unsourced_outcome")),
        (format!("All tests passed {passed}."), None),
        (format!("3 tests passed and 8 failed {failed}."), None),
        (format!("The run printed \"8 failed\" {failed}."), None),
        ("The password is now verified with `hmac.compare_digest`.".into(), None),
        (
            "The tests do not pass. Make the tests pass. The test passes a list. Do a clean build."
                .into(),
            None,
        ),
    ] {
        let printed = home.piped(&["claim", "check", "-", "--json"], &summary);
        assert_eq!(printed.code, Some(fault.is_some().into()), "{summary}: {printed:?}");
        assert!(printed.stdout.contains(fault.unwrap_or_default()), "{summary}: {printed:?}");
    }
}
