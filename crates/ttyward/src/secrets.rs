//! Finds secrets in what a view shows and withholds, and says which raw bytes they came from.

use std::collections::BTreeMap;
use std::ops::Range;

use ttyward_redact::{Redactor, Scanner, Secret};
use ttyward_view::{Encoding, Inert, Masks, Options, Output, SourceMap, Span, View, one_line};

use crate::Clean;

/// A scanner that knows how much it has read.
struct Search {
    /// `None` once the stream has ended.
    scanner: Option<Scanner>,
    read: u64,
}

impl Search {
    fn new(redactor: &Redactor) -> Self {
        Self { scanner: Some(redactor.scanner()), read: 0 }
    }

    fn feed(&mut self, text: &str, last: bool) -> Vec<Secret> {
        self.read += text.len() as u64;
        let mut secrets =
            self.scanner.as_mut().map(|scanner| scanner.feed(text)).unwrap_or_default();
        secrets.extend(self.scanner.take_if(|_| last).into_iter().flat_map(Scanner::finish));
        secrets
    }

    fn settled(&self) -> u64 {
        self.scanner.as_ref().map_or(self.read, Scanner::settled)
    }
}

fn local(secret: &Secret, start: u64) -> Range<usize> {
    secret.range.start.saturating_sub(start) as usize
        ..secret.range.end.saturating_sub(start) as usize
}

/// Masks the raw bytes behind `secrets`, which are in a text whose `map` begins at `start`.
fn mask(secrets: &[Secret], map: &SourceMap, start: u64, masks: &mut Masks) {
    for secret in secrets {
        map.sources(local(secret, start)).for_each(|span| masks.add(span, secret.kind.clone()));
    }
}

/// Searches one view of a stream.
pub(crate) struct Finder {
    redactor: Redactor,
    shown: Search,
    /// Only for views that may show what the readable one withholds.
    withheld: Option<Search>,
    /// Text that a secret may still turn out to cover.
    held: Output,
    released: Output,
}

impl Finder {
    pub(crate) fn new(redactor: &Redactor, search_withheld: bool) -> Self {
        let withheld = search_withheld.then(|| Search::new(redactor));
        Self {
            redactor: redactor.clone(),
            shown: Search::new(redactor),
            withheld,
            held: Output::default(),
            released: Output::default(),
        }
    }

    /// Adds the secrets in `output` to `masks`, and gives the text in which all are now known.
    pub(crate) fn read<'a>(
        &'a mut self,
        output: &'a Output,
        last: bool,
        masks: &mut Masks,
    ) -> &'a Output {
        for line in &output.unveiled {
            mask(
                &self.redactor.find(&format!("{}\n", line.text.expose_untrusted())),
                &line.map,
                0,
                masks,
            );
        }
        if let Some(search) = &mut self.withheld {
            for item in &output.withheld {
                let start = search.read;
                mask(
                    &search.feed(&format!("{}\n", item.text.expose_untrusted()), false),
                    &item.map,
                    start,
                    masks,
                );
            }
        }
        let start = self.shown.read - self.held.text.len() as u64;
        let secrets = self.shown.feed(&output.text, last);
        let settled = (self.shown.settled() - start) as usize;
        if self.held.text.is_empty() && settled == output.text.len() {
            mask(&secrets, &output.map, start, masks);
            return output;
        }
        self.held.append_text(output, 0..output.text.len());
        mask(&secrets, &self.held.map, start, masks);
        self.released = Output::default();
        let end = self.released.append_text(&self.held, 0..settled);
        if end > 0 {
            let all = std::mem::take(&mut self.held);
            self.held.append_text(&all, end..all.text.len());
        }
        &self.released
    }

    /// The first raw byte behind the text that is held.
    pub(crate) fn earliest_source(&self) -> Option<u64> {
        self.held.map.sources(0..self.held.text.len()).map(|span| span.start).min()
    }
}

/// Searches raw bytes as they stand, for views that show even what the readable one keeps nowhere:
/// the far end of a long string, or the inside of a sequence.
pub(crate) struct RawFinder(Search);

impl RawFinder {
    pub(crate) fn new(redactor: &Redactor) -> Self {
        Self(Search::new(redactor))
    }

    /// Adds the secrets in `bytes` to `masks`, and says up to which offset all are known.
    pub(crate) fn read(&mut self, bytes: &[u8], last: bool, masks: &mut Masks) -> u64 {
        let text: String = bytes
            .iter()
            .map(|&byte| if matches!(byte, b' '..=b'~' | b'\t') { char::from(byte) } else { '\n' })
            .collect();
        for secret in self.0.feed(&text, last) {
            masks.add(Span { start: secret.range.start, end: secret.range.end }, secret.kind);
        }
        self.0.settled()
    }
}

/// The line view of each word, with its secrets masked and counted. The words are also searched as
/// one line, since a flag may name the word after it.
pub(crate) fn masked_words<'a>(
    words: impl Iterator<Item = &'a [u8]>,
    redactor: Option<&Redactor>,
    counts: &mut BTreeMap<String, u64>,
) -> Vec<Inert> {
    let Some(redactor) = redactor else { return words.map(one_line).collect() };
    let line_view = Clean::new(Options::new(View::Line).encoding(Encoding::UTF_8))
        .redact(redactor.clone())
        .digest(false);
    let mut alone = |word: &[u8]| {
        let record = line_view.bytes(word);
        record
            .redactions
            .into_iter()
            .for_each(|(kind, count)| *counts.entry(kind).or_default() += count);
        record.stream.text
    };
    let is_plain = |word: &[u8]| word.iter().all(|byte| matches!(byte, b' '..=b'~'));
    let mut words: Vec<Inert> =
        words.map(|word| if is_plain(word) { one_line(word) } else { alone(word) }).collect();
    let secrets =
        redactor.find(&(words.iter().map(Inert::as_str).collect::<Vec<_>>().join(" ") + "\n"));
    secrets.iter().for_each(|secret| *counts.entry(secret.kind.to_string()).or_default() += 1);
    let (mut start, mut after_flag) = (0, false);
    for word in &mut words {
        let end = start + word.len() as u64;
        let from = secrets.partition_point(|secret| secret.range.end <= start);
        let mut touching =
            secrets[from..].iter().take_while(|secret| secret.range.start < end).peekable();
        let whole = touching.next_if(|secret| after_flag && secret.range.start == start);
        after_flag = word.starts_with('-');
        *word = match whole {
            Some(secret) => word.redacted([(0..word.len(), &*secret.kind)]),
            None => word.redacted(touching.map(|secret| (local(secret, start), &*secret.kind))),
        };
        start = end + 1;
    }
    words
}

/// The line view of one field, with its secrets masked.
pub(crate) fn masked_field(field: impl AsRef<[u8]>, redactor: Option<&Redactor>) -> Inert {
    masked_words([field.as_ref()].into_iter(), redactor, &mut BTreeMap::new())
        .pop()
        .unwrap_or_default()
}

/// A line that a view has written, with its secrets masked.
pub(crate) fn masked_inert(line: &Inert, redactor: &Redactor) -> Inert {
    line.redacted(
        redactor.find(&format!("{line}\n")).iter().map(|secret| (local(secret, 0), &*secret.kind)),
    )
}
