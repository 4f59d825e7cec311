//! Exchanging records with a remote.
//!
//! Histories are never merged. A pull appends sound records to our log, and a push appends ours to
//! the remote's, so nothing else crosses in either direction.

use serde::Serialize;
use ttyward_envelope::{Message, TraceEntry};

use crate::git::{MAX_OUTPUT, random, until_won};
use crate::log::{Record, Union, to_lines, won};
use crate::{Repository, SetAside, ShareError};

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
}

impl Repository {
    /// Takes in the remote's new messages and trace entries.
    pub fn pull(&self, remote: Option<&str>) -> Result<Pulled, ShareError> {
        let (remote, mut set_aside) = (self.remote(remote)?, SetAside::default());
        let messages = self.pull_log::<Message>(&remote, &mut set_aside)?;
        Ok(Pulled {
            messages,
            trace_entries: self.pull_log::<TraceEntry>(&remote, &mut set_aside)?,
            set_aside,
        })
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

    fn pull_log<T: Record>(&self, remote: &str, total: &mut SetAside) -> Result<u64, ShareError> {
        let Some(tip) = self.fetch::<T>(remote)? else { return Ok(0) };
        // A ref that holds no log is one malformed record.
        let content = self.content(Some(&tip)).unwrap_or_else(|_| b"?".to_vec());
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
        total.malformed += set_aside.malformed;
        total.oversized += set_aside.oversized + u64::from(cut);
        total.conflicting += set_aside.conflicting;
        Ok(added)
    }

    fn push_log<T: Record>(&self, remote: &str, ours: &[u8]) -> Result<u64, ShareError> {
        let (mut tip, mut failures) = (self.fetch::<T>(remote)?, 0);
        until_won(|| {
            let content = self.content(tip.as_deref())?;
            let new = Union::<T>::of(&content).add(ours);
            if new.is_empty() {
                return Ok(Some(0));
            }
            let refspec = format!("{}:{}", self.commit(tip.as_deref(), content, &new)?, T::log());
            let pushed = self.git(
                "push",
                &["--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", remote, &refspec],
                b"",
            );
            let before = tip.clone();
            if pushed.is_err() {
                tip = self.fetch::<T>(remote)?;
            }
            won(pushed, tip != before, &mut failures).map(|won| won.then_some(new.len() as u64))
        })
    }
}
