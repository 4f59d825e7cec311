//! Counts how often a run's text was read again.
//!
//! The counts are in a file of their own, so that reading a run never waits for a writer.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::SystemTime;

use ttyward_envelope::{Availability, Envelope, RunId};

use crate::settings::private_file;
use crate::{Store, StoreError};

/// Each line has a run's id and a number of bytes.
const FILE: &str = "shows";
/// That is more than ten million readings. Later ones are not counted.
const MAX_SIZE: u64 = 256 << 20;

/// How one run was read again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shows {
    /// How many times.
    pub count: u64,
    /// How many bytes of text they gave.
    pub bytes: u64,
}

impl Store {
    /// Notes that the text of `shown` was given to a reader. Where that cannot be written, it is lost.
    pub fn note_show(&self, shown: &Envelope) {
        if shown.evidence.text != Availability::Kept {
            return;
        }
        let line =
            format!("{} {}\n", shown.run_id, shown.stdout.text.len() + shown.stderr.text.len());
        let file = private_file().create(true).append(true).open(self.folder.join(FILE));
        if let Ok(mut file) = file
            && file.metadata().is_ok_and(|file| file.len() < MAX_SIZE)
        {
            _ = file.write_all(line.as_bytes());
        }
    }

    /// Tells the supervisor of a run that is going that someone wants to read it.
    pub fn note_reader(&self, run: &RunId) {
        let running = File::options().write(true).open(self.running_path(run));
        _ = running.and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// How each run was read again.
    pub fn shows(&self) -> Result<BTreeMap<RunId, Shows>, StoreError> {
        let path = self.folder.join(FILE);
        let mut all: BTreeMap<RunId, Shows> = BTreeMap::new();
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(all),
            opened => opened.map_err(StoreError::io(&path))?,
        };
        for line in BufReader::new(file.take(MAX_SIZE)).split(b'\n') {
            // A full disk may have cut a line short.
            if let Some((run, bytes)) = parse(&line.map_err(StoreError::io(&path))?) {
                let shows = all.entry(run).or_default();
                shows.count += 1;
                shows.bytes += u64::from(bytes);
            }
        }
        Ok(all)
    }
}

fn parse(line: &[u8]) -> Option<(RunId, u32)> {
    let (run, bytes) = str::from_utf8(line).ok()?.split_once(' ')?;
    Some((run.parse().ok()?, bytes.parse().ok()?))
}
