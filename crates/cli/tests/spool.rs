//! Leaving records in a spool, and taking them in.

mod common;

use common::Home;
use serde_json::{Value, json};

fn ingest(home: &Home) -> Value {
    home.ttyward(&["store", "ingest", "spool", "--json"]).json()
}

fn show(home: &Home, run: &Value) -> Value {
    home.ttyward(&["show", run.as_str().unwrap(), "--json"]).json()
}

#[test]
fn a_spooled_run_comes_in_once_and_only_claims_its_status() {
    let home = Home::new();
    home.run(&["--spool", "spool", "--no-store"], r"printf '\033[1mout'; echo err >&2; exit 4");
    let first = ingest(&home);
    let run = show(&home, &first["runs"][0]);
    assert_eq!(
        (&run["origin"], &run["status"]["exit_code"], &run["status"]["claimed_exit_code"]),
        (&json!("spool"), &json!(null), &json!(4))
    );
    assert_eq!((&run["stdout"]["text"], &run["stderr"]["text"]), (&json!("out"), &json!("err\n")));
    let second = ingest(&home);
    assert_eq!((&second["runs"], &second["known"]), (&json!([]), &first["runs"]));
    let store = ttyward::store::Settings::at(home.store()).open().unwrap();
    assert_eq!(
        store
            .coverage()
            .unwrap()
            .iter()
            .map(|coverage| (coverage.added, coverage.known))
            .collect::<Vec<_>>(),
        [(1, 0), (0, 1)]
    );
}

#[test]
fn only_regular_files_are_read() {
    let home = Home::new();
    home.write("private", "host file");
    for id in ["link", "hard", "fifo", "folder", "code", "good"].iter() {
        home.write(&format!("spool/cmd-{id}.cmd"), "x");
    }
    std::os::unix::fs::symlink(home.path("private"), home.path("spool/cmd-link.out")).unwrap();
    std::fs::hard_link(home.path("private"), home.path("spool/cmd-hard.out")).unwrap();
    assert!(home.program("mkfifo").arg("spool/cmd-fifo.err").status().unwrap().success());
    home.write("spool/cmd-folder.out/file", "");
    home.write("spool/cmd-code.exit", "approved");
    home.write("spool/cmd-\x1b[2J.out", "");
    let ingested = ingest(&home);
    let names: Vec<_> = ingested["rejected"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        names,
        [
            "cmd-[2J.out",
            "cmd-code.exit",
            "cmd-fifo.err",
            "cmd-folder.out",
            "cmd-hard.out",
            "cmd-link.out"
        ]
    );
    assert_eq!(ingested["runs"].as_array().unwrap().len(), 1);
    home.ttyward(&["store", "ingest", "gone"]).refused(2, "cannot read the spool gone");
}

#[test]
fn records_streams_and_commands_are_bounded_and_redacted() {
    let home = Home::new();
    (1..=205).for_each(|id| home.write(&format!("spool/cmd-{id}.cmd"), format!("job {id}\n")));
    let token = format!("gh{}_{}", 'p', "aB3".repeat(12));
    home.write("spool/cmd-1.cmd", format!("login {token} {}", "x ".repeat(40_000)));
    // The limit falls inside the token.
    home.write("spool/cmd-1.out", format!("{}{token}", "line ok\n".repeat((4 << 17) - 4)));
    let ingested = ingest(&home);
    assert_eq!(
        (&ingested["dropped"], &ingested["cut"]),
        (&json!(5), &json!([ingested["runs"][0]]))
    );
    assert_eq!(show(&home, &ingested["runs"][199])["command"]["argv"], json!(["job 200"]));
    let run = show(&home, &ingested["runs"][0]);
    assert_eq!(
        (&run["stdout"]["observed_bytes"], &run["stdout"]["end"], &run["command"]["truncated"]),
        (&json!(4 << 20), &json!("cutoff"), &json!(true))
    );
    assert!(!run.to_string().contains("aB3"));
}
