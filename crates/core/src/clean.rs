//! Cleaning bytes that no child of ours is writing.

use std::io::{self, Write};

use sha2::{Digest, Sha256};
use ttyward_envelope::{End, TextRecord};
use ttyward_redact::Redactor;
use ttyward_scan::Scanner;
use ttyward_view::{Budget, CiService, Inert, Options, Selection, View};

use crate::{Pipeline, PipelineConfig, Rules};

/// How to clean some bytes or a stream. The default is the readable view with no redaction and
/// no budget.
#[derive(Clone, Debug)]
pub struct Clean {
    config: PipelineConfig,
    budget: Budget,
    selection: Selection,
    digest: bool,
}

impl Default for Clean {
    fn default() -> Self {
        Self::new(Options::default())
    }
}

impl Clean {
    /// Cleans with the view that `options` describe.
    pub fn new(options: Options) -> Self {
        Self {
            config: PipelineConfig { options, scan_lost: true, ..PipelineConfig::default() },
            budget: Budget::Unlimited,
            selection: Selection::default(),
            digest: true,
        }
    }

    /// Masks and scans by those that `rules` has.
    #[must_use]
    pub fn rules(mut self, rules: Rules) -> Self {
        self.config.rules = rules.or(self.config.rules);
        self
    }

    /// Masks the secrets that `redactor` finds.
    #[must_use]
    pub fn redact(mut self, redactor: Redactor) -> Self {
        self.config.rules.redactor = Some(redactor);
        self
    }

    /// Scans for prompt injection. Hits become findings, and change no text.
    #[must_use]
    pub fn scan(mut self, scanner: Scanner) -> Self {
        self.config.rules.scanner = Some(scanner);
        self
    }

    /// Puts a marker in each command of `service` that only the removal of a control spells.
    /// A command that the input spelled as it stands passes.
    #[must_use]
    pub fn ci_log(mut self, service: CiService) -> Self {
        self.config.ci_service = Some(service);
        self
    }

    /// Caps the text. It keeps the failures with their messages, and then the ends.
    #[must_use]
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Sets how lines are chosen. A brief text is given at the end, and with no budget it is chosen
    /// from 16 MiB at most.
    #[must_use]
    pub fn select(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Sets whether the record gets the SHA-256 of the input. It does by default.
    #[must_use]
    pub fn digest(self, digest: bool) -> Self {
        Self { digest, ..self }
    }

    /// Cleans a whole input.
    pub fn bytes(&self, bytes: &[u8]) -> TextRecord {
        let mut text = Inert::default();
        let mut filter = Filter::new(self);
        filter.feed(bytes, &mut |more| text.push(more));
        let mut record = filter.finish(&mut |more| text.push(more));
        record.stream.text = text;
        record
    }

    /// An adapter that cleans what is written to it, and writes the text to `inner`.
    ///
    /// ```
    /// let mut text = Vec::new();
    /// let mut writer = ttyward_core::Clean::default().writer(&mut text);
    /// std::io::copy(&mut &b"\x1b[1mbold\x1b[0m"[..], &mut writer)?;
    /// let record = writer.finish()?;
    /// assert_eq!((&text[..], record.stream.removed.csi), (&b"bold"[..], 2));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn writer<W: Write>(&self, inner: W) -> CleanWriter<W> {
        CleanWriter { filter: Some(Filter::new(self)), inner }
    }
}

/// Cleans what is written to it. See [`Clean::writer`].
///
/// A line is passed on once it has ended, and under a budget all text is passed on at the end.
/// Dropping it writes what was still held and ignores errors; [`finish`](Self::finish) reports them.
#[derive(Debug)]
pub struct CleanWriter<W: Write> {
    filter: Option<Filter>,
    inner: W,
}

impl<W: Write> CleanWriter<W> {
    /// Ends the stream and flushes. The record's text is empty, as it has been written.
    pub fn finish(mut self) -> io::Result<TextRecord> {
        self.end()
    }

    fn end(&mut self) -> io::Result<TextRecord> {
        let Some(filter) = self.filter.take() else { return Ok(TextRecord::default()) };
        let record = write_through(&mut self.inner, |mut sink| filter.finish(&mut sink))?;
        self.inner.flush().map(|()| record)
    }
}

impl<W: Write> Write for CleanWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(filter) = &mut self.filter {
            write_through(&mut self.inner, |mut sink| filter.feed(bytes, &mut sink))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<W: Write> Drop for CleanWriter<W> {
    fn drop(&mut self) {
        _ = self.end();
    }
}

/// Runs `produce` with a sink that writes to `inner` until the first error.
fn write_through<T>(
    inner: &mut impl Write,
    produce: impl FnOnce(&mut dyn FnMut(&Inert)) -> T,
) -> io::Result<T> {
    let mut written = Ok(());
    let value = produce(&mut |text| {
        if written.is_ok() {
            written = inner.write_all(text.as_bytes());
        }
    });
    written.map(|()| value)
}

/// A pipeline, with the budget and the digest of a [`Clean`] around it.
#[derive(Debug)]
struct Filter {
    pipeline: Pipeline,
    view: View,
    /// `None` if the text is passed on as it comes.
    cut: Option<(Budget, Selection)>,
    hasher: Option<Sha256>,
}

impl Filter {
    fn new(settings: &Clean) -> Self {
        const LEAST_RETAINED: usize = 4 << 20;
        const RETAINED_WITH_NO_BUDGET: usize = 16 << 20;
        let mut config = settings.config.clone();
        config.retain = match settings.budget.bytes() {
            Some(most) => Some(most.saturating_mul(3).max(LEAST_RETAINED)),
            None => settings.selection.is_brief().then_some(RETAINED_WITH_NO_BUDGET),
        };
        Self {
            view: config.view(),
            cut: config.retain.map(|_| (settings.budget, settings.selection.clone())),
            pipeline: Pipeline::new(config),
            hasher: settings.digest.then(Sha256::new),
        }
    }

    fn feed(&mut self, bytes: &[u8], sink: &mut impl FnMut(&Inert)) {
        if let Some(hasher) = &mut self.hasher {
            hasher.update(bytes);
        }
        match self.cut {
            None => self.pipeline.feed(bytes, sink),
            Some(_) => self.pipeline.feed(bytes, &mut |_| {}),
        }
    }

    fn finish(mut self, sink: &mut impl FnMut(&Inert)) -> TextRecord {
        let summary = if let Some((budget, selection)) = &self.cut {
            let mut summary = self.pipeline.finish(&mut |_| {});
            let excerpt = selection.excerpt(&summary.kept, *budget, summary.findings().list());
            summary.record.set_excerpt(excerpt, false);
            sink(&std::mem::take(&mut summary.record.text));
            summary
        } else {
            self.pipeline.finish(sink)
        };
        let mut record = TextRecord::default();
        record.view = self.view;
        record.risk = (&summary.findings()).into();
        record.redactions = summary.redactions;
        record.stream = summary.record;
        record.stream.end = End::Eof;
        record.stream.retained_bytes = record.stream.observed_bytes;
        record.stream.sha256 = self.hasher.map(|hasher| hex::encode(hasher.finalize()));
        record
    }
}
