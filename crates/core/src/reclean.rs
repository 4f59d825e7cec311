//! Cleans text again that someone else says they have cleaned.

use ttyward_view::{Encoding, Findings, Inert, Marker, Options, Piece, View};

use crate::{Pipeline, PipelineConfig, Redactions, Rules};

/// Masks and scans cleaned text by our own rules. The markers that a view writes stay, and any other
/// bracket gets a marker, so that no frame or cut can be forged.
#[derive(Debug)]
pub struct Recleaner {
    pipeline: Pipeline,
}

/// Text that was cleaned again.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recleaned {
    /// The text, with the same lines.
    pub text: Inert,
    /// What the scan found, and what the first cleaning should have removed.
    pub findings: Findings,
    /// The secrets that it had left.
    pub redactions: Redactions,
}

impl Recleaner {
    /// A cleaner by `rules`.
    pub fn new(rules: Rules) -> Self {
        let options = Options::new(View::Data).encoding(Encoding::UTF_8);
        Self { pipeline: Pipeline::new(PipelineConfig::new(options, rules)) }
    }

    /// Cleans `text`. Unless it `has_markers`, as the data view has none to rely on, every bracket
    /// is the child's.
    pub fn text(&mut self, text: &str, has_markers: bool) -> Recleaned {
        self.keeping(text, |marker| has_markers && is_of_a_view(marker))
    }

    /// Cleans text that a budget may have cut.
    pub fn excerpt(&mut self, text: &str) -> Recleaned {
        self.keeping(text, |marker| {
            is_of_a_view(marker)
                || matches!(
                    marker,
                    Marker::OmittedLines(..) | Marker::OmittedBytes(_) | Marker::Folded(..)
                )
        })
    }

    fn keeping(&mut self, text: &str, stays: impl Fn(Marker<'_>) -> bool) -> Recleaned {
        let unforged = String::from_iter(Marker::split(text).map(|piece| match piece {
            Piece::Marker(marker, spelled) if stays(marker) => spelled.to_owned(),
            Piece::Marker(_, text) | Piece::Text(text) => {
                Marker::escape_brackets(&text.replace("\r\n", "\n"))
            }
            _ => String::new(),
        }));
        let (text, report) = self.pipeline.whole(unforged.as_bytes());
        Recleaned { text, findings: report.findings(), redactions: report.redactions }
    }

    /// The same for a field of one line.
    pub fn field(&mut self, field: &str) -> Inert {
        self.text(&field.replace(['\n', '\r', '\t'], " "), true).text
    }
}

/// Retained text has no cuts in it.
fn is_of_a_view(marker: Marker<'_>) -> bool {
    use Marker::{Bytes, CodePoint, Hidden, Invisible, Overwritten, Redacted, Unterminated};
    matches!(
        marker,
        Bytes(_)
            | CodePoint(_)
            | Hidden(_)
            | Invisible(_)
            | Overwritten(_)
            | Redacted(_)
            | Unterminated(..)
    )
}
