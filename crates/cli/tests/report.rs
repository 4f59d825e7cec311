//! `ttyward report`. What a browser makes of its pages is checked by `cargo xtask browser`.

mod common;

use std::os::unix::fs::PermissionsExt;

use common::{Home, eventually};
use serde_json::{Value, json};
use ttyward::envelope::{Author, EntryKind, RawEntry, TraceEntry};
use ttyward::store::{Project, Settings};

const HIDDEN: &str = r"printf 'a\033[8m%s%s\033[0m\n' UNSE EN";

fn page(home: &Home, args: &[&str]) -> String {
    let printed = home.ttyward(&[&["report", "--output", "-"], args].concat());
    assert_eq!((printed.code, &*printed.stderr), (Some(0), ""));
    printed.stdout
}

fn data(home: &Home, args: &[&str]) -> Value {
    serde_json::from_str(&page(home, &[&["--format", "json"], args].concat())).unwrap()
}

/// Adds an entry with one High finding.
fn add_entry(home: &Home, at: &str, branch: &str) {
    let raw = RawEntry::new(EntryKind::Observe, Author::Tool, "");
    let branch = ttyward::one_line(branch);
    let mut entry =
        TraceEntry::new(at.into(), at.parse().unwrap(), branch, &raw, Default::default());
    entry.risk = ttyward::Clean::default().bytes(b"\x1b[8mhidden").risk;
    let store = Settings::at(home.store()).open().unwrap();
    store.add_entry(&Project::of(&home.path("")), &entry).unwrap();
}

#[test]
fn output_is_escaped_and_colours_are_dropped() {
    let home = Home::new();
    home.run(&["--view", "color"], r"printf '\033[31m<script>\033[0m\n'");
    let page = page(&home, &["last"]);
    assert!(page.contains("&#60;script&#62;\n</samp>") && !page.contains("<script"));
    assert!(!page.contains('\x1b'));
}

#[test]
fn a_long_run_is_cut_and_its_flagged_lines_are_still_quoted() {
    let home = Home::new();
    home.run(&[], &format!("seq 50000; {HIDDEN}; seq 90000"));
    let page = page(&home, &["last"]);
    assert!(page.matches("<samp").count() <= 10_000 && page.contains("This page leaves out"));
    assert!(page.contains("<samp data-line=\"140001\">90000\n"));
    assert_eq!(
        data(&home, &["last"])["cut_lines"],
        json!([{"stream": "stdout", "line_no": 50001, "text": "a⟦hidden: 6 chars⟧\n"}])
    );
}

#[test]
fn an_expired_run_keeps_its_findings() {
    let home = Home::new();
    home.run(&[], HIDDEN);
    home.write("short.toml", "[store]\ntext_retention = '1ms'\nraw_retention = '1ms'");
    home.ttyward(&["--config", "short.toml", "store", "gc"]);
    let page = page(&home, &["last"]);
    assert!(page.contains("The text has expired") && page.contains("concealed_text"));
}

#[test]
fn a_run_whose_supervisor_died_says_so() {
    let home = Home::new();
    let mut run = home.command(&["run", "--", "sh", "-c", "touch ready; sleep 5"]).spawn().unwrap();
    eventually("it is ready or has ended", || {
        home.path("ready").exists() || run.try_wait().unwrap().is_some()
    });
    assert!(page(&home, &["last"]).contains("still going on"));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(page(&home, &["last"]).contains("The supervisor died"));
}

#[test]
fn withheld_text_is_for_the_operator_only() {
    let home = Home::new();
    home.run(&[], HIDDEN);
    assert!(!page(&home, &["last"]).contains("UNSEEN"));
    let reveal = ["report", "last", "--reveal", "--output", "page.html"];
    home.detached(&reveal).refused(2, "operator only");
    home.on_terminal(&reveal, "n\n").refused(2, "not confirmed");
    assert!(!home.path("page.html").exists());
    home.write("page.html", "old");
    assert_eq!(home.on_terminal(&reveal, "y\n").code, Some(0));
    assert!(std::fs::read_to_string(home.path("page.html")).unwrap().contains("UNSEEN"));
    assert_eq!(home.path("page.html").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_range_counts_by_day_rule_and_trace() {
    let home = Home::new();
    add_entry(&home, "2020-01-01T00:00:00Z", "<b>");
    add_entry(&home, "2020-01-31T23:59:59Z", "main");
    add_entry(&home, "2020-02-01T00:00:00Z", "main");
    home.run(&[], &format!("{HIDDEN}; exit 1"));
    let january = data(&home, &["--since", "2020-01-01", "--until", "2020-01-31"]);
    assert_eq!(january["by_day"]["2020-01-31"]["high"], 1);
    assert_eq!(january["by_rule"]["concealed_text"]["entries"], 2);
    assert_eq!(january["by_trace"]["main"]["entries"], 1);
    assert_eq!((&january["total"]["runs"], &january["commits"]), (&json!(0), &Value::Null));
    assert_eq!(data(&home, &["--since", "1h"])["total"]["failed_runs"], 1);
    let years = page(&home, &["--since", "0001-01-01", "--until", "9000-01-01"]);
    assert!(years.contains("&#60;b&#62;"));
    assert!(years.matches("<g>").count() <= 3 * 62, "each of three charts has 62 columns at most");
}

#[test]
fn other_projects_count_only_on_request() {
    let home = Home::new();
    home.write("other/file", "");
    home.command(&["run", "true"]).current_dir(home.path("other")).output().unwrap();
    assert!(page(&home, &["--since", "1d"]).contains("no run or trace entry"));
    assert_eq!(data(&home, &["--since", "1d", "--all-projects"])["total"]["runs"], 1);
}

#[test]
fn commits_are_counted_by_their_trailers() {
    let home = Home::new();
    home.write(".gitconfig", "[user]\nname = test\nemail = test@example.org");
    home.program("git").arg("init").output().unwrap();
    let agent = "Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>";
    let person = "Work\n\nCo-authored-by: test <test@example.org>";
    for (day, message) in [(1, agent), (2, agent), (2, person), (3, "Work"), (4, agent)] {
        let mut git = home.program("git");
        git.env("GIT_COMMITTER_DATE", format!("2020-01-0{day}T12:00:00Z"));
        git.args(["commit", "--allow-empty", "-m", message]).output().unwrap();
    }
    assert_eq!(
        data(&home, &["--since", "2020-01-02", "--until", "2020-01-03"])["commits"],
        json!({"total": 3, "with_agent": 1, "by_agent": {"Claude": 1}})
    );
}

#[test]
fn mistakes_get_one_line() {
    let home = Home::new();
    for (args, cause) in [
        (&[][..], "name a run"),
        (&["last"], "no run has been stored"),
        (&["last", "--since", "1d"], "cannot be used with"),
        (&["--since", "1d", "--reveal"], "cannot be used with"),
        (&["--since", "soon"], "expected a date"),
        (&["--since", "1d", "--until", "2d"], "ends before it starts"),
        (&["--since", "1d"], "cannot write absent/page.html"),
    ] {
        home.ttyward(&[&["report", "--output", "absent/page.html"], args].concat())
            .refused(2, cause);
    }
}
