//! Runs every rule over one piece of text: whole lines, or a window on a very long one.

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;

use crate::engine::built_in::BuiltIn;
use crate::engine::follow::{Carry, Follower};
use crate::engine::prefilter;
use crate::engine::settings::{CustomRule, Settings, fingerprint};
use crate::rules;
use crate::text::{Line, in_marker, starts_with_bracket};

/// Where secrets overlap, the earliest of these names the whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    Custom,
    Form,
    Known,
    Label,
    /// A form that no format names.
    Likeness,
}

/// What one rule found. It may overlap what another did.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) range: Range<u64>,
    pub(crate) kind: Arc<str>,
    pub(crate) evidence: Evidence,
    pub(crate) fingerprint: u64,
}

/// Text to search. It begins a line, unless `starts` begins later.
#[derive(Clone)]
pub(crate) struct Piece<'a> {
    pub(crate) text: &'a str,
    /// Where `text` begins in the stream.
    pub(crate) offset: u64,
    /// Where a rule may begin. The rest is context.
    pub(crate) starts: Range<usize>,
    /// The stream ends with this text.
    pub(crate) last: bool,
    /// The lines that a later one may claim are always in its piece.
    pub(crate) holds_back: bool,
}

pub(super) struct Search<'a> {
    pub(super) settings: &'a Settings,
    pub(super) piece: Piece<'a>,
    pub(super) carry: &'a mut Carry,
    found: &'a mut Vec<Candidate>,
    /// The last line looked at, so that many hits on a long one find its ends once.
    line: Option<Line<'a>>,
    /// For each sort of follower, where the line begins at which the last one ended.
    pub(super) followed_to: [usize; Follower::SORTS],
}

pub(super) fn run(
    settings: &Settings,
    piece: Piece,
    carry: &mut Carry,
    found: &mut Vec<Candidate>,
) {
    let Piece { text, last, .. } = piece;
    let (text, starts) = (text.as_bytes(), piece.starts.clone());
    let followers = std::mem::take(carry);
    let mut search = Search { settings, piece, carry, found, line: None, followed_to: [0; _] };
    for follower in followers {
        search.follow_from(follower, Some(0));
    }
    let mut built_in = BuiltIn::default();
    prefilter::each_hit(settings.level, text, starts.clone(), last, &mut |at, hit| {
        built_in.check(&mut search, at, hit);
    });
    let mut known_reached = 0;
    settings.known.each_place(text, starts, |at| search.known(at, &mut known_reached));
    if !settings.custom.is_empty() {
        search.custom();
    }
}

impl<'a> Search<'a> {
    pub(super) fn text(&self) -> &'a [u8] {
        self.piece.text.as_bytes()
    }

    pub(super) fn line(&mut self, at: usize) -> Line<'a> {
        let holds = |line: &Line| line.start <= at && line.next.is_none_or(|next| at < next);
        let find = || Line::around(self.text(), at, self.piece.last);
        *self.line.insert(self.line.filter(holds).unwrap_or_else(find))
    }

    pub(super) fn report(
        &mut self,
        line: Line,
        range: Range<usize>,
        kind: &str,
        evidence: Evidence,
    ) {
        self.report_value(line, range, kind, evidence, None);
    }

    /// `value` is the fingerprint of the secret, if the text is only one form of it.
    pub(super) fn report_value(
        &mut self,
        line: Line,
        range: Range<usize>,
        kind: &str,
        evidence: Evidence,
        value: Option<u64>,
    ) {
        let Range { start, end } = line.place(range);
        let text = self.piece.text;
        let (start, end) = (text.floor_char_boundary(start), text.ceil_char_boundary(end));
        if start >= end
            || self.settings.disabled.iter().any(|disabled| disabled == kind)
            || self.settings.allowed.iter().any(|allowed| allowed.is_match(&text[start..end]))
        {
            return;
        }
        let range = self.piece.offset + start as u64..self.piece.offset + end as u64;
        let previous = self.found.last().filter(|previous| &*previous.kind == kind);
        let kind = previous.map_or_else(|| kind.into(), |previous| previous.kind.clone());
        let fingerprint = value.unwrap_or_else(|| fingerprint(&text[start..end]));
        self.found.push(Candidate { range, kind, evidence, fingerprint });
    }

    fn known(&mut self, place: usize, reached: &mut usize) {
        let line = self.line(place);
        let (at, covered) = (place - line.start, reached.saturating_sub(line.start));
        let found = self.settings.known.find(line, at, covered);
        if let Some(found) = found.filter(|_| !in_marker(line.bytes, at)) {
            *reached = (*reached).max(line.start + found.range.end);
            let value = found.fingerprint;
            self.report_value(line, found.range, rules::KNOWN_VALUE, Evidence::Known, value);
            self.follow(found.wrapped.map(Follower::Known), line);
        }
    }

    fn custom(&mut self) {
        let (settings, starts) = (self.settings, self.piece.starts.clone());
        for CustomRule { kind, regex, screen } in &settings.custom {
            let mut next = Some(starts.start);
            while let Some(from) = next.filter(|&from| from < starts.end) {
                let candidate = match screen {
                    Some(screen) => screen.shortest_match_at(self.piece.text, from),
                    None => Some(from),
                };
                let Some(candidate) = candidate else { break };
                let line = self.line(candidate);
                self.custom_in_line(line, from.saturating_sub(line.start), kind, regex);
                next = line.next;
            }
        }
    }

    fn custom_in_line(&mut self, line: Line, mut at: usize, kind: &str, regex: &Regex) {
        let text = &self.piece.text[line.place(0..line.bytes.len())];
        while at < text.len()
            && let Some(whole) = regex.find_at(text, at)
            && line.start + whole.start() < self.piece.starts.end
        {
            let groups = (regex.captures_len() > 1).then(|| regex.captures_at(text, whole.start()));
            let secret = groups.flatten().and_then(|groups| groups.name("secret")).unwrap_or(whole);
            let end = secret.range().find(|&at| starts_with_bracket(line.rest(at)));
            if !in_marker(line.bytes, secret.start()) {
                let range = secret.start()..end.unwrap_or(secret.end());
                self.report(line, range, kind, Evidence::Custom);
            }
            at = text.ceil_char_boundary(whole.end().max(whole.start() + 1));
        }
    }
}
