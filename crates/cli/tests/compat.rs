//! What each release stored opens whole. The files under `fixtures/compat/` are never regenerated.

mod common;

use std::path::{Path, PathBuf};

use common::{Home, Printed, fixture};
use serde_json::Value;
use ttyward::Stream;
use ttyward::envelope::{Availability, Envelope, TextRecord};
use ttyward::share::Repository;
use ttyward::store::{Identity, Retention, Settings, Store, TraceFilter};

fn releases() -> Vec<PathBuf> {
    let folders = fixture("compat").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let releases = Vec::from_iter(folders.filter(|path| path.is_dir()));
    assert!(!releases.is_empty());
    releases
}

fn json(path: PathBuf) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Checks that `now` says all that `then` did. It may have more fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then.iter().for_each(|(key, then)| {
            let at = format!("{at}.{key}");
            assert_holds(now.get(key).expect(&at), then, &at);
        }),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, at));
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

/// A home with a copy of a release's files, and a config under which nothing expires.
fn copy_of(release: &Path) -> Home {
    let home = Home::new();
    for path in common::files(release) {
        let name = path.strip_prefix(release).unwrap().to_str().unwrap();
        home.write(name, std::fs::read(&path).unwrap());
    }
    let config = "[store]\nraw_retention = 'none'\ntext_retention = 'none'\n";
    home.write(".config/ttyward/config.toml", config);
    home
}

fn open(home: &Home, name: &str) -> Store {
    let mut retention = Retention::default();
    retention.raw = None;
    retention.text = None;
    Settings::at(home.path(name)).retention(retention).open().unwrap()
}

/// A repository whose refs hold the release's logs.
fn restore_logs(home: &Home) {
    let script = r#"set -e; git init -q .
        for log in msg:messages trace:trace; do
            blob=$(git hash-object -w "${log#*:}.jsonl")
            tree=$(printf '100644 blob %s\tlog.jsonl\n' "$blob" | git mktree)
            commit=$(git -c user.name=a -c user.email=a@a.invalid commit-tree -m log "$tree")
            git update-ref "refs/ttyward/${log%:*}" "$commit"
        done"#;
    let made = Printed::from(home.program("sh").args(["-c", script]).output().unwrap());
    assert_eq!(made.code, Some(0), "{made:?}");
}

#[test]
fn each_recorded_command_still_gives_its_answer() {
    for release in releases() {
        let home = copy_of(&release);
        restore_logs(&home);
        let answers = json(release.join("answers.json"));
        assert!(answers.as_object().unwrap().len() >= 10);
        for (command, answer) in answers.as_object().unwrap() {
            let printed = home.ttyward(&Vec::from_iter(command.split(' ')));
            assert_holds(&printed.json(), answer, command);
        }
    }
}

#[test]
fn raw_bytes_open_whether_sealed_or_not() {
    for release in releases() {
        let home = copy_of(&release);
        let key = std::fs::read_to_string(release.join("test-identity.txt")).unwrap();
        let identity: Identity = key.parse().unwrap();
        for (name, identity) in [("store", None), ("sealed-store", Some(&identity))] {
            let (store, mut bytes) = (open(&home, name), 0);
            for run in store.runs(None, u32::MAX).unwrap() {
                let envelope = store.envelope(&run).unwrap();
                for stream in [Stream::Stdout, Stream::Stderr] {
                    if envelope.evidence.raw == Availability::Kept {
                        let raw = store.raw_bytes(&run, stream, identity).unwrap();
                        let len = raw.expose_untrusted().len() as u64;
                        assert_eq!(len, envelope.stream(stream).retained_bytes);
                        bytes += len;
                    }
                }
            }
            assert!(bytes > 0);
        }
    }
}

#[test]
fn traces_pins_and_ingests_are_whole() {
    for release in releases() {
        let home = copy_of(&release);
        restore_logs(&home);
        let (store, trace) = (open(&home, "store"), json(release.join("trace.json")));
        let stored: Vec<_> = store.entries(&TraceFilter::default()).map(Result::unwrap).collect();
        assert_holds(&serde_json::to_value(stored).unwrap(), &trace, "the stored trace");
        let shared = Repository::open(&home.path("")).unwrap().pulled_entries().unwrap().records;
        assert_holds(&serde_json::to_value(shared).unwrap(), &trace, "the shared trace");

        let pins = store.waiting_pins(None).unwrap();
        let [trusted, waiting] = [&pins[0].trusted, &pins[0].waiting];
        assert!(trusted.as_ref().unwrap().json.contains("Adds numbers"));
        assert!(waiting.as_ref().unwrap().json.contains("Adds more numbers"));
        assert_eq!(store.coverage().unwrap()[0].added, 1);
    }
}

#[test]
fn an_old_store_takes_new_runs() {
    for release in releases() {
        let home = copy_of(&release);
        for store in ["store", "sealed-store"] {
            assert_eq!(home.run(&["--store", store], "echo new")["evidence"]["raw"], "kept");
            assert_eq!(home.ttyward(&["store", "verify", "--store", store]).code, Some(0));
        }
    }
}

#[test]
fn envelopes_parse_and_lose_no_field() {
    for path in releases().iter().flat_map(|release| common::files(&release.join("envelopes"))) {
        let then = json(path.clone());
        let now = match then["schema"].as_str().unwrap() {
            "ttyward.text/1" => {
                serde_json::to_value(serde_json::from_value::<TextRecord>(then.clone()).unwrap())
            }
            _ => serde_json::to_value(serde_json::from_value::<Envelope>(then.clone()).unwrap()),
        };
        assert_holds(&now.unwrap(), &then, &path.display().to_string());
    }
}
