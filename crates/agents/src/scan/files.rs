//! Finding the files to scan.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder};
use ttyward::Scan;

use super::database;
use crate::{Client, scan_reader};

const IGNORED: &str = "what its .gitignore files name was skipped; --no-ignore scans that too";

/// Which files under a folder are scanned. The default is those that no `.gitignore` in it excludes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Walk {
    /// Scan what `.gitignore` files exclude too.
    pub no_ignore: bool,
    /// More to leave out, as lines of a `.gitignore`.
    pub exclude: Vec<String>,
}

/// Scans a file, or every regular file under a folder but for those in `.git`. Whatever cannot be
/// read gets a note, and the result says whether all could. `progress` gets the size of each read.
pub fn scan_path(scan: &mut Scan, path: &Path, progress: &mut impl FnMut(u64)) -> bool {
    Walk { no_ignore: true, ..Walk::default() }.scan(scan, path, progress)
}

impl Walk {
    /// Like [`scan_path`], for the files that this chooses.
    pub fn scan(&self, scan: &mut Scan, path: &Path, progress: &mut impl FnMut(u64)) -> bool {
        let name = |path: &Path| path.as_os_str().as_encoded_bytes().to_owned();
        // What the user names may be a pipe, and is never left out.
        if !path.is_dir() {
            return scan_file(scan, path, progress)
                .map_err(|it| scan.unreadable(name(path), &it))
                .is_ok();
        }
        let mut excluded = OverrideBuilder::new(path);
        let added =
            self.exclude.iter().try_for_each(|glob| excluded.add(&format!("!{glob}")).map(drop));
        let excluded = match added.and_then(|()| excluded.build()) {
            Ok(excluded) => excluded,
            Err(error) => {
                scan.unreadable(name(path), &io::Error::other(error));
                return false;
            }
        };
        // A rule further up, such as `*.log`, must not empty a folder that the user has named.
        let mut walk = walk_all(path);
        walk.git_ignore(!self.no_ignore).require_git(false).overrides(excluded);
        let (mut complete, mut has_told) = (true, self.no_ignore);
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git").build() {
            let (file, read) = match entry {
                Ok(entry)
                    if entry.depth() == 0 || entry.file_type().is_some_and(|it| it.is_dir()) =>
                {
                    // Whoever writes that file can hide any other, and itself.
                    if !has_told && entry.path().join(".gitignore").is_file() {
                        scan.note(name(path), IGNORED);
                        has_told = true;
                    }
                    continue;
                }
                // What we come across must not hang us or lead us away.
                Ok(entry) if !is_regular(&entry) => {
                    scan.note(name(entry.path()), "it is not a regular file, and was skipped");
                    continue;
                }
                Ok(entry) => (entry.path().to_owned(), scan_file(scan, entry.path(), progress)),
                Err(error) => (path.to_owned(), Err(io::Error::other(error))),
            };
            complete &= read.map_err(|error| scan.unreadable(name(&file), &error)).is_ok();
        }
        complete
    }
}

fn walk_all(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk
}

fn is_regular(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
}

fn scan_file(scan: &mut Scan, path: &Path, progress: &mut dyn FnMut(u64)) -> io::Result<()> {
    let mut databases = Client::ALL.iter().filter_map(|client| client.dialect().database);
    if let Some((_, query)) = databases.find(|(name, _)| path.ends_with(name)) {
        return database::scan(scan, path, query, progress).map_err(io::Error::other);
    }
    let (name, file) = (path.as_os_str().as_encoded_bytes(), Watched(File::open(path)?, progress));
    if name.ends_with(b".jsonl.zst") {
        scan_reader(scan, name, zstd::Decoder::new(file)?)
    } else {
        scan_reader(scan, name, file)
    }
}

struct Watched<'a>(File, &'a mut dyn FnMut(u64));

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| (self.1)(len as u64))
    }
}

/// The transcripts of each [`Client`] in their usual folders, that changed at or after `since`.
pub fn transcript_files(since: SystemTime) -> Vec<PathBuf> {
    let is_recent = |entry: &DirEntry| {
        let changed = entry.metadata().ok().and_then(|found| found.modified().ok());
        // A database's latest changes are in a log beside it.
        let log = entry.path().with_extension("db-wal").metadata().and_then(|it| it.modified());
        changed.is_none_or(|changed| changed >= since) || log.is_ok_and(|changed| changed >= since)
    };
    let mut files = Vec::new();
    for dialect in Client::ALL.iter().map(|client| client.dialect()) {
        let Some(top) = (dialect.transcript_root)() else { continue };
        for (folder, is_transcript) in dialect.transcript_folders {
            for entry in walk_all(&top.join(folder)).build().flatten() {
                if is_regular(&entry) && is_transcript(entry.path()) && is_recent(&entry) {
                    files.push(entry.into_path());
                }
            }
        }
    }
    files
}
