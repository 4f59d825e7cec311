//! The stages that one stream's bytes go through before any cut.

use ttyward_envelope::StreamRecord;
use ttyward_view::{Cleaner, Findings, Inert, Options};

pub(crate) struct Pipeline {
    cleaner: Cleaner,
}

/// What the stages learned about the whole stream.
pub(crate) struct Summary {
    /// With the encoding and the counts filled in.
    pub(crate) record: StreamRecord,
    pub(crate) findings: Findings,
}

impl Pipeline {
    pub(crate) fn new(options: &Options) -> Self {
        Self { cleaner: Cleaner::new(options) }
    }

    /// Gives `sink` the text that `bytes` made final.
    pub(crate) fn feed(&mut self, bytes: &[u8], sink: &mut impl FnMut(&Inert)) {
        // Cursor moves can make the text far longer than its source.
        const STEP: usize = 16 * 1024;
        bytes.chunks(STEP).for_each(|piece| sink(&self.cleaner.feed(piece).text));
    }

    pub(crate) fn finish(self, sink: &mut impl FnMut(&Inert)) -> Summary {
        let (rest, report) = self.cleaner.finish();
        sink(&rest.text);
        let mut record = StreamRecord::default();
        report.encoding.clone_into(&mut record.encoding);
        record.removed = report.removed;
        Summary { record, findings: report.findings }
    }
}
