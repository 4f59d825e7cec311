//! Cuts a stream into pieces at places that do not depend on how it arrived.
//!
//! Lines are searched when they are complete. A longer line than [`WINDOW`] is searched in
//! overlapping windows, measured from its start.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr, memrchr};

use crate::engine::built_in::claimable_from;
use crate::engine::follow::Carry;
use crate::engine::search::{self, Candidate, Evidence, Piece};
use crate::engine::settings::Settings;
use crate::rules::PRIVATE_KEY;
use crate::text::{opaque, run_len};

const WINDOW: usize = 64 * 1024;
/// The end of a window, in which a secret may go on but not begin.
const AHEAD: usize = 16 * 1024;
/// The start of a later window, which holds the labels and context that rules look back at.
const BEHIND: usize = 1024;

/// Where one secret is. It never holds an LF.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Secret {
    /// Bytes from the start of the stream, on character boundaries.
    pub range: Range<u64>,
    /// What it is, such as `github_token`.
    pub kind: Arc<str>,
    /// Equal for equal secrets within one process, also for the forms of a known value.
    /// The lines of a private key have none.
    pub fingerprint: Option<u64>,
}

/// Finds the secrets in one stream. They come in order and do not overlap, and any chunking
/// gives the same ones.
#[derive(Clone)]
pub struct Scanner {
    settings: Arc<Settings>,
    holds_back: bool,
    /// The lines that are held back, and then the unfinished line or its current window.
    pending: String,
    /// How much of `pending` is whole lines.
    held: usize,
    /// Where `pending` begins in the stream.
    offset: u64,
    /// How much of `pending` an earlier window has searched.
    searched: usize,
    settled: u64,
    carry: Carry,
    /// Found, but not yet returned.
    candidates: Vec<Candidate>,
    /// A secret that ran to the end of the last window.
    overflow: Option<Candidate>,
}

impl Scanner {
    pub(crate) fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            holds_back: false,
            pending: String::new(),
            held: 0,
            offset: 0,
            searched: 0,
            settled: 0,
            carry: Carry::default(),
            candidates: Vec::new(),
            overflow: None,
        }
    }

    /// Also finds secrets that only a later line reveals: the body of a private key whose first
    /// line is cut off, and a `value` before its `name`. For that it holds back lines that look like
    /// those, so [`settled`](Self::settled) may stay up to 120 lines behind the last LF.
    #[must_use]
    pub fn holding_back(self) -> Self {
        Self { holds_back: true, ..self }
    }

    /// Takes the next part of the stream and returns the secrets that are now certain.
    pub fn feed(&mut self, mut text: &str) -> Vec<Secret> {
        let mut secrets = Vec::new();
        while !text.is_empty() {
            let room = text.floor_char_boundary(WINDOW.saturating_sub(self.pending.len()));
            let fits = &text.as_bytes()[..room];
            // Whole lines are searched where they lie, without a copy.
            let ends_first_line = !self.pending.is_empty() && self.held == 0;
            let lf = if ends_first_line { memchr(b'\n', fits) } else { memrchr(b'\n', fits) };
            let (now, later) = text.split_at(lf.map_or(room, |lf| lf + 1));
            text = later;
            if lf.is_some() && self.pending.is_empty() {
                let done = self.unclaimable_lines(now, &mut secrets);
                self.pending.push_str(&now[done..]);
                continue;
            }
            let mut pending = std::mem::take(&mut self.pending);
            pending.push_str(now);
            let done = if lf.is_some() {
                self.unclaimable_lines(&pending, &mut secrets)
            } else if text.is_empty() {
                0
            } else if self.held > 0 {
                self.lines(&pending[..self.held], false, &mut secrets);
                std::mem::take(&mut self.held)
            } else {
                self.window(&pending, &mut secrets)
            };
            pending.drain(..done);
            self.pending = pending;
        }
        secrets
    }

    /// A character boundary before which every secret has been returned, and past which none
    /// that was returned reaches. By default it follows each LF at once. It is never more than 64 KiB
    /// behind.
    pub fn settled(&self) -> u64 {
        self.settled
    }

    /// Ends the stream and returns the remaining secrets, including one that was cut short.
    pub fn finish(mut self) -> Vec<Secret> {
        let mut secrets = Vec::new();
        let pending = std::mem::take(&mut self.pending);
        self.lines(&pending, true, &mut secrets);
        secrets
    }

    /// Searches whole lines, but for those to hold back, and returns how much that was.
    fn unclaimable_lines(&mut self, text: &str, secrets: &mut Vec<Secret>) -> usize {
        let may_hold = self.holds_back && self.searched == 0;
        let done = if may_hold { claimable_from(text.as_bytes()) } else { text.len() };
        if done > 0 {
            self.lines(&text[..done], false, secrets);
        }
        self.held = text.len() - done;
        done
    }

    /// Searches text that ends where a line or the stream does.
    fn lines(&mut self, text: &str, last: bool, secrets: &mut Vec<Secret>) {
        self.search(text, text.len(), last);
        self.offset += text.len() as u64;
        self.searched = 0;
        self.settle(self.offset, secrets);
    }

    /// Searches a full window and returns how much of it is no longer needed.
    fn window(&mut self, text: &str, secrets: &mut Vec<Secret>) -> usize {
        let cut = text.floor_char_boundary(WINDOW - AHEAD);
        self.search(text, cut, false);
        let end = self.offset + text.len() as u64;
        let overflowing = self.candidates.iter().find(|candidate| candidate.range.end == end);
        self.overflow = overflowing.cloned();
        let done = text.floor_char_boundary(cut - BEHIND);
        self.offset += done as u64;
        self.searched = cut - done;
        self.settle(self.offset, secrets);
        done
    }

    fn search(&mut self, text: &str, to: usize, last: bool) {
        if let Some(overflow) = self.overflow.take() {
            let start = overflow.range.end;
            let rest = text.as_bytes().get((start - self.offset) as usize..).unwrap_or_default();
            let len = run_len(rest, |byte| opaque(byte) || matches!(byte, b'\\' | b'%'));
            let range = start..start + len as u64;
            self.candidates.push(Candidate { range, evidence: Evidence::Form, ..overflow });
        }
        let piece = Piece {
            text,
            offset: self.offset,
            starts: self.searched..to,
            last,
            holds_back: self.holds_back,
        };
        search::run(&self.settings, piece, &mut self.carry, &mut self.candidates);
    }

    /// Merges and returns the candidates that begin before `limit`, and any that overlap them.
    fn settle(&mut self, limit: u64, secrets: &mut Vec<Secret>) {
        // The order in which rules report depends on the chunks, so it must decide nothing.
        let place = |it: &Candidate| (it.range.start, it.evidence, it.range.end);
        self.candidates.sort_by(|a, b| place(a).cmp(&place(b)).then_with(|| a.kind.cmp(&b.kind)));
        let mut candidates = std::mem::take(&mut self.candidates).into_iter().peekable();
        while let Some(mut whole) = candidates.next_if(|next| next.range.start < limit) {
            // The longest part says which secret the whole is.
            let weight = |part: &Candidate| {
                (part.range.end - part.range.start, part.evidence == Evidence::Known)
            };
            let mut heaviest = weight(&whole);
            while let Some(next) = candidates.next_if(|next| next.range.start < whole.range.end) {
                if weight(&next) > heaviest {
                    (heaviest, whole.fingerprint) = (weight(&next), next.fingerprint);
                }
                whole.range.end = whole.range.end.max(next.range.end);
                if next.evidence < whole.evidence {
                    whole.kind = next.kind;
                    whole.evidence = next.evidence;
                }
            }
            let range = whole.range.start.max(self.settled)..whole.range.end;
            if !range.is_empty() {
                self.settled = range.end;
                let fingerprint = (*whole.kind != *PRIVATE_KEY).then_some(whole.fingerprint);
                secrets.push(Secret { range, kind: whole.kind, fingerprint });
            }
        }
        self.candidates = candidates.filter(|candidate| !candidate.range.is_empty()).collect();
        self.settled = self.settled.max(limit);
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Scanner").field("settled", &self.settled).finish_non_exhaustive()
    }
}
