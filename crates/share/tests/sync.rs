//! Pushes and pulls with real git, in repositories that are set up as people have them.

use std::path::PathBuf;
use std::process::Command;

use ttyward_envelope::{Message, now};
use ttyward_share::{Repository, ShareError};

/// A bare repository `hub`, and its clone `a`.
struct Team(tempfile::TempDir);

impl Team {
    fn new() -> Self {
        let team = Self(tempfile::tempdir().unwrap());
        team.sh("git init -q --bare hub; git clone -q hub a");
        team
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn sh(&self, script: &str) -> String {
        let mut sh = Command::new("sh");
        let output = sh
            .args(["-ec", script])
            .current_dir(self.path(""))
            .env("HOME", self.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn open(&self, clone: &str) -> Repository {
        Repository::open(&self.path(clone)).unwrap()
    }

    fn send_and_push(&self, clone: &str, id: &str) -> Result<u64, ShareError> {
        let repository = self.open(clone);
        repository.send(&Message::new(id.into(), now(), "a", "b", "hello"))?;
        repository.push_messages(None)
    }

    fn count(&self, clone: &str) -> usize {
        self.open(clone).messages().unwrap().records.len()
    }

    fn hook(&self, path: &str) {
        let calls = self.path("calls").display().to_string();
        self.sh(&format!("printf '#!/bin/sh\\necho >> {calls}; exit 1' > {path}; chmod +x {path}"));
    }
}

#[test]
fn a_log_that_cannot_be_read_fails_the_pull() {
    let team = Team::new();
    team.send_and_push("a", "one").unwrap();
    // The clone has the log's commit and tree, and its blob is damaged.
    team.sh("cp -r a b; cd b; blob=$(git rev-parse refs/ttyward/msg:log.jsonl)
        git update-ref refs/kept refs/ttyward/msg; git update-ref -d refs/ttyward/msg
        file=.git/objects/$(echo $blob | cut -c-2)/$(echo $blob | cut -c3-); rm -f $file; echo x > $file");
    let pulled = team.open("b").pull(None);
    assert!(matches!(pulled, Err(ShareError::Git { .. })), "{pulled:?}");
}

#[test]
fn a_ref_that_holds_no_log_fails_the_pull() {
    let team = Team::new();
    team.sh("cd a; git push -q origin $(git -c user.name=a -c user.email=a@a.invalid \
        commit-tree -m empty $(git mktree </dev/null)):refs/ttyward/msg");
    let pulled = team.open("a").pull(None);
    assert!(matches!(pulled, Err(ShareError::NotALog("msg"))), "{pulled:?}");
}

#[test]
fn a_clone_without_blobs_gets_those_of_the_log() {
    let team = Team::new();
    team.sh(r#"git -C hub config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD/hub" b"#);
    assert!(!team.open("b").pull(None).unwrap().found_log);
    team.send_and_push("a", "one").unwrap();
    team.sh(
        "git -C hub config uploadpack.allowAnySHA1InWant false; git -C b config protocol.version 0",
    );
    let pulled = team.open("b").pull(None).unwrap();
    assert_eq!((pulled.messages, pulled.set_aside.total(), pulled.found_log), (1, 0, true));
}

#[test]
fn settings_for_pushing_code_do_not_apply() {
    let team = Team::new();
    team.hook("a/.git/hooks/pre-push");
    team.sh("git -C a config push.gpgSign true; git clone -q --mirror hub mirror");
    assert_eq!(team.send_and_push("a", "one").unwrap(), 1);
    assert_eq!(team.send_and_push("mirror", "two").unwrap(), 1);
    assert_eq!(team.count("hub"), 2);
    assert!(!team.path("calls").exists());
}

#[test]
fn a_push_goes_to_each_push_url() {
    let team = Team::new();
    team.sh(r#"for r in v w; do git init -q --bare $r; git -C a remote set-url --add --push origin "$PWD/$r"; done"#);
    assert_eq!(team.send_and_push("a", "one").unwrap(), 1);
    assert_eq!([team.count("v"), team.count("w")], [1, 1]);
}

#[test]
fn a_push_builds_on_the_log_that_it_goes_to() {
    let team = Team::new();
    team.sh(r#"git init -q --bare fork; git -C a config remote.origin.pushurl "$PWD/fork""#);
    for id in ["one", "two"] {
        assert_eq!(team.send_and_push("a", id).unwrap(), 1);
    }
    assert_eq!((team.count("fork"), team.count("hub")), (2, 0));
}

#[test]
fn a_host_that_refuses_is_asked_once() {
    let team = Team::new();
    team.hook("hub/hooks/pre-receive");
    assert!(matches!(team.send_and_push("a", "one"), Err(ShareError::Git { command: "push", .. })));
    assert_eq!(team.sh("cat calls"), "\n");
}
