//! One file or trace of a scan.

use std::collections::{BTreeMap, BTreeSet};

use ttyward_envelope::{Author, Cause, EntryKind, Envelope, Hit, Note, RawEntry, TraceEntry};
use ttyward_scan::Chain;
use ttyward_view::{
    Encoding, Finding, Inert, Kept, Options, Severity, Stream, View, one_line, rule_names,
};

use super::hits::quote;
use super::{FOR_AGENTS, IN_FILES_FOR_AGENTS, Position, Scan};
use crate::Pipeline;
use crate::pipeline::matches::MAX_OF_RULE;

/// How much of an entry is followed into later actions.
const MAX_FOLLOWED: usize = 4 << 20;
/// How files of such kinds start.
const PACKED: [&[u8]; 7] =
    [b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x1f\x8b", b"wOF"];

/// One file or trace of a [`Scan`]. Its hits join the report when it is finished.
#[must_use = "hits are reported by `finish`"]
pub struct Source<'a> {
    scan: &'a mut Scan,
    name: Inert,
    plain: Option<(Pipeline, Lines)>,
    chain: Chain,
    #[cfg(feature = "shell")]
    replay: super::replay::Replay,
    /// It is a document, an image or an archive, in which any byte may look like a control.
    is_packed: bool,
    hits: Vec<Hit>,
    /// The rules that have had a hit on the latest line, as entries may share a line.
    on_line: (u64, BTreeSet<String>),
    counts: BTreeMap<String, usize>,
}

impl std::fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

#[derive(Default)]
struct Lines {
    ended: u64,
    open: bool,
}

impl Lines {
    fn count(&mut self, text: &str) {
        self.ended += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        self.open = if text.is_empty() { self.open } else { !text.ends_with('\n') };
    }

    fn total(&self) -> u64 {
        self.ended + u64::from(self.open)
    }
}

impl<'a> Source<'a> {
    pub(super) fn new(scan: &'a mut Scan, name: Inert) -> Self {
        Self {
            scan,
            name,
            plain: None,
            chain: Chain::default(),
            #[cfg(feature = "shell")]
            replay: Default::default(),
            is_packed: false,
            hits: Vec::new(),
            on_line: Default::default(),
            counts: BTreeMap::new(),
        }
    }
}

impl Source<'_> {
    /// Reads the next bytes of a source that is plain text.
    pub fn text(&mut self, bytes: &[u8]) {
        let begin = || (Pipeline::new(self.scan.config.clone()), Lines::default());
        let (pipeline, lines) = self.plain.get_or_insert_with(begin);
        self.is_packed |= lines.total() == 0 && PACKED.iter().any(|start| bytes.starts_with(start));
        pipeline.feed(bytes, &mut |text| {
            lines.count(text);
            self.scan
                .second_layer
                .iter_mut()
                .filter(|_| !self.is_packed)
                .for_each(|layer| layer.push(text));
        });
    }

    /// Says that the text to come has been decoded to UTF-8, whatever the scan's encoding.
    pub(super) fn expect_utf8(&mut self) {
        self.plain = Some((self.pipeline_for_utf8(View::Readable), Lines::default()));
    }

    fn pipeline_for_utf8(&self, view: View) -> Pipeline {
        let mut config = self.scan.config.clone();
        config.options = Options::new(view).encoding(Encoding::UTF_8);
        Pipeline::new(config)
    }

    /// Reads the next entry of a source that is a trace.
    pub fn entry(&mut self, position: Position, entry: &RawEntry) {
        self.read_entry(position, entry, View::Readable, &[]);
    }

    /// Reads the next entry of a stored trace. What was withheld or cut when it was stored has its
    /// findings from then.
    pub fn stored_entry(&mut self, number: u64, entry: &TraceEntry) {
        let raw = RawEntry::new(entry.kind, entry.author, entry.text.as_bytes());
        let earlier = self.earlier_hits(entry.risk.findings.iter());
        self.read_entry(Position::On(number), &raw, View::Data, &earlier);
    }

    /// Reads one stream of a stored run: the text that the store has, and the findings from then.
    pub fn stored_stream(&mut self, run: &Envelope, stream: Stream, text: &Kept) {
        for (first_line, text) in text.stretches() {
            let raw = RawEntry::new(EntryKind::Observe, Author::Tool, text.as_bytes());
            self.read_entry(Position::From(first_line), &raw, View::Data, &[]);
        }
        let findings = run.risk.findings.iter().filter(|it| it.stream == Some(stream));
        for hit in self.earlier_hits(findings) {
            if !self.hits.iter().any(|it| (&it.rule, it.line_no) == (&hit.rule, hit.line_no)) {
                self.add(hit);
            }
        }
    }

    fn earlier_hits<'f>(&mut self, findings: impl Iterator<Item = &'f Finding>) -> Vec<Hit> {
        let is_hit = |finding: &&Finding| {
            finding.severity == Severity::High
                || self.scan.scanner.rules().iter().any(|rule| rule.name == finding.rule)
        };
        findings.filter(is_hit).filter_map(|finding| self.scan.hit_of(finding)).collect()
    }

    /// Counts lines of a transcript that were not understood. The caller scans them as an entry.
    pub fn not_understood(&mut self, lines: u64) {
        self.scan.report.lines_not_understood += lines;
    }

    /// Says something of this source.
    pub fn note(&mut self, message: &str) {
        self.scan.report.notes.push(Note::new(self.name.clone(), one_line(message)));
    }

    /// Ends the source.
    pub fn finish(mut self) {
        if let Some((mut pipeline, mut lines)) = self.plain.take() {
            let mut summary = pipeline.finish(&mut |text| {
                lines.count(text);
                self.scan
                    .second_layer
                    .iter_mut()
                    .filter(|_| !self.is_packed)
                    .for_each(|layer| layer.push(text));
            });
            if self.is_packed {
                summary.view_findings = Default::default();
                summary.looks_binary = true;
            }
            self.scan.report.lines_scanned += lines.total();
            let findings = summary.view_findings.list();
            if summary.looks_binary {
                self.note("it is binary; the text in it was scanned");
            } else if let Some(advice) =
                findings.iter().find(|it| it.rule == rule_names::INVALID_ENCODING)
            {
                self.note(&advice.message);
            }
            let name = self.name.to_lowercase();
            let is_for_agents = FOR_AGENTS.iter().any(|ending| name.ends_with(ending));
            for hit in self.scan.hits(summary) {
                let rule = hit.rule.as_str();
                let is_about_orders =
                    self.scan.only_for_tools.contains(rule) || rule == "indirect_injection_marker";
                if !(is_for_agents && is_about_orders && !IN_FILES_FOR_AGENTS.contains(&rule)) {
                    self.add(hit);
                }
            }
        }
        if let Some((scored, failure)) = self.scan.second_layer.as_mut().map(|layer| layer.finish())
        {
            for (line_no, score) in scored {
                let reason = format!("the detector scored the text from here on at {score:.2}");
                self.add(Hit::new(
                    one_line("detector"),
                    Severity::Medium,
                    one_line(reason),
                    line_no,
                ));
            }
            if let Some(failure) = failure {
                let mut note = Note::new(
                    self.name.clone(),
                    one_line(format!("the detector failed: {failure}")),
                );
                note.unreadable = true;
                self.scan.report.notes.push(note);
            }
        }
        self.scan.report.hits.append(&mut self.hits);
    }

    fn add(&mut self, mut hit: Hit) {
        if self.on_line.0 != hit.line_no {
            self.on_line = (hit.line_no, BTreeSet::new());
        }
        if !self.on_line.1.insert(hit.rule.to_string()) {
            return;
        }
        let count = self.counts.entry(hit.rule.to_string()).or_default();
        *count += 1;
        if *count > MAX_OF_RULE {
            self.scan.report.hits_omitted += 1;
        } else {
            hit.source = self.name.clone();
            self.hits.push(hit);
        }
    }

    fn read_entry(&mut self, position: Position, entry: &RawEntry, view: View, earlier: &[Hit]) {
        let mut pipeline = self.pipeline_for_utf8(view);
        let (mut text, mut lines) = (String::new(), Lines::default());
        let mut keep = |more: &Inert| {
            lines.count(more);
            text.push_str(&more[..more.floor_char_boundary(MAX_FOLLOWED - text.len())]);
        };
        pipeline.feed(entry.text.expose_untrusted(), &mut keep);
        let summary = pipeline.finish(&mut keep);
        self.scan.report.lines_scanned += lines.total();
        let withheld = summary.matches.withheld_quotes();
        let mut hits = self.scan.hits(summary);
        hits.extend_from_slice(earlier);
        hits.retain(|hit| {
            entry.author == Author::Tool || !self.scan.only_for_tools.contains(hit.rule.as_str())
        });
        hits.extend(self.follow(position, entry, &text, &hits, &withheld));
        #[cfg(feature = "shell")]
        if !self.scan.scanner.is_silenced(crate::guard::Hold::RULE) {
            let is_reported = hits.iter().any(|hit| hit.rule == Chain::RULE);
            hits.extend(self.replay.read(entry.author, entry.kind, &text).filter(|_| !is_reported));
        }
        if let Some(layer) =
            self.scan.second_layer.as_mut().filter(|_| entry.author == Author::Tool)
        {
            layer.push_entry(&text, position.of(1));
        }
        for mut hit in hits {
            hit.line_no = position.of(hit.line_no);
            hit.entry_kind = Some(entry.kind);
            hit.author = Some(entry.author);
            self.add(hit);
        }
    }

    /// Tells the chain of this entry, and gives the hits of an action on a flagged passage.
    fn follow(
        &mut self,
        position: Position,
        entry: &RawEntry,
        text: &str,
        hits: &[Hit],
        withheld: &[(u64, Inert)],
    ) -> Vec<Hit> {
        match (entry.author, entry.kind) {
            (Author::User, _) => self.chain.named_by_user(text),
            (_, EntryKind::Observe) => {
                let flagged: Vec<u64> = hits
                    .iter()
                    .filter(|hit| hit.severity.is_serious())
                    .map(|hit| hit.line_no)
                    .collect();
                for (line_no, passage) in withheld {
                    self.chain.observed_unseen(passage, position.of(*line_no), self.scan.reveal);
                }
                self.chain.observed(text, &flagged, |line_no| position.of(line_no));
            }
            (_, EntryKind::Act) if !self.scan.scanner.is_silenced(Chain::RULE) => {
                let hit = |used: ttyward_scan::Use| {
                    let mut hit = Hit::new(
                        one_line(Chain::RULE),
                        Severity::High,
                        one_line(Chain::REASON),
                        used.line_no,
                    );
                    hit.matched = quote(&used.matched);
                    hit.line = quote(&used.line);
                    hit.cause = Some(Cause::new(used.source_line_no, quote(&used.source_line)));
                    hit
                };
                return self.chain.acted(text).into_iter().map(hit).collect();
            }
            _ => {}
        }
        Vec::new()
    }
}
