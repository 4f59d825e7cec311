//! Finds secrets in what a view shows and withholds, and says which raw bytes they came from.

use std::sync::Arc;

use ttyward_redact::{Redactor, Scanner, Secret};
use ttyward_view::{Masks, Output, SourceMap, Span, Withheld};

use crate::fields::place_in_part;

/// A scanner that knows how much it has read.
#[derive(Clone)]
struct CountedScanner {
    /// `None` once the stream has ended.
    scanner: Option<Scanner>,
    read: u64,
}

impl CountedScanner {
    fn new(scanner: Scanner) -> Self {
        Self { scanner: Some(scanner), read: 0 }
    }

    fn feed(&mut self, text: &str, is_last: bool) -> Vec<Secret> {
        self.read += text.len() as u64;
        let mut secrets =
            self.scanner.as_mut().map(|scanner| scanner.feed(text)).unwrap_or_default();
        secrets.extend(self.scanner.take_if(|_| is_last).into_iter().flat_map(Scanner::finish));
        secrets
    }

    /// Reads `items` as the next lines, all at once since they may be many and short.
    fn read_lines(&mut self, items: &[Withheld], masks: &mut Masks) {
        let texts = items.iter().map(|item| item.text.expose_untrusted().as_str());
        let mut start = self.read;
        let secrets = self.feed(&String::from_iter(texts.flat_map(|text| [text, "\n"])), false);
        let mut secrets = &secrets[..];
        for item in items {
            let end = start + item.text.expose_untrusted().len() as u64 + 1;
            let own;
            (own, secrets) = secrets.split_at(secrets.partition_point(|it| it.range.start < end));
            mask(own, &item.map, start, masks);
            start = end;
        }
    }

    fn settled(&self) -> u64 {
        self.scanner.as_ref().map_or(self.read, Scanner::settled)
    }
}

/// Masks the raw bytes behind `secrets`, which are in a text whose `map` begins at `start`.
fn mask(secrets: &[Secret], map: &SourceMap, start: u64, masks: &mut Masks) {
    for secret in secrets {
        for span in map.sources(place_in_part(secret, start)) {
            masks.add_with_fingerprint(span, secret.kind.clone(), secret.fingerprint);
        }
    }
}

/// Searches one view of a stream.
#[derive(Clone)]
pub(super) struct SecretStage {
    shown: CountedScanner,
    unveiled: CountedScanner,
    /// Only for views that may show what the readable one withholds.
    withheld: Option<CountedScanner>,
    /// Text that a secret may still turn out to cover.
    held: Output,
}

impl SecretStage {
    pub(super) fn new(redactor: &Redactor, search_withheld: bool) -> Self {
        let withheld = search_withheld.then(|| CountedScanner::new(redactor.scanner()));
        Self {
            unveiled: CountedScanner::new(redactor.scanner()),
            shown: CountedScanner::new(redactor.scanner().holding_back()),
            withheld,
            held: Output::default(),
        }
    }

    /// Adds the secrets in `output` to `masks`, and gives the text in which all are now known.
    pub(super) fn read(
        &mut self,
        output: &Arc<Output>,
        is_last: bool,
        masks: &mut Masks,
    ) -> Arc<Output> {
        self.unveiled.read_lines(&output.unveiled, masks);
        if let Some(scanner) = &mut self.withheld {
            scanner.read_lines(&output.withheld, masks);
        }
        let start = self.shown.read - self.held.text.len() as u64;
        let secrets = self.shown.feed(&output.text, is_last);
        let settled = (self.shown.settled() - start) as usize;
        if self.held.text.is_empty() && settled == output.text.len() {
            mask(&secrets, &output.map, start, masks);
            return Arc::clone(output);
        }
        self.held.append_text(output, 0..output.text.len());
        mask(&secrets, &self.held.map, start, masks);
        let mut released = Output::default();
        let end = released.append_text(&self.held, 0..settled);
        if end > 0 {
            let all = std::mem::take(&mut self.held);
            self.held.append_text(&all, end..all.text.len());
        }
        released.into()
    }

    /// The first raw byte behind the text that is held.
    pub(super) fn earliest_source(&self) -> Option<u64> {
        self.held.map.earliest_source()
    }
}

/// Searches raw bytes as they stand, for views that show even what the readable one keeps nowhere:
/// the far end of a long string, or the inside of a sequence.
pub(super) struct RawSecretStage(CountedScanner);

impl RawSecretStage {
    pub(super) fn new(redactor: &Redactor) -> Self {
        Self(CountedScanner::new(redactor.scanner()))
    }

    /// Adds the secrets in `bytes` to `masks`, and says up to which offset all are known.
    pub(super) fn read(&mut self, bytes: &[u8], is_last: bool, masks: &mut Masks) -> u64 {
        let text: String = bytes
            .iter()
            .map(|&byte| if matches!(byte, b' '..=b'~' | b'\t') { char::from(byte) } else { '\n' })
            .collect();
        for secret in self.0.feed(&text, is_last) {
            let span = Span { start: secret.range.start, end: secret.range.end };
            masks.add_with_fingerprint(span, secret.kind, secret.fingerprint);
        }
        self.0.settled()
    }
}
