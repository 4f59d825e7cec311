//! The operator-only commands, on a real pty.

mod common;

use age::secrecy::ExposeSecret;
use common::{Home, files};

const SCRIPT: &str = r"printf 'a\033[8mb'; seq 200";

fn decisions(home: &Home) -> serde_json::Value {
    home.ttyward(&["store", "verify", "--json"]).json()["decisions"].clone()
}

#[test]
fn hex_needs_a_yes_on_the_terminal_and_is_logged() {
    let home = Home::new();
    home.run(&[], SCRIPT);
    home.detached(&["store", "hex", "last"]).refused(2, "operator only");
    home.on_terminal(&["store", "hex", "last"], "n\n").refused(2, "not confirmed");
    home.on_terminal(&["store", "hex", "last", "--range", "0:9999999"], "y\n").refused(2, "64 KiB");
    assert_eq!(decisions(&home), 0);
    assert_eq!(home.on_terminal(&["store", "hex", "last"], "y\n").stdout.lines().count(), 16);
    let dump = home.on_terminal(&["store", "hex", "last", "--range", "1:4"], "yes\n").stdout;
    assert_eq!(
        dump.split_whitespace().collect::<Vec<_>>(),
        ["00000001", "1b", "5b", "38", "|.[8|"]
    );
    assert_eq!(decisions(&home), 2);
}

#[test]
fn a_child_of_ttyward_is_refused() {
    let home = Home::new();
    home.run(&[], SCRIPT);
    let nested =
        ["run", "--no-store", "--plain", env!("CARGO_BIN_EXE_ttyward"), "store", "hex", "last"];
    assert!(
        home.on_terminal(&nested, "y\n")
            .stderr
            .contains("refused inside a command that ttyward runs")
    );
}

#[test]
fn export_writes_exact_bytes_and_never_to_a_terminal() {
    let home = Home::new();
    home.run(&[], r"printf 'a\033[8m\377'");
    home.on_terminal(&["store", "export", "last", "--output", "/dev/tty"], "y\n")
        .refused(2, "never written to a terminal");
    home.on_terminal(&["store", "export", "last", "--output", "raw"], "\n")
        .refused(2, "not confirmed");
    assert!(!home.path("raw").exists());
    assert_eq!(
        home.on_terminal(&["store", "export", "last", "--output", "raw"], "y\n").code,
        Some(0)
    );
    assert_eq!(std::fs::read(home.path("raw")).unwrap(), b"a\x1b[8m\xff");
    home.on_terminal(&["store", "export", "last", "--output", "raw"], "y\n")
        .refused(2, "already has content");
}

#[test]
fn a_sealed_store_opens_only_to_its_identity() {
    let home = Home::new();
    let (key, other) = (age::pq::Identity::generate(), age::pq::Identity::generate());
    home.write("key", format!("# created today\r\n{}\r\n", key.to_string().expose_secret()));
    home.write("other", other.to_string().expose_secret());
    let earlier = home.run(&[], "printf earlier");
    home.detached(&["store", "hex", "last", "--identity", "key"]).refused(2, "operator only");
    let recipient = key.to_public().to_string();
    home.detached(&["store", "seal", "--recipient", &recipient]).refused(2, "operator only");
    home.on_terminal(&["store", "seal", "--recipient", "age1bad"], "y\n")
        .refused(2, "not an age recipient");
    assert_eq!(
        home.on_terminal(&["store", "seal", "--recipient", &recipient], "y\n").code,
        Some(0)
    );
    assert_eq!(home.run(&[], "printf later")["evidence"]["sealed"], true);
    let raw = files(&home.store().join("raw"));
    assert!(
        raw.len() == 2
            && raw.iter().all(|file| std::fs::read(file).unwrap().starts_with(b"-----BEGIN AGE"))
    );
    home.on_terminal(&["store", "hex", "last"], "y\n").refused(2, "--identity");
    home.detached(&["store", "hex", "last", "--identity", "other"]).refused(2, "does not open");
    assert!(
        home.detached(&["store", "hex", "last", "--identity", "key"]).stdout.contains("|later|")
    );
    assert_eq!(
        home.detached(&[
            "store",
            "export",
            earlier["run_id"].as_str().unwrap(),
            "-o",
            "-",
            "--identity",
            "key"
        ])
        .stdout,
        "earlier"
    );
    assert!(home.ttyward(&["show", "last"]).stdout.contains("later"));
    assert_eq!((home.ttyward(&["store", "verify"]).code, decisions(&home)), (Some(0), 3.into()));
}

#[test]
fn a_run_is_explained_only_to_the_operator_and_a_file_to_anyone() {
    let home = Home::new();
    home.run(
        &["--retain", "8KiB", "--record-command", "none"],
        r"seq 9000; printf 'a\033[8mMARKER'",
    );
    home.detached(&["explain", "last"]).refused(2, "operator only");
    let explained = home.on_terminal(&["explain", "last", "--json"], "y\n").json();
    let item = &explained["sources"][1]["places"][0]["unseen"][0];
    assert_eq!(
        (&item["text"], &item["end"], decisions(&home)),
        (&"MARKER".into(), &43904.into(), 1.into())
    );
    home.write("log", "a\x1b[8mMARKER");
    assert!(home.detached(&["explain", "log"]).stdout.contains("hidden │ MARKER"));
    home.detached(&["explain", "beef"]).refused(2, "neither a file nor a stored run");
}
