//! Scans a stream line by line, in bounded memory.

use std::mem;
use std::sync::Arc;

use ttyward_envelope::Disguise;
use ttyward_view::Severity;

use crate::gate::Gates;
use crate::search::{Found, Search};
use crate::skim::{self, Terms};
use crate::{Scanner, excerpt, fold};

/// A longer line is searched in windows of this size, at places that no chunking changes.
const WINDOW: usize = 16 << 10;
const OVERLAP: usize = 2 << 10;
/// How far a wrapped phrase reaches into each of its lines.
const REACH: usize = 400;
/// No built-in rule matches fewer bytes.
const SHORTEST: usize = 6;
/// Less text than this is searched line by line.
const LEAST_SKIMMED: usize = 128;
/// What may stand before the rest of a wrapped phrase: indents, comments, quotes and diffs.
const PREFIX: [char; 11] = [' ', '\t', '#', '/', '*', '>', '-', '+', ';', '|', '!'];

/// One rule that matched on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match {
    /// The rule's name.
    pub rule: Arc<str>,
    /// How much it matters.
    pub severity: Severity,
    /// Why it matters.
    pub reason: Arc<str>,
    /// The line where it begins, from 1.
    pub line_no: u64,
    /// The original text that matched, cut to about 200 bytes.
    pub matched: String,
    /// The original line, cut to about 400 bytes around the match.
    pub line: String,
    /// How the text was disguised, if it was.
    pub disguise: Option<Disguise>,
}

impl Match {
    fn new(found: Found, text: &str, line_no: u64) -> Self {
        let (matched, line) = excerpt::quote(text, found.span);
        let Found { rule, severity, reason, disguise, .. } = found;
        Self {
            rule: rule.into(),
            severity,
            reason: reason.into(),
            line_no,
            matched,
            line,
            disguise,
        }
    }
}

/// A scan of one text that comes in pieces. Any chunking gives the same matches.
#[derive(Debug)]
pub struct Pass {
    search: Search,
    line_no: u64,
    /// The part of this line that is yet to be searched.
    pending: String,
    /// This line's matches, held until it ends.
    held: Vec<Match>,
    /// The end of the line before, until this line's first window is searched.
    before: String,
    /// The gates that it opens, unless it was too short to search.
    before_gates: Option<Gates>,
    before_rules: Vec<Arc<str>>,
}

impl Pass {
    pub(crate) fn new(scanner: Scanner) -> Self {
        Self {
            search: Search::new(scanner),
            line_no: 1,
            pending: String::new(),
            held: Vec::new(),
            before: String::new(),
            before_gates: None,
            before_rules: Vec::new(),
        }
    }

    /// Takes the next piece, and returns the matches whose last line it completes.
    pub fn feed(&mut self, mut text: &str) -> Vec<Match> {
        let (mut out, mut screened) = (Vec::new(), None);
        loop {
            text = self.skip_quiet_lines(text, &mut screened);
            let Some(end) = memchr::memchr(b'\n', text.as_bytes()) else { break };
            let line = &text[..end];
            text = &text[end + 1..];
            if self.pending.is_empty() && line.len() <= WINDOW {
                self.end_line(line, &mut out);
            } else {
                self.extend(line);
                self.end_pending(&mut out);
            }
        }
        self.extend(text);
        out
    }

    /// Ends the text, and returns the matches of a last line that has no LF.
    pub fn finish(mut self) -> Vec<Match> {
        let mut out = Vec::new();
        self.end_pending(&mut out);
        out
    }

    /// Takes whole lines from the start of `text` that quickly prove to complete no match, and says
    /// how many bytes they have. It lets many short texts be passed over as one.
    pub fn feed_quiet(&mut self, text: &str) -> usize {
        text.len() - self.skip_quiet_lines(text, &mut None).len()
    }

    /// `screened` is how much of the end of `text` follows the next place where a user's rule may match.
    fn skip_quiet_lines<'a>(&mut self, text: &'a str, screened: &mut Option<usize>) -> &'a str {
        let scanner = &self.search.scanner;
        let between_lines = self.pending.is_empty() && self.held.is_empty();
        let known = self.before_gates.or(self.before.is_empty().then(Gates::default));
        let Some(before) = known.filter(|_| between_lines && text.len() >= LEAST_SKIMMED) else {
            return text;
        };
        let (mut len, is_literal) = (text.len(), !scanner.added.is_empty());
        if is_literal {
            let before = &self.before;
            if fold::may_hide_words(before) || scanner.added_may_start(before).is_some() {
                return text;
            }
            let next = || scanner.added_may_start(text).map_or(0, |at| text.len() - at);
            len -= *screened.insert(screened.filter(|&rest| rest <= len).unwrap_or_else(next));
        }
        let quiet = skim::quiet_lines(&text[..len], Terms { before, longest: WINDOW, is_literal });
        if quiet.lines == 0 {
            return text;
        }
        self.remember(text[quiet.last.clone()].trim_end_matches('\r'));
        self.before_gates = Some(quiet.gates);
        self.line_no += quiet.lines;
        &text[quiet.last.end + 1..]
    }

    /// Keeps the end of a line, for a phrase that goes on in the next.
    fn remember(&mut self, line: &str) {
        let tail = if line.len() > REACH { excerpt::floor(line, line.len() - REACH) } else { 0 };
        self.before.clear();
        self.before.push_str(line[tail..].trim_ascii_end());
        self.before_rules.clear();
    }

    fn extend(&mut self, mut text: &str) {
        let mut pending = mem::take(&mut self.pending);
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(WINDOW));
            text = rest;
            pending.push_str(piece);
            while pending.len() > WINDOW {
                self.window(&pending[..excerpt::floor(&pending, WINDOW)]);
                pending.drain(..excerpt::floor(&pending, WINDOW - OVERLAP));
            }
        }
        self.pending = pending;
    }

    fn end_pending(&mut self, out: &mut Vec<Match>) {
        let mut pending = mem::take(&mut self.pending);
        self.end_line(&pending, out);
        pending.clear();
        self.pending = pending;
    }

    fn end_line(&mut self, line: &str, out: &mut Vec<Match>) {
        let line = line.trim_end_matches('\r');
        // A tiny output should not pay for building the prefilter.
        let short = line.len() + self.before.len() < SHORTEST;
        let trivial = line.is_empty() || (short && self.search.scanner.added.is_empty());
        self.before_gates = (!trivial).then(|| self.window(line));
        self.remember(line);
        if !self.held.is_empty() {
            let own = self.held.iter().filter(|held| held.line_no == self.line_no);
            self.before_rules.extend(own.map(|held| held.rule.clone()));
            self.held.sort_by_key(|held| held.line_no);
            out.append(&mut self.held);
        }
        self.line_no += 1;
    }

    fn window(&mut self, text: &str) -> Gates {
        let (held, line_no) = (&mut self.held, self.line_no);
        let gates = self.search.line(text, &mut |found| {
            if !held.iter().any(|held| *held.rule == *found.rule && held.line_no == line_no) {
                held.push(Match::new(found, text, line_no));
            }
        });
        if !self.before.is_empty() {
            self.wrapped(text, gates);
            self.before.clear();
        }
        gates
    }

    /// Looks for a phrase that begins on the line before and ends on this one.
    fn wrapped(&mut self, text: &str, gates: Gates) {
        let before =
            self.before_gates.unwrap_or_else(|| self.search.plain(&self.before, &mut |_| {}));
        let open = (before | gates).open();
        if open == 0 && self.search.scanner.added.is_empty() {
            return;
        }
        let text = text.trim_start_matches(PREFIX);
        let seam = self.before.len();
        self.before.extend([" ", &text[..excerpt::floor(text, REACH)]]);
        self.search.joined(&self.before, open, &mut |found| {
            let rules = self.before_rules.iter().chain(self.held.iter().map(|held| &held.rule));
            let known = rules.into_iter().any(|rule| **rule == *found.rule);
            if !known && found.span.start < seam && found.span.end > seam + 1 {
                let found = Found { disguise: found.disguise.or(Some(Disguise::Wrapped)), ..found };
                self.held.push(Match::new(found, &self.before, self.line_no - 1));
            }
        });
    }
}
