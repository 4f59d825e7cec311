//! The store through its own interface, on a real database.

use std::time::Duration;

use ttyward_envelope::{
    Author, Availability, Citation, EntryKind, Envelope, Origin, RawEntry, RunId, State, Stream,
    TraceEntry, now,
};
use ttyward_store::{Project, Retention, Settings, Store, StoreError, TraceFilter};
use ttyward_view::{Inert, Kept, one_line};

const DAY_MS: i64 = 24 * 3600 * 1000;

struct Fixture {
    folder: tempfile::TempDir,
    store: Store,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Settings::at(folder.path()).open().unwrap();
        Self { folder, store }
    }

    fn project(&self) -> Project {
        Project::of(self.folder.path())
    }

    fn with(&self, change: impl FnOnce(&mut Retention)) -> Store {
        let mut retention = Retention::default();
        change(&mut retention);
        Settings::at(self.folder.path()).retention(retention).open().unwrap()
    }

    fn add_run(&self, number: u16, output: &str) -> RunId {
        let id = format!("{number:012x}").parse().unwrap();
        let mut envelope = Envelope::new(id, Origin::Supervisor, Default::default(), now());
        envelope.state = State::Finished;
        envelope.stdout.observed_bytes = output.len() as u64;
        envelope.stdout.retained_bytes = output.len() as u64;
        let text = [Kept::from(Inert::validate(output.into()).unwrap()), Kept::default()];
        self.store
            .finish(&mut envelope, &self.project(), None, &text, [output.as_bytes(), b""])
            .unwrap();
        envelope.run_id
    }

    /// Adds an entry as a clock that was `days` ahead would have.
    fn add_entry(&self, id: &str, days: i64) {
        let raw = RawEntry::new(EntryKind::Note, Author::User, id);
        let entry = TraceEntry::new(id.into(), now(), one_line("main"), &raw, one_line(id));
        assert!(self.store.add_entry(&self.project(), &entry).unwrap());
        let db = rusqlite::Connection::open(self.folder.path().join("store.db")).unwrap();
        let sql = "UPDATE entries SET at_ms = at_ms + ?1, stored_ms = stored_ms + ?1
                   WHERE seq = (SELECT max(seq) FROM entries)";
        assert_eq!(db.execute(sql, [days * DAY_MS]).unwrap(), 1);
    }
}

#[test]
fn a_run_reads_back_whole_and_verifies() {
    let fixture = Fixture::new();
    let run = fixture.add_run(1, "one\ntwo\n");
    let store = &fixture.store;
    assert_eq!(store.resolve("last", &fixture.project()).unwrap(), run);
    assert_eq!(store.text(&run).unwrap()[0].total_lines(), 2);
    assert_eq!(
        store.raw_bytes(&run, Stream::Stdout, None).unwrap().into_untrusted(),
        b"one\ntwo\n"
    );
    assert_eq!(store.verify(|_, _| {}).unwrap().problems, [] as [Inert; 0]);
}

#[test]
fn a_claim_outlives_the_text_that_it_quotes() {
    let fixture = Fixture::new();
    let run = fixture.add_run(1, &String::from_iter((1..=40_000).map(|n| format!("{n}\n"))));
    let cite = |first, last| Citation::new(run.clone(), Stream::Stdout, first..=last);
    let quote = fixture.store.quoter(&run).unwrap();
    // The lines lie on both sides of the edge of a block of the index.
    for line in (12_765..12_785).chain([1, 39_999]) {
        assert_eq!(*quote(&cite(line, line + 1)).unwrap(), format!("{line}\n{}", line + 1));
    }
    assert!(matches!(quote(&cite(1, 40_001)), Err(StoreError::NoSuchLines { lines: 40_000, .. })));

    fixture.store.add_claim(&cite(7, 7)).unwrap();
    fixture.with(|retention| retention.text = Some(Duration::ZERO)).gc().unwrap();
    assert_eq!(fixture.store.cited_lines(&cite(7, 7)).unwrap(), "7");
    assert!(matches!(fixture.store.cited_lines(&cite(8, 8)), Err(StoreError::Expired { .. })));
}

#[test]
fn tidying_removes_a_bounded_amount_and_keeps_it_removed() {
    let fixture = Fixture::new();
    let runs = Vec::from_iter((0..200).map(|n| fixture.add_run(n, &format!("output {n}\n"))));
    let small = fixture.with(|retention| retention.max_bytes = Some(1));
    small.tidy().unwrap();
    let rest = small.enforce_retention().unwrap();
    assert_eq!((rest.expired_raw + rest.expired_text, rest.stored_bytes), (400 - 256, 0));
    assert_eq!(small.envelope(&runs[199]).unwrap().evidence.text, Availability::Expired);
}

#[test]
fn an_entry_from_a_clock_that_was_ahead_holds_up_no_other() {
    let fixture = Fixture::new();
    fixture.add_entry("future", 3650);
    fixture.add_entry("recent", -80);
    fixture.add_entry("old", -100);
    assert_eq!(fixture.store.gc().unwrap().expired_entries, 1);
    let left = fixture.store.entries(&TraceFilter::default()).map(|entry| entry.unwrap().entry_id);
    assert_eq!(Vec::from_iter(left), ["recent", "future"]);
}

#[test]
fn an_empty_git_folder_joins_no_projects() {
    let top = tempfile::tempdir().unwrap();
    for name in [".git", "a", "b"] {
        std::fs::create_dir(top.path().join(name)).unwrap();
    }
    let projects = || ["a", "b"].map(|name| Project::of(&top.path().join(name)));
    let [a, b] = projects();
    assert_ne!(a, b);
    std::fs::write(top.path().join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
    let [a, b] = projects();
    assert_eq!(a, b);
}
