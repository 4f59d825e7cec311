//! Finding the files to scan.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ttyward::Scan;
use walkdir::{DirEntry, WalkDir};

use super::database;
use crate::{Client, scan_reader};

/// Scans a file, or every regular file under a folder but for those in `.git`. Whatever cannot be
/// read gets a note, and the result says whether all could. `progress` gets the size of each read.
pub fn scan_path(scan: &mut Scan, path: &Path, progress: &mut impl FnMut(u64)) -> bool {
    let mut complete = true;
    for entry in WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git")
    {
        let (path, read) = match entry {
            Ok(entry)
                if entry.path().is_dir() && (entry.depth() == 0 || !entry.path_is_symlink()) =>
            {
                continue;
            }
            // What the user names may be a pipe. What we come across must not hang us or lead us away.
            Ok(entry) if entry.depth() > 0 && !entry.file_type().is_file() => {
                scan.note(
                    entry.path().as_os_str().as_encoded_bytes(),
                    "it is not a regular file, and was skipped",
                );
                continue;
            }
            Ok(entry) => (entry.path().to_owned(), scan_file(scan, entry.path(), progress)),
            Err(error) => (
                error.path().unwrap_or(path).to_owned(),
                Err(error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into())),
            ),
        };
        if let Err(error) = read {
            scan.unreadable(path.as_os_str().as_encoded_bytes(), &error);
            complete = false;
        }
    }
    complete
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
            for entry in WalkDir::new(top.join(folder)).sort_by_file_name().into_iter().flatten() {
                if entry.file_type().is_file() && is_transcript(entry.path()) && is_recent(&entry) {
                    files.push(entry.into_path());
                }
            }
        }
    }
    files
}
