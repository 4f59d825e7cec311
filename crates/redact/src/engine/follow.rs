//! Rules that go on past the line in which they began.

use crate::engine::search::{Evidence, Search};
use crate::matchers::key_body::{Continued, Dump};
use crate::matchers::known::Wrapped;
use crate::matchers::manifest::Manifest;
use crate::matchers::private_key::OpenKey;
use crate::matchers::records::Awaited;
use crate::matchers::tables::Column;
use crate::rules;
use crate::text::Line;

/// A table is followed in this many of its columns.
const COLUMNS: usize = 3;

/// What the last line of a piece left open.
pub(super) type Carry = Vec<Follower>;

#[derive(Clone, Copy)]
pub(super) enum Follower {
    Key(OpenKey),
    Token(Continued),
    Putty(Continued),
    Dump(Dump),
    Known(Wrapped),
    Value(Awaited),
    Manifest(Manifest),
    /// With its count among the followed columns of its table.
    Column(Column, usize),
}

impl Follower {
    pub(super) const SORTS: usize = 8 + COLUMNS;

    /// One follower of each sort is open at a time, which bounds both the carry and the work.
    fn sort(&self) -> usize {
        match self {
            Self::Key(_) => 0,
            Self::Token(_) => 1,
            Self::Putty(_) => 2,
            Self::Known(_) => 3,
            Self::Value(Awaited::Item(..)) => 4,
            Self::Value(Awaited::Field(..)) => 5,
            Self::Manifest(_) => 6,
            Self::Dump(_) => 7,
            Self::Column(_, count) => 8 + count,
        }
    }
}

impl Search<'_> {
    /// Reads the lines after `line` for as long as `follower` wants them.
    pub(super) fn follow(&mut self, follower: Option<Follower>, line: Line) {
        if let Some(follower) = follower.filter(|it| self.followed_to[it.sort()] <= line.start) {
            self.follow_from(follower, line.next);
        }
    }

    pub(super) fn follow_column(&mut self, column: Option<Column>, line: Line) {
        let Some(column) = column else { return };
        let mut followers = (0..COLUMNS).map(|count| Follower::Column(column, count));
        self.follow(followers.find(|it| self.followed_to[it.sort()] <= line.start), line);
    }

    pub(super) fn follow_from(&mut self, mut follower: Follower, mut next: Option<usize>) {
        while let Some(at) = next {
            self.followed_to[follower.sort()] = at;
            if at == self.text().len() {
                return self.carry.push(follower);
            }
            let line = Line::around(self.text(), at, self.piece.last);
            next = line.next;
            if !self.read_next(&mut follower, line) {
                return;
            }
        }
        // The last line of the piece did not close it.
        self.followed_to[follower.sort()] = usize::MAX;
    }

    /// Reports what `follower` finds in `line`, and says whether it stays open.
    fn read_next(&mut self, follower: &mut Follower, line: Line) -> bool {
        let of = |kind, (range, is_open): (Option<_>, bool)| (range.map(|it| (it, kind)), is_open);
        let ((found, is_open), evidence) = match follower {
            Follower::Key(key) => (of(rules::PRIVATE_KEY, key.next(line)), Evidence::Form),
            Follower::Dump(dump) => (of(rules::PRIVATE_KEY, dump.next(line)), Evidence::Form),
            Follower::Token(body) | Follower::Putty(body) => (body.next(line), Evidence::Form),
            Follower::Value(value) => (value.next(line), Evidence::Label),
            Follower::Column(column, _) => (column.next(line), Evidence::Label),
            Follower::Manifest(manifest) => {
                (of(rules::KUBERNETES_SECRET, manifest.next(line)), Evidence::Likeness)
            }
            Follower::Known(wrapped) => {
                let Some(found) = self.settings.known.resume(line, *wrapped) else { return false };
                let value = found.fingerprint;
                self.report_value(line, found.range, rules::KNOWN_VALUE, Evidence::Known, value);
                return found.wrapped.map(|more| *wrapped = more).is_some();
            }
        };
        if let Some((range, kind)) = found {
            self.report(line, range, kind, evidence);
        }
        is_open
    }
}
