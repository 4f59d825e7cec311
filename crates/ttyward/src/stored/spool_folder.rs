//! Reads a spool folder that someone hostile may be changing as we look.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use ttyward_core::input::Bounded;
use ttyward_view::one_line;

use super::Rejected;

const MAX_RECORDS: usize = 200;
/// How many names are looked at.
const MAX_ENTRIES: usize = 1_000_000;
const MAX_ID: usize = 128;
pub(super) const EXTENSIONS: [&str; 4] = ["cmd", "out", "err", "exit"];

pub(super) struct Folder(File);

#[derive(Default)]
pub(super) struct Listing {
    pub(super) ids: Vec<String>,
    pub(super) dropped: u64,
    pub(super) rejected: Vec<Rejected>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(
            rustix::fs::open(
                path,
                OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC,
                Mode::empty(),
            )?
            .into(),
        ))
    }

    /// The first records by ID. IDs that are numbers come first, in their numeric order.
    pub(super) fn list(&self) -> io::Result<Listing> {
        let mut listing = Listing::default();
        let (mut first, mut all, hasher) = (BTreeSet::new(), HashSet::new(), RandomState::new());
        for (seen, entry) in rustix::fs::Dir::read_from(&self.0)?.enumerate() {
            if seen == MAX_ENTRIES {
                return Err(io::Error::other(format!("it has more than {MAX_ENTRIES} entries")));
            }
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            let Some(rest) = name.strip_prefix(b"cmd-") else { continue };
            let Some(id) = record_id(rest) else {
                match listing.rejected.len() {
                    ..MAX_RECORDS => listing.rejected.push(Rejected {
                        name: one_line(name),
                        reason: one_line("its name is not cmd-ID.{cmd,out,err,exit}"),
                    }),
                    _ => listing.dropped += 1,
                }
                continue;
            };
            all.insert(hasher.hash_one(id));
            let digits = if id.bytes().all(|byte| byte.is_ascii_digit()) {
                id.trim_start_matches('0').len()
            } else {
                usize::MAX
            };
            first.insert((
                digits,
                id.trim_start_matches(|c| c == '0' && digits != usize::MAX).to_owned(),
                id.to_owned(),
            ));
            if first.len() > MAX_RECORDS {
                first.pop_last();
            }
        }
        listing.dropped += all.len().saturating_sub(first.len()) as u64;
        listing.ids = first.into_iter().map(|(_, _, id)| id).collect();
        Ok(listing)
    }

    /// Up to `limit` bytes of a regular file, or `None` if there is no such name. The kind of file
    /// is checked on the descriptor that is read, so it cannot be swapped in between.
    pub(super) fn read(&self, name: &str, limit: u64) -> io::Result<Option<Bounded>> {
        let flags =
            OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(match rustix::fs::openat(&self.0, name, flags, Mode::empty()) {
            Err(Errno::NOENT) => return Ok(None),
            Err(Errno::LOOP) => return Err(io::Error::other("it is a symbolic link")),
            opened => opened?,
        });
        match file.metadata()? {
            found if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
            found if found.nlink() > 1 => return Err(io::Error::other("it has another hard link")),
            _ => {}
        }
        Bounded::read(file, limit).map(Some)
    }
}

fn record_id(name: &[u8]) -> Option<&str> {
    let (id, extension) = str::from_utf8(name).ok()?.rsplit_once('.')?;
    let plain = (1..=MAX_ID).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    (plain && EXTENSIONS.contains(&extension)).then_some(id)
}
