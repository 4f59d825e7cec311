//! Values that are known to be secret, and their encodings.

use std::ops::Range;

use crate::engine::prefilter::{self, KNOWN, Table};
use crate::matchers::encodings::{base64_core, json_forms, url_forms};
use crate::text::{Line, base64, base64url, blank, first_bytes, run_len};

const SHORTEST: usize = 4;
/// A line of a value, or a part cut off by a wrap or the stream's end, counts from this length.
const PART: usize = 8;
/// So long a match counts whatever follows, which bounds the cost of a near miss.
const CERTAIN: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Known {
    needles: Vec<Needle>,
    /// Sorted.
    anchors: Vec<Anchor>,
    /// The built-in table with the anchors added.
    table: Option<Box<Table>>,
}

#[derive(Clone)]
struct Needle {
    bytes: Box<[u8]>,
    edges: Option<Edges>,
}

/// Whether the base64 digit on each side holds some bits of the value.
#[derive(Clone, Copy)]
struct Edges {
    before: bool,
    after: bool,
}

/// Three bytes of a needle that the prefilter stops at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Anchor {
    slot: usize,
    needle: usize,
    offset: usize,
}

/// Base64 that reached the end of a line and may go on in the next.
#[derive(Clone, Copy)]
pub(crate) struct Wrapped {
    needle: usize,
    offset: usize,
}

pub(crate) type Match = (Range<usize>, Option<Wrapped>);

fn common(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn any_base64(byte: u8) -> bool {
    base64(byte) || base64url(byte)
}

impl Known {
    pub(crate) fn add(&mut self, value: &str) {
        if value.chars().count() < SHORTEST {
            return;
        }
        let trimmed = Some(value.trim()).filter(|v| v.chars().count() >= SHORTEST).unwrap_or(value);
        let lines = || trimmed.lines().map(str::trim);
        let least = if lines().any(|line| line.len() >= PART) { PART } else { SHORTEST };
        // The armour of a key is the same for every key, and for none of them secret.
        let mut forms: Vec<String> = if trimmed.contains('\n') {
            let own = |line: &&str| line.len() >= least && !line.starts_with("-----");
            lines().filter(own).map(String::from).collect()
        } else {
            vec![trimmed.into()]
        };
        if !trimmed.bytes().all(base64url) {
            forms.extend(url_forms(trimmed));
            forms.extend(json_forms(trimmed));
        }
        forms.sort_unstable();
        forms.dedup();
        for form in forms {
            self.push(form, None);
        }
        for shift in 0..3 {
            let core = base64_core(trimmed.as_bytes(), shift);
            let after = !(shift + trimmed.len()).is_multiple_of(3);
            let edges = Some(Edges { before: shift > 0, after });
            if core.contains(['+', '/']) {
                self.push(core.replace('+', "-").replace('/', "_"), edges);
            }
            self.push(core, edges);
        }
        self.anchors.sort();
    }

    fn push(&mut self, form: String, edges: Option<Edges>) {
        let table = self.table.get_or_insert_with(|| Box::new(prefilter::BUILT_IN));
        // The second anchor finds base64 whose first line held too little to be noticed.
        let second = (edges.is_some() && form.len() >= 2 * PART).then_some(PART - 1);
        for offset in [0].into_iter().chain(second) {
            let slot = prefilter::slot(&form.as_bytes()[offset..]);
            table[slot] |= KNOWN;
            self.anchors.push(Anchor { slot, needle: self.needles.len(), offset });
        }
        self.needles.push(Needle { bytes: form.into_bytes().into(), edges });
    }

    pub(crate) fn table(&self) -> &Table {
        self.table.as_deref().unwrap_or(&prefilter::BUILT_IN)
    }

    /// The longest match with an anchor at `at` that goes on past `covered`.
    pub(crate) fn find(&self, line: Line, at: usize, covered: usize) -> Option<Match> {
        let slot = prefilter::slot(line.rest(at));
        let anchors = &self.anchors[self.anchors.partition_point(|anchor| anchor.slot < slot)..];
        let anchors = anchors.iter().take_while(|anchor| anchor.slot == slot);
        // Inside a match, only a short needle is worth comparing at every byte.
        let worthwhile = |anchor: &&Anchor| {
            let len = self.needles[anchor.needle].bytes.len() - anchor.offset;
            at >= covered || (at + len > covered && len <= CERTAIN)
        };
        let matches = anchors.filter(worthwhile).filter_map(|anchor| self.check(line, at, anchor));
        matches.max_by_key(|(range, _)| range.end)
    }

    fn check(&self, line: Line, at: usize, anchor: &Anchor) -> Option<Match> {
        let needle = &self.needles[anchor.needle];
        let (skipped, wanted) = needle.bytes.split_at(anchor.offset);
        let len = common(line.rest(at), wanted);
        let may_be_cut = at + len == line.bytes.len() && (line.cut_short || needle.edges.is_some());
        if len < wanted.len().min(if may_be_cut { PART } else { CERTAIN }) {
            return None;
        }
        let mut start = at;
        if anchor.offset > 0 {
            let before = line.bytes[..at].iter().rev().zip(skipped.iter().rev());
            start -= before.take_while(|(a, b)| a == b).count();
            if line.bytes[..start].last().is_some_and(|&byte| !blank(byte)) {
                return None;
            }
        } else if needle.edges.is_some_and(|edges| edges.before) {
            start -= usize::from(line.bytes[..at].last().copied().is_some_and(any_base64));
        }
        let reached = Wrapped { needle: anchor.needle, offset: anchor.offset + len };
        Some(self.close(line, start..at + len, reached))
    }

    /// Goes on with wrapped base64 at the start of `line`.
    pub(crate) fn resume(&self, line: Line, wrapped: Wrapped) -> Option<Match> {
        let wanted = &self.needles[wrapped.needle].bytes[wrapped.offset..];
        let start = run_len(line.bytes, blank);
        let len = common(line.rest(start), wanted);
        if line.rest(start).is_empty() || len < wanted.len().min(line.rest(start).len()) {
            return None;
        }
        let reached = Wrapped { offset: wrapped.offset + len, ..wrapped };
        Some(self.close(line, start..start + len, reached))
    }

    /// Adds the last digit and the padding, or notes that the next line has more.
    fn close(&self, line: Line, mut range: Range<usize>, reached: Wrapped) -> Match {
        let needle = &self.needles[reached.needle];
        let Some(edges) = needle.edges else { return (range, None) };
        let whole = reached.offset == needle.bytes.len();
        let rest = line.rest(range.end);
        if whole && edges.after && rest.first().copied().is_some_and(any_base64) {
            range.end += 1 + run_len(first_bytes(&rest[1..], 2), |byte| byte == b'=');
        }
        (range, (rest.is_empty() && (!whole || edges.after)).then_some(reached))
    }
}
