//! The entries of traces, by project and branch.

use std::ops::Range;

use jiff::Timestamp;
use ttyward_envelope::TraceEntry;

use crate::codec::Packed;
use crate::{Project, Store, StoreError};

/// How many entries are read at once.
const PAGE: u32 = 256;

/// Which entries to read. The default is all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TraceFilter {
    /// Only this project's.
    pub project: Option<Project>,
    /// Only this branch's.
    pub branch: Option<String>,
    /// Only those from this stretch of time.
    pub during: Option<Range<Timestamp>>,
}

impl TraceFilter {
    /// The entries of one project's branch.
    pub fn branch(project: Project, branch: impl Into<String>) -> Self {
        Self { project: Some(project), branch: Some(branch.into()), during: None }
    }
}

impl Store {
    /// Adds an entry to a project's trace, and says whether its id was new there.
    pub fn add_entry(&self, project: &Project, entry: &TraceEntry) -> Result<bool, StoreError> {
        let packed =
            Packed::new(entry, entry.text.len() + 512).map_err(StoreError::io(&self.folder))?;
        let bytes = packed.text.len() as i64;
        let times = (entry.at.as_millisecond(), ttyward_envelope::now().as_millisecond());
        let row = (
            &project.0,
            entry.branch.as_str(),
            &entry.entry_id,
            times.0,
            times.1,
            bytes,
            &packed.sha256,
            &packed.text,
        );
        self.tidy_on_write()?;
        self.write(|| {
            let added = self.db.execute(
                "INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                row,
            )? > 0;
            self.add_bytes(if added { bytes } else { 0 }).map(|()| added)
        })
    }

    /// The branches that have entries in a project's trace.
    pub fn branches(&self, project: &Project) -> Result<Vec<String>, StoreError> {
        self.column(
            "SELECT DISTINCT branch FROM entries WHERE project = ? ORDER BY branch",
            [&project.0],
        )
    }

    /// The entries that `filter` selects, oldest first. A damaged one is an error in its place.
    pub fn entries(
        &self,
        filter: &TraceFilter,
    ) -> impl Iterator<Item = Result<TraceEntry, StoreError>> + use<'_> {
        let during = filter.during.as_ref().map_or(i64::MIN..i64::MAX, |during| {
            during.start.as_millisecond()..during.end.as_millisecond()
        });
        let scope = if filter.project.is_some() && filter.branch.is_some() {
            "project = ?1 AND branch = ?2"
        } else {
            "(?1 IS NULL OR project = ?1) AND (?2 IS NULL OR branch = ?2)"
        };
        let sql = format!(
            "SELECT at_ms, seq, sha256, packed FROM entries WHERE {scope} AND (at_ms, seq) > (?3, ?4) AND at_ms < ?5 ORDER BY at_ms, seq LIMIT {PAGE}"
        );
        let (project, branch) =
            (filter.project.clone().map(|project| project.0), filter.branch.clone());
        let page = move |after: (i64, i64)| -> rusqlite::Result<Vec<((i64, i64), Packed)>> {
            let params = (&project, &branch, after.0, after.1, during.end);
            self.db
                .prepare(&sql)?
                .query_map(params, |row| Ok(((row.get(0)?, row.get(1)?), Packed::from_row(row)?)))?
                .collect()
        };
        let mut next = Some((during.start, -1));
        let pages = std::iter::from_fn(move || {
            let rows = page(next.take()?);
            next = rows.as_ref().ok().and_then(|rows| rows.last()).map(|(place, _)| *place);
            let unpack = |((_, seq), packed): (_, Packed)| {
                packed.unpack().ok_or_else(|| StoreError::damaged(format!("trace entry {seq}")))
            };
            Some(rows.map_or_else(
                |error| vec![Err(error.into())],
                |rows| rows.into_iter().map(unpack).collect(),
            ))
        });
        pages.flatten()
    }
}
