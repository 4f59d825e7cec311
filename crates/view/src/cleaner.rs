//! The entry points: a whole input, a stream, or one field.

use crate::encoding::Decoder;
use crate::express::Express;
use crate::interpret::Interpreter;
use crate::{Encoding, Findings, Inert, Options, Output, Removed, View, strict};

/// What a view learned about a whole stream.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The name of the encoding that it was read in: WHATWG's, or one such as `IBM850`.
    pub encoding: &'static str,
    /// What was removed or replaced.
    pub removed: Removed,
    /// What was suspect.
    pub findings: Findings,
}

/// Cleans a stream, piece by piece.
///
/// ```
/// use ttyward_view::{Cleaner, Options};
///
/// let mut cleaner = Cleaner::new(&Options::default());
/// assert_eq!(cleaner.feed(b"10%\r100%\n\x1b[3").text, "100%\n");
/// assert_eq!(cleaner.feed(b"2mdone").text, "");
/// let (rest, report) = cleaner.finish();
/// assert_eq!(rest.text, "done");
/// assert_eq!(report.removed.overwritten_frames, 1);
/// ```
pub struct Cleaner {
    decoder: Decoder,
    interpreter: Interpreter,
    express: Express,
    offset: u64,
}

impl Cleaner {
    /// A cleaner at the start of a stream.
    pub fn new(options: &Options) -> Self {
        Self {
            decoder: Decoder::new(options.encoding, options.syntax()),
            interpreter: Interpreter::new(options),
            express: Express::default(),
            offset: 0,
        }
    }

    /// Reads the next bytes, and gives the text that they made final. A line is final at its end,
    /// unless the cursor has lately moved up: then it is held for up to 200 more.
    ///
    /// Cursor moves can make the text some hundred times longer than `bytes`, so feed a large
    /// input in pieces.
    pub fn feed(&mut self, bytes: &[u8]) -> &Output {
        let writer = &mut self.interpreter.writer;
        writer.start_output();
        match writer.view {
            View::Strict => strict::escape(bytes, self.offset, writer.trace, &mut writer.out),
            View::Readable => self.express.feed(bytes, &mut self.decoder, &mut self.interpreter),
            _ => self.decoder.feed(bytes, &mut |event, span| self.interpreter.event(event, span)),
        }
        self.offset += bytes.len() as u64;
        &self.interpreter.writer.out
    }

    /// How many raw bytes are done with: all their text, shown or withheld, has been given.
    #[doc(hidden)]
    pub fn settled(&self) -> u64 {
        match self.interpreter.writer.view {
            View::Strict => self.offset,
            _ => {
                let held = self.interpreter.rows.earliest_source();
                held.unwrap_or(u64::MAX).min(self.decoder.reported())
            }
        }
    }

    /// The first raw byte that later text may come from. It lies before [`settled`](Self::settled),
    /// since a line that has gone out is written again if it is edited.
    #[doc(hidden)]
    pub fn earliest_source(&self) -> u64 {
        let Interpreter { rows, writer, .. } = &self.interpreter;
        let recalled = [rows.earliest_recalled_source(), writer.earliest_recent_source()];
        recalled.into_iter().flatten().fold(self.settled(), u64::min)
    }

    /// The last raw offset that lies between sequences and characters, and whether the text that
    /// follows it is concealed.
    #[doc(hidden)]
    pub fn resume_point(&self) -> (u64, bool) {
        (self.decoder.reported(), self.interpreter.conceals())
    }

    /// Ends the stream, and gives the rest of the text.
    pub fn finish(mut self) -> (Output, Report) {
        self.interpreter.writer.start_output();
        self.end()
    }

    /// Ends the stream, and gives all text since the output was last started.
    fn end(mut self) -> (Output, Report) {
        self.decoder.finish(&mut |event, span| self.interpreter.event(event, span));
        self.interpreter.finish();
        let rest = std::mem::take(&mut self.interpreter.writer.out);
        (rest, self.interpreter.writer.report(&self.decoder, self.interpreter.multibyte_set))
    }
}

/// Cleans a whole input.
pub fn clean(bytes: &[u8], options: &Options) -> (Inert, Report) {
    let mut cleaner = Cleaner::new(options);
    cleaner.feed(bytes);
    let (output, report) = cleaner.end();
    (output.text, report)
}

/// The line view of one untrusted field, such as a file name in a message.
///
/// ```
/// assert_eq!(ttyward_view::one_line("a\nb\x1b[2J"), "a b[2J");
/// ```
pub fn one_line(field: impl AsRef<[u8]>) -> Inert {
    clean(field.as_ref(), &Options::new(View::Line).encoding(Encoding::UTF_8)).0
}
