//! Finding the files to scan.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ttyward::Scan;
use walkdir::WalkDir;

use crate::scan_reader;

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
            scan.note(
                path.as_os_str().as_encoded_bytes(),
                &format!("it could not be read: {error}"),
            );
            complete = false;
        }
    }
    complete
}

fn scan_file(scan: &mut Scan, path: &Path, progress: &mut dyn FnMut(u64)) -> io::Result<()> {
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

/// The transcripts of Claude Code, Codex and Gemini CLI in their usual folders, that changed at or
/// after `since`.
pub fn transcript_files(since: SystemTime) -> Vec<PathBuf> {
    let variable =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = |name, usual: &str| variable(name).or_else(|| Some(variable("HOME")?.join(usual)));
    let folders = [
        home("CLAUDE_CONFIG_DIR", ".claude").map(|home| (home.join("projects"), "projects")),
        home("CODEX_HOME", ".codex").map(|home| (home.join("sessions"), "sessions")),
        home("CODEX_HOME", ".codex")
            .map(|home| (home.join("archived_sessions"), "archived_sessions")),
        variable("HOME").map(|home| (home.join(".gemini/tmp"), "chats")),
    ];
    let mut files = Vec::new();
    for (folder, within) in folders.into_iter().flatten() {
        for entry in WalkDir::new(folder)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let name = entry.file_name().to_string_lossy();
            let is_transcript = name.ends_with(".jsonl")
                || name.ends_with(".jsonl.zst")
                || (within == "chats" && name.ends_with(".json"))
                || entry.path().parent().is_some_and(|folder| folder.ends_with("tool-results"));
            let is_recent = entry
                .metadata()
                .ok()
                .and_then(|found| found.modified().ok())
                .is_none_or(|changed| changed >= since);
            if is_transcript && is_recent && entry.path().iter().any(|part| part == within) {
                files.push(entry.into_path());
            }
        }
    }
    files
}
