//! Runs every rule over one piece of text: whole lines, or a window on a very long one.

use std::ops::Range;
use std::sync::Arc;

use crate::engine::prefilter::{self, KNOWN, Literal};
use crate::engine::settings::Settings;
use crate::matchers::assignment;
use crate::matchers::http;
use crate::matchers::known::Wrapped;
use crate::matchers::names::Name;
use crate::matchers::private_key::{self, OpenKey};
use crate::rules::{self, Check, RULES};
use crate::text::{Line, begins_in_any_case, in_marker, starts_with_bracket};

/// Where secrets overlap, the earliest of these names the whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    Custom,
    Form,
    Known,
    Label,
}

/// What one rule found. It may overlap what another did.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) range: Range<u64>,
    pub(crate) kind: Arc<str>,
    pub(crate) evidence: Evidence,
}

/// What the last line left open.
#[derive(Clone, Default)]
pub(crate) struct Carry {
    key: Option<OpenKey>,
    wrapped: Vec<Wrapped>,
    /// The name of a pair whose value may come next.
    pair: Option<Name>,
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
}

struct Search<'a> {
    settings: &'a Settings,
    piece: Piece<'a>,
    carry: &'a mut Carry,
    found: &'a mut Vec<Candidate>,
    /// The last line looked at, so that many hits on a long one find its ends once.
    line: Option<Line<'a>>,
    /// How far each rule's last match reached. Looking again inside it would be quadratic.
    reached: [usize; RULES.len()],
    known_reached: usize,
}

pub(crate) fn run(
    settings: &Settings,
    piece: Piece,
    carry: &mut Carry,
    found: &mut Vec<Candidate>,
) {
    let (text, starts) = (piece.text.as_bytes(), piece.starts.clone());
    let Carry { key, wrapped, pair } = std::mem::take(carry);
    let reached = [0; RULES.len()];
    let mut search =
        Search { settings, piece, carry, found, line: None, reached, known_reached: 0 };
    search.follow_key(key, Some(0));
    search.follow_pair(pair, Some(0));
    for wrapped in wrapped {
        search.follow_wrapped(Some(wrapped), Some(0));
    }
    prefilter::each_hit(settings.known.table(), text, starts.start, starts.end, |at, entry| {
        if entry & KNOWN != 0 {
            search.known(at);
        }
        for literal in prefilter::literals(entry) {
            if begins_in_any_case(&text[at..], literal.text) && at >= search.reached[literal.rule] {
                search.built_in(at, literal);
            }
        }
    });
    if !settings.custom.is_empty() {
        search.custom();
    }
}

impl<'a> Search<'a> {
    fn line(&mut self, at: usize) -> Line<'a> {
        let holds = |line: &Line| line.start <= at && line.next.is_none_or(|next| at < next);
        let find = || Line::around(self.piece.text.as_bytes(), at, self.piece.last);
        *self.line.insert(self.line.filter(holds).unwrap_or_else(find))
    }

    fn report(&mut self, line: Line, range: Range<usize>, kind: &str, evidence: Evidence) {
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
        self.found.push(Candidate { range, kind, evidence });
    }

    fn built_in(&mut self, place: usize, literal: &Literal) {
        let check = &RULES[literal.rule].check;
        let exact = self.piece.text.as_bytes()[place..].starts_with(literal.text.as_bytes());
        if !exact && !matches!(check, Check::Assignment | Check::Bearer | Check::Cookie) {
            return;
        }
        let line = self.line(place);
        let at = place - line.start;
        let end = at + literal.text.len();
        let of = |kind| move |range| (range, kind);
        let found = match check {
            Check::Token(token) => token.find(line, at..end).map(of(token.kind)),
            Check::Assignment => {
                let Some(labelled) = assignment::find(line, at) else { return };
                for (range, kind) in labelled.secrets.into_iter().flatten() {
                    self.reached[literal.rule] = line.start + range.end;
                    self.report(line, range, kind, Evidence::Label);
                }
                return self.follow_pair(labelled.pending, line.next);
            }
            Check::Cookie => {
                let (ranges, reached) = http::cookies(line, end);
                self.reached[literal.rule] = line.start + reached;
                for range in ranges {
                    self.report(line, range, rules::NAMED_SECRET, Evidence::Label);
                }
                return;
            }
            Check::ClientFlag => http::client_flag(line, end).map(of(rules::NAMED_SECRET)),
            Check::DsnPassword => http::dsn_password(line, at).map(of(rules::URL_PASSWORD)),
            Check::Signature => http::signature(line, end).map(of(rules::NAMED_SECRET)),
            Check::Bearer => http::generated(line, end).map(of(rules::BEARER_TOKEN)),
            Check::UrlPassword => http::url_secret(line, end).map(of(rules::URL_PASSWORD)),
            Check::UserFlag => http::user_flag(line, end).map(of(rules::BASIC_AUTH)),
            Check::PasswordFlag => http::password_flag(line, at..end).map(of(rules::NAMED_SECRET)),
            Check::PrivateKey => {
                let (range, open) = private_key::begin(line, at..end);
                self.follow_key(open, line.next);
                range.map(of(rules::PRIVATE_KEY))
            }
        };
        if let Some((range, kind)) = found {
            self.reached[literal.rule] = line.start + range.end;
            let by_form = matches!(check, Check::Token(_) | Check::PrivateKey);
            self.report(line, range, kind, if by_form { Evidence::Form } else { Evidence::Label });
        }
    }

    fn known(&mut self, place: usize) {
        let line = self.line(place);
        let (at, covered) = (place - line.start, self.known_reached.saturating_sub(line.start));
        let found = self.settings.known.find(line, at, covered);
        if let Some((range, wrapped)) = found.filter(|_| !in_marker(line.bytes, at)) {
            self.known_reached = self.known_reached.max(line.start + range.end);
            self.report(line, range, rules::KNOWN_VALUE, Evidence::Known);
            self.follow_wrapped(wrapped, line.next);
        }
    }

    /// Reads the lines of an open key from `next` on, or carries it to the next piece.
    fn follow_key(&mut self, key: Option<OpenKey>, mut next: Option<usize>) {
        let Some(mut key) = key else { return };
        while let Some(at) = next {
            if at == self.piece.text.len() {
                self.carry.key = Some(key);
                return;
            }
            let line = Line::around(self.piece.text.as_bytes(), at, self.piece.last);
            let (range, open) = key.next(line);
            if let Some(range) = range {
                self.report(line, range, rules::PRIVATE_KEY, Evidence::Form);
            }
            next = line.next.filter(|_| open);
        }
    }

    /// Reads the value of a pair from the line at `next`, or carries its name to the next piece.
    fn follow_pair(&mut self, name: Option<Name>, next: Option<usize>) {
        let (Some(name), Some(at)) = (name, next) else { return };
        if at == self.piece.text.len() {
            self.carry.pair = Some(name);
            return;
        }
        let line = Line::around(self.piece.text.as_bytes(), at, self.piece.last);
        if let Some((range, kind)) = assignment::paired_value(line, 0, name) {
            self.report(line, range, kind, Evidence::Label);
        }
    }

    /// Reads the lines of wrapped base64 from `next` on, or carries it to the next piece.
    fn follow_wrapped(&mut self, mut wrapped: Option<Wrapped>, mut next: Option<usize>) {
        while let (Some(state), Some(at)) = (wrapped, next) {
            if at == self.piece.text.len() {
                self.carry.wrapped.push(state);
                return;
            }
            let line = Line::around(self.piece.text.as_bytes(), at, self.piece.last);
            let Some((range, more)) = self.settings.known.resume(line, state) else { return };
            self.report(line, range, rules::KNOWN_VALUE, Evidence::Known);
            wrapped = more;
            next = line.next;
        }
    }

    fn custom(&mut self) {
        let (settings, starts) = (self.settings, self.piece.starts.clone());
        let mut next = Some(starts.start);
        while let Some(place) = next.filter(|&place| place < starts.end) {
            let line = self.line(place);
            let text = &self.piece.text[line.place(0..line.bytes.len())];
            for (kind, regex) in &settings.custom {
                let mut at = place - line.start;
                while at < text.len()
                    && let Some(whole) = regex.find_at(text, at)
                    && line.start + whole.start() < starts.end
                {
                    let groups = regex.captures_at(text, whole.start());
                    let secret = groups.and_then(|groups| groups.name("secret")).unwrap_or(whole);
                    let end = secret.range().find(|&at| starts_with_bracket(line.rest(at)));
                    if !in_marker(line.bytes, secret.start()) {
                        let range = secret.start()..end.unwrap_or(secret.end());
                        self.report(line, range, kind, Evidence::Custom);
                    }
                    at = text.ceil_char_boundary(whole.end().max(whole.start() + 1));
                }
            }
            next = line.next;
        }
    }
}
