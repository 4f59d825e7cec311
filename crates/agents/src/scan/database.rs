//! Transcripts that a client keeps in SQLite.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use ttyward::envelope::EntryKind;
use ttyward::{Position, Scan};

use crate::transcript::{Reader, entry, lenient};

/// Scans each session as a source of its own, named `PATH#SESSION`. Its line numbers count records.
pub(super) fn scan(
    scan: &mut Scan,
    path: &Path,
    query: &str,
    progress: &mut dyn FnMut(u64),
) -> rusqlite::Result<()> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut statement = database.prepare(query)?;
    let mut rows =
        statement.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
    let mut next = rows.next().transpose();
    while let Ok(Some((session, _))) = &next {
        let session = session.clone();
        let name = [path.as_os_str().as_encoded_bytes(), b"#", session.as_bytes()].concat();
        let (mut source, mut reader, mut number) = (scan.source(&name), Reader::default(), 0);
        while let Ok(Some((id, json))) = &next
            && *id == session
        {
            progress(json.len() as u64);
            number += 1;
            let record = lenient(json);
            let entries = reader.entries(&record).unwrap_or_else(|| {
                source.not_understood(1);
                vec![entry(EntryKind::Observe, &record)]
            });
            for entry in &entries {
                source.entry(Position::On(number), entry);
            }
            next = rows.next().transpose();
        }
        source.finish();
    }
    next.map(drop)
}
