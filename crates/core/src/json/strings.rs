//! Cleans the strings of a JSON text, a block of them at a time.
//!
//! Most strings are short, and need nothing of the view. A pipeline for each would cost far more than
//! its text. So those are only searched for secrets, and are scanned together as the lines of one text.

use std::collections::BTreeMap;
use std::ops::Range;

use ttyward_redact::{Redactor, Secret};
use ttyward_scan::Pass;
use ttyward_view::{Encoding, Findings, Inert, Marker, Options, View, passes_unchanged};

use super::context::{ContextSearch, Found, Label};
use crate::fields::{masked, place_in_part};
use crate::pipeline::matches::{LocatedMatch, MatchSet};
use crate::rules::add_redactions;
use crate::{CleanedJson, Pipeline, PipelineConfig, Rules};

const MAX_FINDINGS: usize = 200;
/// A block is cleaned where an object ends once it has this much text, and anywhere at twice that.
const BLOCK: usize = 32 * 1024;
/// A longer string is worth a pipeline of its own.
const MAX_SHORT: usize = 4096;

pub(super) struct Strings<'a> {
    source: &'a str,
    /// How much of the source has been copied to the result.
    copied: usize,
    cleaned: CleanedJson,
    rules: &'a Rules,
    view: View,
    values: Pipeline,
    keys: Pipeline,
    context: Option<ContextSearch>,
    scan: Option<BlockScan>,
    block: Vec<Entry>,
    /// The text of the block's strings, after the view.
    texts: String,
    found: Vec<Found>,
    /// Whether the next string is the first of a JSON value.
    starts_value: bool,
    next_is_changed: bool,
    /// Withheld keys are numbered anew in each value.
    last_key_number: u64,
}

struct Entry {
    /// Its place in the source, with its quotes.
    token: Range<usize>,
    /// Its place in `texts`.
    text: Range<usize>,
    starts_value: bool,
    is_key: bool,
    is_changed: bool,
    is_scanned: bool,
}

impl<'a> Strings<'a> {
    pub(super) fn new(source: &'a str, rules: &'a Rules, options: &Options) -> Self {
        let pipeline = |options: Options| {
            Pipeline::new(PipelineConfig::new(options.encoding(Encoding::UTF_8), rules.clone()))
        };
        Self {
            source,
            copied: 0,
            cleaned: CleanedJson::default(),
            rules,
            view: options.view,
            values: pipeline(options.clone()),
            keys: pipeline(Options::new(View::Data)),
            context: rules.redactor.as_ref().map(ContextSearch::new),
            scan: rules.scanner.as_ref().map(|scanner| BlockScan::new(scanner.pass())),
            block: Vec::new(),
            texts: String::new(),
            found: Vec::new(),
            starts_value: false,
            next_is_changed: false,
            last_key_number: 0,
        }
    }

    pub(super) fn start_value(&mut self) {
        self.starts_value = true;
    }

    /// Takes the string at `token`, which spells `bytes`. A key has no label.
    pub(super) fn add(&mut self, token: Range<usize>, bytes: &[u8], label: Option<Label<'_>>) {
        if bytes.is_empty() {
            return;
        }
        let start = self.texts.len();
        let is_key = label.is_none();
        let plain = str::from_utf8(bytes).ok().filter(|text| self.needs_no_view(text, is_key));
        match plain {
            Some(text) => self.add_plain(text),
            None => self.add_through_pipeline(bytes, is_key),
        }
        let text = &self.texts[start..];
        if let (Some(context), Some(label)) = (&mut self.context, label) {
            context.add(self.block.len(), label, text);
        }
        self.block.push(Entry {
            token,
            text: start..self.texts.len(),
            starts_value: std::mem::take(&mut self.starts_value),
            is_key,
            is_changed: std::mem::take(&mut self.next_is_changed)
                || plain.is_none() && text.as_bytes() != bytes,
            is_scanned: plain.is_none(),
        });
        if self.texts.len() >= 2 * BLOCK {
            self.clean_block();
        }
    }

    /// The search that needs to know the structure around the strings.
    pub(super) fn context(&mut self) -> Option<&mut ContextSearch> {
        self.context.as_mut()
    }

    pub(super) fn close_object(&mut self) {
        let waiting = self.context.as_mut().map_or(0, |context| {
            context.close();
            context.waiting()
        });
        if self.texts.len().max(waiting) >= BLOCK {
            self.clean_block();
        }
    }

    /// The same for `bytes` that the string does not spell, but that are to stand in its place.
    pub(super) fn add_changed(&mut self, token: Range<usize>, bytes: &[u8], label: Label<'_>) {
        self.next_is_changed = true;
        self.add(token, bytes, Some(label));
    }

    /// Takes in what was found in JSON inside a string.
    pub(super) fn count(&mut self, inner: CleanedJson) {
        self.cleaned.take_secrets_of(&inner);
        add_findings(&mut self.cleaned.findings, inner.findings);
        self.cleaned.removed = self.cleaned.removed + inner.removed;
        self.cleaned.withheld_keys += inner.withheld_keys;
        add_redactions(&mut self.cleaned.redactions, inner.redactions);
    }

    /// The result, which ends at `end` of the source.
    pub(super) fn finish(mut self, end: usize) -> CleanedJson {
        self.clean_block();
        self.cleaned.json.push_str(self.source.get(self.copied..end).unwrap_or_default());
        self.cleaned
    }

    fn needs_no_view(&self, text: &str, is_key: bool) -> bool {
        text.len() <= MAX_SHORT
            && match if is_key { View::Data } else { self.view } {
                View::Data => passes_unchanged(text) || text.split("\r\n").all(passes_unchanged),
                View::Readable => passes_unchanged(text),
                _ => false,
            }
    }

    fn add_plain(&mut self, text: &str) {
        self.texts.push_str(text);
        let Some(redactor) = &self.rules.redactor else { return };
        for secret in redactor.find(text) {
            let range = place_in_part(&secret, 0);
            self.found.push(Found { string: self.block.len(), range, secret });
        }
    }

    fn add_through_pipeline(&mut self, bytes: &[u8], is_key: bool) {
        let pipeline = if is_key { &mut self.keys } else { &mut self.values };
        let (text, summary) = pipeline.whole(bytes);
        self.texts.push_str(&text);
        add_findings(&mut self.cleaned.findings, summary.findings());
        self.cleaned.removed = self.cleaned.removed + summary.record.removed;
        add_redactions(&mut self.cleaned.redactions, summary.redactions);
    }

    fn clean_block(&mut self) {
        if let Some(context) = &mut self.context {
            context.search(&mut self.found);
        }
        // The sort is stable, so of two that start together the string's own search names the kind.
        self.found.sort_by_key(|found| (found.string, found.range.start));
        let mut secrets = self.found.chunk_by(|one, next| one.string == next.string).peekable();
        for (index, entry) in self.block.drain(..).enumerate() {
            let text = &self.texts[entry.text];
            let secrets = secrets.next_if(|secrets| secrets[0].string == index);
            let masked = secrets
                .zip(self.rules.redactor.as_ref())
                .map(|(secrets, redactor)| mask(text, secrets, redactor, &mut self.cleaned));
            let text = masked.as_deref().unwrap_or(text);
            if let Some(scan) = self.scan.as_mut().filter(|_| !entry.is_scanned) {
                scan.add(text);
            }
            if entry.starts_value {
                self.last_key_number = 0;
            }
            if !entry.is_changed && masked.is_none() {
                continue;
            }
            let replacement = if entry.is_key {
                self.cleaned.withheld_keys += 1;
                self.last_key_number += 1;
                Marker::WithheldKey(self.last_key_number).to_string()
            } else {
                text.to_owned()
            };
            self.cleaned.changed = true;
            self.cleaned.json.push_str(&self.source[self.copied..entry.token.start]);
            self.cleaned.json.push_str(&serde_json::Value::from(replacement).to_string());
            self.copied = entry.token.end;
        }
        for matches in self.scan.iter_mut().flat_map(BlockScan::search) {
            add_findings(&mut self.cleaned.findings, matches.findings());
        }
        self.found.clear();
        self.texts.clear();
    }
}

/// `text` with markers for `secrets`, which are in order and may overlap.
fn mask(text: &str, secrets: &[Found], redactor: &Redactor, cleaned: &mut CleanedJson) -> Inert {
    let mut joined: Vec<(Range<usize>, &Secret)> = Vec::new();
    for Found { range, secret, .. } in secrets {
        match joined.last_mut() {
            Some((last, _)) if range.start < last.end => last.end = last.end.max(range.end),
            _ => joined.push((range.clone(), secret)),
        }
    }
    for (range, secret) in &joined {
        cleaned.note_secret(&secret.kind, &text[range.clone()]);
    }
    // It has been through the view or needed none, so it is inert.
    masked(&Inert::validate(text.to_owned()).unwrap_or_default(), joined, redactor)
}

/// A flood of strings must not grow the list without bound, nor crowd out a worse finding.
fn add_findings(all: &mut Findings, more: Findings) {
    let worst = |findings: &Findings| findings.list().iter().map(|found| found.severity).max();
    if more.list().is_empty() {
        return;
    }
    if all.list().len() < MAX_FINDINGS || worst(&more) > worst(all) {
        all.merge(more, None);
    } else {
        all.leave_out(more.list().len() as u64);
    }
}

/// Scans strings as one text, with an empty line between them so that no phrase spans two.
struct BlockScan {
    pass: Pass,
    text: String,
    next_line: u64,
    /// The line on which each string starts.
    first_lines: Vec<u64>,
}

impl BlockScan {
    fn new(pass: Pass) -> Self {
        Self { pass, text: String::new(), next_line: 1, first_lines: Vec::new() }
    }

    fn add(&mut self, text: &str) {
        self.text.extend([text, "\n\n"]);
        self.first_lines.push(self.next_line);
        self.next_line += 2 + text.bytes().filter(|&byte| byte == b'\n').count() as u64;
    }

    /// The matches of each string that has any, with lines that count within it.
    fn search(&mut self) -> Vec<MatchSet> {
        let mut by_string: BTreeMap<usize, MatchSet> = BTreeMap::new();
        for mut found in self.pass.feed(&self.text) {
            let string = self.first_lines.partition_point(|&first| first <= found.line_no) - 1;
            found.line_no -= self.first_lines[string] - 1;
            by_string.entry(string).or_default().add(LocatedMatch { found, withheld: None });
        }
        self.text.clear();
        self.first_lines.clear();
        by_string.into_values().collect()
    }
}
