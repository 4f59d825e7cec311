//! Exchanging records with a remote.
//!
//! Histories are never merged. A pull appends sound records to our log, and a push appends ours to
//! the remote's, so nothing else crosses in either direction.

use serde::Serialize;
use ttyward_envelope::{Message, TraceEntry};

use crate::git::{MAX_OUTPUT, random, until_won};
use crate::log::{FILE, Record, Union, to_lines, won};
use crate::{Repository, SetAside, ShareError};

/// A log is no code, so the user's hooks and signing for pushes do not apply to it.
const PUSH_FLAGS: [&str; 6] = [
    "--porcelain",
    "--no-verify",
    "--no-signed",
    "--no-follow-tags",
    "--recurse-submodules=no",
    "--",
];

/// What a pull brought.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pulled {
    /// New messages.
    pub messages: u64,
    /// New trace entries.
    pub trace_entries: u64,
    /// Lines that were not taken. The logs that hold them are kept under `refs/ttyward-aside/`.
    pub set_aside: SetAside,
    /// The remote showed a log. If not, it has none yet, or its host hides such refs.
    pub found_log: bool,
}

impl Repository {
    /// Takes in the remote's new messages and trace entries.
    pub fn pull(&self, remote: Option<&str>) -> Result<Pulled, ShareError> {
        let remote = self.remote(remote)?;
        let mut pulled = Pulled::default();
        pulled.messages = self.pull_log::<Message>(&remote, &mut pulled)?;
        pulled.trace_entries = self.pull_log::<TraceEntry>(&remote, &mut pulled)?;
        Ok(pulled)
    }

    /// Adds our messages to the remote's log, and says how many it lacked.
    pub fn push_messages(&self, remote: Option<&str>) -> Result<u64, ShareError> {
        self.push_log::<Message>(
            &self.remote(remote)?,
            &self.content(self.tip(&Message::log())?.as_deref())?,
        )
    }

    /// Adds trace entries to the remote's log, and says how many it lacked. It cannot be taken back.
    pub fn push_entries(
        &self,
        remote: Option<&str>,
        entries: &[TraceEntry],
    ) -> Result<u64, ShareError> {
        self.push_log::<TraceEntry>(&self.remote(remote)?, &to_lines(entries))
    }

    fn remote(&self, named: Option<&str>) -> Result<String, ShareError> {
        let remotes = self.line("remote", &[], b"")?;
        let only = remotes.lines().next().filter(|_| remotes.lines().count() == 1);
        named
            .or(remotes.lines().find(|name| *name == "origin"))
            .or(only)
            .map(str::to_owned)
            .ok_or(ShareError::NoRemote)
    }

    /// The commit at the end of the remote's log, fetched, if it has one.
    fn fetch<T: Record>(&self, remote: &str) -> Result<Option<String>, ShareError> {
        let incoming = format!("refs/ttyward-incoming/{:016x}/{}", random(), T::NAME);
        // A pattern, unlike a name, may match nothing.
        let refspec = format!("+{}*:{incoming}*", T::log());
        let quiet = [
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--no-filter",
            "--refmap=",
            "--",
            remote,
            &refspec,
        ];
        let fetched = self.git("fetch", &quiet, b"").and_then(|_| self.tip(&incoming));
        let leftovers = self.git(
            "for-each-ref",
            &["--format=delete %(refname)", incoming.trim_end_matches(T::NAME)],
            b"",
        )?;
        // Another git may hold the lock on refs for long. A ref that stays behind harms nothing.
        _ = self.git("update-ref", &["--stdin"], &leftovers);
        fetched
    }

    fn pull_log<T: Record>(&self, remote: &str, pulled: &mut Pulled) -> Result<u64, ShareError> {
        let Some(tip) = self.fetch::<T>(remote)? else { return Ok(0) };
        pulled.found_log = true;
        // Without the log, a check of the messages would pass on nothing.
        if !self.holds_log(&tip)? {
            return Err(ShareError::NotALog(T::NAME));
        }
        let content = self.content(Some(&tip))?;
        let cut = content.len() as u64 > MAX_OUTPUT;
        let whole = if cut {
            content[..content.len() / 2].iter().rposition(|&byte| byte == b'\n').unwrap_or(0)
        } else {
            content.len()
        };
        let (added, set_aside) = self.append::<T>(&content[..whole])?;
        if cut || set_aside.total() > 0 {
            self.git("update-ref", &[&format!("refs/ttyward-aside/{}", T::NAME), &tip], b"")?;
        }
        let total = &mut pulled.set_aside;
        total.malformed += set_aside.malformed;
        total.oversized += set_aside.oversized + u64::from(cut);
        total.conflicting += set_aside.conflicting;
        Ok(added)
    }

    fn holds_log(&self, tip: &str) -> Result<bool, ShareError> {
        if self.line("cat-file", &["-t", tip], b"")? != "commit" {
            return Ok(false);
        }
        let entry = self.line("ls-tree", &["--full-tree", tip, FILE], b"")?;
        Ok(entry.split(' ').nth(1) == Some("blob"))
    }

    /// Where a push to `remote` goes. Those may be other repositories than a fetch reads.
    fn push_targets(&self, remote: &str) -> Vec<String> {
        let url = |args: &[&str]| {
            self.line("remote", &[&["get-url"], args, &["--", remote]].concat(), b"")
        };
        let is_mirror = self.line("config", &["--bool", &format!("remote.{remote}.mirror")], b"");
        match (url(&[]), url(&["--push", "--all"])) {
            // A mirror takes no refspec under its name.
            (Ok(fetch), Ok(push)) if fetch != push || is_mirror.is_ok_and(|it| it == "true") => {
                push.lines().map(str::to_owned).collect()
            }
            _ => vec![remote.to_owned()],
        }
    }

    fn push_log<T: Record>(&self, remote: &str, ours: &[u8]) -> Result<u64, ShareError> {
        let mut most = 0;
        for target in self.push_targets(remote) {
            most = most.max(self.push_log_to::<T>(&target, ours)?);
        }
        Ok(most)
    }

    fn push_log_to<T: Record>(&self, remote: &str, ours: &[u8]) -> Result<u64, ShareError> {
        let mut tip = self.fetch::<T>(remote)?;
        let mut failures = 0;
        until_won(|| {
            let content = self.content(tip.as_deref())?;
            let new = Union::<T>::of(&content).add(ours);
            if new.is_empty() {
                return Ok(Some(0));
            }
            let refspec = format!("{}:{}", self.commit(tip.as_deref(), content, &new)?, T::log());
            let push = self.run("push", &[&PUSH_FLAGS[..], &[remote, &refspec]].concat(), b"")?;
            if push.succeeded {
                return Ok(Some(new.len() as u64));
            }
            if is_refusal(&push.output) {
                return Err(push.error("push"));
            }
            let before = std::mem::replace(&mut tip, self.fetch::<T>(remote)?);
            won(Err(push.error("push")), tip != before, &mut failures).map(|_| None)
        })
    }
}

/// Whether the host has refused the ref for good, by the status that `push --porcelain` passes on.
/// Those are words of git's protocol, and are never translated.
fn is_refusal(status: &[u8]) -> bool {
    let status = String::from_utf8_lossy(status);
    ["hook declined)", "a hidden ref)"].iter().any(|reason| status.contains(reason))
}
