//! Claims, which outlive the text that they quote.

use std::ops::RangeInclusive;

use rusqlite::OptionalExtension;
use ttyward_envelope::{Check, Citation, Claim, Envelope, Origin, RunId, Stream};
use ttyward_view::{Budget, Focus, Inert, Kept, Options, View, clean, one_line};

use crate::codec::{self, Packed};
use crate::{Project, Store, StoreError};

/// The most that a claim quotes.
pub(crate) const MAX_QUOTE: usize = 8 * 1024;

impl Store {
    /// The cited lines, from the run's text, or from a claim of them once that has expired.
    pub fn cited_lines(&self, citation: &Citation) -> Result<Inert, StoreError> {
        self.quoter(&citation.run_id)?(citation)
    }

    /// A function that gives the [cited lines](Self::cited_lines) of one run, which it loads once.
    pub fn quoter<'a>(
        &'a self,
        run: &RunId,
    ) -> Result<impl Fn(&Citation) -> Result<Inert, StoreError> + use<'a>, StoreError> {
        let Envelope { view, state, .. } = self.envelope(run)?;
        // The last lines of a run that is going may yet change.
        if state == ttyward_envelope::State::Running {
            return Err(StoreError::Unfinished(run.clone()));
        }
        let streams = match self.text(run) {
            Err(StoreError::Expired { .. }) => None,
            text => Some(text?.map(|kept| (kept.total_lines(), kept.into_line_index()))),
        };
        Ok(move |citation: &Citation| {
            let Some(streams) = &streams else {
                let claim = self.claim_by_id(&claim_id(citation))?;
                let expired = StoreError::Expired { what: "text", run: citation.run_id.clone() };
                return claim.map(|claim| claim.quote).ok_or(expired);
            };
            let (total, lines) = &streams[citation.stream as usize];
            if citation.last_line > *total {
                return Err(StoreError::NoSuchLines { stream: citation.stream, lines: *total });
            }
            quote(&lines(citation.first_line..=citation.last_line), view)
        })
    }

    /// Cites `lines` of a run, where `u64::MAX` means the last. Unless a stream is named they are
    /// stdout's, or stderr's if stdout is empty.
    pub fn cite(
        &self,
        run: RunId,
        stream: Option<Stream>,
        lines: RangeInclusive<u64>,
    ) -> Result<Citation, StoreError> {
        let Envelope { stdout, stderr, .. } = self.envelope(&run)?;
        let only_stderr = stdout.observed_bytes == 0 && stderr.observed_bytes > 0;
        let stream = stream.unwrap_or(if only_stderr { Stream::Stderr } else { Stream::Stdout });
        let (first, mut last) = lines.into_inner();
        if last == u64::MAX {
            last = self.text(&run)?[stream as usize].total_lines().max(first);
        }
        Ok(Citation::new(run, stream, first..=last))
    }

    /// Records what a run printed on the cited lines. The same lines give the same claim.
    pub fn add_claim(&self, citation: &Citation) -> Result<Claim, StoreError> {
        let (run, quote) = (self.envelope(&citation.run_id)?, self.cited_lines(citation)?);
        if quote.len() > MAX_QUOTE {
            return Err(StoreError::QuoteTooLong);
        }
        let claim = Claim::new(
            claim_id(citation),
            citation.clone(),
            quote,
            run.stream(citation.stream).sha256.clone(),
            ttyward_envelope::now(),
        );
        self.write(|| self.claim_by_id(&claim.claim_id)?.map_or_else(|| self.put_claim(claim), Ok))
    }

    /// The claim with this id or unique prefix.
    pub fn claim(&self, name: &str) -> Result<Claim, StoreError> {
        let ids: Vec<String> = self.column(
            "SELECT id FROM claims WHERE substr(id, 1, length(?1)) = ?1 AND ?1 != '' LIMIT 2",
            [name],
        )?;
        let found = if let [id] = &ids[..] { self.claim_by_id(id)? } else { None };
        found.ok_or_else(|| StoreError::UnknownClaim(one_line(name)))
    }

    /// The claims about one project's runs, or all, oldest first.
    pub fn claims(&self, project: Option<&Project>) -> Result<Vec<Claim>, StoreError> {
        let sql = "SELECT claims.id FROM claims JOIN runs ON runs.id = run WHERE ?1 IS NULL OR project = ?1 ORDER BY claims.seq";
        let ids: Vec<String> = self.column(sql, [project.map(|project| &project.0)])?;
        ids.iter().filter_map(|id| self.claim_by_id(id).transpose()).collect()
    }

    /// Links a supervised run other than the claim's own to it, as a check.
    pub fn add_check(&self, claim: &str, run: &Envelope) -> Result<Claim, StoreError> {
        self.write(|| {
            let mut claim = self.claim(claim)?;
            if run.origin != Origin::Supervisor || run.run_id == claim.run_id {
                return Err(StoreError::NotIndependent);
            }
            claim.checks.push(Check::from(run));
            self.put_claim(claim)
        })
    }

    pub(crate) fn claim_by_id(&self, id: &str) -> Result<Option<Claim>, StoreError> {
        let packed = self
            .db
            .query_row("SELECT sha256, packed FROM claims WHERE id = ?", [id], Packed::from_row)
            .optional()?;
        packed
            .map(|packed| packed.unpack().ok_or_else(|| StoreError::damaged(format!("claim {id}"))))
            .transpose()
    }

    pub(crate) fn put_claim(&self, claim: Claim) -> Result<Claim, StoreError> {
        let packed = Packed::new(&claim, MAX_QUOTE).map_err(StoreError::io(&self.folder))?;
        let sql = "INSERT INTO claims VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET sha256 = excluded.sha256, packed = excluded.packed";
        self.db
            .execute(sql, (&claim.claim_id, claim.run_id.as_str(), &packed.sha256, &packed.text))?;
        Ok(claim)
    }
}

/// A quote travels, so it keeps no colour and no marker that output could have forged.
fn quote(lines: &Kept, view: View) -> Result<Inert, StoreError> {
    let excerpt = lines.excerpt(Budget::Unlimited, Focus::Start);
    if !excerpt.omitted.is_empty() {
        return Err(StoreError::NotRetained);
    }
    let text = excerpt.text.as_str();
    let text = text.strip_suffix('\n').map_or(text, |text| text.trim_end_matches('\r'));
    let view = if view == View::Data { View::Readable } else { View::Data };
    Ok(clean(text.as_bytes(), &Options::new(view)).0)
}

pub(crate) fn claim_id(citation: &Citation) -> String {
    codec::sha256([citation.to_string().as_bytes()])[..12].to_owned()
}
