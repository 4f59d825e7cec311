//! Hands each hit of the prefilter to the matcher that can judge it.

use std::ops::Range;

use memchr::memmem;

use crate::engine::follow::Follower;
use crate::engine::prefilter::Hit;
use crate::engine::search::{Evidence, Search};
use crate::formats::Verdict;
use crate::formats::index::{self, Prefix};
use crate::matchers::assignment::{self, Label, Labelled};
use crate::matchers::flags::{self, Command};
use crate::matchers::key_body::{self, Continued, Dump};
use crate::matchers::{database, http, long_words, manifest, private_key, records, urls};
use crate::rules::{self, Check};
use crate::text::{Line, alnum, at_boundary};

/// A line that claims earlier ones is no longer than this, so that no window lies between them.
const LONGEST_CLAIMING_LINE: usize = 4096;

/// How far a rule has read in a piece. Reading the same text from each place in it would be quadratic.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// Hits before this are passed over.
    resumes_at: usize,
    /// The end of the text that the last misses have read, and how many began inside it.
    missed_to: usize,
    misses: u8,
}

impl Progress {
    /// Ordinary text has a few names or prefixes inside one word at most.
    const MOST_MISSES: u8 = 4;
    const LONGEST_GAP: usize = 16;

    fn found(&mut self, end: usize) {
        self.resumes_at = self.resumes_at.max(end);
    }

    fn missed(&mut self, line: Line, read: Range<usize>) {
        let read = line.place(read);
        // What was passed over may go on, and is then not given its few misses anew.
        let goes_on = self.misses >= Self::MOST_MISSES
            && self.missed_to > line.start
            && read.start < self.missed_to + Self::LONGEST_GAP;
        let is_inside = read.start < self.missed_to || goes_on;
        self.misses = if is_inside { self.misses.saturating_add(1) } else { 0 };
        self.missed_to = self.missed_to.max(read.end);
        if self.misses >= Self::MOST_MISSES {
            self.found(self.missed_to);
        }
    }
}

#[derive(Default)]
pub(super) struct BuiltIn {
    checks: [Progress; Check::COUNT],
    tokens: Progress,
    words: Progress,
    command: Command,
}

impl BuiltIn {
    pub(super) fn check(&mut self, search: &mut Search, at: usize, hit: Hit) {
        match hit {
            Hit::Literal(check, len)
                if at >= self.checks[check as usize].resumes_at
                    && may_follow(check, &search.text()[at + len..]) =>
            {
                let line = search.line(at);
                self.literal(search, line, check, at - line.start..at - line.start + len);
            }
            Hit::Anchor if at >= self.tokens.resumes_at => {
                token(search, index::anchored(search.text(), at), &mut self.tokens, true);
            }
            Hit::LongWord if at >= self.words.resumes_at => {
                token(search, index::inside(search.text(), at), &mut self.words, false);
                let line = search.line(at);
                // The prefilter takes the start of an escape from the line before too.
                let begins_word = at_boundary(&line.bytes[..at - line.start]);
                let found = begins_word.then(|| long_words::find(line, at - line.start));
                if let Some((range, kind)) = found.flatten() {
                    self.words.found(line.start + range.end);
                    search.report(line, range, kind, Evidence::Likeness);
                }
            }
            _ => {}
        }
    }

    fn literal(&mut self, search: &mut Search, line: Line, check: Check, literal: Range<usize>) {
        let progress = &mut self.checks[check as usize];
        let Range { start: at, end } = literal;
        // A carriage return may be the byte that a literal ends with.
        let end = end.min(line.bytes.len());
        let (range, kind) = match check {
            Check::Name => {
                // A literal may begin before its name, and its third byte is always inside.
                let Some(label) = Label::around(line, at + 2) else { return };
                progress.found(line.start + label.end());
                if label.name == b"Private-Key" {
                    search.follow(Some(Follower::Dump(Dump::default())), line);
                }
                return labelled(search, line, at, assignment::find(line, label), progress);
            }
            Check::Marked => {
                return labelled(search, line, at, records::marked(line, at), progress);
            }
            Check::Cookie => {
                let (ranges, reached) = http::cookies(line, end);
                progress.found(line.start + reached);
                return report_all(search, line, ranges, rules::NAMED_SECRET, Evidence::Label);
            }
            Check::Manifest => {
                let (ranges, reached, open) = manifest::begin(line, at.saturating_sub(1));
                progress.found(line.start + reached);
                search.follow(open.map(Follower::Manifest), line);
                return report_all(
                    search,
                    line,
                    ranges,
                    rules::KUBERNETES_SECRET,
                    Evidence::Likeness,
                );
            }
            Check::PrivateKey => {
                let (range, open) = private_key::begin(line, at..end);
                search.follow(open.map(Follower::Key), line);
                progress.found(line.start + range.as_ref().map_or(0, |range| range.end));
                return report_all(search, line, range, rules::PRIVATE_KEY, Evidence::Form);
            }
            Check::KeyEnd => return key_end(search, line, at),
            Check::PuttyKey => {
                let body = Continued::putty(line, end, rules::PRIVATE_KEY);
                return search.follow(body.map(Follower::Putty), line);
            }
            Check::Bearer => (http::generated(line, end), rules::BEARER_TOKEN),
            Check::Url => (urls::url_secret(line, end), rules::URL_PASSWORD),
            Check::Signature => (urls::signature(line, end), rules::NAMED_SECRET),
            Check::Webhook => (urls::webhook(line, at), rules::WEBHOOK),
            Check::DsnPassword => (database::dsn_password(line, at), rules::URL_PASSWORD),
            Check::OracleLogin => (database::oracle_login(line, end), rules::URL_PASSWORD),
            Check::Identified => (database::identified_by(line, end), rules::NAMED_SECRET),
            Check::PgPass => (database::pgpass(line, end - 1), rules::NAMED_SECRET),
            Check::AddMask => (flags::added_mask(line, end), rules::NAMED_SECRET),
            Check::ToolFlag => (self.command.secret(line, at + 1), rules::NAMED_SECRET),
            Check::UserFlag => {
                let dash = at + usize::from(line.bytes[at] != b'-');
                (self.command.login(line, dash..end), rules::BASIC_AUTH)
            }
        };
        if let Some(range) = range {
            progress.found(line.start + range.end);
            search.report(line, range, kind, Evidence::Label);
        }
    }
}

/// Turns away the commonest hits by the byte after them, before their line is looked for.
fn may_follow(check: Check, after: &[u8]) -> bool {
    match (check, after) {
        (Check::PgPass, [next, ..]) => next.is_ascii_alphabetic() || matches!(next, b'*' | b'_'),
        (Check::Signature, [next, ..]) => alnum(*next) || b"%+/-_".contains(next),
        _ => true,
    }
}

fn report_all(
    search: &mut Search,
    line: Line,
    ranges: impl IntoIterator<Item = Range<usize>>,
    kind: &str,
    evidence: Evidence,
) {
    ranges.into_iter().for_each(|range| search.report(line, range, kind, evidence));
}

/// Reports the longest token that one of `prefixes` begins.
fn token(
    search: &mut Search,
    prefixes: impl Iterator<Item = (usize, &'static Prefix)>,
    progress: &mut Progress,
    may_wrap: bool,
) {
    let (mut longest, mut missed) = (None::<(Line, Range<usize>, &Prefix)>, None);
    for (start, prefix) in prefixes {
        let line = search.line(start);
        let at = start - line.start;
        match prefix.format.judge(line, at..at + prefix.text.len()) {
            Verdict::Token(range) if longest.as_ref().is_none_or(|it| it.1.end < range.end) => {
                longest = Some((line, range, prefix));
            }
            Verdict::Token(_) => {}
            Verdict::Miss(end) => missed = Some((line, at..end)),
        }
    }
    let Some((line, range, Prefix { format, .. })) = longest else {
        return missed.into_iter().for_each(|(line, read)| progress.missed(line, read));
    };
    progress.found(line.start + range.end);
    if format.wrapped && may_wrap {
        search.follow(Continued::after(line, &range, format.kind).map(Follower::Token), line);
    }
    search.report(line, range, format.kind, Evidence::Form);
}

fn labelled(
    search: &mut Search,
    line: Line,
    at: usize,
    found: Option<Labelled>,
    progress: &mut Progress,
) {
    let Some(Labelled { secrets, read_to, awaited, pair, column }) = found else { return };
    progress.missed(line, at..read_to);
    for (range, kind) in secrets.into_iter().flatten() {
        progress.found(line.start + range.end);
        search.report(line, range, kind, Evidence::Label);
    }
    let earlier = pair.and_then(|class| {
        let value = records::open_value(search.text(), claimable(search, line)?)?;
        Some((value, records::earlier_value(value, class)?))
    });
    match earlier {
        Some((line, (range, kind))) => search.report(line, range, kind, Evidence::Label),
        None => search.follow(awaited.map(Follower::Value), line),
    }
    search.follow_column(column, line);
}

/// Masks the body before a private key's END, whose last two dashes are at `at`.
fn key_end(search: &mut Search, line: Line, at: usize) {
    let is_private = line.bytes[..at].ends_with(b"---")
        && line.rest(at).starts_with(b"--END ")
        && claimable(search, line)
            .is_some_and(|_| memmem::find(line.rest(at), b"PRIVATE KEY").is_some());
    let Some(last) = claimable(search, line).filter(|_| is_private) else { return };
    for (line, range) in key_body::before_end(search.text(), last) {
        search.report(line, range, rules::PRIVATE_KEY, Evidence::Form);
    }
}

/// The line before `line`, if the scanner holds lines back so that it can still be masked.
fn claimable<'a>(search: &Search<'a>, line: Line<'a>) -> Option<Line<'a>> {
    let may_claim = search.piece.holds_back && line.bytes.len() <= LONGEST_CLAIMING_LINE;
    line.previous(search.text()).filter(|_| may_claim)
}

/// Where the lines at the end of `text` begin that a later line may show to be secret.
pub(super) fn claimable_from(text: &[u8]) -> usize {
    let Some(last) = text.len().checked_sub(1).map(|lf| Line::around(text, lf, false)) else {
        return 0;
    };
    let key = key_body::before_end(text, last).last().map(|(line, _)| line);
    key.or_else(|| records::open_value(text, last)).map_or(text.len(), |line| line.start)
}
